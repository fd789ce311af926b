"""Describe an object from its geometry alone: its colours, its size, and whether it has a front."""

import colorsys
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from dualcog_sim.geometry import Array, OrientedBox, area_vectors, turn_about_z
from dualcog_sim.scene import FIRST_PICTURE, Points, Shape, Splats
from dualcog_sim.seeds import rng_for

_SAMPLES = 3000
_HUES_DEG = {14: "red", 42: "orange", 70: "yellow", 165: "green", 190: "turquoise", 255: "blue", 295: "purple"}
_FROM_THE_SIDES, _FROM_ABOVE = ((0, 1), (0, -1), (1, 1), (1, -1)), ((2, 1),)
_ODD_SHARE = 0.02  # of the surface, which may differ between two sides that count as the same


def sampled(shape: Shape, pictures: Sequence[Array]) -> Points:
    """Sample coloured points evenly over the shape's surface."""
    rng = rng_for("surface")
    if isinstance(shape, Splats):  # large Gaussians stand for more of the surface
        weights = (
            shape.opacities * np.minimum(shape.variances, np.percentile(shape.variances, 95)).astype(float) + 1e-30
        )
        chosen = shape.rows(np.unique(rng.choice(len(weights), _SAMPLES, p=weights / weights.sum())))
        return Points(chosen.corners, 255 * chosen.colours.clip(0, 1))
    if isinstance(shape, Points):
        rows = rng.permutation(len(shape.positions))[:_SAMPLES]
        return Points(shape.positions[rows], shape.colours[rows])
    areas = np.linalg.norm(area_vectors(shape.triangles), axis=1) + 1e-12
    rows, weights = rng.choice(len(areas), _SAMPLES, p=areas / areas.sum()), rng.dirichlet((1, 1, 1), _SAMPLES)
    positions, uv = (np.einsum("nc,ncd->nd", weights, corners[rows]) for corners in (shape.triangles, shape.uv))
    colours, surfaces = shape.colours[rows].astype(float), shape.surfaces[rows]
    for surface in np.unique(surfaces[surfaces >= FIRST_PICTURE]):
        picture, on_it = pictures[surface - FIRST_PICTURE], surfaces == surface
        column, row = (np.floor(uv[on_it] * picture.shape[1::-1]).astype(int) % picture.shape[1::-1]).T
        colours[on_it] *= picture[row, column] / 255
    return Points(positions, colours)


def symmetry_of(surface: Points, box: OrientedBox) -> int:
    """How many times the object looks the same, in shape and colour, in a full turn: 4, 2 or 1."""
    offsets = surface.positions - box.center
    spacing_m = max(float(np.median(KDTree(offsets).query(offsets, 4)[0][:, -1])), 1e-6)
    colours = surface.colours / 60
    tree = KDTree(np.hstack([offsets / (2 * spacing_m), colours]))
    for order in (4, 2):
        turned = np.hstack([offsets @ turn_about_z(360 / order) / (2 * spacing_m), colours])
        if np.isinf(tree.query(turned, distance_upper_bound=1)[0]).mean() < _ODD_SHARE:
            return order
    return 1


def described(kind: str, box: OrientedBox, surface: Points | None) -> str:
    """Describe an object by its kind, main colours and size. Without `surface`, colours are left out."""
    sides, top = (_main_colour(surface, box, views) if surface else "" for views in (_FROM_THE_SIDES, _FROM_ABOVE))
    seen = [f"{name} from {where}" for name, where in ((sides, "the side"), (top, "above")) if name]
    colours = top if sides == top else " and ".join(seen)
    return ", ".join(filter(None, (kind, colours and f"mostly {colours}", size_words(box))))


def size_words(box: OrientedBox) -> str:
    return f"about {_metres(max(box.size[:2]))} long and {_metres(box.size[2])} tall"


def colour_name(rgb: Sequence[float]) -> str:
    """The everyday name of an RGB colour whose channels run from 0 to 255."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(channel / 255 for channel in rgb))
    if value < 0.2 or saturation < 0.25:
        return "black" if value < 0.2 else "white" if value > 0.85 else "grey"
    name = next((name for end, name in _HUES_DEG.items() if 360 * hue < end), "pink" if hue < 0.95 else "red")
    is_dull = value < 0.62 or saturation < 0.42
    if name == "orange" and is_dull:
        return "brown" if value < 0.75 else "beige"
    return ("brown" if value < 0.75 else "pink") if name == "red" and saturation < 0.45 else name


def _main_colour(surface: Points, box: OrientedBox, views: Sequence[tuple[int, int]]) -> str:
    """The name of the colour that covers half of what these views see, or "" if none does.

    A view is an axis of the box, and the end of it (1 or -1) from which one looks.
    """
    local = box.local(surface.positions)
    cells, names = np.floor(12 * local / np.maximum(box.size, 1e-6)), Counter[str]()
    for axis, end in views:
        inwards = np.argsort(-end * local[:, axis])
        nearest = inwards[np.unique(np.delete(cells[inwards], axis, 1) @ (1, 100), return_index=True)[1]]
        names.update(map(colour_name, surface.colours[nearest].tolist()))
    ((name, count),) = names.most_common(1)
    return name if 2 * count >= names.total() else ""


def _metres(length_m: float) -> str:
    return f"{max(1, round(length_m))} m"
