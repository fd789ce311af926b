"""The commands `dualcog build` and `dualcog review`. Each imports its work when it runs, so that help is quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from dualcog_builder.footage.folder import geometry_in, is_footage
from dualcog_sim.places.source import UNITS_M, FootageOptions, Source, Up, parse_crop, parse_offset, parse_units
from dualcog_tasks._io.files import naming_interruption, prepare_file
from dualcog_tasks.datasets.commands import DATASET
from dualcog_tasks.errors import InputError, require_sim
from dualcog_tasks.pages.commands import OpenBrowser, Port

if TYPE_CHECKING:
    from fastapi import FastAPI

Units = Annotated[str | None, typer.Option(help=f"Of a SCENE: {', '.join(UNITS_M)}, or the metres in one unit.")]
UpAxis = Annotated[Up | None, typer.Option(help="The axis of a SCENE that points up.")]
LandmarkFile = Annotated[Path | None, typer.Option(metavar="FILE", help="Instead of the SCENE's own landmarks.yaml.")]
FlightHeight = Annotated[
    float | None, typer.Option(metavar="METRES", help="Of footage above the ground. It gives the scale without GPS.")
]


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
        typer.Argument(
            metavar="[SCENE]...",
            help="A folder of photos, a video, a Gaussian splat, a point cloud or its tiles, CityJSON, glTF or OBJ.",
        ),
    ] = None,
    units: Units = None,
    up: UpAxis = None,
    crop: Annotated[
        str | None, typer.Option(metavar="W,S,E,N", help="Keep this part of a SCENE, in its own coordinates.")
    ] = None,
    thin: Annotated[int, typer.Option(min=1, help="Keep one point in so many of a point cloud.")] = 1,
    assets: Annotated[Path | None, typer.Option(metavar="DIR", help="Models or splats to place in the towns.")] = None,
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
    landmark_file: LandmarkFile = None,
    segment: Annotated[
        str | None, typer.Option(metavar="MODEL", help="A Segment Anything model that tightens the boxes in photos.")
    ] = None,
    flight_height: FlightHeight = None,
    paired: Annotated[
        bool, typer.Option("--paired", help="Write each item of footage twice: real, and rendered from its geometry.")
    ] = False,
    offset: Annotated[
        str | None, typer.Option(metavar="X,Y,Z", help="Added to the poses of footage, it gives its geometry's frame.")
    ] = None,
    flight_log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Fly the manoeuvres of this real flight in the rendered clips.")
    ] = None,
    keep_poor_views: Annotated[
        bool, typer.Option("--keep-poor-views", help="Keep views of a cloud or splat that have holes or blur.")
    ] = False,
) -> None:
    """Make a new dataset from procedural towns, or from your own footage or scenes.

    Run it again to go on after an interruption, or to apply a review.

    Examples: dualcog build --recipe hard --seed 7 --landmarks 64; dualcog build my-photos/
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
    from dualcog_builder.recipe_file import read_recipe
    from dualcog_builder.settings import QuestionSet, Settings
    from dualcog_builder.sources import sources_of

    has_towns = not scenes or bool(landmarks and train_landmarks)
    base, ranges = read_recipe(recipe, has_towns=has_towns, has_simulator=bool(simulator))
    footage = FootageOptions(flight_height, segment, None, parse_offset(offset), paired)
    flags = Source(Path(), parse_units(units), up, parse_crop(crop), thin, bool(simulator), footage=footage)
    sources, log = sources_of(scenes or (), flags, landmark_file), None
    is_plain = base == "balanced" and not (ranges and ranges.model_dump(exclude_defaults=True, exclude={"tasks"}))
    if not has_towns and all(is_footage(source.path) for source in sources) and (flight_log or not is_plain):
        flag = "--flight-log" if flight_log else f"--recipe {recipe}"
        raise InputError(
            f"{flag}: footage keeps its own cameras and light; of a `balanced` recipe, only `tasks` applies"
        )
    if flight_log:
        from dualcog_builder.tracks.replays import read_flight_log

        log = read_flight_log(flight_log)
    from dualcog_builder.jobs.workers import cluster_workers, local_workers
    from dualcog_builder.pipeline import build as pipeline

    pool = cluster_workers(scheduler) if scheduler else local_workers(workers)
    train = QuestionSet(train_rounds, not train_image_only)
    settings = Settings(seed, base, quality, assets, simulator, train, ranges, keep_poor_views, log)
    sizes = {"test": landmarks, "train": train_landmarks}
    with naming_interruption(out):
        card = pipeline.build(out, settings, sizes, pool, sources=sources, describer=describe, overwrite=overwrite)
    _print_summary(card.origin.details, out)
    print(f"Wrote {sum(shard.items for shard in card.shards)} items to {out} (digest {card.digest}).")


