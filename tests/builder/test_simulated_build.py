"""From a scan to a dataset whose pictures come over AirSim's protocol."""

import io
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from dualcog_builder.jobs import media
from dualcog_builder.landmarks.table import LandmarkTable
from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.scan.grid import Grid
from dualcog_builder.scan.views import scan_level
from dualcog_builder.settings import QUALITIES, Settings
from dualcog_sim.places.source import Source
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Mesh
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.scorers.overlap import box_iou
from tests.support.airsim import StandIn
from tests.support.places import read
from tests.support.worlds import block, ship_scene

pytestmark = pytest.mark.xdist_group("simulated")
LEVEL = ship_scene()
REACH_M = 64


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder, renderer = tmp_path_factory.mktemp("level"), Renderer(LEVEL)
    grid = Grid.parse(f"-{REACH_M},{REACH_M},-{REACH_M},{REACH_M},-2,18", spacing_m=32, voxel_m=0.3)
    with (folder / "level.pcd").open("wb") as file:
        scan_level(renderer, grid, (240, 180)).write_pcd(file)
    with StandIn(renderer, (400, 300)) as sim:
        settings = Settings(quality="small", simulator=sim.address)
        sources = [Source(folder / "level.pcd", simulated=True)]
        card = pipeline.build(folder / "out", settings, {"test": 1}, ThreadPoolExecutor(1), sources=sources)
        calls = sim.calls.count("simGetImages")
    return folder, LandmarkTable(folder / "out" / card.tables[0]).rows[0].landmark, calls


def test_pictures_are_the_levels_and_boxes_fit_it(built):
    folder, landmark, calls = built
    data, renderer = load_data(str(folder / "out")), Renderer(LEVEL)
    assert len(data.items) == 12
    assert calls >= sum(len(set(flight.poses)) for flight in landmark.flights)
    for view in landmark.views.values():
        assert box_iou(view.box, renderer.sight(view.camera, LEVEL.things[0]).box) > 0.75
    item = next(item for item in data.items if item.task == "rel_position")
    camera = next(view.camera for view in landmark.views.values() if view.box == item.answer.box)
    shown = np.asarray(Image.open(io.BytesIO(data.media(item).images[1])), float)
    assert np.abs(shown - renderer.colours(camera)[..., :3]).mean() < 3
    assert all(np.abs(np.array(flight.poses)[:, :2]).max() < REACH_M for flight in landmark.flights)
    text = (folder / "out/README.md").read_text()
    assert ("taken in a simulator (`airsim`)" in text, "invented" in text) == (True, False)


def test_a_moved_landmark_waits_and_another_level_is_an_error(built, monkeypatch):
    folder, landmark, _ = built
    scanned = Renderer(read(folder / "level.pcd", simulated=True))

    def rendered(level):
        monkeypatch.setattr(media, "connect", lambda _: nullcontext(Renderer(level)))
        short = replace(landmark, flights=tuple(replace(flight, poses=flight.poses[:2]) for flight in landmark.flights))
        return media.render_media(scanned, short, QUALITIES["small"], "airsim://level")

    empty = replace(LEVEL, mesh=Mesh.joined([block((-400, 400), (-400, 400), (-1, 0))]), things=())
    assert b"does not show it" in rendered(empty)[media.DOUBT]
    with pytest.raises(InputError, match="is not that of the scan level"):
        rendered(LEVEL.moved((30, 0, -6)))
