"""Runs that differ stay apart, and their names say how."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from inspect_ai import eval as inspect_eval
from inspect_ai import eval_retry
from inspect_ai.log import read_eval_log, write_eval_log
from inspect_ai.solver import chain_of_thought, generate

from dualcog_tasks.analysis import commands
from dualcog_tasks.analysis.flights.runs import read_flight_runs
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.analysis.runs.identities import of_settings
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.summary import summarize
from tests.support import ROOT
from tests.support.commands import ideal, write_predictions
from tests.support.items import score
from tests.support.replies import IMAGE
from tests.support.server import ModelServer, Say

V1 = ROOT / "tests" / "frozen" / "v1"


def shape(*paths, **options):
    """Each run's name, and its number of replies to each task."""
    runs = score_runs(paths, **options)
    return {run.name: {task: len(found.results) for task, found in run.tasks.items()} for run in runs}


def test_each_setting_that_changes_a_request_makes_a_run_named_by_it(in_inspect, server, tmp_path):
    changes = [{"system_message": "Be brief."}, {"top_p": 0.9}, {"seed": 3}, {"epochs": 2}, {"temperature": 0.5}]
    changes += [{"solver": [chain_of_thought(), generate()]}, {"extra_body": {"min_p": 1}}, {"max_tokens": 50}]
    for flags in ({}, *changes, {"max_connections": 3, "temperature": 0, "solver": generate()}):
        in_inspect(**flags)
    assert list(shape(tmp_path / "logs")) == [
        *("mock", "mock (system_message=Be brief.)", "mock (top_p=0.9)", "mock (seed=3)", "mock (epochs=2)"),
        *("mock (temperature=0.5)", "mock (solver=chain_of_thought+generate)", 'mock (extra_body={"min_p": 1})'),
        "mock (max_tokens=50)",
    ]


def test_another_service_or_address_is_another_run_unless_the_user_joins_them(in_inspect, server, tmp_path, capsys):
    in_inspect(limit=(0, 2))
    with ModelServer() as second:
        in_inspect(limit=(2, 4), model_base_url=f"{second.url}/v1")
    assert list(shape(tmp_path / "logs")) == [f"mock (base_url={one.url}/v1)" for one in (server, second)]
    capsys.readouterr()
    commands.score([tmp_path / "logs"], as_json=True, join=["Base-URL"])
    said = capsys.readouterr()
    assert json.loads(said.out)["tasks"]["rel_position"]["n"] == 4
    assert "2 runs count as one, though they differ in base_url" in said.err and "joined from 2 files" in said.err
    in_inspect(model="openai-api/dashscope/mock")
    assert len(shape(tmp_path / "logs", join=["base_url"])) == 2
    with pytest.raises(InputError, match=r"--join url: the runs have no such setting; they have .*base_url"):
        commands.score([tmp_path / "logs"], join=["url"])


def test_tasks_are_never_crossed_between_data_or_frames(in_inspect, tmp_path):
    def run(folder, *tasks, **options):
        for task in tasks:
            in_inspect(task, options=options, log_dir=str(tmp_path / folder))

    run("data", "rel_position", data="sample")
    run("data", "future_view", "rel_position")
    (first, trial), (second, build) = shape(tmp_path / "data").items()
    assert (list(trial), list(build)) == (["rel_position"], ["rel_position", "future_view"])
    assert first.startswith("mock (data=sample@") and second.startswith("mock (data=uav-dualcog@")

    run("frames", "visibility", "rel_position", frames=2)
    run("frames", "flight_behavior", "visibility", frames=4)
    assert shape(tmp_path / "frames") == {
        "mock (frames=2)": {"rel_position": 1, "visibility": 1},
        "mock (frames=4)": {"flight_behavior": 1, "visibility": 1},
    }

    run("natural", "rel_position")  # frames have no bearing on it
    run("natural", "visibility", frames=2)
    assert shape(tmp_path / "natural") == {"mock": {"rel_position": 1, "visibility": 1}}
    run("natural", "visibility", frames=4)
    assert list(shape(tmp_path / "natural")) == ["mock", "mock (frames=2)", "mock (frames=4)"]


def test_a_new_option_is_part_of_the_identity():
    assert of_settings({"shots": 2}, {}, {}).differences(of_settings({"shots": None}, {}, {})) == ["shots"]


def test_joined_selections_keep_all_their_items_and_other_data_is_refused(in_inspect, tmp_path):
    for difficulty in ("4way", "8way"):
        in_inspect(options={"difficulty": difficulty}, limit=None)
    assert shape(tmp_path / "logs", join=["difficulty"]) == {"mock (joined)": {"rel_position": 4}}
    in_inspect(options={"data": "sample"})
    with pytest.raises(InputError, match="cannot be joined"):
        shape(tmp_path / "logs", join=["all"])


