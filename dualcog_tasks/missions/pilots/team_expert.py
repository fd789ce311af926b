"""The expert of a team. Each drone works out the same division of the jobs from the team's records."""

import math
from collections.abc import Sequence
from itertools import pairwise, product

import numpy as np

from dualcog_sim.geometry import Array
from dualcog_tasks.missions.actions import Action
from dualcog_tasks.missions.flight import Flight
from dualcog_tasks.missions.goals import Follow, Goal, GoTo, Inspect, Photograph, Search, TwoSides, names_in
from dualcog_tasks.missions.judge import serves
from dualcog_tasks.missions.pilots.autopilot import Actions
from dualcog_tasks.missions.pilots.expert import Expert

_JOB_M = 45  # a drone could fly this far in the time that it spends at a job


def team_expert(flight: Flight) -> Actions:
    """Yield one drone's actions: for what must be followed, for what takes two, and then for its share of the rest."""
    mission, expert = flight.mission, Expert(flight, flight.mission.goals)
    for followed in (goal for goal in mission.goals if isinstance(goal, Follow)):
        yield from expert.follow(followed)
    for goal in (goal for goal in mission.goals if isinstance(goal, TwoSides)):
        yield from _two_sides(expert, goal)
    jobs = [job for goal in mission.goals for job in _jobs_of(goal)]
    failures_s = sorted({mission.fails_at_s(drone) for drone in range(len(flight.team))} - {math.inf})
    for since_s, until_s in pairwise([0.0, *failures_s, math.inf] if jobs else []):
        for job in _share(expert, [job for job in jobs if not _is_done(flight, job, since_s)], since_s):
            if not _is_done(flight, job, math.inf):
                for action in getattr(expert, job.skill)(job):
                    if flight.record.time_s >= until_s:
                        break
                    yield action
        while flight.record.time_s < until_s < mission.budget.seconds:
            yield Action("hover", min(10, math.ceil(until_s - flight.record.time_s)))
    yield Action("done")


def _jobs_of(goal: Goal) -> Sequence[Goal]:
    """Split a goal into the jobs that one drone can do alone."""
    if isinstance(goal, Photograph):
        return [goal.model_copy(update={"targets": (name,), "decoys": ()}) for name in goal.targets]
    return [goal] if isinstance(goal, GoTo | Search | Inspect) else []


def _is_done(flight: Flight, job: Goal, by_s: float) -> bool:
    steps = (step for mate in flight.team for step in mate.record.steps if step.time_s <= by_s)
    return any(serves(flight.mission, job, step) for step in steps)


def _share(expert: Expert, jobs: Sequence[Goal], since_s: float) -> list[Goal]:
    """Return this drone's jobs, in order, as they are divided among the drones that fly at a time."""
    flight = expert.flight
    flying = [mate for mate in flight.team if flight.mission.fails_at_s(mate.drone) > since_s]
    places = [job.at if isinstance(job, GoTo) and job.at else expert.center(names_in(job)[0])[:2] for job in jobs]
    tours = shortest_tours([mate.record.pose_at(since_s)[:2] for mate in flying], list(map(np.asarray, places)))
    return [jobs[number] for number in tours[flying.index(flight)]] if flight in flying else []


def shortest_tours(starts: Sequence[Array], places: Sequence[Array]) -> list[list[int]]:
    """Divide places among tours from the starts, so that the longest is short.

    Each place is put where it costs least. Then each is taken out and put back in turn, a few times.
    """
    tours: list[list[int]] = [[] for _ in starts]

    def length_m(drone: int, tour: Sequence[int]) -> float:
        return sum(math.dist(*leg) + _JOB_M for leg in pairwise([starts[drone], *(places[n] for n in tour)]))

    def cost(drone: int, tour: Sequence[int]) -> float:
        return length_m(drone, tour) ** 4 - length_m(drone, tours[drone]) ** 4  # the longest tour weighs most

    furthest_first = sorted(range(len(places)), key=lambda n: -min(math.dist(places[n], start) for start in starts))
    for _, number in product(range(5), furthest_first):
        tours = [[other for other in tour if other != number] for tour in tours]
        ways = [(d, [*tour[:at], number, *tour[at:]]) for d, tour in enumerate(tours) for at in range(len(tour) + 1)]
        drone, tour = min(ways, key=lambda way: cost(*way))
        tours[drone] = tour
    return tours


def _two_sides(expert: Expert, goal: TwoSides) -> Actions:
    """Line up on one side, wait for the partner on the other, and photograph. The two that last longest do it."""
    flight = expert.flight
    pair = sorted(flight.team, key=lambda mate: -flight.mission.fails_at_s(mate.drone))[:2]
    if flight not in pair:
        return
    side = pair.index(flight)
    own, theirs, partner = goal.halves[side], goal.halves[1 - side], Expert(pair[1 - side], ())
    while not partner.flight.is_over or partner.flight.record.time_s >= flight.record.time_s:
        last = partner.flight.record.steps[-1:]
        has_taken = any(serves(flight.mission, theirs, step) for step in last)
        ahead_s = partner.flight.record.time_s - flight.record.time_s
        if not expert.would_inspect(own):
            yield from expert.line_up(own)
            yield from [Action("hover", 1)] * (not expert.would_inspect(own))
        elif has_taken or (ahead_s <= goal.within_s / 2 and partner.would_inspect(theirs)):
            yield Action("photograph")
            return
        else:
            yield Action("hover", min(10, max(1, round(ahead_s - flight.mission.fixed_latency_s, 2))))
