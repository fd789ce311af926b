"""The boxes of landmarks.yaml choose the landmarks of a cloud or a mesh."""

import numpy as np
import pytest

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import area_vectors
from dualcog_sim.places.reading import read_place
from dualcog_sim.places.source import UPRIGHT, NamedLandmark, Source
from tests.support.places import FAR, HOUSES, ground_m, read, survey, table, write_city, write_las, write_ply

POINTS, CLASSES, _, COLOURS = survey(density=3)


def boxed(house, name="manor", origin=FAR, **labels):
    centre = np.add(origin, (house.x, house.y, ground_m(house.x, house.y, 0) + house.height / 2))
    size = house.length, house.width, house.height + 3
    return NamedLandmark(name, centre_m=tuple(centre), size_m=size, facing_deg=house.yaw_deg, **labels)


@pytest.fixture(scope="module")
def cloud(tmp_path_factory):
    return write_las(tmp_path_factory.mktemp("cloud") / "hamlet.las", POINTS + FAR, CLASSES, COLOURS)


def test_only_the_named_objects_are_landmarks_with_their_authors_labels(cloud):
    manor = boxed(HOUSES[1], description="blue manor", category="public_facility")
    oak = NamedLandmark("Old oak tree", centre_m=tuple(np.add(FAR, (70, 60, 6))), size_m=(9, 9, 14))
    scene = read(cloud, landmarks=(manor, oak))
    first, second = scene.things
    assert (first.source_id, first.description, first.category) == ("manor", "blue manor", "public_facility")
    assert (first.labelled_by, first.facing_deg, first.front_guessed) == ("author", 110, False)
    np.testing.assert_allclose(first.box.center[:2], np.add(FAR[:2], (58, 22)), atol=0.7)
    np.testing.assert_allclose(first.box.size, (12, 8, 10), atol=1.2)  # with its walls
    assert (second.kind, second.category, second.labelled_by) == ("tree", "vegetation", "geometry")
    assert second.front_guessed
    assert (scene.points.instance_ids == 2).all()


def test_a_box_cuts_one_house_out_of_a_terrace(cloud, tmp_path):
    half = NamedLandmark("east half", "end house", "", tuple(np.add(FAR, (45.5, 55, 4))), (11, 10, 12))
    for path in (cloud, write_city(tmp_path / "hamlet.city.json")):
        (thing,) = read(path, landmarks=(half,)).things
        corners = thing.box.corners() - FAR
        np.testing.assert_allclose([corners.min(0), corners.max(0)], [(40, 50, 0), (51, 60, 8)], atol=1)
    assert thing.description.startswith("end house, shown with ")  # the city model has no colour, and is painted


def test_a_one_piece_mesh_gives_its_object_without_the_sloping_ground(tmp_path):
    x, y = np.mgrid[:21, :21] * 1.0
    z = 0.2 * x + 5 * ((abs(x - 10) < 3) & (abs(y - 10) < 2))
    cells = [21 * row + column + 1 for row in range(20) for column in range(20)]
    lines = [f"v {a} {b} {c} 0.5 0.3 {a / 20}" for a, b, c in zip(x.flat, y.flat, z.flat, strict=True)]
    (path := tmp_path / "survey.obj").write_text("\n".join(lines + [f"f {n} {n + 21} {n + 22} {n + 1}" for n in cells]))
    whole = read_place(Source(path), "survey", needs_landmarks=False)
    scene = read(path, landmarks=(NamedLandmark("barn", "", "", (10.2, 10.3, 4), (11, 9, 10), 0),))
    np.testing.assert_allclose(scene.things[0].box.size[:2], (6, 4), atol=0.01)
    areas = [np.linalg.norm(area_vectors(one.mesh.triangles), axis=1).sum() for one in (whole, scene)]
    assert areas[1] == pytest.approx(areas[0], abs=0.01)


def test_a_box_that_holds_nothing_is_an_error_that_names_it(cloud):
    lawn = NamedLandmark("lawn", centre_m=tuple(np.add(FAR, (10, 60, 0))), size_m=(8, 8, 4))
    with pytest.raises(SceneError, match=r"hamlet.las: the box of the landmark lawn.*holds nothing.*x 8700\d\d"):
        read(cloud, landmarks=(boxed(HOUSES[0]), lawn))
    with pytest.raises(SceneError, match="drawn needs `centre_m`"):
        read(cloud, landmarks=(NamedLandmark("drawn"),))


@pytest.mark.parametrize("up", UPRIGHT)
def test_each_up_axis_is_a_rotation_that_takes_it_to_z(up):
    axis = np.eye(3)["xyz".index(up[-1])] * (-1 if "-" in up else 1)
    assert (axis @ UPRIGHT[up]).tolist() == [0, 0, 1]
    assert np.linalg.det(UPRIGHT[up]) == pytest.approx(1)


def test_boxes_are_in_metres_with_z_up_whatever_the_file_has(tmp_path):
    stored = POINTS[:, [0, 2, 1]] * (100, -100, 100)
    path = write_ply(tmp_path / "hamlet.ply", table(stored, classification=CLASSES.astype("u1")))
    (thing,) = read(path, unit_m=0.01, up="-y", landmarks=(boxed(HOUSES[0], origin=np.zeros(3)),)).things
    np.testing.assert_allclose(thing.box.center[:2], (20, 20), atol=0.7)


def test_a_place_without_landmarks_can_be_read_for_its_geometry(tmp_path):
    path = write_las(tmp_path / "field.las", POINTS[CLASSES == 2] + FAR)
    assert read_place(Source(path), "field", needs_landmarks=False).things == ()
    with pytest.raises(SceneError, match="no usable landmark"):
        read(path)
