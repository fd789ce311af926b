"""Decide from a flight's record which goals were met. It needs no world."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from scipy.optimize import linear_sum_assignment

from dualcog_sim.geometry import Array
from dualcog_tasks.missions import rules
from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.goals import (
    Avoid,
    Count,
    Follow,
    Goal,
    GoTo,
    Inspect,
    LandOn,
    Photograph,
    Search,
    TwoSides,
    names_in,
)
from dualcog_tasks.missions.mission import Briefing
from dualcog_tasks.missions.record import Photo, Record, Shown, Step, camera_at
from dualcog_tasks.missions.teamwork import collisions

_APPROACH = 0.5  # the progress earned by reaching a target, if the goal asks for more than that
_ARRIVED_M = 25


@dataclass(slots=True)
class Finds:
    """The counts of a `search` or `photograph` goal. A find is a photograph that was matched with a target."""

    targets: int
    photos: int
    times_s: list[float]  # of the finds
    decoys: int  # photographs of decoys


@dataclass(slots=True)
class GoalResult:
    """How a flight did on one goal: when it was met, if ever, and its progress from 0 to 1."""

    goal: Goal
    met_s: float | None
    progress: float
    gaps_m: Array = field(default_factory=lambda: np.zeros(1))  # distances from its target, all along the flight
    arrived: bool = False  # it reached or saw its target, whether or not it then did the rest
    finds: Finds | None = None
    pictures: list[Shown] = field(default_factory=list)
    report: Action | None = None  # the one that counted, for a `count` goal

    @property
    def is_met(self) -> bool:
        return self.met_s is not None


def judge_goals(record: Record) -> list[GoalResult]:
    """Return a result for each goal, with those to avoid something last.

    Goals are met in their order: each starts to count when the one before it was met. After a `change` only the new
    goals count, from the step at which the pilot got them. A team's goals have no order.
    """
    change = record.mission.change
    goals, since_s = record.mission.goals, 0.0
    if change:
        goals = change.goals
        since_s = next((step.time_s for step in record.steps if step.time_s >= change.after_s), np.inf)
    if np.isinf(since_s):
        return [GoalResult(goal, None, 0.0) for goal in goals]
    tasks = [goal for goal in goals if not isinstance(goal, Avoid)]
    if record.mission.team:
        return [_TeamJudge(record, goal).result() for goal in (*tasks, *(g for g in goals if isinstance(g, Avoid)))]
    judge = _Judge(record, since_s, tasks[-1] if tasks else None)
    avoidances = [judge.avoid(goal) for goal in goals if isinstance(goal, Avoid)]
    results: list[GoalResult] = []
    for goal in tasks:
        result: GoalResult = getattr(judge, goal.skill)(goal)
        if not all(earlier.is_met for earlier in results):  # or a patrol would be partly flown by staying at home
            result.met_s, result.progress = None, 0.0
        results.append(result)
        if result.met_s is not None:
            judge.start_at(result.met_s)
    return [*results, *avoidances]


def makespan_s(results: Sequence[GoalResult]) -> float | None:
    """Return the time at which the last goal was met, or None unless all were."""
    if not all(result.is_met for result in results):
        return None
    return max(float(result.met_s or 0) for result in results if not isinstance(result.goal, Avoid))


class _Judge:
    """The success tests of the skills. Each is the method that has the skill's name."""

    def __init__(self, record: Record, since_s: float, last_goal: Goal | None) -> None:
        self.record, self.mission, self.last_goal = record, record.mission, last_goal
        times_s, poses = map(np.concatenate, zip(*(one.track() for one in record.team), strict=True))
        order = np.argsort(times_s, kind="stable")
        self.times_s, self.poses, self.tries = times_s[order], poses[order], rules.TRIES
        self.start_at(since_s)

    def start_at(self, since_s: float) -> None:
        """Leave out of later tests all that happened before this time."""
        later = self.times_s >= since_s
        self.since_s, self.times_s, self.poses = since_s, self.times_s[later], self.poses[later]
        self.steps = [step for one in self.record.team for step in one.steps if step.time_s > since_s]
        self.steps.sort(key=lambda step: step.time_s)
        self.photos: list[tuple[Step, Photo]] = [(step, step.photo) for step in self.steps if step.photo]

    def gaps_m(self, name: str) -> Array:
        """Return the drone's level distance from a target, all along the flight."""
        return self.mission.distances_m(name, self.poses[:, :3], self.times_s)

    def go_to(self, goal: GoTo) -> GoalResult:
        """Test that the drone passed the place or, if this is the last goal, that it ended the flight there."""
        gaps_m = self.gaps_m(goal.target) if goal.target else np.linalg.norm(self.poses[:, :2] - goal.at, axis=1)
        there = gaps_m <= goal.within_m
        if goal is self.last_goal:
            has_stopped = there[-1] and self.record.ending in ("done", "landed")
            met_s, left_m = self.times_s[-1] if has_stopped else None, gaps_m[-1]
        else:
            met_s, left_m = self.times_s[there.argmax()] if there.any() else None, gaps_m.min()
        progress = 1.0 if met_s is not None else _closed(gaps_m[0], left_m)
        return GoalResult(goal, met_s, progress, gaps_m, bool(there.any()))

    def photograph(self, goal: Search | Photograph) -> GoalResult:
        """Match photographs with targets one to one, and test that each target has one and few are wasted."""
        is_search = isinstance(goal, Search)
        names, decoys = (names_in(goal), ()) if isinstance(goal, Search) else (goal.targets, goal.decoys)
        fits = np.array(
            [
                [rules.is_find(self.mission, name, photo, step.time_s, from_above=not is_search) for name in names]
                for step, photo in self.photos
            ]
        ).reshape(-1, len(names))
        # As many matches as can be, and of those the earliest.
        costs = np.where(fits, np.arange(len(fits))[:, None] - len(fits) * (len(names) + 1), 0)
        matches = [
            (row, column) for row, column in zip(*linear_sum_assignment(costs), strict=True) if fits[row, column]
        ]
        is_whole = len(matches) == len(names)
        # What is photographed after that is for the next goal.
        photos = self.photos[: matches[-1][0] + 1] if is_whole and goal is not self.last_goal else self.photos
        fooled = sum(
            any(rules.miss_m(self.mission, decoy, photo, step.time_s) <= rules.REACH_M for decoy in decoys)
            for row, (step, photo) in enumerate(photos)
            if row not in dict(matches)
        )
        finds = Finds(len(names), len(photos), [photos[row][0].time_s for row, _ in matches], fooled)
        is_met = is_whole and not fooled and len(matches) >= rules.LEAST_PRECISION * len(photos)
        missing = [name for column, name in enumerate(names) if column not in dict(matches).values()]
        gaps_m = np.min([self.gaps_m(name) for name in missing or names], axis=0)
        progress = _APPROACH * _closed(gaps_m[0], gaps_m.min()) if is_search and missing else len(matches) / len(names)
        pictures = [photos[row][1].shown[names[column]] for row, column in matches]
        arrived = bool(missing and photos and gaps_m.min() < 2 * rules.REACH_M)
        return GoalResult(goal, max(finds.times_s) if is_met else None, progress, gaps_m, arrived, finds, pictures)

    search = photograph

    def follow(self, goal: Follow) -> GoalResult:
        """Test that the target was near and in the frame for enough of the time."""
        times_s = self.since_s + np.arange(0.25, goal.seconds, 0.5)
        share = float(np.any([_is_following(one, goal, times_s) for one in self.record.team], axis=0).mean())
        met_s = min(self.since_s + goal.seconds, self.record.last_s) if share >= rules.FOLLOWED_SHARE else None
        return GoalResult(goal, met_s, min(1.0, share / rules.FOLLOWED_SHARE), self.gaps_m(goal.target))

    def count(self, goal: Count) -> GoalResult:
        """Test the first report. All targets and decoys must have been seen before it, so that a guess fails."""
        report = next((step for step in self.steps if step.action and step.action.name == "report"), None)
        before = [step for step in self.record.steps if report is None or step.time_s <= report.time_s]
        seen = {name for step in before for name in step.seen}
        share = float(
            np.mean([name in seen for name in names_in(goal) if name not in self.record.seen_at_start] or [True])
        )
        if not (report and report.action):
            return GoalResult(goal, None, _APPROACH * share)
        if report.action.value == len(goal.targets) and share == 1:
            return GoalResult(goal, report.time_s, 1.0, arrived=True, report=report.action)
        return GoalResult(goal, None, _APPROACH * share, arrived=share == 1, report=report.action)

    def inspect(self, goal: Inspect) -> GoalResult:
        gaps_m, tries = self.gaps_m(goal.target), self.photos[: self.tries]
        for step, photo in tries:
            if rules.is_inspection(self.mission, goal, photo, step.pose, step.time_s):
                return GoalResult(goal, step.time_s, 1.0, gaps_m, True, pictures=[photo.shown[goal.target]])
        arrived = gaps_m.min() < _ARRIVED_M or any(goal.target in photo.shown for _, photo in tries)
        return GoalResult(goal, None, _APPROACH * _closed(gaps_m[0], gaps_m.min()), gaps_m, bool(arrived and tries))

    def land(self, goal: LandOn) -> GoalResult:
        gaps_m, target = self.gaps_m(goal.target), self.mission.targets[goal.target]
        is_on_it = (
            gaps_m[-1] <= goal.within_m and self.poses[-1, 2] < target.center[2] + target.size[2] / 2 + rules.ON_TOP_M
        )
        if self.record.ending == "landed" and is_on_it:
            return GoalResult(goal, self.record.time_s, 1.0, gaps_m, True)
        return GoalResult(goal, None, _APPROACH * _closed(gaps_m[0], gaps_m[-1]), gaps_m)

    def avoid(self, goal: Avoid) -> GoalResult:
        if names := names_in(goal):
            is_kept = all(self.gaps_m(name).min() >= goal.within_m for name in names)
        else:
            is_kept = not any(collisions(self.record, one).any() for one in self.record.team)
        return GoalResult(goal, self.record.last_s if is_kept else None, float(is_kept))


