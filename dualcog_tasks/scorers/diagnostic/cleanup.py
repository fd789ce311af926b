"""Reduce a reply to the text that is meant as the answer."""

import json
import re
import unicodedata

from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.tables import untabled
from dualcog_tasks.scorers.thinking import ANSWER_TAG, END_TOKEN, split_thinking

END_CHARS = 16_000  # of a reply that is far longer than any answer, only this much of each end is read
# LaTeX's mark of a final answer: \boxed{B}.
_BOXED = re.compile(r"\$*+\\boxed\{(?:\\text(?:bf)?\{)?([^{}]{0,200}+)\}\}?\$*+")
# The start of JSON whose quotes are escaped: {\"answer\": ...
_ESCAPED_JSON = re.compile(r'\{(?:\\n| ){0,12}+\\"')
# Such JSON inside a string, with the quotes around it.
_QUOTED_JSON = re.compile(r'(?<!\\)"(\{(?:[^"\\]|\\.){0,4000}+)"')
# The decimal comma of a subtitle's time: 00:00:01,500.
_SUBTITLE_COMMA = re.compile(r"(?<=\d:\d\d:\d\d),(?=\d{3}\b)")
_LATEX_SPACING = re.compile(r"(?<!\\)\\(?:[(),; ]|left|right|quad)")
_PUNCTUATION = str.maketrans(
    {"“": '"', "”": '"', "‘": "'", "’": "'", "。": ". ", "、": ",", "【": "[", "】": "]", "−": "-"}
    | dict.fromkeys("\ufeff\u200b")
)


def answer_text(text: str, context: Context) -> str:
    """The reply without thinking blocks, special tokens and odd punctuation, and with tables as plain lines.

    It notes each repair. The result is empty if the reply holds nothing but thinking.
    """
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
    """Return `after`, and note the repair if it differs from `before`."""
    if after != before:
        context.note(repair)
    return after


def _unescaped(text: str) -> str:
    """The text without the backslash escapes of LaTeX, Markdown or JSON that was encoded twice."""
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
