"""Builds side by side, in time, space, memory and picture quality: python -m benchmarks.build FOLDER [options]

It builds `balanced` with this checkout, then with each `--against` checkout, and then each `--recipe` with this one.
"""

import argparse
import io
import os
import resource
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
import psutil
from PIL import Image
from scipy.ndimage import uniform_filter
from threadpoolctl import threadpool_limits

from dualcog_builder.jobs.media import render_media
from dualcog_builder.landmarks.records import Landmark
from dualcog_builder.landmarks.table import LandmarkTable
from dualcog_builder.planning.candidates import Candidate
from dualcog_builder.settings import QUALITIES, Settings
from dualcog_sim.render.renderer import Renderer
from dualcog_tasks.data.frames import sampled_indices
from dualcog_tasks.data.item import DEFAULT_FRAMES
from dualcog_tasks.datasets.loading import load_data

HERE = Path(__file__).parents[1]
SEED = 1
MAIN = "import sys; from dualcog_tasks.cli import main; sys.exit(main())"


@dataclass(frozen=True)
class Cost:
    """What one build took."""

    wall_s: float
    cpu_s: float
    disk_mb: float
    worker_mb: float  # the peak of the largest worker


def timed_build(checkout: Path, out: Path, *options: object) -> Cost:
    """Run `dualcog build` with the code of `checkout`, and with an empty cache."""
    cache = out.with_name("cache")
    for folder in (out, cache):
        shutil.rmtree(folder, ignore_errors=True)
    env = os.environ | {"DUALCOG_CACHE": str(cache), "PYTHONPATH": f"{checkout}{os.pathsep}{checkout / 'builder'}"}
    command = [sys.executable, "-c", MAIN, "build", "--out", out, "--seed", SEED, *options]
    start, before_s, peak = time.perf_counter(), children_cpu_s(), 0
    build = psutil.Popen(list(map(str, command)), cwd=out.parent, env=env, stdout=subprocess.DEVNULL)
    while build.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max([peak, *(worker.memory_info().rss for worker in build.children())])
        time.sleep(0.1)
    if build.returncode:
        sys.exit(f"the build of {checkout} failed")
    size = sum(path.stat().st_size for path in out.rglob("*") if path.is_file())
    return Cost(time.perf_counter() - start, children_cpu_s() - before_s, size / 1e6, peak / 1e6)


def children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def landmarks_of(out: Path) -> list[tuple[Landmark, Renderer]]:
    """The landmarks of a `balanced` build, each with the renderer of its town."""
    rows = LandmarkTable(next(out.glob("data/landmarks/*.parquet"))).rows
    towns = {c.scene_name: c for c in (Candidate(Settings(SEED), "test", n) for n in range(3 * len(rows) + 20))}
    return [(row.landmark, towns[row.landmark.scene].world().renderer) for row in rows]


def frames_alone_s(landmarks: list[tuple[Landmark, Renderer]]) -> float:
    """The time to render and encode, with every world made, and every camera known, beforehand."""
    for landmark, renderer in landmarks:
        renderer.colours(landmark.map_camera())
    start = time.perf_counter()
    for landmark, renderer in landmarks:
        render_media(renderer, landmark, QUALITIES["standard"])
    return time.perf_counter() - start


def likeness(picture: Image.Image, truth: Image.Image) -> tuple[float, float]:
    """The mean squared error over red, green and blue, and the SSIM of the luma in windows of 7x7 pixels."""
    error = np.mean((np.asarray(picture, float) - np.asarray(truth, float)) ** 2)
    a, b = (np.asarray(image.convert("L"), float) for image in (picture, truth))
    mean_a, mean_b, squares, product = (uniform_filter(values, 7) for values in (a, b, a * a + b * b, a * b))
    across, within, c1, c2 = mean_a * mean_b, mean_a**2 + mean_b**2, (0.01 * 255) ** 2, (0.03 * 255) ** 2
    ssim = (2 * across + c1) * (2 * (product - across) + c2) / ((within + c1) * (squares - within + c2))
    return float(error), float(ssim.mean())


