"""A Hugging Face dataset in TRL's conversational form. Its configs `sft` and `grpo` share one set of files."""

import hashlib
import json
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import yaml
from datasets import Features, Image, List, Value

from dualcog_tasks.export.example import Example
from dualcog_tasks.run.messages import File

_TEXT = Value("string")
_MESSAGES = List({"role": _TEXT, "content": List({"type": _TEXT, "text": _TEXT})})
_COPIED = {
    **dict.fromkeys(("id", "task", "scene", "difficulty", "answer"), _TEXT),
    "options": List({"id": _TEXT, "label": _TEXT}),
}
_FEATURES = {"prompt": _MESSAGES, "completion": _MESSAGES, "images": List(Image()), **_COPIED}
_ROWS_PER_FILE, _ROWS_PER_GROUP = 1024, 16
_CARD = """
# dualcog training data

The {split} split of a dualcog dataset, for TRL. Load it with `datasets.load_dataset(FOLDER, "sft", split="train")`,
or `"grpo"` for the prompts alone. The licence of that dataset applies.
"""


def write(folder: Path, examples: Iterator[Example], record: dict[str, Any]) -> None:
    """Write the examples as Parquet files, with a card that defines the two configs."""
    schema, rows, paths = Features(_FEATURES).arrow_schema, map(_row, examples), list[str]()
    (folder / "data").mkdir()
    for first in rows:
        paths.append(f"data/train-{len(paths):05}.parquet")
        members = chain([first], islice(rows, _ROWS_PER_FILE - 1))
        with (
            (folder / paths[-1]).open("wb") as file,  # Arrow would spell the name in UTF-8, whatever the locale
            pq.ParquetWriter(file, schema, use_dictionary=False, write_statistics=False) as writer,
        ):
            while group := list(islice(members, _ROWS_PER_GROUP)):
                writer.write_table(pa.Table.from_pylist(group, schema))
    # The description is part of the key of the `datasets` cache, so new content is never served stale.
    stamp = hashlib.sha256(json.dumps(record).encode()).hexdigest()[:12]
    configs: list[dict[str, Any]] = [
        {"config_name": "sft", "default": True},
        {"config_name": "grpo", "columns": [column for column in _FEATURES if column != "completion"]},
    ]
    for config in configs:
        config |= {"description": stamp, "data_files": [{"split": "train", "path": list(paths)}]}
    front_matter = yaml.safe_dump({"configs": configs}, sort_keys=False)
    (folder / "README.md").write_text(f"---\n{front_matter}---\n{_CARD.format(**record)}", encoding="utf-8")


def _row(example: Example) -> dict[str, Any]:
    """Return an example's row. Prompt and completion are separate, so that TRL's loss covers the reply alone."""
    request, columns = example.request, example.columns
    return {
        "prompt": [_message("system", request.system), _message("user", *request.parts)],
        "completion": [_message("assistant", columns["answer"])],
        "images": [{"bytes": file.content, "path": None} for file in request.files()],
        **{name: columns[name] for name in _COPIED},
    }


def _message(role: str, *parts: str | File) -> dict[str, Any]:
    content = [{"type": "text", "text": part} if isinstance(part, str) else {"type": "image"} for part in parts]
    return {"role": role, "content": content}
