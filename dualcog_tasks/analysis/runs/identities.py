"""Read a run's identity out of what each host stores. Logs of every format hold enough for it."""

import json
import re
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import TYPE_CHECKING, Any

from dualcog_tasks.analysis.runs.part import Part, Response
from dualcog_tasks.errors import Problems
from dualcog_tasks.run import modes
from dualcog_tasks.run.identity import OF_CLIPS, Identity, significant
from dualcog_tasks.run.options import parse_options

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog

_LIMITS = ("max_tokens", "temperature")
_OF_THE_REQUEST = ("model", "server", "base_url", "switch", "weights")
_SETUP_STEPS, _DEFAULT_SOLVERS = ("pose_question", "take_off"), ("ask", "model_pilot", "reference_pilot")
_VIDEO_OPTIONS = ("video", "frames", "fps")
LMMS_SEEDS = {"random_seed": 0, "numpy_seed": 1234, "torch_seed": 1234}


def of_settings(settings: Mapping[str, Any], of_host: Mapping[str, Any], given: Mapping[str, Any]) -> Identity:
    """Make an identity from one task's recorded `settings` and the host's own (`of_host`).

    `given` are the video options of the command, which may have been meant for its other tasks.
    """
    own, task = significant(settings), settings.get("task")
    known = {name: own.pop(name) for name in _OF_THE_REQUEST if name in own}
    # The limits as they were asked, since a run whose requests all failed cannot tell what was sent.
    asked = settings.get("asked", settings)
    usual = {"max_tokens": modes.MAX_TOKENS[settings.get("mode") or "instant"], "temperature": modes.TEMPERATURE}
    for name in _LIMITS:
        own.pop(name, None)
        if name in asked:
            known[name] = None if asked[name] == usual[name] else asked[name]
    if task:
        known |= {"fps": None} if "video" in own else {}  # so that it differs from a run with `fps`
        known |= {name: own.pop(name) for name in OF_CLIPS if name in own}
        known |= {f"examples:{task}": own.pop("examples")} if "examples" in own else {}
        known |= {f"digest:{task}": settings["digest"], f"task_version:{task}": own.pop("task_version", None)}
    options = parse_options(given, Problems())
    unused = {name: getattr(options, name) for name in _VIDEO_OPTIONS if name in given}
    return Identity(own | significant(of_host), known, unused)


def of_inspect(log: "EvalLog", settings: Mapping[str, Any]) -> Identity:
    """The identity of an Inspect log, with its generation flags, model arguments, solver and epochs."""
    spec = log.eval
    flags = spec.model_generate_config.merge(log.plan.config).model_dump(mode="json", exclude={*_LIMITS})
    epochs = None if spec.config.epochs == 1 else spec.config.epochs
    of_host = {"host": "inspect", "solver": solver_of(log), "epochs": epochs}
    if settings.get("pilot", "model") == "model" or of_host["solver"]:
        service = spec.model.removesuffix(f"/{settings.get('model')}")
        roles = spec.model_dump(mode="json", include={"model_roles"})
        of_host |= {"service": service, **flags, **roles, **_arguments(spec.model_args)}
        settings = {
            "model": spec.model,
            "base_url": spec.model_base_url and spec.model_base_url.rstrip("/"),
            **settings,
        }
    given = {name: spec.task_args.get(name) for name in _VIDEO_OPTIONS}
    return of_settings(settings, of_host, given if "task" in settings else {})


def solver_of(log: "EvalLog") -> str:
    """The names of the user's solvers, with a checksum of any arguments. It is empty for the task's own solver."""
    left_out = _SETUP_STEPS if log.eval.solver and log.eval.solver != "chain" else _SETUP_STEPS + _DEFAULT_SOLVERS
    steps = [step for step in log.plan.steps if step.solver.rpartition("/")[2] not in left_out]
    names = "+".join(step.solver.rpartition("/")[2] for step in steps)
    arguments = [step.params_passed for step in steps]
    if any(arguments):
        return f"{names}#{zlib.crc32(json.dumps(arguments, sort_keys=True, default=str).encode()) & 0xFFFFFF:06x}"
    return "" if names == "generate" else names


def of_results(results: Mapping[str, Any], settings: Mapping[str, Any]) -> Identity:
    """The identity of one task in a results file, with lmms-eval's generation and model arguments and its seeds."""
    if "call" in results:  # nothing tells whether two calls of `evaluate` had the same weights
        identity = of_settings(settings, {"host": "python"}, {})
        return replace(identity, where_known={**identity.where_known, "call:id": str(results["call"])})
    config = results.get("config") or {}
    generation = argument_pairs(config.get("gen_kwargs"))
    arguments = argument_pairs(config.get("model_args"))
    of_host = {
        "host": "lmms-eval",
        "service": config.get("model"),
        "force_simple": (config.get("resolved_cli_args") or {}).get("force_simple") or None,
        **{name: config[name] for name, usual in LMMS_SEEDS.items() if config.get(name, usual) != usual},
        **{name: value for name, value in generation.items() if name not in ("max_new_tokens", "temperature")},
        **_arguments({name: value for name, value in arguments.items() if value != settings["model"]}),
    }
    others = [stored["settings"] for stored in results["dualcog"].values()]
    given = {name: other[name] for other in others for name in _VIDEO_OPTIONS if other.get(name)}
    given = {"fps": None} | given if given else {}
    return of_settings({"base_url": arguments.get("base_url"), **settings}, of_host, given)


def _arguments(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return significant({name: value for name, value in arguments.items() if name != "base_url"})


def argument_pairs(listed: Any) -> dict[str, Any]:
    """Parse lmms-eval's `a=1,b=2` into a dict."""
    if isinstance(listed, Mapping):
        return dict(listed)
    pairs = (pair.partition("=") for pair in re.split(r",(?=\s*[\w.]+=)", str(listed or "").strip(", ")) if pair)
    return {name.strip(): _typed(value) for name, _, value in pairs}


def _typed(text: str) -> Any:
    try:
        return json.loads(text.lower() if text.lower() in ("true", "false") else text)
    except ValueError:
        return text


def name_the_data(parts: Iterable[Part[Response]]) -> None:
    """Set one name for the data in the identities of all parts that used it, wherever each machine keeps it."""
    names: dict[tuple[str, str], str] = {}
    for part in parts:
        if "task" in (settings := part.settings):
            whole, path = settings.get("dataset"), settings["data"]
            signs = [(settings["task"], settings["digest"]), ("dataset", whole) if whole else ("path", path)]
            own = f"{PureWindowsPath(path).name}@{whole[:4]}{whole[-4:]}" if whole else path  # splits at / and \ alike
            name = next((names[sign] for sign in signs if sign in names), own)
            names |= dict.fromkeys(signs, name)
            part.identity = replace(part.identity, settings={**part.identity.settings, "data": name})
