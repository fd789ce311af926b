"""Read the file of a person's quiz: a journal with the plan on its first line, and then a line for each answer."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, ValidationError, field_validator

from dualcog_tasks._io.documents import decode_json, text_and_encoding
from dualcog_tasks._io.journal import Journal
from dualcog_tasks._io.limits import MAX_FILE_DEPTH
from dualcog_tasks.analysis.runs.identities import of_settings
from dualcog_tasks.analysis.runs.part import Part, Response
from dualcog_tasks.datasets.quizzed import QUIZ_FORMAT
from dualcog_tasks.errors import InputError, Problems, field_problems
from dualcog_tasks.scorers.reply import Reply

SKIPPED = ""
"""The output of a skipped item. It is scored like a model's empty reply, so skipping cannot raise a score."""

_Record = TypeVar("_Record", bound=BaseModel)


class TaskPlan(BaseModel):
    """One task's items, and the settings that a host would record for it."""

    model_config = ConfigDict(strict=True, extra="allow")

    ids: list[str]
    format: int
    data: str
    digest: str = Field(min_length=1)
    difficulty: list[str]
    scene: list[str]


class Plan(BaseModel):
    """The first line of a quiz's file: who takes the quiz, and which items it asks."""

    model_config = ConfigDict(strict=True)

    quiz_id: str = Field(pattern=r"^\w+$")  # random, so that two people's files are never taken for one run
    name: str
    seed: int
    repeated_landmarks: int  # how many items have the landmark of an earlier one
    tasks: dict[str, TaskPlan]

    @property
    def ids(self) -> set[str]:
        return {item_id for of_task in self.tasks.values() for item_id in of_task.ids}

    @property
    def digests(self) -> dict[str, str]:
        return {task: of_task.digest for task, of_task in self.tasks.items()}


class Save(BaseModel):
    """One saved answer, or a skip. A later one for the same item replaces it."""

    model_config = ConfigDict(strict=True)

    id: str
    output: str
    seconds: Annotated[FiniteFloat, Field(ge=0)]  # on the item so far, earlier visits included
    saved_at: str

    @field_validator("output")
    @classmethod
    def _is_an_answer(cls, output: str) -> str:
        if output != SKIPPED and not isinstance(decode_json(output, MAX_FILE_DEPTH), dict):
            raise ValueError("is not a JSON object")
        return output


@dataclass(frozen=True, slots=True)
class SavedQuiz:
    """The contents of a quiz's file."""

    plan: Plan
    saves: dict[str, Save]  # the last one of each item


def is_quiz_file(path: Path) -> bool:
    """Whether the file's first record is the plan of a quiz."""
    if not path.is_file():  # a look into a pipe would eat its first rows
        return False
    with path.open("rb") as file:
        lines = text_and_encoding(file.read(16384))[0].splitlines()
    first = next((line for line in lines if line.lstrip().startswith("{")), "")
    return '"quiz_id"' in first and not re.search(r'"(?:output|raw_text)"', first, re.IGNORECASE)


def read_quiz(path: Path) -> SavedQuiz | None:
    """Return the plan and answers in a quiz's file, or None if the file is missing or empty."""
    records = Journal(path, QUIZ_FORMAT).read()
    if not records:
        return None
    plan = _validated(Plan, path, *records[0])
    asked, saves = plan.ids, {}
    problems = Problems()
    for number, record in records[1:]:
        with problems.collect():
            save = _validated(Save, path, number, record)
            if save.id not in asked:
                raise InputError(f"{path}, line {number}: {save.id!r} is not an item of this quiz")
            saves[save.id] = save
    problems.check()
    return SavedQuiz(plan, saves)


def _validated(model: type[_Record], path: Path, number: int, record: dict[str, Any]) -> _Record:
    try:
        return model.model_validate(record)
    except ValidationError as invalid:
        causes = "; ".join(field_problems(invalid.errors()))
        raise InputError(f"{path}, line {number}: is not a quiz's {model.__name__.lower()} ({causes})") from invalid


def read_quiz_parts(path: Path) -> list[Part[Response]]:
    """Return a quiz's answers as the parts of a run, one for each task.

    Items that the person has not reached are left out, so an unfinished quiz is not scored as wrong.
    """
    if not (saved := read_quiz(path)):
        return []
    plan, saves = saved.plan, saved.saves
    skipped = sum(save.output == SKIPPED for save in saves.values())
    facts = {"id": plan.quiz_id, "seed": plan.seed, "items": len(plan.ids), "done": len(saves), "skipped": skipped}
    warnings = [f"{path}: a quiz of {len(plan.ids)} items, drawn with seed {plan.seed}. The scores are of these alone."]
    if len(saves) < len(plan.ids):
        warnings.append(f"{path}: the quiz is unfinished; only the {len(saves)} item(s) done so far are scored.")
    if skipped:
        warnings.append(f"{path}: {skipped} skipped item(s) are scored as empty replies, which are wrong.")
    if plan.repeated_landmarks:
        warnings.append(f"{path}: {repeats_warning(plan)}")
    parts = []
    for task, of_task in plan.tasks.items():
        settings = of_task.model_dump(exclude={"ids"}) | {"task": task, "quiz": facts}
        # The responses name no model: the diagnostic reading would take a person called Gemini for one.
        done = [saves[item_id] for item_id in of_task.ids if item_id in saves]
        responses = [Response(save.id, Reply(save.output, latency_s=save.seconds)) for save in done]
        identity = of_settings(settings | {"quiz": None}, {"person": plan.name}, {})
        identity = replace(identity, where_known={**identity.where_known, "quiz:id": plan.quiz_id})
        parts.append(Part(path, responses, plan.name, settings, warnings=warnings, identity=identity))
    return parts


def repeats_warning(plan: Plan) -> str:
    """Return the warning that some of a quiz's items share a landmark."""
    return (
        f"{plan.repeated_landmarks} of the {len(plan.ids)} items show the landmark of an earlier one. "
        "A person can carry answers over, which a model cannot."
    )
