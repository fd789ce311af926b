"""Flight logs of every format give one track, in which only clear manoeuvres are named."""

import numpy as np
import pytest

from dualcog_builder.landmarks.moves import APPROACH, MAPPING
from dualcog_builder.planning.candidates import Candidate
from dualcog_builder.planning.flights import logged
from dualcog_builder.planning.flights.planner import plan_flight
from dualcog_builder.settings import Settings
from dualcog_builder.tracks.manoeuvres import CLIMB, LINE, manoeuvres_of
from dualcog_builder.tracks.reading import read_track
from dualcog_builder.tracks.replays import read_flight_log
from dualcog_builder.tracks.track import Track
from dualcog_tasks.errors import InputError
from tests.support.commands import dualcog

EAST_M, NORTH_M = 71.7, 111.2  # of a thousandth of a degree at 50 degrees north
DIALECTS = [
    "HOME(8.0000,50.0000) 2017.08.05 14:11:51\nGPS({lon},{lat},16) BAROMETER:{up}\nISO:100 Fnum:F2.2",
    "GPS({lat},{lon},0.0M) BAROMETER:{up}M",
    "F/2.8, SS 320, ISO 100, GPS ({lon}, {lat}, 18), D 49.21m, H {up}m, H.S 0.00m/s",
    "[iso : 100] [fnum : 280] [latitude : {lat}] [longtitude : {lon}] [altitude: {up}]",
    "[iso: 100] [latitude: {lat}] [longitude: {lon}] [rel_alt: {up} abs_alt: -125.0]",
]
FIXES = [{"lat": "50.000000", "lon": "8.000000", "up": "10.0"}, {"lat": "50.001000", "lon": "8.001000", "up": "16.0"}]


def assert_is_the_hop(track):
    np.testing.assert_allclose(track.times_s, (0, 1))
    np.testing.assert_allclose(track.positions_m, [(0, 0, 0), (EAST_M, NORTH_M, 6)], atol=0.1)


@pytest.mark.parametrize("cue", DIALECTS)
def test_each_dialect_of_dji_subtitles(tmp_path, cue):
    cues = (f"{n + 1}\n00:00:0{n},000 --> 00:00:0{n + 1},000\n{cue.format(**fix)}\n\n" for n, fix in enumerate(FIXES))
    (path := tmp_path / "DJI_0001.SRT").write_text("".join(cues), newline="\r\n")
    assert_is_the_hop(read_track(path))


@pytest.mark.parametrize(
    "text",
    [
        "time(millisecond), latitude,longitude,height_above_takeoff(feet)\n0,50,8,0\n1000,50.001,8.001,19.685\n",
        "My flight\n\nTime;Lat;Lon;Alt （m）\n12:00:00;50;8;1,5\n;;;\n12:00:01;50,001;8,001;7,5\n",
        f"t\teast\tnorth\tup\n5\t0\t0\t0\n6\t{EAST_M}\t{NORTH_M}\t6\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    (path := tmp_path / "log.csv").write_text(text, "utf-16")
    assert_is_the_hop(read_track(path))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"time,lat,lon\n0,0,0\n1,0,0\n", "has no GPS fix"),
        (b"time,lat,lon\n0,50,8\n1,fifty,8\n", "line 3: its latitude"),
        (b"time,lat,lon\n9,50,8\n10,50,8\n2,50,8\n", "time runs backwards"),
        (b"a,b\n1,2\n", "has no header"),
        (b"ULog\x01\x125\x01", "cut off"),
        (b"", "is empty"),
    ],
)
def test_a_bad_log_is_named_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "log.csv").write_bytes(content)
    with pytest.raises(InputError, match=f"log.csv.*{cause}"):
        read_track(path)


def test_an_ardupilot_text_log_keeps_only_3d_fixes(tmp_path):
    lines = ["FMT, 128, 89, FMT, BBnNZ, Type,Length,Name,Format,Columns"]
    lines += ["FMT, 130, 30, GPS, QBIHLLe, TimeUS,Status,GMS,GWk,Lat,Lng,Alt"]
    fixes = (1000, 3, "50.0, 8.0, 10"), (1500, 1, "51.0, 9.0, 0"), (2000, 3, "50.001, 8.001, 16")
    lines += [f"GPS, {ms}000, {status}, {ms}, 2300, {place}" for ms, status, place in fixes]
    (path := tmp_path / "flight.log").write_text("\n".join(lines) + "\n")
    assert_is_the_hop(read_track(path))


def flown(*corners, speed_mps=5):
    """A track through these points, with a hover before and after it and the noise of GPS."""
    corners = np.vstack(corners).astype(float)
    reached_s = np.append(0, np.cumsum(np.linalg.norm(np.diff(corners, axis=0), axis=1))) / speed_mps
    times_s = np.arange(0, reached_s[-1] + 10, 0.1)
    path = np.column_stack([np.interp(times_s - 5, reached_s, axis) for axis in corners.T])
    return Track(times_s, path + np.random.default_rng(0).normal(0, 0.03, path.shape), 0.1)


