"""Housekeeping that each host repeats for every run, and that takes longer than a test's few items."""

from functools import cache
from importlib.metadata import packages_distributions

from rich.live import Live

_scan_once = cache(packages_distributions)
_refresh = Live.refresh


def quicken_inspect(monkeypatch):
    monkeypatch.setattr("inspect_ai._util.package.packages_distributions", _scan_once)
    # With display="none", Inspect still lays out its tables, and then throws them away.
    monkeypatch.setattr(Live, "refresh", lambda live: live.console.quiet or _refresh(live))
    # A log keeps each traceback twice. The coloured copy, for Inspect's viewer, takes half a second.
    monkeypatch.setattr("inspect_ai._util.rich.rich_traceback", lambda *_, **__: "")


def quicken_lmms(monkeypatch):
    monkeypatch.setattr("lmms_eval.api.model.lmms.clean", lambda model: None)  # a full garbage collection
