"""The sighted baselines' answers. They see only an item's request, and keep a few numbers of it, never its pictures."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from dualcog_tasks._io.parallel import map_with_progress
from dualcog_tasks.analysis.baselines.guesses import blind_answers
from dualcog_tasks.analysis.baselines.sighted.choosing import chosen_answers
from dualcog_tasks.analysis.baselines.sighted.clips import Sightings, tracks_of
from dualcog_tasks.analysis.baselines.sighted.manoeuvres import manoeuvre_answers
from dualcog_tasks.analysis.baselines.sighted.pixels import Palette, Pixels, shrunk
from dualcog_tasks.analysis.baselines.sighted.stills import Regions, regions_of
from dualcog_tasks.analysis.baselines.sighted.watching import sighting_answers
from dualcog_tasks.data.answer import Answer, Box
from dualcog_tasks.data.frames import Frame, sample_frames, sampled_indices
from dualcog_tasks.data.item import DEFAULT_FRAMES, Item
from dualcog_tasks.errors import Problems
from dualcog_tasks.run.messages import Request
from dualcog_tasks.tasks import TASKS

_MOST_FRAMES = 128


@dataclass(frozen=True, slots=True)
class Glance:
    """What the baselines keep of an item's pictures or of its clip, by the baseline's name."""

    regions: dict[str, list[Regions]] = field(default_factory=dict)
    tracks: dict[str, Sightings] = field(default_factory=dict)
    thumbnails: Pixels = field(default_factory=lambda: np.zeros(0, np.uint8))  # of a clip's frames, 8 x 6 pixels each


def glances(items: Sequence[Item], request: Callable[[Item], Request], names: Collection[str]) -> dict[str, Glance]:
    """Look at each item's request for the baselines `names`, by item id. Items with the same media share one look."""

    def media(item: Item) -> tuple[str, int]:
        return item.media_sha256 or item.id, item.rotation * TASKS[item.task].options_are_pictures

    def look(key: tuple[str, int]) -> Glance:
        with problems.collect(holders[key].id):
            return _glance(request(holders[key]), holders[key].reference_box, names)
        return Glance()

    holders, problems = {media(item): item for item in items}, Problems()
    seen = map_with_progress(look, holders, "Looking at the pictures", problems)
    problems.check()
    return {item.id: seen[media(item)] for item in items}


def sighted_answers(name: str, items: Sequence[Item], seen: Mapping[str, Glance]) -> list[Answer]:
    """The answer of the baseline `name` to each of one task's items. If they came without pictures, the blind one's."""
    task, of_items = TASKS[items[0].task], [seen[item.id] for item in items]
    if all(name in glance.regions for glance in of_items):
        return chosen_answers(items, [glance.regions[name] for glance in of_items])
    if all(name in glance.tracks for glance in of_items):
        answers = manoeuvre_answers if task.letters else sighting_answers
        return answers(items, [glance.tracks[name] for glance in of_items])
    return blind_answers(items)


def _glance(request: Request, red_box: Box | None, names: Collection[str]) -> Glance:
    files = request.files()
    if not files:
        return Glance()
    if files[0].is_video:
        frames, stills = sample_frames(files[0].content, DEFAULT_FRAMES), files[1:]
    else:
        frames = [Frame(time_s, file.content) for time_s, file in zip(request.frame_times_s, files, strict=False)]
        stills = files[len(frames) :]
    palette = Palette.of(stills[0].content, red_box)
    if frames:
        frames = [frames[index] for index in sampled_indices(len(frames), _MOST_FRAMES)]
        rgb = np.array([shrunk(frame.jpeg) for frame in frames])
        by_colour, by_salience = tracks_of([frame.time_s for frame in frames], rgb, palette)
        thumbnails = rgb[:, ::2, ::2].reshape(len(rgb), 6, 10, 8, 10, 3).mean((2, 4)).round().astype(np.uint8)
        return Glance(tracks={"colour": by_colour, "salient": by_salience}, thumbnails=thumbnails)
    known = {name: palette if name == "colour" else None for name in names}
    return Glance({name: [regions_of(file.content, known[name]) for file in stills[1:]] for name in names})
