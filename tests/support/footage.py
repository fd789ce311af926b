"""A tiny footage folder whose photos are renderings of a town, so that its poses and things are known exactly.

Distortion and the pose files are worked out here, without the code that reads them.
"""

import json
import math
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import yaml
from PIL import Image
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from dualcog_sim.camera import Camera, Intrinsics
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.render.video import encode_clip
from dualcog_sim.scene import Thing
from dualcog_sim.worlds.town import procedural_scene
from tests.support.places import write_las

LATITUDE, LONGITUDE, ALTITUDE_M = -33.5, -70.25, 520.0  # of the town's origin
AS_IT_IS = (1.0, np.eye(3), np.zeros(3))
ASKEW = (0.04, Rotation.from_euler("zyx", [70, 25, 115], degrees=True).as_matrix(), np.array([3.0, -1.0, 2.0]))
"""Frames for a pose file: scale, rotation and shift. The second is of the kind that COLMAP leaves."""


@dataclass(frozen=True)
class TrueFootage:
    """What a folder was made from, in the town's frame."""

    folder: Path
    renderer: Renderer
    things: tuple[Thing, ...]  # those that lie wholly inside at least two photos; the first is the one flown around
    cameras: dict[str, Camera]  # by the photo's name, without the distortion
    points: np.ndarray


@cache
def town():
    return Renderer(procedural_scene("footage", setting="urban", night=False))


@cache
def orbit(count=8, *, size=(320, 240), arc_deg=140.0, pitch_deg=-35.0, distance_m=70.0, roll_deg=0.0):
    """Cameras on an arc around the town's most central building. They roll by up to `roll_deg` either way."""
    target, cameras = np.array(_subject().box.center), []
    for number, bearing in enumerate(np.radians(_subject().facing_deg + np.linspace(-0.5, 0.5, count) * arc_deg)):
        up = math.radians(-pitch_deg + 3 * math.sin(2.1 * number))
        eye = target + distance_m * np.array(
            [*(math.cos(up) * np.array([np.cos(bearing), np.sin(bearing)])), np.sin(up)]
        )
        cameras.append(replace(Camera.aimed(eye, target, size), roll_deg=roll_deg * math.cos(1.7 * number)))
    return tuple(cameras)


def write_footage(
    folder, cameras=None, *, poses="colmap", frame=AS_IT_IS, distortion=0.0, gps=False, orientation=1, landmarks=0
):
    """Write `images/` and, unless `poses` is None, a "colmap" text model or a "transforms" file without points.

    `cameras` are an `orbit` by default, and share one lens. `distortion` is the first radial term, such as -0.08.
    `gps` is True, or an array of errors in metres. `orientation` only sets the EXIF tag: to store the pixels on their
    side as well, roll the cameras. `landmarks` writes so many of the true things to `landmarks.yaml`.
    """
    named = {f"photo_{number:02}.jpg": camera for number, camera in enumerate(cameras or orbit())}
    (folder / "images").mkdir(parents=True)
    errors = np.zeros((len(named), 3)) if isinstance(gps, bool) else gps
    for (name, camera), error in zip(named.items(), errors, strict=True):
        exif = _exif(camera, orientation, None if gps is False else camera.position + error)
        photograph(camera, distortion).save(folder / "images" / name, quality=92, exif=exif)
    points, colours, seen = _points(tuple(named.values()))
    if poses == "colmap":
        _write_colmap(folder / "sparse" / "0", named, frame, distortion, points, colours, seen)
    elif poses == "transforms":
        _write_transforms(folder / "transforms.json", named, frame, distortion)
    shown = [one for one in town().scene.things if sum(c.contains(one.box.corners()) for c in named.values()) >= 2]
    things = tuple(
        sorted(shown, key=lambda thing: math.dist(thing.box.center, _subject().box.center) / thing.box.diagonal_m)
    )
    if landmarks:
        entries = [_entry(thing, frame[2]) for thing in things[:landmarks]]
        (folder / "landmarks.yaml").write_text(yaml.safe_dump(entries, sort_keys=False))
    return TrueFootage(folder, town(), things, named, points)


