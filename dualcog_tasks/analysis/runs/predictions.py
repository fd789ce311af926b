"""Read files with one reply in each row: predictions, the official runner's responses, and lmms-eval's samples."""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

from dualcog_tasks.analysis.runs.outputs import reply_in, stored_reply
from dualcog_tasks.analysis.runs.part import Part, Response, encodable, some
from dualcog_tasks.analysis.runs.rows import Rows, read_text, rows_in
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.identity import Identity
from dualcog_tasks.scorers.reply import Reply

_OFFICIAL_FIELDS = {"sample_id", "request_status", "raw_text", "raw_response"}


def read_rows(path: Path, rows: Rows) -> list[Part[Response]]:
    """Return the replies in `rows` as one run, or as one run for each model if several answer the same item."""
    if _is_official(rows):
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


def _is_official(rows: Rows) -> bool:
    """Whether the official runner wrote the rows. Beside an `output`, it takes all of the runner's fields to say so."""
    with_output = [row for _, row in rows if "output" in row]
    if not with_output:
        return any("raw_text" in row and "dualcog" not in row for _, row in rows)
    return all(
        "id" not in row and row.keys() >= _OFFICIAL_FIELDS and isinstance(row["raw_response"], dict)
        for row in with_output
    )


def _part(path: Path, responses: list[Response], model: str) -> Part[Response]:
    repeated = [item_id for item_id, count in Counter(response.id for response in responses).items() if count > 1]
    warnings = [f"{path}: {len(repeated)} duplicate id(s), of which the last row counts: {some(repeated)}."]
    return Part(path, responses, model, warnings=warnings if repeated else [], identity=_identity(path, model))


def _identity(path: Path, model: str, **more: str) -> Identity:
    """Return the identity of a run, which is its model's name. A file that names no model is a run of its own."""
    return Identity({"model": model, **more} if model else {"file": str(path), **more})


def _name(row: dict[str, Any], column: str) -> str:
    """Return the text or number in a column as a name, which is empty if the row has none."""
    value = row.get(column)
    if isinstance(value, bool | list | dict):
        raise InputError(f'its "{column}" is not a text')
    return "" if value is None or value != value else encodable(str(value).strip())


def _id(row: dict[str, Any], columns: tuple[str, ...] = ("id", "sample_id")) -> str:
    """Return the item's id, from the first of `columns` that the row has."""
    if not (item_id := _name(row, next((column for column in columns if column in row), ""))):
        raise InputError(f'has no "{columns[0]}"')
    return item_id


def _response(row: dict[str, Any]) -> Response:
    """Read a row of predictions, or of lmms-eval's samples."""
    if "output" in row:
        return Response(_id(row), reply_in(row["output"]), _name(row, "model"))
    if isinstance(row.get("dualcog"), dict) and "reply" in row["dualcog"]:
        return Response(_id(row["dualcog"]), stored_reply(row["dualcog"]["reply"]))
    raise InputError('has no "output"; write null for a failed request')


def _official_part(path: Path, rows: Rows) -> Part[Response]:
    """Read the official runner's responses.jsonl as a run."""
    model = encodable(_official_model(path, rows))
    responses = []
    problems = Problems()
    for place, row in rows:
        with problems.collect(place):
            responses.append(Response(_id(row, ("sample_id", "id")), _official_reply(row), model))
    problems.check()
    identity = _identity(path, model, host="official")
    # A resumed run repeats ids by design, so they are no cause for a warning.
    part = Part(path, responses, model, {"runner": "official", "video": "native"}, created=str(path), identity=identity)
    if any("output" in row for _, row in rows):
        part.warnings.append(f'{path}: is a file of the official runner, so "raw_text" is scored, and not "output".')
    return part


def _official_reply(row: dict[str, Any]) -> Reply:
    """Return the reply in a row of official responses.

    The error field tells whether the request failed, because the status stays "error" after a successful retry.
    """
    details: dict[str, Any] = row["raw_response"] if isinstance(row.get("raw_response"), dict) else {}
    error = details.get("error")
    if "raw_text" not in row and not error:
        raise InputError('has no "raw_text"')
    reply = reply_in("" if row.get("raw_text") is None else row["raw_text"], "raw_text")
    if error == "empty_model_response":
        reply = Reply("")
    elif error or (row.get("request_status") == "error" and reply.text and not details):
        return Reply(None, error=str(error or reply.text))
    usage = row.get("usage") or details.get("usage")
    usage = usage if isinstance(usage, dict) else {}
    latency_ms = _amount(row.get("latency_ms"))
    return replace(
        reply,
        truncated=details.get("finish_reason") == "length",
        latency_s=None if latency_ms is None else latency_ms / 1000,
        input_tokens=_amount(usage.get("prompt_tokens")),
        output_tokens=_amount(usage.get("completion_tokens")),
    )


def _amount(value: Any) -> Any:
    """Return a count or a duration, or None if the value is neither. No score depends on it."""
    return value if type(value) in (int, float) and 0 <= value <= sys.maxsize else None


def _official_model(path: Path, rows: Rows) -> str:
    """Return the model's name, from requests.jsonl if it lies beside the responses.

    Only the requests have the name with its -Instant or -Thinking suffix; the responses have the server's name.
    """
    requests = path.with_name("requests.jsonl")
    if requests.is_file() and (first := read_text(requests).strip().partition("\n")[0]):
        return next((str(row.get("model") or "") for _, row in rows_in(first, requests)), "")
    details = (row.get("raw_response") for _, row in rows)
    return next((str(fields["model"]) for fields in details if isinstance(fields, dict) and fields.get("model")), "")
