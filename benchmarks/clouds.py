"""Landmarks from a point cloud, against laspy's time to read it: python -m benchmarks.clouds FOLDER_OF_TILES

It also lays the tiles out ten times side by side, and packs them ten times as densely.
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import laspy
import numpy as np

from dualcog_sim.places.reading import read_place
from dualcog_sim.places.source import Source

REPEATS = 3


def measure(folder: Path) -> dict[str, float]:
    """Run in a process of its own, so that its peak memory is its own."""
    reading, finding = [], []
    for _ in range(REPEATS):
        start = time.perf_counter()
        points = sum(len(laspy.read(tile).points) for tile in folder.glob("*.laz"))
        reading.append(time.perf_counter() - start)
        start = time.perf_counter()
        things = len(read_place(Source(folder), "cloud").things)
        finding.append(time.perf_counter() - start)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"points": points, "things": things, "laspy_s": median(reading), "s": median(finding), "peak_mb": peak_mb}


def write_copies(tiles: list[Path], folder: Path, *, dense: bool) -> None:
    clouds, rng = [laspy.read(tile) for tile in tiles], np.random.default_rng(0)
    size = np.max([cloud.header.maxs for cloud in clouds], 0) - np.min([cloud.header.mins for cloud in clouds], 0)
    folder.mkdir()
    for number, cloud in enumerate(clouds):
        x, y = np.array(cloud.x), np.array(cloud.y)
        for copy in range(10):
            shift = rng.normal(0, 0.1, (2, len(x))) if dense else size[:2] * divmod(copy, 2)
            cloud.x, cloud.y = x + shift[0], y + shift[1]
            cloud.write(folder / f"{number}-{copy}.laz")


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folders = {"as it is": source, "10x the area": Path(scratch, "wide"), "10x as dense": Path(scratch, "dense")}
        for folder in list(folders.values())[1:]:
            write_copies(sorted(source.glob("*.laz")), folder, dense=folder.name == "dense")
        first_s = 0.0
        for name, folder in folders.items():
            found = json.loads(subprocess.check_output([sys.executable, "-m", "benchmarks.clouds", folder, "measure"]))
            first_s = first_s or found["s"]
            print(
                f"{name}: {found['points']:,} points give {found['things']} things in {found['s']:.2f} s, which is "
                f"{found['s'] / found['laspy_s']:.1f}x laspy and {found['s'] / first_s:.1f}x the first; "
                f"{found['peak_mb']:.0f} MB"
            )


if __name__ == "__main__":
    if sys.argv[2:]:
        print(json.dumps(measure(Path(sys.argv[1]))))
    else:
        main(Path(sys.argv[1]))
