"""Write and read the dataset card, README.md. It lists the data files, so replacing it switches the whole dataset."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml
from pydantic import TypeAdapter

from dualcog_tasks._io.documents import YAML_ERRORS, located, read_limited, text_and_encoding, yaml_reader
from dualcog_tasks._io.limits import MAX_CARD_BYTES
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS

FORMAT_VERSION = 3
CARD = "README.md"


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a dataset came from: an import of a release, or a build."""

    kind: str  # names the card's template
    source: str
    details: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Shard:
    """The items of one task and split in one Parquet file. From format 2 on, the file may hold other tasks too."""

    path: str
    task: str
    split: str
    items: int


@dataclass(frozen=True, slots=True)
class Card:
    """The facts that a dataset's card holds in its front matter."""

    origin: Origin
    digest: str
    scenes: tuple[str, ...]
    shards: tuple[Shard, ...]
    tables: tuple[str, ...] = ()  # files that are no items, such as a build's landmarks
    full_size: bool = False  # some images are larger than the protocol sends them; from format 3 on

    @property
    def paths(self) -> list[str]:
        """The paths of all the dataset's data files, relative to its folder."""
        return [*dict.fromkeys(shard.path for shard in self.shards), *self.tables]

    @property
    def shares_files(self) -> bool:
        """Whether any data file holds more than one task."""
        return len({shard.path for shard in self.shards}) < len(self.shards)


_CARD_TYPE = TypeAdapter(Card)
_LICENCES = {"import": "cc-by-4.0", "build": "mit"}


def card_body(
    origin: Origin, counts: dict[str, int], scenes: int, digest: str | None, tables: Sequence[str] = ()
) -> str:
    """Return the Markdown of a card, from the template for its origin. `counts` has the items of each task."""
    from jinja2 import Environment, PackageLoader, StrictUndefined  # reading a card does not need it

    loader = PackageLoader("dualcog_tasks.datasets", "cards")
    templates = Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True)
    template = templates.get_template(f"{origin.kind}.md.jinja")
    return template.render(origin=origin, tasks=TASKS, counts=counts, scenes=scenes, digest=digest, tables=tables)


def front_matter(origin: Origin, **more: Any) -> str:
    """Return the YAML block that opens a card, with the fields of the Hub and those of `more`."""
    fields = {
        "pretty_name": "UAV-DualCog" if origin.kind == "import" else "A dualcog build",
        "license": "other" if origin.details.get("places") or origin.details.get("assets") else _LICENCES[origin.kind],
        "language": ["en"],
        "task_categories": ["visual-question-answering", "video-text-to-text"],
        "tags": ["uav", "spatial-reasoning", "benchmark"],
        **more,
    }
    return f"---\n{yaml.safe_dump(fields, sort_keys=False, allow_unicode=True)}---\n\n"


def render_card(card: Card) -> str:
    """Return the whole README.md, with one `datasets` config for each task and one for all."""
    tasks = [task for task in TASKS if any(shard.task == task for shard in card.shards)]
    configs = [_config(card, "all", tasks) | {"default": True}, *(_config(card, task, [task]) for task in tasks)]
    # The lowest that will do, so that older releases can read it.
    version = 3 if card.full_size else 2 if card.shares_files else 1
    unset = set() if card.full_size else {"full_size"}
    facts = {"format": version, **_CARD_TYPE.dump_python(card, mode="json", exclude=unset)}
    counts = {task: sum(shard.items for shard in card.shards if shard.task == task) for task in tasks}
    body = card_body(card.origin, counts, len(card.scenes), card.digest, card.tables)
    return front_matter(card.origin, configs=configs, dualcog=facts) + body


def _config(card: Card, name: str, tasks: list[str]) -> dict[str, Any]:
    """Return the `datasets` config `name`, which lists the data files of `tasks` by split."""
    splits: dict[str, list[str]] = {}
    for shard in card.shards:
        if shard.task in tasks:
            splits.setdefault(shard.split, []).append(shard.path)
    # The description is part of the key of the `datasets` cache, so new content is never served stale.
    files = [{"split": split, "path": list(dict.fromkeys(paths))} for split, paths in splits.items()]
    code = f", code {card.origin.details['code']}" if "code" in card.origin.details else ""  # factors have no digest
    config: dict[str, Any] = {"config_name": name, "description": f"digest {card.digest}{code}", "data_files": files}
    if any(shard.task not in tasks and shard.path in splits.get(shard.split, ()) for shard in card.shards):
        config["filters"] = [["task", "in", tasks]]
    return config


def read_card(folder: Path) -> Card | None:
    """Return the card of the dualcog dataset in `folder`, or None if it holds none. A broken card is refused."""
    path = folder / CARD
    with located(path):
        content = read_limited(path, MAX_CARD_BYTES, "a dataset card") if path.is_file() else b""
    text = re.sub(r"\r\n?", "\n", text_and_encoding(content)[0]).lstrip()
    if not text.startswith("---") or "\ndualcog:" not in text:
        return None
    try:
        facts = yaml_reader(from_pyyaml=True).load(text[3:].partition("\n---")[0])["dualcog"]
        if facts["format"] > FORMAT_VERSION:
            raise InputError(f"{path}: dataset format {facts['format']} is newer than this dualcog; upgrade it")
        card = _CARD_TYPE.validate_python(facts)
    except YAML_ERRORS as error:
        raise InputError(f"{path}: its front matter is broken ({' '.join(str(error).split())})") from error
    for name in card.paths:
        if Path(name).is_absolute() or ".." in Path(name).parts:
            raise InputError(f"{path}: the data file {name} lies outside the dataset")
    return card
