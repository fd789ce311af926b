"""Run a Hugging Face transformers checkpoint in this process, for both hosts, and so for the demo and missions."""

import hashlib
import json
import re
import time
import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dualcog_tasks.errors import InputError, naming_errors, require_hf
from dualcog_tasks.hosts.templates import ChatTemplate, Message
from dualcog_tasks.run.failures import IN_PROCESS, TOO_LONG
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.scorers.thinking import THINKING_MARK, leaves_thinking_open

_ARGUMENTS = ("adapter", "batch_size", "device", "dtype", "revision", "trust_remote_code")
# The special tokens that mark thinking, such as <think>. They are kept when a reply is decoded.
_MARKS_THINKING = re.compile(r"think|thought|channel", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Sampling:
    """The generation settings of a batch. None leaves one to the checkpoint's own config, as servers do."""

    max_tokens: int
    temperature: float
    top_p: float | None = None
    top_k: int | None = None
    repetition_penalty: float | None = None
    seed: int | None = None
    stop: tuple[str, ...] = ()
    template: Mapping[str, Any] = field(default_factory=dict)  # variables of the chat template


class Checkpoint:
    """A loaded vision-language model with its processor. `weights` is a digest that identifies its weights."""

    def __init__(self, source: str, arguments: Mapping[str, Any]) -> None:
        """Load `source`, a folder or a Hub id, or raise InputError. docs/checkpoints.md lists the `arguments`."""
        require_hf(f"Running {source} in process")
        from transformers import AutoModelForImageTextToText, AutoProcessor

        own, of_model, of_processor = _sorted_arguments(arguments)
        self.name, self.batch_size = source, own["batch_size"]
        source = _located(source)
        hub = {"revision": own.get("revision"), "trust_remote_code": own.get("trust_remote_code", False)}
        with naming_errors(f"{self.name}: cannot be loaded"):
            self._processor = AutoProcessor.from_pretrained(source, **hub, **of_processor)
            if not hasattr(self._processor, "tokenizer") or not self._processor.chat_template:
                raise ValueError("it has no processor with a chat template, so it is no image-text-to-text chat model")
            self._model, found = AutoModelForImageTextToText.from_pretrained(
                source,
                dtype=own.get("dtype", "auto"),
                device_map=own.get("device", "auto"),
                output_loading_info=True,
                **hub,
                **of_model,
            )
            if missing := sorted(found["missing_keys"]):  # transformers would fill them at random, and go on
                raise ValueError(f"its files lack {len(missing)} of the model's weights, such as {missing[0]}")
        _check_known(self._processor, of_processor)
        if adapter := own.get("adapter"):
            with naming_errors(f"adapter={adapter}: cannot be loaded"):
                self._model = _with_adapter(self._model, _located(str(adapter)))
        self.template, self.family = ChatTemplate(self._processor), str(self._model.config.model_type)
        self.weights = _fingerprint(self._model)
        tokenizer = self._processor.tokenizer
        tokenizer.padding_side, tokenizer.pad_token = "left", tokenizer.pad_token or tokenizer.eos_token

    def replies(self, conversations: Sequence[list[Message]], sampling: Sampling) -> list[Reply]:
        """Generate a reply to each conversation, in one batch. An error gives failed replies, and is not raised.

        If the conversations end with the assistant's message, that message is continued.
        """
        try:
            return self._replies(conversations, sampling)
        except Exception as error:  # torch, transformers and each template have their own
            return [Reply(None, error=f"{IN_PROCESS}{type(error).__name__}: {error}")] * len(conversations)

    def _replies(self, conversations: Sequence[list[Message]], sampling: Sampling) -> list[Reply]:
        import torch

        began, is_prefilled = time.monotonic(), conversations[0][-1]["role"] == "assistant"
        inputs = self._processor.apply_chat_template(
            [self.template.fit(messages) for messages in conversations],
            add_generation_prompt=not is_prefilled,
            continue_final_message=is_prefilled,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True},
            **sampling.template,
        )
        length, config = inputs["input_ids"].shape[1], self._model.config
        if length >= (context := getattr(config.get_text_config(), "max_position_embeddings", None) or length + 1):
            if len(conversations) > 1:  # the others may fit
                return [self.replies([messages], sampling)[0] for messages in conversations]
            return [Reply(None, error=f"{IN_PROCESS}{TOO_LONG}it holds {context} tokens, and the request has {length}")]
        if sampling.seed is not None:
            torch.manual_seed(sampling.seed)
        output = self._model.generate(**inputs.to(self._model.device, self._model.dtype), **self._settings(sampling))
        endings = ending_tokens(self._model, self._processor.tokenizer)
        return [
            replace(
                reply_from_tokens(self._processor.tokenizer, prompt, new, endings, sampling.max_tokens),
                input_tokens=sum(mask),
                temperature=sampling.temperature,
                latency_s=time.monotonic() - began,
            )
            for prompt, mask, new in zip(
                inputs["input_ids"].tolist(),
                inputs["attention_mask"].tolist(),
                output[:, 0 if config.is_encoder_decoder else length :].tolist(),
                strict=True,
            )
        ]

    def _settings(self, sampling: Sampling) -> dict[str, Any]:
        """The keyword arguments for transformers' `generate`."""
        tokenizer = self._processor.tokenizer
        settings = {
            "max_new_tokens": sampling.max_tokens,
            "do_sample": sampling.temperature > 0,
            "repetition_penalty": sampling.repetition_penalty,
            "use_cache": True,  # a checkpoint from training often has it off
            "pad_token_id": tokenizer.pad_token_id,
            "eos_token_id": sorted(ending_tokens(self._model, tokenizer)),
        }
        if sampling.temperature > 0:
            settings |= {"temperature": sampling.temperature, "top_p": sampling.top_p, "top_k": sampling.top_k}
        if sampling.stop:
            settings |= {"stop_strings": list(sampling.stop), "tokenizer": tokenizer}
        return {name: value for name, value in settings.items() if value is not None}


