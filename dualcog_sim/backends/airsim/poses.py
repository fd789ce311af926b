"""Poses in AirSim's frame: metres north, east and down, for a body whose axes are forward, right and down."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array

_VECTOR = "x_val", "y_val", "z_val"
_QUATERNION = *_VECTOR, "w_val"


@dataclass(frozen=True, slots=True)
class Pose:
    """A position and an orientation in AirSim's frame."""

    position: Array
    turn: Rotation

    @classmethod
    def of(cls, camera: Camera) -> "Pose":
        """Convert one of our cameras, whose frame has z up."""
        x, y, z = camera.position
        # With z down, yaw runs clockwise. Pitch and roll have the same sign in both frames.
        turn = Rotation.from_euler("ZYX", [-camera.yaw_deg, camera.pitch_deg, camera.roll_deg], degrees=True)
        return cls(np.array([x, -y, -z]), turn)

    @classmethod
    def from_message(cls, position: Any, orientation: Any) -> "Pose":
        turn = Rotation.from_quat([orientation[key] for key in _QUATERNION])
        return cls(np.array([position[key] for key in _VECTOR], float), turn)

    def to_message(self) -> dict[str, dict[str, float]]:
        return {
            "position": dict(zip(_VECTOR, map(float, self.position), strict=True)),
            "orientation": dict(zip(_QUATERNION, map(float, self.turn.as_quat()), strict=True)),
        }

    def compose(self, part: "Pose") -> "Pose":
        """Return the world pose of a part, given its pose relative to this body."""
        return Pose(self.position + self.turn.apply(part.position), self.turn * part.turn)

    def inverse(self) -> "Pose":
        return Pose(-self.turn.inv().apply(self.position), self.turn.inv())

    def metres_from(self, other: "Pose") -> float:
        return math.dist(self.position, other.position)

    def degrees_from(self, other: "Pose") -> float:
        return math.degrees((self.turn.inv() * other.turn).magnitude())
