"""Convert our scores into Inspect's scores and metrics."""

import json
from dataclasses import replace

from inspect_ai.scorer import SampleScore, Score, Target
from inspect_ai.solver import TaskState

from dualcog_tasks.datasets.rows import item_from_row
from dualcog_tasks.hosts.inspect.notes import keep_notes
from dualcog_tasks.hosts.inspect.replies import final_reply
from dualcog_tasks.run.log_keys import ITEM_KEY, REPLY_KEY, REQUEST_KEY, request_in
from dualcog_tasks.run.observations import as_happened, request_notes
from dualcog_tasks.run.scoring import ItemScore, score_reply
from dualcog_tasks.run.summary import flatten, summarize
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.tasks import TASKS


def sample_score(state: TaskState, target: Target, box_format: str) -> Score:
    """Score a sample's final reply. The item is rebuilt from the sample's metadata, so no data is needed."""
    row = state.metadata[ITEM_KEY]
    item = item_from_row(row | {"answer": target.text})
    item = replace(item, rotation=row["rotation"], question=replace(item.question, open_ended=row["open_ended"]))
    request = state.metadata.get(REQUEST_KEY, {})
    reply = final_reply(state)
    scored = score_reply(item=item, reply=reply, model=request.get("model", ""), box_format=box_format)
    headline = TASKS[item.task].headline
    readings = {headline: scored.official, f"diagnostic_{headline}": scored.diagnostic}
    value = {name: reading.metrics[headline] or 0.0 for name, reading in readings.items() if reading}
    return Score(
        value=value | {"grounded": scored.grounded},
        answer=json.dumps((scored.official or scored.diagnostic).answer),
        explanation=", ".join([scored.status, *scored.diagnostic.repairs, *scored.diagnostic.abstentions]),
        metadata=scored.to_json(),
    )


def task_metrics(scores: list[SampleScore]) -> dict[str, float]:
    """All of a task's numbers, from its samples' scores. The notes on them are kept for `NotesHook`."""
    if not scores:
        return {}
    records = [score.score.metadata or {} for score in scores]
    summary = summarize(records[0]["task"], [ItemScore.from_json(record) for record in records])
    numbers = {name: value for name, value in flatten(summary).items() if value is not None}
    kept = [score.sample_metadata or {} for score in scores]
    replies = [Reply(**metadata[REPLY_KEY]) for metadata in kept if REPLY_KEY in metadata]
    settings = as_happened(request_in(kept), replies)
    numbers["mode_applied"] = settings.get("mode_applied", False)
    keep_notes(numbers, summary["notes"], [settings.get("mode_note"), *request_notes(settings, replies)])
    return numbers
