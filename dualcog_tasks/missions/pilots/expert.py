"""A scripted pilot. It has the same actions and budgets as a model, but knows the map, the targets and all events."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from dualcog_sim.geometry import Array, turn_about_z, yaw_pitch_deg
from dualcog_tasks.missions import rules, weather
from dualcog_tasks.missions.actions import BASIC, FIXED_S, LEVEL_MOVES, LEVEL_MPS, LIMITS, Action
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.goals import Avoid, Count, Follow, Goal, GoTo, Inspect, LandOn, Photograph, Search, names_in
from dualcog_tasks.missions.mission import Zone
from dualcog_tasks.missions.pilots.autopilot import Actions, turn_towards
from dualcog_tasks.missions.pilots.lattice import tour
from dualcog_tasks.missions.pilots.routes import Router
from dualcog_tasks.missions.pilots.viewpoints import viewpoints
from dualcog_tasks.missions.rules import NEAR_MISS_M, SEPARATION_M
from dualcog_tasks.missions.sweeps import Sweep
from dualcog_tasks.missions.teamwork import gaps_m

_LONGEST_M = LIMITS["forward"][1]
_DODGES = (Action("hover", 1.5), *(Action(name, 8) for name in ("backward", "left", "right")))
_LOOK_AHEAD = Action("hover", 3)
_LATTICE_M, _GUSTY_LATTICE_M = 4.2, 3.2  # how near the basic controls must get to a target
_INSIDE_M = 10  # the geofence, while following


def expert(flight: Flight) -> Actions:
    """Yield the expert's actions, and plan again when the instruction changes.

    The caller must fly each action before it asks for the next.
    """
    while True:
        assignment = flight.mission.assignment_at(flight.record.time_s)
        for action in Expert(flight, assignment[1]).actions():
            yield action
            if flight.mission.assignment_at(flight.record.time_s) != assignment:
                break


class Expert:
    """The expert's way to meet a list of goals. Each skill is flown by the method that has its name."""

    def __init__(self, flight: Flight, goals: Sequence[Goal]) -> None:
        self.flight, self.mission, self.goals = flight, flight.mission, goals
        zones = weather.zones_at(self.mission, math.inf)
        for goal in (goal for goal in goals if isinstance(goal, Avoid)):
            for target in (self.mission.targets[name] for name in names_in(goal)):
                size_m = math.hypot(*target.size[:2]) / 2 * (target.is_landmark or not goal.targets)
                zones.append(Zone(at=target.center[:2], radius_m=goal.within_m + size_m))
        self.router = Router(self.mission, flight.scene.arena.airspace, zones, flight.drone)

    @property
    def wind_mps(self) -> Array:
        return weather.wind_mps(self.mission, self.flight.record.time_s + 2)

    @property
    def photograph_s(self) -> float:
        return FIXED_S["photograph"] + self.mission.fixed_latency_s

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
            yield from self.travel(self.center(name)[:2] - self.wind_mps * self.photograph_s, 2.5)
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
        takes_s = {name: self.seconds_for(Action(name, value)) for name, value in BASIC.items()}
        within_m = _GUSTY_LATTICE_M if self.mission.has_inertia else _LATTICE_M
        while places:
            wind_mps = self.wind_mps
            if not tour(self.here, self.flight.pose[3], places[:1], wind_mps, takes_s, within_m):
                yield from (Action(name, BASIC[name]) for name in ("turn_left", "forward"))  # onto another lattice
                continue
            for action in tour(self.here, self.flight.pose[3], places, wind_mps, takes_s, within_m):
                if self.flight.sweep(action).clearance_m < NEAR_MISS_M or self.flight.sweep(action).collided:
                    yield Action("up", 5)
                    break  # the wind has had more time, so the rest is planned again
                places = places[action.name == "photograph" :]
                yield action
                if (action.name == "photograph" and self.mission.has_inertia) or (self.wind_mps != wind_mps).any():
                    break

    def seconds_for(self, action: Action) -> float:
        """Return the time of a decision and its action, from rest and in free air."""
        high_up = (*self.flight.pose[:2], self.flight.pose[2] + 1000, *self.flight.pose[3:])
        return self.flight.sweep(action, Sweep.at_rest(high_up)).seconds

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
        yield from self.line_up(goal)
        if self.would_inspect(goal):
            yield Action("photograph")

    def line_up(self, goal: Inspect) -> Actions:
        """Try viewpoints until a photograph would count."""
        center = self.center(goal.target)
        for eye in viewpoints(self.flight.scene, goal, self.router):
            for _ in range(3):
                yield from self.travel(eye[:2], 3)
                yield from self.climb(max(eye[2], self.router.safe_height_m(self.here, self.here)))
                yield from self.tilt(float(yaw_pitch_deg(center - eye)[1]))
                yield from self.face(center[:2], 8)
                if self.would_inspect(goal):
                    return
                eye[:2] -= 4 * self.wind_mps

    def would_inspect(self, goal: Inspect) -> bool:
        after = self.flight.sweep(Action("photograph"))
        photo = self.flight.scene.photo(self.flight.photo_camera(after), after.time_s)
        return rules.is_inspection(self.mission, goal, photo, after.pose, after.time_s)

    def follow(self, goal: Follow) -> Actions:
        """Stay straight above the target, by sliding without turning."""
        end_s = goal.seconds + self.flight.record.time_s * (not self.mission.team)
        yield from self.tilt(-90)
        while self.flight.record.time_s < end_s:
            ahead = self.post(goal.target, self.flight.record.time_s + 3) - self.here
            bearings = np.radians(self.flight.pose[3] + np.array(list(LEVEL_MOVES.values())))
            gains_m = np.column_stack([np.cos(bearings), np.sin(bearings)]) @ ahead
            move = Action(list(LEVEL_MOVES)[gains_m.argmax()], min(_LONGEST_M, round(float(gains_m.max()), 1)))
            if is_slow := self.mission.has_inertia or self.mission.fixed_latency_s:
                move = self.best_chase(goal.target)
            sweep = self.flight.sweep(move)
            if sweep.collided or sweep.clearance_m < NEAR_MISS_M:
                yield Action("up", 8)
            else:
                yield move if move.value > 6 or is_slow else Action("hover", 2)

    def post(self, name: str, time_s: float) -> Array:
        """Return where a target is at a time or, if a team's drone may not go there, where it next may."""
        places = self.mission.centers_at(name, time_s + np.arange(120 if self.mission.team else 1))[:, :2]
        is_inside = np.linalg.norm(places - self.router.home, axis=1) < self.mission.range_m - _INSIDE_M
        return np.asarray(places[is_inside.argmax()] if is_inside.any() or not self.mission.team else self.router.home)

    def best_chase(self, name: str) -> Action:
        """Return the move that ends nearest to where a target is a little later, by trying many."""

        def miss_m(action: Action) -> float:
            after = self.flight.sweep(action)
            coast = 0.8 * self.mission.fixed_latency_s * np.array(after.momentum.velocity_mps[:2])
            return math.dist(after.pose[:2] + coast, self.post(name, after.time_s + 1 + self.mission.fixed_latency_s))

        moves = [Action(way, metres, brake=False) for way in LEVEL_MOVES for metres in (6, 12, 20)]
        return min([Action("hover", 1), *moves], key=miss_m)

    def travel(self, end: Array, within_m: float, until: Callable[[], bool] = lambda: False) -> Actions:
        """Fly to within `within_m` of `end`, around or over obstacles and against the wind, unless `until` holds."""
        lost_s = self.mission.fixed_latency_s + 2 * self.mission.has_inertia  # by each move
        while math.dist(self.here, end) > within_m and not until():
            corner = self.router.next_corner(self.here, end)
            left_m = math.dist(self.here, corner)
            aim = corner - self.wind_mps * (left_m / LEVEL_MPS + lost_s)
            yield from self.face(aim, math.degrees(math.atan2(min(2, within_m / 2), min(left_m, _LONGEST_M))))
            aim = corner - self.wind_mps * (math.dist(self.here, corner) / LEVEL_MPS + lost_s)
            short_m = 0.6 * within_m * np.array_equal(corner, end) * (within_m > 4)
            move = Action("forward", round(min(_LONGEST_M, max(1.0, math.dist(self.here, aim) - short_m)), 1))
            reached = self.here + move.value * (turn_about_z(self.flight.pose[3])[0, :2] + self.wind_mps / LEVEL_MPS)
            safe_m = min(self.router.safe_height_m(self.here, reached), self.mission.ground_m + self.mission.ceiling_m)
            if safe_m > self.flight.pose[2] + 1:
                yield from self.climb(safe_m)
            else:
                yield self.dodging(move)

    def dodging(self, move: Action) -> Action:
        """Return the move, or else a shorter one or a dodge, that stays clear of all that moves for a while after."""
        if not (self.mission.team or any(prop.route for prop in self.mission.props)):
            return move

        def clearance_m(action: Action) -> float:
            sweep = self.flight.sweep(action)
            whole = sweep.then(self.flight.sweep(_LOOK_AHEAD, sweep))
            return -1 if sweep.collided else min(whole.clearance_m, self.room_among_mates_m(whole))

        choices = [*(replace(move, value=round(move.value * share, 1)) for share in (1, 0.75, 0.5, 0.25)), *_DODGES]
        choices[1:1] = [Action("up", SEPARATION_M + 1)] * bool(self.mission.team and self.has_headroom)
        clear = (choice for choice in choices if clearance_m(choice) >= NEAR_MISS_M)
        return next(clear, None) or max(choices, key=clearance_m)

    @property
    def has_headroom(self) -> bool:
        return self.flight.pose[2] + 2 * SEPARATION_M < self.mission.ground_m + self.mission.ceiling_m

    def room_among_mates_m(self, sweep: Sweep) -> float:
        """Return a sweep's clearance from the separation around other drones, which hover once their actions end."""
        nearest_m = math.inf
        for mate in self.flight.team:
            if mate is not self.flight and not mate.is_over:
                known = mate.record.waypoints(max(0, len(mate.record.steps) - 1))
                theirs = np.vstack([known, (known[-1, 0] + 60, *known[-1, 1:])])
                nearest_m = min(nearest_m, float(gaps_m(sweep.waypoints, theirs)[1].min(initial=np.inf)))
        return nearest_m - SEPARATION_M + NEAR_MISS_M

    def face(self, place: Array, within_deg: float) -> Actions:
        return turn_towards(place - self.here, self.flight.pose[3], within_deg)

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
