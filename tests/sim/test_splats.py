"""Gaussian splats: their formats, their pictures against a plain renderer, and scenes made of them."""

from concurrent.futures import ThreadPoolExecutor

import gsply
import numpy as np
import pytest
from gaussforge import GaussForge
from scipy.spatial.transform import Rotation
from scipy.special import expit

from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.settings import Settings
from dualcog_sim.camera import Camera
from dualcog_sim.errors import SceneError
from dualcog_sim.places.meshes.assets import read_assets
from dualcog_sim.places.source import NamedLandmark, Source
from dualcog_sim.places.splats import reading
from dualcog_sim.render import gaussians
from dualcog_sim.render.splats import SplatRenderer, renderer_of
from dualcog_sim.scene import Scene
from dualcog_sim.worlds.town import procedural_scene
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.tasks import TASKS
from tests.support.places import read
from tests.support.worlds import block

CAMERA = Camera.aimed(np.array([4.0, -3.0, 2.0]), (0, 0, 0), (72, 54))


def random_splat(count=150):
    rng = np.random.default_rng(0)
    quats = Rotation.random(count, rng=rng).as_quat(scalar_first=True)
    columns = rng.normal(0, 0.7, (count, 3)), rng.uniform(-3.5, -1.3, (count, 3)), quats, rng.normal(1, 1.5, count)
    return [np.float32(one) for one in (*columns, rng.normal(0, 0.8, (count, 3)), rng.normal(0, 0.3, (count, 3, 3)))]


def write_yard(path, step_m=0.16):
    """A lawn with a red and a blue block on it, with z up. The first is 4 x 2 x 3 m, and stands at x = -5."""
    lawn = np.mgrid[-12 : 12 : 2 * step_m, -12 : 12 : 2 * step_m, 0:1].reshape(3, -1).T
    solid = np.mgrid[-2:2:step_m, -1:1:step_m, 0:3:step_m].reshape(3, -1).T
    shell = solid[((solid == solid.min(0)) | (solid == solid.max(0))).any(1)]
    parts = (
        (lawn, 1.5, (-1, 0.5, -1)),
        (shell - (5, 0, 0), 0.7, (1.5, -1, -1)),
        (shell - (-6, -3, 0), 0.7, (-1, -1, 1.5)),
    )
    means = np.vstack([points for points, _, _ in parts])
    scales = np.vstack([np.full(points.shape, np.log(width * step_m)) for points, width, _ in parts])
    scales[: len(lawn), 2] = -5
    colours = np.vstack([np.tile(colour, (len(points), 1)) for points, _, colour in parts])
    columns = means, scales, np.tile((1, 0, 0, 0), (len(means), 1)), np.full(len(means), 4), colours
    gsply.plywrite(path, *map(np.float32, columns))
    return path


def drawn(path):
    scene = Scene("one", block((0, 1), (0, 1), (-99, -98)), splats=(reading.read_splats(path, "z"),))
    return SplatRenderer(scene).layers(CAMERA, whole=True)


def plainly_drawn(means, scales, quats, opacities, base, higher):
    """Colour, clearness and median depth, by the published formulas and one Gaussian at a time."""
    pixels = np.moveaxis(np.mgrid[: CAMERA.height, : CAMERA.width][::-1] + 0.5, 0, -1)
    colour, clear, median = (
        np.zeros((*pixels.shape[:2], 3)),
        np.ones(pixels.shape[:2]),
        np.full(pixels.shape[:2], np.inf),
    )
    centres, depths = CAMERA.project(means.astype(float))
    for row in np.argsort(depths):
        axes = Rotation.from_quat(quats[row], scalar_first=True).as_matrix() * np.exp(scales[row])
        jacobian = (CAMERA.projection()[:2] - centres[row, :, None] * CAMERA.projection()[2]) / depths[row] @ axes
        inverse, offsets = np.linalg.inv(jacobian @ jacobian.T + 0.3 * np.eye(2)), pixels - centres[row]
        alpha = (expit(opacities[row]) * np.exp(-0.5 * (offsets @ inverse * offsets).sum(-1))).clip(max=0.99)
        alpha[alpha < 1 / 255] = 0
        x, y, z = (ray := means[row] - CAMERA.position) / np.linalg.norm(ray)
        colour += (clear * alpha)[..., None] * (
            0.5 + 0.28209479 * base[row] + 0.48860251 * np.array([-y, z, -x]) @ higher[row]
        ).clip(0)
        clear *= 1 - alpha
        median[(clear <= 0.5) & np.isinf(median)] = depths[row]
    return colour, clear, median


