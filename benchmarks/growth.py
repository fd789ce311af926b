"""How CPU time and peak memory grow from the release's size to ten times that, and with the length of a reply."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.scoring import replies_to
from benchmarks.workload import REPLIES, items
from dualcog_tasks._io.limits import MAX_REPLY_CHARS
from dualcog_tasks.run.scoring import score_reply
from dualcog_tasks.scorers.reply import Reply
from tests.support.release import clock_clip, jpeg, put, write_release

DUALCOG = Path(sys.executable).with_name("dualcog")
LOAD = (
    "import sys; from dualcog_tasks.datasets.loading import load_data; load_data(sys.argv[1], media=len(sys.argv) > 2)"
)
STEPS = {
    "manifests": [sys.executable, "-c", LOAD, "release"],
    "import": [DUALCOG, "import", "release"],
    "load_data": [sys.executable, "-c", LOAD, "uav-dualcog", "with media"],
    "score": [DUALCOG, "score", "run.jsonl", "--json", "--items", "items.jsonl"],
    "report": [DUALCOG, "report", "run.jsonl"],
}
LONG_REPLIES = {  # an opening, what repeats, and an end
    "thinking": ("<think>", "A tower stands to the left, so B. ", "</think>" + REPLIES["image"]),
    "repetition": ("", REPLIES["behavior"], ""),
    "intervals": ('{"visible_count":1,"visible_intervals_sec":[', "[0,1],", "[2,3]]}"),
    "brackets": ('{"a":', "[", "}"),
    "quotes": ('{"a":' + "[]" * 200, '"\\', "}"),
}


def write_inputs(folder: Path, per_task: int) -> None:
    """Every path has a file of its own, but a tiny one, so that the bookkeeping is what is measured."""
    root = write_release(folder / "release", landmarks=per_task // 2, media=False)
    picture, clip = jpeg((90, 90, 90), (16, 12)), clock_clip(2, size=(20, 16))
    rows = [row for manifest in root.rglob("*.json") for row in json.loads(manifest.read_bytes())["samples"]]
    images = {row.get(key) for row in rows for key in ("reference_image_with_bbox", "target_image")}
    images |= {candidate["image"] for row in rows for candidate in row.get("candidates", ())}
    for name in images - {None}:
        put(root / name, picture)
    for name in {row.get("video_web_path") for row in rows} - {None}:
        put(root / name, clip)
    listed = items(per_task)
    lines = (json.dumps({"id": item.id, "output": text}) for item, text in zip(listed, replies_to(listed), strict=True))
    put(folder / "run.jsonl", "\n".join(lines))


def measure(step: str, folder: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes. GNU time starts the step, since a child of ours would inherit our peak."""
    command = ["time", "-o", "usage", "-f", "%U %S %M", *STEPS[step]]
    env = os.environ | {"DUALCOG_CACHE": str(folder / "cache"), "DUALCOG_DATA": ""}
    subprocess.run(command, cwd=folder, env=env, check=True, capture_output=True)
    user_s, system_s, peak_kb = map(float, (folder / "usage").read_text().split())
    return user_s + system_s, peak_kb / 1000


def reply_s(opening: str, piece: str, end: str, chars: int) -> float:
    """For one item of each task."""
    reply = Reply(opening + piece * ((chars - len(opening + end)) // len(piece)) + end)
    listed = {item.task: item for item in items(2)}.values()
    started = time.process_time()
    for item in listed:
        score_reply(item=item, reply=reply)
    return (time.process_time() - started) / len(listed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=1024, help="items to a task in the smaller dataset")
    per_task = parser.parse_args().items
    for name, parts in LONG_REPLIES.items():
        short, long = (reply_s(*parts, chars) for chars in (MAX_REPLY_CHARS // 10, MAX_REPLY_CHARS))
        print(f"{name}: {short:.3f} s at a tenth of the reply limit, {long:.3f} s at it = {long / short:.1f}x")
    with tempfile.TemporaryDirectory() as once, tempfile.TemporaryDirectory() as tenfold:
        write_inputs(Path(once), per_task)
        write_inputs(Path(tenfold), 10 * per_task)
        for step in STEPS:
            (small_s, small_mb), (large_s, large_mb) = measure(step, Path(once)), measure(step, Path(tenfold))
            print(
                f"{step}: {small_s:.1f} to {large_s:.1f} CPU-s = {large_s / small_s:.1f}x; "
                f"{small_mb:.0f} to {large_mb:.0f} MB = {large_mb / small_mb:.1f}x",
                flush=True,
            )
