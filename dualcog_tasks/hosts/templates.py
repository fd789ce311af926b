"""Find out what a checkpoint's chat template can carry, and fit messages to it."""

from functools import cached_property
from typing import Any

from jinja2 import TemplateError

from dualcog_tasks.run.switches import SwitchRow
from dualcog_tasks.scorers.thinking import leaves_thinking_open

Message = dict[str, Any]
"""A role and a content, which is a list of parts as transformers takes them."""

_SWITCHES = ("enable_thinking", "thinking")


def text_part(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text}


def with_system_inline(messages: list[Message]) -> list[Message]:
    """The messages with the system text moved to the start of the user's first message."""
    if len(messages) < 2 or messages[0]["role"] != "system":
        return messages
    system, first, *rest = messages
    text = "".join(part["text"] for part in system["content"])
    return [first | {"content": [text_part(f"{text}\n\n"), *first["content"]]}, *rest]


class ChatTemplate:
    """A checkpoint's chat template. What it supports is found by rendering it, and not from the model's name."""

    def __init__(self, processor: Any) -> None:
        self._processor = processor

    def rows(self) -> list[SwitchRow]:
        """A row with the template's thinking switch, or one that says it always thinks. Otherwise an empty list."""
        question = [{"role": "user", "content": [text_part("A")]}]
        # transformers would take a variable that the template lacks for an argument of the processor.
        for name in (name for name in _SWITCHES if name in str(self._processor.chat_template)):
            if self.render(question, **{name: False}) != self.render(question, **{name: True}):
                off, on = ({"body": {"chat_template_kwargs": {name: value}}} for value in (False, True))
                return [SwitchRow.model_validate({"instant": off, "thinking": on})]
        return [SwitchRow(only="thinking")] * leaves_thinking_open(self.render(question))

    def render(self, messages: list[Message], **switches: Any) -> str:
        """The prompt text that the template makes of the messages."""
        return str(
            self._processor.apply_chat_template(messages, add_generation_prompt=True, tokenize=False, **switches)
        )

    def fit(self, messages: list[Message]) -> list[Message]:
        """Rewrite the messages so that the template loses neither the system text nor which caption is whose."""
        if self._gathers_pictures:
            messages = [message | {"content": _with_numbered_captions(message["content"])} for message in messages]
        return messages if self._keeps_system else with_system_inline(messages)

    @cached_property
    def _keeps_system(self) -> bool:
        """Whether the template renders a system message as its plain text."""
        messages = [{"role": role, "content": [text_part(f"[{role}'s]")]} for role in ("system", "user")]
        try:
            rendered = self.render(messages)
        except (TemplateError, TypeError):  # it has no such role, or wants a plain text there
            return False
        return "[system's]" in rendered and "'type'" not in rendered

    @cached_property
    def _gathers_pictures(self) -> bool:
        """Whether the template puts all pictures first, as LLaVA's do, which parts each frame from its time."""
        parts = [text_part("A"), {"type": "image"}]
        return len({self.render([{"role": "user", "content": content}]) for content in (parts, parts[::-1])}) == 1


def _with_numbered_captions(parts: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """The parts with each caption numbered by its picture, as in "Image 3: Video frame at 1.0 s."."""
    numbered, pictures = [], 0
    for part, following in zip(parts, [*parts[1:], {}], strict=True):
        pictures += part["type"] == "image"
        if following.get("type") == "image" and part.get("text", "").endswith(":"):
            part = text_part(f"\nImage {pictures + 1}: {part['text'].removesuffix(':')}.\n")
        numbered.append(part)
    return numbered
