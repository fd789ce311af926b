"""Our renderer beside embreex and Mesa's llvmpipe: python -m benchmarks.render

All three give colour, depth and instance ids at 640x480. llvmpipe needs `pip install moderngl` and the system's EGL and
Mesa; it draws no shadows and no patterns, and embreex no patterns.
"""

import os
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from dualcog_sim.camera import Camera
from dualcog_sim.render.renderer import Renderer
from dualcog_sim.scene import Mesh, Scene
from dualcog_sim.worlds import scenery
from dualcog_sim.worlds.shapes import repainted
from dualcog_sim.worlds.town import procedural_scene
from tests.support.rays import RayCaster, camera_rays

TRIANGLES = 200_000
ROUNDS = 7
SUN = np.float32([0.4, 0.5, 0.77])
Draw = Callable[[Camera], np.ndarray]


def town() -> Scene:
    scene, tree = procedural_scene("benchmark", setting="urban", night=False), scenery.tree(False)
    count = -(-(TRIANGLES - len(scene.mesh.triangles)) // len(tree.triangles))
    spots = np.random.default_rng(0).uniform(-270, 270, (count, 2))
    trees = [repainted(tree, scenery.CROWNS[0]).placed((x, y, 1)) for x, y in spots]
    return replace(scene, mesh=Mesh.joined([scene.mesh, *trees]))


def sunlight(mesh: Mesh) -> np.ndarray:
    normals = np.cross(mesh.triangles[:, 1] - mesh.triangles[:, 0], mesh.triangles[:, 2] - mesh.triangles[:, 0])
    return (normals @ SUN / np.linalg.norm(normals, axis=1).clip(1e-12)).clip(0)[:, None]


def embree(scene: Scene) -> Draw:
    caster, colours = RayCaster(scene.mesh), scene.mesh.colours
    palette = np.stack([colours * 0.6, colours * (0.6 + 0.4 * sunlight(scene.mesh))]).astype(np.uint8)

    rays_of = cache(camera_rays)  # so that making them is not timed

    def draw(camera: Camera) -> np.ndarray:
        rays = rays_of(camera)
        hits = caster.hits(camera, rays)
        hit = hits["primID"] >= 0
        points = np.float32(camera.position) + rays[hit] * hits["tfar"][hit, None] + 0.05 * SUN
        lit = caster.scene.run(points, np.tile(SUN, (len(points), 1)), query="OCCLUDED") == -1
        rgb = np.zeros((len(rays), 3), np.uint8)
        rgb[hit] = palette[lit.astype(int), hits["primID"][hit]]
        return caster.instance_ids[hits["primID"]].reshape(camera.height, camera.width)

    return draw


def llvmpipe(scene: Scene) -> Draw:
    os.environ |= {"LIBGL_ALWAYS_SOFTWARE": "1", "EGL_PLATFORM": "surfaceless"}
    import moderngl

    gl, mesh = moderngl.create_standalone_context(backend="egl"), scene.mesh
    assert "llvmpipe" in gl.info["GL_RENDERER"]
    program = gl.program(
        vertex_shader="#version 330\nuniform mat4 view; in vec3 corner; in vec4 look; flat out vec4 face;"
        "void main() { gl_Position = view * vec4(corner, 1); face = look; }",
        fragment_shader="#version 330\nflat in vec4 face; out vec4 pixel; void main() { pixel = face; }",
    )
    looks = np.column_stack([mesh.colours * (0.6 + 0.4 * sunlight(mesh)), mesh.instance_ids]).astype(np.uint8)
    corners, looks = gl.buffer(mesh.triangles.astype("f4").tobytes()), gl.buffer(looks.repeat(3, 0).tobytes())
    triangles = gl.vertex_array(program, [(corners, "3f", "corner"), (looks, "4f1", "look")])
    target = gl.framebuffer(gl.renderbuffer((640, 480)), gl.depth_renderbuffer((640, 480)))
    target.use()
    gl.enable(moderngl.DEPTH_TEST | moderngl.CULL_FACE)
    gl.front_face = "cw"  # rows run downwards

    def draw(camera: Camera) -> np.ndarray:
        x, y, depth = np.column_stack([camera.projection(), -camera.projection() @ camera.position])
        program["view"].write(np.float32([x / 320 - depth, y / 240 - depth, depth - (0, 0, 0, 1), depth]).T.tobytes())
        target.clear()
        triangles.render()
        target.read(attachment=-1, components=1, dtype="f4")
        return np.frombuffer(target.read(components=4), np.uint8).reshape(480, 640, 4)[..., 3]

    return draw


def main() -> None:
    scene = town()
    ours = Renderer(scene)
    draws = {"dualcog": lambda camera: ours.render(camera).instance_ids, "embreex": embree(scene)}
    draws["llvmpipe"] = llvmpipe(scene)
    angles = np.arange(8) * np.pi / 4
    cameras = [Camera((150 * np.cos(a), 150 * np.sin(a), 50), np.degrees(a) + 180, -25, fov_deg=90) for a in angles]
    truth = [draws["dualcog"](camera) for camera in cameras]
    unlike = {name: np.mean(np.array(list(map(draw, cameras))) != truth) for name, draw in draws.items()}
    seconds: dict[str, list[float]] = {name: [] for name in draws}
    for _ in range(ROUNDS):
        for name, draw in draws.items():
            start = time.process_time()
            for camera in cameras:
                draw(camera)
            seconds[name].append((time.process_time() - start) / len(cameras))
    print(f"{len(scene.mesh.triangles)} triangles; medians of {ROUNDS} interleaved rounds of {len(cameras)} views")
    for name, times in seconds.items():
        rate, ratio = 1 / np.median(times), np.median(np.divide(times, seconds["dualcog"]))
        print(f"{name}: {rate:.1f} frames/CPU-s, {ratio:.2f}x our time, ids differ in {unlike[name]:.4%}")


if __name__ == "__main__":
    main()
