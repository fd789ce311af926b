"""Reduce a reply to the text that is meant as the answer."""

import json
import re
import unicodedata

from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.tables import untabled

END_CHARS = 16_000  # of a reply that is far longer than any answer, only this much of each end is read
_TAGS = "think|thinking|thoughts?|reason|reasoning|analysis|scratchpad|reflection|seed:think"
_OPENS = (
    rf"<(?:{_TAGS})>|◁think▷|\[THINK\]|<\|(?:begin_of_thought|START_THINKING|think)\|>"
    r"|<\|channel\|?>(?:analysis|thought)|<unused94>"
)
_CLOSES = (
    rf"</(?:{_TAGS})>|◁/think▷|\[/THINK\]|<\|(?:end_of_thought|END_THINKING|/think)\|>"
    r"|<\|channel\|>final(?:<\|message\|>)?|assistantfinal|<channel\|>|<unused95>"
)
_THINKING_MARK = re.compile(rf"(?P<opens>{_OPENS})|{_CLOSES}", re.IGNORECASE)
_ANSWER_TAG = re.compile(r"<(?:final_answer|answer|conclusion)>|<\|begin_of_(?:box|solution)\|>", re.IGNORECASE)
_BOXED = re.compile(r"\$*+\\boxed\{(?:\\text(?:bf)?\{)?([^{}]{0,200}+)\}\}?\$*+")
_END_TOKEN = re.compile(
    r"</(?:final_answer|answer|conclusion)>|<\|(?:end_of_\w{1,12}|im_end|endoftext|end|eot_id|return|end▁of▁sentence)\|>"
    r"|<(?:eos|end_of_turn|end_of_utterance|/s|turn\|)>",
    re.IGNORECASE,
)
_ESCAPED_JSON = re.compile(r'\{(?:\\n| ){0,12}+\\"')
_QUOTED_JSON = re.compile(r'(?<!\\)"(\{(?:[^"\\]|\\.){0,4000}+)"')
_SUBTITLE_COMMA = re.compile(r"(?<=\d:\d\d:\d\d),(?=\d{3}\b)")
_LATEX_SPACING = re.compile(r"(?<!\\)\\(?:[(),; ]|left|right|quad)")
_PUNCTUATION = str.maketrans(
    {"“": '"', "”": '"', "‘": "'", "’": "'", "。": ". ", "、": ",", "【": "[", "】": "]", "−": "-"}
    | dict.fromkeys("\ufeff\u200b")
)


def split_thinking(text: str) -> tuple[str, bool]:
    """The text outside thinking blocks, and whether the last block was left open."""
    outside: list[str] = []
    position, thinking = 0, False
    for mark in _THINKING_MARK.finditer(text):
        if mark["opens"] and not thinking:
            outside.append(text[position : mark.start()])
        elif not mark["opens"] and not thinking:
            outside.clear()  # the chat template opened the block, so all that came before was thinking
        position, thinking = mark.end(), bool(mark["opens"])
    rest = text[position:]
    if thinking and (tag := _ANSWER_TAG.search(rest)) and _END_TOKEN.search(rest, tag.end()):
        return rest[tag.start() :], False
    return " ".join(outside if thinking else [*outside, rest]), thinking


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
        untagged = _END_TOKEN.sub(" ", _ANSWER_TAG.sub(" Final answer: ", text))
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
