"""The families: a seed's missions stay the same, and a new family needs one module and one entry in the list."""

import hashlib
import json
import re
import subprocess
import sys

import pytest
from inspect_ai import eval as run_eval

from dualcog_tasks.analysis import commands
from dualcog_tasks.hosts.inspect.registry import mission
from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.specs import CONDITIONS, spec_for
from tests.support import ROOT

pytestmark = pytest.mark.xdist_group("missions")
PINNED = {
    "search": "de5b6d602c23",
    "navigate": "2ebb53920f0c",
    "avoid": "b0dba3495130",
    "report": "eceb54008705",
    "inspect": "6061be1367a0",
    "patrol": "6c5b5a7b8be1",
    "land": "ee5d02e5711d",
    "track": "1c46db6165a3",
    "river": "5c309a19567d",
}


def digest_of(family):
    """Hash a family's missions of seed 0: with each condition, with all at once, and with the default ones."""
    specs = [spec_for(family, 0, 0, chosen) for chosen in (*zip(CONDITIONS), CONDITIONS)]
    specs += [spec_for(family, 0, number, ()) for number in (0, 1, 10, 11)]
    facts = [
        json.loads(briefed(spec).model_dump_json(), parse_float=lambda x: round(float(x), 3) + 0) for spec in specs
    ]
    facts += [spec_for(family, 0, number, ()).id for number in range(30)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]


@pytest.mark.parametrize("family", PINNED)
def test_the_missions_of_a_seed_stay_the_same(family):
    assert digest_of(family) == PINNED[family]


def test_the_families_keep_their_order():
    assert list(FAMILIES)[: len(PINNED)] == list(PINNED)


def test_the_manuals_new_family_is_made_flown_scored_and_reported(monkeypatch, tmp_path, capsys):
    section = (ROOT / "docs/writing-missions.md").read_text().partition("## A new family")[2]
    exec(re.search(r"```python\n(.*?)```", section, re.DOTALL)[1], module := {})
    monkeypatch.setitem(FAMILIES, "fetch", module["FAMILY"])
    made = briefed(spec_for("fetch", 0, 0, ["fog", "change"]))
    assert (made.id, made.budget.steps, made.change) == ("fetch-s0-0-fog", 30, None)
    assert re.fullmatch(r"Fly to within 10 m of the blue pad.* The pad lies about .* of the start\.", made.instruction)

    task, logs = mission(family="fetch,river", missions=3, pilot="expert"), tmp_path / "logs"
    (log,) = run_eval(task, model=None, log_dir=str(logs), display="none")
    assert log.results.scores[0].metrics["fetch_success"].value == 1
    capsys.readouterr()
    commands.score([logs], as_json=True, refly=True)
    families = json.loads(capsys.readouterr().out)["missions"]["families"]
    fetch, river = families["fetch"]["metrics"], families["river"]["metrics"]
    assert fetch["time_left"]["value"] == pytest.approx(1 - fetch["flight_s"]["value"] / 120)
    assert (fetch["time_left"]["n"], fetch["score"], river["time_left"], river["score"]["value"]) == (2, None, None, 1)
    commands.report([logs], out=tmp_path / "r.html")
    assert re.search(
        r"\| pilot \| fetch \| river \|\n.*\n\| pilot=expert \| 100", (tmp_path / "r.tables.md").read_text()
    )


def test_options_are_checked_and_a_log_is_scored_without_the_sim_extra():
    script = """
import sys
from pathlib import Path
sys.modules.update(dict.fromkeys(["numba", "distributed", "laspy", "trimesh", "mapbox_earcut", "msgpack", "gymnasium"]))
from dualcog_tasks.analysis.flights.runs import read_flight_runs
from dualcog_tasks.missions.options import MissionOptions
(run,), _ = read_flight_runs([Path("tests/frozen/v1/flight")])
print(MissionOptions.parse({"family": "river"}).specs()[0].id, len(run.scores))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.split() == ["river-s0-0-day", "1"], done.stderr
