"""The planner of low routes, on plans whose answers follow from their geometry."""

import math

import numpy as np
import pytest

from dualcog_builder.planning.routes import GroundPlan

START = np.array([[50.5, 30.5]])


def plan(*walls):
    """The goal is 40 m north of the start. Each wall runs from one x to another, 15 m north of the start."""
    blocked, goal = np.zeros((2, 100, 100), bool)
    goal[50, 70] = True
    for west, east in walls:
        blocked[west:east, 45:47] = True
    return GroundPlan(np.zeros(2), 1, blocked, goal)


@pytest.mark.parametrize(
    ("walls", "bearing_deg"), [([], 90), ([(35, 90)], 135), ([(10, 66)], 45), ([(0, 58), (64, 100)], 62)]
)
def test_the_route_sets_off_for_the_nearest_way_through(walls, bearing_deg):
    assert plan(*walls).clear_bearings_deg(START)[0] == pytest.approx(bearing_deg, abs=5)


def test_its_length_is_that_of_the_taut_line():
    assert plan((35, 90)).length_m(START)[0] == pytest.approx(math.hypot(16, 15) + 1 + math.hypot(16, 24), rel=0.04)
    assert plan((35, 90)).route(START[0])[-1].tolist() == [50.5, 70.5]


@pytest.mark.parametrize("walls", [[(30, 71)], [(30, 73)], [(0, 100)]], ids=["a tie", "nearly a tie", "no way"])
def test_there_is_no_clear_move(walls):
    assert np.isnan(plan(*walls).clear_bearings_deg(START)[0])


def test_a_wide_berth_closes_a_narrow_gap():
    narrow = plan((30, 49), (52, 95))
    assert narrow.clear_bearings_deg(START)[0] == pytest.approx(90, abs=5)
    assert narrow.widened(2).clear_bearings_deg(START)[0] > 135
