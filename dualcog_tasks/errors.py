"""The error that bad input raises, and helpers that collect and word its messages."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any


class InputError(Exception):
    """One or more problems with the user's input. Each message names its file, place and cause."""

    def __init__(self, *problems: str) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  - ".join([f"{len(self.problems)} problems:", *self.problems])


def field_problems(errors: Iterable[Mapping[str, Any]]) -> list[str]:
    """Return each of pydantic's validation errors as "field: cause"."""
    return [f"{'.'.join(map(str, error['loc']))}: {error['msg']}".removeprefix(": ") for error in errors]


@contextmanager
def naming_errors(place: str) -> Iterator[None]:
    """Turn any error in the block into an `InputError` that starts with `place`.

    It is for libraries such as the Hub's client and transformers, which raise many unrelated classes.
    """
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"{place}: {' '.join(str(error).split())[:500] or type(error).__name__}") from error


_SIM = ("numba", "distributed", "laspy", "trimesh", "mapbox_earcut", "msgpack", "gymnasium", "pettingzoo", "ruckig")


def require_sim(what: str) -> None:
    """Refuse the command `what`, with the install command, unless the sim extra is installed."""
    _require(f"`{what}`", "sim", _SIM)


def require_hf(what: str) -> None:
    """Refuse `what`, with the install command, unless the hf extra is installed."""
    _require(what, "hf", ("torch", "torchvision", "transformers", "accelerate", "peft"))


def require_footage(what: str) -> None:
    """Refuse `what`, with the install command, unless the footage extra is installed."""
    _require(what, "footage", (*_SIM, "cv2", "pycolmap", "pymavlink", "pyulog", "srt"))


def _require(what: str, extra: str, modules: Iterable[str]) -> None:
    if not all(map(find_spec, modules)):
        raise InputError(f'{what} needs the {extra} extra. In the clone, run: pip install ".[{extra}]"')


class Problems(list[str]):
    """A list of problems with the input, collected so that the user can fix them all before the next try."""

    @contextmanager
    def collect(self, place: str = "") -> Iterator[None]:
        """Catch an InputError from the block and add its problems to the list, each with `place` in front."""
        try:
            yield
        except InputError as error:
            self.extend(f"{place}: {problem}" if place else problem for problem in error.problems)

    def check(self) -> None:
        """Raise an InputError with all the collected problems, if there are any."""
        if self:
            raise InputError(*self)
