"""A scripted pilot. It has the same actions and budgets as a model, but knows the map, the targets and the wind."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dualcog_sim.geometry import Array, turn_about_z, wrapped_deg, yaw_pitch_deg
from dualcog_tasks.missions import rules
from dualcog_tasks.missions.actions import FIXED_S, LEVEL_MOVES, LEVEL_MPS, LIMITS, Action
from dualcog_tasks.missions.flight import NEAR_MISS_M, Flight
from dualcog_tasks.missions.goals import Avoid, Count, Follow, Goal, GoTo, Inspect, LandOn, Photograph, Search, names_in
from dualcog_tasks.missions.mission import Zone
from dualcog_tasks.missions.pilots.lattice import tour
from dualcog_tasks.missions.pilots.routes import Router
from dualcog_tasks.missions.pilots.viewpoints import viewpoints

Actions = Iterator[Action]
_LONGEST_M = LIMITS["forward"][1]
_DODGES = (Action("hover", 1.5), *(Action(name, 8) for name in ("backward", "left", "right")))
_LOOK_AHEAD = Action("hover", 3)


def expert(flight: Flight) -> Actions:
    """Yield the expert's actions, and plan again when the instruction changes.

    The caller must fly each action before it asks for the next.
    """
    while True:
        assignment = flight.mission.assignment_at(flight.record.time_s)
        for action in _Expert(flight, assignment[1]).actions():
            yield action
            if flight.mission.assignment_at(flight.record.time_s) != assignment:
                break


class _Expert:
    """The expert's way to meet a list of goals. Each skill is flown by the method that has its name."""

    def __init__(self, flight: Flight, goals: Sequence[Goal]) -> None:
        self.flight, self.mission, self.goals = flight, flight.mission, goals
        avoided = [(self.mission.targets[g.target], g.within_m) for g in goals if isinstance(g, Avoid) and g.target]
        zones = [Zone(at=t.center[:2], radius_m=gap_m + math.hypot(*t.size[:2]) / 2) for t, gap_m in avoided]
        self.router = Router(self.mission, flight.scene.arena.airspace, [*self.mission.no_fly, *zones])
        self.wind_mps = np.array(self.mission.conditions.wind_mps)

    @property
    def here(self) -> Array:
        return np.array(self.flight.pose[:2])

    def center(self, name: str, in_s: float = 0) -> Array:
        return np.asarray(self.mission.centers_at(name, np.array([self.flight.record.time_s + in_s]))[0])

    def actions(self) -> Actions:
        for goal in self.goals:
            if not isinstance(goal, Avoid):  # the router and `dodging` keep those
                yield from getattr(self, goal.skill)(goal)
        yield Action("done")

    def go_to(self, goal: GoTo) -> Actions:
        end = self.center(goal.target)[:2] if goal.target else np.array(goal.at)
        reach_m = min(self.mission.targets[goal.target].size[:2]) / 2 if goal.target else 0
        is_landmark = goal.target and self.mission.targets[goal.target].is_landmark
        yield from self.travel(end, 0.7 * goal.within_m + (reach_m if is_landmark else 0))

    def land(self, goal: LandOn) -> Actions:
        yield from self.travel(self.center(goal.target)[:2], goal.within_m / 2)
        yield Action("land")

    def photograph(self, goal: Search | Photograph) -> Actions:
        order = self.nearest_first([goal.target] if isinstance(goal, Search) else goal.targets)
        if self.mission.controls == "basic":
            yield from self.basic_tour([self.center(name)[:2] for name in order])
            return
        yield from self.tilt(-90)
        for name in order:
            target = self.mission.targets[name]
            yield from self.travel(self.center(name)[:2] - self.wind_mps * FIXED_S["photograph"], 2.5)
            if not self.would_find(name):  # it is too small from up here
                yield from self.climb(max(self.router.safe_height_m(self.here, self.here), target.center[2] + 12))
                yield from self.travel(self.center(name)[:2], 2)
            yield Action("photograph")

    search = photograph

    def would_find(self, name: str) -> bool:
        """Whether a photograph from here would count as a find of this target."""
        time_s = self.flight.record.time_s
        photo = self.flight.scene.photo(self.flight.photo_camera(), time_s)
        return rules.is_find(self.mission, name, photo, time_s, from_above=True)

    def basic_tour(self, places: list[Array]) -> Actions:
        """Photograph each place in order with the basic controls, climbing over whatever is in the way."""
        while places:
            for action in tour(self.here, self.flight.pose[3], places, self.wind_mps) or [Action("done")]:
                if self.flight.sweep(action).clearance_m < NEAR_MISS_M or self.flight.sweep(action).collided:
                    yield Action("up", 5)
                    break  # the wind has had more time, so the rest is planned again
                places = places[action.name == "photograph" :]
                yield action

    def count(self, goal: Count) -> Actions:
        def is_seen(name: str) -> bool:
            record = self.flight.record
            return name in record.seen_at_start or any(name in step.seen for step in record.steps)

        for name in self.nearest_first(names_in(goal)):
            yield from self.travel(self.center(name)[:2], 8, until=partial(is_seen, name))
            if not is_seen(name):
                yield from self.tilt(-75)
        yield Action("report", len(goal.targets))

    def inspect(self, goal: Inspect) -> Actions:
        """Try viewpoints until a photograph would count, and only then take it."""
        center = self.center(goal.target)
        for eye in viewpoints(self.flight.scene, goal, self.router):
            for _ in range(3):
                yield from self.travel(eye[:2], 3)
                yield from self.climb(max(eye[2], self.router.safe_height_m(self.here, self.here)))
                yield from self.tilt(float(yaw_pitch_deg(center - eye)[1]))
                yield from self.face(center[:2], 8)
                after = self.flight.sweep(Action("photograph"))
                camera = replace(self.flight.photo_camera(), position=after.pose[:3])
                time_s = self.flight.record.time_s + after.seconds
                if rules.is_inspection(self.mission, goal, self.flight.scene.photo(camera, time_s), after.pose, time_s):
                    yield Action("photograph")
                    return
                eye[:2] -= 4 * self.wind_mps

    def follow(self, goal: Follow) -> Actions:
        """Stay straight above the target, by sliding without turning."""
        end_s = self.flight.record.time_s + goal.seconds
        yield from self.tilt(-90)
        while self.flight.record.time_s < end_s:
            ahead = self.center(goal.target, in_s=3)[:2] - self.here
            bearings = np.radians(self.flight.pose[3] + np.array(list(LEVEL_MOVES.values())))
            gains_m = np.column_stack([np.cos(bearings), np.sin(bearings)]) @ ahead
            move = Action(list(LEVEL_MOVES)[gains_m.argmax()], min(_LONGEST_M, round(float(gains_m.max()), 1)))
            sweep = self.flight.sweep(move)
            if sweep.collided or sweep.clearance_m < NEAR_MISS_M:
                yield Action("up", 8)
            else:
                yield move if move.value > 6 else Action("hover", 2)

    def travel(self, end: Array, within_m: float, until: Callable[[], bool] = lambda: False) -> Actions:
        """Fly to within `within_m` of `end`, around or over obstacles and against the wind, unless `until` holds."""
        while math.dist(self.here, end) > within_m and not until():
            corner = self.router.next_corner(self.here, end)
            left_m = math.dist(self.here, corner)
            aim = corner - self.wind_mps * left_m / LEVEL_MPS
            yield from self.face(aim, math.degrees(math.atan2(min(2, within_m / 2), min(left_m, _LONGEST_M))))
            aim = corner - self.wind_mps * math.dist(self.here, corner) / LEVEL_MPS
            short_m = 0.6 * within_m * np.array_equal(corner, end) * (within_m > 4)
            move = Action("forward", round(min(_LONGEST_M, max(1.0, math.dist(self.here, aim) - short_m)), 1))
            reached = self.here + move.value * (turn_about_z(self.flight.pose[3])[0, :2] + self.wind_mps / LEVEL_MPS)
            safe_m = min(self.router.safe_height_m(self.here, reached), self.mission.ground_m + self.mission.ceiling_m)
            if safe_m > self.flight.pose[2] + 1:
                yield from self.climb(safe_m)
            else:
                yield self.dodging(move)

    def dodging(self, move: Action) -> Action:
        """Return the move, or else a shorter one or a dodge, that stays clear of moving props for a while after."""
        if not any(prop.route for prop in self.mission.props):
            return move

        def clearance_m(action: Action) -> float:
            sweep = self.flight.sweep(action)
            return -1 if sweep.collided else min(sweep.clearance_m, self.flight.sweep(_LOOK_AHEAD, sweep).clearance_m)

        choices = [*(replace(move, value=round(move.value * share, 1)) for share in (1, 0.75, 0.5, 0.25)), *_DODGES]
        clear = (choice for choice in choices if clearance_m(choice) >= NEAR_MISS_M)
        return next(clear, None) or max(choices, key=clearance_m)

    def face(self, place: Array, within_deg: float) -> Actions:
        x, y = place - self.here
        turn_deg = wrapped_deg(math.degrees(math.atan2(y, x)) - self.flight.pose[3])
        if abs(turn_deg) > within_deg:
            yield Action("turn_left" if turn_deg > 0 else "turn_right", round(abs(turn_deg), 1))

    def climb(self, height_m: float) -> Actions:
        for _ in range(3):
            if abs(rise_m := height_m - self.flight.pose[2]) > 1:
                yield Action("up" if rise_m > 0 else "down", math.floor(10 * min(_LONGEST_M, abs(rise_m))) / 10)

    def tilt(self, pitch_deg: float) -> Actions:
        if abs(self.flight.pose[4] - pitch_deg) > 5:
            yield Action("tilt", round(pitch_deg))

    def nearest_first(self, names: Sequence[str]) -> list[str]:
        """Order targets so that each is the nearest to the one before."""
        order, place, left = [], self.here, list(names)
        while left:
            order.append(left.pop(int(np.argmin([math.dist(place, self.center(name)[:2]) for name in left]))))
            place = self.center(order[-1])[:2]
        return order
