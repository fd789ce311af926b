"""`dualcog import` and `dualcog push`."""

from pathlib import Path
from typing import Annotated

import typer

DATASET = Path("uav-dualcog")


def import_(
    source: Annotated[str, typer.Argument(help="A folder, a zip or tar archive, or `official` for the Hub's copy.")],
    out: Annotated[Path, typer.Option(help="The dataset's folder.")] = DATASET,
    task: Annotated[
        list[str] | None,
        typer.Option("--task", "--tasks", help="Only these tasks; repeat it or use commas. Others in --out are kept."),
    ] = None,
    revision: Annotated[str | None, typer.Option(help="Another revision of `official`.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a dataset of another origin.")] = False,
    full_size: Annotated[
        bool, typer.Option("--full-size", help="Keep the pictures at full size, for the option image_size.")
    ] = False,
) -> None:
    """Turn the official release into a Hugging Face dataset.

    Example: dualcog import official --task rel_position
    """
    from dualcog_tasks._io.files import naming_interruption

    tasks = [name.strip() for names in task or () for name in names.split(",")]
    with naming_interruption(out):
        from dualcog_tasks.datasets.importer import import_release

        card = import_release(source, out, tasks=tasks, revision=revision, overwrite=overwrite, full_size=full_size)
    kept = sum(shard.items for shard in card.shards if tasks and shard.task not in tasks)
    written = sum(shard.items for shard in card.shards) - kept
    beside = f", beside its {kept} of other tasks" if kept else ""
    print(f"Wrote {written} items to {out}{beside} (digest {card.digest}).")


def push(
    repo: Annotated[str, typer.Argument(help="The dataset's id on the Hub, as OWNER/NAME.")],
    data: Annotated[Path, typer.Option(help="The dataset's folder.")] = DATASET,
    public: Annotated[bool, typer.Option("--public", help="Make a new repository public, not private.")] = False,
) -> None:
    """Upload a dataset and its card to the Hugging Face Hub. Log in first with `hf auth login`.

    Example: dualcog push my-lab/uav-dualcog
    """
    from dualcog_tasks.datasets.push import push_dataset

    print(f"Uploaded {data} to {push_dataset(data, repo, public=public)}")
