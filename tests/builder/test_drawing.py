"""Landmarks that a person draws in photos, in `dualcog review`."""

import numpy as np
import pytest

from dualcog_builder.footage import outlining, segmenting
from dualcog_builder.footage.labelling import label_footage
from dualcog_builder.footage.reading import read_footage
from dualcog_builder.landmark_file import read_landmarks
from dualcog_builder.review.drawing import drawing_app
from dualcog_sim.footage.blob import Blob
from dualcog_sim.footage.shapes import unhidden_share
from dualcog_sim.geometry import OrientedBox, wrapped_deg, yaw_pitch_deg
from dualcog_sim.places.source import NamedLandmark, Source
from dualcog_tasks.scorers.overlap import box_iou
from tests.support.footage import orbit, town, write_footage
from tests.support.pages import chromium, client, serving, visiting

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def true(tmp_path):
    return write_footage(tmp_path / "park", orbit(size=(480, 360), roll_deg=8.0))


def true_box(true, number):
    return town().sight(list(true.cameras.values())[number], true.things[0]).box


def test_two_boxes_drawn_in_a_browser_appear_in_all_photos_and_can_be_dropped(true):
    def draw(number):
        tab.click(f"#photos button >> nth={number}")
        tab.locator("#photo img").evaluate("image => image.decode()")
        place, (x1, y1, x2, y2) = tab.locator("#photo img").bounding_box(), true_box(true, number)
        for x, y, act in ((x2, y2, tab.mouse.down), (x1, y1, tab.mouse.up)):
            tab.mouse.move(place["x"] + x * place["width"], place["y"] + y * place["height"])
            act()

    shown = []
    with (
        serving("review", true.folder, "--no-open") as served,
        chromium() as browser,
        visiting(browser, served.url) as tab,
    ):
        # Leaving a field redraws the page while the button is held down, which must not lose the click.
        for text, target in (("shop", "#photos button >> nth=2"), ("shed", "text=Zoom"), (MARKUP, "text=Zoom")):
            tab.fill("[name=name]", text)
            tab.click(target, delay=100)
            shown.append((tab.inner_text("#tools strong"), tab.locator("#photo.zoomed").count()))
        assert shown == [("photo_02.jpg", 0), ("photo_02.jpg", 1), ("photo_02.jpg", 0)]
        draw(0)
        tab.wait_for_selector("text=one more photo")
        draw(5)
        tab.wait_for_selector("text=It is in 8 photos")
        assert tab.locator("#photos .box").count() == 8
        tab.click("text=Shows its front")
        tab.keyboard.press("ArrowLeft")
        tab.click("text=Drop this view")
        tab.wait_for_selector("text=It is in 7 photos")
        tab.reload()
        tab.wait_for_selector("#photos .dropped")
        assert tab.inner_text("#landmarks [aria-current]") == MARKUP
    landmarks = read_landmarks(true.folder / "landmarks.yaml")
    labelled = label_footage(Source(true.folder, landmarks=landmarks), "park")
    (thing,), boxes = (
        labelled.scene.things,
        {one.photo.name: outlining.stored_box(one) for one in labelled.subjects[0].outlines},
    )
    assert list(boxes) == [name for name in true.cameras if name != "photo_04.jpg"]
    assert all(
        box_iou(tuple(box / (480, 360, 480, 360)), true_box(true, int(name[6:8]))) > 0.7 for name, box in boxes.items()
    )
    towards_deg = yaw_pitch_deg(np.subtract(true.cameras["photo_05.jpg"].position, thing.box.center))[0]
    assert (abs(wrapped_deg(thing.facing_deg - towards_deg)) < 2, thing.front_guessed) == (True, False)


