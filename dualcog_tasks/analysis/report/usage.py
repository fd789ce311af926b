"""The report's section on what was asked and what came back: replies, latency, tokens, cost and settings."""

from collections.abc import Sequence
from statistics import fmean, median

from dualcog_tasks.analysis import prices
from dualcog_tasks.analysis.report.scores import is_baseline, run_row, tasks_of, without_baselines
from dualcog_tasks.analysis.report.table import Cell, Row, Section, Table
from dualcog_tasks.analysis.rescoring import ScoredRun
from dualcog_tasks.run.identity import Identity
from dualcog_tasks.run.options import PROTOCOL_OPTIONS
from dualcog_tasks.run.scoring import STATUSES
from dualcog_tasks.scorers.reply import Reply


def cost_section(runs: Sequence[ScoredRun]) -> Section:
    """The section with each run's counts of replies, latency, tokens, cost and settings."""
    columns = [("replies", name) for name in ("all", *STATUSES[:-1], "thought", "cut thoughts")]
    columns += [("latency, s", "median"), ("latency, s", "mean"), ("mean tokens", "in"), ("mean tokens", "out")]
    table = Table("Replies, latency and tokens", ["task", "run"], columns)
    recorded = [found.settings for run in runs for found in run.tasks.values()]
    names = [*_SETTINGS, *(name for name in _EXPERIMENTS if any(one.get(name) for one in recorded))]
    settings = Table("Data and settings", ["task", "run"], [("", name) for name in names])
    for task in tasks_of(runs):
        for run in (run for run in runs if task in run.tasks and not is_baseline(run)):
            found = run.tasks[task]
            latency, taken, given = (
                [value for result in found.results if (value := getattr(result.response.reply, name)) is not None]
                for name in ("latency_s", "input_tokens", "output_tokens")
            )
            cells = [Cell.count(len(found.results))]
            cells += [Cell.count(sum(score.status == status for score in found.scores)) for status in STATUSES[:-1]]
            cells += [
                Cell.count(found.settings.get("thought")),
                Cell.count(sum(s.is_cut_thought for s in found.scores)),
            ]
            cells += [Cell.count(centre(latency) if latency else None, 2) for centre in (median, fmean)]
            cells += [Cell.count(fmean(tokens) if tokens else None) for tokens in (taken, given)]
            table.rows.append(run_row(run, cells, task))
            facts = found.settings | {"data": found.data.name.replace("\\", "/").split("/")[-1], "digest": found.digest}
            settings.rows.append(run_row(run, [Cell(text=_text(facts.get(name))) for name in names], task))
    costs = cost_table(
        [
            (run.name, run.model, run.identity, [(r.input_tokens, r.output_tokens) for r in _answered(run)])
            for run in without_baselines(runs)
        ]
    )
    return Section("Runs", "What was asked, and what came back.", [table, costs, settings])


def _answered(run: ScoredRun) -> list[Reply]:
    return [result.response.reply for result in run.results if not result.response.failed]


def cost_table(runs: Sequence[tuple[str, str, Identity, Sequence[tuple[int | None, int | None]]]]) -> Table:
    """The table of what each run cost, from its name, model, identity, and each request's input and output tokens."""
    columns = [("", name) for name in ("input tokens", "output tokens", "US dollars", "priced as")]
    table = Table("Cost", ["run"], columns)
    for name, model, identity, tokens in runs:
        if not (counted := [(taken or 0, given or 0) for taken, given in tokens if taken or given]):
            continue
        service = "/".join(str(identity.get(key) or "") for key in ("server", "service"))
        tariff = prices.tariff_of(model, service, identity.get("base_url"))
        cells = [Cell.count(sum(side)) for side in zip(*counted, strict=True)]
        # Of a solver's calls, only the last is stored with the reply.
        at_least = "at least " * bool(len(counted) < len(tokens) or identity.get("solver"))
        cells.append(Cell(usd := tariff.usd(counted), text=at_least + prices.dollars(usd)) if tariff else Cell())
        table.rows.append(Row([name], [*cells, Cell(text=str(tariff or "no price known"))]))
        table.note = (
            f"The tokens that the server reported, at the list prices in {prices.source()}. Retries, and discounts "
            "for caching or batches, are left out."
        )
    return table


_SETTINGS = (
    *("data", "digest", "mode", "mode_observed", "mode_applied"),
    *("video", "frames", "max_tokens", "temperature", "box_format"),
)
_EXPERIMENTS = (*PROTOCOL_OPTIONS, "subset", "draw_seed")


def _text(value: object) -> str:
    return "" if value is None else str(value)
