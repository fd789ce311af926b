"""Remove the parts of a reply that look like an answer and are not: tool calls, points and frame numbers."""

import re
from typing import Any

from dualcog_tasks.scorers.diagnostic.spans import json_spans

_TOOL = r"zoom|crop|enlarg|magnif"
_CALL_TAGS = r"tool_calls?|tool_use|tool_code|tool_response|function_calls?|code|sandbox|zoom\w{0,8}|crop"
# A call in tags, in a fence of code, as a function, or announced in words.
_CALL = re.compile(
    rf"<({_CALL_TAGS})>.*?(?:</\1>|\Z)|```tool_\w++.*?(?:```|\Z)"
    rf"|(?:{_TOOL})\w{{0,20}}+\([^\n]{{0,200}}\)"
    rf"|\b(?:zoom(?:ing)?(?: in(?:to)?)?|crop(?:ping)?|enlarge)\b[^.\n{{\[(\"]{{0,60}}+[\[(][-\d.,\s()\[\]]{{7,60}}",
    re.IGNORECASE | re.DOTALL,
)
_MAY_CALL = re.compile(rf'{_TOOL}|tool|function|"(?:arguments|parameters|args)"|<code>|<sandbox>', re.IGNORECASE)
_SUBMITS = re.compile(r"answer|submit|final|respon|report|output|result", re.IGNORECASE)

_PAIR = r"[\[(] ?-?[\d.]++%?, ?-?[\d.]++%? ?[\])]"
# Points in tags, or pairs of numbers that the words before them call points.
_POINTS = re.compile(
    rf"<(points?)\b[^<>]*+>(?:[^<>]*+</\1>)?"
    rf"|(?:\b(?:key)?points?|\bcent(?:er|re)s)\b[^.\n\d\[(\"]{{0,30}}+\[?{_PAIR}(?:(?:,| and|, and)? ?{_PAIR})++",
    re.IGNORECASE,
)
_CORNERS = re.compile(r"corner|box|(?:top|upper).left", re.IGNORECASE)

_TO = r" ?(?:-|–|~|to|through|到|至) ?"
_FRAME = rf"#?\d{{1,5}}+(?:{_TO}(?:frame )?#?\d{{1,5}}+)?+(?![.:]\d|{_TO}\d| ?(?:s|secs?|seconds?|ms|秒)\b)"
# Frame numbers, and (group 1) any times that follow them in brackets: "frames 3-9 and 14 (1.5-4.5 s and 7 s)".
_FRAMES = re.compile(
    rf"(?:(?<!time )\bframes?(?: (?:numbers?|ind(?:ex|ices)|ranges?|ids?))?:? ?"
    rf"(?:{_FRAME}(?:(?:,|,? and) ?{_FRAME})*+|\[[\d\s,\[\]-]*\])|第\d++帧?(?:{_TO}第?\d++)?帧)"
    r"(?: ?\((?:at |t ?= ?)?([^()]*?\d ?(?:s|secs?|seconds?|秒)|[^()]*?\d:\d[^()]*+)\))?",
    re.IGNORECASE,
)


def without_tool_calls(text: str) -> str:
    """The text without its calls of tools. The box of a call says where the model wants to look, not what it found."""
    if not _MAY_CALL.search(text):
        return text
    for span in reversed(json_spans(text)):
        if _is_call(span.value):
            text = f"{text[: span.start]} {text[span.end :]}"
    return _CALL.sub(lambda call: call[0] if "{" in call[0] and _SUBMITS.search(call[0]) else " ", text)


def _is_call(value: Any) -> bool:
    """Whether a JSON value calls a tool, other than one that hands the answer in."""
    if isinstance(value, list):
        return any(map(_is_call, value))
    if not isinstance(value, dict):
        return False
    names = (value.get(key) for key in ("name", "tool", "tool_name", "function", "action"))
    name = next((name for name in names if isinstance(name, str)), "")
    if not name:
        return _is_call(value.get("function") or value.get("tool_calls"))
    if {"arguments", "parameters", "args", "input"} & value.keys():
        return not _SUBMITS.search(name)
    # Without arguments, "name" may be the landmark's and "action" a manoeuvre.
    is_about_a_box = any("box" in key or "region" in key for key in value) and not any(map(_SUBMITS.search, value))
    return is_about_a_box and bool(re.fullmatch(rf"(?:\w+_)?(?:{_TOOL})\w*(?: in)?", name))


def without_points(text: str) -> str:
    """The text without its points. Two of them have four numbers, but are no box unless they are called its corners."""

    def unless_corners(points: re.Match[str]) -> str:
        nearby = text[max(0, points.start() - 40) : points.end()].rpartition(". ")[2]
        return points[0] if not points[1] and _CORNERS.search(nearby) else " "

    return _POINTS.sub(unless_corners, text)


def without_frame_numbers(text: str) -> str:
    """The text with frame numbers replaced by the times given for them, or by words. They are not seconds."""
    return _FRAMES.sub(lambda frames: frames[1] or "some frames", text)
