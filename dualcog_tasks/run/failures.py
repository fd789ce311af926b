"""Recognise requests that would fail again if retried, suggest a fix, and tell when a whole run should stop."""

import re
from collections import Counter
from dataclasses import dataclass, field

from dualcog_tasks.scorers.reply import Reply

TRIAL_REQUESTS = 8
"""A task stops when this many of its requests have been refused, and none has been answered."""
IN_PROCESS, TOO_LONG = "in process: ", "the context is too short: "
"""Prefixes of the errors that have no HTTP status, but that a retry would meet again."""

# An error that a retry would meet again, such as "Error code: 400". Time-outs and rate limits are not among them.
_REFUSED = re.compile(
    rf"(?:Error code: |ClientError: |status.?code\W+|Status )4(?!08|09|29|99)\d\d\b|{IN_PROCESS}|{TOO_LONG}"
    r"|BadRequestError|AuthenticationError|PermissionDeniedError|INVALID_ARGUMENT|UNAUTHENTICATED"
    r"|ValidationException|AccessDeniedException|UnrecognizedClientException|exceeded your current quota"
)
_FILTERED = re.compile(r"content.?(?:filter|policy)|data.?inspection", re.IGNORECASE)
_ACCESS = re.compile(r"\b40[123]\b|api.?key|unauth|authenticat|permission|denied|credential|quota", re.IGNORECASE)
# An error about the number of pictures: "At most 4 image(s) may be provided".
_PICTURES = re.compile(
    r"(?:too many|at most|maximum|more than|exceed|limit|up to|only)[^.]{0,50}(?:image|picture)"
    r"|(?:image|picture)[^.]{0,60}(?:exceed|limit|at most|maximum|too many)",
    re.IGNORECASE,
)
# An error about the request's size: "maximum context length", "413", "out of memory".
_LENGTH = re.compile(
    r"context|too (?:long|large|big)|(?:model|input|prompt|data|string) length|\b413\b|out of memory", re.IGNORECASE
)
_SWITCHES = "give the right switch in a file, with the option `switches`"
# Advice by a pattern for the error. The first match counts.
_OTHER_REMEDIES = {
    r"temperature": "The model takes no such temperature. Set the one that it names, with --temperature (Inspect) or "
    "--gen_kwargs temperature= (lmms-eval).",
    r"think|reason|effort|chat_template|continue_final|add_generation": "The server refuses the mode's switch. "
    f"Try the other mode, or {_SWITCHES}.",
    r"max_\w*tokens": "The server refuses the token limit. Lower it with --max-tokens (Inspect) or "
    "--gen_kwargs max_new_tokens=N (lmms-eval).",
    r"\b404\b|not.?found|does not exist": "Check the model's name and the server's address.",
    r"image|vision|multi.?modal": "The model may take no pictures. Choose one that does.",
}
_OTHERWISE = f"Mend what the message names. If that is a field which dualcog added, {_SWITCHES}."
_LMMS_ERRORS = ("[LMMS_EVAL_REQUEST_FAILED", "[LMMS_EVAL_BUDGET_EXCEEDED]", "[SAFETY_BLOCKED", "[GENERATION_FAILED")
_FEW_FRAMES = 8


class RequestFailed(RuntimeError):
    """The provider gave no reply that could be scored."""


def reply_from_text(text: str) -> Reply:
    """A model's text as a reply, or a failed request if it is an error that lmms-eval wrote in its place."""
    return Reply(None, error=text) if text.lstrip().startswith(_LMMS_ERRORS) else Reply(text)


def is_refusal(error: str | None) -> bool:
    """Whether the same request would fail again. A content filter judges one item, so it does not count."""
    return bool(error and _REFUSED.search(error) and not _FILTERED.search(error))


def remedy(error: str, frames: int | None) -> str:
    """Advice on what to change after a refusal. `frames` is the run's option, or None where it has no bearing."""
    if _is_about_access(error):
        return "Check the API key, and that its account may use this model."
    if re.search(r"video|mp4", error, re.IGNORECASE) and frames is None:
        return f"Send frames in place of the clip: {_option('video', 'frames')}."
    is_count = bool(_PICTURES.search(error)) and not _LENGTH.search(error)
    if not is_count and not _LENGTH.search(error):
        return next((text for cause, text in _OTHER_REMEDIES.items() if re.search(cause, error, re.I)), _OTHERWISE)
    if IN_PROCESS in error:
        room = "or make the pictures smaller with a `processor.` argument. If memory is short, lower `batch_size`"
    elif is_count:
        room = "or raise the server's limit (vLLM: --limit-mm-per-prompt)"
    else:
        room = "or raise the server's context (vLLM: --max-model-len; Ollama: OLLAMA_CONTEXT_LENGTH)"
    if not frames or frames == 1:
        return f"This task cannot do with fewer pictures. Choose another model, {room}."
    # The reference picture counts towards a limit, too.
    limits = [int(n) - 1 for n in re.findall(r"(?<![\w.\[])\d+(?![\w\]]|\.\d)", error) if is_count and int(n) > 1]
    return f"Send fewer pictures with {_option('frames', min(_FEW_FRAMES, frames // 2, *limits))}, {room}."


def _is_about_access(error: str) -> bool:
    return bool(_ACCESS.search(error)) and IN_PROCESS not in error


def _option(name: str, value: object) -> str:
    return f"{name}={value} (-T {name}={value} in Inspect, DUALCOG_{name.upper()}={value} in lmms-eval)"


def commonest(errors: list[str]) -> str:
    """The most frequent of the errors, on one line and cut to 400 characters."""
    return " ".join(Counter(errors).most_common(1)[0][0].split())[:400]


@dataclass(slots=True)
class Trial:
    """The outcomes of a task's first requests, which show whether the rest are worth sending."""

    frames: int | None = None
    passed: bool = False
    refusals: list[str] = field(default_factory=list)

    def note(self, error: str | None) -> None:
        """Record the outcome of one request: its error, or None if it was answered."""
        self.passed |= error is None
        if error and not self.passed and is_refusal(error):
            self.refusals.append(error)

    @property
    def is_hopeless(self) -> bool:
        """Whether `TRIAL_REQUESTS` requests were refused, and none was answered."""
        return not self.passed and len(self.refusals) >= TRIAL_REQUESTS

    @property
    def holds_for_all_tasks(self) -> bool:
        """Whether other tasks would be refused too.

        They have the same key, request fields and model, but may send fewer pictures.
        """
        error = commonest(self.refusals)
        return _is_about_access(error) or not re.search(f"{_LENGTH.pattern}|image|picture|video|mp4", error, re.I)

    def verdict(self) -> str:
        """The message that says why the task stopped, and what to change."""
        error = commonest(self.refusals)
        return f"stopped with no score, as the first {len(self.refusals)} requests were refused: {error}\n" + remedy(
            error, self.frames
        )
