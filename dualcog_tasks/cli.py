"""The `dualcog` command. Subcommands import their work when they run, so that help comes at once."""

import gc
import io
import logging
import sys

import typer

from dualcog_builder import commands as builder
from dualcog_builder.scan.command import scan
from dualcog_sim.errors import SceneError
from dualcog_tasks.analysis import commands as analysis
from dualcog_tasks.analysis.flights.command import plan
from dualcog_tasks.analysis.preview import commands as preview
from dualcog_tasks.datasets import commands as data
from dualcog_tasks.errors import InputError
from dualcog_tasks.export.command import export
from dualcog_tasks.hosts.inspect import commands as inspect
from dualcog_tasks.missions import commands as missions
from dualcog_tasks.pages import commands as pages

app = typer.Typer(
    help="Measure what a vision-language model understands as a drone.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(inspect.demo)
app.command("import")(data.import_)
app.command()(builder.build)
app.command()(builder.review)
app.command()(scan)
app.command()(pages.quiz)
app.command()(missions.missions)
app.command()(plan)
app.command()(analysis.score)
app.command()(analysis.report)
app.command()(analysis.audit)
app.command()(analysis.leaderboard)
app.command()(preview.show)
app.command()(preview.estimate)
app.command()(export)
app.command()(data.push)


def main() -> None:
    """Run the command line. Bad input ends it with a message and status 1, without a traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show must not end the command
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="warning: %(message)s", level=logging.WARNING)
    gc.set_threshold(100_000)  # scoring keeps millions of small objects, and the collector would keep visiting them
    try:
        app()
    except (InputError, SceneError, OSError) as error:
        sys.exit(f"error: {error}")
    finally:
        gc.freeze()  # or it would visit them all once more at the exit
