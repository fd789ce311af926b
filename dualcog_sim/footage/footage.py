"""The footage of one place: its posed photos, its video, and the landmarks that they show."""

from dataclasses import dataclass, replace

from dualcog_sim.footage.photo import Outline, PosedPhoto
from dualcog_sim.footage.video import Video
from dualcog_sim.geometry import Array
from dualcog_sim.scene import Points, Scene


@dataclass(frozen=True, slots=True)
class Footage:
    """The posed photos of one place. Some or all of them may be frames of its video."""

    photos: tuple[PosedPhoto, ...]
    points: Points  # those that were triangulated with the poses; there may be none
    notes: tuple[str, ...] = ()  # for the card: what was assumed or left out. None gives a position on the map.
    video: Video | None = None

    def moved(self, scale: float, turn: Array, shift: Array) -> "Footage":
        """The footage in another frame, as `PosedPhoto.moved` has it."""
        photos = {photo.name: photo.moved(scale, turn, shift) for photo in self.photos}
        points = replace(self.points, positions=scale * self.points.positions @ turn + shift)
        video = self.video and replace(self.video, frames=tuple(photos[one.name] for one in self.video.frames))
        return Footage(tuple(photos.values()), points, self.notes, video)

    def noting(self, *notes: str) -> "Footage":
        return replace(self, notes=(*self.notes, *filter(None, notes)))


@dataclass(frozen=True, slots=True)
class Subject:
    """A landmark's shape, and its outline in each photo that shows it whole and beyond doubt."""

    hull: Array  # (n, 3) points whose convex hull is the shape
    outlines: tuple[Outline, ...]
    is_in_geometry: bool = False  # the scene draws it as the photos show it


@dataclass(frozen=True, slots=True)
class LabelledFootage:
    """Footage with its landmarks, in metres with z up, near the origin."""

    footage: Footage
    scene: Scene  # a cloud, mesh or splat of the place, or else the sparse points; its things are the landmarks
    subjects: tuple[Subject, ...]  # one for each thing
    is_paired: bool = False
