"""Answer the image tasks: pick a region in each picture, and then an option from where and how good that region is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dualcog_tasks.analysis.baselines.sighted.learning import forest, linear_odds, predicted
from dualcog_tasks.analysis.baselines.sighted.pixels import Floats
from dualcog_tasks.analysis.baselines.sighted.stills import Regions, overlaps
from dualcog_tasks.analysis.baselines.text_model import folds, option_odds, stem
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.directions import DIRECTIONS, IN_VIEW
from dualcog_tasks.data.item import Item
from dualcog_tasks.scorers.diagnostic.vocabulary import direction_in
from dualcog_tasks.tasks import TASKS

_FEWEST_TO_LEARN = 4  # items; with fewer, the rules of thumb answer alone
_AHEAD = 0.12  # of the picture's width: about 10 degrees
_SIDE = re.compile(r"\b(?:front|back|left|right)(?:[-_ ](?:left|right))?\b", re.IGNORECASE)
_TURN = re.compile(r"(\d+)[- ]?(?:degrees?|°)\W+(counter-?|anti-?)?clockwise", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class _Find:
    """The region that was picked in a picture."""

    box: Floats
    cues: Floats  # of the region, of its rivals and of the picture
    lean: float  # to which side of the picture all that matches lies
    viewpoint: Floats
    layout: Floats


def chosen_answers(items: Sequence[Item], pictures: Sequence[Sequence[Regions]]) -> list[Answer]:
    """Answer one image task's items from the regions of their pictures, which follow the reference in order."""
    task, answers = TASKS[items[0].task], {}
    shown = [[task.boxed_picture(place) or 1 for place in range(len(item.question.options))] for item in items]
    right = [np.array([option.id in item.answer.chosen_ids for option in item.question.options]) for item in items]
    text_odds = option_odds(items)
    for known, asked in folds(items):
        boxed = [(pictures[n][shown[n][right[n].argmax()] - 1], items[n].answer.box) for n in known]
        finds = _finds([(regions, np.array(box, np.float32)) for regions, box in boxed if box], pictures)
        of_options = [[found[number - 1] for number in numbers] for found, numbers in zip(finds, shown, strict=True)]
        usual = np.mean([find.viewpoint for n in (known if len(known) else asked) for find in finds[n]], axis=0)
        rows = [_option_rows(item, found, usual) for item, found in zip(items, of_options, strict=True)]
        if len(known) < _FEWEST_TO_LEARN:
            odds = [rows[n][:, 0] for n in asked]
        else:
            examples, unseen = ([rows[n] for n in known], [right[n] for n in known]), [rows[n] for n in asked]
            by_trees = predicted(forest(*examples, leaf=3, trees=40), unseen)
            rated_twice = zip(asked, by_trees, linear_odds(*examples, unseen), strict=True)
            odds = [(trees + 0.1) * line * np.sqrt(text_odds[n] + 0.01) for n, trees, line in rated_twice]
        for n, rated in zip(asked, odds, strict=True):
            # A box is given even if the landmark seems out of view: where the gold box is null, it costs nothing.
            x1, y1, x2, y2 = (round(value, 3) for value in of_options[n][rated.argmax()].box.tolist())
            answers[n] = Answer((items[n].question.options[rated.argmax()].id,), (x1, y1, x2, y2))
    return [answers[n] for n in range(len(items))]


def _finds(examples: Sequence[tuple[Regions, Floats]], pictures: Sequence[Sequence[Regions]]) -> list[list[_Find]]:
    """Learn from pictures with their gold boxes which region is the landmark, and pick one in each of `pictures`."""
    flat = [regions for of_item in pictures for regions in of_item]
    if len(examples) < _FEWEST_TO_LEARN:
        merits = [regions.features[:, 0] / (regions.features[:, 0].max() + 1e-6) for regions in flat]
    else:
        ious = [overlaps(regions.boxes, box[None])[:, 0] for regions, box in examples]
        ranker = forest([regions.features for regions, _ in examples], ious, leaf=3)
        merits = predicted(ranker, [regions.features for regions in flat])
    found = map(_picked, flat, merits)
    return [[next(found) for _ in of_item] for of_item in pictures]


