"""Reduce a reply to the text that is meant as the answer."""

import json
import re
import unicodedata

from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.tables import untabled
from dualcog_tasks.scorers.thinking import ANSWER_TAG, END_TOKEN, split_thinking

END_CHARS = 16_000  # of a reply that is far longer than any answer, only this much of each end is read
_BOXED = re.compile(r"\$*+\\boxed\{(?:\\text(?:bf)?\{)?([^{}]{0,200}+)\}\}?\$*+")
_ESCAPED_JSON = re.compile(r'\{(?:\\n| ){0,12}+\\"')
_QUOTED_JSON = re.compile(r'(?<!\\)"(\{(?:[^"\\]|\\.){0,4000}+)"')
_SUBTITLE_COMMA = re.compile(r"(?<=\d:\d\d:\d\d),(?=\d{3}\b)")
_LATEX_SPACING = re.compile(r"(?<!\\)\\(?:[(),; ]|left|right|quad)")
_PUNCTUATION = str.maketrans(
    {"“": '"', "”": '"', "‘": "'", "’": "'", "。": ". ", "、": ",", "【": "[", "】": "]", "−": "-"}
    | dict.fromkeys("\ufeff\u200b")
)


def answer_text(text: str, context: Context) -> str:
    outside, unfinished = split_thinking(text)
    if not outside.strip():
        context.note("unfinished_thinking" if unfinished else "no_answer")
        return ""
    text = _noting(context, "thinking", text, outside).strip()
    if len(text) > 2 * END_CHARS:
        text = f"{text[:END_CHARS]}\n```\n{text[-END_CHARS:]}"  # the fence ends any JSON that was cut
    if not text.isascii():
        text = _noting(context, "punctuation", text, unicodedata.normalize("NFKC", text).translate(_PUNCTUATION))
    text = _noting(context, "punctuation", text, _unescaped(text))
    text = _noting(context, "time_format", text, _SUBTITLE_COMMA.sub(".", text))
    if "<" in text or "\\boxed" in text:
        untagged = END_TOKEN.sub(" ", ANSWER_TAG.sub(" Final answer: ", text))
        text = _noting(context, "special_tokens", text, _BOXED.sub(r" Final answer: \1 ", untagged))
    return (untabled(text) if text.count("|") > 3 else text).strip()


def _noting(context: Context, repair: str, before: str, after: str) -> str:
    if after != before:
        context.note(repair)
    return after


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    text = _LATEX_SPACING.sub(" ", text)
    text = text.replace("\\_", "_").replace("\\[", "[").replace("\\]", "]")
    if text.startswith('"'):
        try:
            return str(json.loads(text))
        except ValueError:
            pass
    if not _ESCAPED_JSON.search(text):
        return text
    unquoted = _QUOTED_JSON.sub(lambda match: match[1], text)  # JSON as the text of another object's field
    return unquoted.replace('\\"', '"').replace("\\n", "\n")
