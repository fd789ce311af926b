"""A simple pilot that finds things by their colour. It gets the pictures and the instruments, and no ground truth."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from dualcog_sim.camera import focal_length_px
from dualcog_sim.geometry import Array
from dualcog_sim.worlds.kinds.kind import COLOURS
from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.family import COMPASS_POINTS
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.pilots.autopilot import Actions, Autopilot, towards
from dualcog_tasks.missions.pilots.blind import blind, following_orders

_SAME_HUE, _SAME_SATURATION, _LEAST_PIXELS = 0.985, 0.55, 12
_SURVEY_M, _SAME_THING_M, _PAD_M2 = 50, 10, 70


@dataclass(frozen=True, slots=True)
class _Blob:
    """A patch of one colour, placed on the level of the ground under the start."""

    at: Array
    area_m2: float
    filled: float  # the share of a disc of its width that has the colour or is white


def sighted(flight: Flight) -> Actions:
    """Yield actions that fly a search or a landing by sight. Other missions are flown blind."""

    def plan(pilot: Autopilot) -> Actions:
        text = pilot.instruments().instruction
        colours = re.findall("|".join(COLOURS), text.split(".")[0])
        if colours and text.startswith(("Find", "Land")):
            return (_search if text.startswith("Find") else _land)(_Eyes(pilot, flight.frame), colours)
        return blind(flight)

    return following_orders(flight, plan)


@dataclass(frozen=True, slots=True)
class _Eyes:
    """Finds colours in the picture of a camera that looks straight down."""

    pilot: Autopilot
    frame: Callable[[], Array]

    def rise(self) -> Actions:
        yield Action("tilt", -90)
        yield from self.pilot.climb(self.pilot.ceiling_m - 5)

    def blobs(self, colour: str) -> Iterator[_Blob]:
        """Yield the patches of a colour that no edge of the picture cuts."""
        now, rgb = self.pilot.instruments(), self.frame()[::2, ::2, :3].astype(np.float32)
        height, width, _ = rgb.shape
        metres = max(now.position[2], 1) / focal_length_px(width)  # of a pixel
        mask, is_white = _has_colour(rgb, colour), _has_colour(rgb, "white")
        labels, _ = ndimage.label(ndimage.binary_dilation(mask, iterations=1))
        sin, cos = math.sin(math.radians(now.heading_deg)), math.cos(math.radians(now.heading_deg))
        for number, (rows, columns) in enumerate(ndimage.find_objects(labels), 1):
            pixels = int((mask[rows, columns] & (labels[rows, columns] == number)).sum())
            if (
                pixels >= _LEAST_PIXELS
                and 0 < rows.start < rows.stop < height
                and 0 < columns.start < columns.stop < width
            ):
                right, ahead = (columns.start + columns.stop - width) / 2, (height - rows.start - rows.stop) / 2
                at = now.position[:2] + metres * np.array([right * cos + ahead * sin, ahead * cos - right * sin])
                disc = math.pi / 4 * (max(rows.stop - rows.start, columns.stop - columns.start) - 2) ** 2
                yield _Blob(at, pixels * metres**2, float((mask | is_white)[rows, columns].sum() / disc))

    def hover_over(self, place: Array, colour: str, tries: int) -> Actions:
        """Fly to a patch, and correct its place by each new picture."""
        for _ in range(tries):
            yield from self.pilot.go(place, 2.5)
            near = [blob for blob in self.blobs(colour) if math.dist(blob.at, place) < 1.5 * _SAME_THING_M]
            place = max(near, key=lambda blob: blob.area_m2).at if near else place
            if math.dist(place, self.pilot.here) < 2.5:
                return


def _has_colour(rgb: Array, colour: str) -> Array:
    """Return which pixels have a colour's hue and enough of its saturation, however bright the light."""
    grey, wanted = rgb.mean(2), np.array(COLOURS[colour], np.float32)
    tint, wanted_tint = rgb - grey[..., None], wanted - wanted.mean()
    strength = np.linalg.norm(tint, axis=2) + 1e-6
    if colour == "white":
        return np.asarray((strength < 0.15 * grey) & (grey > 1.45 * np.median(grey)))
    is_strong = strength / (grey + 1) > _SAME_SATURATION * np.linalg.norm(wanted_tint) / wanted.mean()
    return np.asarray(is_strong & (tint @ wanted_tint > _SAME_HUE * strength * np.linalg.norm(wanted_tint)))


def _search(eyes: _Eyes, colours: Sequence[str]) -> Actions:
    """Survey the area from four places, and photograph the two patches that best fit the colours named."""
    yield from eyes.rise()
    found: list[tuple[float, Array]] = []
    for name in COMPASS_POINTS[::2]:
        yield from eyes.pilot.go(_SURVEY_M * towards(name), 12)
        others = [list(eyes.blobs(colour)) for colour in colours[1:]]
        for blob in eyes.blobs(colours[0]):
            beside = sum(any(math.dist(blob.at, other.at) < _SAME_THING_M for other in blobs) for blobs in others)
            found.append((blob.area_m2 * 20**beside * (35 < math.hypot(*blob.at) < 100), blob.at))
    for _ in range(2):
        if found:
            place = max(found, key=lambda entry: entry[0])[1]
            found = [entry for entry in found if math.dist(entry[1], place) > 2 * _SAME_THING_M]
            yield from eyes.hover_over(place, colours[0], 2)
            yield Action("photograph")


def _land(eyes: _Eyes, colours: Sequence[str]) -> Actions:
    """Look around the hinted place for the fullest disc of a pad's size, and land on it."""
    yield from eyes.rise()
    middle, pads = (eyes.pilot.hinted_places() or [eyes.pilot.here])[-1], list[_Blob]()
    onward = middle / max(1.0, math.hypot(*middle))
    for place in (middle - 25 * onward, middle + 25 * onward):
        yield from eyes.pilot.go(place, 8)
        pads += [blob for blob in eyes.blobs(colours[0]) if 0.5 < blob.area_m2 / _PAD_M2 < 1.5 and blob.filled < 1.1]
    if pads:
        yield from eyes.hover_over(max(pads, key=lambda pad: pad.filled).at, colours[0], 3)
        yield Action("land")
