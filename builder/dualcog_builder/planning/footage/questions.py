"""The image questions that a landmark's photos support. An option is offered only if photos could make it right."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from itertools import permutations, product

from dualcog_builder.landmarks.records import ImageQuestion, LandmarkView
from dualcog_builder.planning.candidates import CandidateSite
from dualcog_builder.planning.footage.views import FOVS_DEG, Shot, level_view_of, turn_deg, widest_view
from dualcog_builder.planning.options import drawn_options
from dualcog_sim.geometry import wrapped_deg
from dualcog_sim.seeds import Rng, pick, shuffled
from dualcog_tasks.data.directions import DIRECTIONS, IN_VIEW

_EIGHTHS = {"4way": 2, "8way": 1}  # between two sides
_OFF_SIDE_DEG = {"4way": 30, "8way": 17}  # a camera may be so far from the side that it is said to be on
_OFF_TURN_DEG = {"4way": 25, "8way": 13}  # and so far from where the reference and the answer put it
_APART_DEG = {"4way": 60, "8way": 30}  # the candidates of future_view, from each other
_LEAST_ORBIT_DEG = 20
# The prompt draws the line at 10 degrees. On a map, Front-Left ends at 67.5, and Left at 135.
_FRONT_DEG, _LEAST_ASIDE_DEG, _LEAST_OFF_DEG, _MOST_OFF_DEG = 3, 14, 17, {"4way": 100, "8way": 58}
_SETS = 100


def image_questions(
    shots: Sequence[Shot], site: CandidateSite, views: dict[str, LandmarkView], difficulty: str
) -> list[ImageQuestion]:
    """Return a question for each image task that the shots support. `views` gains the views that they show."""
    found = [_rel_position(shots, site, views, difficulty), _future_view(shots, site, views, difficulty)]
    found += [_direction(task, shots, site, views, difficulty) for task in ("landmark_direction", "action_decision")]
    return [question for question in found if question]


def _rel_position(
    shots: Sequence[Shot], site: CandidateSite, views: dict[str, LandmarkView], difficulty: str
) -> ImageQuestion | None:
    """Ask for the side in a second photo. Each option comes with its mirror image, so likeness alone does not tell."""
    task, step, rng = "rel_position", _EIGHTHS[difficulty], site.rng("rel_position", difficulty)
    clear = [shot for shot in shots if shot.side(step)[1] <= _OFF_SIDE_DEG[difficulty]]
    groups = defaultdict[str, dict[str, list[tuple[Shot, Shot]]]](lambda: defaultdict(list))
    for start, end in permutations(clear, 2):
        first, second = (DIRECTIONS.index(shot.side(step)[0]) for shot in (start, end))
        if (
            first != second
            and abs(wrapped_deg(turn_deg(start, end) - 45 * (second - first))) <= _OFF_TURN_DEG[difficulty]
        ):
            # People photograph fronts, so where the front is known, the reference's side must not depend on the answer.
            groups["" if site.thing.front_guessed else DIRECTIONS[first]][str((second - first) % 8)].append(
                (start, end)
            )
    choices = [(_mirrored(list(pairs), rng), pairs) for pairs in shuffled(rng, list(groups.values()))]
    turns, pairs = max(choices, key=lambda choice: len(choice[0]), default=([], {}))
    if len(turns) < 2:
        return None
    offered, right = drawn_options(site, turns, task, difficulty)
    start, end = pick(rng, pairs[right])
    reference = start.side(step)[0]
    options = tuple(DIRECTIONS[(DIRECTIONS.index(reference) + int(turn)) % 8] for turn in offered)
    own, *names = _named(site, views, f"{task} {difficulty}", [_again(site, shot, rng) for shot in (start, end)])
    measures = (("turn_deg", round(abs(turn_deg(start, end)))),)
    gold = end.side(step)[0]
    return ImageQuestion(task, difficulty, reference, (*names,), options, gold, measures=measures, own_reference=own)


def _mirrored(turns: Sequence[str], rng: Rng) -> list[str]:
    """Up to four of these eighths of a turn, each of them with its opposite."""
    both_ways = [size for size in (1, 2, 3) if {str(size), str(8 - size)} <= set(turns)]
    found = [str(turn) for size in sorted(shuffled(rng, both_ways)[:2]) for turn in (size, 8 - size)]
    return found + ["4"] * (len(found) == 2 and "4" in turns)


def _future_view(
    shots: Sequence[Shot], site: CandidateSite, views: dict[str, LandmarkView], difficulty: str
) -> ImageQuestion | None:
    """Ask which of two to four photos follows an orbit. The right one is drawn after they are all chosen."""
    task, rng = "future_view", site.rng("future_view", difficulty)

    def drawn() -> tuple[Shot, list[Shot]]:
        (start, *others), chosen = shuffled(rng, shots), list[Shot]()
        for shot in (shot for shot in others if abs(turn_deg(start, shot)) >= _LEAST_ORBIT_DEG):
            if all(
                abs(turn_deg(one, shot)) >= _APART_DEG[difficulty] and one.side()[0] != shot.side()[0] for one in chosen
            ):
                chosen.append(shot)
        return start, chosen[:4]

    def merit(found: tuple[Shot, list[Shot]]) -> tuple[int, int]:
        return len({turn_deg(found[0], shot) > 0 for shot in found[1]}), len(found[1])

    start, candidates = max((drawn() for _ in range(_SETS)), key=merit)
    if len(candidates) < 2:
        return None
    candidates = shuffled(rng, candidates)
    right = candidates[site.stratified(range(len(candidates)), "candidate", difficulty)]
    own, *names = _named(site, views, f"{task} {difficulty}", [_again(site, one, rng) for one in (start, *candidates)])
    sides, orbit_deg = tuple(shot.side()[0] for shot in candidates), 5 * round(turn_deg(start, right) / 5)
    asked = task, difficulty, start.side()[0], (*names,), sides, right.side()[0], orbit_deg
    return ImageQuestion(*asked, measures=(("turn_deg", abs(orbit_deg)),), own_reference=own)


def _direction(
    task: str, shots: Sequence[Shot], site: CandidateSite, views: dict[str, LandmarkView], difficulty: str
) -> ImageQuestion | None:
    """Ask where the landmark lies in a view that is turned inside its photo.

    The prompt names the field of view, so that is one in which every option can be shown: all three if possible, and
    else left and right.
    """
    rng, most_deg = site.rng(task, difficulty), _MOST_OFF_DEG[difficulty]
    ranges_deg = (_LEAST_OFF_DEG, most_deg), (-_FRONT_DEG, _FRONT_DEG), (-most_deg, -_LEAST_OFF_DEG)
    left_deg, labels = dict(zip(IN_VIEW[difficulty], ranges_deg, strict=True)), IN_VIEW[difficulty]

    @cache
    def found(fov_deg: float, label: str) -> tuple[Shot, LandmarkView] | None:
        angles = fov_deg, left_deg[label], _LEAST_ASIDE_DEG * (label != "Front")
        tried = ((shot, level_view_of(site, shot.outline, rng, *angles)) for shot in shuffled(rng, shots))
        return next(((shot, view) for shot, view in tried if view), None)

    wide = [fov_deg for fov_deg in FOVS_DEG if fov_deg > 2 * _LEAST_ASIDE_DEG and len(shots) > 1]
    for offered, fov_deg in product((labels, labels[::2]), wide):
        options, gold = drawn_options(site, offered, task, difficulty)
        if all(found(fov_deg, label) for label in offered) and (answer := found(fov_deg, gold)):
            others = [shot for shot in shots if shot is not answer[0]]
            start = pick(rng, [one for one in others if abs(turn_deg(answer[0], one)) >= _LEAST_ORBIT_DEG] or others)
            own, name = _named(site, views, f"{task} {difficulty}", [_again(site, start, rng), answer[1]])
            return ImageQuestion(task, difficulty, start.side()[0], (name,), options, gold, own_reference=own)
    return None


def _again(site: CandidateSite, shot: Shot, rng: Rng) -> LandmarkView:
    """Another view from the same photo, so that two questions seldom share a picture."""
    return widest_view(site, shot.outline, rng) or shot.view


def _named(
    site: CandidateSite, views: dict[str, LandmarkView], purpose: str, shown: Sequence[LandmarkView]
) -> list[str]:
    """Add a question's views to `views`, and return their names."""
    names = [site.view_name(f"{purpose} image{number}") for number in range(1, len(shown) + 1)]
    views |= dict(zip(names, shown, strict=True))
    return names
