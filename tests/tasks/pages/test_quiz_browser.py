"""`dualcog quiz` in a real browser."""

import csv
import json
import shutil

import psutil
import pytest

from dualcog_tasks._io.journal import Journal
from dualcog_tasks.analysis.report.page import write_report
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.pages.quiz.session import open_session, saved_quiz
from dualcog_tasks.tasks import TASKS
from tests.support.commands import dualcog
from tests.support.pages import chromium, serving, visiting
from tests.support.quiz import boxed, flown, move_the_right_answers, quiz_of, without_notes  # noqa: F401
from tests.support.release import edit_manifest, write_release

MARKUP = '<img src=x onerror="window.hacked=1"><b>bold</b>'

pytestmark = pytest.mark.xdist_group("quiz")


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


def drag(tab, selector, start, end):
    tab.locator(selector).scroll_into_view_if_needed()
    area = tab.locator(selector).bounding_box()
    for (x, y), then in ((start, tab.mouse.down), (end, tab.mouse.up)):
        tab.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"])
        then()


def wait_for_item(tab, number):
    tab.wait_for_selector(f"#heading:has-text('Question {number} of')")
    tab.evaluate("Promise.all([...document.images].map((image) => image.decode()))")


def answer_with_the_mouse(tab, item, media):
    def mark(row, intervals):
        for interval in intervals:  # from the end, since the very edge of a row is not inside it
            start, end = ((time / item.question.duration_s, 0.5) for time in interval)
            drag(tab, f"[data-row='{row}'] .lane", end, start)

    if TASKS[item.task].answer_form == "image":
        (letter,) = item.answer.option_ids
        tab.check(f"[name=option][value={letter}]")
        tab.evaluate("document.querySelector('#canvas img').decode()")
        boxed_in = tab.request.get(tab.locator("#canvas img").evaluate("image => image.src")).body()
        assert boxed_in == media.images[1 + "ABCD".index(letter) if item.task == "future_view" else 1]
        drag(tab, "#canvas img", item.answer.box[:2], item.answer.box[2:])
    for event in item.answer.events:
        tab.check(f"[name=option][value={event.option_id}]")
        mark(event.option_id, event.intervals)
    mark("In view", item.answer.intervals)


