"""`dualcog quiz`."""

from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

Port = Annotated[int, typer.Option(help="The port on 127.0.0.1; 0 takes a free one.")]
OpenBrowser = Annotated[bool, typer.Option("--open/--no-open", help="Open the page in the default browser.")]


def quiz(
    data: Annotated[
        str | None, typer.Argument(help="The data; by default DUALCOG_DATA, ./uav-dualcog or the sample.")
    ] = None,
    items: Annotated[int, typer.Option(min=1, help="How many items to ask, over all tasks.")] = 30,
    seed: Annotated[int, typer.Option(help="The same seed gives everyone the same items in the same order.")] = 0,
    task: Annotated[
        list[str] | None, typer.Option(help="Ask only this task. Repeat it, or join names with commas.")
    ] = None,
    name: Annotated[str, typer.Option(help="Who answers: the run's name in scores and reports.")] = "human",
    out: Annotated[
        Path | None, typer.Option(help="The run to write or resume; by default NAME.quiz.jsonl.", show_default=False)
    ] = None,
    video: Annotated[
        str | None, typer.Option(help="frames (the default, as for models) or native, which plays the MP4.")
    ] = None,
    frames: Annotated[int | None, typer.Option(help="Frames of a clip; by default as many as a model gets.")] = None,
    port: Port = 0,
    open_browser: OpenBrowser = True,
) -> None:
    """Answer a seeded subset of the data yourself, in a browser. The same command resumes.

    Example: dualcog quiz uav-dualcog --items 60 --name ada
    """
    from dualcog_tasks.analysis.terminal import say
    from dualcog_tasks.pages.quiz.people import People
    from dualcog_tasks.pages.quiz.routes import quiz_app
    from dualcog_tasks.pages.quiz.session import default_path
    from dualcog_tasks.pages.server import serve

    out = out or default_path(name)
    with ExitStack() as stack:
        people = People(stack, {"data": data, "video": video, "frames": frames}, task or (), items, seed, out.parent)
        first = people.session_of(name, out)
        if first.done:
            say("If those answers are not yours, give your own name on the page, or with --name.")
        serve(quiz_app(first, people.session_of), port, open_browser)
    for session in [session for session in people.sessions.values() if session.done] or [first]:
        resume = f"The same command resumes, under the name {session.plan.name}."
        say(f"{session.tally()} {resume if 'open' in session.states() else '`dualcog score` and `report` read it.'}")
