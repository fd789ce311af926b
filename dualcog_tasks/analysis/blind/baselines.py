"""The built-in models, which need no key and see no media."""

import json
from collections.abc import Sequence

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Item, Question
from dualcog_tasks.tasks import TASKS

BASELINES = ("random", "blind")


def baseline_replies(name: str, items: Sequence[Item]) -> dict[str, str]:
    """The replies of the baseline `name` to one task's items, by item id."""
    from dualcog_tasks.analysis.blind.guesses import (  # scikit-learn is slow to import
        blind_answers,
        random_answer,
    )

    answers = blind_answers(items) if name == "blind" else map(random_answer, items)
    return {item.id: _reply_text(item.question, answer) for item, answer in zip(items, answers, strict=True)}


def _reply_text(question: Question, answer: Answer) -> str:
    return json.dumps(TASKS[question.task].in_words(question, answer)) if question.open_ended else answer.to_text()
