"""The commands `dualcog build` and `dualcog review`. Each imports its work when it runs, so that help is quick."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from dualcog_sim.places.source import UNITS_M, Source, Up, parse_crop, parse_units
from dualcog_tasks._io.files import naming_interruption
from dualcog_tasks.datasets.commands import DATASET
from dualcog_tasks.errors import InputError, require_sim
from dualcog_tasks.pages.commands import OpenBrowser, Port


def build(
    out: Annotated[Path, typer.Option(help="The dataset's folder.")] = DATASET,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same items.")] = 0,
    landmarks: Annotated[int, typer.Option(min=0, help="In the test split. Each gives 12 items.")] = 32,
    train_landmarks: Annotated[int, typer.Option(min=0, help="In a train split, from other scenes.")] = 0,
    recipe: Annotated[
        str,
        typer.Option(
            metavar="NAME|FILE",
            help="`hard` needs spatial reasoning; `balanced` needs only looking; `paper` follows the official rules. "
            "A YAML file changes the ranges of one of them.",
        ),
    ] = "balanced",
    quality: Annotated[
        Literal["standard", "small"], typer.Option(help="`small` has fewer pixels and far smaller files.")
    ] = "standard",
    workers: Annotated[int | None, typer.Option(min=1, help="Processes; by default one for each core.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace a dataset of another origin.")] = False,
    scenes: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[SCENE]...", help="LAS, LAZ, PLY, PCD, a folder of tiles, CityJSON, glTF or OBJ."),
    ] = None,
    units: Annotated[
        str | None, typer.Option(help=f"Of a SCENE: {', '.join(UNITS_M)}, or the metres in one unit.")
    ] = None,
    up: Annotated[Up | None, typer.Option(help="The axis of a SCENE that points up.")] = None,
    crop: Annotated[
        str | None, typer.Option(metavar="W,S,E,N", help="Keep this part of a SCENE, in its own coordinates.")
    ] = None,
    thin: Annotated[int, typer.Option(min=1, help="Keep one point in so many of a point cloud.")] = 1,
    assets: Annotated[Path | None, typer.Option(metavar="DIR", help="glTF models to place in the towns.")] = None,
    describe: Annotated[
        str | None, typer.Option(metavar="MODEL", help="An Inspect model that labels landmarks which have no labels.")
    ] = None,
    simulator: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Take the pictures of a scanned level here: airsim://HOST:PORT."),
    ] = None,
    train_rounds: Annotated[
        int, typer.Option(min=1, max=100, help="Sets of 8 image items about each landmark of the train split.")
    ] = 1,
    train_image_only: Annotated[
        bool, typer.Option("--train-image-only", help="Leave video out of the train split, which is far quicker.")
    ] = False,
) -> None:
    """Make a new dataset from procedural towns, or from your own scenes.

    Run it again to go on after an interruption, or to apply a review.

    Examples: dualcog build --recipe hard --seed 7 --landmarks 64; dualcog build tiles/ city.city.json
    """
    require_sim("dualcog build")
    if workers and scheduler:
        raise InputError("--workers and --scheduler exclude each other: a cluster has its own workers")
    if not (landmarks or train_landmarks):
        raise InputError("--landmarks 0 leaves nothing to build without --train-landmarks")
    if (train_rounds > 1 or train_image_only) and not train_landmarks:
        raise InputError("--train-rounds and --train-image-only are about a train split; give --train-landmarks too")
    if not scenes and (units or up or crop or thin > 1):
        raise InputError("--units, --up, --crop and --thin are about a SCENE, and none was given")
    if scenes and assets and not (landmarks and train_landmarks):
        raise InputError("--assets places models in the procedural towns, which a build from a SCENE does not use")
    if simulator and len(scenes or ()) != 1:
        raise InputError("--simulator needs exactly one SCENE: the scan of its level, as `dualcog scan` makes it")
    if describe and not (scenes or assets):
        raise InputError("--describe is for a SCENE or --assets; the towns' own landmarks have descriptions")
    from dualcog_builder.landmark_file import landmark_file_of, read_landmarks
    from dualcog_builder.recipe_file import read_recipe
    from dualcog_builder.settings import QuestionSet, Settings

    has_towns = not scenes or bool(landmarks and train_landmarks)
    base, ranges = read_recipe(recipe, has_towns=has_towns, has_simulator=bool(simulator))
    options = parse_units(units), up, parse_crop(crop), thin, bool(simulator)
    named = [read_landmarks(file) if (file := landmark_file_of(path)) else () for path in scenes or ()]
    sources = [Source(path, *options, marks) for path, marks in zip(scenes or (), named, strict=True)]
    from dualcog_builder.jobs.workers import cluster_workers, local_workers
    from dualcog_builder.pipeline import build as pipeline

    pool = cluster_workers(scheduler) if scheduler else local_workers(workers)
    train = QuestionSet(train_rounds, not train_image_only)
    settings = Settings(seed, base, quality, assets, simulator, train, ranges)
    sizes = {"test": landmarks, "train": train_landmarks}
    with naming_interruption(out):
        card = pipeline.build(out, settings, sizes, pool, sources=sources, describer=describe, overwrite=overwrite)
    _print_summary(card.origin.details, out)
    print(f"Wrote {sum(shard.items for shard in card.shards)} items to {out} (digest {card.digest}).")


def review(
    data: Annotated[Path, typer.Argument(help="A folder that `dualcog build` wrote.")] = DATASET,
    port: Port = 0,
    open_browser: OpenBrowser = True,
) -> None:
    """Check a build's landmarks, flights and items in a browser. The next build applies your decisions.

    Example: dualcog review uav-dualcog
    """
    require_sim("dualcog review")
    from dualcog_builder.review.build_review import BuildReview
    from dualcog_builder.review.routes import review_app
    from dualcog_tasks.pages.server import serve

    opened = BuildReview(data)
    with opened.log.journal.sole_writer():
        serve(review_app(opened), port, open_browser)
    print(f"Decisions are in {opened.log.journal.path}. Run the same `dualcog build` command again to apply them.")


def _print_summary(facts: dict[str, Any], out: Path) -> None:
    """Print the notes on each scene, and how many landmarks were kept, dropped or left waiting, and why."""
    dropped, review = facts["dropped"], facts["review"]
    for place in facts["places"]:
        print(f"{place['name']}: {' '.join(place['notes']).replace('**', '')}")
    kept = sum(facts["landmarks"].values()) + review["dropped"] + sum(review["waiting"].values())
    print(f"Kept {kept} candidates and dropped {sum(dropped.values())}{':' if dropped else '.'}")
    for reason, count in dropped.items():
        print(f"  {count} because {reason}")
    if review["dropped"] or review["items_rejected"]:
        print(f"The review leaves out {review['dropped']} landmarks and {review['items_rejected']} other items.")
    for reason, count in review["waiting"].items():
        print(f"{count} landmarks wait for `dualcog review {out}`, because {reason}.")
