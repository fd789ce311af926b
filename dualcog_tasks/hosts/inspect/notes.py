"""Say, when one of our tasks ends, what formatting cost the model. A metric can only be a number."""

import logging
from collections import deque
from collections.abc import Mapping

from inspect_ai.hooks import Hooks, TaskEnd, hooks

logger = logging.getLogger(__name__)

# The hook gets a log without samples, so the metric leaves its notes here, under the numbers that they explain.
_recent: deque[tuple[Mapping[str, float], list[str]]] = deque(maxlen=64)


def keep_notes(numbers: Mapping[str, float], notes: list[str]) -> None:
    _recent.appendleft((numbers, notes))


@hooks(name="dualcog_notes", description="Explains gaps between dualcog's official and diagnostic scores.")
class Notes(Hooks):
    async def on_task_end(self, data: TaskEnd) -> None:
        for score in data.log.results.scores if data.log.results else ():
            final = {name: metric.value for name, metric in score.metrics.items()}
            for note in next((notes for numbers, notes in _recent if numbers == final), ()):
                logger.warning(f"{data.log.eval.task}: {note}")
