"""Lighting and texture mapping, as far as they can be computed once per scene, without a camera."""

import math
from dataclasses import dataclass, replace

import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array
from dualcog_sim.render.textures import atlas_layout, packed
from dualcog_sim.scene import FIRST_PICTURE, Scene, Sky, Surface

SHADOW_SIDE = 4096
SUN_DISTANCE_RADII = 20  # far enough for its rays to be as good as parallel


@dataclass(frozen=True, slots=True)
class Light:
    """The colours of the light and of the sky. Lights are RGB factors, and sky colours are 0 to 255."""

    sun: tuple[float, float, float]
    ambient: tuple[float, float, float]
    horizon: tuple[int, int, int]
    zenith: tuple[int, int, int]
    floodlight: tuple[float, float, float] = (0, 0, 0)  # falls on every thing, and not on the scenery


_DAY = Light(sun=(0.56, 0.52, 0.42), ambient=(0.66, 0.69, 0.76), horizon=(205, 220, 235), zenith=(105, 155, 222))
_DUSK = Light(sun=(0.74, 0.46, 0.2), ambient=(0.72, 0.63, 0.68), horizon=(236, 178, 140), zenith=(86, 92, 150))
# Far brighter than a real night, so that shapes and colours can still be named.
_NIGHT = Light(
    sun=(0.22, 0.23, 0.24),
    ambient=(0.37, 0.41, 0.56),
    horizon=(34, 42, 70),
    zenith=(6, 9, 26),
    floodlight=(0.42, 0.38, 0.22),
)


def light_of(sky: Sky) -> Light:
    return {"day": _DAY, "dusk": _DUSK, "night": _NIGHT}[sky.time_of_day]


def _towards_sun(sky: Sky) -> Array:
    bearing, elevation = math.radians(sky.sun_bearing_deg), math.radians(sky.sun_elevation_deg)
    level = math.cos(elevation)
    return np.array([math.cos(bearing) * level, math.sin(bearing) * level, math.sin(elevation)])


def sun_camera(scene: Scene) -> Camera:
    """The camera whose depth image is the scene's shadow map."""
    eye = scene.center + _towards_sun(scene.sky) * SUN_DISTANCE_RADII * scene.radius_m
    fov_deg = 2 * math.degrees(math.atan(math.sqrt(2) / SUN_DISTANCE_RADII))
    return replace(Camera.aimed(eye, scene.center, (SHADOW_SIDE, SHADOW_SIDE)), fov_deg=fov_deg)


def triangle_materials(scene: Scene, order: Array) -> Array:
    """Return what the shader needs of each triangle, as a row of 16 uint32, which is one cache line.

    As float32, columns 0-11 are a 4x3 matrix that takes (x, y, z, 1) to the two texel coordinates and the distance from
    the triangle's plane, and 12 is its shadow bias: how far behind the shadow map it still counts as lit. 13 and 14 are
    its colour in the sun and in the shade, and 15 is the start of its pattern in the atlas. For a picture, 13 and 14
    are at half strength, and their top byte is the power of two that is the picture's side.
    """
    mesh = scene.mesh
    corners, surfaces = mesh.triangles[order] - scene.center, mesh.surfaces[order]
    bits = atlas_layout(scene.pictures)[1][surfaces]
    uv = mesh.uv[order] * (1 << bits)[:, None, None]
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
    normals = np.cross(first, second)
    areas = np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    normals /= areas
    along_first, along_second = np.cross(second, normals) / areas, np.cross(normals, first) / areas
    rows = np.zeros((len(order), 16), np.float32)
    for axis in range(2):
        start, steps = uv[:, 0, axis], uv[:, 1:, axis] - uv[:, :1, axis]
        gradient = along_first * steps[:, :1] + along_second * steps[:, 1:]
        rows[:, axis:9:3] = gradient
        rows[:, 9 + axis] = (start - (gradient * corners[:, 0]).sum(1)) % (1 << bits)
    rows[:, 2:9:3], rows[:, 11] = normals, -(normals * corners[:, 0]).sum(1)
    rows.view(np.uint32)[:, 12:] = flat_materials(scene, order, normals)
    return rows.view(np.uint32)


def flat_materials(scene: Scene, order: Array, normals: Array | None = None) -> Array:
    """Return the last four columns of `triangle_materials`, which are all that a triangle without a pattern needs."""
    mesh, rows = scene.mesh, np.zeros((len(order), 4), np.float32)
    surfaces = mesh.surfaces[order]
    starts, bits = (column[surfaces] for column in atlas_layout(scene.pictures))
    if normals is None:
        corners = mesh.triangles[order] - scene.center
        normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        normals /= np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)
    sunward = normals @ _towards_sun(scene.sky)
    sunward = np.abs(sunward) if scene.two_sided else sunward.clip(0)
    rows[:, 0] = _shadow_texel_m(scene) * (0.4 + 1.1 * np.sqrt(1 - sunward.clip(0, 1) ** 2) / sunward.clip(0.08))
    materials = rows.view(np.uint32)
    pictured = surfaces >= FIRST_PICTURE
    colours = mesh.colours[order] * np.where(pictured, 0.5, 1)[:, None]
    materials[:, 1], materials[:, 2] = _tints(scene.sky, colours, mesh.instance_ids[order], normals, sunward)
    materials[pictured, 1:3] |= bits[pictured, None].astype(np.uint32) << 24
    glowing = surfaces == Surface.GLOW
    materials[glowing, 1:3] = packed(mesh.colours[order][glowing])[:, None]
    materials[:, 3] = starts
    return materials


def point_materials(scene: Scene, order: Array) -> Array:
    """The last four columns of `triangle_materials`, for points, which are lit as if they faced up."""
    materials = np.zeros((len(order), 4), np.uint32)
    materials[:, 0] = np.float32(2 * (scene.points.size_m + _shadow_texel_m(scene))).view(np.uint32)
    colours, ids = scene.points.colours[order], scene.points.instance_ids[order]
    materials[:, 1], materials[:, 2] = _tints(scene.sky, colours, ids, np.array([[0, 0, 1]]), np.array([0.6]))
    return materials


def _shadow_texel_m(scene: Scene) -> float:
    return 2 * math.sqrt(2) * scene.radius_m / SHADOW_SIDE


def _tints(sky: Sky, colours: Array, instance_ids: Array, normals: Array, sunward: Array) -> tuple[Array, Array]:
    """Return each primitive's packed colour in the sun, and in the shade."""
    light = light_of(sky)
    # Light from the sky is uneven, or the corners of a shaded building would vanish.
    brightest = _towards_sun(replace(sky, sun_bearing_deg=sky.sun_bearing_deg + 70))
    openness = 0.86 + normals @ (0.12 * brightest + (0, 0, 0.04))
    shade = openness[:, None] * (light.ambient + (instance_ids[:, None] > 0) * np.array(light.floodlight))
    return packed(colours * (shade + sunward[:, None] * light.sun)), packed(colours * shade)
