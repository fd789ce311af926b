"""`dualcog show` and `dualcog estimate`."""

import json
import os
from pathlib import Path
from typing import Annotated

import typer

from dualcog_tasks.analysis.commands import AsJson
from dualcog_tasks.errors import InputError, Problems

TaskOptions = Annotated[
    list[str] | None,
    typer.Option("--option", "-T", metavar="NAME=VALUE", help="An option of the run. DUALCOG_<NAME> is read too."),
]
Data = Annotated[str | None, typer.Option(help="The data; by default DUALCOG_DATA, ./uav-dualcog or the sample.")]


def show(
    item: Annotated[str, typer.Argument(metavar="ID", help="An item's id, or a task's name for its first item.")],
    options: TaskOptions = None,
    data: Data = None,
    out: Annotated[Path | None, typer.Option(help="The folder for the pictures; by default shown/<id>.")] = None,
) -> None:
    """Print what a model would be sent for one item, and save its pictures with the gold evidence drawn.

    Example: dualcog show rel_position -T prompt=terse.jinja -T image_size=256
    """
    from dualcog_tasks.analysis.preview.showing import show_item

    show_item(item, _values(options, data), out)


def estimate(
    model: Annotated[str, typer.Option(help="The model as Inspect names it, such as openai/gpt-5.1.")],
    task: Annotated[
        list[str] | None, typer.Option("--task", "--tasks", help="Only these tasks; repeat it or use commas.")
    ] = None,
    options: TaskOptions = None,
    data: Data = None,
    epochs: Annotated[int, typer.Option(min=1, help="How often each item is asked.")] = 1,
    max_tokens: Annotated[int | None, typer.Option(min=1, help="The token limit, if not the mode's.")] = None,
    price: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="IN OUT", help="Your own prices, in US dollars for a million tokens."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Estimate the requests, tokens and price of a run, without calling the model.

    Example: dualcog estimate --model openai/gpt-5.1 -T subset=100 -T frames=8
    """
    from dualcog_tasks.analysis.preview.estimating import estimate_run, print_estimate
    from dualcog_tasks.run.evaluation import evaluations_of, named_tasks

    problems = Problems()
    tasks = named_tasks(task or (), problems, "--task ")
    if price and not all(0 <= rate < 1e9 for rate in price):
        problems.append(f"--price {price[0]:g} {price[1]:g}: must be two numbers of 0 or more")
    problems.check()
    found = estimate_run(model, evaluations_of(tasks, _values(options, data)), epochs, max_tokens, price)
    if as_json:
        print(json.dumps(found, indent=2))
    else:
        print_estimate(found)


def _values(options: list[str] | None, data: str | None) -> dict[str, str]:
    """The options of the environment, and over them those of the command."""
    from dualcog_tasks.run.options import options_in_environment

    if bare := [option for option in options or () if "=" not in option]:
        raise InputError(f"-T {bare[0]}: write it as NAME=VALUE")
    typed = {name.strip().replace("-", "_"): value for name, _, value in (o.partition("=") for o in options or ())}
    typed.pop("log_media", None)  # Inspect's own, which changes no request
    return options_in_environment(os.environ) | typed | ({"data": data} if data else {})
