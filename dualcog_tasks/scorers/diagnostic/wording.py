"""Words by which a reply corrects, doubts, denies or refuses, and what they settle."""

import re
from collections.abc import Sequence
from typing import TypeVar

from dualcog_tasks.scorers.diagnostic.notes import Context

Value = TypeVar("Value")

CORRECTION = re.compile(
    r"\b(?:wait|actually|correct(?:ed|ion|ing)|final(?:ly)?|revised?|revision|updated?|reconsider\w*|instead|oops"
    r"|mistake|on (?:second thought|reflection|closer \w+)|looking again|I meant?|should be|sorry)\b|更正|修正|最终",
    re.IGNORECASE,
)
DOUBT = re.compile(
    r"\b(?:either|equally|alternatively|one of these|(?:cannot|can't|unable to) (?:say|tell|decide|choose"
    r"|determine))\b",
    re.IGNORECASE,
)
NEGATION = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|incorrect|wrong|rul(?:ed?|ing) out|rather than|unlikely)\b"
    r"|n't\b|不是|没有|未",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"\b(?:cannot|can't|can not|unable|not able|not possible|impossible|sorry|don't (?:see|have)|do not (?:see|have)"
    r"|no (?:image|video)|please (?:provide|upload|share))\b|无法|抱歉|不能",
    re.IGNORECASE,
)


def settle(mentions: Sequence[tuple[int, int, Value]], text: str, context: Context) -> Value | None:
    """The value that (start, end, value) mentions agree on, or that the reply corrects itself to."""
    if not mentions:
        return None
    last = mentions[-1][2]
    rivals = [index for index, mention in enumerate(mentions) if mention[2] != last]
    if not rivals:
        return last
    since_rival = text[mentions[rivals[-1]][1] : mentions[-1][1]]
    if CORRECTION.search(since_rival) and not DOUBT.search(text, mentions[rivals[-1]][1]):
        context.note("several_answers")
        return last
    context.note("ambiguous")
    return None
