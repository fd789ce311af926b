"""Show progress on standard error: as a bar in a terminal, and as a line every 30 seconds in a log."""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Step = TypeVar("Step")
_LOG_EVERY_S = 30


@contextmanager
def progress(title: str, total: int, resumed: int = 0, *, announce: bool = True) -> Iterator[Callable[[], None]]:
    """Show the progress of `total` steps, and yield the function to call after each one.

    `resumed` steps count as done already. With `announce`, a first line gives the title and the total.
    """
    console, done = Console(stderr=True, highlight=False), resumed
    if announce:
        console.print(f"{title}: {total}" + (f", of which {resumed} resumed from an earlier run" if resumed else ""))
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal or total < 2) as bars:
        bar, logged_at = bars.add_task(title, total=total, completed=done), time.monotonic()

        def advance() -> None:
            nonlocal done, logged_at
            bars.update(bar, completed=(done := done + 1))
            if not console.is_terminal and time.monotonic() - logged_at > _LOG_EVERY_S:
                console.print(f"{title}: {done} of {total} done")
                logged_at = time.monotonic()

        yield advance


def tracked(steps: Collection[Step], title: str) -> Iterator[Step]:
    """Yield `steps` while showing progress. A loop that ends quickly leaves no output behind."""
    with progress(title, len(steps), announce=False) as advance:
        for step in steps:
            yield step
            advance()
