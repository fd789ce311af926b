"""The built-in models `dualcog/random`, `dualcog/blind`, `dualcog/colour` and `dualcog/salient`."""

from contextvars import ContextVar
from dataclasses import asdict

import anyio
from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, ModelUsage
from inspect_ai.tool import ToolChoice, ToolInfo

from dualcog_tasks.analysis.baselines.models import BASELINES, Guesser
from dualcog_tasks.data.item import Item
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.log_keys import REPLY_KEY
from dualcog_tasks.scorers.reply import Reply

asked: ContextVar[tuple[Evaluation, Item]] = ContextVar("dualcog_asked")
"""The evaluation and item of the current sample. A baseline answers from these, and not from the messages."""


class BaselineAPI(ModelAPI):
    """Inspect's provider for the baselines."""

    def __init__(self, model_name: str) -> None:
        if model_name not in BASELINES:
            known = ", ".join([*BASELINES, "hf/<folder or Hub id>"])
            raise InputError(f"dualcog/{model_name}: no such model; choose from {known}")
        super().__init__(model_name)
        self._guesser = Guesser(model_name)

    def service_model_name(self) -> str:
        return f"dualcog/{self.model_name}"

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        if (found := asked.get(None)) is None:
            raise RuntimeError(f"dualcog/{self.model_name} answers dualcog's tasks only.")
        # Looking at a task's pictures takes a while, which must not freeze Inspect's display.
        text = await anyio.to_thread.run_sync(self._guesser.reply, *found, abandon_on_cancel=True)
        output = ModelOutput.from_content(self.model_name, text)
        output.usage = ModelUsage()  # without it Inspect downloads a tokenizer
        output.metadata = {REPLY_KEY: asdict(Reply(output.completion))}
        return output
