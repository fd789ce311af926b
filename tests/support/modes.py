"""What each mode must put in the request to an OpenAI-compatible server: (model, instant, thinking)."""

TEMPLATE = [{"chat_template_kwargs": {"enable_thinking": on}} for on in (False, True)]
GATEWAY = [{"reasoning": {"enabled": False}}, {"reasoning": {"enabled": True, "effort": "low"}}]
COMPATIBLE = [
    ("Qwen/Qwen3.5-9B", *TEMPLATE),
    ("SpaceOm", *TEMPLATE),
    ("qwen3.5-plus", {"enable_thinking": False}, {"enable_thinking": True, "thinking_budget": 4000}),
    ("kimi-k2.5", *({"chat_template_kwargs": {"thinking": on}} for on in (False, True))),
    ("OpenGVLab/InternVL3_5-8B", {"continue_final_message": True, "add_generation_prompt": False}, {}),
    ("intern-s1-mini", *TEMPLATE),
    ("glm-4.6v", *TEMPLATE),
    ("google/gemma-4-12B-it", *TEMPLATE),
    ("claude-sonnet-4-6", *GATEWAY),
    ("x-ai/grok-4.1-fast", *GATEWAY),
    ("gpt-5.4", {"reasoning_effort": "none"}, {"reasoning_effort": "low"}),
]
_ORDINARY = {"model", "messages", "max_tokens", "max_completion_tokens", "temperature", "response_format"}


def switches_in(body):
    return {key: value for key, value in body.items() if key not in _ORDINARY}


def token_limit(body):
    return body.get("max_tokens") or body["max_completion_tokens"]
