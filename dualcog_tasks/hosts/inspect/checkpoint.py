"""The model `dualcog/hf/<folder or Hub id>`."""

from dataclasses import asdict, dataclass
from typing import Any

import anyio
import pybase64
from inspect_ai.model import ChatMessage, Content, GenerateConfig, ModelAPI, ModelOutput, ModelUsage
from inspect_ai.tool import ToolChoice, ToolInfo

from dualcog_tasks.errors import require_hf
from dualcog_tasks.hosts.checkpoint import Checkpoint, Sampling
from dualcog_tasks.hosts.templates import Message, text_part
from dualcog_tasks.run import modes
from dualcog_tasks.run.failures import IN_PROCESS, RequestFailed
from dualcog_tasks.run.log_keys import REPLY_KEY
from dualcog_tasks.run.messages import File
from dualcog_tasks.scorers.reply import Reply

PREFIX = "hf/"
_UNSUPPORTED = (
    *("best_of", "frequency_penalty", "logit_bias", "num_choices", "presence_penalty"),
    *("reasoning_effort", "reasoning_tokens", "response_schema"),
)
_GATHERING_S = 0.1  # for the other samples to join a batch


@dataclass(eq=False, slots=True)
class _Job:
    """One request that waits for its batch. `reply` is set when the batch has run."""

    messages: list[Message]
    sampling: Sampling
    reply: Reply | None = None

    def goes_with(self, other: "_Job") -> bool:
        """Whether both can run in one batch: they sample alike, and both or neither have a prefill."""
        return (self.sampling, self.messages[-1]["role"]) == (other.sampling, other.messages[-1]["role"])


class CheckpointAPI(ModelAPI):
    """Inspect's provider for a local checkpoint. It gathers concurrent requests into batches."""

    def __init__(self, model_name: str, arguments: dict[str, Any]) -> None:
        require_hf(f"dualcog/{model_name}")
        super().__init__(model_name)
        self._arguments = arguments
        self._checkpoint: Checkpoint | None = None
        self._waiting: list[_Job] = []
        self._turn = anyio.Lock()

    def load(self) -> Checkpoint:
        """The checkpoint, loaded at first use, because `inspect score` also creates a log's model but never runs it."""
        self._checkpoint = self._checkpoint or Checkpoint(self.service_model_name(), self._arguments)
        return self._checkpoint

    def service_model_name(self) -> str:
        return self.model_name.removeprefix(PREFIX)

    def max_connections(self) -> int:
        return int(self.load().batch_size)

    def connection_key(self) -> str:
        return f"{self.model_name}:{self._arguments}"

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        if tools:
            raise RequestFailed(f"{IN_PROCESS}dualcog/hf calls no tools; serve the model, with vLLM for example")
        messages = [{"role": message.role, "content": list(map(_part, message.content_list))} for message in input]
        reply = await self._answer(_Job(messages, _sampling(config)))
        if reply.text is None:
            raise RequestFailed(reply.error)
        output = ModelOutput.from_content(self.model_name, reply.text, "max_tokens" if reply.truncated else "stop")
        taken, given = reply.input_tokens or 0, reply.output_tokens or 0
        output.usage = ModelUsage(input_tokens=taken, output_tokens=given, total_tokens=taken + given)
        output.metadata = {REPLY_KEY: asdict(reply)}
        return output

    async def _answer(self, job: _Job) -> Reply:
        """Wait for the job's reply. The job that holds the lock runs one batch, for itself and others that wait."""
        checkpoint = self.load()

        def run(batch: list[_Job]) -> None:
            for member, reply in zip(batch, checkpoint.replies([j.messages for j in batch], job.sampling), strict=True):
                member.reply = reply

        self._waiting.append(job)
        try:
            async with self._turn:
                while job.reply is None:
                    await anyio.sleep(_GATHERING_S * (checkpoint.batch_size > 1))
                    others = [j for j in self._waiting if j is not job and j.reply is None and j.goes_with(job)]
                    await anyio.to_thread.run_sync(run, [job, *others][: checkpoint.batch_size])
                return job.reply
        finally:
            self._waiting.remove(job)


def _part(content: Content) -> dict[str, Any]:
    """One part of an Inspect message in the form that transformers takes."""
    if content.type == "image":
        picture = File("image/jpeg", pybase64.b64decode(content.image.partition(",")[2])).picture()
        return {"type": "image", "image": picture}
    if content.type in ("text", "reasoning"):  # as chat templates do, earlier thinking is left out
        return text_part(content.text if content.type == "text" else "")
    raise RequestFailed(f"{IN_PROCESS}dualcog/hf takes texts and pictures, and no {content.type}")


def _sampling(config: GenerateConfig) -> Sampling:
    """Inspect's generation config as `Sampling`. It raises `RequestFailed` for a setting that would be ignored."""
    body = dict(config.extra_body or {})
    template, penalty = body.pop("chat_template_kwargs", {}), body.pop("repetition_penalty", None)
    if ignored := [*body, *(name for name in _UNSUPPORTED if getattr(config, name))]:
        raise RequestFailed(f"{IN_PROCESS}dualcog/hf cannot honour {ignored[0]}; leave it out")
    return Sampling(
        config.max_tokens or modes.MAX_TOKENS["instant"],
        config.temperature or modes.TEMPERATURE,
        config.top_p,
        config.top_k,
        penalty,
        config.seed,
        tuple(config.stop_seqs or ()),
        template,
    )
