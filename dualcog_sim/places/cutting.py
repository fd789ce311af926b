"""Cut a mesh along the sides of a box."""

from dataclasses import replace
from itertools import product

import numpy as np

from dualcog_sim.geometry import Array, OrientedBox
from dualcog_sim.scene import Mesh


def cut_by(mesh: Mesh, box: OrientedBox) -> tuple[Mesh, Mesh]:
    """Return the parts of the mesh inside and outside the box. Together they look as the mesh did."""
    local, half = box.local(mesh.triangles), np.array(box.size) / 2
    is_near = ((local.min(1) <= half) & (local.max(1) >= -half)).all(1)
    inside, outside = mesh.rows(is_near), [mesh.rows(~is_near)]
    for axis, sign in product(range(3), (1, -1)):
        inside, beyond = _cut(inside, sign * box.local(inside.triangles)[..., axis] - half[axis])
        outside.append(beyond)
    return inside, Mesh.joined(outside)


def _cut(mesh: Mesh, beyond_m: Array) -> tuple[Mesh, Mesh]:
    """Cut the mesh where `beyond_m`, which each corner has, is zero. Return the near side, then the far side."""
    counts = (beyond_m > 0).sum(1)
    sides = [mesh.rows(counts == 0)], [mesh.rows(counts == 3)]
    for count in (1, 2):
        crossing, distances = mesh.rows(counts == count), beyond_m[counts == count]
        # Begin each triangle at the corner that is alone on its side.
        order = (((distances > 0) == (count == 1)).argmax(1)[:, None] + np.arange(3)) % 3
        distances = np.take_along_axis(distances, order, 1)
        values = np.take_along_axis(np.concatenate([crossing.triangles, crossing.uv], 2), order[..., None], 1)
        shares = distances[:, :1] / (distances[:, :1] - distances[:, 1:])
        points = np.concatenate([values, values[:, :1] + shares[..., None] * (values[:, 1:] - values[:, :1])], 1)
        for side, corners in ((count % 2, [0, 3, 4]), (count - 1, [3, 1, 2]), (count - 1, [3, 2, 4])):
            sides[side].append(replace(crossing, triangles=points[:, corners, :3], uv=points[:, corners, 3:]))
    return Mesh.joined(sides[0]), Mesh.joined(sides[1])