def arc(degrees, radius_m=25, rise_m=0, widening=1.0, squash=1.0):
    angles, radii_m = np.radians(np.linspace(0, degrees, 200)), radius_m * np.linspace(1, widening, 200)
    return np.column_stack([radii_m * np.cos(angles), squash * radii_m * np.sin(angles), np.linspace(0, rise_m, 200)])


@pytest.mark.parametrize(
    ("track", "wanted"),
    [
        (flown(arc(-360)), [("circular_orbit", True)]),
        (flown(arc(300, rise_m=20, widening=1.3)), [("spiral_orbit", False)]),
        (flown([(0, 0, 0), (50, 0, 0), (50, 50, 0), (0, 50, 0), (0, 0, 0)]), [("square_orbit", False)]),
        (flown([(0, 0, 0), (30, 52, 0), (60, 0, 0), (0, 0, 0)]), [("triangular_orbit", True)]),
        (flown([(0, 0, 0), (80, 0, 0), (80, 12, 0), (0, 12, 0), (0, 24, 0), (80, 24, 0)]), [(MAPPING, False)]),
        (flown([(0, 0, 0), (0, 0, 30), (60, 0, 30)]), [(CLIMB, False), (LINE, False)]),
        (flown(arc(100)), []),
        (flown(arc(180, radius_m=6)), []),  # a U-turn
        (flown(arc(360, radius_m=14, squash=0.6)), []),
    ],
)
def test_only_clear_shapes_are_named(track, wanted):
    assert [(one.kind, one.clockwise) for one in manoeuvres_of(track)] == wanted


def test_the_real_orbit_is_found_and_the_shot_before_it_is_no_orbit(shared):
    found = manoeuvres_of(read_track(next((shared / "telemetry" / "airdata").glob("Dec-*"))))
    (orbit,) = (one for one in found if one.kind not in (LINE, CLIMB))
    assert (orbit.kind, orbit.clockwise) == ("circular_orbit", True)
    np.testing.assert_allclose(orbit.interval, (230, 268), atol=1)  # its mode begins at 223 s, and it hovers first
    assert np.linalg.norm(orbit.path[:, :2] - orbit.centre, axis=1).mean() == pytest.approx(24.5, abs=0.2)


def test_real_logs_of_each_format(shared):
    folder = shared / "telemetry"
    extent_m = np.ptp(read_track(folder / "ardupilot" / "log171.bin").positions_m, axis=0)
    assert sorted(extent_m[:2].round()) == pytest.approx([34, 79], abs=2)
    assert np.ptp(read_track(folder / "px4" / "sample_px4_events.ulg").positions_m[:, 2]) == pytest.approx(2.6, abs=0.3)
    with pytest.raises(InputError, match=r"sample_log_small.ulg: has no fix"):
        read_track(folder / "px4" / "sample_log_small.ulg")
    coarse = read_track(folder / "srt" / "mavic_pro.SRT")
    assert (round(coarse.resolution_m), {one.kind for one in manoeuvres_of(coarse)}) == (11, {LINE, CLIMB})


def test_a_log_is_flown_through_a_town_at_its_own_size_and_speed(tmp_path):
    track, path = flown(arc(200, 30), arc(200, 30)[-1] + (-60, 0, 0), speed_mps=10), tmp_path / "log.csv"
    np.savetxt(path, np.column_stack([track.times_s, track.positions_m]), "%.3f", ",", header="t,x,y,z", comments="")
    settings, kinds = Settings(5, quality="small", flight_log=read_flight_log(path)), set()
    for site in (Candidate(settings, "test", number).site() for number in (0, 4, 8)):
        for plan in (plan_flight(site, spec) for spec in logged.flight_specs(site)):
            (leg,), poses = plan.legs, np.array(plan.poses)
            path = poses[round(10 * leg.interval[0]) : round(10 * leg.interval[1]), :2] - site.thing.box.center[:2]
            distances_m, swept = np.linalg.norm(path, axis=1), np.unwrap(np.angle(path @ (1, 1j)))
            assert np.median(np.linalg.norm(np.diff(path, axis=0), axis=1)) == pytest.approx(1, abs=0.05)
            assert (len(plan.offered), leg.move in plan.offered) == (5, False)
            if leg.move.kind == "circular_orbit":
                assert (round(np.median(distances_m)), swept[-1] < swept[0]) == (30, leg.move.clockwise)
            else:
                assert (distances_m[-1] < distances_m[0]) == (leg.move.kind == APPROACH)
            kinds.add(leg.move.kind)
    assert "circular_orbit" in kinds != {"circular_orbit"}


def test_a_log_without_a_manoeuvre_or_given_as_a_scene_is_refused(tmp_path):
    (tmp_path / "log.csv").write_text("t,x,y,z\n" + "".join(f"{n},0,0,5\n" for n in range(20)))
    with pytest.raises(InputError, match=r"log.csv: has no clear manoeuvre"):
        dualcog("build", "--flight-log", "log.csv", cwd=tmp_path)
    with pytest.raises(InputError, match=r"log.csv: is no SCENE.*--flight-log"):
        dualcog("build", "log.csv", cwd=tmp_path)
