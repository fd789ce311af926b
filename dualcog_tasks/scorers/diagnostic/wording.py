"""Recognise where a reply corrects itself, doubts, denies or refuses, and choose between its conflicting answers."""

import re
from collections.abc import Sequence
from typing import TypeVar

from dualcog_tasks.scorers.diagnostic.notes import Context

Value = TypeVar("Value")

# Between two answers, these words make the later one count.
CORRECTION = re.compile(
    r"\b(?:wait|actually|correct(?:ed|ion|ing)|final(?:ly)?|revised?|revision|updated?|reconsider\w*|instead|oops"
    r"|mistake|fix(?:ed|ing)?|on (?:second \w+|reflection|closer \w+)|looking again|I meant?|should be|my answer"
    r"|sorry)\b|更正|修正|最终",
    re.IGNORECASE,
)
DOUBT = re.compile(
    r"\b(?:either|equally|alternatively|one of these|(?:cannot|can't|unable to|no way to) (?:say|tell|decide|choose"
    r"|determine))\b",
    re.IGNORECASE,
)
NEGATION = re.compile(
    r"\b(?:not|no|none|never|neither|nor|cannot|incorrect|wrong|rul(?:ed?|ing) out|rather than|unlikely)\b"
    r"|n't\b|不是|没有|未",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"\b(?:cannot|can't|can not|unable|not able|not possible|impossible|sorry|don't (?:see|have)|do not (?:see|have)"
    r"|no (?:image|video)|please (?:provide|upload|share)|do(?: not|n't) know)\b|无法|抱歉|不能",
    re.IGNORECASE,
)
# Thinking aloud, which claims nothing.
MUSING = re.compile(r"\b(?:maybe|might|perhaps|could be|wait|hmm+|let me|let's|if it)\b|也许|等等|让我", re.IGNORECASE)
# The firmer words of `CORRECTION`, which take back something that was said.
RETRACTION = re.compile(
    r"\b(?:actually|wait|sorry|correction|oops|make that|I meant|scratch that)\b|更正", re.IGNORECASE
)
# Words that take back the whole answer, and give no other.
WITHDRAWAL = re.compile(
    r"\b(?:disregard|withdraw|retract|ignore (?:that|this|the above)|have no answer)\b", re.IGNORECASE
)
# A whole sentence that ends with a question mark.
_QUESTION = re.compile(r"(?:(?<=[.!?] )|(?<=\n)|\A)(?:[^.!?\n]|\.(?=\d)){1,300}+\?")
# A claim to have seen nothing: "I cannot view the video", "no images".
_NO_MEDIA = re.compile(
    r"\b(?:cannot|can't|unable to|don't|do not|no)\b[^.\n]{0,30}?\b(?:images?|videos?|pictures?|frames|attachments?)\b",
    re.IGNORECASE,
)
# Words that present an answer as an illustration: "for example", "it would look like".
_SAMPLE = re.compile(
    r"\b(?:example|sample|placeholder|template|hypothetical\w*|this form(?:at)?|look like)\b", re.IGNORECASE
)


def without_questions(prose: str) -> str:
    """The prose with its questions blanked out. An echo of the prompt or a question to oneself claims nothing."""
    return _QUESTION.sub(lambda match: " " * len(match[0]), prose) if "?" in prose else prose


def doubt_about_times(prose: str, first_time: int | None) -> str | None:
    """The abstention ("refusal" or "ambiguous") that voids all times in the prose, or None.

    `first_time` is the position of its first range. After a refusal or a change of mind, there is no telling which of
    the times still hold.
    """
    if REFUSAL.search(prose) and not RETRACTION.search(prose):
        return "refusal"
    retracted = first_time is not None and RETRACTION.search(prose, first_time)
    return "ambiguous" if retracted or DOUBT.search(prose) else "refusal" if REFUSAL.search(prose) else None


def only_shows_the_form(prose: str) -> bool:
    """Whether the model says that it cannot answer, and that its JSON is only an illustration."""
    return bool((_NO_MEDIA.search(prose) or REFUSAL.search(prose)) and _SAMPLE.search(prose))


def settle(mentions: Sequence[tuple[int, int, Value]], text: str, context: Context) -> Value | None:
    """The value that (start, end, value) mentions agree on, or that the reply corrects itself to.

    Returns None if there are no mentions, or if they conflict, which is noted as "ambiguous".
    """
    if not mentions:
        return None
    last = mentions[-1][2]
    rivals = [index for index, mention in enumerate(mentions) if mention[2] != last]
    if not rivals:
        return last
    since_rival = text[mentions[rivals[-1]][1] : mentions[-1][1]]
    hedged = DOUBT.search(text, mentions[rivals[-1]][1]) or re.search(r"(?:^|\. )If\b", since_rival, re.MULTILINE)
    if CORRECTION.search(since_rival) and not hedged:
        context.note("several_answers")
        return last
    context.note("ambiguous")
    return None
