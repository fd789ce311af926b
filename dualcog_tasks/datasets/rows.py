"""The schema of a dataset: convert items to rows and back, and compute the digests that identify them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import replace
from sys import float_info
from typing import Any

import pyarrow as pa
from pydantic import ConfigDict, TypeAdapter, ValidationError

from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import Factors, Item, Media, Option, Question
from dualcog_tasks.data.pictures import image_size
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS

MEDIA_COLUMNS = ["images", "video"]
_LABELS = ("id", "scene", "landmark", "category", "difficulty", "pair")
_IN_ORDER = json.JSONEncoder(sort_keys=True)
_FACTORS = TypeAdapter(dict[str, bool | int | float | str], config=ConfigDict(strict=True))


def arrow_schema() -> pa.Schema:
    """Return the schema of the Parquet files, with the metadata by which `datasets` decodes images."""
    from datasets import Features, Image, List, Value, Video  # slow to import, and only writing needs it

    text = Value("string")
    features = {
        **dict.fromkeys(("id", "task", "scene", "landmark", "category", "difficulty", "pair"), text),
        "system_prompt": text,
        "prompt": text,
        "images": List(Image()),
        "video": Video(decode=False),  # decoding would need torch
        "duration_s": Value("float64"),
        "options": List({"id": text, "label": text}),
        "answer": text,
        "reference_box": List(Value("float64")),
        "image_sizes": List(List(Value("int32"))),
        "media_sha256": text,
        "video_sha256": text,
        "factors": text,
    }
    return Features(features).arrow_schema


def media_sha256(media: Media) -> str:
    """Return one checksum over an item's images and clip."""
    files = [*media.images, media.video or b""]
    return hashlib.sha256(b"".join(hashlib.sha256(file).digest() for file in files)).hexdigest()


def with_media_facts(item: Item, media: Media) -> Item:
    """Return the item with its images' sizes and its media's checksums filled in."""
    question = replace(item.question, image_sizes=tuple(map(image_size, media.images)))
    video_sha256 = hashlib.sha256(media.video).hexdigest() if media.video else ""
    return replace(item, question=question, media_sha256=media_sha256(media), video_sha256=video_sha256)


def item_to_row(item: Item) -> dict[str, Any]:
    """Return an item's columns, all but the media."""
    return _question_and_answer(item) | {
        "image_sizes": [list(size) for size in item.question.image_sizes],
        "media_sha256": item.media_sha256,
        "video_sha256": item.video_sha256,
        "factors": _factors_to_text(item),
    }


def _question_and_answer(item: Item) -> dict[str, Any]:
    """Return the columns that the first half of a digest is made of."""
    question = item.question
    return {
        **{name: getattr(item, name) for name in ("task", *_LABELS)},
        "system_prompt": question.system_prompt,
        "prompt": question.prompt,
        "duration_s": question.duration_s,
        "options": [{"id": option.id, "label": option.label} for option in question.options],
        "answer": item.answer.to_text(),
        "reference_box": list(item.reference_box) if item.reference_box else None,
    }


def item_from_row(row: dict[str, Any]) -> Item:
    """Return the item of a dataset's row, or raise an InputError if the row is not valid."""
    try:
        question = Question(
            task=TASKS[row["task"]].name,
            system_prompt=row["system_prompt"],
            prompt=row["prompt"],
            options=tuple(Option(option["id"], option["label"]) for option in row["options"]),
            image_sizes=tuple((width, height) for width, height in row["image_sizes"]),
            duration_s=row["duration_s"],
        )
        box = row["reference_box"]
        return Item(
            question=question,
            answer=Answer.from_text(row["answer"]),
            reference_box=(box[0], box[1], box[2], box[3]) if box else None,
            media_sha256=row["media_sha256"],
            video_sha256=row.get("video_sha256", ""),  # it only speeds up a look-up, and early datasets lack it
            factors=_factors_from_text(row.get("factors"), row["id"]),  # early datasets lack the column
            **{name: row[name] for name in _LABELS},
        )
    except (KeyError, TypeError, ValueError, IndexError, AttributeError) as error:
        raise InputError(f"not a valid item ({type(error).__name__}: {error})") from error


def _factors_to_text(item: Item) -> str:
    """Return an item's factors as JSON text. Values that could not be read back are refused."""
    text = json.dumps(dict(item.factors), default=lambda value: value.item())  # numpy's scalars
    _factors_from_text(text, item.id)
    return text


def _factors_from_text(text: str | None, item_id: str) -> Factors:
    """Return the factors in a row's JSON text, or raise an InputError that names the item."""
    if text is None or text == "{}":
        return {}
    try:
        factors = _FACTORS.validate_json(text)
        unfit = [
            name for name, value in factors.items() if not (isinstance(value, str) or abs(value) <= float_info.max)
        ]
    except ValidationError as error:
        problem = error.errors()[0]
        if not problem["loc"]:
            raise InputError(f"the factors of {item_id} are not a JSON object ({problem['msg']})") from error
        unfit = [str(problem["loc"][0])]
    if unfit:
        raise InputError(f"the factor {unfit[0]!r} of {item_id} is not a finite number, a text, true or false")
    return factors


def media_to_row(media: Media) -> dict[str, Any]:
    # No paths: the official file names give away the camera's yaw.
    video = {"bytes": media.video, "path": None} if media.video else None
    return {"images": [{"bytes": image, "path": None} for image in media.images], "video": video}


def media_from_row(row: dict[str, Any]) -> Media:
    images = tuple(image["bytes"] or b"" for image in row["images"] or ())
    return Media(images, row["video"]["bytes"] if row.get("video") else None)


def digest(items: Iterable[Item]) -> str:
    """Return the digest that identifies these items, as `<hash of questions and answers>-<hash of media>`.

    Items that were loaded without their media give the first half alone. Factors change no score, and are left out.
    """
    texts, media, has_media = hashlib.sha256(), hashlib.sha256(), True
    for item in sorted(items, key=lambda item: item.id):
        has_media &= bool(item.media_sha256)
        media.update(item.media_sha256.encode())
        texts.update(_IN_ORDER.encode(_question_and_answer(item)).encode())
    return texts.hexdigest()[:12] + (f"-{media.hexdigest()[:8]}" if has_media else "")


def same_data(digest_a: str, digest_b: str) -> bool:
    """Whether two digests identify the same items. One without the media's half matches on the first half."""
    return digest_a.startswith(digest_b) or digest_b.startswith(digest_a)
