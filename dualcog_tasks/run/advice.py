"""Notes for the user on what a run's scores do not show, such as points lost to formatting or to the token limit."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from dualcog_tasks.run.scoring import ItemScore
from dualcog_tasks.scorers.diagnostic.box_scale import RELEASE_IMAGE_SIZE, fits
from dualcog_tasks.scorers.diagnostic.notes import ABSTENTIONS, REPAIRS
from dualcog_tasks.scorers.estimates import Estimate

RAISE_LIMIT = "Raise the token limit with --max-tokens (Inspect) or --gen_kwargs max_new_tokens=N (lmms-eval)."
_NOTABLE_LOSS = 0.05
_NOTABLE_SHARE = 0.25
_FEWEST_BOXES = 4
_SCALE_REPAIRS = ("box_pixels", "box_thousandths", "box_percent")


def score_notes(
    scores: Sequence[ItemScore], official: Mapping[str, Estimate | None], diagnostic: Mapping[str, Estimate | None]
) -> list[str]:
    """All notes on one task's scores, given its metrics by both readings."""
    notes = [formatting_note(scores, official, diagnostic), box_format_hint(scores), *unread_notes(scores)]
    return [note for note in notes if note]


def formatting_note(
    scores: Sequence[ItemScore],
    official: Mapping[str, Estimate | None],
    diagnostic: Mapping[str, Estimate | None],
) -> str | None:
    """A note on the commonest formatting fault and what it cost the official score, or None if it cost little."""
    misread = [s for s in scores if s.official and _costly_repairs(s) and s.official.answer != s.diagnostic.answer]
    gaps = [
        (after.value - before.value, name, before.value, after.value)
        for name, before in official.items()
        if before and (after := diagnostic[name])
    ]
    if not misread or not gaps:
        return None
    gap, metric, before_value, after_value = max(gaps)
    counts = Counter(repair for score in misread for repair in _costly_repairs(score))
    # Prefer to name a wrong scale: code fences and thinking blocks are often there too, but they lose no box.
    scales = Counter({name: counts[name] for name in _SCALE_REPAIRS if counts[name]})
    if scales and scales.total() >= _NOTABLE_SHARE * _boxes_due(scores):
        counts = scales
    elif gap < _NOTABLE_LOSS:
        return None
    repair = max(counts, key=lambda name: (counts[name], name in _SCALE_REPAIRS, name != "code_fence", name))
    among = [score for score in scores if score.box_numbers or not repair.startswith("box_")]
    share = sum(repair in score.diagnostic.repairs for score in among) / len(among)
    return (
        f"{share:.0%} of {REPAIRS[repair]}: {metric} is {before_value:.1%} officially and {after_value:.1%} repaired."
    )


def _costly_repairs(score: ItemScore) -> list[str]:
    """A reply's repairs, without its way of saying that there is no box, which loses no official point."""
    return [repair for repair in score.diagnostic.repairs if repair != "null_spelling"]


def _boxes_due(scores: Sequence[ItemScore]) -> int:
    """How many replies should have a box: all but those that put the landmark out of view."""
    return sum(not score.says_unseen for score in scores)


def suggested_box_format(scores: Sequence[ItemScore]) -> str | None:
    """The `box_format` that the run's boxes show when taken together, if single ones were ambiguous.

    Returns None if none was, or if no one scale fits. The gold boxes play no part.
    """
    scaled = [score for score in scores if score.box_numbers and max(score.box_numbers) > 1.5]
    if len(scaled) < _FEWEST_BOXES or not any("ambiguous_box" in score.diagnostic.abstentions for score in scaled):
        return None

    def share_within(width: int | None = None) -> float:
        sizes = [(width, width) if width else (*score.image_size, *RELEASE_IMAGE_SIZE)[:2] for score in scaled]
        return sum(fits(s.box_numbers, (w, h)) for s, (w, h) in zip(scaled, sizes, strict=True)) / len(scaled)

    # Boxes in 0-1000 that lie in the right or lower part of an image overrun its size in pixels.
    if share_within(100) >= 0.95:
        return "percent"
    if share_within() >= 0.95:
        return "pixels"
    return "thousandths" if share_within() <= 0.8 and share_within(1000) >= 0.95 else None


def box_format_hint(scores: Sequence[ItemScore]) -> str | None:
    """A note on how to rescore the boxes whose scale or order was unclear, or None if there were none."""
    unread = sum("ambiguous_box" in score.diagnostic.abstentions for score in scores)
    if not unread:
        return None
    advice = "If you know the model's convention, rescore with `dualcog score --box-format`."
    if box_format := suggested_box_format(scores):
        advice = f"Together the run's boxes show box_format={box_format}: rescore with `--box-format {box_format}`."
    return f"{unread} of {_boxes_due(scores)} boxes had no clear scale or order and were left unread. {advice}"


def unread_notes(scores: Sequence[ItemScore]) -> Iterator[str]:
    """Yield notes on replies that make the scores misleading: failed, cut off, blank or copied from the prompt."""
    if failed := sum(score.status == "failed" for score in scores):
        outcome = "They count as wrong answers." if failed < len(scores) else "There is no score."
        yield f"{failed} of {len(scores)} requests failed. {outcome}"
    if too_long := sum("too_long" in score.diagnostic.abstentions for score in scores):
        yield f"{too_long} {ABSTENTIONS['too_long']}, and are among the failed."
    if thoughts := sum(score.is_cut_thought for score in scores):
        yield (
            f"{thoughts / len(scores):.0%} of replies were cut off before their answer ({thoughts} of {len(scores)}). "
            f"A draft in them earns no diagnostic or grounded score. {RAISE_LIMIT}"
        )
    if (cut := sum(score.status == "truncated" for score in scores) - thoughts) >= _NOTABLE_LOSS * len(scores) > 0:
        yield f"{cut / len(scores):.0%} of replies were cut short, which may cost them points. {RAISE_LIMIT}"
    blank = sum(not {"no_answer", "refusal", "empty"}.isdisjoint(score.diagnostic.abstentions) for score in scores)
    if blank >= _NOTABLE_SHARE * len(scores) > 0:
        yield f"{blank / len(scores):.0%} of replies held no answer at all. Read some before you trust the scores."
    copies = sum("example_copy" in score.diagnostic.abstentions for score in scores)
    if copies >= _NOTABLE_SHARE * len(scores) > 0:
        yield f"{copies / len(scores):.0%} of {ABSTENTIONS['example_copy']}, which only the official score credits."
