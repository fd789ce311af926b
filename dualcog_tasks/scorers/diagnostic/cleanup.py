"""The first stage: reduce a reply to the text that is meant as the answer."""

import json
import re
import unicodedata

from dualcog_tasks.scorers.diagnostic.asides import without_frame_numbers, without_points, without_tool_calls
from dualcog_tasks.scorers.diagnostic.notes import Context
from dualcog_tasks.scorers.diagnostic.spans import json_spans
from dualcog_tasks.scorers.diagnostic.tables import untabled
from dualcog_tasks.scorers.thinking import ANSWER_TAG, END_TOKEN, split_thinking

END_CHARS = 16_000  # of a reply that is far longer than any answer, only this much of each end is read
# LaTeX's mark of a final answer: \boxed{B}.
_BOXED = re.compile(r"\$*+\\boxed\{(?:\\text(?:bf)?\{)?([^{}]{0,200}+)\}\}?\$*+")
# The start of JSON whose quotes are escaped: {\"answer\": ...
_ESCAPED_JSON = re.compile(r'\{(?:\\n| ){0,12}+\\"')
# Such JSON inside a string, with the quotes around it.
_QUOTED_JSON = re.compile(r'(?<!\\)"(\{(?:[^"\\]|\\.){0,4000}+)"')
# A comma or colon that stands for a decimal point: 00:01,500 and 00:01:500, or both ends of "2,5 to 7,5 s".
_DECIMAL_MARK = re.compile(r"(?<=\d:\d\d)[,:](?=\d{3}\b)")
_DECIMAL_COMMAS = re.compile(r"(?<![\d.,-])(\d++),(\d++ ?s? ?(?:-|–|to) ?\d++),(?=\d++ ?s)")
# The name of a thinking channel, left as the first line by a server that strips special tokens.
_CHANNEL_NAME = re.compile(r"thought\n|analysis(?=[A-Z])")
# A tag of the answer that holds only numbers in brackets.
_TAGGED_NUMBERS = re.compile(rf"(?:{ANSWER_TAG.pattern})(?=\s*+[\[(]++ ?\d)", re.IGNORECASE)
# One around a value inside JSON.
_TAGGED_VALUE = re.compile(rf'(": ?"?)(?:{ANSWER_TAG.pattern})', re.IGNORECASE)
# A field of the answer as an XML element: <option>B</option>, <t_start>2</t_start>.
_ELEMENT = re.compile(r"<((?:t_)?(option|choice|start|end|count))>([^<>\n]{1,24}+)</\1>", re.IGNORECASE)
_LATEX_SPACING = re.compile(r"(?<!\\)\\(?:[(),; ]|left|right|quad)")
_PUNCTUATION = str.maketrans(
    {"“": '"', "”": '"', "‘": "'", "’": "'", "。": ". ", "、": ",", "【": "[", "】": "]", "−": "-"}
    | dict.fromkeys("\ufeff\u200b")
)


def answer_text(text: str, context: Context) -> str:
    """The reply without thinking, asides, special tokens and odd punctuation, and with tables as plain lines.

    It notes each repair. The result is empty if the reply holds nothing but thinking.
    """
    outside, unfinished = split_thinking(text)
    if not outside.strip():
        context.note("unfinished_thinking" if unfinished else "no_answer")
        return ""
    text = _noting(context, "thinking", text, outside).strip()
    if len(text) > 2 * END_CHARS:
        text = f"{text[:END_CHARS]}\n```\n{text[-END_CHARS:]}"  # the fence ends any JSON that was cut
    if _CHANNEL_NAME.match(text):
        text = _noting(context, "thinking", text, _after_the_thought(text))
    text = _noting(context, "special_tokens", text, re.sub(r"\A(?:Assistant|ASSISTANT|assistant)[:\n]\s*", "", text))
    if not text.isascii():
        text = _noting(context, "punctuation", text, unicodedata.normalize("NFKC", text).translate(_PUNCTUATION))
    text = _noting(context, "punctuation", text, _unescaped(text))
    without_numbers = without_points if context.reader.has_one_option else without_frame_numbers
    text = _noting(context, "aside", text, without_numbers(without_tool_calls(text)))
    if not context.reader.has_one_option:
        text = _noting(context, "time_format", text, _DECIMAL_COMMAS.sub(r"\1.\2.", _DECIMAL_MARK.sub(".", text)))
    if "<" in text or "\\boxed" in text:
        untagged = _TAGGED_NUMBERS.sub("\nFinal: ", _TAGGED_VALUE.sub(r"\1", _ELEMENT.sub(r" \2: \3, ", text)))
        untagged = END_TOKEN.sub(" ", ANSWER_TAG.sub(" Final answer: ", untagged))
        text = _noting(context, "special_tokens", text, _BOXED.sub(r" Final answer: \1 ", untagged))
    return untabled(text).strip()


def _after_the_thought(text: str) -> str:
    """The answer of a reply whose thinking has no closing mark: the JSON that ends it, or else its last line."""
    spans = json_spans(text)
    if spans and not text[spans[-1].end :].strip("` \n"):
        return text[spans[-1].start :]
    return text[spans[-1].end if spans else 0 :].rpartition("\n")[2]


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
