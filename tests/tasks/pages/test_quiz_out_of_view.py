"""The quiz on landmarks that may be out of view, and on a flight with 26 options."""

import json

import pytest

from dualcog_tasks.data.item import Media
from dualcog_tasks.errors import InputError
from dualcog_tasks.pages.quiz.answers import checked_answer
from dualcog_tasks.pages.quiz.session import saved_quiz
from dualcog_tasks.pages.quiz.view import item_view
from dualcog_tasks.run.messages import build_request
from tests.support.items import BOX
from tests.support.pages import chromium, serving, visiting
from tests.support.quiz import boxed
from tests.support.surroundings import direction_item, write_surroundings


def test_null_is_offered_and_accepted_by_the_prompt_alone():
    unseen, seen, plain = direction_item(), direction_item(BOX), direction_item(BOX, surroundings=False)
    views = [item_view(item.question, build_request(item.question, Media())) for item in (unseen, seen, plain)]
    assert views[0] == views[1]
    assert [view["allows_null_box"] for view in views] == [True, True, False]
    assert checked_answer(boxed(None, "C"), seen.question, 0) == unseen.answer
    with pytest.raises(InputError, match="needs a box"):
        checked_answer(boxed(None), plain.question, 0)
    with pytest.raises(InputError, match="bbox_xyxy_norm"):
        checked_answer({"answer_option_id": "C"}, seen.question, 0)


def test_a_person_ticks_not_in_this_picture_and_reaches_the_last_letter(data, tmp_path):
    command = ("quiz", write_surroundings(tmp_path / "data", data), "--items", 2, "--frames", 2, "--no-open")
    with chromium() as browser, serving(*command, cwd=tmp_path) as served, visiting(browser, served.url) as tab:
        tab.click("#start")
        tab.locator("#canvas img").evaluate("image => image.decode()")  # the box takes its size from the picture
        tab.keyboard.press("c")
        assert tab.inner_text("#status") == "Draw a box in image 2, or tick that it is not there"
        tab.keyboard.press("n")
        tab.keyboard.press("ArrowLeft")  # drawing a box takes the tick back
        assert not tab.is_checked("#unseen") and tab.is_visible(".outline")
        tab.check("#unseen")
        tab.keyboard.press("b")
        assert tab.is_checked("#unseen") and not tab.is_visible(".outline")
        tab.keyboard.press("Enter")
        tab.wait_for_selector("[value=Z]")
        for key in ("z", "[", "End", "]"):
            tab.keyboard.press(key)
        assert tab.locator("[value=Z]").bounding_box()["y"] < tab.locator("footer").bounding_box()["y"]
        tab.keyboard.press("Enter")
        tab.wait_for_selector("#finished:visible")
        tab.once("dialog", lambda dialog: dialog.accept())
        tab.click("#steps button")
        tab.wait_for_selector("#unseen:checked")
        assert tab.inner_text("#status") == "Saved"
    direction, flight = (json.loads(save.output) for save in saved_quiz(tmp_path / "human.quiz.jsonl").saves.values())
    assert (direction, flight["answers"][0]["option_id"]) == (boxed(None, "B"), "Z")
