"""`dualcog build`."""

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from dualcog_builder.settings import QualityName, RecipeName, Settings
from dualcog_tasks.data.commands import DATASET
from dualcog_tasks.errors import InputError


def build(
    out: Annotated[Path, typer.Option(help="The dataset's folder.")] = DATASET,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same items.")] = 0,
    landmarks: Annotated[int, typer.Option(min=1, help="In the test split. Each gives 12 items.")] = 32,
    train_landmarks: Annotated[int, typer.Option(min=0, help="In a train split, from other scenes.")] = 0,
    recipe: Annotated[
        RecipeName, typer.Option(help="`balanced` leaves nothing to a guesser; `paper` follows the official rules.")
    ] = "balanced",
    quality: Annotated[QualityName, typer.Option(help="`small` has fewer pixels and far smaller files.")] = "standard",
    workers: Annotated[int | None, typer.Option(min=1, help="Processes; by default one for each core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a dataset of another origin.")] = False,
) -> None:
    """Make a new dataset from procedural worlds. After an interruption, run it again to go on.

    Example: dualcog build --seed 7 --landmarks 64
    """
    if not (find_spec("numba") and find_spec("distributed")):
        raise InputError('`dualcog build` needs the sim extra. In the clone, run: pip install ".[sim]"')
    if workers and scheduler:
        raise InputError("--workers and --scheduler exclude each other: a cluster has its own workers")
    from dualcog_builder import pipeline
    from dualcog_builder.workers import cluster_workers, local_workers, usable_cores

    pool = cluster_workers(scheduler) if scheduler else local_workers(workers or usable_cores())
    sizes = {"test": landmarks, "train": train_landmarks}
    card = pipeline.build(out, Settings(seed, recipe, quality), sizes, pool, overwrite=overwrite)
    dropped, kept = card.origin.details["dropped"], sum(card.origin.details["landmarks"].values())
    print(f"Kept {kept} candidates and dropped {sum(dropped.values())}{':' if dropped else '.'}")
    for reason, count in dropped.items():
        print(f"  {count} because {reason}")
    print(f"Wrote {sum(shard.items for shard in card.shards)} items to {out} (digest {card.digest}).")
