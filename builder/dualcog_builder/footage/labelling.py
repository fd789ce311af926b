"""Give footage its landmarks, from `landmarks.yaml` or from a cloud, mesh or splat of the same place."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np
from scipy.spatial import KDTree

from dualcog_builder.footage import outlining
from dualcog_builder.footage.folder import geometry_in
from dualcog_builder.footage.outlining import Outlined
from dualcog_builder.footage.poses import name_among
from dualcog_builder.footage.reading import read_footage
from dualcog_sim.errors import SceneError
from dualcog_sim.footage.footage import Footage, LabelledFootage
from dualcog_sim.geometry import Array, OrientedBox, as_point, yaw_pitch_deg
from dualcog_sim.places import appearance
from dualcog_sim.places.assembly import unique_ids
from dualcog_sim.places.districts import districts_of
from dualcog_sim.places.naming import guess_from, words_of
from dualcog_sim.places.reading import read_place
from dualcog_sim.places.source import NamedLandmark, Source
from dualcog_sim.places.terrain import terrain
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.render.splats import renderer_of
from dualcog_sim.scene import AUTHOR, Scene, Thing
from dualcog_sim.seeds import rng_for
from dualcog_tasks._io.progress import tracked
from dualcog_tasks.errors import InputError

_FAR_M = 10_000  # from the origin; such coordinates are those of a map
_MOST_MISFIT = 0.03  # of their depth, by which the sparse points may usually miss the geometry
# A box that was fitted to drawn ones may be too small, above all in height: by these shares, or these metres.
_SLACK, _SLACK_M = (0.15, 0.15, 0.6), (0.8, 0.8, 2.5)


def label_footage(source: Source, name: str) -> LabelledFootage:
    """Read a footage folder and outline its landmarks. Nothing in the result gives a position on the map."""
    geometry = source.footage.geometry or geometry_in(source.path)
    if source.footage.is_paired and not geometry:
        raise InputError(f"{source.path}: --paired needs a cloud, mesh or splat of the place, in this folder")
    if not (source.landmarks or geometry):
        raise InputError(
            f"{source.path}: has no landmarks. Draw them with `dualcog review {source.path}`, write a landmarks.yaml, "
            "or put a cloud, mesh or splat in the poses' frame into the folder"
        )
    footage = read_footage(source, needs_own_frame=bool(geometry))
    middle = np.median([photo.camera.position for photo in footage.photos], 0)
    origin = middle.round(-2) * (np.abs(middle).max() > _FAR_M)
    footage = footage.moved(1, np.eye(3), -origin)
    landmarks = [_shifted(landmark, -origin) for landmark in source.landmarks]
    if geometry:
        scene, found = _with_geometry(source, geometry, name, footage, landmarks, origin + source.footage.offset_m)
    else:
        scene, found = _without_geometry(source, name, footage, landmarks)
    notes = (*footage.notes, *_exactness(found, source, footage), *scene.notes)
    subjects = tuple(one.subject for one in found)
    return LabelledFootage(footage, replace(scene, notes=notes), subjects, source.footage.is_paired)


def _without_geometry(
    source: Source, name: str, footage: Footage, landmarks: Sequence[NamedLandmark]
) -> tuple[Scene, list[Outlined]]:
    """Outline the landmarks, and make a scene of the sparse points, which serves for the maps in a review."""
    found, things = [], []
    for number, (landmark, own_id) in enumerate(
        zip(landmarks, unique_ids([one.name for one in landmarks]), strict=True)
    ):
        with _naming(source, landmark):
            found.append(one := outlining.outlined(landmark, footage, source.footage.segmenter))
            facing_deg = _facing_deg(landmark, one.box, footage)
        guess, words = guess_from(landmark.name), " ".join(words_of(landmark.name)) or landmark.name
        labels = landmark.category or guess.category, words, landmark.description or words
        box = OrientedBox.around(one.subject.hull, one.box.yaw_deg if facing_deg is None else facing_deg)
        things.append(_facing(Thing(number + 1, *labels, box, 1, own_id, AUTHOR), facing_deg, name))
    lowest_m = min(thing.box.center[2] - thing.box.size[2] for thing in things) - 5
    xs, ys = np.add(things[0].box.center[:2], [(0, 0), (1, 1)]).T
    ground = terrain(xs, ys, np.full((2, 2), lowest_m), (60, 60, 60), wooded=False)[0]
    points = replace(footage.points.rows(slice(None, None, 1 + len(footage.points.positions) // 200_000)), size_m=1)
    return Scene(name, ground, tuple(things), points), found


def _with_geometry(
    source: Source, path: Path, name: str, footage: Footage, landmarks: Sequence[NamedLandmark], offset: Array
) -> tuple[Scene, list[Outlined]]:
    """Read the geometry into the footage's frame, which lies `offset` from its own, and outline its things."""
    boxed, facings_deg = [], []
    for landmark in landmarks:
        with _naming(source, landmark):
            box = outlining.first_blob(landmark, footage).box
            facings_deg.append(_facing_deg(landmark, box, footage))
        if not landmark.centre_m:
            size_m = as_point(np.add(box.size, np.maximum(np.multiply(box.size, _SLACK), _SLACK_M)))
            landmark = replace(landmark, centre_m=box.center, size_m=size_m, facing_deg=box.yaw_deg)
        boxed.append(_shifted(landmark, offset))
    read = Source(path, source.unit_m, source.up or "z", source.crop, source.thin, landmarks=tuple(boxed))
    try:
        scene = read_place(read, name).moved(as_point(-offset))
    except SceneError as error:
        raise InputError(
            f"{error}. It must be in the frame of the poses, after --offset" if boxed else str(error)
        ) from error
    renderer = renderer_of(replace(scene, center=districts_of(scene)[0].center))
    _check_same_place(renderer, footage, path)
    found, things = [], []
    for thing in tracked(scene.things, "Outlining landmarks"):
        boxes = outlining.corrections_of(landmarks[thing.instance_id - 1], footage.photos) if landmarks else {}
        if not (one := outlining.outlined_by_geometry(thing, renderer, footage.photos, boxes)):
            one = outlining.outlined(landmarks[thing.instance_id - 1], footage, source.footage.segmenter)
            thing = replace(thing, box=OrientedBox.around(one.subject.hull, thing.facing_deg))
        if landmarks:
            thing = _facing(thing, facings_deg[thing.instance_id - 1], name)
        found.append(one)
        things.append(_as_photographed(thing, scene, landmarks))
    notes = [f"Of the geometry: {note}" for note in scene.notes] if source.footage.is_paired else []
    scene = replace(scene, unpainted=False)  # paint would show a front that the photos lack
    return replace(scene, things=tuple(things), notes=tuple(note for note in notes if "Boxes" not in note)), found


