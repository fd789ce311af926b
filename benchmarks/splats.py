"""The splat renderer beside Mitsuba, and its growth to five million Gaussians.

    python -m benchmarks.splats SMALL.sog LARGE.sog

Mitsuba draws the small splat; it needs `pip install mitsuba` and LLVM 19, named in DRJIT_LIBLLVM_PATH. The large one
is laid out side by side, and each size is read and drawn in a process of its own.
"""

import json
import math
import pickle
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import gsply
import numpy as np
from scipy.special import expit

from dualcog_builder.planning.candidates import place_candidates
from dualcog_builder.planning.places import read_places
from dualcog_builder.settings import Settings
from dualcog_sim.camera import Camera
from dualcog_sim.places.source import Source
from dualcog_sim.places.splats.objects import core_bounds
from dualcog_sim.places.splats.reading import read_splats
from dualcog_sim.render import gaussians
from dualcog_sim.render.splats import SplatRenderer
from dualcog_sim.scene import Scene
from tests.support.worlds import block


def cameras_around(bounds: np.ndarray, count: int = 3) -> list[Camera]:
    centre, reach = bounds.mean(0), 0.8 * np.linalg.norm(np.ptp(bounds, axis=0))
    angles = np.linspace(0.5, 0.5 + 2 * math.pi, count, endpoint=False)
    return [Camera.aimed(centre + reach * np.array([math.cos(a), math.sin(a), 0.4]), centre) for a in angles]


def timed(draw: Callable[[Camera], np.ndarray], cameras: list[Camera]) -> tuple[list[np.ndarray], float]:
    """The pictures, and the median CPU-seconds of one. A first, untimed one compiles the code."""
    draw(cameras[0])
    pictures, seconds = [], []
    for camera in cameras:
        start = time.process_time()
        pictures.append(draw(camera))
        seconds.append(time.process_time() - start)
    return pictures, median(seconds)


def mitsuba_drawing(path: Path) -> Callable[[Camera], np.ndarray]:
    import drjit
    import mitsuba

    mitsuba.set_variant("llvm_ad_rgb")
    drjit.set_thread_count(1)
    data = gsply.sogread(path)
    harmonics = data.sh0[:, None] if not data.shN.size else np.concatenate([data.sh0[:, None], data.shN], 1)
    columns = {"centers": data.means, "scales": np.exp(data.scales), "quaternions": np.roll(data.quats, -1, 1)}
    columns |= {"opacities": expit(data.opacities).reshape(-1, 1), "sh_coeffs": harmonics.reshape(len(harmonics), -1)}
    shape = {name: mitsuba.TensorXf(np.ascontiguousarray(values, np.float32)) for name, values in columns.items()}
    integrator = {"type": "volprim_rf_basic", "max_depth": 128, "srgb_primitives": False}
    scene = mitsuba.load_dict({"type": "scene", "integrator": integrator, "splat": {"type": "ellipsoidsmesh", **shape}})

    def draw(camera: Camera) -> np.ndarray:
        eye = np.array(camera.position)
        pose = mitsuba.ScalarTransform4f().look_at(eye.tolist(), (eye + camera.projection()[2]).tolist(), [0, 0, 1])
        film = {"type": "hdrfilm", "width": camera.width, "height": camera.height, "rfilter": {"type": "box"}}
        upright = mitsuba.ScalarTransform4f().rotate([1, 0, 0], 90)  # from z up to the file's -y up
        sensor = {"type": "perspective", "fov": camera.fov_deg, "to_world": upright @ pose, "film": film}
        return np.array(mitsuba.render(scene, sensor=mitsuba.load_dict(sensor), spp=1))[..., :3]

    return draw


def beside_mitsuba(path: Path) -> None:
    splats = read_splats(path, "-y")
    renderer = SplatRenderer(Scene("peer", block((0, 1), (0, 1), (-101, -100)), splats=(splats,)))
    cameras = cameras_around(core_bounds(splats))
    planes, our_s = timed(lambda camera: renderer.layers(camera, whole=True), cameras)
    theirs, their_s = timed(mitsuba_drawing(path), cameras)
    ours = np.moveaxis(np.array(planes)[:, :3], 1, -1).clip(0, 1)
    errors, is_covered = (ours - np.clip(theirs, 0, 1)) ** 2, np.array(planes)[:, gaussians.CLEAR] < 0.5
    whole_db, own_db = (-10 * math.log10(part.mean()) for part in (errors, errors[is_covered]))
    print(f"{len(splats.means):,} Gaussians: {our_s:.3f} CPU-s against {their_s:.1f}, {their_s / our_s:.0f}x as fast")
    print(f"PSNR {whole_db:.1f} dB over the picture, and {own_db:.1f} dB over the splat's own pixels")


def measure(step: str, path: Path) -> dict[str, float]:
    """Read a splat as a build does, or draw it as a worker does."""
    jobs, start = path.with_suffix(".jobs"), time.process_time()
    if step == "read":
        places = list(read_places([Source(path, 10)], 0, path.parent.joinpath))
        jobs.write_bytes(pickle.dumps(place_candidates(Settings(), "test", places)[0]))
        seconds = time.process_time() - start
    else:
        world = pickle.loads(jobs.read_bytes()).world()
        bounds = np.array(
            [
                end(part.rows(slice(None, None, 100)).corners, 0)
                for part in world.scene.splats
                for end in (np.min, np.max)
            ]
        )
        seconds = timed(world.renderer.colours, cameras_around(np.array([bounds.min(0), bounds.max(0)])))[1]
    return {"seconds": seconds, "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024}


def write_copies(source: Path, copies: int, path: Path) -> None:
    data = gsply.sogread(source)
    step = np.ptp(np.percentile(data.means, (1, 99), 0), axis=0)
    means = np.concatenate([data.means + step * (n % 3, 0, n // 3) for n in range(copies)]).astype(np.float32)
    rest = (
        np.concatenate([column] * copies) for column in (data.scales, data.quats, data.opacities, data.sh0, data.shN)
    )
    gsply.plywrite(path, means, *rest)
    print(json.dumps(len(means)))


def growth(source: Path) -> None:
    def apart(*arguments: object) -> dict[str, float]:
        command = [sys.executable, "-m", __spec__.name, *map(str, arguments)]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    for copies in (1, 3, 10):
        with tempfile.TemporaryDirectory() as folder:
            count = apart("write", source, copies, path := Path(folder, "copies.ply"))
            read, draw = apart("read", path), apart("draw", path)
        print(f"{count:,} Gaussians: read in {read['seconds']:.1f} s and {read['peak_mb']:.0f} MB;", end=" ")
        print(f"a frame takes {draw['seconds']:.2f} s, and a worker {draw['peak_mb']:.0f} MB")


if __name__ == "__main__":
    if sys.argv[1] == "write":
        write_copies(Path(sys.argv[2]), int(sys.argv[3]), Path(sys.argv[4]))
    elif sys.argv[1] in ("read", "draw"):
        print(json.dumps(measure(sys.argv[1], Path(sys.argv[2]))))
    else:
        growth(Path(sys.argv[2]))  # first, since a child's peak memory starts at its parent's
        beside_mitsuba(Path(sys.argv[1]))
