"""Answer `flight_behavior`: guess from each frame's motion which words describe it, and fit the options to those."""

import re
from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from dualcog_tasks.analysis.baselines.guesses import blind_answers
from dualcog_tasks.analysis.baselines.sighted.clips import Sightings, are_within, frame_edges_s, in_context
from dualcog_tasks.analysis.baselines.sighted.learning import forest, predicted
from dualcog_tasks.analysis.baselines.sighted.pixels import Floats
from dualcog_tasks.analysis.baselines.text_model import folds, option_odds, telling_words
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Item
from dualcog_tasks.video.flight_behavior import is_composite

_FEWEST_TO_LEARN = 4  # items; with fewer, the blind answer is given


def manoeuvre_answers(items: Sequence[Item], tracks: Sequence[Sightings]) -> list[Answer]:
    """Learn from other landmarks' clips how manoeuvres look, and answer each item from its frames."""
    answers, text_odds, rows = [Answer()] * len(items), option_odds(items), [_frame_rows(track) for track in tracks]
    words = _option_words(items)
    flown = [_words_flown(*facts) for facts in zip(items, tracks, words, strict=True)]
    outlines = [_outline(item, track) for item, track in zip(items, tracks, strict=True)]
    counts = [np.array([sum(not is_composite(label) for label in _flown_labels(item))]) for item in items]
    wholes = [np.array([any(map(is_composite, _flown_labels(item)))]) for item in items]
    for known, asked in folds(items):
        if len(known) < _FEWEST_TO_LEARN:
            continue
        model = forest([rows[n] for n in known], [flown[n] for n in known], leaf=5)
        shape = forest(
            [outlines[n] for n in known], [np.array([counts[n], wholes[n]]).T for n in known], leaf=1, trees=10
        )
        shapes = predicted(shape, [outlines[n] for n in asked])
        for n, odds, ((count, whole),) in zip(asked, predicted(model, [rows[n] for n in asked]), shapes, strict=True):
            fits = _fits(odds.reshape(len(odds), -1), words[n]) + 0.2 * np.log(text_odds[n] + 0.01)
            answers[n] = _answer(items[n], tracks[n], fits, round(count), whole > 0.5)
    if all(answers):
        return answers
    return [answer or blind for answer, blind in zip(answers, blind_answers(items), strict=True)]


def _flown_labels(item: Item) -> list[str]:
    return [item.question.labels[event.option_id] for event in item.answer.events]


def _option_words(items: Sequence[Item]) -> list[Floats]:
    """For each item, which telling words each option has. Column 0 marks a manoeuvre, as against a composite."""
    labels = [option.label.lower() for item in items for option in item.question.options]
    texts = [{f"{word} {is_composite(label)}" for word in re.findall(r"[a-z-]+", label)} for label in labels]
    texts = telling_words(texts)
    vocabulary = sorted({word for text in texts for word in text})
    marks = [[word in text for word in vocabulary] for text in texts]
    table = [[not is_composite(label), *row] for label, row in zip(labels, marks, strict=True)]
    return np.split(np.array(table, np.float32), np.cumsum([len(item.question.options) for item in items])[:-1])


def _words_flown(item: Item, track: Sightings, words: Floats) -> Floats:
    """For each frame, the words of the options that were being flown."""
    flown, places = np.zeros((len(track.times_s), words.shape[1]), np.float32), list(item.question.labels)
    for event in item.answer.events:
        flown = np.maximum(flown, np.outer(are_within(track, event.intervals), words[places.index(event.option_id)]))
    flown[:, 0] *= 2  # whether anything is flown weighs more than any one word
    return flown


def _frame_rows(track: Sightings) -> Floats:
    """A row of features for each frame: its motion, the motion and trends around it, and its place in the clip."""
    motion = np.hstack([track.motion, track.presence[:, :1] / (track.presence[:, 0].max() + 1e-6)])
    around = ndimage.uniform_filter1d(motion, 5, axis=0)
    _, before, after = np.split(in_context(around), 3, axis=1)
    unrest = ndimage.uniform_filter1d(np.abs(motion - around), 3, axis=0)
    times = track.times_s[:, None]
    place = [times / (times[-1] + 1e-6), times, times[-1] - times]
    return np.hstack([motion, np.abs(motion), np.roll(motion, -1, 0), around, after - before, unrest, *place])


def _outline(item: Item, track: Sightings) -> Floats:
    """One row that tells how many options are to be chosen: the question's form, and the clip's length."""
    options, prompt = item.question.options, item.question.prompt
    composites = sum(is_composite(option.label) for option in options)
    return np.array([[len(options), composites, bool(re.search("several|one or more", prompt)), track.times_s[-1]]])


def _fits(odds: np.ndarray, words: Floats) -> np.ndarray:
    """For each frame and option, how well the option fits: log odds that anything is flown, and of its words."""
    flying = np.clip(odds[:, :1] / 2, 0.03, 0.97)
    of_words = np.clip(odds[:, 1:] / flying, 0.03, 0.97)
    likelihood = np.log(of_words) @ words[:, 1:].T + np.log(1 - of_words) @ (1 - words[:, 1:]).T
    best = np.max(likelihood, axis=1, keepdims=True, where=words[:, 0] > 0, initial=likelihood.min())
    return np.asarray(np.log(flying / (1 - flying)) + 0.15 * (likelihood - best) + 0.7)


def _answer(item: Item, track: Sightings, fits: np.ndarray, count: int, has_composite: bool) -> Answer:
    """The `count` manoeuvres that fit the frames best, and the composite that fits best while they are flown."""
    options, edges_s = item.question.options, frame_edges_s(track)
    atomic = [place for place, option in enumerate(options) if not is_composite(option.label)]
    spans: dict[int, tuple[int, int]] = {}
    for first, after in _segments(fits[:, atomic], count):
        place = max((place for place in atomic if place not in spans), key=lambda place: fits[first:after, place].sum())
        spans[place] = first, after
    if spans and has_composite and (others := [place for place in range(len(options)) if place not in atomic]):
        first, after = min(spans.values())[0], max(spans.values())[1]
        spans[max(others, key=lambda place: fits[first:after, place].sum())] = first, after
    times = {place: (round(float(edges_s[a]), 2), round(float(edges_s[b]), 2)) for place, (a, b) in spans.items()}
    return Answer(events=tuple(Event(options[place].id, (times[place],)) for place in sorted(times)))


def _segments(fits: np.ndarray, count: int) -> list[tuple[int, int]]:
    """Split off `count` runs of frames, each for one column of `fits`, so that their fits have the largest sum."""
    frames, count = len(fits), min(count, *fits.shape)
    if not count:
        return []
    sums = np.vstack([np.zeros(fits.shape[1]), fits.cumsum(0)])
    shortest = max(1, frames // (3 * count + 3))
    best: list[tuple[float, list[tuple[int, int]]]] = [(0.0, [])] * (frames + 1)  # by the frames used so far
    gains = (sums[None] - sums[:, None]).max(-1).tolist()
    for _ in range(count):
        extended: list[tuple[float, list[tuple[int, int]]]] = [(-np.inf, [])]
        for after in range(1, frames + 1):
            ways = [(best[a][0] + gains[a][after], [*best[a][1], (a, after)]) for a in range(after - shortest + 1)]
            extended.append(max([extended[-1], *ways], key=lambda way: way[0]))
        best = extended
    return best[-1][1]
