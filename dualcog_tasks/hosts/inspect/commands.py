"""`dualcog demo`."""

from pathlib import Path
from typing import Annotated

import typer

from dualcog_tasks._io.files import check_writable, naming_interruption, prepare_file
from dualcog_tasks.analysis.commands import ReportPath
from dualcog_tasks.errors import InputError, Problems


def demo(
    model: Annotated[str, typer.Option(help="Any model of Inspect. The default needs no key.")] = "dualcog/blind",
    out: ReportPath = Path("report.html"),
    log_dir: Annotated[Path, typer.Option(help="Where Inspect's logs go.")] = Path("logs"),
    frames: Annotated[int | None, typer.Option(help="Frames of each clip, if not 32. Small models need fewer.")] = None,
    model_args: Annotated[
        list[str] | None, typer.Option("--model-arg", "-M", help="NAME=VALUE for the model, as in Inspect.")
    ] = None,
) -> None:
    """Run the six tasks on the built-in sample, and write the report.

    Example: dualcog demo --model openai/gpt-5.1
    """
    with naming_interruption(out):
        _run_demo(model, model_args or [], frames, out, log_dir)


def _run_demo(model: str, model_args: list[str], frames: int | None, out: Path, log_dir: Path) -> None:
    """Run the paper's tasks on the sample in Inspect, print their scores, and write the report."""
    import inspect_ai
    import yaml
    from inspect_ai.model import get_model
    from rich.text import Text

    from dualcog_tasks.analysis.report.page import write_report
    from dualcog_tasks.analysis.rescoring import score_runs
    from dualcog_tasks.analysis.terminal import print_scores, say
    from dualcog_tasks.hosts.inspect.baseline import BaselineAPI
    from dualcog_tasks.hosts.inspect.providers import check_model
    from dualcog_tasks.hosts.inspect.refusal import PrerequisiteError
    from dualcog_tasks.run.options import parse_options
    from dualcog_tasks.tasks import PAPER_TASKS

    prepare_file(out)
    check_writable(log_dir)
    try:
        pairs = (argument.split("=", 1) for argument in model_args)
        arguments = {name: yaml.safe_load(value) for name, value in pairs}
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"-M {' -M '.join(model_args)}: write each as NAME=VALUE") from error
    options = {"data": "sample"} | ({} if frames is None else {"frames": str(frames)})
    problems = Problems()
    parse_options(options, problems)
    problems.check()
    try:
        chosen = get_model(model, **arguments)
    except (PrerequisiteError, ValueError, TypeError) as error:
        raise InputError(f"--model {model}: {Text.from_markup(str(error)).plain.strip()}") from error
    check_model(chosen)
    logs = inspect_ai.eval(
        [f"dualcog_tasks/{task}" for task in PAPER_TASKS],
        model=chosen,
        task_args=options,
        log_dir=str(log_dir),
        log_level="error",  # the scores below repeat every warning, once
        display="none" if isinstance(chosen.api, BaselineAPI) else "plain",
        max_retries=2,  # Inspect would retry a dead server for ever
    )
    if stopped := [log.eval.task for log in logs if log.error]:
        raise InputError(f"--model {model}: {', '.join(stopped)} did not finish, for the reasons above")
    if len(logs) < len(PAPER_TASKS) or any(log.status == "cancelled" for log in logs):  # Inspect swallows Ctrl-C
        raise KeyboardInterrupt
    (run,) = score_runs([Path(log.location) for log in logs])
    replies = [result.response.reply for result in run.results]
    if all(reply.text is None for reply in replies):
        raise InputError(f"--model {model}: every request failed, the first with: {replies[0].error}")
    print_scores(run.to_json())
    written, notes = write_report([run], out)
    for note in notes:
        say(f"note: {note}", stderr=True)
    say(f"Wrote {', '.join(map(str, written))}")
