"""Read out of a host's results how it was started, so that a report can give the command again."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from dualcog_tasks.analysis.runs.identities import argument_pairs
from dualcog_tasks.analysis.runs.part import Launch
from dualcog_tasks.run.identity import significant
from dualcog_tasks.run.servers import Server

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog

_UNSHOWN = ("base_url", "extra_headers", "default_headers", "headers")  # they may hold credentials


def of_inspect(log: "EvalLog", settings: Mapping[str, Any]) -> Launch:
    """The flags of `inspect eval` that bear on a log's replies. Keys are left out."""
    spec, config = log.eval, log.eval.config
    limit = (
        "-".join(map(str, (config.limit[0] + 1, config.limit[1]))) if isinstance(config.limit, tuple) else config.limit
    )
    flags = {
        "model": spec.model,
        "model_base_url": spec.model_base_url and Server("", spec.model_base_url).public_url,
        **_shown(spec.model_generate_config.merge(log.plan.config).model_dump(mode="json")),
        "solver": spec.solver,
        "epochs": None if config.epochs == 1 else config.epochs,
        "limit": limit,
        "sample_id": config.sample_id,
    }
    arguments = [word for name, value in flags.items() if value is not None for word in _flag(name, value)]
    for flag, values in (("-M", spec.model_args), ("-S", spec.solver_args or {})):
        arguments += [word for name, value in _shown(values).items() for word in (flag, f"{name}={_text(value)}")]
    versions = {"dualcog_tasks": str(settings.get("package")), **spec.packages}
    return Launch("inspect", settings["task"], versions, arguments)


def of_results(results: Mapping[str, Any], settings: Mapping[str, Any]) -> Launch:
    """The flags of `lmms-eval` that bear on the replies in a results file, without keys. `evaluate` has none."""
    versions = {"dualcog_tasks": str(settings.get("package"))}
    if "call" in results:
        return Launch("python", settings["task"], versions)
    config = results.get("config") or {}
    typed, given = config.get("resolved_cli_args") or {}, argument_pairs(config.get("model_args"))
    address = {"base_url": Server("", str(given["base_url"])).public_url} if given.get("base_url") else {}
    flags = {
        "model": config.get("model"),
        "model_args": ",".join(f"{name}={_text(value)}" for name, value in (_shown(given) | address).items()),
        "gen_kwargs": ",".join(f"{name}={_text(v)}" for name, v in argument_pairs(config.get("gen_kwargs")).items()),
        "system_instruction": typed.get("system_instruction"),
        "limit": config.get("limit") and f"{config['limit']:g}",
        "offset": config.get("offset"),
        "seed": typed.get("seed") != [0, 1234, 1234, 1234] and typed.get("seed"),
    }
    arguments = [word for name, value in flags.items() if value for word in (f"--{name}", _text(value))]
    versions |= {"lmms_eval": str(settings["host_version"])} if "host_version" in settings else {}
    return Launch(
        "lmms-eval", settings["task"], versions, arguments + ["--force_simple"] * bool(typed.get("force_simple"))
    )


def _shown(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in significant(values).items() if name not in _UNSHOWN}


def _flag(name: str, value: Any) -> list[str]:
    flag = name.replace("_", "-")
    return [f"--{'no-' * (not value)}{flag}"] if isinstance(value, bool) else [f"--{flag}", _text(value)]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ",".join(map(str, value))
    return value if isinstance(value, str) else json.dumps(value)