def write_town_cloud(path, true, shift):
    """Write what the photos show near their middle as a coloured LAS, with this added to its coordinates."""
    renderings = [(camera, town().render(camera)) for camera in true.cameras.values()]
    points = np.vstack(
        [camera.unproject(one.depth_m.clip(max=1e4))[::2, ::2].reshape(-1, 3) for camera, one in renderings]
    )
    colours = np.vstack([one.rgba[::2, ::2, :3].reshape(-1, 3) for _, one in renderings])
    near = np.flatnonzero(np.linalg.norm(points - _subject().box.center, axis=1) < 60)
    kept = near[np.unique((points[near] // 0.4).astype(int) @ (1 << 40, 1 << 20, 1), return_index=True)[1]]
    write_las(path, points[kept] + shift, colours=colours[kept])


@cache
def photograph(camera, distortion=0.0):
    """What the camera sees through a lens with this radial term."""
    if not distortion:
        return town().still(camera)
    fx, fy, cx, cy = camera.lens
    pad = camera.width // 8
    wide = Intrinsics(fx, fy, cx + pad, cy + pad)
    still = town().still(replace(camera, width=camera.width + 2 * pad, height=camera.height + 2 * pad, intrinsics=wide))
    rows, columns = np.mgrid[: camera.height, : camera.width] + 0.5
    true = bent = np.array([(rows - cy) / fy, (columns - cx) / fx])
    for _ in range(12):
        true = bent / (1 + distortion * (true**2).sum(0))
    where = [true[0] * fy + wide.cy - 0.5, true[1] * fx + wide.cx - 0.5]
    bands = [map_coordinates(np.asarray(band), where, order=1, mode="nearest") for band in still.split()]
    return Image.fromarray(np.dstack(bands))


def distorted(camera, points, distortion):
    """The pixels of world points in a `photograph`."""
    fx, fy, cx, cy = camera.lens
    true = (camera.project(points)[0] - (cx, cy)) / (fx, fy)
    return true * (1 + distortion * (true**2).sum(-1, keepdims=True)) * (fx, fy) + (cx, cy)


@cache
def _subject():
    buildings = [thing for thing in town().scene.things if thing.category == "building" and thing.box.diagonal_m < 40]
    return min(buildings, key=lambda thing: math.hypot(*thing.box.center[:2]))


def _entry(thing, shift=0):
    labels = {"name": f"{thing.kind} {thing.instance_id}", "description": thing.description, "category": thing.category}
    box = {"centre_m": np.add(thing.box.center, shift).tolist(), "size_m": list(map(float, thing.box.size))}
    return labels | box | {"facing_deg": float(thing.facing_deg)}


def _exif(camera, orientation, position):
    exif = Image.Exif()
    exif.update({0x010F: "dualcog", 0x0112: orientation})
    sizes = {0xA002: camera.width, 0xA003: camera.height, 0xA20E: camera.width / 0.6, 0xA210: 3}  # a 6 mm sensor
    exif.get_ifd(0x8769).update(sizes | {0x920A: 6 * camera.lens.fx / camera.width})
    if position is not None:
        latitude = LATITUDE + position[1] / 110_913  # metres in a degree there
        longitude = LONGITUDE + position[0] / 92_922
        south, west = ((angle // 1, angle * 60 % 60 // 1, angle * 3600 % 60) for angle in (-latitude, -longitude))
        exif.get_ifd(0x8825).update({1: "S", 2: south, 3: "W", 4: west, 5: b"\0", 6: ALTITUDE_M + position[2]})
    return exif


@cache
def _points(cameras):
    """Points on surfaces, their colours, and for each camera which of them it sees. Two or more see each."""
    depths = [np.minimum(town().depths_m(camera), 1e4) for camera in cameras]
    step = cameras[0].width // 20
    grid = np.s_[step // 2 :: step, step // 2 :: step]
    points = np.concatenate([c.unproject(d)[grid].reshape(-1, 3) for c, d in zip(cameras, depths, strict=True)])
    colours = np.concatenate([np.asarray(photograph(camera))[grid].reshape(-1, 3) for camera in cameras])
    seen = []
    for camera, depth in zip(cameras, depths, strict=True):
        pixels, along = camera.project(points)
        inside = np.clip(pixels, 0, (camera.width - 1, camera.height - 1))
        columns, rows = inside.astype(int).T
        seen.append((inside == pixels).all(1) & (abs(depth[rows, columns] - along) < 0.01 * along) & (along < 300))
    kept = np.sum(seen, 0) >= 2
    return points[kept], colours[kept], np.array(seen)[:, kept]


def _pose(camera, frame):
    """The camera's axes (right, down, forward) as rows, and its position, in a frame."""
    scale, turn, shift = frame
    axes = replace(camera, intrinsics=Intrinsics(1, 1, 0, 0)).projection()
    return axes @ turn.T, scale * turn @ camera.position + shift


def _write_colmap(folder, cameras, frame, distortion, points, colours, seen):
    folder.mkdir(parents=True)
    first, images, tracks = next(iter(cameras.values())), [], [[] for _ in points]
    lens = [1, "OPENCV", first.width, first.height, *first.lens, distortion, 0, 0, 0]
    for number, ((name, camera), sees) in enumerate(zip(cameras.items(), seen, strict=True), 1):
        axes, position = _pose(camera, frame)
        images.append([number, *Rotation.from_matrix(axes).as_quat(scalar_first=True), *-axes @ position, 1, name])
        images.append([])
        for place, (row, pixel) in enumerate(
            zip(np.flatnonzero(sees), distorted(camera, points[sees], distortion), strict=True)
        ):
            images[-1] += [*pixel, row + 1]
            tracks[row] += [number, place]
    moved = frame[0] * points @ frame[1].T + frame[2]
    rows = [[row + 1, *moved[row], *colours[row], 0.5, *track] for row, track in enumerate(tracks)]
    for name, lines in (("cameras", [lens]), ("images", images), ("points3D", rows)):
        (folder / f"{name}.txt").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))


def _write_transforms(path, cameras, frame, distortion):
    first, frames = next(iter(cameras.values())), []
    for name, camera in cameras.items():
        axes, position = _pose(camera, frame)
        matrix = np.vstack([np.column_stack([axes.T * (1, -1, -1), position]), [0, 0, 0, 1]])
        frames.append({"file_path": f"images/{name}", "transform_matrix": matrix.tolist()})
    lens = dict(zip(("fl_x", "fl_y", "cx", "cy"), first.lens, strict=True)) | {"k1": distortion}
    sizes = {"camera_model": "OPENCV", "w": first.width, "h": first.height}
    path.write_text(json.dumps(sizes | lens | {"frames": frames}, indent=1))


VIDEO_RATE = 10


@cache
def flight(size=(512, 288), radius_m=55.0, height_m=38.0):
    """A camera for each frame: it turns to the building, circles it clockwise by 200 degrees, and turns away.

    The circle lasts from 4 to 16 s.
    """
    times_s, target = np.arange(20 * VIDEO_RATE) / VIDEO_RATE, np.array(_subject().box.center)
    bearings = np.radians(_subject().facing_deg + np.interp(times_s, (4, 16), (100, -100)))
    away_deg, cameras = np.interp(times_s, (1, 3.5, 16.5, 19), (80, 0, 0, -80)), []
    for number, (bearing, turn_deg) in enumerate(zip(bearings, away_deg, strict=True)):
        aimed = Camera.aimed(
            target + np.array([radius_m * np.cos(bearing), radius_m * np.sin(bearing), height_m]), target, size
        )
        cameras.append(replace(aimed, yaw_deg=aimed.yaw_deg + turn_deg, roll_deg=3 * math.sin(number / 9)))
    return tuple(cameras)


def write_video(folder, cameras=None, *, poses=True, log=False):
    """Write `flight.mp4`, with a `transforms.json` for every fifth frame or a DJI subtitle file, and its landmark."""
    cameras = cameras or flight()
    folder.mkdir(parents=True)
    frames, size = map(town().colours, cameras), (cameras[0].width, cameras[0].height)
    (folder / "flight.mp4").write_bytes(encode_clip(frames, size, VIDEO_RATE, "ultrafast", "qp=18"))
    named = {f"frame_{number:06}.jpg": camera for number, camera in list(enumerate(cameras))[::5]}
    entry = _entry(_subject())
    if poses:
        _write_transforms(folder / "transforms.json", named, AS_IT_IS, 0.0)
    else:
        boxes = {name: list(town().sight(named[name], _subject()).box) for name in list(named)[10:31:10]}
        entry = {key: entry[key] for key in ("name", "description", "category")} | {"boxes": boxes}
    if log:
        write_srt(folder / "flight.SRT", np.array([camera.position for camera in cameras]), VIDEO_RATE)
    (folder / "landmarks.yaml").write_text(yaml.safe_dump([entry], sort_keys=False))
    return TrueFootage(folder, town(), (_subject(),), named, np.zeros((0, 3)))


def write_srt(path, positions, rate):
    """Write positions in the town as the subtitles of a DJI Mavic 3."""

    def clock(number):
        return f"00:{number // rate // 60:02}:{number // rate % 60:02},{number % rate * 1000 // rate:03}"

    cues = (
        f"{n + 1}\n{clock(n)} --> {clock(n + 1)}\n[iso: 100] [latitude: {LATITUDE + y / 110_913:.6f}] "
        f"[longitude: {LONGITUDE + x / 92_922:.6f}] [rel_alt: {z:.3f} abs_alt: {ALTITUDE_M + z:.3f}]\n\n"
        for n, (x, y, z) in enumerate(positions)
    )
    path.write_text("".join(cues))
    return path