def test_a_log_and_its_retry_are_one_run_even_when_named_apart(in_inspect, server, tmp_path):
    script = iter([Say("busy", status=500)])
    server.script = lambda body: next(script, Say("B"))
    first = in_inspect(limit=2, model_args={"max_retries": 0})
    (second,) = eval_retry(first.location, log_dir=str(tmp_path / "again"), display="none")
    (run,) = score_runs([Path(second.location), Path(first.location)])
    assert run.to_json()["tasks"]["rel_position"]["replies"]["failed"] == 0 and "from 2 files" in run.joined


@pytest.mark.xdist_group("lmms")
def test_lmms_eval_runs_differ_by_their_arguments_and_show_no_key(in_lmms, tmp_path):
    changes = [{}, {"gen_kwargs": "top_p=0.9"}, {"system_instruction": "Be brief."}, {"arguments": ",num_concurrent=2"}]
    for number, flags in enumerate(changes):
        result = in_lmms(**flags)
        stored = {key: result[key] for key in ("dualcog", "config")}
        (tmp_path / f"{number}_results.json").write_text(json.dumps(stored, default=str))
    runs = score_runs([tmp_path])
    assert [run.name for run in runs] == ["mock", "mock (top_p=0.9)", "mock (system_message=Be brief.)"]
    assert "unused" not in str([(run.identity.settings, run.identity.where_known) for run in runs])


def test_prediction_files_without_a_model_are_joined_only_on_request(data, dataset, tmp_path):
    files = [write_predictions(tmp_path / f"{n}.jsonl", {data.items[n].id: ideal(data.items[n])}) for n in (0, 1)]
    assert list(shape(*files, data=str(dataset))) == ["0", "1"]
    assert shape(*files, data=str(dataset), join=["file"]) == {"0 (joined)": {"rel_position": 2}}


def test_every_item_weighs_the_same_whatever_its_epochs():
    right, wrong = score(IMAGE, ideal(IMAGE)), score(replace(IMAGE, id="other", landmark="other"), "nothing")
    uneven, even = (summarize("rel_position", [right] * epochs + [wrong]) for epochs in (3, 1))
    assert (uneven["official"]["acc"], uneven["grounded"], uneven["n"]) == (0.5, 0.5, 4)
    assert uneven["stderr"]["official"] == pytest.approx(even["stderr"]["official"])


def fly(folder, **options):
    flags = {"model": None, "task_args": {"pilot": "idle", **options}, "log_dir": str(folder), "display": "none"}
    return inspect_eval("dualcog_tasks/mission", **flags)


def test_missions_by_day_and_in_fog_stay_apart(tmp_path):
    for conditions in ("day", "fog"):
        fly(tmp_path / conditions, family="patrol", missions=1, conditions=conditions)
    for paths in ([tmp_path], [tmp_path / "day", tmp_path / "fog"]):
        names = [run.name for run in read_flight_runs(paths)[0]]
        assert names == ["pilot=idle (conditions=day)", "pilot=idle (conditions=fog)"]
    (joined,), _ = read_flight_runs([tmp_path], join=["conditions"])
    assert len(joined.flights) == 2 and "conditions (day, fog)" in joined.warnings[0]


def test_a_retry_refuses_a_mission_file_that_was_edited(tmp_path):
    path = shutil.copy(V1 / "missions.yaml", tmp_path / "missions.yaml")
    (first,) = fly(tmp_path / "logs", file=str(path))
    path.write_text(path.read_text() + "# A comment changes nothing.\n")
    assert eval_retry(first.location, log_dir=str(tmp_path / "same"), display="none")[0].status == "success"
    path.write_text(path.read_text().replace("visibility_m: 70", "visibility_m: 170"))
    (retried,) = eval_retry(first.location, log_dir=str(tmp_path / "retry"), display="none")
    assert (retried.status, "Retry with the same data" in retried.error.message) == ("error", True)
    fly(tmp_path / "logs", file=str(path))
    assert len(read_flight_runs([tmp_path / "logs"])[0]) == 2


@pytest.mark.parametrize("created", ["2000-01-01T00:00:00+00:00", "2999-01-01T00:00:00+00:00"])
def test_flights_are_missing_only_until_a_retry_has_flown_them_whatever_the_clocks_say(tmp_path, created):
    (first,) = fly(tmp_path, family="patrol", missions=2)
    stopped = read_eval_log(first.location)
    stopped.status, stopped.samples, stopped.eval.created = "cancelled", stopped.samples[:1], created
    write_eval_log(stopped, first.location)
    assert "1 of its flights are missing (status: cancelled)" in read_flight_runs([tmp_path])[0][0].warnings[0]
    eval_retry(first.location, log_dir=str(tmp_path / "retry"), display="none")
    (run,), _ = read_flight_runs([tmp_path])
    assert (len(run.flights), run.warnings) == (2, [])
