"""lmms-eval's own in-process classes, and any other model whose client we do not know.

Each class builds its prompt in its own way, and many lose a part of the request. So before the run, a request of each
task is rehearsed: the class prepares it, and what would reach the network is checked.
"""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, Literal
from unittest.mock import patch

from loguru import logger
from PIL import ImageOps

from dualcog_tasks.data.pictures import encode_image
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.chat_protocol import with_request
from dualcog_tasks.hosts.lmms.answerer import Answerer, Query, generate
from dualcog_tasks.hosts.lmms.engines import Input, Seen, engine_of
from dualcog_tasks.hosts.messages import as_messages, visual
from dualcog_tasks.hosts.templates import with_system_inline
from dualcog_tasks.run.failures import IN_PROCESS, reply_from_text
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.run.servers import Server
from dualcog_tasks.scorers.reply import Reply

SystemPlace = Literal["attribute", "message", "inline"]
"""Where the system prompt goes: the class's own `system_prompt`, a system message, or the start of the user's text."""

_OTHER_ROUTES = "Use --model dualcog_hf with the same `pretrained`, or serve the model and use --model openai"
_TIMESTAMP = re.compile(r"<\d+\.\d seconds>|Frame from \d\d:\d\d|<\|end_of_image\|>\d")  # Qwen3-VL, SmolVLM2, GLM


