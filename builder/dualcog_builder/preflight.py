"""All that can be refused before the work, which may take hours."""

from collections.abc import Sequence
from pathlib import Path

from dualcog_builder.media import check_simulator
from dualcog_builder.review.decisions import DecisionLog, review_folder
from dualcog_builder.settings import Settings
from dualcog_sim.places.source import Source, place_name
from dualcog_tasks._io.files import check_writable
from dualcog_tasks.datasets.card import Origin, read_card
from dualcog_tasks.datasets.writer import check_replaceable
from dualcog_tasks.errors import InputError


def check_first(
    out: Path, settings: Settings, sources: Sequence[Source], describer: str | None, overwrite: bool
) -> None:
    check_writable(out)
    holds_only_a_review = out.is_dir() and list(out.iterdir()) == [review_folder(out)]
    if not (overwrite or holds_only_a_review):
        check_replaceable(out, Origin("build", ""), ())
        _check_same_places(out, sources)
    DecisionLog(out)
    if settings.simulator:
        check_simulator(settings)
    if describer:
        from dualcog_builder.describing import check_model  # Inspect is slow to import

        check_model(describer)


def _check_same_places(out: Path, sources: Sequence[Source]) -> None:
    """Towns replace towns, and a build of a user's scenes one that shares a scene with it."""
    if card := read_card(out):
        earlier, now = (
            {place["name"] for place in card.origin.details.get("places", ())},
            {place_name(s.path) for s in sources},
        )
        if (earlier or now) and earlier.isdisjoint(now):
            raise InputError(
                f"{out}: holds a dataset of another origin (build of {card.origin.source}); choose another --out, or "
                "pass --overwrite"
            )
