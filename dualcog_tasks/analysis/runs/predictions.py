"""Read files with one reply in each row: predictions, the official runner's responses, and lmms-eval's samples."""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from dualcog_tasks.analysis.runs.part import Part, Response, some
from dualcog_tasks.analysis.runs.rows import Rows, read_text, rows_in
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.failures import reply_from_text
from dualcog_tasks.run.identity import Identity
from dualcog_tasks.scorers.reply import Reply


def read_rows(path: Path, rows: Rows) -> list[Part[Response]]:
    """Return the replies in `rows` as one run, or as one run for each model if several answer the same item."""
    if rows and "raw_text" in rows[0][1]:
        return [_official_part(path, rows)]
    responses = []
    problems = Problems()
    for place, row in rows:
        with problems.collect(place):
            responses.append(_response(row))
    problems.check()
    by_model = defaultdict(list)
    for response in responses:
        by_model[response.model].append(response)
    if len({(r.model, r.id) for r in responses}) > len({r.id for r in responses}):
        return [_part(path, of_model, model) for model, of_model in by_model.items()]
    part = _part(path, responses, some([model for model in by_model if model]))
    if len(by_model) > 1:
        part.warnings.append(
            f"{path}: its rows name {len(by_model)} models but share no item, so they count as one run."
        )
    return [part]


def _part(path: Path, responses: list[Response], model: str) -> Part[Response]:
    repeated = [item_id for item_id, count in Counter(response.id for response in responses).items() if count > 1]
    warnings = [f"{path}: {len(repeated)} duplicate id(s), of which the last row counts: {some(repeated)}."]
    return Part(path, responses, model, warnings=warnings if repeated else [], identity=_identity(path, model))


def _identity(path: Path, model: str, **more: str) -> Identity:
    """Return the identity of a run, which is its model's name. A file that names no model is a run of its own."""
    return Identity({"model": model, **more} if model else {"file": str(path), **more})


def _id(row: dict[str, Any]) -> str:
    value = row.get("id", row.get("sample_id"))
    if not isinstance(value, str | int) or not str(value).strip():
        raise InputError('has no "id"')
    return str(value).strip()


def _response(row: dict[str, Any]) -> Response:
    """Read a row of predictions, or of lmms-eval's samples. A null output is a failed request."""
    if isinstance(row.get("dualcog"), dict) and "reply" in row["dualcog"]:
        return Response(_id(row["dualcog"]), Reply(**row["dualcog"]["reply"]))
    if "output" not in row:
        raise InputError('has no "output"; write null for a failed request')
    output = row["output"]
    if output is None or output != output:  # pandas writes NaN for null
        reply = Reply(None, error="null output")
    else:
        reply = reply_from_text(output if isinstance(output, str) else json.dumps(output))
    return Response(_id(row), reply, str(row.get("model") or "").strip())


def _official_part(path: Path, rows: Rows) -> Part[Response]:
    """Read the official runner's responses.jsonl as a run."""
    model = _official_model(path, rows)
    responses = []
    problems = Problems()
    for place, row in rows:
        with problems.collect(place):
            responses.append(Response(_id(row), _official_reply(row), model))
    problems.check()
    identity = _identity(path, model, host="official")
    # A resumed run repeats ids by design, so they are no cause for a warning.
    return Part(path, responses, model, {"runner": "official", "video": "native"}, created=str(path), identity=identity)


def _official_reply(row: dict[str, Any]) -> Reply:
    """Return the reply in a row of official responses.

    The error field tells whether the request failed, because the status stays "error" after a successful retry.
    """
    details: dict[str, Any] = row["raw_response"] if isinstance(row.get("raw_response"), dict) else {}
    text, error = str(row.get("raw_text") or ""), details.get("error")
    if error == "empty_model_response":
        text = ""
    elif error or (row.get("request_status") == "error" and text and not details):
        return Reply(None, error=str(error or text))
    usage = row.get("usage") or details.get("usage")
    usage = usage if isinstance(usage, dict) else {}
    latency_ms = row.get("latency_ms")
    return Reply(
        text,
        truncated=details.get("finish_reason") == "length",
        latency_s=latency_ms / 1000 if isinstance(latency_ms, int | float) else None,
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
    )


def _official_model(path: Path, rows: Rows) -> str:
    """Return the model's name, from requests.jsonl if it lies beside the responses.

    Only the requests have the name with its -Instant or -Thinking suffix; the responses have the server's name.
    """
    requests = path.with_name("requests.jsonl")
    if requests.is_file() and (first := read_text(requests).strip().partition("\n")[0]):
        return str(rows_in(first, requests)[0][1].get("model") or "")
    details = (row.get("raw_response") for _, row in rows)
    return next((str(fields["model"]) for fields in details if isinstance(fields, dict) and fields.get("model")), "")
