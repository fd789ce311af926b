"""Each skill's test, the scores and the names of failures, on flights worked out by hand."""

import pytest

from dualcog_tasks.missions.pilots.reference import fly, new_flight
from dualcog_tasks.missions.record import ExpertBaseline
from dualcog_tasks.missions.scoring.scores import FlightScore, score_flight
from dualcog_tasks.missions.scoring.summary import mean_of
from tests.support.missions import GO_HOME, flight_of, flown, harbour, marker

pytestmark = pytest.mark.xdist_group("flying")
THERE = "forward 30, forward 30"
PATROL = [{"skill": "go_to", "at": at, "within_m": 3} for at in ((-30, 0), (-30, 30), (-60, 0))]
TRUCK = {"name": "truck", "shape": "truck", "at": (-60, 10), "route": [(200, 10)], "speed_mps": 5}
PADS = [{"name": name, "shape": "pad", "at": (x, 0)} for name, x in (("safe", -30), ("other", -50))]
CABINS = [{"name": name, "shape": "cabin", "at": (x, 9)} for name, x in (("a", -30), ("b", 0), ("c", 30))]
MISSIONS = {
    "go": lambda: flight_of(),
    "patrol": lambda: flight_of(*PATROL),
    "search": lambda: flight_of({"skill": "search", "target": "ship"}),
    "inspect": lambda: flight_of(
        {"skill": "inspect", "target": "ship", "side": "left"}, at=(0, 20, 15), heading_deg=180, tilt_deg=-30
    ),
    "inspect right": lambda: flight_of(
        {"skill": "inspect", "target": "ship", "side": "right"}, at=(0, 20, 15), heading_deg=180, tilt_deg=-30
    ),
    "land": lambda: flight_of({"skill": "land", "target": "safe"}, props=PADS),
    "follow": lambda: flight_of({"skill": "follow", "target": "truck", "seconds": 20}, props=[TRUCK]),
    "count": lambda: flight_of({"skill": "count", "targets": ["a", "b"], "decoys": ["c"], "what": "x"}, props=CABINS),
    "shun": lambda: flight_of({"skill": "go_to", "at": (30, 0)}, {"skill": "avoid", "target": "ship", "within_m": 10}),
    "careful": lambda: flight_of(GO_HOME, {"skill": "avoid"}),
    "change": lambda: flight_of({"skill": "go_to", "at": (-60, 90)}, change={"after_s": 3, "goals": [GO_HOME]}),
}


@pytest.mark.parametrize(
    ("mission", "script", "progress", "failures"),
    [
        ("go", THERE + ", done", 1, ()),
        ("go", "forward 28.5, done", 0.5, ("stopped early",)),
        ("go", "backward 30, done", 0, ("stopped early", "drifted")),
        ("go", THERE + ", forward 30, forward 30, done", 0, ("arrived but misreported", "drifted")),
        ("go", "left 30, right 30," * 20, 0, ("area revisited", "out of budget")),
        ("patrol", "forward 30, left 30, backward 30, right 30, done", 1, ()),
        ("patrol", "done", 0, ("stopped early",)),
        ("patrol", "left 30, forward 30, right 30, backward 30, done", 1 / 3, ("stopped early",)),
        ("search", "photograph," + THERE + ", photograph, done", 1, ()),
        ("search", "photograph, photograph," + THERE + ", photograph, done", 1, ("too many photographs",)),
        ("search", "forward 30, forward 21, photograph, done", 0.5 * 51 / 57, ("arrived but misreported",)),
        ("inspect", "photograph, done", 1, ()),
        ("inspect", "tilt -90, photograph, photograph, tilt -30, photograph, done", 0, ("arrived but misreported",)),
        ("inspect right", "photograph, done", 0, ("arrived but misreported",)),
        ("land", "forward 30, land", 1, ()),
        ("land", "forward 10, land", 0.5 / 3, ("landed elsewhere",)),
        ("land", "forward 30, done", 0.5, ("stopped early",)),
        ("follow", "forward 30, forward 30, forward 30, done", 1, ()),
        ("follow", "tilt 20, forward 30, forward 30, forward 30, hover 1, done", 1 / 32, ("lost the target",)),
        ("count", THERE + ", forward 30, report 2, done", 1, ()),
        (
            "count",
            THERE + ", forward 30, report 3, report 2, done",
            0.5,
            (
                "reported the wrong number",
                "arrived but misreported",
            ),
        ),
        ("count", "report 2, done", 0, ("reported before seeing all", "stopped early")),
        ("shun", "left 20," + THERE + ", forward 30, right 20, done", 1, ()),
        ("shun", THERE + ", forward 30, done", 1, ("came too near",)),
        ("careful", "down 30, up 20," + THERE + ", done", 1, ("collided",)),
        ("change", THERE + ", done", 1, ()),
        ("change", "left 30, left 30, left 30, done", 0, ("stopped early", "drifted")),
        ("change", "done", 0, ("stopped early",)),
    ],
)
def test_success_progress_and_failures(mission, script, progress, failures):
    score = flown(MISSIONS[mission](), script)
    assert (score.failures, score.numbers["success"]) == (failures, not failures)
    assert score.numbers["progress"] == pytest.approx(progress, abs=0.04)