def ending_tokens(model: Any, tokenizer: Any) -> set[int]:
    """The tokens that end a reply. Checkpoints name them in either of two places."""
    configured = model.generation_config.eos_token_id
    return {*(configured if isinstance(configured, list) else [configured]), tokenizer.eos_token_id} - {None}


def reply_from_tokens(
    tokenizer: Any, prompt: Sequence[int], new: Sequence[int], endings: Collection[int], max_tokens: int
) -> Reply:
    """Decode one row of a batch into a reply, as a server would send it: with its thinking and thinking tags."""
    end = next((n for n, token in enumerate(new) if token in endings or token == tokenizer.pad_token_id), None)
    specials = {number: token.content for number, token in tokenizer.added_tokens_decoder.items() if token.special}
    kept = [token for token in new[:end] if token not in specials or _MARKS_THINKING.search(specials[token])]
    text = tokenizer.decode(kept, clean_up_tokenization_spaces=False)
    truncated = end is None and len(new) >= max_tokens
    opened = leaves_thinking_open(tokenizer.decode([token for token in prompt[-8:] if token >= 0]))
    is_thought = opened and truncated and not THINKING_MARK.search(text)
    return Reply(
        text,
        truncated=truncated,
        from_reasoning=is_thought,
        reasoned=is_thought,
        output_tokens=len(new) if end is None else end + 1,
        max_tokens=max_tokens,
    )


def _sorted_arguments(arguments: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """Check the model arguments, and split them into our own, those of `model.*` and those of `processor.*`."""
    groups: dict[str, dict[str, Any]] = {"": {"batch_size": 1}, "model": {}, "processor": {}}
    for name, value in arguments.items():
        group, _, key = name.rpartition(".")
        if group not in groups or (not group and key not in _ARGUMENTS):
            known = ", ".join(_ARGUMENTS)
            raise InputError(f"{name}: unknown model argument; they are {known}, model.<name> and processor.<name>")
        if group and isinstance(value, str) and value.startswith("{"):  # lmms-eval leaves JSON as text
            with naming_errors(f"{name}: cannot be loaded"):
                value = json.loads(value)
        if value is not None:
            groups[group][key] = value
    own = groups[""]
    if not str(own["batch_size"]).isdecimal() or int(own["batch_size"]) < 1:
        raise InputError(f"batch_size={own['batch_size']}: must be a whole number of 1 or more")
    return own | {"batch_size": int(own["batch_size"])}, groups["model"], groups["processor"]


def _check_known(processor: Any, arguments: Collection[str]) -> None:
    """Refuse a `processor.*` argument that the processor does not have, which transformers would ignore."""
    pictures = getattr(processor, "image_processor", None)
    accepted = getattr(getattr(pictures, "valid_kwargs", None), "__annotations__", ())
    for name in arguments:
        if name not in accepted and not any(hasattr(part, name) for part in (processor, pictures, processor.tokenizer)):
            raise InputError(f"processor.{name}: {type(processor).__name__} has no such setting")


def _located(source: str) -> str:
    """A folder's full path, or a Hub id as it is."""
    path = Path(source).expanduser()
    if path.is_dir():
        return str(path.absolute())
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", source):
        raise InputError(f"{source}: no such folder, and not the id of a model on the Hub")
    return source


def _with_adapter(model: Any, adapter: str) -> Any:
    """The model with a PEFT adapter, such as a LoRA, loaded onto it."""
    from peft import PeftModel

    with warnings.catch_warnings():
        # PEFT only warns of an adapter whose weights fit no layer, and the base model would then be scored.
        warnings.filterwarnings("error", message=".*missing adapter keys")
        return PeftModel.from_pretrained(model, adapter).eval()


def _fingerprint(model: Any) -> str:
    """A digest of a few values of every tensor, which tells two checkpoints that were saved under one name apart."""
    digest = hashlib.sha256()
    for tensor in model.parameters():
        if not tensor.is_meta:
            values = tensor.detach().reshape(-1)
            digest.update(repr(values[:: max(1, len(values) // 64)].tolist()).encode())
    return digest.hexdigest()[:12]
