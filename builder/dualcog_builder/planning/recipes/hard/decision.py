"""The question of `action_decision`: which way does the shortest safe route to the landmark set off?

The camera looks down steeply, so that the picture shows the ground below the drone and the whole route.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np
from scipy.ndimage import minimum_filter

from dualcog_builder.landmarks.records import ImageQuestion, LandmarkView
from dualcog_builder.planning.candidates import CandidateSite, Dropped, LoadedWorld
from dualcog_builder.planning.framing import in_picture, is_hidden
from dualcog_builder.planning.options import drawn_options
from dualcog_builder.planning.recipes.hard.cameras import (
    Cues,
    best_cameras,
    distances,
    shows_landmark,
    whole_look_alikes,
)
from dualcog_builder.planning.recipes.hard.direction import OFF_CENTRE_DEG
from dualcog_builder.planning.routes import CELLS_PER_UNIT, GroundPlan
from dualcog_builder.planning.views import first_good_view
from dualcog_sim.camera import Camera
from dualcog_sim.geometry import Array, turn_about_z, wrapped_deg, yaw_pitch_deg
from dualcog_sim.scene import Thing
from dualcog_sim.seeds import Rng, pick
from dualcog_tasks.data.directions import DIRECTIONS

_AHEAD = {"4way": ("Left", "Front", "Right"), "8way": ("Left", "Front-Left", "Front", "Front-Right", "Right")}
_REACH = 5  # of the ground plan from the landmark, in its diagonals
_STEP_M = 1.1  # a rise within two cells that is an obstacle
_WIDE_BERTH = 2  # cells; the answer must not depend on whether a narrow gap can be flown
_START_BERTH = 4  # cells; or it would be unclear on which side of a wall the drone lands
_STARTS = (1.2, 4)  # how far from the landmark, in its diagonals
_DETOUR = 1.12  # the length of a route over that of the straight line
_LEAST_MARGIN = 0.18  # in diagonals, which a first move of 0.86 diagonals in the second best direction must lose
_SAME_WAY_DEG = 18
_PITCH_DEG = (-74, -66)
_STEEPEST_DEG = 66  # at which emblems are still told apart
_POSES, _TRIES, _PITCHES = 4000, 20, 4
_FROM_ABOVE_M = 8000
_COUNTERWEIGHT, _FIRMNESS = 0.4, 4


@dataclass(frozen=True, slots=True)
class _Surroundings:
    """The ground around a landmark, and the places on it from which the first move is beyond doubt."""

    plan: GroundPlan
    heights_m: Array  # of each cell
    starts: Array  # x, y and z
    bearings_deg: Array  # of the route from each start


def action_decision(
    site: CandidateSite, views: dict[str, LandmarkView], difficulty: str, occluded: bool
) -> ImageQuestion:
    """Ask for the first move of a route. It is the landmark's own direction only if no detour is found."""
    task, rng = "action_decision", site.rng("action_decision", difficulty)
    options, gold = drawn_options(site, _AHEAD[difficulty], task, difficulty)
    around = _surroundings(site.world, site.thing)
    # Here the landmark's place hints at the answer, so it stands among as many look-alikes as can be. They too tend to
    # lie on the side of the answer, so the poses that have them on the other side come first.
    cues, clockwise_deg = Cues.drawn(site, rng), 45 * DIRECTIONS.index(gold)
    rightwards = cues.rightwards - _COUNTERWEIGHT * math.sin(math.radians(clockwise_deg))
    cues = replace(cues, count=site.ranges.look_alikes[1] + 1, rightwards=rightwards, firmness=_FIRMNESS)
    cameras = partial(_cameras, site, rng, around, clockwise_deg, difficulty, cues, occluded)
    # The answer stays even if its detour is not found, or the answers that need wide detours would be rarer.
    least, most = site.ranges.look_alikes if site.yard else (0, 0)
    many = (least + most) // 2
    tried = (
        (camera, wanted)
        for direct, wanted in ((False, many), (True, many), (False, least), (True, least))
        for camera in cameras(direct, wanted)
    )
    for camera, wanted in tried:
        with suppress(Dropped):
            view = first_good_view(site, [camera], "", occluded=occluded, look_alikes=(wanted, most))
            measures = _measures(site, around.plan, camera, options, gold)
            if measures["margin_m"] >= _LEAST_MARGIN * site.thing.box.diagonal_m and _settles_it(site, around, camera):
                views[name := site.view_name(f"{task} {difficulty}")] = replace(view, marks_ground=True)
                reference = pick(rng, DIRECTIONS)
                return ImageQuestion(task, difficulty, reference, (name,), options, gold, 0, True, (*measures.items(),))
    raise Dropped("no view shows a route to it whose first move is beyond doubt")