def _picked(regions: Regions, merits: np.ndarray) -> _Find:
    """The best region, blended with the good ones that overlap it, and how it stands against its rivals."""
    best = merits.argmax()
    overlap = overlaps(regions.boxes, regions.boxes[best][None])[:, 0]
    weights = (merits / (merits[best] + 1e-6)) ** 4 * (overlap > 0.3) + 1e-6 * (overlap > 0.99)
    x1, y1, x2, y2 = box = weights @ regions.boxes / weights.sum()
    rivals, xs = merits**2 * (overlap == 0), regions.boxes[:, ::2].mean(1) - 0.5
    centre = merits**2 @ xs / (merits @ merits + 1e-6)
    spread = merits**2 @ np.abs(xs - centre) / (merits @ merits + 1e-6)
    place = [(x1 + x2) / 2 - 0.5, (y1 + y2) / 2, np.sqrt((x2 - x1) * (y2 - y1)), np.log((x2 - x1) / (y2 - y1))]
    standing = [centre, merits[best], rivals.max(), rivals.sum(), spread]
    cues = np.concatenate([place, standing, regions.cues], dtype=np.float32)
    return _Find(box, cues, regions.cues[0], weights @ regions.viewpoints / weights.sum(), regions.layout)


def _bearing(text: str) -> float | None:
    """The angle of the direction that the words name, in radians clockwise from the front."""
    name = direction_in(text)
    return None if name is None else DIRECTIONS.index(name) * np.pi / 4


def _option_rows(item: Item, finds: Sequence[_Find], usual: Floats) -> Floats:
    """A row of features for each option. The first is a rule of thumb. `usual` is the mean of the viewpoints."""
    cues, question = np.array([find.cues for find in finds]), stem(item)
    views = np.array([find.viewpoint for find in finds]) - usual
    is_cardinal = np.full(len(finds), item.difficulty == "4way")
    if TASKS[item.task].options_are_pictures:
        stated = _TURN.search(question)
        turn = np.radians(int(stated[1])) * (-1 if stated[2] else 1) if stated else 0.0
        apart = (cues - cues.mean(0)) / (cues.std(0) + 1e-6)
        return np.array([cues[:, 5], is_cardinal, *apart.T, *views.T, *_turned(views, turn)], np.float32).T
    bearings = np.array([_bearing(option.label) or 0.0 for option in item.question.options])
    named = _SIDE.search(question)
    turns, x, centre = bearings - ((named and _bearing(named[0])) or 0.0), cues[0, 0], cues[0, 4]
    in_view = IN_VIEW.get(item.difficulty, IN_VIEW["8way"])[int(x > -_AHEAD) + int(x > _AHEAD)]
    columns = [np.cos(bearings - (_bearing(in_view) or 0.0)), bearings == _bearing(in_view), is_cardinal]
    columns += [columns[0] == columns[0].max(), np.cos(bearings[:, None] - bearings).sum(1)]
    columns += [np.cos(bearings), np.sin(bearings), np.cos(turns), np.sin(turns), np.cos(2 * turns)]
    columns += [np.sin(bearings) * x, np.sin(bearings) * centre, np.cos(bearings) * abs(x)]
    # A landmark out of view often stands on the side where its look-alikes do.
    columns += [np.sin(bearings) * np.tanh(10 * finds[0].lean)]
    # What lies in the strip of the picture towards which the option points, against the picture as a whole.
    layout = finds[0].layout / (finds[0].layout.mean(1, keepdims=True) + 1e-6)
    columns += [*layout[:, (2 + 2 * np.sin(bearings)).round().astype(int)], *cues.T]
    return np.array([*columns, *_turned(views, turns)], np.float32).T


def _turned(viewpoints: Floats, turns: np.ndarray | float) -> list[np.ndarray]:
    """Each cue times the turn's harmonics: a small turn leaves a view alike, and a half turn its outline."""
    return [cue * factor for factor in (np.cos(turns), np.cos(2 * turns), np.sin(turns)) for cue in viewpoints.T]
