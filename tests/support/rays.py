"""An independent ray caster. It shares no camera or drawing code with the renderer."""

import numpy as np
from embreex import mesh_construction, rtcore_scene
from scipy.spatial.transform import Rotation


def camera_rays(camera):
    """One ray through each pixel's centre, scaled so that its parameter is the depth."""
    half = np.tan(np.radians(camera.fov_deg) / 2)
    rows, columns = np.mgrid[: camera.height, : camera.width] + 0.5
    left, up = half * (1 - 2 * columns / camera.width), half * (camera.height - 2 * rows) / camera.width
    if camera.intrinsics:
        fx, fy, cx, cy = camera.intrinsics
        left, up = (cx - columns) / fx, (cy - rows) / fy
    body = np.stack([np.ones_like(left), left, up], -1).reshape(-1, 3)
    turn = Rotation.from_euler("ZYX", [camera.yaw_deg, -camera.pitch_deg, camera.roll_deg], degrees=True)
    return (body @ turn.as_matrix().T).astype(np.float32)


class RayCaster:
    def __init__(self, mesh, only=None):
        kept = slice(None) if only is None else mesh.instance_ids == only
        self.instance_ids = np.append(mesh.instance_ids[kept], 0)  # a miss is triangle -1
        self.scene = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(self.scene, mesh.triangles[kept].astype(np.float32))

    def hits(self, camera, rays):
        return self.scene.run(np.tile(np.float32(camera.position), (len(rays), 1)), rays, output=1)

    def cast(self, camera):
        """Instance ids and depths."""
        hits, shape = self.hits(camera, camera_rays(camera)), (camera.height, camera.width)
        depths = np.where(hits["primID"] < 0, np.inf, hits["tfar"])
        return self.instance_ids[hits["primID"]].reshape(shape), depths.reshape(shape)

    def sight(self, camera, alone):
        """The visible pixels of the thing that the caster `alone` holds, their share of its outline, and their box."""
        rays = camera_rays(camera)
        outline = np.flatnonzero(alone.scene.run(np.tile(np.float32(camera.position), (len(rays), 1)), rays) >= 0)
        if not len(outline):
            return 0, 0.0, None
        seen = outline[self.instance_ids[self.hits(camera, rays[outline])["primID"]] == alone.instance_ids[0]]
        if not len(seen):
            return 0, 0.0, None
        rows, columns = np.divmod(seen, camera.width)
        box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])
        return len(seen), len(seen) / len(outline), box / np.tile([camera.width, camera.height], 2)
