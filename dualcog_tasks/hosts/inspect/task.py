"""Compose an Inspect task from an evaluation."""

import logging
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import click
from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.scorer import Scorer

from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.rows import item_to_row, same_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.inspect.providers import check_model
from dualcog_tasks.hosts.inspect.refusal import refusing
from dualcog_tasks.hosts.inspect.setup import pose_question
from dualcog_tasks.hosts.inspect.stopping import Stopping
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.log_keys import DIGEST_KEY, ITEM_KEY

logger = logging.getLogger(__name__)


def build_task(name: str, options: Mapping[str, Any], log_media: object, scorer: Callable[[str], Scorer]) -> Task:
    """Check the options, the data and the model, and build the Inspect task `name`."""
    with refusing():
        if not isinstance(log_media, bool):
            raise InputError(f"log_media={log_media}: unknown value; choose from true, false")
        evaluation = Evaluation(name, options)
        digest = evaluation.settings["digest"]
        stopping = Stopping(
            "dualcog",
            evaluation.settings,
            partial(check_model, native_video=evaluation.sends_native_video),
            lambda metadata: same_data(metadata.get(DIGEST_KEY, digest), digest),
        )
        stopping.check_model()
    for warning in evaluation.warnings:
        logger.warning(warning)
    return Task(
        dataset=MemoryDataset(
            [_sample(item, evaluation.posed(item).prompt, digest) for item in evaluation.items],
            name="uav-dualcog",
            location=evaluation.settings["data"],
        ),
        setup=pose_question(evaluation, log_media or asked_to_log_images()),
        scorer=scorer(evaluation.options.box_format),
        # A failed request is a wrong answer. It neither stops the run nor leaves the denominator.
        fail_on_error=False,
        score_on_error=True,
        early_stopping=stopping,
        version=evaluation.spec.version,
        metadata={"dualcog": evaluation.settings},
    )


def _sample(item: Item, prompt: str, digest: str) -> Sample:
    # With the item in the log, `inspect score` needs no data. The prompt and answer are the sample's own fields.
    row = item_to_row(replace(item, question=replace(item.question, prompt="")))
    answer = row.pop("answer")
    del row["factors"]  # some tell of the answer, and a solver can read the metadata
    row |= {"open_ended": item.question.open_ended, "rotation": item.rotation}
    labels = {"scene": item.scene, "landmark": item.cluster, "difficulty": item.difficulty}
    return Sample(id=item.id, input=prompt, target=answer, metadata=labels | {ITEM_KEY: row, DIGEST_KEY: digest})


def asked_to_log_images() -> bool:
    """Whether the user typed --log-images. Inspect logs images by default, so only the command line can tell."""
    command = click.get_current_context(silent=True)
    if command is None or not command.params.get("log_images"):
        return False
    return command.get_parameter_source("log_images") != click.core.ParameterSource.DEFAULT
