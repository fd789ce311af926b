"""The table of simulators, chosen by an address's scheme."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from dualcog_sim.backends.address import Address
from dualcog_sim.backends.airsim import backend as airsim
from dualcog_sim.backends.airsim.settings import settings_text as airsim_settings
from dualcog_sim.backends.interface import Backend
from dualcog_sim.errors import SceneError


@dataclass(frozen=True, slots=True)
class Simulator:
    connect: Callable[[Address], AbstractContextManager[Backend]]
    settings: Callable[[Address], str]
    options: tuple[str, ...] = ()  # what its address's query may hold, besides `timeout`


SIMULATORS = {"airsim": Simulator(airsim.connect, airsim_settings, ("vehicle", "camera"))}


def connect(address: str) -> AbstractContextManager[Backend]:
    """The running simulator at an address such as `airsim://127.0.0.1:41451`. It is put back as found on leaving."""
    simulator, parsed = _look_up(address)
    return simulator.connect(parsed)


def settings_for(address: str) -> str:
    """The text of a settings file with which a simulator would suit us. Nothing is contacted."""
    simulator, parsed = _look_up(address)
    return simulator.settings(parsed)


def _look_up(text: str) -> tuple[Simulator, Address]:
    address = Address.parse(text)
    if address.scheme not in SIMULATORS:
        raise SceneError(f"{text}: no simulator is called {address.scheme}; choose from {', '.join(SIMULATORS)}")
    simulator = SIMULATORS[address.scheme]
    if unknown := sorted(set(address.options) - set(simulator.options)):
        raise SceneError(f"{text}: unknown option {unknown[0]}; choose from {', '.join(simulator.options)}, timeout")
    return simulator, address
