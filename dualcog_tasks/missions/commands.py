"""`dualcog missions`."""

from pathlib import Path
from typing import Annotated

import typer

from dualcog_tasks.errors import InputError, require_sim


def missions(
    out: Annotated[Path, typer.Option(help="The YAML file to write.")] = Path("missions.yaml"),
    family: Annotated[str | None, typer.Option(help="Families, joined with commas; by default all.")] = None,
    count: Annotated[int | None, typer.Option("--missions", help="How many; by default 10 of each family.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same missions.")] = 0,
    conditions: Annotated[str | None, typer.Option(help="Such as night,wind; by default one for each.")] = None,
    scene: Annotated[Path | None, typer.Option(help="Your own scene, in place of the towns.")] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace an existing file.")] = False,
    drones: Annotated[int | None, typer.Option(help="Write missions for a team of this size.")] = None,
) -> None:
    """Write seeded missions as YAML, to read or to edit. Fly them with -T file=missions.yaml.

    Example: dualcog missions --family land,patrol --missions 4
    """
    require_sim("dualcog missions")
    from dualcog_tasks._io.files import naming_interruption, prepare_file

    if out.exists() and not overwrite:
        raise InputError(f"{out}: it exists; choose another --out, or add --overwrite")
    prepare_file(out)
    with naming_interruption(out):
        from dualcog_tasks._io.progress import tracked
        from dualcog_tasks.missions.arena import arena_for
        from dualcog_tasks.missions.files import write_missions
        from dualcog_tasks.missions.generation import make_mission
        from dualcog_tasks.missions.options import MissionOptions, TeamOptions

        given = {"family": family, "missions": count, "seed": seed, "conditions": conditions, "scene": scene}
        options = MissionOptions.parse(given) if drones is None else TeamOptions.parse(given | {"drones": drones})
        specs = tracked(options.specs(), "Making missions")
        write_missions(out, made := [make_mission(spec, arena_for(spec.world)) for spec in specs])
    print(f"Wrote {len(made)} missions to {out}.")
