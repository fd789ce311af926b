"""The size of the report for three full runs, one of them with long thinking."""

import argparse
import json
import random
import time
from pathlib import Path

from benchmarks.scoring import replies_to
from dualcog_tasks.analysis.report.page import write_report
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.datasets.loading import load_data

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a dataset that benchmarks.hosts wrote")
    data = parser.parse_args().data
    items, rng = list(load_data(str(data), media=False).items), random.Random(0)
    vocabulary = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(3000)]
    paths = []
    for name, words in (("instant", 0), ("brief", 60), ("thinking", 1000)):
        thoughts = (f"<think>{' '.join(rng.choices(vocabulary, k=words))}</think>" * bool(words) for _ in items)
        outputs = map(str.__add__, thoughts, replies_to(items))
        rows = (json.dumps({"id": item.id, "output": text}) for item, text in zip(items, outputs, strict=True))
        paths.append(data.with_name(f"{name}.jsonl"))
        paths[-1].write_text("\n".join(rows))
    started = time.process_time()
    (page, *_), notes = write_report(score_runs(paths, str(data)), data.with_name("report.html"))
    print(
        f"{len(items)} items, 3 runs: {page.stat().st_size / 1e6:.1f} MB in {time.process_time() - started:.0f} CPU-s"
    )
    print(notes[-1])
