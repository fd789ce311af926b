"""Check a run's settings against its replies: whether the model really thought, and really got its requests."""

import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import Any

from dualcog_tasks.run.failures import commonest, is_refusal, remedy
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.scorers.thinking import shows_thinking

_PIXELS_PER_TOKEN = 2400  # 128 tokens for 640x480, where the common models take 250 to 1,100
_FRUGAL_MODELS, _FRUGAL_PIXELS_PER_TOKEN = re.compile(r"smolvlm|idefics|minicpm|fastvlm", re.IGNORECASE), 6000
_FEWEST_TO_JUDGE = 3  # at low effort, a model may answer an easy item without thinking
# The usual context limits, 2,048 to 32,768, and each less one. A request of just that length was probably cut.
_CONTEXT_SIZES = {2**power - spare for power in range(11, 16) for spare in (0, 1)}


def as_sent(replies: Sequence[Reply]) -> dict[str, Any]:
    """The token limit and temperature that left the host, or nothing if that was not seen."""
    seen = next((reply for reply in replies if reply.max_tokens is not None), None)
    return {"max_tokens": seen.max_tokens, "temperature": seen.temperature} if seen else {}


def as_happened(settings: Mapping[str, Any], replies: Sequence[Reply]) -> dict[str, Any]:
    """A run's `settings`, with the limits as they were sent and the mode as the replies show it."""
    if not {"mode", "mode_note"} <= settings.keys():  # no host recorded the request
        return dict(settings)
    mode = settings["mode"]
    note = caveat = settings.get(
        "mode_caveat", settings["mode_note"]
    )  # kept apart, so this can be run on its own output
    answered = [reply for reply in replies if reply.text is not None]
    thought = sum(map(shows_thinking, answered))
    # A cut reply may have been thinking without a tag, and older logs kept no reasoning field.
    plain = sum(reply.reasoned is False and not reply.truncated for reply in answered)
    observed = "thinking" if thought else "instant" if plain else None
    start = note or f"mode={mode} was not applied to {settings.get('model', 'the model')}."
    if thought:
        note = None if mode == "thinking" else f"{start} It thought in {thought} of {len(answered)} replies."
    elif (plain and note) or (plain >= _FEWEST_TO_JUDGE and mode == "thinking"):
        note = f"{start} None of its {len(answered)} replies shows thinking."
    judged = {"mode_applied": not note, "mode_note": note, "mode_observed": observed, "thought": thought}
    return {**settings, **as_sent(answered), **judged, "mode_caveat": caveat}


def request_notes(settings: Mapping[str, Any], replies: Sequence[Reply]) -> list[str]:
    """Warnings that requests were refused, or that the server seems to have dropped part of them."""
    notes = []
    if refusals := [reply.error for reply in replies if reply.error and is_refusal(reply.error)]:
        error = commonest(refusals)
        advice = remedy(error, settings.get("frames"))
        notes.append(f"{len(refusals)} request(s) were refused, and would be again: {error} {advice}")
    counted = [(reply.input_tokens, reply.pixels) for reply in replies if reply.input_tokens and reply.pixels]
    per_token = _FRUGAL_PIXELS_PER_TOKEN if _FRUGAL_MODELS.search(settings.get("model", "")) else _PIXELS_PER_TOKEN
    # One request may have just that many tokens by chance, but most of them do not.
    at_the_limit = 2 * sum(tokens in _CONTEXT_SIZES for tokens, _ in counted) > len(counted)
    if short := [n for n, pixels in counted if n < pixels / per_token or (at_the_limit and n in _CONTEXT_SIZES)]:
        fewer = ", or send fewer pictures with the option `frames`" if settings.get("frames") else ""
        notes.append(
            f"For {len(short)} of {len(counted)} requests the server counted about {median(short):,.0f} input tokens, "
            "too few for the pictures sent. It may have dropped part of each request, and the scores then mean little. "
            f"Raise its context (Ollama: OLLAMA_CONTEXT_LENGTH){fewer}."
        )
    return notes


def flight_notes(settings: Mapping[str, Any], replies: Sequence[Reply]) -> list[str]:
    """Warnings about the replies in missions: cut off, in the wrong mode, or refused.

    `settings` are those that `as_happened` returns.
    """
    cut = sum(reply.truncated for reply in replies)
    limit = f"The token limit cut off {cut} of the replies; raise --max-tokens." if cut else None
    return [note for note in (limit, settings.get("mode_note"), *request_notes(settings, replies)) if note]
