"""Read Inspect logs, and the results of lmms-eval and of `evaluate`."""

import re
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dualcog_tasks._io.documents import located
from dualcog_tasks.analysis.runs import identities, launches
from dualcog_tasks.analysis.runs.outputs import stored_reply
from dualcog_tasks.analysis.runs.part import Part, Response, check_settings
from dualcog_tasks.datasets.rows import same_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.log_keys import DIGEST_KEY, FLIGHT_SUFFIX, MISSIONS_KEY, REPLY_KEY, REQUEST_KEY, request_in

if TYPE_CHECKING:
    from inspect_ai.log import EvalLog, EvalSample, EvalSpec

UNREADABLE = (ValueError, KeyError, OSError, EOFError, zipfile.BadZipFile)


def read_log(path: Path) -> "EvalLog":
    """Read an Inspect log, skipping the bulky fields where its format allows. It raises InputError if it is broken."""
    from inspect_ai.log import read_eval_log

    unneeded = {"events", "attachments", "store"} if path.suffix == ".eval" else None
    try:
        return read_eval_log(path, exclude_fields=unneeded)
    except UNREADABLE as error:
        raise InputError(f"{path}: not a readable Inspect log ({str(error).splitlines()[0]})") from error


def header_of(path: Path) -> "EvalSpec | None":
    """Return an Inspect log's header. Any other or damaged file gives None, for the readers of questions to report."""
    if not path.is_file() or path.suffix not in (".eval", ".json"):
        return None
    if path.suffix == ".json":
        with path.open("rb") as file:
            if not re.search(rb'"eval":\s*\{', file.read(1024)):
                return None
    from inspect_ai.log import read_eval_log

    try:
        return read_eval_log(path, header_only=True).eval
    except UNREADABLE:
        return None


def is_mission_log(path: Path) -> bool:
    return path.name.endswith(FLIGHT_SUFFIX) or bool(
        (header := header_of(path)) and MISSIONS_KEY in (header.metadata or {})
    )


def time_of(log: "EvalLog") -> str:
    """A key that sorts logs by time.

    Logs are stamped to the second, which a quick retry may share, so the finer stamp of the last sample is added.
    """
    return log.eval.created + max((sample.completed_at or "" for sample in log.samples or ()), default="")


def request_of(path: Path, samples: Sequence["EvalSample"]) -> tuple[dict[str, Any], list[str]]:
    """How the model was asked, and a warning if a retry mixed two servers or checkpoints in the log."""
    requests = [sample.metadata[REQUEST_KEY] for sample in samples if REQUEST_KEY in sample.metadata]
    mixed = [name for name in ("base_url", "weights") if len({one[name] for one in requests if name in one}) > 1]
    return request_in(sample.metadata for sample in samples), [
        f"{path}: its retry was run with another {name}." for name in mixed
    ]


def read_inspect_log(path: Path) -> list[Part[Response]]:
    """The replies in an Inspect log, as a list of one part.

    It is empty if the log is not of one of our question tasks.
    """
    log = read_log(path)
    settings = (log.eval.metadata or {}).get("dualcog")
    if not settings:
        return []
    check_settings(path, settings)
    # A sample that was cancelled has an error but no score. It is missing, not failed.
    ended = [s for s in log.samples or () if REPLY_KEY in s.metadata or s.scores or log.status == "success"]
    samples = [s for s in ended if same_data(s.metadata.get(DIGEST_KEY, settings["digest"]), settings["digest"])]
    request, warnings = request_of(path, samples)
    model = request.get("model", log.eval.model)
    responses = []
    for sample in samples:
        stored = sample.metadata.get(REPLY_KEY) or {
            "text": None,
            "error": sample.error.message if sample.error else sample.limit and f"the {sample.limit.type} limit",
        }
        with located(f"{path}, sample {sample.id}"):
            responses.append(Response(str(sample.id), stored_reply(stored), model, sample.epoch))
    warnings += [f"{path}: the run did not finish (status: {log.status})."] * (log.status != "success")
    if len(samples) < len(ended):
        warnings.append(f"{path}: {len(ended) - len(samples)} of its replies were to other data, and were left out.")
    settings = settings | request
    identity = identities.of_inspect(log, settings)
    part = Part(path, responses, model, settings, time_of(log), warnings, identity, log.eval.task_id)
    part.launch = launches.of_inspect(log, settings)
    return [part]


def read_lmms_results(path: Path, results: dict[str, Any]) -> list[Part[Response]]:
    """One part for each of our tasks in a decoded results file of lmms-eval or of `evaluate`."""
    parts = []
    try:
        for stored in results.get("dualcog", {}).values():
            settings = stored["settings"]
            part = Part[Response](path, [], settings["model"], settings, path.name)
            part.identity = identities.of_results(results, settings)
            part.launch = launches.of_results(results, settings)
            for number, fields in enumerate(stored["replies"], 1):
                with located(f"{path}, reply {number} of {settings['task']}"):
                    part.responses.append(Response(str(fields["id"]), stored_reply(fields), part.model))
            parts.append(part)
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{path}: its dualcog section is broken ({error!r})") from error
    return parts