class _TeamJudge(_Judge):
    """The test of one of a team's goals. It gets all drones' photographs, but for those that serve other goals."""

    def __init__(self, record: Record, goal: Goal) -> None:
        super().__init__(record, 0.0, None)
        goals = self.mission.goals
        alike = [other for other in goals if other is goal or other.skill == goal.skill == "inspect"]
        self.goal, self.tries = goal, rules.TRIES * len(alike)
        self.photos = [
            (step, photo)
            for step, photo in self.photos
            if any(serves(self.mission, own, step) for own in alike)
            or not any(serves(self.mission, other, step) for other in goals)
        ]

    def result(self) -> GoalResult:
        result: GoalResult = getattr(self, self.goal.skill)(self.goal)
        return result

    def two_sides(self, goal: TwoSides) -> GoalResult:
        """Test that two drones each photographed one of the sides, at about the same time."""
        drone_of = {id(step): one.drone for one in self.record.team for step in one.steps}
        tries, gaps_m = self.photos[: rules.TWO_SIDES_TRIES], self.gaps_m(goal.target)
        taken = [[(step, photo) for step, photo in tries if serves(self.mission, half, step)] for half in goal.halves]
        for (one, first), (other, second) in product(*taken):
            if drone_of[id(one)] != drone_of[id(other)] and abs(one.time_s - other.time_s) <= goal.within_s:
                pictures = [first.shown[goal.target], second.shown[goal.target]]
                return GoalResult(goal, max(one.time_s, other.time_s), 1.0, gaps_m, True, pictures=pictures)
        progress = _APPROACH * (_closed(gaps_m[0], gaps_m.min()) + sum(map(bool, taken))) / 2
        return GoalResult(goal, None, progress, gaps_m, any(taken))


