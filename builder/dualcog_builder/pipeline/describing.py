"""Ask a vision-language model, through Inspect AI, to label the landmarks that came without labels."""

import hashlib
import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import anyio
import json_repair
from inspect_ai.model import ChatMessageUser, ContentImage, ContentText, GenerateConfig, get_model
from PIL import Image
from pydantic import Field, ValidationError

from dualcog_builder.landmarks.decisions import Labels, review_folder
from dualcog_builder.landmarks.rendered import RenderedLandmark, marked_name
from dualcog_sim.scene import AUTHOR, CATEGORIES, MODEL
from dualcog_tasks._io.journal import Journal
from dualcog_tasks._io.progress import progress
from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.messages import File
from dualcog_tasks.scorers.thinking import split_thinking

logger = logging.getLogger(__name__)
FORMAT = 1
_LOG = "descriptions.jsonl"
LEAST_CONFIDENCE = 0.6
_CONFIG = GenerateConfig(temperature=0, max_tokens=2000, max_retries=3, timeout=300)
_UNKEYED_CONFIG = {"temperature": 0, "max_tokens": 2000}  # stored keys without settings were made with these
_LONGEST_REPLY = 20_000
_PROMPT = (
    "The pictures show one object from several sides, inside a red box. Say what it is, so that a drone pilot could "
    "pick it out from its neighbours. Reply with one JSON object that has these keys:\n"
    f'"category": one of {", ".join(CATEGORIES)};\n'
    '"kind": its general type in a word or two, with no brand or proper name;\n'
    '"description": a noun phrase of at most 20 words that gives its type, colours and shape. Do not mention the box, '
    "the pictures, or left and right;\n"
    '"confidence": a number from 0 to 1.'
)


class _ProposedLabels(Labels):
    confidence: float = Field(0, ge=0, le=1)


def check_model(name: str) -> None:
    """Make one trial call with a picture, so that a wrong name or key is refused before any long work."""
    try:
        anyio.run(_ask, name, [encode_image(Image.new("RGB", (64, 64), "grey"))])
    except Exception as error:  # each provider has its own
        raise InputError(f"--describe {name}: the trial call failed ({_cause(error)})") from error


def described(entries: Sequence[RenderedLandmark], model: str, out: Path) -> list[RenderedLandmark]:
    """Return the landmarks with the model's labels on those that their author did not label.

    Replies are stored beside the dataset, so that none is paid for twice.
    """
    journal, replies = Journal(review_folder(out) / _LOG, FORMAT), kept_replies(out)
    keys = {row: _key(model, entry) for row, entry in enumerate(entries) if entry.landmark.thing.labelled_by != AUTHOR}
    if not keys:
        logger.warning("--describe has nothing to do: every landmark came with its own description.")
    todo, failures = {key: entries[row] for row, key in keys.items() if key not in replies}, list[str]()

    async def describe(key: str, entry: RenderedLandmark, limit: anyio.Semaphore) -> None:
        try:
            async with limit:
                reply = await _ask(model, _pictures(entry))
        except Exception as error:  # each provider has its own
            failures.append(_cause(error))
        else:
            if reply.strip():  # an empty one is asked for again by the next build
                place = {"scene": entry.landmark.scene, "landmark": entry.landmark.id}
                journal.append({"key": key, "model": model, **place, "reply": reply})
            replies[key] = reply
        advance()

    async def describe_all() -> None:
        limit = anyio.Semaphore(32)  # bounds the pictures in memory; Inspect limits the connections
        async with anyio.create_task_group() as group:
            for key, entry in todo.items():
                group.start_soon(describe, key, entry, limit)

    with progress("Describing landmarks", len(keys), resumed=len(keys) - len(todo)) as advance:
        anyio.run(describe_all)
    if failures:
        problem = f"--describe {model}: {len(failures)} of {len(todo)} calls failed ({failures[0]})"
        raise InputError(f"{problem}. The other replies are kept: run the same command again to go on.")
    return [_labelled(entry, replies[keys[row]], model) if row in keys else entry for row, entry in enumerate(entries)]


def kept_replies(out: Path) -> dict[str, str]:
    """Return the replies that earlier builds stored, by their keys."""
    records = Journal(review_folder(out) / _LOG, FORMAT).read()
    return {str(record.get("key")): str(record.get("reply")) for _, record in records}


async def _ask(name: str, pictures: Sequence[bytes]) -> str:
    images = [ContentImage(image=File("image/jpeg", picture).data_url()) for picture in pictures]
    async with get_model(name, config=_CONFIG, memoize=False) as model:
        output = await model.generate([ChatMessageUser(content=[ContentText(text=_PROMPT), *images])])
    return output.completion[-_LONGEST_REPLY:]


def _pictures(entry: RenderedLandmark) -> tuple[bytes, ...]:
    sides = entry.landmark.sides
    return entry.files([marked_name(side) for side in sides[:: 1 + (len(sides) > 4)]])


def _key(model: str, entry: RenderedLandmark) -> str:
    """A hash of all that shapes a reply: the model, the prompt, the pictures and the sampling settings."""
    config = _CONFIG.model_dump(mode="json", exclude_none=True, exclude={"max_retries", "timeout"})
    settings = "" if config == _UNKEYED_CONFIG else json.dumps(config, sort_keys=True)
    return hashlib.sha256(b"".join([f"{model}{_PROMPT}{settings}".encode(), *_pictures(entry)])).hexdigest()[:24]


def _labelled(entry: RenderedLandmark, reply: str, model: str) -> RenderedLandmark:
    """Return the landmark with the labels in the reply, and with a `doubt` if they are unreadable or unsure."""
    answer = split_thinking(reply)[0]
    try:
        found = json_repair.loads(answer[answer.find("{") :])
        proposal = _ProposedLabels.model_validate(found[-1] if isinstance(found, list) and found else found)
    except (ValidationError, ValueError, RecursionError):
        return replace(entry, doubt="the model's reply could not be read")
    doubt = entry.doubt
    if proposal.category not in CATEGORIES:
        doubt = "the model named an unknown category"
    elif proposal.confidence < LEAST_CONFIDENCE:
        doubt = "the model was not confident"
    return replace(entry.with_thing(proposal.given_to(entry.landmark.thing, MODEL + model)), doubt=doubt)


def _cause(error: BaseException) -> str:
    """Return the provider's own error as one line. Inspect wraps it in one that quotes the whole request."""
    while error.__cause__ is not None and not hasattr(error, "status_code"):
        error = error.__cause__
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]
