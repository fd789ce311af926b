"""`dualcog quiz`: what it draws, shows and saves, and what `score` and `report` make of it."""

import json
import os
import shutil
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from dualcog_tasks._io.journal import Journal
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Item, Option, Question
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.datasets.quizzed import kept_versions
from dualcog_tasks.errors import InputError
from dualcog_tasks.pages.quiz.people import People
from dualcog_tasks.pages.quiz.routes import quiz_app
from dualcog_tasks.pages.quiz.session import default_path, open_session, saved_quiz
from dualcog_tasks.pages.quiz.subset import draw_subset
from dualcog_tasks.pages.quiz.view import item_view
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.tasks import TASKS
from tests.support.pages import client
from tests.support.quiz import boxed, flown, move_the_right_answers, quiz_of, without_notes  # noqa: F401
from tests.support.release import clock_clip, edit_manifest


def gold(item):
    return item.answer.to_json()


class Taker:
    """Does over HTTP what the page does."""

    def __init__(self, web):
        self.web, self.items = web, f"/api/{web.get('/api/progress').json()['quiz_id']}/items"

    def get(self, path):
        return self.web.get(f"{self.items}/{path}")

    def send(self, number, answer):
        body = json.dumps({"answer": answer, "seconds": 2})
        return self.web.post(f"{self.items}/{number}", content=body, headers={"content-type": "application/json"})

    def answer(self, answers):
        for number, answer in enumerate(answers, 1):
            self.send(number, answer).raise_for_status()


@contextmanager
def taking(quiz, path):
    with open_session(quiz, path) as session, client(quiz_app(session)) as web:
        yield Taker(web)


def scored(path):
    (run,) = score_runs([path])
    return run.to_json()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "human.quiz.jsonl"


def made_up_items(landmarks):
    return [
        Item(f"{task}{n}{k}", Question(task), Answer(), landmark=str(n), pair=f"{n}/{k}" * (spec.medium == "video"))
        for task, spec in TASKS.items()
        for n in range(landmarks)
        for k in range(2)
    ]


def test_a_subset_is_seeded_and_even_at_every_length():
    items = made_up_items(40)
    drawn = draw_subset(items, 40, seed=1)
    assert drawn == draw_subset(items[::-1], 60, seed=1)[:40] and set(drawn) != set(draw_subset(items, 40, seed=2))
    assert len({item.cluster for item in drawn}) == 40
    for length in range(6, 41):
        counts = Counter(item.task for item in drawn[:length])
        assert len(counts) == 6 and max(counts.values()) - min(counts.values()) <= 1
    # People who take "seed 1" on other machines and versions must get these.
    assert [item.id for item in drawn[:2]] == ["action_decision160", "landmark_direction260"]


def test_a_subset_of_few_landmarks_avoids_pairs_and_can_take_everything():
    items = made_up_items(4)
    for seed in range(10):
        pairs = [item.pair for item in draw_subset(items, 24, seed) if item.pair]
        assert len(set(pairs)) == len(pairs) == 8
    assert Counter(draw_subset(items[:-7], 99, 0)) == Counter(items[:-7])


@pytest.mark.parametrize("video", ["frames", "native"])
def test_the_browser_gets_the_models_request_and_nothing_of_the_gold(dataset, out, video):
    quiz = quiz_of(dataset, video=video)
    disguised = [
        replace(item, answer=Answer(), difficulty="", pair="", category="", scene="", landmark="", reference_box=None)
        for item in quiz.items
    ]
    with taking(quiz, out) as taker, taking(replace(quiz, items=disguised), out.with_name("other")) as other:
        for number, item in enumerate(quiz.items, 1):
            shown = taker.get(number)
            assert shown.text == other.get(number).text and item.id not in shown.text
            view = shown.json()

            def file(place, number=number):
                response = taker.get(f"{number}/files/{place}")
                return File(response.headers["content-type"], response.content)

            options = "\n".join(f"{option['id']}. {option['label']}" for option in view["options"])
            parts = [view["before_options"] + options + view["after_options"]]
            parts += [part for frame in view["frames"] for part in (frame["caption"], file(frame["file"]))]
            parts += [view["images_caption"]] if view["frames"] else []
            parts += [file(place) for place in (view["clip"], *view["images"]) if place is not None]
            sent = Evaluation(item.task, {"data": str(dataset), "frames": 4, "video": video}).request(item)
            assert (view["system"], tuple(parts)) == (sent.system, sent.parts)
            ours, theirs = (one.send(number, gold(item)).json() | {"saved_at": ""} for one in (taker, other))
            assert ours == theirs  # no feedback
        assert [taker.get(path).status_code for path in ("1/files/99", "1/files/-1", "0", "7")] == [404, 404, 400, 400]


