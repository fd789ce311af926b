"""What Inspect's providers can do."""

from inspect_ai.model import GenerateConfig, Model, ModelName

from dualcog_tasks.errors import InputError
from dualcog_tasks.modes import Route, route_of_url

_ROUTES: dict[str, Route] = {
    "anthropic": "vendor",
    "bedrock": "vendor",
    "google": "vendor",
    "ollama": "ollama",
    "openrouter": "openrouter",
    "sglang": "compatible",
    "vllm": "compatible",
}
_WITHOUT_VIDEO = {"anthropic", "azureai", "bedrock", "grok", "groq", "hf", "mistral", "ollama"}


def served_name(model: Model) -> str:
    """The model's name without the provider's and the service's, as lmms-eval would have it."""
    name = getattr(model.api, "service_model_name", None)
    return str(name()) if name else model.name


def speaks_chat_protocol(api: object, config: GenerateConfig) -> bool:
    """True if the provider sends OpenAI chat completions, and not through the Responses API."""
    uses_responses = getattr(api, "uses_responses_api", None)
    # vLLM's provider sets its fields only when it first reaches its server.
    return uses_responses is not None and not (hasattr(api, "responses_api") and uses_responses([], config))


def route(model: Model, config: GenerateConfig) -> Route:
    provider = ModelName(model).api
    if provider == "openai-api" or (provider == "openai" and speaks_chat_protocol(model.api, config)):
        return route_of_url(str(model.api.client.base_url))  # type: ignore[attr-defined]
    return "vendor" if provider == "openai" else _ROUTES.get(provider, "other")


def check_takes_video(model: Model) -> None:
    # The Responses API accepts an MP4 as a plain file, which is not the same as watching it.
    through_responses = hasattr(model.api, "uses_responses_api") and not speaks_chat_protocol(model.api, model.config)
    to_openai = ModelName(model).api == "openai" and route(model, model.config) == "vendor"
    if ModelName(model).api in _WITHOUT_VIDEO or through_responses or to_openai:
        raise InputError(
            f"video=native: {model} takes no video. Use video=frames, or reach a compatible server as openai-api/..."
        )
