"""The options of a run of missions: which ones, and how they are flown."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from dualcog_sim.places.source import Up, parse_crop, parse_units
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.families import ALL_FAMILIES, FAMILIES, TEAM_FAMILIES, VARIANTS
from dualcog_tasks.missions.mission import MOST_DRONES, Control, Dynamics, Latency, World
from dualcog_tasks.missions.specs import ALL_CONDITIONS, MissionSpec, spec_for
from dualcog_tasks.run.modes import Mode

_PER_FAMILY, _DRONES = 10, 3
_OF_A_SCENE = {"units", "up", "crop", "thin"}
_OF_SEEDED = {"family", "missions", "seed", "conditions", "scene", "drones", *_OF_A_SCENE}
_OF_INERTIA, _OF_PEERS = {"battery_wh", "computer_w"}, {"radio_m", "loss"}
FLIGHT_SETTINGS = ("latency", "dynamics", "battery_wh", "computer_w", "control", "radio_m", "loss")
"""The options that replace a field of every mission, or of its team."""
_OF_THE_AGENT = {"mode", "frames", "plan", "memory", "reflect", "switches"}


def _listed(value: Any) -> tuple[str, ...]:
    """Return a list, or a text with commas, as distinct lower-case names."""
    entries = value if isinstance(value, list | tuple) else str(value).split(",")
    return tuple(dict.fromkeys(str(entry).strip().lower() for entry in entries if str(entry).strip()))


def _joined(value: Any) -> str:
    """Return an option as the text that the user typed."""
    return ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)  # Inspect splits at commas


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Plain = Annotated[str, BeforeValidator(_joined)]


class MissionOptions(BaseModel):
    """The `-T` options of the `mission` task. docs/missions.md describes each."""

    model_config = ConfigDict(extra="forbid", frozen=True)
    of_teams: ClassVar[bool] = False

    family: Names = ()
    missions: int | None = Field(default=None, ge=1, le=100_000)
    seed: int = Field(default=0, ge=0)
    conditions: Names = ()
    file: Plain | None = None
    scene: Plain | None = None
    units: Plain | None = None
    up: Up | None = None
    crop: Plain | None = None
    thin: int = Field(default=1, ge=1)
    pilot: Literal["model", "expert", "random", "idle", "blind", "sighted"] = "model"
    mode: Mode = "instant"
    frames: int = Field(default=3, ge=1, le=16)
    plan: bool = False
    memory: bool = False
    reflect: bool = False
    log_media: bool = False
    switches: Plain | None = None
    latency: Latency | None = None
    dynamics: Dynamics | None = None
    battery_wh: float | None = Field(default=None, gt=0, le=10_000)
    computer_w: float | None = Field(default=None, ge=0, le=10_000)
    simulator: Plain | None = None

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Validate a user's options, or raise `InputError`. None and "" stand for the default."""
        given = {name: value for name, value in values.items() if value is not None and value != ""}
        if unknown := sorted(given.keys() - cls.model_fields.keys()):
            raise InputError(f"{unknown[0]}: unknown option; the options are {', '.join(cls.model_fields)}")
        try:
            options = cls.model_validate(given)
        except ValidationError as error:
            raise InputError(
                *(f"{found['loc'][0]}={found['input']}: {found['msg']}" for found in error.errors())
            ) from None
        options._check(set(given))
        return options

    @property
    def flight_settings(self) -> dict[str, Any]:
        return {name: value for name in FLIGHT_SETTINGS if (value := getattr(self, name, None)) is not None}

    @property
    def team_size(self) -> int:
        return 1

    def specs(self) -> list[MissionSpec]:
        """Return the specs of the seeded missions. The families take turns, so any prefix is a fair sample."""
        usual = TEAM_FAMILIES if self.of_teams else FAMILIES
        families = self.family or [name for name in usual if not self._unfit(name)]
        turns = (divmod(turn, len(families)) for turn in range(self.missions or _PER_FAMILY * len(families)))
        conditions = self.conditions or ("day",) * bool(self.simulator)
        world, settings = self._world(), tuple(self.flight_settings.items())
        return [
            replace(spec_for(families[place], self.seed, number, conditions, world, self.team_size), settings=settings)
            for number, place in turns
        ]

    def _unfit(self, name: str) -> str:
        """Return why a family cannot be flown with these options, or ""."""
        if self.scene and ALL_FAMILIES[name].needs_town:
            return "needs a town's river or roads, so it cannot be flown in a `scene`"
        least = ALL_FAMILIES[name].least_drones
        return f"takes {least} drones or more" if least > self.team_size else ""

    def _world(self) -> World | None:
        if not self.scene:
            return None
        path, unit_m, crop = Path(self.scene).absolute(), parse_units(self.units), parse_crop(self.crop)
        return World(
            scene=str(path), unit_m=unit_m, up=self.up, crop=crop, thin=self.thin, is_scan=bool(self.simulator)
        )

    def _check(self, given: set[str]) -> None:
        """Refuse unknown families and conditions, options without effect, and a town's family in a user's scene."""
        families = TEAM_FAMILIES if self.of_teams else FAMILIES | VARIANTS
        conditions = [name for name in ALL_CONDITIONS if name != ("change" if self.of_teams else "failure")]
        for name, known in (("family", families), ("conditions", conditions)):
            if unknown := [value for value in getattr(self, name) if value not in known]:
                raise InputError(f"{name}={unknown[0]}: unknown value; choose from {', '.join(known)}")
        idle = {
            "a file gives its own missions": _OF_SEEDED if self.file else set(),
            "it is about a `scene`": set() if self.scene else _OF_A_SCENE,
            f"pilot={self.pilot} uses no model": set() if self.pilot == "model" else _OF_THE_AGENT,
            "the scene must be its scan": set() if self.scene or self.file else {"simulator"},
            "it is about dynamics=inertia": set() if self.dynamics == "inertia" or self.file else _OF_INERTIA,
            "it is about control=peers": set()
            if self.flight_settings.get("control") == "peers" or self.file
            else _OF_PEERS,
        }
        for reason, names in idle.items():
            if found := sorted(names & given):
                raise InputError(f"{found[0]}: has no effect, as {reason}; leave it out")
        if unfit := [name for name in self.family if self._unfit(name)]:
            raise InputError(f"family={unfit[0]}: {self._unfit(unfit[0])}")
        if self.latency == "measured" and self.pilot != "model":
            raise InputError(f"latency=measured: pilot={self.pilot} calls no model to time; give a number of seconds")
        if self.simulator and (lit := sorted({"night", "fog", "late_fog", "dusk"} & set(self.conditions))):
            raise InputError(f"conditions={lit[0]}: a simulator keeps its own light and weather")
        if "failure" in self.conditions and self.team_size == 1:
            raise InputError("conditions=failure: one drone has no other to take over")


class TeamOptions(MissionOptions):
    """The `-T` options of the `team_mission` task. docs/teams.md describes those that it adds."""

    of_teams: ClassVar[bool] = True

    drones: int = Field(default=_DRONES, ge=1, le=MOST_DRONES)
    control: Control | None = None
    radio_m: float | None = Field(default=None, ge=0, le=100_000)
    loss: float | None = Field(default=None, ge=0, le=1)

    @property
    def team_size(self) -> int:
        return self.drones
