"""The command `dualcog scan`."""

from pathlib import Path
from typing import Annotated

import typer

from dualcog_tasks._io.files import atomic_file, naming_interruption, prepare_file
from dualcog_tasks.errors import InputError, require_sim


def scan(
    address: Annotated[str, typer.Argument(help="A running simulator, such as airsim://127.0.0.1:41451.")],
    bounds: Annotated[
        str | None, typer.Option(metavar="X0,X1,Y0,Y1,Z0,Z1", help="The box to scan, in metres, with z up.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The point cloud's file.")] = Path("level.pcd"),
    spacing: Annotated[float, typer.Option(help="The most metres between two poses.")] = 30.0,
    voxel: Annotated[float, typer.Option(help="One point is kept in each cube of this many metres.")] = 0.25,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing point cloud.")] = False,
    write_settings: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Only write a new settings file to start the level with.")
    ] = None,
) -> None:
    """Scan a simulator's level to a labelled point cloud, for `dualcog build`.

    Example: dualcog scan airsim://127.0.0.1:41451 --bounds -200,200,-200,200,-10,60 --out level.pcd
    """
    require_sim("dualcog scan")
    from dualcog_builder.scan.grid import Grid
    from dualcog_builder.scan.views import scan_level
    from dualcog_sim.backends.connecting import connect, settings_for

    if write_settings and not bounds:
        _write_new(write_settings, settings_for(address))
        print(f'Wrote {write_settings}. Start the level with -settings="{write_settings.resolve()}"')
        return
    if write_settings or not bounds:
        raise InputError("give either --bounds X0,X1,Y0,Y1,Z0,Z1 to scan, or --write-settings FILE")
    grid = Grid.parse(bounds, spacing_m=spacing, voxel_m=voxel)
    if out.suffix.lower() != ".pcd" or out.is_dir():
        raise InputError(f"{out}: --out must name a .pcd file")
    if out.exists() and not overwrite:
        raise InputError(f"{out}: it exists; choose another --out, or add --overwrite")
    prepare_file(out)
    with naming_interruption(out), atomic_file(out) as file, connect(address) as backend:
        cloud = scan_level(backend, grid)
        classes = cloud.write_pcd(file)
    print(f"Wrote {len(cloud):,} points to {out} (classes: {classes}).")


def _write_new(path: Path, text: str) -> None:
    """Write a text file, and refuse to replace one that exists."""
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path}: it exists, and settings are never replaced; choose another name") from None