class LocalAnswerer(Answerer):
    """Answers through one of lmms-eval's in-process classes, once it has checked that no part of a request is lost."""

    def __init__(self, model: Any) -> None:
        self._model, self._engine, self._name = model, engine_of(model), f"lmms-eval's {type(model).__name__}"
        is_switched = self._engine.kind == "other" and hasattr(model, "enable_thinking")
        self.server, self.family = Server("in-process" if is_switched else self._engine.kind), self._engine.family
        self.rows = self._engine.template.rows() if self._engine.template else ()
        has_own = bool(getattr(model, "system_prompt", None))
        self._place: SystemPlace = "inline" if model.is_simple or has_own else "message"
        self._places: list[SystemPlace] = ["attribute"] if hasattr(model, "system_prompt") else []
        self._places += ["inline"] if model.is_simple else ["message", "inline"]

    def check(self, query: Query) -> None:
        request = query.request()
        if request.examples and self._model.is_simple:
            fault: str | None = "takes a single message, so it has no place for the examples of `shots`"
        elif self._engine.can_rehearse:
            fault = self._fault(query, request)
        else:
            is_hosts = type(self._model).__module__.startswith("lmms_eval.")
            has_times = not is_hosts or getattr(self._model, "is_qwen3_vl", False)
            fault = (
                "may not tell the model its times" if query.evaluation.sends_native_video and not has_times else None
            )
            logger.warning("dualcog cannot see whether {} passes on the whole request.", self._name)
        if fault:
            routes = "Use video=frames" if query.evaluation.sends_native_video else _OTHER_ROUTES
            clip = " with video=native" * query.evaluation.sends_native_video
            raise InputError(f"{self._name} cannot carry a request of {query.item.task}{clip}: it {fault}. {routes}.")

    def _fault(self, query: Query, request: Request) -> str | None:
        """Say what the class loses of the request, or return None if nothing.

        The first call also finds the place for the system prompt. A picture counts as lost if inverting its colours
        leaves the network's input unchanged.
        """
        for self._place in self._places:  # noqa: B020 - the loop leaves the place that works in `_place`
            given = self._rehearse(query, request)
            if isinstance(given, Input) and _holds(given, request.system):
                break
        else:
            return given if isinstance(given, str) else "drops the system prompt"
        self._places = [self._place]
        times = [f"{round(time_s, 2)} s" for time_s in request.frame_times_s]
        if not all(_holds(given, text) for text in (str(request.parts[0]), *times)):
            return "drops a part of the question"
        if request.examples and not self._gets_examples(query, request, given):
            return "drops a part of the examples"
        pictures = [n for n, part in enumerate(request.parts) if isinstance(part, File) and not part.is_video]
        for place in dict.fromkeys(pictures[:1] + pictures[len(pictures) // 2 :][:1] + pictures[-1:]):
            changed = self._rehearse(query, _with_negative(request, place))
            if not isinstance(changed, Input) or changed.digest == given.digest:
                return f"drops picture {pictures.index(place) + 1} of {len(pictures)}"
        is_timed = "second_per_grid_ts" in given.names or _TIMESTAMP.search(given.prompt or "")
        return (
            "does not tell the model the clip's times" if query.evaluation.sends_native_video and not is_timed else None
        )

    def _gets_examples(self, query: Query, request: Request, given: Input) -> bool:
        """Whether the examples' answers reach the network, and the last picture of the first example."""
        (first, answer), *rest = request.examples
        if not all(_holds(given, text) for _, text in request.examples):
            return False
        if not first.files():
            return True
        examples = ((_with_negative(first, len(first.parts) - 1), answer), *rest)
        changed = self._rehearse(query, replace(request, examples=examples))
        return isinstance(changed, Input) and changed.digest != given.digest

    def _rehearse(self, query: Query, request: Request) -> Input | str:
        """Let the class prepare the request without generating. Returns the network's input, or what went wrong."""
        try:
            self._generate([query], request)
        except Input as given:
            # The traceback holds the class's open progress bar, which can deadlock with wandb if it is collected later.
            return given.with_traceback(None)
        except Exception as error:  # whatever the class, its template or its processor raises
            return f"fails with {type(error).__name__}: {' '.join(str(error).split())[:200]}"
        return "never calls its network"

    def ask(self, queries: Sequence[Query], *, is_last: bool) -> list[Reply]:
        replies: list[Reply] = []
        for _, group in groupby(queries, lambda query: self._place == "attribute" and query.question.system_prompt):
            alike = list(group)
            try:
                outputs, seen = self._generate(alike)
            except InputError:
                raise
            except Exception as error:  # lmms-eval would print it, and exit with 0
                cause = f"{type(error).__name__}: {error}".rstrip(".")
                raise InputError(f"{self._name} failed with {cause}. {_OTHER_ROUTES}.") from error
            for query, (text, tokens) in zip(alike, outputs, strict=True):
                replies.append(reply := _reply(query, text, tokens, seen))
                query.keep(reply)
        return replies

    def _generate(
        self, queries: Sequence[Query], rehearsed: Request | None = None
    ) -> tuple[list[tuple[Any, Any]], Seen]:
        """Run the class on the queries, with the mode's switch and the system prompt in place.

        Returns its outputs and what the engine gave. A `rehearsed` request raises `Input` instead.
        """
        plan, is_simple = queries[0].plan, self._model.is_simple
        switches = plan.body(None).get("chat_template_kwargs", {})
        # Thinking is kept, as a server would send it. The classes for vLLM take the larger of two token limits.
        changes = {"_strip_thinking": lambda text: text, "max_new_tokens": plan.max_tokens}
        changes |= {"enable_thinking": switches["enable_thinking"]} if "enable_thinking" in switches else {}
        if self._place == "attribute":
            changes["system_prompt"] = queries[0].preface + queries[0].evaluation.spec.system_text(queries[0].question)

        def content(place: int) -> list[Any]:
            request = rehearsed or queries[place].request()
            if is_simple:
                return [visual(file) for file in request.files()]
            messages = as_messages(request)
            placed = {"attribute": messages[1:], "message": messages, "inline": with_system_inline(messages)}[
                self._place
            ]
            return self._engine.template.fit(placed) if self._engine.template else placed

        texts = [self._one_text(query) if is_simple else query.question.prompt for query in queries]
        with self._engine.watched(switches, rehearse=rehearsed is not None) as seen, ExitStack() as stack:
            for name in filter(partial(hasattr, self._model), changes):  # for our requests only
                stack.enter_context(patch.object(self._model, name, changes[name]))
            return generate(self._model, queries, texts, content), seen

    def _one_text(self, query: Query) -> str:
        """The whole text of a request, for a "simple" model, which takes one text and a list of files."""
        request = query.request()
        return (replace(request, system="") if self._place == "attribute" else request).as_one_text()


def _holds(given: Input, text: str) -> bool:
    """Whether the prompt contains the text, or could not be seen.

    Only letters and digits are compared, because tokenizers differ in what they do to spaces and signs.
    """
    return given.prompt is None or re.sub(r"\W", "", text) in re.sub(r"\W", "", given.prompt)


def _with_negative(request: Request, place: int) -> Request:
    """The request with the colours of the picture at `place` inverted."""
    parts = list(request.parts)
    if isinstance(part := parts[place], File):
        parts[place] = File(part.mime, encode_image(ImageOps.invert(part.picture())))
    return replace(request, parts=tuple(parts))


def _reply(query: Query, output: Any, tokens: Any, seen: Seen) -> Reply:
    """Make a reply of the class's output, with the token count and stop reason that the engine gave for it."""
    reply = reply_from_text(str((output[0] if output and isinstance(output, list) else output) or ""))
    if reply.text is None:
        return reply
    if not reply.text and seen.errors:
        return Reply(None, error=IN_PROCESS + seen.errors[0])
    text = reply.text.strip()
    known = seen.replies.get(text) or next((r for whole, r in seen.replies.items() if text and text in whole), None)
    if known:
        reply = known if text in seen.replies else replace(known, text=reply.text)
    elif tokens:
        truncated = (tokens.output_tokens or 0) >= query.plan.max_tokens
        reply = replace(
            reply, input_tokens=tokens.input_tokens, output_tokens=tokens.output_tokens, truncated=truncated
        )
    sent = {"max_tokens": reply.max_tokens, "temperature": reply.temperature}
    return with_request(reply, sent, thinks=query.plan.thinks)