@lru_cache(maxsize=1)
def _surroundings(world: LoadedWorld, thing: Thing) -> _Surroundings:
    plan, heights_m = _ground_plan(world, thing)
    box, spots, heights = thing.box, plan.centres()[::2, ::2], heights_m[::2, ::2]
    away = np.linalg.norm(spots - box.center[:2], axis=-1) / box.diagonal_m
    on_ground = heights < box.center[2] - box.size[2] / 2 + 0.3 * box.diagonal_m
    in_the_open = ~plan.widened(_START_BERTH).blocked[::2, ::2]
    starts = np.dstack([spots, heights])[(_STARTS[0] < away) & (away < _STARTS[1]) & on_ground & in_the_open]
    # Detours are rare, so every place that may need one is examined, and only a few of the others.
    direct_m = np.linalg.norm(starts[:, :2] - box.center[:2], axis=1) - math.hypot(*box.size[:2]) / 2
    starts = starts[(plan.length_m(starts[:, :2]) > _DETOUR * direct_m) | (np.arange(len(starts)) % 7 == 0)]
    bearings_deg = plan.clear_bearings_deg(starts[:, :2])
    starts, bearings_deg = starts[~np.isnan(bearings_deg)], bearings_deg[~np.isnan(bearings_deg)]
    wide_deg = plan.widened(_WIDE_BERTH).clear_bearings_deg(starts[:, :2])
    shift_deg = wrapped_deg(wide_deg - bearings_deg)
    is_sure = abs(shift_deg) < _SAME_WAY_DEG
    return _Surroundings(plan, heights_m, starts[is_sure], (bearings_deg + shift_deg / 2)[is_sure])


def _ground_plan(world: LoadedWorld, thing: Thing) -> tuple[GroundPlan, Array]:
    """Map the ground from straight above. An obstacle's outline is wherever the surface steps up."""
    box, side = thing.box, 2 * _REACH * CELLS_PER_UNIT
    reach_m, (x, y, z) = _REACH * box.diagonal_m, box.center
    fov_deg = 2 * np.degrees(np.arctan(reach_m / _FROM_ABOVE_M))
    camera = Camera((x, y, z + _FROM_ABOVE_M), 90, -90, 2 * side, 2 * side, fov_deg)
    depths_m = world.renderer.depths_m(camera).clip(max=2 * _FROM_ABOVE_M)[::-1].T
    heights_m = z + _FROM_ABOVE_M - depths_m.reshape(side, 2, side, 2).min((1, 3)).astype(float)
    cell_m = 2 * reach_m / side
    blocked = heights_m - minimum_filter(heights_m, 5) > _STEP_M * max(1, cell_m)
    plan = GroundPlan(np.array([x - reach_m, y - reach_m]), cell_m, blocked, blocked)
    local = (plan.centres() - (x, y)) @ turn_about_z(-box.yaw_deg)[:2, :2]
    outside_m = np.linalg.norm((abs(local) - np.divide(box.size[:2], 2)).clip(0), axis=-1)
    return replace(plan, blocked=blocked | (outside_m == 0), goal=outside_m < 2 * cell_m), heights_m


