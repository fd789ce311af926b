"""Draw a question's options so that each is equally likely to be the right one."""

from collections.abc import Sequence
from itertools import product

from dualcog_builder.planning.candidates import CandidateSite
from dualcog_sim.seeds import shuffled


def drawn_options(
    site: CandidateSite, labels: Sequence[str], *purpose: str, every: int = 1, offered: int = 4
) -> tuple[tuple[str, ...], str]:
    """Return up to `offered` of the labels in a random order, and the right one. It and its position are stratified.

    The official parser reads only the letters A to D, so no question can offer more than four.
    """
    places = range(min(len(labels), offered))
    gold, place = site.stratified(list(product(labels, places)), *purpose, every=every)
    options = shuffled(site.rng("options", *purpose), [label for label in labels if label != gold])[: offered - 1]
    options.insert(place, gold)
    return tuple(options), gold
