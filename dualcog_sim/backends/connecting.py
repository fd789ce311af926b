"""Open a back end by its address, `SCHEME://...`.

Only the scheme is read here. The back end reads the rest, which may be a host and port, a file's path, or nothing.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from dualcog_sim.backends.address import MALFORMED
from dualcog_sim.backends.airsim import backend, settings
from dualcog_sim.backends.interface import Backend
from dualcog_sim.errors import SceneError


@dataclass(frozen=True, slots=True)
class Simulator:
    """How to open one kind of back end, and how to write its settings file if it has one. Both take the address."""

    connect: Callable[[str], AbstractContextManager[Backend]]
    settings: Callable[[str], str] | None = None


SIMULATORS = {"airsim": Simulator(backend.connect, settings.settings_text)}


def connect(address: str) -> AbstractContextManager[Backend]:
    """Open the back end at an address such as `airsim://127.0.0.1:41451`. Leaving the context undoes its changes."""
    return _look_up(address).connect(address)


def settings_for(address: str) -> str:
    """Return the text of a settings file that makes the simulator suit dualcog. Nothing is contacted."""
    if write := _look_up(address).settings:
        return write(address)
    raise SceneError(f"{address}: this back end needs no settings file")


def _look_up(address: str) -> Simulator:
    scheme, separator, _ = address.lstrip().lower().partition("://")
    if not (scheme and separator):
        raise SceneError(f"{address}: {MALFORMED}")
    if scheme not in SIMULATORS:
        raise SceneError(f"{address}: no simulator is called {scheme}; choose from {', '.join(SIMULATORS)}")
    return SIMULATORS[scheme]
