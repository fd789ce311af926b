"""Rewards for TRL's GRPOTrainer, each from 0 to 1, or None for a row of a task that it does not apply to.

Each takes `completions`, as strings or chat messages, and the dataset's columns as keywords. A reply is read by the
official parser, so training pays for what the official score can count. docs/training.md has the formulas.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, wraps
from typing import Any

from dualcog_tasks._io.content_parts import split_content
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.data.item import NULL_BOX
from dualcog_tasks.errors import InputError
from dualcog_tasks.scorers.credit import box_credit
from dualcog_tasks.scorers.official import gives_null_box, read_official
from dualcog_tasks.scorers.reply import Reply
from dualcog_tasks.scorers.schema import exact_object
from dualcog_tasks.scorers.thinking import is_cut_thought, split_thinking, stops_mid_sentence
from dualcog_tasks.task import Task
from dualcog_tasks.tasks import TASKS

__all__ = ["answer_reward", "box_reward", "format_reward", "interval_reward", "with_stop_reason"]

Completion = str | Sequence[Mapping[str, Any]]
Rewards = list[float | None]


def format_reward(
    completions: Sequence[Completion], *, task: Sequence[str], answer: Sequence[str], **columns: Any
) -> Rewards:
    """1 for exactly the asked JSON object and nothing else. With an `options` column, its letters must be on offer.

    With `prompts`, which TRL passes, a null box is in form wherever the prompt allows it, be it right or wrong.
    """
    offered = columns.get("options") or [None] * len(completions)
    prompts = iter(columns.get("prompts") or ())
    rewards: Rewards = []
    for (text, spec, gold), options in zip(_rows(completions, task, answer, columns), offered, strict=True):
        form = replace(gold, box=None) if NULL_BOX in str(next(prompts, "")) else gold  # a string or chat messages
        fields = exact_object(text)
        rewards.append(float(spec.follows_schema(fields, letters=_letters(spec, options), gold=form)) if spec else None)
    return rewards


def answer_reward(
    completions: Sequence[Completion], *, task: Sequence[str], answer: Sequence[str], **columns: Any
) -> Rewards:
    """1 for the right option or count. For behaviours, the share of them named, halved for each wrong one."""
    return [
        spec.answer_credit(answer=_read(text, spec), gold=gold) if spec else None
        for text, spec, gold in _rows(completions, task, answer, columns)
    ]


def box_reward(
    completions: Sequence[Completion], *, task: Sequence[str], answer: Sequence[str], **columns: Any
) -> Rewards:
    """Image tasks: (GIoU + 1) / 2, less for a box so large that it hedges, and 0 without a box.

    If the landmark is out of view, a null box earns 1 and anything else 0.
    """
    return [
        _box_reward(text, spec, gold) if spec else None
        for text, spec, gold in _rows(completions, task, answer, columns)
    ]


def interval_reward(
    completions: Sequence[Completion], *, task: Sequence[str], answer: Sequence[str], **columns: Any
) -> Rewards:
    """Video tasks: the mean tIoU of intervals under the right label, halved for each extra option or interval."""
    return [
        spec.interval_credit(answer=_read(text, spec), gold=gold) if spec else None
        for text, spec, gold in _rows(completions, task, answer, columns)
    ]


def with_stop_reason(reward: Callable[..., Rewards], tokenizer: Any) -> Callable[..., Rewards]:
    """Wrap `reward` so that it knows which completions the token limit cut off.

    Those are the ones whose last token is not a special token: TRL passes a reward the tokens, but not why they ended.
    `tokenizer` is the model's tokenizer or processor.
    """
    tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
    endings = {number for number, token in tokenizer.added_tokens_decoder.items() if token.special}

    @wraps(reward)
    def informed(completions: Sequence[Completion], **columns: Any) -> Rewards:
        truncated = [endings.isdisjoint(ids[-1:]) for ids in columns["completion_ids"]]
        return reward(completions, **columns | {"truncated": truncated})

    return informed


def _box_reward(text: str, spec: Task, gold: Answer) -> float | None:
    if gold.box:
        return box_credit(box=_read(text, spec).box, gold=gold.box)
    if not spec.may_be_unseen:  # a video task, or an official item whose box is missing
        return None
    return float(gives_null_box(split_thinking(text)[0]) and not _read(text, spec).box)


def _rows(
    completions: Sequence[Completion], tasks: Sequence[str], answers: Sequence[str], columns: Mapping[str, Any]
) -> Iterator[tuple[str, Task | None, Answer]]:
    """Yield the (text, task, gold answer) of each completion.

    The task is None for a row of another dataset that is mixed in with ours. The text is empty if the completion was
    cut off while the model was still thinking.
    """
    if isinstance(tasks, str) or not len(completions) == len(tasks) == len(answers):
        raise InputError(f"`task` and `answer` must be lists with one value for each of {len(completions)} completions")
    cuts = columns.get("truncated") or [None] * len(completions)
    for completion, task, answer, cut in zip(completions, tasks, answers, cuts, strict=True):
        if task not in TASKS:
            yield "", None, Answer()
            continue
        text = _text(completion)
        reply = Reply(text, truncated=stops_mid_sentence(text) if cut is None else cut)
        yield "" if is_cut_thought(reply) else text, TASKS[task], _gold(answer)


def _text(completion: Any) -> str:
    """The text of the last assistant message, less its reasoning. It may have none, as after a tool call."""
    if isinstance(completion, str):
        return completion
    messages = [completion] if isinstance(completion, Mapping) else completion or ()
    content = next((m.get("content") for m in reversed(messages) if m.get("role", "assistant") == "assistant"), None)
    return split_content(content)[0]


@lru_cache(maxsize=1024)  # a prompt's completions, and the four rewards, share it
def _gold(text: str) -> Answer:
    """Parse a value of the `answer` column, or raise InputError."""
    try:
        if gold := Answer.from_text(text):
            return gold
    except (KeyError, TypeError, ValueError, IndexError, AttributeError):
        pass
    raise InputError(f"the `answer` column holds {text!r:.100}, which is not the JSON text of an ideal reply")


def _letters(spec: Task, options: Sequence[Mapping[str, str]] | None) -> list[str]:
    """The option letters on offer in a row, or all of the task's if the row lists none."""
    return [option["id"] for option in options or ()] or list(spec.letters)


def _read(text: str, spec: Task) -> Answer:
    """The answer that the official parser finds outside the text's thinking blocks."""
    return read_official(split_thinking(text)[0], spec.reader.official).answer
