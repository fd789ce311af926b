"""Shorthands for the tests of the diagnostic reading."""

from dualcog_tasks.scorers.diagnostic.reading import read_diagnostic
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS
from tests.support.items import behavior_item, image_item, visibility_item

B = "[0.1, 0.3, 0.35, 0.8]"
MEANT = (0.1, 0.3, 0.35, 0.8)
GOOD = '{"answer_option_id":"C","bbox_xyxy_norm":' + B + "}"
DRAFT = '{"answer_option_id":"A","bbox_xyxy_norm":[0.5,0.5,0.6,0.6]}'
IMAGE, FLIGHT, SIGHTING = image_item(), behavior_item(C=[(0, 9)]), visibility_item((0, 2))


def read(item, text, **options):
    return read_diagnostic(
        text if isinstance(text, Reply) else Reply(text), item.question, TASKS[item.task].reader, **options
    )


def with_box(box, key="bbox_xyxy_norm"):
    return f'{{"answer_option_id":"C","{key}":{box}}}'