def _facing_deg(landmark: NamedLandmark, box: OrientedBox, footage: Footage) -> float | None:
    """The way that the landmark faces, if its user has said."""
    if not landmark.front_in:
        return landmark.facing_deg
    eyes = {photo.name: photo.camera.position for photo in footage.photos}
    if not (name := name_among(landmark.front_in, list(eyes))):
        raise SceneError(f"its front is in {landmark.front_in}, which is no photo with a pose")
    return float(yaw_pitch_deg(np.subtract(eyes[name], box.center))[0])


def _facing(thing: Thing, facing_deg: float | None, place: str) -> Thing:
    """The thing with this front, or else a random one, since the side that was photographed must have no usual name."""
    quarters = int(rng_for("front", place, thing.source_id).integers(4))
    yaw_deg = thing.facing_deg + 90 * quarters if facing_deg is None else facing_deg
    return replace(thing, box=OrientedBox.around(thing.box.corners(), yaw_deg), front_guessed=facing_deg is None)


def _as_photographed(thing: Thing, scene: Scene, landmarks: Sequence[NamedLandmark]) -> Thing:
    """The thing without its map coordinates in its name, and without invented colours in its description."""
    given = landmarks[thing.instance_id - 1].description if landmarks else ""
    if scene.unpainted:
        thing = replace(thing, description=given or appearance.described(thing.kind, thing.box, None))
    return thing if landmarks else replace(thing, source_id=f"object-{thing.instance_id}")


def _check_same_place(renderer: Renderer, footage: Footage, path: Path) -> None:
    """Refuse geometry that the photos do not show: the sparse points must lie on it, or the cameras be near it."""
    eyes, misfits = np.array([photo.camera.position for photo in footage.photos]), list[float]()
    centres = np.array([thing.box.center for thing in renderer.scene.things])
    for photo in footage.photos[:: 1 + len(footage.photos) // 8]:
        camera = replace(
            photo.camera, intrinsics=None, width=320, height=320 * photo.camera.height // photo.camera.width
        )
        pixels, depths_m = camera.project(footage.points.positions[photo.observed])
        inside = (depths_m > 0) & ((pixels >= 0) & (pixels < (camera.width, camera.height))).all(1)
        drawn_m = renderer.depths_m(camera)[tuple(pixels[inside].astype(int).T[::-1])]
        misfits += np.abs(drawn_m / depths_m[inside] - 1).clip(max=1).tolist()
    away_m = KDTree(centres).query(eyes)[0].min()
    if away_m > _FAR_M / 5 or (misfits and np.percentile(misfits, 40) > _MOST_MISFIT):
        cause = (
            f"{away_m:,.0f} m from the nearest camera"
            if away_m > _FAR_M / 5
            else "not where the photos have the ground"
        )
        raise InputError(
            f"{path}: is not in the frame of the poses: it lies {cause}. Pass --offset X,Y,Z, which is added to the "
            "poses to give its coordinates, or move it out of the folder"
        )


def _exactness(found: Sequence[Outlined], source: Source, footage: Footage) -> Iterator[str]:
    """Yield the notes on how the boxes were made, and how far they can be trusted."""
    methods, is_estimated = Counter(one.method for one in found), any(one.method != "geometry" for one in found)
    origins = (f"from {outlining.METHODS[method]} ({n} of {len(found)} landmarks)" for method, n in methods.items())
    yield f"**Boxes are estimates.** They come {', and '.join(origins)}."
    if agreements := [one.agreement for one in found if one.agreement]:
        yield (
            f"The masks are model-labelled, by {Path(str(source.footage.segmenter)).name}. "
            f"Those kept agree with one 3D shape at a median IoU of {median(agreements):.2f}."
        )
    elif is_estimated:
        yield "Shapes are only as exact as landmarks.yaml. Only --segment checks them against the pixels."
    if is_estimated:
        has_points = len(footage.points.positions) > 0
        yield (
            "Sparse points judged their occlusion, and miss some." if has_points else "**Occlusion was not tested.**"
        )


def _shifted(landmark: NamedLandmark, offset: Array) -> NamedLandmark:
    return replace(landmark, centre_m=as_point(landmark.centre_m + offset)) if landmark.centre_m else landmark


@contextmanager
def _naming(source: Source, landmark: NamedLandmark) -> Iterator[None]:
    try:
        yield
    except SceneError as error:
        raise InputError(f"{source.path}: the landmark {landmark.name}: {error}") from error
