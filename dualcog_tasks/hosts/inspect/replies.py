"""Find the reply to score: the sample's final output, as the server sent it unless a solver has changed it."""

import zlib
from dataclasses import asdict, replace

from inspect_ai.model import ModelOutput
from inspect_ai.solver import TaskState

from dualcog_tasks.run.log_keys import REPLY_KEY, REQUEST_KEY
from dualcog_tasks.run.observations import as_sent
from dualcog_tasks.scorers.reply import Reply

# A checksum of an output's text, taken when the model answers or a call fails. It shows if a solver changes it later.
_CHECKSUM_KEY = "dualcog_completion"


def _checksum(output: ModelOutput) -> int:
    return zlib.crc32(output.completion.encode(errors="replace"))


def reply_of(output: ModelOutput) -> Reply:
    """An Inspect output as a `Reply`, with its latency and tokens. If a solver edited the text, the edit counts."""
    metadata, usage = output.metadata or {}, output.usage
    if REPLY_KEY in metadata:
        reply = Reply(**metadata[REPLY_KEY])
    else:  # a solver made this output
        reply = Reply(output.completion, truncated=bool(output.choices) and output.stop_reason == "max_tokens")
    if reply.text is not None and metadata.get(_CHECKSUM_KEY, _checksum(output)) != _checksum(output):
        reply = replace(reply, text=output.completion, from_reasoning=False)
    cached = (usage.input_tokens_cache_read or 0) + (usage.input_tokens_cache_write or 0) if usage else 0
    return replace(
        reply,
        latency_s=reply.latency_s or output.time,
        input_tokens=usage.input_tokens + cached if usage else None,
        output_tokens=usage.output_tokens if usage else None,
    )


def note_answer(state: TaskState, output: ModelOutput) -> None:
    """Record that a call was answered: keep its checksum and limits, and forget any earlier failure."""
    output.metadata = (output.metadata or {}) | {_CHECKSUM_KEY: _checksum(output)}
    state.metadata[REQUEST_KEY] |= as_sent([reply_of(output)])
    for key in (REPLY_KEY, _CHECKSUM_KEY):
        state.metadata.pop(key, None)


def note_failure(state: TaskState, error: str) -> None:
    """Record a failed call as the sample's reply. It stands unless the sample's output changes afterwards."""
    state.metadata |= {REPLY_KEY: asdict(Reply(None, error=error)), _CHECKSUM_KEY: _checksum(state.output)}


def final_reply(state: TaskState) -> Reply:
    """The reply to score, which is also stored in the sample's metadata for the log.

    A failed call counts as a failure, unless the solver went on to another output.
    """
    output = state.output
    if REPLY_KEY in state.metadata and state.metadata.pop(_CHECKSUM_KEY, _checksum(output)) == _checksum(output):
        return Reply(**state.metadata[REPLY_KEY])
    if not output.completion and not output.choices:  # the log has the limit or the error that came first
        return Reply(None)
    reply = reply_of(output)
    state.metadata[REPLY_KEY] = asdict(reply)
    return reply
