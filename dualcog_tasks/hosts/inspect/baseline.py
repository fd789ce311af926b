"""The built-in models `dualcog/random` and `dualcog/blind`."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from inspect_ai._util.error import PrerequisiteError
from inspect_ai.model import ChatMessage, GenerateConfig, ModelAPI, ModelOutput, ModelUsage
from inspect_ai.tool import ToolChoice, ToolInfo

from dualcog_tasks.analysis.blind.baselines import BASELINES, baseline_replies
from dualcog_tasks.data.item import Item
from dualcog_tasks.evaluation import Evaluation

_asked: ContextVar[tuple[Evaluation, Item]] = ContextVar("dualcog_asked")


@contextmanager
def answering(evaluation: Evaluation, item: Item) -> Iterator[None]:
    token = _asked.set((evaluation, item))
    try:
        yield
    finally:
        _asked.reset(token)


class BaselineAPI(ModelAPI):
    def __init__(self, model_name: str, base_url: str | None = None, api_key: str | None = None, **_: Any) -> None:
        if model_name not in BASELINES:
            raise PrerequisiteError(f"dualcog/{model_name}: no such model; choose from {', '.join(BASELINES)}")
        super().__init__(model_name, base_url, api_key)
        self._replies: dict[Evaluation, dict[str, str]] = {}

    def service_model_name(self) -> str:
        return f"dualcog/{self.model_name}"

    async def generate(
        self, input: list[ChatMessage], tools: list[ToolInfo], tool_choice: ToolChoice, config: GenerateConfig
    ) -> ModelOutput:
        if (asked := _asked.get(None)) is None:
            raise RuntimeError(f"dualcog/{self.model_name} answers dualcog's tasks only.")
        evaluation, item = asked
        if evaluation not in self._replies:
            self._replies[evaluation] = baseline_replies(self.model_name, evaluation.items)
        output = ModelOutput.from_content(self.model_name, self._replies[evaluation][item.id])
        output.usage = ModelUsage()  # without it Inspect downloads a tokenizer
        return output
