"""A whole build beside the rendering and encoding of its frames alone: python -m benchmarks.build FOLDER [LANDMARKS]"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyarrow.parquet as pq
from threadpoolctl import threadpool_limits

from dualcog_builder.jobs.media import render_media
from dualcog_builder.landmarks.rendered import SURVEY_RESULT
from dualcog_builder.planning.candidates import Candidate
from dualcog_builder.settings import QUALITIES, Settings
from dualcog_sim.camera import Camera


def timed_build(out: Path, *options: object) -> tuple[float, float, float]:
    """Seconds, and the peak memory in MB of the largest worker and of the command itself."""
    command = [Path(sys.executable).with_name("dualcog"), "build", "--out", out, *options]
    shutil.rmtree(Path(os.environ["DUALCOG_CACHE"], "builds"), ignore_errors=True)  # or it would redo nothing
    start, peaks = time.perf_counter(), {0: 0}
    build = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while build.poll() is None:
        try:
            for process in (build, *build.children()):
                peaks[process.pid] = max(peaks.get(process.pid, 0), process.memory_info().rss)
        except psutil.NoSuchProcess:
            pass
        time.sleep(0.25)
    if build.returncode:
        sys.exit("the build failed")
    own = peaks.pop(build.pid)
    return time.perf_counter() - start, max(peaks.values()) / 1e6, own / 1e6


def frames_alone_s(out: Path, landmarks: int) -> float:
    """With every world made, and every camera known, beforehand."""
    table = pq.read_table(next(out.glob("data/landmarks/*.parquet")), columns=["record"])
    candidates = {
        candidate.scene_name: candidate
        for candidate in (Candidate(Settings(), "test", n) for n in range(2 * landmarks))
    }
    seconds = 0.0
    for landmark in sorted(
        map(SURVEY_RESULT.validate_json, table["record"].to_pylist()), key=lambda found: found.scene
    ):
        renderer = candidates[landmark.scene].world().renderer
        renderer.colours(Camera((0, 0, 50), 0, -30))
        start = time.perf_counter()
        render_media(renderer, landmark, QUALITIES["standard"])
        seconds += time.perf_counter() - start
    return seconds


def main(folder: str, landmarks: str = "24") -> None:
    out = Path(folder).absolute() / "built"
    os.environ["DUALCOG_CACHE"] = str(out.with_name("cache"))
    threadpool_limits(1)
    timed_build(out, "--landmarks", 1, "--quality", "small")  # compiles
    one, two = (timed_build(out, "--landmarks", landmarks, "--workers", workers) for workers in (1, 2))
    alone_s = frames_alone_s(out, int(landmarks))
    print(f"frames alone {alone_s:.0f} s; one worker {one[0]:.0f} s, {one[0] / alone_s:.2f}x that")
    print(f"two workers {two[0]:.0f} s, {one[0] / two[0]:.2f}x one; largest worker {max(one[1], two[1]):.0f} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
