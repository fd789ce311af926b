"""The sighted baselines and their part in the audit, on drawn pictures of blocks on grass."""

import io
import json
import random
from dataclasses import replace

import numpy as np
import pytest
from inspect_ai import eval as inspect_eval
from PIL import Image, ImageDraw

from dualcog_tasks.analysis.audit.auditing import audit_data, load_for_audit
from dualcog_tasks.analysis.baselines.models import baseline_replies
from dualcog_tasks.analysis.baselines.sighted.pixels import red_box
from dualcog_tasks.analysis.terminal import print_audit
from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.frames import Frame
from dualcog_tasks.data.item import Item, Media, Question, lettered
from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.datasets.card import Origin
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.image.base import ImageFacts
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.messages import build_request
from dualcog_tasks.scorers.overlap import box_iou
from dualcog_tasks.tasks import TASKS
from tests.support.release import write_release

PAINTS = [(40, 70, 220), (235, 130, 20), (150, 40, 190), (240, 220, 40)]
SIDES = ("Left", "Front", "Right")
MARKED = (0.4, 0.4, 0.6, 0.6)
DUSK, NIGHT = (1.0, 0.8, 0.65), (0.5, 0.5, 0.6)


def picture(*blocks, outline=None, light=(1, 1, 1), size=(160, 120)):
    image = Image.new("RGB", size, (110, 150, 90))
    draw = ImageDraw.Draw(image)
    for paint, box in blocks:
        draw.rectangle([value * size[n % 2] for n, value in enumerate(box)], fill=paint)
    if outline:
        draw.rectangle([value * size[n % 2] for n, value in enumerate(outline)], outline=(255, 0, 0), width=2)
    return encode_image(Image.fromarray((np.asarray(image) * light).astype(np.uint8)))


def reference(paint):
    return picture((paint, MARKED), outline=(0.38, 0.37, 0.62, 0.63))


def block(side, top):
    return (0.08 + 0.35 * side, top, 0.22 + 0.35 * side, top + 0.2)


