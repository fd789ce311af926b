"""What users have stored opens whole, and what a later release stores is refused."""

import json
import re
import shutil
from pathlib import Path

import datasets
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from inspect_ai.log import read_eval_log, write_eval_log

from dualcog_builder.landmarks.rendered import RenderedLandmark
from dualcog_builder.pipeline import describing
from dualcog_builder.pipeline.questions import plan_items
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.recipe_file import file_fields, read_recipe
from dualcog_builder.review.build_review import BuildReview
from dualcog_sim.errors import SceneError
from dualcog_sim.places.clouds.tables import read_tables
from dualcog_sim.places.source import Source
from dualcog_tasks.analysis.flights.runs import read_flight_runs
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.analysis.runs.finding import read_runs
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.rows import digest
from dualcog_tasks.errors import InputError
from dualcog_tasks.export.exporting import export_split
from dualcog_tasks.hosts.inspect.scores import REPLY_KEY
from dualcog_tasks.missions.files import read_missions
from dualcog_tasks.missions.record import FLIGHT_KEY

V1 = Path(__file__).with_name("frozen") / "v1"
SCORES = json.loads((V1 / "scores.json").read_text())


@pytest.fixture
def stored(tmp_path):
    return shutil.copytree(V1, tmp_path / "v1")


def scored(stored, name):
    (run,) = score_runs([stored / name], str(stored / "import"))
    return run.to_json()["tasks"]


def described(stored):
    replies = describing.kept_replies(stored / "build")
    entries = [RenderedLandmark(row.split, row.landmark, Path()) for row in BuildReview(stored / "build").rows]
    return [describing._labelled(entries[0], reply, "m").landmark.thing.description for reply in replies.values()]


def scanned(stored):
    return read_tables(Source(stored / "scan.pcd"), [stored / "scan.pcd"])


def export_again(stored):
    return export_split(str(stored / "import"), stored / "export", split="test", allow_test=True)


@pytest.mark.parametrize(("name", "count"), [("import", 12), ("build", 10)])
def test_datasets(stored, name, count):
    items = load_data(str(stored / name)).items
    assert (len(items), digest(items)) == (count, read_card(stored / name).digest)
    assert len(datasets.load_dataset(str(stored / name), split="test")) == count


def test_a_dataset_of_format_2(stored):
    folder = shutil.copytree(V1.with_name("v2") / "build", stored / "shared")
    new, old = load_data(str(folder)), load_data(str(stored / "build"))
    assert (len(new.items), digest(new.items)) == (3, read_card(folder).digest)
    assert all(item in old.items and new.media(item) == old.media(item) for item in new.items)
    assert list(datasets.load_dataset(str(folder), "visibility", split="test")["task"]) == ["visibility"]


def test_a_recipe_file_and_its_build_with_landmarks_of_format_3(stored):
    folder = shutil.copytree(V1.with_name("v3"), stored / "v3")
    card, items = read_card(folder / "build"), load_data(str(folder / "build")).items
    assert (len(items), digest(items)) == (2, card.digest)
    assert {item.factors["weather"] for item in items} <= {"fog", "clear"}
    recipe = read_recipe(str(folder / "recipe.yaml"), has_towns=True, has_simulator=False)
    # The file leaves the clips' length to `hard`, and asks for no clip.
    assert file_fields(*recipe) == card.origin.details["recipe_file"] | {"composite_s": [41, 45]}
    (row,) = BuildReview(folder / "build").rows
    assert {planned.item.id for planned in plan_items(row.landmark, RECIPES["hard"], ())} == {item.id for item in items}


@pytest.mark.parametrize("name", ["inspect", "lmms", "quiz.jsonl", "predictions.csv"])
def test_runs_score_as_they_did(stored, name):
    tasks = scored(stored, name)
    assert tasks.keys() == SCORES[name].keys()
    for task, expected in SCORES[name].items():
        assert {key: tasks[task][key] for key in expected} == {k: pytest.approx(v) for k, v in expected.items()}


@pytest.mark.parametrize("name", ["inspect", "lmms"])
def test_results_of_format_2(name):
    (run,) = score_runs([V1.with_name("v2") / name])
    entry = run.to_json()["tasks"]["rel_position"]
    assert (entry["n"], entry["official"]["acc"], entry["diagnostic"]["acc"], entry["cut_thoughts"]) == (2, 1, 0.5, 1)
    assert (entry["settings"]["format"], entry["settings"]["mode_observed"]) == (2, "thinking")


def test_an_older_log_is_not_judged_by_what_it_did_not_record(stored):
    (path,) = (stored / "inspect").glob("*rel-position*")
    log = read_eval_log(path)
    log.eval.metadata["dualcog"]["mode"] = "thinking"
    log.samples = [log.samples[0].model_copy(update={"epoch": epoch}) for epoch in range(1, 5)]
    write_eval_log(log, path)
    (run,) = score_runs([path], str(stored / "import"))
    settings = run.tasks["rel_position"].settings
    assert (settings["mode_observed"], settings["mode_applied"]) == (
        None,
        log.results.scores[0].metrics["mode_applied"].value,
    )


def test_a_mission_and_its_flight(stored):
    (run,), _ = read_flight_runs([stored / "flight"], refly=True)
    summary = run.to_json()["missions"]
    numbers = {"n": summary["n"]} | {name: mean and mean["value"] for name, mean in summary["metrics"].items()}
    assert {name: numbers[name] for name in SCORES["flight"]} == pytest.approx(SCORES["flight"])
    (briefing,), (flown,) = read_missions(stored / "missions.yaml"), run.flights.values()
    assert briefing == flown.record.mission


