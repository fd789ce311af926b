"""Bring poses into metres with z up: up from the gimbal or the ground, and scale and north from GPS."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from dualcog_builder.footage.pictures import Picture
from dualcog_sim.footage.footage import Footage
from dualcog_sim.geometry import Array, turn_about_z
from dualcog_sim.places.source import UPRIGHT, Source
from dualcog_sim.seeds import rng_for
from dualcog_tasks.errors import InputError

_LEVEL_DEG, _SURELY_TILTED_DEG = 6, 30
_LEAST_GPS_SPREAD_M = 4
_MOST_GPS_MISFIT = 0.3  # of the spread of the positions
_LOWEST_FLIGHT_M = 5
_ASK_FOR_SCALE = "Pass --flight-height with the metres above the ground at which most of it was taken"


@dataclass(frozen=True, slots=True)
class _GpsFit:
    """What takes level poses to their GPS positions."""

    scale: float
    turn: Array
    shift: Array
    misfit_m: float
    spread_m: float


def aligned(
    footage: Footage, pictures: Mapping[str, Picture], source: Source, *, is_solved: bool, is_fixed: bool
) -> Footage:
    """Return the footage in metres with z up, with notes on how. Raises `InputError` if that cannot be found.

    A frame `is_fixed` if landmarks or geometry are given in it. Then it is only checked.
    """
    if not is_solved:
        footage = footage.moved(source.unit_m or 1, np.array(UPRIGHT[source.up or "z"], float), np.zeros(3))
    up, witness = _up(footage, pictures)
    tilt_deg = 0.0 if up is None or (source.up and not is_solved) else math.degrees(math.acos(np.clip(up[2], -1, 1)))
    if is_fixed and not is_solved:
        return _checked(footage, pictures, source, tilt_deg)
    if up is None and is_solved:
        raise InputError(f"{source.path}: the solved photos show no ground, so up is unknown; add photos that do")
    if up is not None and (is_solved or tilt_deg > _LEVEL_DEG):
        footage = footage.moved(1, Rotation.align_vectors([(0, 0, 1)], [up])[0].as_matrix().T, np.zeros(3))
        footage = footage.noting(f"Up was found from {witness}.")
    fit, is_raw = _gps_fit(footage, pictures), is_solved or tilt_deg > _LEVEL_DEG
    if wanted_m := source.footage.flight_height_m:
        if not (height := _flight_height(footage)):
            raise InputError(f"{source.path}: --flight-height needs points on the ground, and the poses have none")
        turn, north = (fit.turn, "north from GPS") if fit else (np.eye(3), "north is unknown")
        return footage.moved(wanted_m / height, turn, np.zeros(3)).noting(
            f"Scale is from --flight-height, and {north}."
        )
    if source.unit_m and not is_solved:
        return footage
    if fit and fit.misfit_m > _MOST_GPS_MISFIT * fit.spread_m:
        raise InputError(
            f"{source.path}: the poses do not fit the GPS: they miss it by {fit.misfit_m:.0f} m, on a flight of "
            f"{2 * fit.spread_m:.0f} m across. Either they are wrong, and the photos need more overlap, or the GPS is. "
            f"If the poses are right: {_ASK_FOR_SCALE}"
        )
    if fit and (is_raw or abs(math.log(fit.scale)) > 0.15):
        note = f"Scale and north are from GPS, which the poses miss by {fit.misfit_m:.1f} m (median)."
        return footage.moved(fit.scale, fit.turn, fit.shift).noting(note)
    if not fit and (is_raw or 0 < _flight_height(footage) < _LOWEST_FLIGHT_M):
        units = "" if is_solved else ", or --units with the metres in one unit of the poses"
        raise InputError(
            f"{source.path}: has no scale, as it has no GPS positions that lie apart. {_ASK_FOR_SCALE}{units}"
        )
    return footage.noting("" if fit else "The poses name no unit, so metres were assumed.")


def _checked(footage: Footage, pictures: Mapping[str, Picture], source: Source, tilt_deg: float) -> Footage:
    if tilt_deg > _SURELY_TILTED_DEG:
        raise InputError(
            f"{source.path}: up in the photos is {tilt_deg:.0f} degrees from the z axis of the poses, and positions "
            "in that frame need z up. Give landmarks as `boxes`, align the poses, or pass --up if an axis is up"
        )
    fit = _gps_fit(footage, pictures)
    is_off = fit and abs(math.log(fit.scale)) > 0.3 and fit.misfit_m < _MOST_GPS_MISFIT * fit.spread_m
    return footage.noting(f"**By GPS, a unit of the poses is {fit.scale:.3g} m**, not 1." if fit and is_off else "")


def _up(footage: Footage, pictures: Mapping[str, Picture]) -> tuple[Array | None, str]:
    """Estimate up, and say from what. A gimbal is better than the ground, which may slope, and GPS is worst."""
    rotations = np.array([photo.turned(pictures[photo.name].quarters).rotation for photo in footage.photos])
    rights, roughly = rotations[:, 0], -(rotations[:, 1] + rotations[:, 2]).mean(0)
    _, spreads, axes = np.linalg.svd(rights / math.sqrt(len(rights)), full_matrices=len(rights) < 3)
    if len(rights) > 3 and spreads[1] > 0.25 and spreads[2] < 0.012 and abs(axes[2] @ roughly) > 0.3:
        return axes[2] * np.sign(axes[2] @ roughly), "the level horizon of the photos"
    if len(points := footage.points.positions) < 50:
        return None, ""
    eyes, rng = np.array([photo.camera.position for photo in footage.photos]), rng_for("ground")
    points = points[rng.permutation(len(points))[:4000]]
    slack = 0.015 * np.median(np.linalg.norm(points - eyes[rng.integers(len(eyes), size=len(points))], axis=1))
    first, second, third = points[rng.integers(len(points), size=(3, 600))]
    normals = np.cross(second - first, third - first)
    normals *= (np.sign(normals @ roughly) / np.linalg.norm(normals, axis=1).clip(1e-12))[:, None]
    heights = points @ normals.T - (first * normals).sum(1)
    is_below_all = ((eyes @ normals.T - (first * normals).sum(1)) > 0).mean(0) > 0.9
    is_possible = is_below_all & (normals @ roughly > 0.5 * np.linalg.norm(roughly))
    merits = ((np.abs(heights) < slack).mean(0) - (heights < -3 * slack).mean(0)) * is_possible
    if merits.max() < 0.1:
        return None, ""
    ground = points[np.abs(heights[:, merits.argmax()]) < slack]
    normal = np.linalg.svd(ground - ground.mean(0), full_matrices=False)[2][2]
    return normal * np.sign(normal @ roughly), "the ground"


def _gps_fit(footage: Footage, pictures: Mapping[str, Picture]) -> _GpsFit | None:
    """Fit the cameras to their GPS positions as seen from above, or return None if those are too few or too close."""
    pairs = [(photo.camera.position, fix) for photo in footage.photos if (fix := pictures[photo.name].position_m)]
    if len(pairs) < 3:
        return None
    own, fixes = np.array(pairs).transpose(1, 0, 2)
    here, there, is_used = own[:, :2] @ (1, 1j), fixes[:, :2] @ (1, 1j), np.ones(len(own), bool)
    for _ in range(4):
        offsets, targets = here - here[is_used].mean(), there - there[is_used].mean()
        factor = np.vdot(offsets[is_used], targets[is_used]) / max(
            np.vdot(offsets[is_used], offsets[is_used]).real, 1e-30
        )
        misfits_m = np.abs(factor * offsets - targets)
        shift, is_used = (
            there[is_used].mean() - factor * here[is_used].mean(),
            misfits_m <= 3 * np.median(misfits_m) + 1e-6,
        )
    if (spread_m := float(np.abs(targets[is_used]).mean())) < _LEAST_GPS_SPREAD_M:
        return None
    lifts_m = (fixes[:, 2] - abs(factor) * own[:, 2])[np.isfinite(fixes[:, 2])]
    lift_m = np.median(lifts_m) if footage.video and len(lifts_m) else -abs(factor) * _ground_level(footage)
    turn = turn_about_z(math.degrees(np.angle(factor)))
    return _GpsFit(abs(factor), turn, np.array([shift.real, shift.imag, lift_m]), float(np.median(misfits_m)), spread_m)


def _ground_level(footage: Footage) -> float:
    """The height at which the lower half of the points lie densest."""
    if len(heights := np.sort(footage.points.positions[:, 2])) < 10:
        return 0
    lower, span = heights[: len(heights) // 2], len(heights) // 10
    return float(lower[np.argmin(lower[span:] - lower[:-span]) + span // 2])


def _flight_height(footage: Footage) -> float:
    """The usual height of the cameras above the ground, or 0 if there are no points to tell it."""
    if not len(footage.points.positions):
        return 0
    return max(0, float(np.median([photo.camera.position[2] for photo in footage.photos])) - _ground_level(footage))
