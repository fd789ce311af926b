"""A seventh task is one module and one line: the manual's example, in a copy of the package."""

import json
import os
import re
import shutil
from importlib.util import find_spec

from tests.support import ROOT
from tests.support.commands import LONG, run

MAKE_ITEMS = """
from dataclasses import replace
from pathlib import Path
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.datasets.card import Origin
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.image.base import ImageFacts
from dualcog_tasks.tasks import TASKS

sample = load_data("sample", ["rel_position"])
question = TASKS["height"].question(ImageFacts("tower", "Front", ("Above", "Below"), "4way", 72))
question = replace(question, image_sizes=sample.items[0].question.image_sizes)
answers = [Answer((letter,), (0, 0, 1, 1)) for letter in "BBBA"]
items = [replace(item, question=question, answer=answer) for item, answer in zip(sample.items, answers)]
media = {item.id: sample.media(item) for item in sample.items}
write_dataset(Path("uav-dualcog"), {"test": items}, lambda item: media[item.id], Origin("import", "the sample"))
"""
USE_THEM = """
import json
from importlib.util import find_spec
from inspect_ai import eval as inspect_eval
from tests.support.commands import dualcog
from tests.support.lmms import task_manager

inspect_eval("dualcog_tasks/height", "openai-api/local/mock", display="none")
Path("scores.json").write_text(dualcog("score", "logs", "--json").stdout)
dualcog("report", "logs")
if find_spec("lmms_eval"):
    from lmms_eval.evaluator import simple_evaluate

    found = simple_evaluate("dualcog_blind", tasks=["uav_dualcog_height"], task_manager=task_manager())
    Path("lmms.json").write_text(json.dumps(found["results"]))
"""


@LONG
def test_the_manuals_task_is_run_scored_and_reported(server, tmp_path):
    package = shutil.copytree(ROOT / "dualcog_tasks", tmp_path / "source" / "dualcog_tasks")
    module = re.search(r"```python\n(.*?)```", (ROOT / "docs" / "adding-a-task.md").read_text(), re.DOTALL)[1]
    (package / "image" / "height.py").write_text(module)
    listed = (package / "tasks.py").read_text().replace("    Visibility(),\n", "    Visibility(),\n    Height(),\n")
    (package / "tasks.py").write_text(listed.replace("\n_ALL", "from dualcog_tasks.image.height import Height\n_ALL"))
    paths = os.pathsep.join([str(package.parent), str(ROOT), os.environ.get("PYTHONPATH", "")])
    where = {"cwd": tmp_path, "env": {"PYTHONPATH": paths, "LOCAL_API_KEY": "x", "LOCAL_BASE_URL": f"{server.url}/v1"}}

    run("python", "-c", MAKE_ITEMS + USE_THEM, **where)  # one process, as each would import the hosts anew
    assert "above or below the top of the landmark?\\nChoose one option" in json.dumps(server.requests[0])
    entry = json.loads((tmp_path / "scores.json").read_text())["tasks"]["height"]
    assert (entry["n"], entry["official"]["acc"], entry["grounded"]) == (4, 0.75, 0)
    assert re.search(r"height acc.*\n.*\n\| mock \| \*\*75\.0", (tmp_path / "report.tables.md").read_text())
    if find_spec("lmms_eval"):
        assert json.loads((tmp_path / "lmms.json").read_text())["uav_dualcog_height"]["n,none"] == 4
