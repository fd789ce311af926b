"""Turn a mode ("instant" or "thinking") into request settings: a thinking switch, a token limit and a temperature.

A switch is whatever turns thinking on or off for one model on one server. `run.switches` holds the table of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dualcog_tasks.run.servers import Server
from dualcog_tasks.run.switches import Mode, Switch, SwitchRow, built_in_rows

__all__ = ["LOW_BUDGET_TOKENS", "MAX_TOKENS", "TEMPERATURE", "Mode", "RequestPlan", "plan_for"]

MAX_TOKENS: dict[Mode, int] = {"instant": 1024, "thinking": 8192}
TEMPERATURE = 0.0
LOW_BUDGET_TOKENS = 4096
"""The thinking budget that stands for low effort, in APIs that take one.

Inspect sends the same, so both hosts agree.
"""

_THINKING_KEYS = {"reasoning", "reasoning_effort", "enable_thinking", "thinking", "thinking_mode", "thinking_budget"}
_OFF = (False, "false", "none", {"enabled": False}, {"type": "disabled"}, {"effort": "none"})


@dataclass(frozen=True, slots=True)
class RequestPlan:
    """The switch, token limit and temperature for all requests to one model.

    `caveat` says why the model may not run in the chosen mode. Its replies later show whether it did.
    """

    model: str
    server: Server
    mode: Mode
    switch: Switch
    thinks: bool  # the model is expected to think
    max_tokens: int
    temperature: float | None
    caveat: str = ""

    def body(self, own: Mapping[str, Any] | None) -> dict[str, Any]:
        """The extra fields of the request's body: those of the switch, with the user's `own` merged in."""
        merged: dict[str, Any] = dict(self.switch.body)
        for key, value in (own or {}).items():
            both_objects = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_objects else value
        return merged

    def record(self) -> dict[str, Any]:
        """The plan as results store it. `run.observations` later corrects the mode and limits by what happened."""
        limits = {"max_tokens": self.max_tokens, "temperature": self.temperature}
        return limits | {
            "model": self.model,
            "server": self.server.kind,
            "base_url": self.server.public_url or None,
            "mode": self.mode,
            "mode_note": f"mode={self.mode} was not applied to {self.model}: {self.caveat}." if self.caveat else None,
            "switch": self.switch.model_dump(exclude_defaults=True),
            "asked": limits,
        }


def plan_for(
    model: str, server: Server, mode: Mode, flags: Mapping[str, Any], rows: Sequence[SwitchRow] = (), family: str = ""
) -> RequestPlan:
    """Choose the switch, token limit and temperature that run a model in a mode on a server.

    `flags` are the user's own settings, which win: `max_tokens`, `temperature`, and any field that says how to think.
    `rows` are tried before the built-in ones. A row matches the model's name, or its `family` if the host knows that.
    """
    matching = [
        row for row in (*rows, *built_in_rows()) if any(row.matches(n, server) for n in (model, family or model))
    ]
    chosen = next((row for row in matching if row.has_switches), None)
    heeded = matching[: matching.index(chosen) + 1] if chosen else matching
    only = next((row.only for row in heeded if row.only), None)
    if not (only or chosen) and server.kind == "template":  # the template has no switch, and nothing is hidden
        only = "instant"
    switch, caveat = _switch(chosen, only, mode, server)
    thinks = (only or mode) == "thinking" and bool(only or switch != Switch())

    given = {**flags, **(flags.get("chat_template_kwargs") or {})}
    if own := {key: value for key, value in given.items() if key in _THINKING_KEYS and value is not None}:
        listed = ", ".join(f"{key}={value}" for key, value in own.items())
        switch, caveat = Switch(), f"your own setting {listed} is used instead"
        thinks = only == "thinking" or (only is None and not any(value in _OFF for value in own.values()))
    if server.kind == "built-in":
        switch, caveat, thinks = Switch(), "", False

    max_tokens, temperature = flags.get("max_tokens"), flags.get("temperature")
    if temperature is None and not any(row.fixed_temperature for row in heeded):
        temperature = TEMPERATURE
    max_tokens = max_tokens or MAX_TOKENS["thinking" if thinks else mode]
    return RequestPlan(model, server, mode, switch, thinks, max_tokens, temperature, caveat)


def _switch(row: SwitchRow | None, only: Mode | None, mode: Mode, server: Server) -> tuple[Switch, str]:
    """The switch to send, and why it may not bring about the mode."""
    switch: Switch | None = None
    if row and (row.only or only != "instant"):  # a server may refuse a switch for a model that cannot think
        switch = getattr(row, mode if row.only else only or mode)
    caveat = f"it can only run as mode={only}" if only and only != mode else ""
    if switch is None and only is None:
        caveat = (
            "dualcog knows no switch for it on this server, so it runs as the server is set up. "
            "Give one in a file, with the option `switches`"
        )
    switch = switch or Switch()
    # Inspect's providers for these two would not pass an effort on as it is.
    spellings: dict[str, dict[str, Any]] = {
        "openrouter": {"reasoning": {"effort": switch.effort}},
        "ollama": {"reasoning_effort": switch.effort},
    }
    if switch.effort and server.kind in spellings:
        switch = switch.model_copy(update={"effort": None, "body": {**spellings[server.kind], **switch.body}})
    return switch, caveat