def review(
    data: Annotated[Path, typer.Argument(help="A folder that `dualcog build` wrote, or footage.")] = DATASET,
    port: Port = 0,
    open_browser: OpenBrowser = True,
    landmark_file: LandmarkFile = None,
    flight_height: FlightHeight = None,
    units: Units = None,
    up: UpAxis = None,
) -> None:
    """Check a build's landmarks, flights and items in a browser, or draw the landmarks of footage.

    The next build applies your decisions.

    Examples: dualcog review uav-dualcog; dualcog review my-photos/
    """
    require_sim("dualcog review")
    from dualcog_tasks.pages.server import serve

    if is_footage(data):
        flags = Source(Path(), parse_units(units), up, footage=FootageOptions(flight_height))
        app, file = _drawing_page(data, flags, landmark_file)
        serve(app, port, open_browser)
        print(
            f"The landmarks are in {file}. Run `dualcog build {data}`{' with --landmark-file' * bool(landmark_file)}."
        )
        return
    if landmark_file or flight_height or units or up:
        raise InputError(f"--landmark-file, --flight-height, --units and --up are about footage, and {data} is none")
    from dualcog_builder.review.build_review import BuildReview
    from dualcog_builder.review.routes import review_app

    opened = BuildReview(data)
    with opened.log.journal.sole_writer():
        serve(review_app(opened), port, open_browser)
    print(f"Decisions are in {opened.log.journal.path}. Run the same `dualcog build` command again to apply them.")


def _drawing_page(footage: Path, flags: Source, file: Path | None) -> tuple["FastAPI", Path]:
    """Read the footage, and return the page that edits its landmarks, and their file."""
    from dualcog_builder.landmark_file import NAME, landmark_file_of
    from dualcog_builder.sources import sources_of

    file = (
        file or landmark_file_of(footage) or (footage / NAME if footage.is_dir() else footage.with_suffix(f".{NAME}"))
    )
    prepare_file(file)
    (source,) = sources_of([footage], flags, file if file.exists() else None)
    from dualcog_builder.footage.reading import read_footage
    from dualcog_builder.review.drawing import drawing_app

    return drawing_app(read_footage(source, needs_own_frame=bool(geometry_in(footage))), file), file


def _print_summary(facts: dict[str, Any], out: Path) -> None:
    """Print the notes on each scene, and how many landmarks were kept, dropped or left waiting, and why."""
    dropped, review = facts["dropped"], facts["review"]
    for place in facts["places"]:
        print(f"{place['name']}: {' '.join(place['notes']).replace('**', '')}")
    if facts["flight_log"]:
        print(f"Flight log: {' '.join(facts['flight_log'])}")
    kept = sum(facts["landmarks"].values()) + review["dropped"] + sum(review["waiting"].values())
    print(f"Kept {kept} candidates and dropped {sum(dropped.values())}{':' if dropped else '.'}")
    for reason, count in dropped.items():
        print(f"  {count} because {reason}")
    if review["dropped"] or review["items_rejected"]:
        print(f"The review leaves out {review['dropped']} landmarks and {review['items_rejected']} other items.")
    for reason, count in review["waiting"].items():
        print(f"{count} landmarks wait for `dualcog review {out}`, because {reason}.")