def clip_quality(out: Path, landmarks: list[tuple[Landmark, Renderer]]) -> str:
    """PSNR and SSIM, by day and by night, of the frames that a model gets by default against their true rendering."""
    data = load_data(str(out), ["visibility"])
    items, scores = {item.pair: item for item in data.items}, dict[str, list[tuple[float, float]]]()
    for landmark, renderer in landmarks:
        for flight in landmark.flights:
            clip, cameras = data.media(items[f"{landmark.scene}/{landmark.id}/{flight.name}"]).video, flight.cameras()
            wanted = set(sampled_indices(len(cameras), DEFAULT_FRAMES))
            with av.open(io.BytesIO(clip)) as container:
                scores.setdefault(renderer.scene.sky.time_of_day, []).extend(
                    likeness(frame.to_image(), Image.fromarray(renderer.colours(cameras[n])[..., :3]))
                    for n, frame in enumerate(container.decode(video=0))
                    if n in wanted
                )
    means = {light: np.mean(pairs, axis=0) for light, pairs in scores.items()}
    return "; ".join(f"{k} {10 * np.log10(255**2 / mse):.1f} dB, SSIM {ssim:.3f}" for k, (mse, ssim) in means.items())


def differences(ours: Path, theirs: Path) -> str:
    """Count the items of two builds that differ in id, question or answer, and those that differ in their stills."""
    a, b = load_data(str(ours)), load_data(str(theirs))
    pairs = list(zip(a.items, b.items, strict=True))
    labels = sum((x.id, x.question, x.answer) != (y.id, y.question, y.answer) for x, y in pairs)
    stills = sum(a.media(x, video=False).images != b.media(y, video=False).images for x, y in pairs)
    return f"of {len(pairs)} items, {labels} differ in id, question or answer, and {stills} in the bytes of a still"


def show(name: str, cost: Cost, ours: Cost) -> None:
    figures = (f"{key} {value:.1f} ({value / vars(ours)[key]:.2f}x)" for key, value in vars(cost).items())
    print(f"{name}: {', '.join(figures)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for the builds")
    parser.add_argument("--landmarks", type=int, default=24)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--against", type=Path, action="append", default=[], help="a checkout of another commit")
    parser.add_argument("--recipe", action="append", default=[], help="another recipe, such as hard")
    parser.add_argument("--overhead", action="store_true", help="also time one worker, and the frames alone")
    asked = parser.parse_args()
    folder, others = asked.folder.absolute(), [checkout.absolute() for checkout in asked.against]
    folder.mkdir(parents=True, exist_ok=True)
    threadpool_limits(1)
    for checkout in (HERE, *others):
        timed_build(checkout, folder / "warm-up", "--landmarks", 1, "--quality", "small")  # compiles

    def build(checkout: Path, name: str, recipe: str = "balanced", workers: int = asked.workers) -> Cost:
        options = "--landmarks", asked.landmarks, "--recipe", recipe, "--workers", workers
        return timed_build(checkout, folder / name, *options)

    ours = build(HERE, "balanced")
    show("balanced", ours, ours)
    for number, checkout in enumerate(others):
        show(f"balanced at {checkout.name}", build(checkout, f"other-{number}"), ours)
    for recipe in asked.recipe:
        show(recipe, build(HERE, "recipe", recipe), ours)
    landmarks = landmarks_of(folder / "balanced")
    if asked.overhead:
        show("one worker", one := build(HERE, "one-worker", workers=1), ours)
        print(f"one worker takes {one.wall_s / frames_alone_s(landmarks):.2f}x the time of the frames alone")
    judged = landmarks[:8]  # two in each kind of town
    print(f"clips here: {clip_quality(folder / 'balanced', judged)}")
    for number, checkout in enumerate(others):
        print(f"clips at {checkout.name}: {clip_quality(folder / f'other-{number}', judged)}")
        print(differences(folder / "balanced", folder / f"other-{number}"))


if __name__ == "__main__":
    main()
