"""The airframe, and the power that its rotors take.

The model is that of Zeng, Xu and Zhang (2019, arXiv 1804.02238): blade profile, induced and parasite power. The
airframe is the AscTec Hummingbird, with the figures that RotorPy has for it.
"""

import math

import numpy as np

from dualcog_sim.geometry import Array

GRAVITY = 9.81
_MASS_KG, _ROTORS, _ROTOR_RADIUS_M = 0.5, 4, 0.1
_THRUST, _TORQUE = 5.57e-6, 1.36e-7  # of a rotor, for each (rad/s)^2
_BODY_DRAG = np.array([0.005, 0.005, 0.01])  # N for each (m/s)^2
_ROTOR_DRAG = 1.19e-4  # N of a rotor in level flight, for each rad/s and m/s
_AIR_KG_M3, _INDUCED_LOSS = 1.225, 1.1

_WEIGHT_N = _MASS_KG * GRAVITY
_HOVER_RAD_S = math.sqrt(_WEIGHT_N / _ROTORS / _THRUST)
_DOWNWASH_MPS = math.sqrt(_WEIGHT_N / (2 * _AIR_KG_M3 * _ROTORS * math.pi * _ROTOR_RADIUS_M**2))
HOVER_W = _ROTORS * _TORQUE * _HOVER_RAD_S**3
_INDUCED_W = _INDUCED_LOSS * _WEIGHT_N * _DOWNWASH_MPS
_PROFILE_W = HOVER_W - _INDUCED_W


def thrust_n(velocities_mps: Array, accelerations: Array) -> Array:
    """Return the rotors' thrust as a vector, for each velocity through the air and acceleration."""
    drag_n = _BODY_DRAG * np.linalg.norm(velocities_mps, axis=1, keepdims=True) * velocities_mps
    drag_n[:, :2] += _ROTORS * _ROTOR_DRAG * _HOVER_RAD_S * velocities_mps[:, :2]
    return np.asarray(_MASS_KG * accelerations + drag_n + (0, 0, _WEIGHT_N))


def power_w(velocities_mps: Array, thrusts_n: Array) -> Array:
    """Return the power at the rotors' shafts.

    Two things are added to the paper's level flight: the work of climbing, and a profile power that grows with the
    thrust, since these rotors have a fixed pitch and must spin faster.
    """
    load = np.linalg.norm(thrusts_n, axis=1) / _WEIGHT_N
    level = (velocities_mps[:, :2] ** 2).sum(1)  # the square of the level speed
    ratio = level / (2 * _DOWNWASH_MPS**2)
    profile = _PROFILE_W * load**1.5 * (1 + 3 * level / (load * (_HOVER_RAD_S * _ROTOR_RADIUS_M) ** 2))
    induced = _INDUCED_W * load * np.sqrt(np.sqrt(load**2 + ratio**2) - ratio)
    return np.asarray(profile + induced + _BODY_DRAG[0] * level**1.5 + _WEIGHT_N * velocities_mps[:, 2])
