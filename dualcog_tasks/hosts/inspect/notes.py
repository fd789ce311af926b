"""Say, when one of our tasks ends, what formatting cost the model. A metric can only be a number."""

import logging

from inspect_ai.hooks import Hooks, TaskEnd, hooks

from dualcog_tasks.hosts.inspect.scorer import summary_of

logger = logging.getLogger(__name__)


@hooks(name="dualcog_notes", description="Explains gaps between dualcog's official and diagnostic scores.")
class Notes(Hooks):
    async def on_task_end(self, data: TaskEnd) -> None:
        settings = (data.log.eval.metadata or {}).get("dualcog")
        scores = [s.scores["dualcog"] for s in data.log.samples or () if s.scores and "dualcog" in s.scores]
        if settings and scores:
            for note in summary_of(scores)["notes"]:
                logger.warning(f"{settings['task']}: {note}")