def test_colour_coverage_and_depth_are_those_of_the_formulas(tmp_path):
    gsply.plywrite(tmp_path / "a.ply", *random_splat())
    planes, (colour, clear, median) = drawn(tmp_path / "a.ply"), plainly_drawn(*random_splat())
    assert np.abs(np.moveaxis(planes[:3], 0, -1) - colour).max() < 0.02
    assert np.abs(planes[gaussians.CLEAR] - clear).max() < 0.01
    assert (clear < 0.5).mean() > 0.1
    assert np.isclose(planes[gaussians.MEDIAN_DEPTH], median, atol=1e-3).mean() > 0.99


@pytest.mark.parametrize("form", ["compressed.ply", "spz", "sog", "splat"])
def test_each_format_gives_the_same_picture_and_a_cut_file_is_named(tmp_path, form):
    gsply.plywrite(ply := tmp_path / "a.ply", *random_splat()[:5])
    if form == "compressed.ply":
        gsply.plywrite(tmp_path / f"b.{form}", *random_splat()[:5], compressed=True)
    else:
        (tmp_path / f"b.{form}").write_bytes(GaussForge().convert(ply.read_bytes(), "ply", form)["data"])
    path = tmp_path / f"b.{form}"
    assert np.abs(drawn(path)[:4] - drawn(ply)[:4]).mean() < 0.004
    path.write_bytes(path.read_bytes()[:-501])
    with pytest.raises(SceneError, match=f"b.{form}: truncated or damaged splat"):
        drawn(path)


def test_too_many_gaussians_are_refused_from_the_header(tmp_path):
    gsply.plywrite(path := tmp_path / "a.ply", *random_splat())
    path.write_bytes(path.read_bytes().replace(b"vertex 150", b"vertex 9000000"))
    with pytest.raises(SceneError, match="9,000,000 Gaussians are over the limit of 8,000,000"):
        read(path)


def test_objects_are_clustered_or_named_and_hide_each_other(tmp_path):
    scene = read(path := write_yard(tmp_path / "yard.ply"), up="z")
    red, blue = sorted(scene.things, key=lambda thing: thing.box.center[0])
    assert ("red" in red.description, "blue" in blue.description) == (True, True)
    np.testing.assert_allclose([red.box.center[:2], blue.box.center[:2]], [(-5, 0), (6, 3)], atol=0.3)
    renderer, behind = renderer_of(scene), Camera.aimed(np.array([-16, -3, 2.0]), blue.box.center, (160, 120))
    assert (renderer.sight(behind, red).share > 0.95, renderer.sight(behind, blue).share < 0.2) == (True, True)
    assert renderer.sight(behind, red).pixels == (renderer.instance_ids(behind) == red.instance_id).sum() > 300
    (named,) = read(path, up="z", landmarks=(NamedLandmark("shed", "", "", (6, 3, 2), (5, 3, 4)),)).things
    assert (named.source_id, round(named.box.center[0])) == ("shed", 6)


def build(path, out, **settings):
    sources = [Source(path, up="z")]
    return pipeline.build(
        out, Settings(quality="small", **settings), {"test": 1}, ThreadPoolExecutor(1), sources=sources
    )


def test_a_splat_gives_all_six_tasks(tmp_path):
    build(write_yard(tmp_path / "yard.ply"), tmp_path / "out")
    items = load_data(str(tmp_path / "out")).items
    assert [sum(item.task == task for item in items) for task in TASKS] == [2] * 6
    assert all(0 < item.factors["blur_px"] <= 4 for item in items if not item.pair)


def test_a_coarse_capture_is_refused_unless_its_poor_views_are_wanted(tmp_path):
    with pytest.raises(InputError, match=r"too many holes or too much blur \(--keep-poor-views"):
        build(path := write_yard(tmp_path / "yard.ply", 0.5), tmp_path / "out")
    build(path, tmp_path / "out", keeps_poor_views=True)
    assert "rendered views are poor" in (tmp_path / "out" / "README.md").read_text()


def test_a_splat_stands_in_a_town_as_an_asset(tmp_path):
    gsply.plywrite(tmp_path / "cloud-statue.ply", *random_splat(400))
    scene = procedural_scene("splats", setting="rural", night=False, assets=read_assets(tmp_path))
    thing = next(thing for thing in scene.things if thing.source_id)
    camera = Camera.aimed(np.add(thing.box.center, (5, 0, 3 * thing.box.diagonal_m)), thing.box.center, (160, 120))
    rendering = renderer_of(scene).render(camera)
    own = rendering.rgba[rendering.instance_ids == thing.instance_id, :3]
    assert (len(own) > 200, own.std() > 15) == (True, True)


def test_real_files_of_the_five_formats_hold_the_same_gaussians(shared):
    read_all = [reading.read_splats(path, "-y") for path in sorted((shared / "splats" / "formats").iterdir())]
    facts = [[*one.corners.mean(0), *one.colours.clip(0, 1).mean(0), one.opacities.mean()] for one in read_all]
    assert (len(facts), np.ptp(facts, axis=0).max() < 0.01) == (5, True)
