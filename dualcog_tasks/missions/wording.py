"""Put a mission's goals into words. Each sentence states every threshold that decides success."""

from collections.abc import Sequence

from dualcog_tasks.missions import rules
from dualcog_tasks.missions.goals import Avoid, Count, Follow, Goal, GoTo, Inspect, LandOn, Photograph, Search
from dualcog_tasks.missions.mission import Briefing


def instruction_for(goals: Sequence[Goal], mission: Briefing) -> str:
    """Return the instruction for these goals: a sentence for each in order, and then what to avoid."""
    tasks = [goal for goal in goals if not isinstance(goal, Avoid)]
    sentences = [_sentence(goal, mission, is_last=goal is tasks[-1]) for goal in tasks]
    sentences[1:] = [f"Then {sentence[0].lower()}{sentence[1:]}" for sentence in sentences[1:]]
    return " ".join([*sentences, *(_sentence(goal, mission) for goal in goals if isinstance(goal, Avoid))])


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
            own = " (its own, as a driver's left is a car's)" * (goal.side in ("left", "right"))
            return (
                f"Photograph {it} from its {goal.side} side{own}: within {rules.SIDE_DEG} degrees of that side, at "
                f"most {rules.STEEPEST_DEG} degrees above it, and with all of it in the picture, mostly unhidden and "
                f"filling at least {rules.INSPECTED_AREA:.0%} of it. Only your first {rules.TRIES} photographs count."
            )
        case LandOn():
            return f"Land on {goal.what or it}, within {goal.within_m:g} m of its middle."
        case Avoid():
            return f"Stay {goal.within_m:g} m away from {it}." if name else "Touch nothing on the way."
