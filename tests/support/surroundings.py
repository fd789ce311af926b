"""A small dataset whose landmarks may be out of view, with factors, and a flight with 26 options."""

from dualcog_tasks.data.answer import Answer, Event
from dualcog_tasks.data.item import Item
from dualcog_tasks.datasets.card import Origin
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.image.base import ImageFacts
from dualcog_tasks.tasks import TASKS
from tests.support.items import BOX


def direction_item(box=None, name="d", surroundings=True, **labels):
    """The landmark is behind the drone (C), or ahead (A) if it has a box."""
    facts = ImageFacts("red tower", "Front", ("Front", "Right", "Back", "Left"), "4way", 70, surroundings=surroundings)
    question = TASKS["landmark_direction"].question(facts)
    return Item(name, question, Answer(("A" if box else "C",), box), difficulty="4way", **labels)


def long_flight_item():
    labels = [f"fly toward the landmark for about {10 * number} meters" for number in range(1, 27)]
    question = TASKS["flight_behavior"].question("red tower", 13.0, labels, composite=False)
    return Item("f", question, Answer(events=(Event("I", ((0.0, 4.0),)), Event("S", ((5.0, 9.0),)))))


def write_surroundings(out, data, count=8):
    """Every fourth landmark is in view, and the nth is 10 n metres away. The pictures are those of `data`."""
    lenders = {item.task: item for item in data.items}
    items = [long_flight_item()]
    for number in range(1, count + 1):
        factors = {"distance_m": 10.0 * number, "in_view": number % 4 == 0, "light": "day"}
        items.append(direction_item(None if number % 4 else BOX, f"d{number}", landmark=str(number), factors=factors))
    media = {task: data.media(item) for task, item in lenders.items()}
    items = [with_media_facts(item, media[item.task]) for item in items]
    write_dataset(out, {"test": items}, lambda item: media[item.task], Origin("import", "here"))
    return out
