"""Time of `dualcog score` and `dualcog report` on a run of the release's size, beside another checkout's."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.growth import write_inputs

HERE = Path(__file__).parents[1]


def cpu_s(checkout: Path, folder: Path, *arguments: str) -> float:
    """Run a command with the code of `checkout`, and with a cache of that checkout's own."""
    paths = os.pathsep.join(map(str, (checkout, checkout / "builder")))
    env = os.environ | {"PYTHONPATH": paths, "DUALCOG_CACHE": str(folder / f"cache-{checkout == HERE}")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    command = [sys.executable, "-m", "dualcog_tasks", *arguments]
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def first_report_s(checkout: Path, folder: Path) -> float:
    shutil.rmtree(folder / "cache-True" / "baselines", ignore_errors=True)
    return cpu_s(checkout, folder, "report", "run.jsonl")


STEPS = {
    "score": lambda checkout, folder: cpu_s(checkout, folder, "score", "run.jsonl", "--json"),
    "first report on a dataset": first_report_s,
    "later report": lambda checkout, folder: cpu_s(checkout, folder, "report", "run.jsonl"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="a checkout to compare with")
    parser.add_argument("--repeats", type=int, default=3, help="the quickest counts")
    given = parser.parse_args()
    checkouts = given.other.resolve(), HERE
    with tempfile.TemporaryDirectory() as name:
        write_inputs(Path(name), 1024)
        cpu_s(checkouts[0], Path(name), "import", "release")
        for step, measure in STEPS.items():
            rounds = [[measure(checkout, Path(name)) for checkout in checkouts] for _ in range(given.repeats)]
            theirs, ours = map(min, zip(*rounds, strict=True))
            print(f"{step}: {ours:.1f} CPU-s against {theirs:.1f}, or {theirs / ours:.2f}x as fast", flush=True)
