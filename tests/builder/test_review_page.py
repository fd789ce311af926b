"""The review page in Chromium: no click is lost, and none lands on what the reviewer did not see."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

from dualcog_builder.review.build_review import BuildReview
from dualcog_builder.review.routes import review_app
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.datasets.card import read_card
from tests.builder.reviewing import MODEL, proposal, rebuild
from tests.support.pages import chromium, served_here, visiting

pytestmark = pytest.mark.xdist_group("review")
expect = pytest.importorskip("playwright.sync_api").expect
DESCRIPTION = "[name=description]"


@pytest.fixture(scope="module")
def reviewing():
    """Gives a tab with the review of a build."""

    @contextmanager
    def opened(out, expected=()):
        with served_here(review_app(BuildReview(out))) as url, visiting(browser, url, expected) as tab:
            tab.wait_for_selector(".ring img")
            yield tab

    with chromium() as browser:
        yield opened


def rebuild_described(out):
    with ThreadPoolExecutor(1) as thread:  # playwright holds this thread's event loop
        return thread.submit(rebuild, out, describer=MODEL).result()


def button(tab, text):
    return tab.locator("#stage button", has_text=text)


def show(tab, part):
    tab.locator("#parts button", has_text=part).click()
    expect(tab.locator("#stage h1")).to_contain_text(part)


def reload(tab):
    tab.reload()
    tab.wait_for_selector(".ring img")


def relabel(tab, description):
    tab.fill(DESCRIPTION, description)
    button(tab, "Save").click()
    expect(tab.locator("#stage h1")).to_have_text(description)


def move_front(tab, place):
    view = tab.locator(".ring button").nth(place)
    view.click()
    expect(view).to_have_attribute("aria-pressed", "true")


def verdicts(out):
    opened = BuildReview(out)
    return {row.landmark.id: opened.review(row).verdict for row in opened.rows}


def test_after_a_rebuild_a_stale_page_is_told_so_and_its_click_lands_nowhere(reviewing, out):
    first, second = verdicts(out)
    with reviewing(out, expected=["409"]) as tab:
        tab.keyboard.press("ArrowRight")
        tab.wait_for_selector("#landmarks button + [aria-current]")
        button(tab, "Drop").click()
        tab.wait_for_selector("#landmarks .drop")
        rebuild(out)
        assert list(verdicts(out)) == [second, first]
        for _ in range(2):  # also once another tab has made the server open the new build
            button(tab, "Keep").click()
            expect(tab.locator("#error")).to_contain_text("built again")
            tab.click("#error button")
            assert tab.request.get(tab.url.partition("#")[0] + "api/build").ok
        assert verdicts(out) == {first: "", second: "drop"}
        reload(tab)
        button(tab, "Keep").click()
        tab.wait_for_selector("#landmarks .keep")
    assert verdicts(out) == {first: "", second: "keep"}


def test_rulings_do_not_pass_to_other_pictures(reviewing, out, caplog):
    with reviewing(out) as tab:
        show(tab, "rel_position, 4way")
        for key in "ar":
            tab.keyboard.press(key)
        tab.wait_for_selector("#parts .reject")
        assert len(rebuild(out).items) == 23
        assert read_card(out).origin.details["review"]["items_approved"] == 1
        reload(tab)
        expect(tab.locator("#parts .approve")).to_have_count(1)
        move_front(tab, 4)
        show(tab, "future_view, 8way")
        expect(tab.locator(".head button")).to_have_text(["Undo U"])
        assert len(rebuild(out).items) == 24
        reload(tab)
        expect(tab.locator("#parts .approve, #parts .reject")).to_have_count(0)
    assert read_card(out).origin.details["review"]["items_approved"] == 0
    assert "2 items were approved or rejected with other pictures" in caplog.text


def test_typed_labels_stay_until_they_are_saved_or_discarded(reviewing, out):
    with reviewing(out) as tab:
        title = tab.inner_text("#stage h1")
        tab.fill(DESCRIPTION, "red barn")
        for target in ("#landmarks button >> nth=1", "#parts button >> nth=1", ".ring button >> nth=2", "text=Keep K"):
            tab.click(target)
            expect(tab.locator("#error")).to_contain_text("not saved")
            expect(tab.locator(DESCRIPTION)).to_have_value("red barn")
            tab.click("#error button")
        tab.once("dialog", lambda dialog: dialog.dismiss())
        with tab.expect_event("dialog") as asked:
            tab.evaluate("setTimeout(() => location.reload())")
        assert asked.value.type == "beforeunload"
        tab.keyboard.press("Escape")
        expect(tab.locator(DESCRIPTION)).to_have_value(title)
        assert not (out / "review/decisions.jsonl").exists()
        relabel(tab, "red barn")
        tab.keyboard.press("ArrowRight")
        tab.wait_for_selector("#landmarks button + [aria-current]")


def test_a_double_click_drops_one_landmark(reviewing, out):
    with reviewing(out) as tab:
        button(tab, "Drop").hover()
        for count in (1, 2):  # the second half comes when the next landmark is already shown
            tab.mouse.down(click_count=count)
            tab.mouse.up(click_count=count)
            tab.wait_for_selector("#landmarks .drop + [aria-current]")
        tab.keyboard.press("ArrowLeft")
        tab.wait_for_selector("#landmarks button:first-child[aria-current]")
        assert list(verdicts(out).values()) == ["drop", ""]
        button(tab, "Keep").evaluate("button => (button.click(), button.click())")  # both before the server answers
        tab.wait_for_selector("#landmarks .keep + [aria-current]")
        show(tab, "atomic flight")
    assert list(verdicts(out).values()) == ["keep", ""]


def test_undo_takes_back_a_verdict_a_front_and_labels_even_after_a_build(reviewing, out):
    digest = read_card(out).digest
    with reviewing(out) as tab:
        title = tab.inner_text("#stage h1")
        relabel(tab, "red barn")
        move_front(tab, 2)
        tab.keyboard.press("k")
        tab.wait_for_selector("#landmarks .keep + [aria-current]")
        rebuild(out)
        reload(tab)
        for key in ("ArrowLeft", "u"):
            tab.keyboard.press(key)
        expect(tab.locator("#landmarks .keep")).to_have_count(0)
        tab.keyboard.press("u")
        expect(tab.locator(".ring button").nth(6)).to_have_attribute("aria-pressed", "true")
        expect(tab.locator("#stage")).to_contain_text("This front is a guess")
        expect(tab.locator("#stage h1")).to_have_text("red barn")
        button(tab, "Undo").click()
        expect(tab.locator("#stage h1")).to_have_text(title)
    rebuild(out)
    assert read_card(out).digest == digest


def test_a_waiting_landmark_enters_only_when_it_is_kept(reviewing, out, model):
    model(proposal("hut", category="dwelling"), proposal("low red barn"))
    rebuild_described(out)
    with reviewing(out) as tab:
        expect(button(tab, "Keep")).to_have_count(0)
        tab.select_option("[name=category]", "building")
        relabel(tab, "tall hut")
        assert len(rebuild_described(out).items) == 12
        reload(tab)
        expect(tab.locator(".doubt")).to_contain_text("has not been kept")
        button(tab, "Keep").click()
        tab.wait_for_selector("#landmarks .keep")
    assert len(rebuild_described(out).items) == 24


def test_approval_is_offered_only_where_it_counts(reviewing, out):
    with reviewing(out) as tab:
        show(tab, "atomic flight")
        expect(tab.locator(".head button")).to_have_text(["Reject R", "Undo U"])
        button(tab, "Reject").click()
        tab.wait_for_selector("#parts .reject")
        for part, offered in (("visibility, atomic", 0), ("visibility, composite", 1)):
            show(tab, part)
            expect(button(tab, "Approve")).to_have_count(offered)
        for key in ("d", "ArrowLeft"):
            tab.keyboard.press(key)
        tab.wait_for_selector("#landmarks .drop[aria-current]")
        tab.wait_for_selector(".ring")
        show(tab, "visibility, composite")
        expect(tab.locator("#stage")).to_contain_text("its landmark is dropped")
        expect(button(tab, "Approve")).to_have_count(0)


@pytest.mark.parametrize(("place", "repainted"), [(2, {0, 2}), (5, {0, 4, 6})])
def test_the_painted_front_moves_with_the_front(reviewing, out, place, repainted):
    def walls(turn):
        """The middle of the landmark in each view that faces a wall, by that view's place before any move."""
        row, found = BuildReview(out).rows[0], {}
        for wall in range(0, 8, 2):
            side = DIRECTIONS[wall - turn]
            picture = Image.open(io.BytesIO(row.table.pictures(row.number)[side]))
            x1, y1, x2, y2 = np.multiply(row.landmark.views[side].box, picture.size * 2)
            found[wall] = np.asarray(picture.crop((x1 + (x2 - x1) / 4, y1, x2 - (x2 - x1) / 4, y2)), float)
        return found

    before = walls(0)
    with reviewing(out) as tab:
        move_front(tab, place)
    rebuild(out)
    after = walls(place)
    assert {wall for wall in before if abs(after[wall] - before[wall]).mean() > 3} == repainted