@pytest.mark.parametrize("mission", MISSIONS)
def test_the_expert_flies_every_skill(mission):
    fly(flight := new_flight(MISSIONS[mission]().mission, harbour()), "expert")
    numbers = score_flight(flight.record).numbers
    assert (numbers["success"], numbers["total"], numbers["efficiency"]) == (1, 1, 1)


def test_the_pilot_is_told_of_new_goals_only_when_they_come():
    flight = MISSIONS["change"]()
    flown(flight, "hover 2")
    assert "x=0, y=90" in flight.instruments().instruction
    flown(flight, "hover 1")
    assert ("the ship" in flight.instruments().instruction, flight.instruments().feedback) == (
        True,
        "The instruction has changed.",
    )


def river(script):
    props = [marker("a", -50, 0), marker("b", -30, 4.5), marker("c", -20, 20), marker("decoy", -40, 0)]
    goal = {"skill": "photograph", "targets": ["a", "b", "c"], "decoys": ["decoy"], "what": "markers"}
    flight = flight_of(goal, props=props, controls="basic", family="river", tilt_deg=-60)
    flight.record.par = ExpertBaseline(True, 11, 40)
    return flown(flight, script)


def test_quitting_at_once_pays_only_as_first_written():
    numbers = river("done").numbers
    assert (numbers["score"], numbers["score_as_written"], numbers["total"], numbers["efficiency"]) == (0, 0.3, 0, None)


def test_finds_are_matched_one_to_one_within_five_metres():
    score = river("forward 10, photograph, photograph, forward 10, photograph, forward 10, photograph, done")
    numbers = score.numbers
    assert (numbers["precision"], numbers["recall"], numbers["f1"]) == pytest.approx((2 / 4, 2 / 3, 4 / 7))
    assert numbers["last_find_s"] == 14
    assert numbers["score"] == pytest.approx(0.7 * 2 / 3 + 0.3 * (2 / 15) / (3 / 12))
    assert numbers["score_as_written"] == pytest.approx(0.7 * 2 / 3 + 0.3 * (3 / 15) / (3 / 12))
    assert score.failures[0] == "decoy photographed"
    assert 0.8 < numbers["photo_centring"] < 0.95
    beside = flight_of({"skill": "photograph", "targets": ["a"], "what": "it"}, props=[marker("a", -60, 5.2)])
    assert flown(beside, "photograph, done").numbers["recall"] == 0


def test_a_higher_photograph_is_a_smaller_one():
    low, high = (river(f"forward 10, {climb} photograph").numbers["photo_size"] for climb in ("", "up 5," * 4))
    assert high == pytest.approx(low / 2, rel=0.1)


def test_violations_are_counted_along_the_way_and_deducted():
    flight = flight_of(no_fly=[{"at": (-45, 0), "radius_m": 3}], ceiling_m=22, range_m=70)
    flight.record.par = ExpertBaseline(True, 13, 50)
    numbers = flown(flight, THERE + ", up 5, down 5, forward 15, backward 15, done").numbers
    assert (numbers["geofence_violations"], numbers["altitude_violations"]) == (3, 2)
    assert (numbers["success"], numbers["total"]) == (1, pytest.approx(0.5))
    assert (numbers["efficiency"], numbers["path_ratio"]) == pytest.approx((14 / 23, 2))
    assert numbers["model_calls"] is None


def test_intervals_have_a_width_at_the_ends_and_repeats_do_not_narrow_them():
    def flights(epochs):
        return [(str(n), FlightScore("x", {"success": 1.0, "total": n / 9}, ())) for n in range(10)] * epochs

    assert mean_of(flights(1), "success").interval == pytest.approx((0.7225, 1), abs=1e-4)
    assert mean_of(flights(1), "total").interval == pytest.approx((0.2593, 0.7407), abs=1e-3)
    for name in ("success", "total"):
        assert mean_of(flights(5), name).interval == pytest.approx(mean_of(flights(1), name).interval)