def test_labels_that_the_prompt_lacks_are_hidden_and_a_missing_length_comes_from_the_clip():
    question = Question("flight_behavior", prompt="A or B?", options=(Option("A", "a hint"), Option("B", "another")))
    view = item_view(question, Request("", (question.prompt, File("video/mp4", clock_clip(12)))))
    assert "hint" not in json.dumps(view) and (view["before_options"], view["length_s"]) == ("A or B?", 1.2)


@pytest.mark.parametrize("source", ["imported", "built"])
def test_perfect_answers_get_full_scores_in_all_six_tasks(dataset, out, source):
    quiz = quiz_of(dataset if source == "imported" else "sample", count=24, video="native", name="Gemini")
    with taking(quiz, out) as taker:
        taker.answer(map(gold, quiz.items))
    run = scored(out)
    assert run["name"] == "Gemini (video=native)" and list(run["tasks"]) == list(TASKS)
    for entry in run["tasks"].values():
        values = [*entry["official"].values(), *entry["diagnostic"].values(), entry["grounded"]]
        assert values == pytest.approx([1] * len(values)) and entry["n"] == 4 and not entry["repairs"]
        assert entry["partial"] == (source == "built")


def test_a_pause_costs_nothing_a_skip_is_wrong_and_a_change_counts_once(dataset, out):
    quiz = quiz_of(dataset, "rel_position", count=3)
    first, second, third = map(gold, quiz.items)
    wrong = first | {"answer_option_id": "B" if first["answer_option_id"] == "A" else "A"}
    with taking(quiz, out) as taker:
        assert "item 1 first" in taker.send(2, second).json()["error"] and not out.exists()
        taker.answer([wrong])
        taker.answer([first])
    run = scored(out)
    entry = run["tasks"]["rel_position"]
    assert (run["name"], entry["n"], entry["official"]["acc"]) == ("human (unfinished)", 1, 1)
    assert "unfinished; only the 1 item" in run["warnings"][1]
    out.write_bytes(out.read_bytes() + b'{"format": 1, "id": "env')  # killed while saving
    assert scored(out) == run
    with taking(quiz_of(dataset, "rel_position", count=3), out) as taker:
        assert taker.get(1).json()["given"] == first
        taker.send(2, None)
        assert taker.send(3, third).json()["states"] == ["answered", "skipped", "answered"]
    (run,) = score_runs([out])
    entry = run.to_json()["tasks"]["rel_position"]
    assert (run.name, entry["n"], entry["replies"]["empty"], entry["partial"]) == ("human", 3, 1, True)
    assert [*entry["official"].values(), entry["grounded"]] == pytest.approx([2 / 3] * 4)
    assert sorted(result.response.reply.latency_s for result in run.tasks["rel_position"].results) == [2, 2, 4]
    assert "1 skipped item(s)" in run.warnings[1] and "1 of the 3 items show the landmark" in run.warnings[2]


def test_two_people_of_one_name_in_a_folder_stay_two_runs(dataset, tmp_path):
    for file, answer in (("a", gold), ("b", lambda item: None)):
        quiz = quiz_of(dataset, "rel_position,future_view", count=2)
        with taking(quiz, tmp_path / default_path(file)) as taker:
            taker.answer(map(answer, quiz.items))
    runs = [run.to_json() for run in score_runs([tmp_path])]
    assert [[entry["grounded"] for entry in run["tasks"].values()] for run in runs] == [[1, 1], [0, 0]]


def test_a_hand_over_shuts_out_the_earlier_tab_and_a_bad_name_changes_nothing(dataset, tmp_path):
    with ExitStack() as stack:
        people = People(stack, {"data": str(dataset)}, ["rel_position"], 2, 0, tmp_path)
        first = people.session_of("Ada L.")
        people.session_of("bob", tmp_path / "eve.quiz.jsonl")
        web = stack.enter_context(client(quiz_app(first, people.session_of)))
        ada = Taker(web)
        ada.answer([boxed([0.1, 0.1, 0.2, 0.2])])
        for name, cause in [(" ", "must be printable"), ("Ada L!", "file of Ada L."), ("eve", "file of bob")]:
            assert cause in web.post("/api/person", json={"name": name}).json()["error"]
        assert ada.get(1).json()["given"]
        assert web.post("/api/person", json={"name": "bob"}).json()["states"] == ["open", "open"]
        assert (ada.get(1).status_code, ada.send(2, None).status_code) == (409, 409)
        assert Taker(web).get(1).json()["given"] is None
        assert web.post("/api/person", json={"name": "Ada L. "}).json()["states"] == ["answered", "open"]