def test_a_quiz_taken_in_the_browser_shows_up_in_a_report(browser, dataset, data, tmp_path):
    items = quiz_of(dataset).items
    command = ("quiz", dataset, "--items", 6, "--frames", 4, "--name", "Ada L.", "--no-open")
    with serving(*command, cwd=tmp_path) as served, visiting(browser, served.url) as tab:
        assert {found.laddr.ip for found in psutil.Process(served.process.pid).net_connections()} == {"127.0.0.1"}
        tab.click("#start")
        for number, item in enumerate(items, 1):
            wait_for_item(tab, number)
            if number == 4:
                tab.reload()
                tab.click("#resume")
                wait_for_item(tab, number)
            answer_with_the_mouse(tab, item, data.media(item))
            tab.click("#save")
        tab.wait_for_selector("#tally:has-text('6 answered and 0 skipped')")
        printed = served.stop()
        assert served.process.returncode == 0 and "6 of 6 items done" in printed and "Traceback" not in printed
    write_report(score_runs([tmp_path]), tmp_path / "report.html")
    with (tmp_path / "report.tables.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["row"] == "Ada L. (partial)"]
    values = {(row["table"], row["group"], row["column"]): float(row["value"]) for row in rows if row["value"]}
    assert [values["Grounded", "", task] for task in TASKS] == [1] * 6
    overlaps = [value for (table, _, column), value in values.items() if "official" in table and "iou" in column]
    assert len(overlaps) >= 6 and min(overlaps) > 0.97


def answer_next(tab, number, item, data):
    wait_for_item(tab, number)
    assert tab.locator("[name=option]:checked").count() == 0
    answer_with_the_mouse(tab, item, data.media(item))
    tab.click("#save")


def give_name(tab, name):
    tab.fill("#own-name", name)
    tab.press("#own-name", "Enter")
    tab.wait_for_selector(f"#name:text-is('{name}')")


def assert_shows_no_answer(tab):
    tab.wait_for_selector("#paused")
    assert not tab.is_visible("#item") and tab.locator("#steps button:enabled").count() == 0


def test_a_second_person_gets_a_quiz_of_their_own_and_the_first_resumes(browser, dataset, data, tmp_path):
    first, second = quiz_of(dataset, "rel_position", count=2).items
    command = ("quiz", dataset, "--items", 2, "--task", "rel_position", "--no-open")
    with serving(*command, cwd=tmp_path) as served, visiting(browser, served.url) as tab:
        tab.click("#start")
        answer_next(tab, 1, first, data)
        wait_for_item(tab, 2)
    saved = (tmp_path / "human.quiz.jsonl").read_bytes()

    with serving(*command, cwd=tmp_path) as served, browser.new_context() as profile:
        left_open = profile.new_page()
        left_open.clock.install()
        left_open.goto(served.url)
        assert_shows_no_answer(left_open)
        left_open.keyboard.press("Enter")
        assert_shows_no_answer(left_open)
        left_open.click("#resume")
        wait_for_item(left_open, 2)
        left_open.click("#back")
        wait_for_item(left_open, 1)
        left_open.clock.fast_forward("06:00")
        assert_shows_no_answer(left_open)
        left_open.click("#resume")
        left_open.wait_for_selector("[name=option]:checked")

        tab = profile.new_page()
        tab.goto(served.url)
        assert_shows_no_answer(tab)
        give_name(tab, "bob")
        left_open.wait_for_selector("#name:text-is('bob')")
        assert left_open.locator("[name=option]").count() == 0
        tab.click("#start")
        answer_next(tab, 1, first, data)
        answer_next(tab, 2, second, data)
        tab.wait_for_selector("#finished")
        with tab.expect_event("dialog") as asked:
            tab.once("dialog", lambda dialog: dialog.dismiss())
            tab.click("#steps button:text-is('1')")
        assert "bob" in asked.value.message and not tab.is_visible("#item")
        assert (tmp_path / "human.quiz.jsonl").read_bytes() == saved
        assert tab.evaluate("localStorage.length + sessionStorage.length + document.cookie.length") == 0

        give_name(tab, "human")
        assert_shows_no_answer(tab)
        tab.click("#resume")
        answer_next(tab, 2, second, data)
        tab.wait_for_selector("#finished")
        printed = served.stop()
    assert "bob.quiz.jsonl: 2 of 2" in printed and "human.quiz.jsonl: 2 of 2" in printed and "Traceback" not in printed
    assert len({saved_quiz(path).plan.quiz_id for path in tmp_path.glob("*.quiz.jsonl")}) == 2


def test_an_import_names_the_quizzes_that_it_affects_and_they_go_on(browser, dataset, data, release, tmp_path, caplog):
    own, answers = shutil.copytree(dataset, tmp_path / "uav-dualcog"), tmp_path / "answers"
    items = quiz_of(own, "rel_position", count=3).items
    command = ("quiz", own, "--items", 3, "--task", "rel_position", "--name", "ada", "--out", answers / "a.quiz.jsonl")
    with serving(*command, "--no-open") as served, visiting(browser, served.url) as tab:
        tab.wait_for_selector("#start")
        give_name(tab, "bob")
        tab.click("#start")
        for number, item in enumerate(items, 1):
            answer_next(tab, number, item, data)
        give_name(tab, "ada")
        tab.click("#start")
        answer_next(tab, 1, items[0], data)
        move_the_right_answers(release)
        dualcog("import", release, "--out", own)
        assert f"2 quiz(zes): {answers / 'a.quiz.jsonl'}, {answers / 'bob.quiz.jsonl'}." in caplog.text
        answer_next(tab, 2, items[1], data)
        wait_for_item(tab, 3)
    with serving(*command, "--no-open") as served, visiting(browser, served.url) as tab:
        tab.click("#resume")
        answer_next(tab, 3, items[2], data)
        tab.wait_for_selector("#finished")
    for named in (None, str(own)):
        runs = score_runs([answers], named)
        entries = {one.name: one.to_json()["tasks"]["rel_position"] for one in runs}
        assert {name: (e["n"], e["grounded"]) for name, e in entries.items()} == {"ada": (3, 1), "bob": (3, 1)}
    write_report(runs, tmp_path / "report.html")
    assert "data:image/webp" in (tmp_path / "report.html").read_text()


def test_the_keyboard_is_enough_text_stays_text_and_a_failed_save_is_shown(browser, tmp_path):
    def with_markup(rows):
        for row in rows:
            row.update(prompt_text=MARKUP + row["prompt_text"], system_prompt=MARKUP)

    out = tmp_path / "answers.jsonl"
    release = write_release(tmp_path / "release", landmarks=1)
    edit_manifest(release, "image", with_markup)
    tasks = ["future_view", "flight_behavior", "visibility"]
    items = quiz_of(release, *tasks, count=3).items
    forward = "Shift+ArrowRight"
    keys = {
        "future_view": ["a", "ArrowUp", "c", "ArrowUp", "ArrowRight", "Shift+ArrowDown"],
        "flight_behavior": ["b", "[", forward, "]", "d", "d", "a", "[", "]", "Delete", "[", "ArrowRight", "]"],
        "visibility": ["n", "n", forward, "[", forward, "]"],
    }
    command = ("quiz", release, "--items", 3, "--task", ",".join(tasks), "--video", "native", "--name", MARKUP)
    with serving(*command, "--out", out, "--no-open") as served, visiting(browser, served.url, ["400"]) as tab:
        tab.on("dialog", lambda dialog: dialog.accept())
        tab.wait_for_selector("#start")
        tab.keyboard.press("Enter")
        for number, item in enumerate(items, 1):
            wait_for_item(tab, number)
            tab.keyboard.press("Enter")
            assert tab.inner_text("#error").startswith("Not saved")
            if item.task == "future_view":
                assert tab.inner_text("#system") == MARKUP and tab.inner_text("#prompt").startswith(MARKUP)
            else:
                tab.locator("video").evaluate("v => v.readyState || new Promise((go) => (v.onloadedmetadata = go))")
            for key in [*keys[item.task], "Enter"]:
                tab.keyboard.press(key)
        tab.wait_for_selector("#finished")
        assert tab.text_content("#name") == MARKUP and tab.evaluate("window.hacked") is None
        given = {record["id"]: json.loads(record["output"]) for _, record in Journal(out, 1).read()[1:]}
        assert {item.task: given[item.id] for item in items} == {
            "future_view": boxed([0.405, 0.4, 0.605, 0.605], "C"),
            "flight_behavior": flown(("A", [[1, 1.1]]), ("B", [[0, 1]])),
            "visibility": {"visible_count": 1, "visible_intervals_sec": [[1, 2]]},
        }

        number = [item.task for item in items].index("future_view") + 1
        tab.click(f"#steps button:text-is('{number}')")
        wait_for_item(tab, number)
        assert (tab.inner_text("#status"), tab.input_value("[aria-label=left]")) == ("Saved", "0.405")
        tab.fill("[aria-label=left]", "0.3")
        tab.click("#pause")
        assert not tab.is_visible("#media")
        tab.click("#resume")
        away = out.rename(tmp_path / "away")
        tab.click("#save")
        assert "Not saved" in tab.inner_text("#error") and tab.inner_text("#status") == "Not saved yet"
        away.rename(out)
        tab.click("#skip")
        tab.wait_for_selector("#tally:has-text('2 answered and 1 skipped')")
    with open_session(quiz_of(release, *tasks, count=3, video="native", name=MARKUP), out) as after_the_kill:
        assert sorted(after_the_kill.states()) == ["answered", "answered", "skipped"]
