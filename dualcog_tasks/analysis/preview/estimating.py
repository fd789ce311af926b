"""Estimate a run's requests, tokens and price from a sample of its real requests."""

import io
from collections.abc import Mapping
from statistics import fmean
from typing import Any

import av
from rich import box
from rich.table import Table

from dualcog_tasks.analysis import prices
from dualcog_tasks.analysis.preview.tokens import TokenRule, rule_of
from dualcog_tasks.analysis.terminal import console, say
from dualcog_tasks.data.pictures import image_size, sent_size
from dualcog_tasks.run.drawing import draw_items
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.messages import File, Request
from dualcog_tasks.run.modes import plan_for
from dualcog_tasks.run.servers import Server

_FORMAT = 1
_SAMPLED = {"image": 64, "video": 12}  # each clip must be decoded
_CHARS_PER_TOKEN, _ANSWER_CHARS_PER_TOKEN = 4, 2  # an answer is mostly digits and signs
_FRAMES_PER_SECOND = 1  # what a server is taken to make of a whole clip
_COLUMNS = ("requests", "input_tokens", "output_tokens", "max_output_tokens", "usd", "max_usd")


def estimate_run(
    name: str,
    evaluations: Mapping[str, Evaluation],
    epochs: int = 1,
    max_tokens: int | None = None,
    own_price: tuple[float, float] | None = None,
) -> dict[str, Any]:
    """The estimate for each task and for all, with its assumptions, as `dualcog estimate --json` prints it."""
    service, _, model = name.partition("/") if "/" in name else ("", "", name)
    if service == "openai-api":
        service, _, model = model.partition("/")
    rule, tariff, first = rule_of(model), prices.tariff_of(model, service), next(iter(evaluations.values()))
    server = Server(service) if service in ("openai", "anthropic", "google") else Server.at("", service)
    plan = plan_for(model, server, first.options.mode, {"max_tokens": max_tokens}, first.switches)

    def usd(taken: int, given: int, requests: int) -> float | None:
        if own_price:
            return requests * (taken * own_price[0] + given * own_price[1]) / 1e6
        return requests * tariff.usd([(taken, given)]) if tariff else None

    tasks: dict[str, dict[str, Any]] = {}
    for task, evaluation in evaluations.items():
        if evaluation.sends_native_video:
            server.check_takes_video(name)
        requests, spec = epochs * len(evaluation.items), evaluation.spec
        sample = draw_items(evaluation.items, _SAMPLED[spec.medium], 0)
        taken = round(fmean(_input_tokens(evaluation.request(item), rule) for item in sample))
        chars = fmean(len(spec.reply_text(item.question, item.answer)) for item in sample)
        given = min(plan.max_tokens, round(chars / _ANSWER_CHARS_PER_TOKEN))
        counts = (requests * each for each in (1, taken, given, plan.max_tokens))
        amounts = usd(taken, given, requests), usd(taken, plan.max_tokens, requests)
        tasks[task] = dict(zip(_COLUMNS, (*counts, *amounts), strict=True))
    total = {
        key: None if tasks[first.spec.name][key] is None else sum(t[key] for t in tasks.values()) for key in _COLUMNS
    }
    assumptions = [
        f"Input is the mean of up to {_SAMPLED['image']} real requests of an image task and {_SAMPLED['video']} of a "
        f"video task. A token is {_CHARS_PER_TOKEN} characters, and a picture is {rule.words}.",
        *[_clip_assumption(rule)] * any(evaluation.sends_native_video for evaluation in evaluations.values()),
        f"The low figure is for a bare answer, and the high one for replies that all reach the limit of "
        f"{plan.max_tokens:,} tokens." + " The model will think, so expect well above the low figure." * plan.thinks,
        _price_assumption(name, tariff, own_price),
    ]
    warnings = list(dict.fromkeys(warning for evaluation in evaluations.values() for warning in evaluation.warnings))
    facts = {"format": _FORMAT, "model": name, "data": first.settings["data"]}
    return facts | total | {"tasks": tasks, "assumptions": assumptions, "warnings": warnings}


def _clip_assumption(rule: TokenRule) -> str:
    if rule.per_second:
        return f"A clip is {rule.per_second} tokens a second."
    return f"A clip counts as {_FRAMES_PER_SECOND} picture a second; servers differ widely in this."


def _price_assumption(name: str, tariff: prices.Tariff | None, own_price: tuple[float, float] | None) -> str:
    if own_price:
        return f"Prices are yours: ${own_price[0]:g} for a million input tokens, and ${own_price[1]:g} for output."
    if not tariff:
        return f"{prices.source()} has no price for {name}. Give yours with --price IN OUT."
    rates = (f"${1000 * tariff.usd([tokens]):g}" for tokens in ((1000, 0), (0, 1000)))
    return (
        f"Prices are those of {tariff} in {prices.source()}: {' and '.join(rates)} for a million tokens in and out. "
        "Retries, and discounts for caching or batches, are left out."
    )


def _input_tokens(request: Request, rule: TokenRule) -> float:
    tokens = len(request.system) / _CHARS_PER_TOKEN
    for part in (part for _, parts in request.turns() for part in parts):
        if isinstance(part, str):
            tokens += len(part) / _CHARS_PER_TOKEN
        else:
            tokens += _clip_tokens(part, rule) if part.is_video else rule.of_picture(image_size(part.content))
    return tokens


def _clip_tokens(clip: File, rule: TokenRule) -> float:
    with av.open(io.BytesIO(clip.content), "r") as container:
        stream = container.streams.video[0]
        length_s, size = (container.duration or 0) / av.time_base, (stream.width, stream.height)
    return float(length_s * (rule.per_second or _FRAMES_PER_SECOND * rule.of_picture(sent_size(size))))


def print_estimate(found: dict[str, Any]) -> None:
    """Print what `estimate_run` gives: a table, and the assumptions."""
    for warning in found["warnings"]:
        say(f"warning: {warning}", stderr=True)
    say(f"{found['model']} on {found['data']}")
    table = Table("task", box=box.SIMPLE_HEAD, pad_edge=False)
    for title in ("requests", "input tokens", "output tokens", "US dollars"):
        table.add_column(title, justify="right")
    for task, row in (*found["tasks"].items(), ("all", found)):
        price = "unknown" if row["usd"] is None else f"{prices.dollars(row['usd'])} to {prices.dollars(row['max_usd'])}"
        output = f"{row['output_tokens']:,} to {row['max_output_tokens']:,}"
        table.add_row(task, f"{row['requests']:,}", f"{row['input_tokens']:,}", output, price)
    console(least_width=100).print(table)
    say("Assumptions:")
    for assumption in found["assumptions"]:
        say(f"  - {assumption}")
