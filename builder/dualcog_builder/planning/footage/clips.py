"""Cut a landmark's clips out of a real video, and label them with its sightings and the manoeuvres about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from dualcog_builder.landmarks.moves import Move
from dualcog_builder.landmarks.records import FPS, FlightPlan, Leg
from dualcog_builder.planning.candidates import CandidateSite, LoadedWorld
from dualcog_builder.planning.flights import sightings
from dualcog_builder.planning.footage.moves import move_about, offered_beside
from dualcog_builder.planning.footage.views import FOVS_DEG
from dualcog_builder.planning.framing import camera_at
from dualcog_builder.planning.quality import are_frames_poor
from dualcog_builder.tracks.manoeuvres import Manoeuvre, manoeuvres_of
from dualcog_builder.tracks.track import Track
from dualcog_sim.footage.photo import PosedPhoto
from dualcog_sim.footage.shapes import sight_of, thinned, unhidden_share
from dualcog_sim.footage.views import covers, level_pose
from dualcog_sim.geometry import Array
from dualcog_sim.render.renderer import Sight
from dualcog_sim.seeds import Rng, shuffled
from dualcog_tasks.data.item import Size

_CLIPS = 2
_WINDOW_S, _SHORTEST_S, _LONGEST_S = (12, 25), 5, 120
_WINDOWS = 40
_MOST_MARGIN_S, _MOST_UNNAMED_S = 12, 3  # around a manoeuvre: of hovering, and of motion that has no name
_LONGEST_SHARE = 0.85  # of a clip, that a manoeuvre or a lone sighting may fill; or the whole clip would be the answer
_HOVER_MPS = 0.5
_POSE_ERROR_M = 0.2


@dataclass(frozen=True, slots=True, eq=False)
class LevelVideo:
    """A video as a level pinhole camera would have taken it, at the rate of a clip."""

    start_s: float
    poses: Array  # NaN where the pose is unknown, or the frame does not fill the picture
    size: Size
    fov_deg: float
    manoeuvres: tuple[Manoeuvre, ...]

    def frames_of(self, manoeuvre: Manoeuvre) -> range:
        first, last = (round((time_s - self.start_s) * FPS) for time_s in manoeuvre.interval)
        return range(first, last + 1)


def clips_of(site: CandidateSite) -> tuple[FlightPlan, ...]:
    """Up to two clips that do not overlap. Those of a manoeuvre come first; the others are for `visibility` alone."""
    if not (site.world.footage and site.world.footage.footage.video):
        return ()
    video, rng, clips = level_video(site.world, site.quality.clip_size), site.rng("clips"), list[FlightPlan]()
    sights, is_free = _sights(site, video), np.isfinite(video.poses[:, 0])

    def cut(frames: range) -> FlightPlan | None:
        own = sights[frames.start : frames.stop]
        if not (is_free[frames].all() and sightings.is_clear_cut(own, video.size)):
            return None
        runs, poses = sightings.runs_of(sightings.is_seen(own, video.size)), video.poses[frames].tolist()
        seen = tuple((first / FPS, last / FPS) for first, last in runs)
        labels = f"clip{len(clips) + 1}", None, (), seen, sightings.difficulty(own, runs)
        start_s = round(video.start_s + frames.start / FPS, 1)
        return FlightPlan(*labels, video.size, tuple(map(tuple, poses)), fov_deg=video.fov_deg, start_s=start_s)

    def keep(clip: FlightPlan | None, frames: range) -> None:
        assert site.world.footage
        if clip and len(clips) < _CLIPS and not (site.world.footage.is_paired and are_frames_poor(site, clip)):
            clips.append(clip)
            is_free[frames] = False

    for frames, leg, others in _manoeuvres(site, video, rng):
        clip = cut(frames)
        keep(clip and replace(clip, legs=(leg,), offered=others), frames)
    for number in range(len(clips), _CLIPS):
        wanted = site.stratified((0, 1, 1, 2, 2, 3), "sightings", str(number))
        found = [(clip, frames) for frames in _windows(len(is_free), rng) if (clip := cut(frames)) and _has_edge(clip)]
        if found:
            keep(*min(found, key=lambda one: abs(len(one[0].sightings) - wanted)))
    return tuple(clips)


@lru_cache(maxsize=1)
def level_video(world: LoadedWorld, clip_size: Size) -> LevelVideo:
    """Level the video, with the widest field of view that nine in ten of its frames fill, and find its manoeuvres."""
    video = world.footage and world.footage.footage.video
    assert video
    times_s = np.arange(np.ceil(video.times_s[0] * FPS), np.floor(video.times_s[-1] * FPS) + 1) / FPS
    photos, (width, height), first = video.photos_at(times_s), clip_size, video.frames[0].camera
    size = width, min(height, 4 * round(width * first.height / first.width / 4))

    def fills(photo: PosedPhoto, fov_deg: float) -> bool:
        return covers(photo, replace(camera_at(level_pose(photo), size), fov_deg=fov_deg))

    some = video.frames[:: 1 + len(video.frames) // 100]
    fov_deg = next((fov for fov in FOVS_DEG if np.mean([fills(one, fov) for one in some]) >= 0.9), FOVS_DEG[-1])
    poses = np.array([level_pose(one) if one and fills(one, fov_deg) else [np.nan] * 5 for one in photos]).round(3)
    known = np.isfinite(poses[:, 0])
    found = manoeuvres_of(Track(times_s[known], poses[known, :3], _POSE_ERROR_M)) if known.sum() > 1 else []
    return LevelVideo(float(times_s[0]) if len(times_s) else 0, poses.reshape(-1, 5), size, fov_deg, tuple(found))


def _sights(site: CandidateSite, video: LevelVideo) -> list[Sight]:
    """What each frame shows of the landmark: by the geometry, or else by its shape and the sparse points."""
    labelled = site.world.footage
    assert labelled
    subject, points = labelled.subjects[site.thing.instance_id - 1], thinned(labelled.footage.points.positions)
    sights, share, measured = [], 1.0, -FPS
    for frame, pose in enumerate(video.poses):
        camera = replace(camera_at(pose, video.size), fov_deg=video.fov_deg)
        if np.isnan(pose[0]):
            sights.append(Sight())
        elif subject.is_in_geometry:
            sights.append(site.world.renderer.sight(camera, site.thing))
        else:
            if (whole := sight_of(camera, subject.hull)).pixels and frame - measured >= FPS // 2:
                share, measured = unhidden_share(pose[:3], subject.hull, site.thing.box, points), frame
            sights.append(replace(whole, pixels=round(share * whole.pixels), share=share * whole.share))
    return sights


def _manoeuvres(site: CandidateSite, video: LevelVideo, rng: Rng) -> Iterator[tuple[range, Leg, tuple[Move, ...]]]:
    """Yield the frames of a clip for each manoeuvre that is about this landmark, its leg, and the wrong options."""
    things, is_open = site.world.scene.things, np.isfinite(video.poses[:, 0])
    flown = {one: video.frames_of(one) for one in video.manoeuvres}
    named = {one: {t: move_about(one, video.poses[frames], t.box) for t in things} for one, frames in flown.items()}
    every = [move for moves in named.values() for move in moves.values() if move]
    is_moving = np.linalg.norm(np.diff(video.poses[:, :3], axis=0, append=np.nan), axis=1) * FPS > _HOVER_MPS
    for frames in flown.values():
        is_open[frames] = False
    for one in sorted(shuffled(rng, video.manoeuvres), key=lambda one: one.centre is None):  # laps are the rarer
        frames, move = flown[one], named[one][site.thing]
        before, after = slice(max(frames.start - 1, 0), None, -1), slice(frames.stop, None)
        lead, tail = (_margin(is_open[way], is_moving[way], len(frames), rng) for way in (before, after))
        whole = range(frames.start - lead, frames.stop + tail)
        if move and len(frames) <= _LONGEST_SHARE * len(whole) and _SHORTEST_S <= len(whole) / FPS <= _LONGEST_S:
            leg = Leg(move, {}, (lead / FPS, (lead + len(frames) - 1) / FPS))
            yield from [(whole, leg, others)] if (others := offered_beside(move, every)) else ()


def _margin(is_open: Array, is_moving: Array, length: int, rng: Rng) -> int:
    """A random number of these frames, from the first, that may be shown beside a manoeuvre of this length."""
    may_show = is_open & (np.cumsum(is_moving) <= _MOST_UNNAMED_S * FPS)
    room = min(int(np.argmin(np.append(may_show, False))), _MOST_MARGIN_S * FPS, length)
    return round(room * rng.uniform(0.4, 1))


def _windows(frames: int, rng: Rng) -> Sequence[range]:
    """Random stretches of a video of so many frames."""
    lengths = (rng.uniform(*_WINDOW_S, _WINDOWS) * FPS).astype(int)
    lengths = np.minimum(lengths, rng.uniform(0.4, 1, _WINDOWS) * frames).astype(int)
    starts = rng.integers(0, frames - lengths + 1)
    return [
        range(start, start + length)
        for start, length in zip(starts, lengths, strict=True)
        if length >= _SHORTEST_S * FPS
    ]


def _has_edge(clip: FlightPlan) -> bool:
    """Whether the landmark is out of view for a part of the clip."""
    return all(end_s - start_s < _LONGEST_SHARE * len(clip.poses) / FPS for start_s, end_s in clip.sightings)
