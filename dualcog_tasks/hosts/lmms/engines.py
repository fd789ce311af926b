"""Watch what one of lmms-eval's in-process classes hands to its engine, transformers or vLLM, and gets back."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from unittest.mock import patch

import torch

from dualcog_tasks.hosts.checkpoint import ending_tokens, reply_from_tokens
from dualcog_tasks.hosts.templates import ChatTemplate
from dualcog_tasks.scorers.reply import Reply


@dataclass(slots=True)
class Seen:
    """What the engine gave: each reply under its plain text, and the errors, which some classes swallow."""

    replies: dict[str, Reply] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)


class Input(BaseException):
    """Carries what the engine was about to be given out of a rehearsal: its prompt, digest and argument names.

    It is a BaseException because the model's class would catch an Exception.
    """

    def __init__(self, prompt: str | None, digest: str, names: set[str]) -> None:
        self.prompt, self.digest, self.names = prompt, digest, names


class Engine:
    """The library that runs a model's network. This base class stands for an unknown one, which cannot be watched."""

    kind = "other"
    template: ChatTemplate | None = None
    family = ""
    can_rehearse = False

    @contextmanager
    def watched(self, switches: Mapping[str, Any], *, rehearse: bool = False) -> Iterator[Seen]:
        """Pass `switches` to the chat template inside the block, and collect what the engine returns.

        With `rehearse`, the engine raises `Input` in place of generating.
        """
        yield Seen()


def engine_of(model: Any) -> Engine:
    """The engine inside one of lmms-eval's models: vLLM, transformers or an unknown one."""
    if type(getattr(model, "client", None)).__module__.startswith("vllm."):
        return _Vllm(model.client)
    network = getattr(model, "model", None)
    if isinstance(network, torch.nn.Module) and hasattr(network, "generate") and hasattr(model, "tokenizer"):
        return _Transformers(model)
    return Engine()


class _Transformers(Engine):
    kind, can_rehearse = "template", True

    def __init__(self, model: Any) -> None:
        self._network, self._tokenizer = model.model, model.tokenizer
        self.family = str(getattr(getattr(self._network, "config", None), "model_type", ""))
        processors = (part for part in vars(model).values() if hasattr(part, "image_processor"))
        self._processor = next((part for part in processors if getattr(part, "chat_template", None)), None)
        self.template = ChatTemplate(self._processor) if self._processor else None

    @contextmanager
    def watched(self, switches: Mapping[str, Any], *, rehearse: bool = False) -> Iterator[Seen]:
        seen = Seen()
        generate = self._rehearse if rehearse else partial(self._generate, self._network.generate, seen)
        with ExitStack() as stack:
            stack.enter_context(patch.object(self._network, "generate", generate))
            if processor := self._processor:
                render = partial(processor.apply_chat_template, **switches)
                stack.enter_context(patch.object(processor, "apply_chat_template", render))
                # Padded on the right, the shorter requests of a batch would be continued from their padding.
                stack.enter_context(patch.object(processor.tokenizer, "padding_side", "left"))
            yield seen

    def _rehearse(self, *arguments: Any, **named: Any) -> None:
        """Stand in for `generate`: raise `Input` with the decoded prompt and a digest of all input tensors."""
        digest = hashlib.sha256()
        for tensor in _tensors([*arguments, *named.values()]):
            digest.update(tensor.detach().float().cpu().numpy().tobytes())
        prompts = _prompts(arguments, named)
        prompt = self._tokenizer.decode([token for token in prompts[0] if token >= 0]) if prompts else None
        raise Input(prompt, digest.hexdigest(), set(named))

    def _generate(self, generate: Any, seen: Seen, *arguments: Any, **named: Any) -> Any:
        """Call the real `generate`, and record its replies or its error in `seen`."""
        named.setdefault("do_sample", bool(named.get("temperature")))  # or the checkpoint's own config would decide
        try:
            output = generate(*arguments, **named)
        except Exception as error:
            seen.errors.append(f"{type(error).__name__}: {error}")
            raise
        if isinstance(output, torch.Tensor) and (limit := named.get("max_new_tokens")):
            endings = ending_tokens(self._network, self._tokenizer)
            temperature = named.get("temperature") if named["do_sample"] else 0.0
            rows = output.tolist()
            for prompt, row in zip(_prompts(arguments, named) or [[]] * len(rows), rows, strict=False):
                new = row[len(prompt) :] if row[: len(prompt)] == prompt else row
                text = self._tokenizer.decode(new, skip_special_tokens=True, clean_up_tokenization_spaces=False)
                reply = reply_from_tokens(self._tokenizer, prompt, new, endings, limit)
                seen.replies[text.strip()] = replace(reply, temperature=temperature)
        return output


def _prompts(arguments: tuple[Any, ...], named: dict[str, Any]) -> list[list[int]]:
    """The token ids of each prompt among the arguments of `generate`, or an empty list if there are none."""
    tokens = named.get("input_ids", named.get("inputs", arguments[0] if arguments else None))
    return tokens.tolist() if isinstance(tokens, torch.Tensor) and tokens.ndim == 2 else []


def _tensors(value: Any) -> Iterator[Any]:
    if isinstance(value, torch.Tensor):
        yield value
    elif isinstance(value, list | tuple | Mapping):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from _tensors(inner)


class _Vllm(Engine):
    kind = "in-process"

    def __init__(self, client: Any) -> None:
        self._client = client

    @contextmanager
    def watched(self, switches: Mapping[str, Any], *, rehearse: bool = False) -> Iterator[Seen]:
        seen, chat = Seen(), self._client.chat

        def watched_chat(*, sampling_params: Any, **named: Any) -> Any:
            outputs = chat(sampling_params=sampling_params, chat_template_kwargs=dict(switches), **named)
            sampling = sampling_params[0] if isinstance(sampling_params, list) else sampling_params
            for first in (output.outputs[0] for output in outputs):
                seen.replies[first.text.strip()] = Reply(
                    first.text,
                    truncated=first.finish_reason == "length",
                    reasoned=False,
                    output_tokens=len(first.token_ids),
                    max_tokens=sampling.max_tokens,
                    temperature=sampling.temperature,
                )
            return outputs

        with patch.object(self._client, "chat", watched_chat):
            yield seen