def serves(mission: Briefing, goal: Goal, step: Step) -> bool:
    """Whether a step took a photograph that a goal asks for."""
    match goal:
        case _ if step.photo is None:
            return False
        case TwoSides():
            return any(serves(mission, half, step) for half in goal.halves)
        case Inspect():
            return rules.is_inspection(mission, goal, step.photo, step.pose, step.time_s)
        case Search():
            return rules.is_find(mission, goal.target, step.photo, step.time_s, from_above=False)
        case Photograph():
            return any(rules.is_find(mission, name, step.photo, step.time_s, from_above=True) for name in goal.targets)
    return False


def _is_following(record: Record, goal: Follow, times_s: Array) -> Array:
    """Return at which times a drone has the target near and in its frame. In a team it must be inside its geofence."""
    mission, (known_s, *columns) = record.mission, record.waypoints().T
    states = np.column_stack([np.interp(times_s, known_s, column) for column in columns])
    centers = mission.centers_at(goal.target, times_s)
    in_frame = [camera_at(at[:5], lean=at[5:]).contains(center) for at, center in zip(states, centers, strict=True)]
    is_near = mission.distances_m(goal.target, states[:, :3], times_s) <= goal.within_m
    if mission.team:
        is_near &= np.linalg.norm(states[:, :2] - mission.starts[record.drone].at[:2], axis=1) <= mission.range_m
    return np.asarray(is_near & in_frame & (times_s <= record.time_s))


def _closed(first_m: float, left_m: float) -> float:
    """Return the share of the first distance that was covered, from 0 to 1."""
    return float(np.clip(1 - left_m / max(first_m, 1), 0, 1)) if first_m > 1 else 0.0
