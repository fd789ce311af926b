"""Find the JSON in a reply, and decode it however it is broken."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any

import json_repair

from dualcog_tasks._io.documents import decode_json
from dualcog_tasks._io.limits import MAX_REPLY_DEPTH

# The start of an object, or of a list of objects.
_STARTS = re.compile(r"\{|\[\s{0,40}+\{")
# A bracket, a code fence, or a whole string, so that the brackets inside it are skipped.
_TOKENS = re.compile(r'"(?:[^"\\\n]|\\.){0,2000}+"|```|[\[\]{}]')
# A string, or (group 1) an unquoted value such as 01:12, 40% or 3 s, which needs quotes: json-repair would split 01:12
# into two numbers, and drop a percent sign or a unit that follows a space.
_STRING_OR_BARE_TEXT = re.compile(
    r'"(?:[^"\\\n]|\\.)*+"|\'[^\'\n]*+\''
    r"|(?<![\w.:])(\d[\d.]*+(?::[\d.]++)++(?: ?- ?[\d:.]++)?|\d[\d.]*+ ?(?:%|(?:ms|s|secs?|seconds?|min)\b)(?! ?-))"
)
# Pairs that lack their outer brackets: `: [0, 1], [2, 3]`.
_LISTS_WITHOUT_A_LIST = re.compile(r":\s*+(\[[^\[\]{}]*+\](?:\s*+,\s*+\[[^\[\]{}]*+\])++)(?!\s*\])")
# A quote after the last of a list's numbers: [1, 2"].
_STRAY_QUOTE = re.compile(r'(\[[\d.,\s]++)"(?=\])')
# A number or a string at the very end of the text, which may be incomplete.
_UNFINISHED_END = re.compile(r'(?:[\d.:-]{1,40}|(?<=[:,\[{])\s*+"[^"]*+)\Z')
_SHORT_CHARS = 2000  # no string in it is too long for `_TOKENS`
# json-repair takes more than linear time on long or deep input. Real answers are far inside these limits.
_MAX_REPAIR_CHARS, _MAX_REPAIR_DEPTH, _MAX_REPAIRS, _MAX_SPANS = 3000, 12, 8, 250


@dataclass(frozen=True, slots=True)
class Span:
    """A piece of JSON in a reply: its place, its decoded value, and whether it was broken or cut short."""

    start: int
    end: int
    value: Any
    repaired: bool
    cut_short: bool


def _split_at_repeated_keys(pairs: list[tuple[str, Any]]) -> Any:
    """Make a dict of an object's pairs, or a list of dicts if a key comes again with another value.

    Some models write several objects as one. Keeping only the last value would hide that there are rivals.
    """
    if len(whole := dict(pairs)) == len(pairs) or all(whole[key] == value for key, value in pairs):
        return whole
    parts: list[dict[str, Any]] = [{}]
    for key, value in pairs:
        if key in parts[-1]:
            parts.append({})
        parts[-1][key] = value
    return parts


_DECODER = json.JSONDecoder(object_pairs_hook=_split_at_repeated_keys)


def json_spans(text: str) -> list[Span]:
    """Find and decode every outermost object, or list of objects, in order. Broken JSON is repaired if it can be."""
    if text.startswith("{") and text.endswith("}") and len(text) < _SHORT_CHARS and "```" not in text:
        with suppress(ValueError):  # most replies are one sound object, which needs no search
            return [Span(0, len(text), decode_json(text, MAX_REPLY_DEPTH, _DECODER), False, False)]
    spans = []
    decoded: dict[str, tuple[Any, bool, bool]] = {}
    repairs = 0
    for start, end, closed, depth in islice(_bracketed(text), _MAX_SPANS):
        source = text[start:end]
        if source not in decoded:
            try:
                decoded[source] = decode_json(source, MAX_REPLY_DEPTH, _DECODER), False, False
            except ValueError:
                if ":" not in source or depth > _MAX_REPAIR_DEPTH or repairs >= _MAX_REPAIRS:
                    continue
                repairs += 1
                cut_short = len(source) > _MAX_REPAIR_CHARS or (not closed and end == len(text))
                decoded[source] = _repaired(source[:_MAX_REPAIR_CHARS], cut_short), True, cut_short
        spans.append(Span(start, end, *decoded[source]))
    return spans


def _bracketed(text: str) -> Iterator[tuple[int, int, bool, int]]:
    """Yield the (start, end, is closed, nesting depth) of each outermost stretch of text that looks like JSON."""
    position = 0
    while opening := _STARTS.search(text, position):
        stack: list[str] = []
        position, depth, braces = len(text), 0, 0
        for token in _TOKENS.finditer(text, opening.start()):
            mark = token[0]
            if mark in ("{", "["):
                stack.append(mark)
                depth, braces = max(depth, len(stack)), braces + (mark == "{")
            elif mark == "]" and stack[-1] == "[":
                stack.pop()
            elif mark == "}" and braces:
                braces -= 1
                while stack.pop() != "{":  # a brace also closes the lists left open inside it
                    pass
            if not stack or mark == "```":
                position = token.start() if stack else token.end()
                break
        yield opening.start(), position, not stack, depth


def _repaired(source: str, cut_short: bool) -> Any:
    """Decode broken JSON with json-repair, or return None."""
    if cut_short:  # 0.6 may be the start of 0.67, and "B of "Back
        source = _UNFINISHED_END.sub("", source.rstrip())
    source = _LISTS_WITHOUT_A_LIST.sub(r": [\1]", _STRAY_QUOTE.sub(r"\1", source))
    quoted = _STRING_OR_BARE_TEXT.sub(lambda match: f'"{match[1]}"' if match[1] else match[0], source)
    try:
        return json_repair.loads(quoted, skip_json_loads=True)
    except (ValueError, RecursionError):
        return None
