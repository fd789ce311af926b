import io
from dataclasses import replace

import av
import numpy as np
import pytest

from dualcog_sim.camera import Camera, Intrinsics
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.render.video import encode_clip
from dualcog_sim.scene import Mesh, Points, Sky
from dualcog_sim.worlds.town import procedural_scene
from tests.support.rays import RayCaster
from tests.support.worlds import block, ship_scene

FROM_ABOVE = Camera((0, 0, 60), 90, -90, 200, 200)  # +x is to the right and +y up


@pytest.fixture(scope="module")
def town():
    return Renderer(procedural_scene("render", setting="urban", night=False))


@pytest.mark.parametrize(
    "camera",
    [
        Camera((-150, -120, 70), 40, -22),
        Camera((30, 10, 9), 200, 5, fov_deg=110),  # many triangles reach behind it
        Camera((0, 0, 90), 0, -90),
        Camera((200, 100, 30), 180, 0, 333, 217),
        Camera((-150, -120, 70), 40, -22, roll_deg=33),
        Camera((30, 10, 9), 200, 5, roll_deg=-160, intrinsics=Intrinsics(380, 520, 250, 300)),
    ],
)
def test_ids_and_depths_match_a_ray_caster(town, camera):
    frame, (ids, depths) = town.render(camera), RayCaster(town.scene.mesh).cast(camera)
    assert ids.any()
    assert np.mean(frame.instance_ids != ids) < 1e-4
    assert np.mean(~np.isclose(frame.depth_m, depths, rtol=1e-3)) < 5e-4


def test_a_sight_is_what_the_whole_frame_shows(town):
    seen = 0
    for camera in (Camera((-60, -60, 25), 45, -15), Camera.aimed(town.scene.things[0].box.corners()[7] + 1, (0, 0, 0))):
        ids = town.render(camera).instance_ids
        for thing in town.scene.things:
            rows, columns = np.nonzero(ids == thing.instance_id)
            sight = town.sight(camera, thing)
            assert sight.pixels == len(rows)
            if len(rows):
                seen += 1
                assert sight.box == (
                    columns.min() / 640,
                    rows.min() / 480,
                    (columns.max() + 1) / 640,
                    (rows.max() + 1) / 480,
                )
    assert seen > 10


@pytest.mark.parametrize("width", [1, 7, 63, 64, 65, 129])
def test_a_narrow_picture_is_the_left_of_a_wide_one(town, width):
    wide = Camera((-150, -120, 30), 40, -5, 200, 90, intrinsics=Intrinsics(100, 100, 50, 45))
    whole, part = town.render(wide), town.render(replace(wide, width=width))
    assert np.isinf(whole.depth_m[0]).all() and np.isfinite(whole.depth_m[-1]).all()
    assert (part.depth_m == whole.depth_m[:, :width]).all()
    # The last run of a row is cut short, so it may take another mipmap.
    assert np.abs(part.rgba.astype(int) - whole.rgba[:, :width]).mean() < 1


def test_a_wall_hides_its_share():
    camera = Camera((50, 0, 3), 180, 0)
    for y, share in (((0, 20), 0.5), ((-20, 20), 0), ((10, 20), 1)):
        scene = ship_scene(block((20, 21), y, (0, 20)))
        assert Renderer(scene).sight(camera, scene.things[0]).share == pytest.approx(share, abs=0.02)


def test_the_shadow_falls_away_from_the_sun():
    rgba = Renderer(replace(ship_scene(), sky=Sky(sun_bearing_deg=0, sun_elevation_deg=35))).colours(FROM_ABOVE)
    west, east, north = rgba[100, 85, 0], rgba[100, 115, 0], rgba[85, 100, 0]
    assert west < 0.8 * east
    assert abs(int(north) - int(east)) <= 2


def test_by_night_things_are_lit_and_the_ground_is_dark():
    day, night = (Renderer(replace(ship_scene(), sky=Sky(night))).colours(FROM_ABOVE) for night in (False, True))
    assert night[20, 20, 0] < 0.6 * day[20, 20, 0]
    assert night[100, 100, 0] > 0.8 * day[100, 100, 0]


def test_surfaces_have_detail(town):
    camera = Camera((-400, -400, 25), 0, -90, 64, 64)
    assert len(np.unique(town.colours(camera)[..., 1])) > 8


def test_stills_blend_edges_and_frames_do_not():
    renderer, camera = Renderer(ship_scene()), Camera((15, 9, 9), 211, -18, 160, 120)

    def purple(rgb):  # only a blend of the blue face and the red one can be
        return np.count_nonzero((rgb[..., 0] > 30) & (rgb[..., 1] < 10) & (rgb[..., 2] > 30))

    assert purple(renderer.colours(camera)) == 0
    assert purple(np.asarray(renderer.still(camera))) > 10


def test_points_share_the_depth_buffer_with_meshes():
    grid = np.mgrid[-2:2.1:0.25, 0:6.1:0.25].reshape(2, -1).T
    places = np.vstack([np.insert(grid, 0, x, axis=1) for x in (10, -10)])
    ids = np.repeat([2, 3], len(grid))
    points = Points(places, np.tile(np.uint8([250, 250, 0]), (len(ids), 1)), ids, size_m=0.3)
    frame = Renderer(replace(ship_scene(), points=points)).render(Camera((40, 0, 3), 180, 0))
    assert set(np.unique(frame.instance_ids)) == {0, 1, 2}
    assert (frame.instance_ids[220:260, 300:340] == 2).all()
    assert frame.depth_m[240, 320] == pytest.approx(30)
    red, _, blue, _ = frame.rgba[240, 320]
    assert red > 150 > 10 > blue


def test_the_back_of_an_open_shell_shows_only_in_a_two_sided_scene():
    cube = block((-3, 3), (-3, 3), (0, 6)).named(1)
    for two_sided in (False, True):
        renderer = Renderer(replace(ship_scene(), mesh=Mesh.joined([cube]), two_sided=two_sided))
        assert (renderer.render(Camera((0, 0, 3), 30, 10)).instance_ids == two_sided).all()


def test_a_clip_keeps_its_colours_and_its_rate():
    colours = np.uint8([(200, 30, 30, 255), (30, 200, 30, 255), (30, 30, 200, 255), (240, 240, 240, 255)])
    clip = encode_clip((np.tile(colour, (48, 64, 1)) for colour in colours), (64, 48), 10, "medium", "crf=18")
    with av.open(io.BytesIO(clip)) as container:
        stream = container.streams.video[0]
        assert (stream.codec.name, stream.average_rate, stream.pix_fmt) == ("h264", 10, "yuv420p")
        decoded = [frame.to_ndarray(format="rgb24")[24, 32] for frame in container.decode(stream)]
    assert np.abs(np.array(decoded, int) - colours[:, :3]).max() <= 5
