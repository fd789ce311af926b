"""The rewards' CPU time against the scorers', and the memory of `dualcog export` at ten times the items."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

from benchmarks.scoring import replies_to
from benchmarks.workload import REPLIES, items, write_workload
from dualcog_tasks import rewards
from dualcog_tasks.run.scoring import score_reply
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS


def cpu_s(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def compare_rewards(habit: str) -> None:
    listed = items(256)
    texts = replies_to(listed) if habit == "mixed" else [REPLIES[TASKS[item.task].answer_form] for item in listed]
    # Trailing spaces make each answer its own, as in training, so that no cache of answers helps.
    answers = [item.answer.to_text() + " " * number for number, item in enumerate(listed)]
    columns = {"task": [item.task for item in listed], "answer": answers}

    def all_rewards() -> object:
        return [getattr(rewards, name)(texts, **columns) for name in rewards.__all__]

    def all_scores() -> object:
        return [score_reply(item=item, reply=Reply(text)) for item, text in zip(listed, texts, strict=True)]

    rounds = [(cpu_s(all_rewards), cpu_s(all_scores)) for _ in range(7)]
    ours, theirs = (1000 * median(times) / len(listed) for times in zip(*rounds, strict=True))
    print(f"{habit} replies: four rewards {ours:.3f} ms, the scorers {theirs:.3f} ms = {ours / theirs:.2f}x")


def measure_export(scratch: Path, per_task: int) -> None:
    data = scratch / f"training-{per_task}"
    if not data.exists():
        with ProcessPoolExecutor(1) as maker:  # or the export would inherit its peak
            maker.submit(write_workload, data, per_task).result()
    for layout in ("trl", "sharegpt"):
        flags = f"--split test --allow-test --frames 4 --overwrite --format {layout}".split()
        command = [sys.executable, "-m", "dualcog_tasks", "export", data, "--out", scratch / "export", *flags]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as export:
            _, status, usage = os.wait4(export.pid, 0)
        assert status == 0, command
        print(f"{layout}, {6 * per_task} items: {usage.ru_maxrss // 1024} MB, {sum(usage[:2]):.0f} CPU-s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scratch", type=Path, help="a folder for about 10 GB")
    scratch = parser.parse_args().scratch
    compare_rewards("clean")
    compare_rewards("mixed")
    for size in (128, 1280):
        measure_export(scratch, size)
