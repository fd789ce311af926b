"""Find out which server an Inspect model is reached through, and what that can take."""

import os

from inspect_ai.model import GenerateConfig, Model, ModelName

from dualcog_tasks.hosts.inspect.checkpoint import CheckpointAPI
from dualcog_tasks.run.servers import Server

_KINDS = {name: name for name in ("anthropic", "bedrock", "google", "moonshot", "ollama", "openai", "openrouter")}
_KINDS |= {"dualcog": "built-in", "grok": "xai", "sglang": "compatible", "vllm": "compatible"}
_WITHOUT_VIDEO = {"azureai", "groq", "hf", "mistral"}  # Inspect's code for them has no way to send it


def served_name(model: Model) -> str:
    """The model's name without the provider's and the service's, as lmms-eval would have it."""
    return model.api.service_model_name()


def speaks_chat_protocol(api: object, config: GenerateConfig) -> bool:
    """True if the provider sends OpenAI chat completions, and not through the Responses API."""
    uses_responses = getattr(api, "uses_responses_api", None)
    # vLLM's provider sets its fields only when it first reaches its server.
    return uses_responses is not None and not (hasattr(api, "responses_api") and uses_responses([], config))


def server_of(model: Model, config: GenerateConfig) -> Server:
    """The server behind a model, which decides its thinking switch and whether it takes video."""
    provider = ModelName(model).api
    if isinstance(model.api, CheckpointAPI):
        return Server("template")
    if provider == "openai-api" or (provider == "openai" and speaks_chat_protocol(model.api, config)):
        service = model.name.partition("/")[0] if provider == "openai-api" else ""
        return Server.at(str(model.api.client.base_url), service)  # type: ignore[attr-defined]
    url = model.api.base_url
    if provider in ("vllm", "sglang"):  # a server that Inspect starts has another port each time
        url = model.explicit_base_url or os.environ.get(f"{provider.upper()}_BASE_URL")
    return Server(_KINDS.get(provider, "other"), url or "", provider)


def check_model(model: Model, *, native_video: bool = False) -> None:
    """Refuse a checkpoint that does not load, and a model that cannot be sent a clip."""
    if native_video:
        # The Responses API accepts an MP4 as a plain file, which is not the same as watching it.
        as_file = hasattr(model.api, "uses_responses_api") and not speaks_chat_protocol(model.api, model.config)
        can_send = not (ModelName(model).api in _WITHOUT_VIDEO or as_file or isinstance(model.api, CheckpointAPI))
        server_of(model, model.config).check_takes_video(str(model), can_send=can_send)
    if isinstance(model.api, CheckpointAPI):
        model.api.load()