def numbered(number, question, answer):
    """An item of one of two landmarks, since every further fold takes time."""
    return Item(f"item{number}", question, answer, landmark=str(number // 2 % 2), difficulty="4way")


def directions(count, *, rivals=True):
    """Items whose block stands left, ahead or right, and their media. Rivals in other colours take the other places."""
    rng, items, media = random.Random(0), [], {}
    question = TASKS["landmark_direction"].question(ImageFacts("block", "Back", SIDES, "4way", 72))
    for number in range(count):
        paints, side = rng.sample(PAINTS, 3), number % 3
        blocks = [(paint, block(place, rng.uniform(0.2, 0.6))) for place, paint in enumerate(paints)]
        query = picture(*(blocks if rivals else [blocks[side]]), light=rng.choice([(1, 1, 1), DUSK, NIGHT]))
        items.append(numbered(number, question, Answer(("ABC"[side],), blocks[side][1])))
        media[items[-1].id] = Media((reference(paints[side]), query))
    return items, media


def answers(name, items, media, frames=None):
    replies = baseline_replies(name, items, lambda i: build_request(i.question, media[i.id], (frames or {}).get(i.id)))
    return [Answer.from_text(replies[item.id]) for item in items]


def grounded(items, given):
    return np.mean([TASKS[i.task].grounded(answer=a, gold=i.answer) for i, a in zip(items, given, strict=True)])


@pytest.mark.parametrize("paint", [(40, 70, 220), (200, 40, 35)])
@pytest.mark.parametrize("box", [(0.3, 0.2, 0.5, 0.7), (0, 0.5, 0.3, 0.99)])
def test_the_red_box_is_found_beside_and_around_red_things(paint, box):
    jpeg = picture((paint, box), ((220, 30, 30), (0.45, 0.6, 0.9, 0.8)), outline=box, size=(640, 480))
    assert box_iou(red_box(Image.open(io.BytesIO(jpeg))), box) > 0.9
    assert red_box(Image.open(io.BytesIO(picture((PAINTS[0], box))))) is None


def test_colour_tells_the_landmark_from_others_in_any_light_and_learns_only_from_other_landmarks():
    items, media = directions(18)
    before = answers("colour", items, media)
    assert grounded(items, before) > 0.9
    items[0] = replace(items[0], answer=Answer(("C",), (0.7, 0.1, 0.9, 0.2)))
    assert answers("colour", items, media)[0] == before[0]


@pytest.mark.parametrize("name", ["colour", "salient"])
def test_with_nothing_to_learn_from_a_rule_of_thumb_answers(name):
    items, media = directions(3, rivals=False)
    assert [grounded([item], answers(name, [item], media)) for item in items] == [1, 1, 1]


def test_the_chosen_picture_is_the_one_with_the_landmarks_colour():
    question = TASKS["future_view"].question(ImageFacts("block", "Back", SIDES, "4way", 72, clockwise_deg=90))
    items, media = [], {}
    for number in range(12):
        paints, right = PAINTS[number % 2 :][:3], number % 3
        items.append(numbered(number, question, Answer(("ABC"[right],), block(right, 0.4))))
        candidates = [picture((paint, block(place, 0.4))) for place, paint in enumerate(paints)]
        media[items[-1].id] = Media((reference(paints[right]), *candidates))
    assert grounded(items, answers("colour", items, media)) == 1


def test_sightings_are_the_runs_of_frames_that_hold_the_landmarks_colour():
    items, media, frames = [], {}, {}
    for number, runs in enumerate([(), ((2, 5),), ((0, 2), (5, 7)), ((0, 7),), ((1, 3), (6, 7)), ((4, 7),)] * 2):
        own, other = PAINTS[number % 4], PAINTS[(number + 1) % 4]
        items.append(numbered(number, Question("visibility", duration_s=7), Answer(count=len(runs), intervals=runs)))
        shown = [own if any(start <= time <= end for start, end in runs) else other for time in range(8)]
        frames[items[-1].id] = [Frame(time, picture((paint, block(time % 3, 0.4)))) for time, paint in enumerate(shown)]
        media[items[-1].id] = Media((reference(own),))
    assert grounded(items, answers("colour", items, media, frames)) == 1


def test_a_manoeuvre_is_told_by_how_the_landmark_moves_and_timed_by_when():
    question = Question("flight_behavior", options=lettered(["slide left", "slide right"]), duration_s=9)
    items, media, frames = [], {}, {}
    for number in range(20):
        way, start = number % 2, number % 5
        xs = [0.42 + 0.07 * (2 * way - 1) * np.clip(time - start, 0, 5) for time in range(10)]
        items.append(numbered(number, question, Answer(events=(Event("AB"[way], ((start, start + 5),)),))))
        frames[items[-1].id] = [Frame(t, picture((PAINTS[0], (x, 0.4, x + 0.15, 0.6)))) for t, x in enumerate(xs)]
        media[items[-1].id] = Media((reference(PAINTS[0]),))
    assert grounded(items, answers("colour", items, media, frames)) == 1


@pytest.mark.parametrize("task", ["future_view", "visibility"])
def test_without_pictures_they_give_the_blind_answers(dataset, task):
    run = Evaluation(task, {"data": str(dataset), "probe": "blind"})
    assert baseline_replies("colour", run.items, run.request) == baseline_replies("blind", run.items)


@pytest.mark.parametrize(("task", "options"), [("visibility", {"video": "native"}), ("visibility", {"frames": 1})])
def test_they_answer_whatever_form_a_clip_is_sent_in(dataset, task, options):
    run = Evaluation(task, {"data": str(dataset), **options})
    replies = baseline_replies("salient", run.items, run.request).values()
    assert [bool(json.loads(reply)) for reply in replies] == [True] * 4


@pytest.mark.xdist_group("lmms")
@pytest.mark.parametrize(
    ("task", "model", "probe"), [("future_view", "colour", "shuffled"), ("landmark_direction", "salient", "open")]
)
def test_they_score_alike_in_both_hosts(in_lmms, dataset, tmp_path, task, model, probe):
    here, options = in_lmms(task, f"dualcog_{model}", options={"probe": probe}, limit=None), {"probe": probe}
    options["data"] = str(dataset)
    (log,) = inspect_eval(
        f"dualcog_tasks/{task}", f"dualcog/{model}", task_args=options, log_dir=str(tmp_path), display="none"
    )
    there = {name: metric.value for name, metric in log.results.scores[0].metrics.items()}
    assert there == {name: here[name] for name in there}
    assert (there["failed"], there["unparsed"]) == (0, 0)
    assert there["consistency" if probe == "shuffled" else "grounded"] == 1


def test_the_audit_reports_the_baseline_that_finds_the_landmark(tmp_path):
    items, media = directions(24)
    items = [with_media_facts(item, media[item.id]) for item in items]
    write_dataset(tmp_path / "data", {"test": items}, lambda item: media[item.id], Origin("import", "drawings"))
    audit = audit_data(*load_for_audit(str(tmp_path / "data")))
    findings = "\n".join(audit["findings"])
    assert (
        audit["sighted"]
        and "'dualcog/colour' scores acc" in findings
        and "'dualcog/salient' scores acc" not in findings
    )
    assert set(audit["tasks"]["landmark_direction"]["strategies"]["dualcog/salient"]) == {"acc", "bbox50", "grounded"}
    assert load_for_audit(str(tmp_path / "data"), blind=True)[1] == "--blind was given"


def test_the_audit_looks_at_a_release_and_says_so_if_it_cannot(pristine_release, tmp_path, capsys):
    data, unseen = load_for_audit(str(pristine_release))
    assert not unseen and data.media(data.items[0]).images
    print_audit(audit_data(*load_for_audit(str(write_release(tmp_path, landmarks=1, media=False)))))
    printed = capsys.readouterr().out
    assert "sighted baselines were not run" in printed and "missing" in printed and "dualcog/colour" not in printed
    assert not audit_data(load_data(str(tmp_path), ["visibility"], media=False))["sighted"]
