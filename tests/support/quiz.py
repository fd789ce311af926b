"""Shorthands for the tests of the quiz."""

from dualcog_tasks.pages.quiz.draw import draw_quiz


def quiz_of(data, *tasks, count=6, seed=0, name="human", **options):
    return draw_quiz({"data": str(data), "frames": 4} | options, tasks, count=count, seed=seed, name=name)


def boxed(box, letter="A"):
    return {"answer_option_id": letter, "bbox_xyxy_norm": box}


def flown(*events):
    return {"answers": [{"option_id": letter, "intervals_sec": intervals} for letter, intervals in events]}
