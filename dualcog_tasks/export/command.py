"""`dualcog export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from dualcog_tasks._io.files import naming_interruption
from dualcog_tasks.errors import InputError, require_sim
from dualcog_tasks.export.folder import FormatName


def export(
    data: Annotated[str | None, typer.Argument(help="The dataset; by default the one that a run would use.")] = None,
    out: Annotated[Path | None, typer.Option(help="The folder to write; by default dualcog-FORMAT.")] = None,
    format_: Annotated[
        FormatName, typer.Option("--format", help="`trl` for SFT and GRPO; `sharegpt` for LLaMA-Factory and ms-swift.")
    ] = "trl",
    split: Annotated[Literal["train", "test"], typer.Option(help="The split to write.")] = "train",
    task: Annotated[
        list[str] | None, typer.Option("--task", "--tasks", help="Only these tasks; repeat it or use commas.")
    ] = None,
    frames: Annotated[int | None, typer.Option(min=1, help="Frames per clip; by default as in evaluation.")] = None,
    against: Annotated[
        list[str] | None, typer.Option(metavar="DATA", help="Also look for shared scenes in this test data.")
    ] = None,
    allow_test: Annotated[bool, typer.Option("--allow-test", help="Write a test split, knowingly.")] = False,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an export of other data.")] = False,
    missions: Annotated[int | None, typer.Option(min=1, help="Write so many of the expert's flights instead.")] = None,
    options: Annotated[
        list[str] | None, typer.Option("-T", metavar="NAME=VALUE", help="With --missions, an option of the task.")
    ] = None,
) -> None:
    """Write a train split, with the very messages of evaluation, for TRL, LLaMA-Factory or ms-swift.

    Example: dualcog build --train-landmarks 200 && dualcog export --format sharegpt
    """
    from dualcog_tasks.export.exporting import export_split

    out = out or Path(f"dualcog-{format_}")
    tasks = [name.strip() for names in task or () for name in names.split(",")]
    if missions:
        require_sim("dualcog export --missions")
        from dualcog_tasks.export.flights import export_flights

        if data or tasks or against or allow_test or split != "train":
            raise InputError("--missions flies in towns of its own, so it takes no dataset, split, --task or --against")
        given = {name: value for name, _, value in (option.partition("=") for option in options or ())}
        with naming_interruption(out):
            record = export_flights(missions, {"frames": frames} | given, out, format_, overwrite)
        print(f"Wrote {sum(record['items'].values())} steps in {len(record['scenes'])} town(s) to {out}.")
        return
    if options:
        raise InputError("-T has no effect without --missions")
    with naming_interruption(out):
        record = export_split(
            data,
            out,
            format_,
            split=split,
            tasks=tasks,
            frames=frames,
            against=against or (),
            allow_test=allow_test,
            overwrite=overwrite,
        )
    for name, shared in record["shared_scenes"].items():
        if not shared:
            print(f"No scene is shared with the test split of {name}.")
    print(f"Wrote {sum(record['items'].values())} items of {len(record['scenes'])} scenes to {out}.")
