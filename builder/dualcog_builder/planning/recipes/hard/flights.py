"""What the hard recipe flies, and the options that it offers."""

from collections.abc import Sequence
from dataclasses import replace

from dualcog_builder.landmarks.moves import APPROACH, COMPOSITES, DEPART, MANOEUVRES, FlightSpec, Move
from dualcog_builder.landmarks.records import FlightPlan
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.recipes import balanced
from dualcog_sim.seeds import Rng, pick


def flight_specs(site: CandidateSite) -> tuple[FlightSpec, FlightSpec]:
    """Return the balanced recipe's manoeuvres, with more sightings. Six in eleven composite flights aim to be hard.

    Most succeed, which makes a quarter of all clips. The other flights aim to pass where something hides the landmark.
    High counts are drawn more often because they often fall short, and no count should be a good guess.
    """
    atomic, composite = balanced.flight_specs(site)
    # A camera that follows the landmark, and sees it once, would have it in view for nearly the whole clip.
    counts = (1, 2, 3, 3, 4, 5, 5) if atomic.moves[0].tracks else (1, 1, 2, 4)
    few = atomic.sightings and site.stratified(counts, "atomic sightings")
    many = site.stratified((2, 3, 4, 5, 6, 7, 8, 8, 8, 9, 9), "composite sightings")
    return (
        replace(atomic, sightings=few, occluded=bool(few), brief=True),
        replace(composite, sightings=many, occluded=many < 7, hard=many >= 7),
    )


def distractors(flight: FlightPlan, scene_flights: Sequence[FlightPlan], rng: Rng) -> list[str]:
    """Return wrong options such that every flight offers the same manoeuvres, and so the list tells nothing.

    An atomic flight offers each of the ten with its opposite. A composite one offers all five inspections with their
    laps, and the approach and the departure in both camera modes.
    """
    flown = [leg.move for leg in flight.legs]
    if flight.composite is None:
        kinds = [kind for kind in MANOEUVRES if kind != flown[0].kind]
        others = [Move(kind, pick(rng, (True, False)), pick(rng, (True, False))) for kind in kinds]
        return [move.label() for move in (*others, *map(Move.opposite, (*flown, *others)))]
    kinds = [kind for kind in COMPOSITES if kind != flight.composite]
    moves = [move for kind in kinds for move in balanced.main_part(kind, rng)]
    moves += [move.opposite() for move in flown if move.kind in (APPROACH, DEPART)]
    return [*(COMPOSITES[kind] for kind in kinds), *(move.label() for move in moves)]
