"""CPU time of all three scores of a reply, and how `dualcog score` grows with ten times the replies."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from benchmarks.workload import REPLIES, items
from dualcog_tasks.data.item import Item
from dualcog_tasks.run.scoring import score_reply
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS
from tests.support.release import write_release

HABITS = (  # half of the replies need repair
    lambda reply: reply,
    lambda reply: reply,
    lambda reply: reply,
    lambda reply: f"```json\n{reply}\n```",
    lambda reply: f"<think>{'The landmark seems to be left of the door. ' * 40}</think>{reply}",
    lambda reply: "Here it is: " + reply.replace('"', "'"),
)


def replies_to(listed: list[Item]) -> list[str]:
    return [habit(REPLIES[TASKS[item.task].answer_form]) for item, habit in zip(listed, cycle(HABITS[:5] + HABITS[1:]))]


def per_reply_ms() -> float:
    listed = items(1024)
    replies = [Reply(text) for text in replies_to(listed)]
    started = time.process_time()
    for item, reply in zip(listed, replies, strict=True):
        score_reply(item=item, reply=reply)
    return 1000 * (time.process_time() - started) / len(listed)


def command_s(per_task: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        root, listed = write_release(Path(folder), landmarks=per_task // 2, media=False), items(per_task)
        rows = (
            json.dumps({"id": item.id, "output": text}) for item, text in zip(listed, replies_to(listed), strict=True)
        )
        (root / "run.jsonl").write_text("\n".join(rows))
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        command = [Path(sys.executable).with_name("dualcog"), "score", root / "run.jsonl", "--data", root, "--json"]
        subprocess.run(command, check=True, capture_output=True)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inspect_ms", type=float, help="the bare Inspect task's time per item, from benchmarks.hosts")
    inspect_ms, scoring_ms = parser.parse_args().inspect_ms, per_reply_ms()
    print(f"three scores: {scoring_ms:.2f} ms a reply = {scoring_ms / inspect_ms:.1%} of Inspect's {inspect_ms} ms")
    once, tenfold = command_s(1024), command_s(10240)
    print(f"dualcog score: {once:.1f} s for 6,144 replies, {tenfold:.1f} s for 61,440 = {tenfold / once:.1f}x")
