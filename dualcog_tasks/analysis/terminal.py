"""Scores and audits as text for a terminal."""

import re
from statistics import stdev
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

# Control characters, except the tab and the newline.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_SHOWN = ("mode", "video", "frames", "fps", "prompt", "shots", "image_size", "subset")


def console(stderr: bool = False, least_width: int = 0) -> Console:
    """A console that prints text as it is, without Rich's markup, highlighting or emoji."""
    screen = Console(stderr=stderr, markup=False, highlight=False, emoji=False)
    screen.width = max(screen.width, least_width)  # a table that is too narrow would cut its numbers
    return screen


def say(text: str, stderr: bool = False) -> None:
    """Print a line with its control characters replaced. Names from users' files must not act as escape codes."""
    screen = console(stderr)
    printable = _CONTROL.sub("?", text).encode(screen.encoding, "backslashreplace").decode(screen.encoding)
    screen.print(printable, soft_wrap=True)


def percent(value: float | None, stderr: float | None = None) -> str:
    """A fraction as a percentage with any standard error, such as "41.2 ± 1.5"."""
    if value is None:
        return "no data"
    return f"{100 * value:.1f}" + ("" if stderr is None else f" ± {100 * stderr:.1f}")


def print_scores(run: dict[str, Any]) -> None:
    """Print a run of questions, as `ScoredRun.to_json` gives it: a table of scores, and each task's notes."""
    spread = "between people" if "people" in run else "clustered by landmark"
    say(f"{run['name']}: percent ± standard error ({spread}), protocol {run['protocol']}")
    table = Table("task", "metric", "official", "n", "diagnostic", "n", "grounded", box=box.SIMPLE_HEAD, pad_edge=False)
    for task, entry in run["tasks"].items():
        grounded = [percent(entry["grounded"], entry["stderr"]["grounded"])]
        if "grounded_strict" in entry:
            grounded += [f"strict {percent(entry['grounded_strict'], entry['stderr']['grounded_strict'])}"]
        for index, metric in enumerate(entry["official"]):
            cells = []
            for reading in ("official", "diagnostic"):
                cells += [percent(entry[reading][metric], entry["stderr"][reading][metric])]
                cells += [str(entry["denominators"][reading][metric])]
            table.add_row(task if index == 0 else "", metric, *cells, *grounded[index : index + 1])
    console(least_width=110).print(table)
    for task, entry in run["tasks"].items():
        counts = ", ".join(f"{n} {status}" for status, n in entry["replies"].items() if status != "parsed")
        settings = entry["settings"]
        shown = [f"{name}={settings[name]}" for name in _SHOWN if settings.get(name)]
        shown += [f"thought in {settings['thought']} of {entry['n']}"] if settings.get("mode_observed") else []
        say(f"{task}: {entry['n']} replies{' (PARTIAL)' if entry['partial'] else ''}: {counts}")
        say(f"  data {entry['data']}, digest {entry['digest']}" + "".join(f", {setting}" for setting in shown))
        if "consistency" in entry:
            say(f"  consistency across rotations: {percent(entry['consistency'], entry['stderr']['consistency'])}")
        for name, epochs in entry.get("epochs", {}).items():
            if len(epochs) > 1:
                values = ", ".join(map(percent, epochs.values()))
                say(f"  {name} by epoch: {values} (standard deviation {percent(stdev(epochs.values()))})")
        for note in entry["notes"]:
            say(f"  {note}")


def print_leaderboard(published: dict[str, Any]) -> None:
    """Print the published scores, as `published_json` gives them: a table for each medium."""
    for medium in ("image", "video"):
        models = published[medium]
        columns = [(task, metric) for task, metrics in next(iter(models.values())).items() for metric in metrics]
        table = Table("\n\nmodel", box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
        for place, (task, metric) in enumerate(columns):
            top, _, rest = (task * (place == 0 or columns[place - 1][0] != task)).partition("_")
            table.add_column(f"{top}\n{rest}\n{metric}", justify="right")
        for name, scores in models.items():
            table.add_row(
                name, *("-" if (v := scores[task][metric]) is None else percent(v) for task, metric in columns)
            )
        say(f"{medium.title()} tasks: official scores in percent, sorted by mean accuracy")
        console(least_width=170).print(table)
    say(published["source"])


def print_flights(run: dict[str, Any]) -> None:
    """Print a run of missions, as `FlightRun.to_json` gives it: a table by family, and the counts of failures."""
    from dualcog_tasks.missions.families import family_metrics  # slow to import

    def shown(found: dict[str, Any] | None) -> str:
        interval = found and found["interval"]
        ends = f" ({percent(interval[0])} to {percent(interval[1])})" if interval else ""
        return percent(found["value"]) + ends if found else "-"

    say(f"{run['name']}: missions, in percent with 95% intervals")
    names = "success", "progress", "total", "efficiency"
    table = Table("family", "n", *names, box=box.SIMPLE_HEAD, pad_edge=False)
    for family, entry in (*run["missions"]["families"].items(), ("all", run["missions"])):
        table.add_row(_CONTROL.sub("?", family), str(entry["n"]), *(shown(entry["metrics"][name]) for name in names))
    console(least_width=120).print(table)
    for family, entry in run["missions"]["families"].items():
        own = [f"{name} {shown(found)}" for name in family_metrics() if (found := entry["metrics"][name])]
        measures = {name: entry["metrics"].get(name) for name in ("makespan_s", "speed_up", "energy_wh")}
        if own := own + [f"{name} {found['value']:.2f}" for name, found in measures.items() if found]:
            say(f"{family}: {', '.join(own)}")
    failures = run["missions"]["failures"]
    say("failures: " + (", ".join(f"{count} {name}" for name, count in failures.items()) or "none"))


def print_audit(audit: dict[str, Any]) -> None:
    """Print the result of `audit_data`: a table for each task, and the shortcuts found."""
    say(f"{audit['data']} (digest {audit['digest']}): percent ± standard error (clustered by landmark)")
    for task, entry in audit["tasks"].items():
        say(f"\n{task}: {entry['n']} items of {entry['landmarks']} landmarks")
        for name, shares in entry["distributions"].items():
            top = list(shares.items())[:8]
            say(f"  gold {name}: " + ", ".join(f"{value[:40]} {share:.0%}" for value, share in top))
        table = Table("strategy", "metric", "score", "chance", box=box.SIMPLE_HEAD)
        for strategy, metrics in entry["strategies"].items():
            for index, (metric, cell) in enumerate(metrics.items()):
                score, chance = percent(cell["value"], cell["stderr"]), percent(cell["chance"])
                table.add_row("" if index else strategy, metric, score, chance)
        console().print(table)
        for note in entry["notes"]:
            say(f"  {note}")
    for note in audit["notes"]:
        say(f"note: {note}")
    say("Shortcuts found:" if audit["findings"] else "No shortcut found.")
    for finding in audit["findings"]:
        say(f"  - {finding}")
