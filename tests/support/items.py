"""Small items for the scorers' tests."""

from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Item, Option, Question
from dualcog_tasks.run.scoring import score_reply
from dualcog_tasks.scorers.reply import Reply

BOX = (0.4, 0.35, 0.6, 0.68)
SIDES = tuple(map(Option, "ABCD", ["Front", "Front-Left", "Left", "Back-Right"]))
FLIGHTS = tuple(
    map(
        Option,
        "ABCDEFGH",
        [
            "fly toward the landmark for about 60 meters",
            "fly toward the landmark for about 70 meters",
            "circle around the landmark in a clockwise direction",
            "circle around the landmark in a counterclockwise direction",
            "move away from the landmark and rise 20 meters",
            "scan back and forth over an area",
            "an inspection mission that circles one landmark",
            "an inspection mission along a square-shaped route",
        ],
    )
)


def image_item(letter="B", box=BOX, name="i", landmark="", **question):
    return Item(name, Question("rel_position", options=SIDES, **question), Answer((letter,), box), landmark=landmark)


def behavior_item(name="b", **flown):
    events = tuple(Event(letter, tuple(times)) for letter, times in flown.items())
    return Item(name, Question("flight_behavior", options=FLIGHTS, duration_s=20.0), Answer(events=events))


def visibility_item(*intervals, name="v"):
    return Item(name, Question("visibility", duration_s=20.0), Answer(count=len(intervals), intervals=intervals))


def score(item, text, **options):
    return score_reply(item=item, reply=text if isinstance(text, Reply) else Reply(text), **options)
