"""Put a mission's goals into words. Each sentence states every threshold that decides success."""

from collections.abc import Sequence

from dualcog_tasks.missions import rules
from dualcog_tasks.missions.events import LateZone
from dualcog_tasks.missions.goals import Avoid, Count, Follow, Goal, GoTo, Inspect, LandOn, Photograph, Search, TwoSides
from dualcog_tasks.missions.mission import Briefing, Zone

_CLEAR_VIEW = (
    f"within {rules.SIDE_DEG} degrees of that side, at most {rules.STEEPEST_DEG} degrees above it, and with all of it "
    f"in the picture, mostly unhidden and filling at least {rules.INSPECTED_AREA:.0%} of it"
)


def instruction_for(goals: Sequence[Goal], mission: Briefing) -> str:
    """Return the instruction for these goals: a sentence for each in order, and then what to avoid."""
    tasks = [goal for goal in goals if not isinstance(goal, Avoid)]
    if mission.team:
        sentences = _team_sentences(tasks, mission)
    else:
        sentences = [_sentence(goal, mission, is_last=goal is tasks[-1]) for goal in tasks]
        sentences[1:] = [f"Then {sentence[0].lower()}{sentence[1:]}" for sentence in sentences[1:]]
    return " ".join([*sentences, *(_sentence(goal, mission) for goal in goals if isinstance(goal, Avoid))])


def _team_sentences(tasks: Sequence[Goal], mission: Briefing) -> list[str]:
    """Return the sentences of a team's goals, which have no order. Its inspections share one."""
    inspections = [goal for goal in tasks if isinstance(goal, Inspect)]
    sentences = [_sentence(goal, mission) for goal in tasks if not isinstance(goal, Inspect)]
    if any(isinstance(goal, Follow) for goal in tasks):
        sentences.append("Any drone may follow it, but only while it is inside its own geofence.")
    if inspections:
        listed = (
            f"({n}) the {mission.targets[g.target].description} {_side(g.side)}" for n, g in enumerate(inspections, 1)
        )
        sentences.append(
            f"Photograph each of these, in any order: {'; '.join(listed)}. Take each {_CLEAR_VIEW}. Only the team's "
            f"first {rules.TRIES * len(inspections)} photographs count."
        )
    return sentences


def _side(side: str) -> str:
    return f"from its {side} side" + " (its own, as a driver's left is a car's)" * (side in ("left", "right"))


def safety_rules(mission: Briefing) -> str:
    """Return what a pilot is told before the flight: the ceiling, the geofence, no-fly zones, wind and noise."""
    weather, whose = mission.conditions, "each drone's own" if mission.team else "the"
    starts = "; ".join(
        f"drone {n} at {point_words(start.at, mission)}, z={start.at[2] - mission.ground_m:.0f}"
        for n, start in enumerate(mission.starts, 1)
    )
    sentences = [
        f"Stay below z={mission.ceiling_m:g}, within {mission.range_m:g} m of {whose} start, and "
        f"{rules.NEAR_MISS_M:g} m clear of everything.",
        f"Keep drones {rules.SEPARATION_M:g} m apart. They start here: {starts}." * bool(mission.team),
        *(f"{zone_rule(zone, mission)}." for zone in mission.no_fly),
        "A wind makes you drift." * any(weather.wind_mps),
        f"Your position readings are off by about {weather.noise_m:g} m." * bool(weather.noise_m),
    ]
    return " ".join(filter(None, sentences))


def zone_rule(zone: Zone | LateZone, mission: Briefing) -> str:
    return f"Do not fly within {zone.radius_m:g} m of {point_words(zone.at, mission)}"


def point_words(at: Sequence[float], mission: Briefing) -> str:
    """Return a position of the world as text, in the pilot's coordinates."""
    x, y = (round(at[axis] - mission.origin[axis]) for axis in (0, 1))
    return f"x={x}, y={y}"


def _sentence(goal: Goal, mission: Briefing, *, is_last: bool = False) -> str:
    name = getattr(goal, "target", None)
    it = f"the {mission.targets[name].description}" if name else ""
    match goal:
        case GoTo():
            place = point_words(goal.at, mission) if goal.at else it
            return f"Fly to within {goal.within_m:g} m of {place}, at any height{', and say done there' * is_last}."
        case Search():
            return (
                f"Find {it}. Photograph it, near enough to see it well, with the middle of the picture on it or within "
                f"{rules.REACH_M:g} m of it. At most one photograph may miss."
            )
        case Photograph():
            return (
                f"Photograph {goal.what}: each one once, looking straight down from within {rules.REACH_M:g} m of "
                "the point above it. At least half of your photographs must be such finds."
            )
        case Follow():
            return (
                f"Follow {it} for {goal.seconds:g} seconds. For {rules.FOLLOWED_SHARE:.0%} of that time, keep it in "
                f"the picture and stay within {goal.within_m:g} m of the point above it."
            )
        case Count():
            return (
                f"Count {goal.what}, and report the number. Only your first report counts, and only if you have seen "
                f"each, and each look-alike, near enough to fill {rules.SEEN_AREA:.1%} of the picture."
            )
        case Inspect():
            return (
                f"Photograph {it} {_side(goal.side)}: {_CLEAR_VIEW}. Only your first {rules.TRIES} photographs count."
            )
        case TwoSides():
            return (
                f"Photograph {it} with two drones, within {goal.within_s:g} seconds of each other: one "
                f"{_side(goal.sides[0])}, and one {_side(goal.sides[1])}. Take each {_CLEAR_VIEW}. Only the team's "
                f"first {rules.TWO_SIDES_TRIES} photographs count."
            )
        case LandOn():
            return f"Land on {goal.what or it}, within {goal.within_m:g} m of its middle."
        case Avoid() if goal.what:
            return f"Stay {goal.within_m:g} m away from {goal.what}, and from the air above and below."
        case Avoid():
            return f"Stay {goal.within_m:g} m away from {it}." if name else "Touch nothing on the way."
