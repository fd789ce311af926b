"""Shorthands for the tests of the quiz."""

import shutil

import pytest

from dualcog_tasks.pages.quiz.draw import draw_quiz
from tests.support.release import edit_manifest


@pytest.fixture(autouse=True)
def without_notes(dataset):
    """Take a test's quizzes out of the shared dataset again, as other tests copy it."""
    yield
    shutil.rmtree(dataset / ".quizzes", ignore_errors=True)


def quiz_of(data, *tasks, count=6, seed=0, name="human", began=None, **options):
    options = {"data": str(data), "frames": 4} | options
    return draw_quiz(options, tasks, count=count, seed=seed, name=name, began=began)


def move_the_right_answers(release):
    """Make the next letter right in each image item of a release. The ids stay."""

    def move(rows):
        for row in rows:
            letter = "BCDA"["ABCD".index(row["answer_option_id"])]
            row.update(answer_option_id=letter, answer_option_ids=[letter])

    edit_manifest(release, "image", move)


def boxed(box, letter="A"):
    return {"answer_option_id": letter, "bbox_xyxy_norm": box}


def flown(*events):
    return {"answers": [{"option_id": letter, "intervals_sec": intervals} for letter, intervals in events]}
