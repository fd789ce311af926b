"""`dualcog plan`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dualcog_tasks.errors import InputError, require_sim


def plan(
    run: Annotated[Path, typer.Argument(help="A log of missions, a saved flight, or a folder of them.")],
    home: Annotated[str, typer.Option(metavar="LAT,LON", help="Where the first drone takes off, in degrees.")],
    mission: Annotated[str | None, typer.Option(help="The mission's id, if there are several.")] = None,
    out: Annotated[Path, typer.Option(help="The file to write. A team's get -1, -2 and so on.")] = Path("flight.plan"),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace existing files.")] = False,
) -> None:
    """Write a flight as a QGroundControl plan. Check it against the real site before you fly it.

    Example: dualcog plan logs --mission patrol-s0-0-day --home 47.3977,8.5456
    """
    require_sim("dualcog plan")
    from dualcog_tasks._io.files import prepare_file, write_atomically
    from dualcog_tasks.analysis.flights.runs import read_flight_runs
    from dualcog_tasks.missions.ground_station import plan_of

    place = _degrees(home)
    flights = [flown for found in read_flight_runs([run])[0] for flown in found.flights.values()]
    chosen = [flown for flown in flights if mission in (None, flown.id)]
    if len(chosen) != 1:
        names = ", ".join(sorted({flown.id for flown in flights})[:20]) or "none"
        raise InputError(f"{run}: {len(chosen)} flights fit; give one log and a --mission. Its missions: {names}")
    if chosen[0].score.numbers["collisions"]:
        raise InputError(f"{run}: the flight of {chosen[0].id} has a collision, so it must not be flown for real")
    team = chosen[0].record.team
    paths = [out.with_stem(f"{out.stem}-{one.drone + 1}") for one in team] if len(team) > 1 else [out]
    if (existing := [path for path in paths if path.exists()]) and not overwrite:
        raise InputError(f"{existing[0]}: it exists; choose another --out, or add --overwrite")
    for record, path in zip(team, paths, strict=True):
        prepare_file(path)
        write_atomically(path, json.dumps(plan_of(record, *place), indent=1))
        print(f"Wrote {path}.")


def _degrees(home: str) -> tuple[float, float]:
    try:
        latitude, longitude = map(float, home.replace(",", " ").split())
    except ValueError:
        raise InputError(f"--home {home}: give a latitude and a longitude, such as 47.3977,8.5456") from None
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise InputError(f"--home {home}: a latitude is at most 90 degrees, and a longitude at most 180")
    return latitude, longitude
