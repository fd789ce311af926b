"""The options of a run of missions: which ones, and how they are flown."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from dualcog_sim.places.source import Up, parse_crop, parse_units
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.mission import World
from dualcog_tasks.missions.specs import CONDITIONS, MissionSpec, spec_for
from dualcog_tasks.run.modes import Mode

_PER_FAMILY = 10
_OF_A_SCENE = {"units", "up", "crop", "thin"}
_OF_SEEDED = {"family", "missions", "seed", "conditions", "scene", *_OF_A_SCENE}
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
    pilot: Literal["model", "expert", "random", "idle"] = "model"
    mode: Mode = "instant"
    frames: int = Field(default=3, ge=1, le=16)
    plan: bool = False
    memory: bool = False
    reflect: bool = False
    log_media: bool = False
    switches: Plain | None = None

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> "MissionOptions":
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

    def specs(self) -> list[MissionSpec]:
        """Return the specs of the seeded missions. The families take turns, so any prefix is a fair sample."""
        families = self.family or [name for name in FAMILIES if not (self.scene and FAMILIES[name].needs_town)]
        turns = (divmod(turn, len(families)) for turn in range(self.missions or _PER_FAMILY * len(families)))
        return [spec_for(families[place], self.seed, number, self.conditions, self._world()) for number, place in turns]

    def _world(self) -> World | None:
        if not self.scene:
            return None
        path, unit_m, crop = Path(self.scene).absolute(), parse_units(self.units), parse_crop(self.crop)
        return World(scene=str(path), unit_m=unit_m, up=self.up, crop=crop, thin=self.thin)

    def _check(self, given: set[str]) -> None:
        """Refuse unknown families and conditions, options without effect, and a town's family in a user's scene."""
        for name, known in (("family", FAMILIES), ("conditions", CONDITIONS)):
            if unknown := [value for value in getattr(self, name) if value not in known]:
                raise InputError(f"{name}={unknown[0]}: unknown value; choose from {', '.join(known)}")
        idle = {
            "a file gives its own missions": _OF_SEEDED if self.file else set(),
            "it is about a `scene`": set() if self.scene else _OF_A_SCENE,
            f"pilot={self.pilot} uses no model": set() if self.pilot == "model" else _OF_THE_AGENT,
        }
        for reason, names in idle.items():
            if found := sorted(names & given):
                raise InputError(f"{found[0]}: has no effect, as {reason}; leave it out")
        if self.scene and (needy := [name for name in self.family if FAMILIES[name].needs_town]):
            raise InputError(f"family={needy[0]}: needs a town's river or roads, so it cannot be flown in a `scene`")