def test_a_teams_mission_and_its_saved_flight():
    folder = Path(__file__).with_name("frozen") / "v5"
    (run,), _ = read_flight_runs([folder], refly=True)
    (flown,) = run.flights.values()
    assert read_missions(folder / "missions.yaml") == [flown.record.mission]
    numbers = [flown.score.numbers[name] for name in ("success", "makespan_s", "energy_wh", "messages")]
    assert numbers == pytest.approx([1, 5.98, 0.25006, 1])


def test_a_review_with_its_landmarks_and_descriptions(stored):
    opened = BuildReview(stored / "build")
    reviews = {row.landmark.id: opened.log.review_of(row.landmark) for row in opened.rows}
    assert {name: (review.verdict, review.rulings) for name, review in reviews.items()} == {
        "NL.house.1": ("drop", {}),
        "NL.house.3": ("keep", {"atomic": "reject"}),
    }
    assert [len(row.table.pictures(row.number)) for row in opened.rows] == [9, 9]
    assert described(stored) == ["tall house with a flat roof", "low house with a red roof"]


def test_a_scan(stored):
    assert len(scanned(stored).positions) == 1024


def test_an_export(stored):
    assert datasets.load_dataset(str(stored / "export"), "grpo", split="train")["task"] == ["rel_position"] * 2
    with pytest.raises(InputError, match="holds a trl export of"):
        export_again(stored)


def make_newer(path):
    if path.suffix == ".eval":
        log = read_eval_log(path)
        for holder in (log.eval.metadata, *(sample.metadata for sample in log.samples)):
            for value in holder.values():
                if isinstance(value, dict) and "format" in value:
                    value["format"] = 99
        write_eval_log(log, path)
    elif path.suffix == ".parquet":
        table = pq.read_table(path)
        pq.write_table(table.set_column(0, "format", pa.array([99] * len(table))), path)
    else:
        path.write_bytes(re.sub(rb'(format"?:? )1\b', rb"\g<1>99", path.read_bytes()))


@pytest.mark.parametrize(
    ("pattern", "read"),
    [
        ("import/README.md", lambda stored: load_data(str(stored / "import"))),
        ("build/data/landmarks/*", lambda stored: BuildReview(stored / "build")),
        ("build/review/withheld.parquet", lambda stored: BuildReview(stored / "build")),
        ("build/review/decisions.jsonl", lambda stored: BuildReview(stored / "build")),
        ("build/review/descriptions.jsonl", described),
        ("inspect/*visibility*", lambda stored: scored(stored, "inspect")),
        ("lmms/*results.json", lambda stored: scored(stored, "lmms")),
        ("quiz.jsonl", lambda stored: scored(stored, "quiz.jsonl")),
        ("flight/*", lambda stored: read_flight_runs([stored / "flight"])),
        ("missions.yaml", lambda stored: read_missions(stored / "missions.yaml")),
        ("scan.pcd", scanned),
        ("export/.dualcog-export.json", export_again),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_newer_version_is_refused_by_name(stored, pattern, read):
    (path,) = stored.glob(pattern)
    make_newer(path)
    with pytest.raises((InputError, SceneError), match=r"99.*newer than this dualcog") as refusal:
        read(stored)
    assert str(path) in str(refusal.value)


def test_a_retried_flight_counts_once_and_a_later_failure_replaces_no_result(stored):
    (first,) = (stored / "flight").iterdir()
    for number, error in enumerate(["", "HTTP 500"]):
        log = read_eval_log(first)
        log.eval.created = f"203{number}-01-01T00:00:00+00:00"
        log.samples[0].metadata[FLIGHT_KEY]["error"] = error
        write_eval_log(log, first.with_name(f"retry-{number}.eval"))
    (run,), _ = read_flight_runs([first.parent])
    assert [flown.record.error for flown in run.flights.values()] == [""]
    assert [text.partition(": ")[2] for text in run.warnings] == [
        "1 failed flight(s) keep their results from an earlier file."
    ]


@pytest.mark.parametrize("name", ["0.eval", "z.eval"])
def test_of_two_logs_of_one_second_the_one_that_ended_later_counts_whatever_its_name(stored, name):
    for first in (next((stored / "flight").iterdir()), next((stored / "inspect").glob("*rel-position*"))):
        log = read_eval_log(first)
        sample = log.samples[0]
        sample.completed_at = "2099-01-01T00:00:00.000001+00:00"
        if FLIGHT_KEY in sample.metadata:
            sample.metadata[FLIGHT_KEY]["world_digest"] = "later"
        else:
            sample.metadata[REPLY_KEY]["text"] = "later"
        write_eval_log(log, first.with_name(name))
    (flights,), _ = read_flight_runs([stored / "flight"])
    assert [flown.record.world_digest for flown in flights.flights.values()] == ["later"]
    (answers,) = read_runs([stored / "inspect"])
    assert answers.responses[sample.id, 1].reply.text == "later"


def test_a_full_size_import_and_a_saved_experiment_on_it_open():
    v4 = V1.with_name("v4")
    (run,) = score_runs([v4 / "python"], str(v4 / "import"))
    found = run.tasks["rel_position"]
    assert (run.name, found.missing, found.settings["prompt_template"]) == ("frozen", [], "Look. {{ question }}")
    assert [(one.item.question.image_sizes[0], one.score.grounded) for one in run.results] == [((700, 525), 1)]
    data = load_data(str(v4 / "import"))
    assert data.items[0].question.image_sizes[0] == (640, 480) and data.stored_sizes(data.items[0])[0] == (800, 600)