@pytest.fixture
def own(dataset, tmp_path):
    """A dataset to replace."""
    return shutil.copytree(dataset, tmp_path / "data" / "uav-dualcog")


def test_only_an_import_that_changes_a_quizs_items_warns_and_keeps_them(own, release, out, caplog):
    def reworded(rows):
        for row in rows:
            row["system_prompt"] = "Other words."

    for path, tasks in ((out, "rel_position,visibility"), (out.with_name("clips.jsonl"), "visibility")):
        quiz = quiz_of(own, tasks, count=2)
        with taking(quiz, path) as taker:
            taker.answer(map(gold, quiz.items))
    with taking(quiz_of(own, "rel_position"), out.with_name("merely opened")):
        pass
    import_release(str(release), own)
    assert not caplog.messages and not kept_versions(str(own))

    move_the_right_answers(release)
    import_release(str(release), own, tasks=["rel_position"])
    assert f"1 quiz(zes): {out}." in caplog.text
    with taking(quiz_of(own, "visibility", count=2), out.with_name("clips.jsonl")) as taker:
        assert taker.get(1).json()["given"]

    edit_manifest(release, "video", reworded)
    import_release(str(release), own)
    assert f"1 quiz(zes): {out.with_name('clips.jsonl')}." in caplog.messages[-1]
    assert len(kept_versions(str(own))) == 2
    moved = str(own.rename(own.with_name("moved")))
    for run in score_runs([out, out.with_name("clips.jsonl")], moved):
        assert {entry["grounded"] for entry in run.to_json()["tasks"].values()} == {1}
        assert "an earlier version of" in run.warnings[-1]


def test_a_quiz_of_the_last_release_is_found_beside_its_dataset_and_still_resumes(release, tmp_path, caplog):
    frozen = Path(__file__).parents[2] / "frozen" / "v1"
    data = shutil.copytree(frozen / "import", tmp_path / "uav-dualcog")
    path = shutil.copy(frozen / "quiz.jsonl", tmp_path / "script.quiz.jsonl")
    (tmp_path / "broken.quiz.jsonl").write_text("notes")
    (before,) = score_runs([path], str(data))
    import_release(str(release), data, overwrite=True)
    assert f"{path}, perhaps {tmp_path / 'broken.quiz.jsonl'}, which cannot be read" in caplog.text
    (after,) = score_runs([path], str(data))
    assert after.results == before.results
    plan = saved_quiz(path).plan
    quiz = quiz_of(data, name="script", began=plan, frames=plan.tasks["visibility"].frames)
    with open_session(quiz, path) as session:
        assert session.states() == ["answered"] * 6


def test_a_stored_note_is_read(release, tmp_path, caplog):
    frozen = Path(__file__).parents[2] / "frozen"
    data = shutil.copytree(frozen / "v1" / "import", tmp_path / "uav-dualcog")
    (data / ".quizzes").mkdir()
    shutil.copy(frozen / "v2" / "quiz-note.jsonl", data / ".quizzes")
    import_release(str(release), data, overwrite=True)
    assert "1 quiz(zes): /srv/example/quiz.jsonl." in caplog.text and kept_versions(str(data))


def test_a_dataset_that_takes_no_note_is_quizzed_with_a_warning(own, out, caplog):
    (own / ".quizzes").touch()
    with taking(quiz_of(own, "rel_position"), out) as taker:
        taker.answer([None])
    assert "a rebuild may not know of this quiz" in caplog.text


def seen(count, *intervals):
    return {"visible_count": count, "visible_intervals_sec": intervals}