def test_saving_keeps_the_rest_of_the_file_and_refuses_what_cannot_be_built(true):
    own = "# my notes\n- Name: hut  # by the gate\n  centre_m: [0, 0, 3]\n  size_m: [9, 9, 6]\n"
    (file := true.folder / "landmarks.yaml").write_text(own)
    page = client(drawing_app(read_footage(Source(true.folder)), file))
    boxes = {0: true_box(true, 0), 7: true_box(true, 7)}
    for change, cause in (
        ({"name": "HUT"}, "another landmark is called"),
        ({"boxes": boxes | {7: (0.01, 0.01, 0.05, 0.05)}}, "do not show one object"),
        ({"boxes": {0: boxes[0]}}, "in two photos"),
        ({"boxes": boxes | {99: None}}, "no such photo"),
    ):
        assert cause in page.post("/api/landmark", json={"name": "shop", "boxes": boxes} | change).json()["error"]
    assert file.read_text() == own
    page.post("/api/landmark", json={"name": "shop", "boxes": boxes}).raise_for_status()
    page.post("/api/landmark", json={"name": "shed", "saved_as": "hut", "boxes": {2: None}}).raise_for_status()
    shed, shop = read_landmarks(file)
    assert (shed.name, shed.size_m, shed.boxes, len(shop.boxes)) == ("shed", (9, 9, 6), (("photo_02.jpg", None),), 2)
    assert ("# my notes" in file.read_text(), "# by the gate" in file.read_text()) == (True, True)
    page.post("/api/removal", json={"name": "", "saved_as": "shed"})
    assert read_landmarks(file) == (shop,)


def test_a_photo_on_its_side_is_shown_upright_and_stored_as_it_is(tmp_path):
    true = write_footage(tmp_path / "park", orbit(roll_deg=90.0))  # the first photo is rolled by a quarter turn
    file, level = true.folder / "landmarks.yaml", orbit(size=(240, 320))[0]
    page = client(drawing_app(read_footage(Source(true.folder)), file))
    x, y = (level.project(np.add(true.things[0].box.center, (0, 0, 9)))[0] - (120, 160)) * 4 / 3 / (240, 320) + 0.5
    file.write_text(
        f"- name: top\n  centre_m: {np.add(true.things[0].box.center, (0, 0, 9)).tolist()}\n  size_m: [6, 6, 6]\n"
    )
    x1, y1, x2, y2 = page.get("/api/landmark?name=top").json()["views"]["0"]["box"]
    assert ((x1 + x2) / 2, (y1 + y2) / 2) == pytest.approx((x, y), abs=0.01)
    assert y < 0.45


def test_points_in_front_of_a_landmark_hide_it_and_those_behind_do_not():
    box = OrientedBox((0, 0, 5), (10, 10, 10), 0)
    wall = np.mgrid[20:21, -10:10:0.5, 0:20:0.5].reshape(3, -1).T
    shares = [unhidden_share(np.array([x, 0, 12.0]), Blob(box).surface(), box, wall) for x in (60, -60)]
    assert (shares[0] < 0.1, shares[1]) == (True, 1)


def test_a_segmenters_masks_tighten_a_loose_box_and_a_wrong_mask_drops_its_view(true, monkeypatch):
    thing, footage, asked = true.things[0], read_footage(Source(true.folder)), []

    def seen(photo, camera):
        asked.append(camera)
        return segmenting.Image.new("RGB", (camera.width, camera.height))

    def mask(model, picture, box):
        is_wrong = asked[-1].position == footage.photos[3].camera.position
        return np.roll(town().instance_ids(asked[-1]) == thing.instance_id, 150 * is_wrong, 0)

    monkeypatch.setattr(segmenting, "level_view", seen)
    monkeypatch.setattr(segmenting, "_mask", mask)
    loose = NamedLandmark(
        "shop", "", "building", thing.box.center, tuple(np.multiply(thing.box.size, 1.35)), thing.facing_deg
    )
    found = outlining.outlined(loose, footage, "exact")
    boxes = {
        int(one.photo.name[6:8]): outlining.stored_box(one) / (480, 360, 480, 360) for one in found.subject.outlines
    }
    assert sorted(boxes) == [0, 1, 2, 4, 5, 6, 7]
    assert all(box_iou(tuple(box), true_box(true, number)) > 0.9 for number, box in boxes.items())
