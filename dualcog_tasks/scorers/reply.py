"""What a model sent back, and what a reader made of it."""

from dataclasses import dataclass, field

from dualcog_tasks._io.limits import MAX_REPLY_CHARS
from dualcog_tasks.data.answer import Answer


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's reply to one request. `text` is the content as the server sent it, or None if the request failed."""

    text: str | None
    error: str | None = None
    truncated: bool = False  # the token limit ended it
    from_reasoning: bool = False  # no answer came, so `text` is the model's reasoning
    latency_s: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    reasoned: bool | None = None  # the host reported reasoning, in a field or as tokens; None if nobody looked
    max_tokens: int | None = None  # this and the temperature are as sent; both are None if nobody saw the request
    temperature: float | None = None
    pixels: int | None = None  # of all the pictures sent to a server

    def __post_init__(self) -> None:
        # Replace each lone surrogate with "?". JSON can carry one, but no log can store it, and no answer needs it.
        for name in ("text", "error"):
            if (value := getattr(self, name)) and not value.isascii():
                object.__setattr__(self, name, value.encode(errors="replace").decode())

    @property
    def is_too_long(self) -> bool:
        """Whether the text is over the limit. It is then not read, and counts as a failed request."""
        return len(self.text or "") > MAX_REPLY_CHARS


@dataclass(frozen=True, slots=True)
class Reading:
    """The answer that a parser found in a reply, with the repairs that it made and its reasons to abstain."""

    answer: Answer = field(default_factory=Answer)
    failed: bool = False  # scored as the official code scores a failed sample
    repairs: tuple[str, ...] = ()
    abstentions: tuple[str, ...] = ()  # why all or part of the reply was left unread
    box_numbers: tuple[float, ...] = ()  # the box as written, before any scaling
    says_unseen: bool = False  # in place of a box it says that the landmark is out of view, as its question allows