def _cameras(
    site: CandidateSite,
    rng: Rng,
    around: _Surroundings,
    clockwise_deg: float,
    difficulty: str,
    cues: Cues,
    occluded: bool,
    is_direct: bool,
    least_look_alikes: int,
) -> Iterator[Camera]:
    """Yield cameras whose route sets off at this angle from their heading, and whose landmark lies that way or not."""
    slack_deg, half_deg = OFF_CENTRE_DEG[difficulty], 45 if difficulty == "4way" else 22.5
    offsets = site.thing.box.center - around.starts
    detours_deg = abs(wrapped_deg(yaw_pitch_deg(offsets)[0] - around.bearings_deg))
    suited = np.flatnonzero(detours_deg < 2 * slack_deg if is_direct else detours_deg > half_deg + 8 - slack_deg)
    for _ in range(_PITCHES if len(suited) else 0):
        rows, distances_m = rng.choice(suited, _POSES), distances(site, rng, _POSES)
        level_m = np.linalg.norm(offsets[rows, :2], axis=1)
        above_m = np.sqrt((distances_m**2 - level_m**2).clip(0))
        yaws_deg = around.bearings_deg[rows] + clockwise_deg + rng.uniform(-slack_deg, slack_deg, _POSES)
        pitches_deg = np.full(_POSES, rng.uniform(*_PITCH_DEG))
        poses = np.column_stack([around.starts[rows, :2], site.thing.box.center[2] + above_m, yaws_deg, pitches_deg])
        off_deg = abs(wrapped_deg(yaws_deg - clockwise_deg - yaw_pitch_deg(offsets[rows])[0]))
        fits = (off_deg < half_deg - 8) if is_direct else (off_deg > half_deg + 8)
        poses = poses[fits & (above_m < level_m * np.tan(np.radians(_STEEPEST_DEG)))]
        poses = poses[shows_landmark(site, poses)[0]]
        yield from best_cameras(
            site, poses[whole_look_alikes(site, poses) >= least_look_alikes], cues, _TRIES, occluded
        )


def _settles_it(site: CandidateSite, around: _Surroundings, camera: Camera) -> bool:
    """Whether the picture shows the route, and would give the same first move if all beyond its edges were free."""
    plan, size, start = around.plan, site.quality.still_size, np.array(camera.position[:2])
    pose = np.array([*camera.position, camera.yaw_deg, camera.pitch_deg])
    ground = np.dstack([plan.centres(), around.heights_m])
    across, up, _ = in_picture(pose, ground, size)
    is_shown, route = np.maximum(abs(across), abs(up)) < 0.97, plan.cells(plan.route(start))
    if not is_shown[route].all():
        return False
    if is_hidden(site.world.airspace, pose[:3], ground[route] + (0, 0, 1.5), 1.5).mean() > 0.3:
        return False
    hopeful = replace(plan, blocked=plan.blocked & is_shown)
    change_deg = hopeful.clear_bearings_deg(start[None]) - plan.first_bearings_deg(start[None])
    return bool(abs(wrapped_deg(change_deg))[0] < _SAME_WAY_DEG / 2)


def _measures(
    site: CandidateSite, plan: GroundPlan, camera: Camera, options: tuple[str, ...], gold: str
) -> dict[str, float]:
    """How far the route sets off from the landmark's direction, and how much longer the second best option makes it."""
    start = np.array([camera.position[:2]])
    bare_deg = yaw_pitch_deg(np.subtract(site.thing.box.center, camera.position))[0]
    wrong_deg = np.array([camera.yaw_deg - 45 * DIRECTIONS.index(option) for option in options if option != gold])
    margin_m = min(plan.losses_m(start, wrong_deg).min(), 2 * site.thing.box.diagonal_m)
    detour_deg = abs(wrapped_deg(plan.first_bearings_deg(start)[0] - bare_deg))
    return {"detour_deg": round(detour_deg), "margin_m": round(float(margin_m), 1)}
