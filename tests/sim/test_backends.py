"""A back end that has no host or port."""

from contextlib import nullcontext
from pathlib import Path

import pytest

from dualcog_sim.backends.connecting import SIMULATORS, Simulator, connect, settings_for
from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.render.renderer import Renderer
from tests.support.places import FAR, HOUSES, read, write_city


@pytest.fixture
def address(tmp_path, monkeypatch):
    """The address of a city model, under a scheme that opens the built-in rasteriser on a file."""

    def open_file(address):
        return nullcontext(Renderer(read(Path(address.removeprefix("city://")))))

    monkeypatch.setitem(SIMULATORS, "city", Simulator(open_file))
    return f"city://{write_city(tmp_path / 'My Hamlet #2.city.json')}"


def test_a_back_end_is_opened_from_a_file(address):
    house = HOUSES[0]
    with connect(address) as backend:
        frame = backend.render(Camera((FAR[0] + house.x, FAR[1] + house.y, FAR[2] + 50), 0, -90, 8, 8, 2))
    assert frame.depth_m == pytest.approx(50 - house.height, abs=0.01)


def test_a_back_end_without_settings_says_so(address):
    with pytest.raises(SceneError, match="needs no settings file"):
        settings_for(address)