BAD_ANSWERS = {
    "rel_position": [
        (boxed([0.5, 0.1, 0.2, 0.4]), "left before right"),
        (boxed([0.1, 0.1, 0.2, 1.1]), "between 0 and 1"),
        (boxed([0.1, 0.1, 0.2, float("nan")]), "finite"),
        (boxed([0.1, 0.1, 0.2, "0.4"]), "valid number"),
        (boxed(None), "bbox_xyxy_norm"),
        (boxed([0.1, 0.1, 0.2, 0.4], "E"), "not among the options"),
        (seen(0), "answer_option_id: Field required"),
    ],
    "flight_behavior": [
        (flown(), "at least one"),
        (flown(("A", [[0, 1]]), ("A", [[1, 2]])), "only once"),
        (flown(("A", [])), "A has no interval"),
        (flown(("Z", [[0, 1]])), "not among the options"),
        (flown(("A", [[0, 13.1]])), "within the clip"),
    ],
    "visibility": [
        (seen(2, [0, 1]), "the count is 2"),
        (seen(1, [2, 1]), "run forwards"),
        (seen(1, [-1, 1]), "within the clip"),
        (seen(1, [0, float("inf")]), "finite"),
        (seen(2, [1, 2], [0, 1.5]), "overlap"),
    ],
}


@pytest.mark.parametrize("task", BAD_ANSWERS)
def test_bad_answers_are_refused_and_not_saved(dataset, out, task):
    with taking(quiz_of(dataset, task, count=1), out) as taker:
        for answer, cause in BAD_ANSWERS[task]:
            assert cause in taker.send(1, answer).json()["error"]
        assert taker.web.post("/api/another/items/1", json={"answer": None, "seconds": 1}).status_code == 409
        assert taker.web.post(f"{taker.items}/1", json={"seconds": 1}).status_code == 400
    assert not out.exists()


def test_only_the_same_quiz_resumes_wherever_its_data_is(dataset, out, tmp_path):
    with taking(quiz_of(dataset, "visibility", count=2), out) as taker:
        taker.answer([seen(0)])
        with pytest.raises(InputError, match="another dualcog command"), taking(quiz_of(dataset, "visibility"), out):
            pass
    saved = out.read_bytes()
    for data, task, change, cause in [
        (dataset, "visibility", {"seed": 1}, "--seed 0, not 1"),
        (dataset, "visibility", {"count": 3}, "--items 2, not 3"),
        (dataset, "visibility", {"name": "ada"}, "--name human, not ada"),
        (dataset, "visibility", {"frames": 5}, "--frames 4, not 5"),
        (dataset, "visibility", {"video": "native"}, "--video frames, not native. Repeat"),
        (dataset, "future_view", {}, "--task visibility, not future_view"),
        ("sample", "visibility", {}, "other data"),
    ]:
        with pytest.raises(InputError, match=cause), taking(quiz_of(data, task, **{"count": 2} | change), out):
            pass
    with taking(quiz_of(shutil.copytree(dataset, tmp_path / "moved"), "visibility", count=2), out) as taker:
        assert taker.get(1).json()["given"] == {"visible_count": 0, "visible_intervals_sec": []}
    assert out.read_bytes() == saved


def test_other_files_are_left_alone_and_a_damaged_quiz_is_named(dataset, out):
    quiz = quiz_of(dataset, "rel_position", count=1)
    for content in ('{"id": "x", "output": "A"}\n', '{"format": 1, "verdict": "keep"}\n', '{"format": 1, "n', "notes"):
        out.write_text(content)
        with pytest.raises(InputError, match="is not a quiz's file"), taking(quiz, out):
            pass
        assert out.read_text() == content
    out.unlink()
    with taking(quiz, out) as taker:
        taker.answer([None])
    save = Journal(out, 1).read()[1][1]
    for change in ({"id": "stranger"}, {"output": "A"}, {"seconds": "long"}):
        Journal(out, 1).append(save | change)
    with pytest.raises(InputError, match=r"(?s)line 3: 'stranger' is not an item.*line 4: .*output.*line 5: .*seconds"):
        scored(out)


def test_predictions_are_not_taken_for_a_quiz_and_a_pipe_loses_no_rows(dataset, data, out):
    item = data.items[0]
    row = json.dumps({"quiz_id": 1, "id": item.id, "output": gold(item)})
    out.write_text(row)
    reading, writing = os.pipe()
    with os.fdopen(reading):
        with os.fdopen(writing, "w") as pipe:
            pipe.write(row)
        runs = score_runs([out, Path(f"/dev/fd/{reading}")], str(dataset))
    assert [run.to_json()["tasks"][item.task]["grounded"] for run in runs] == [1, 1]


def test_bad_options_are_named_together(dataset):
    with pytest.raises(InputError, match=r"(?s)video=mp4: unknown.*--task where: no such task.*--name 'dualcog/blind'"):
        quiz_of(dataset, "where", video="mp4", name="dualcog/blind")
