"""ShareGPT-style JSON Lines with a folder of images, as LLaMA-Factory and ms-swift read them."""

import hashlib
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dualcog_tasks.errors import InputError
from dualcog_tasks.export.example import Example

_PLACEHOLDER = re.compile("<(?:image|video|audio|bbox|ref-object)>")
_DATASET_INFO = {
    "file_name": "dualcog.jsonl",
    "formatting": "sharegpt",
    "columns": {"messages": "messages", "images": "images"},
    "tags": {
        "role_tag": "role",
        "content_tag": "content",
        "system_tag": "system",
        "user_tag": "user",
        "assistant_tag": "assistant",
    },
}


def write(folder: Path, examples: Iterator[Example], record: dict[str, Any]) -> None:
    """Write dualcog.jsonl, its images, and the dataset_info.json that LLaMA-Factory needs."""
    with (folder / "dualcog.jsonl").open("w", encoding="utf-8") as lines:
        for example in examples:
            print(json.dumps(_row(folder, example)), file=lines)
    (folder / "dataset_info.json").write_text(json.dumps({"dualcog": _DATASET_INFO}, indent=2), encoding="utf-8")


def _row(folder: Path, example: Example) -> dict[str, Any]:
    request, (name, task, answer) = example.request, (example.columns[key] for key in ("id", "task", "answer"))
    if found := _PLACEHOLDER.search(
        " ".join([request.system, *(part for part in request.parts if isinstance(part, str))])
    ):
        raise InputError(f"item {name}: its prompt holds {found[0]}, which these trainers take for a placeholder")
    user = "".join(part if isinstance(part, str) else "<image>" for part in request.parts)
    texts = {"system": request.system, "user": user, "assistant": answer}
    return {
        "messages": [{"role": role, "content": text} for role, text in texts.items()],
        "images": [_stored(folder, file.content) for file in request.files()],
        "id": name,
        "task": task,
        "answer": answer,
    }


def _stored(folder: Path, jpeg: bytes) -> str:
    """Save an image and return its relative path.

    It is named by its hash, so items share it and it hints at nothing.
    """
    digest = hashlib.sha256(jpeg).hexdigest()
    name = f"images/{digest[:2]}/{digest[2:24]}.jpg"
    if not (folder / name).exists():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(jpeg)
    return name
