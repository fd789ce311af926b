"""Write runs as the files that the official runner leaves, so that the benchmark's authors can check them."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from statistics import fmean
from typing import Any

from dualcog_tasks._io.files import atomic_files
from dualcog_tasks.analysis.rescoring import Result, ScoredRun
from dualcog_tasks.data.answer import Answer
from dualcog_tasks.errors import InputError
from dualcog_tasks.run.summary import Estimates, task_estimates
from dualcog_tasks.scorers.official import has_video_object
from dualcog_tasks.tasks import PAPER_TASKS, PROTOCOL, TASKS

_FORMAT = 1
_ROOT = Path("task_pipeline_data", "UAV-DualCog-V1")
_MANIFESTS = {"image": "manifests", "video": "datasets"}
_VIEWS = {"self": "Self-Aware", "environment": "Environment-Aware"}
# The official name of each of our metrics, in each bucket of video rows that the leaderboard shows.
_TEMPORAL = ("self_temporal_loc_f1@0.5", "self_temporal_loc_mean_tIoU")
_VIDEO_BUCKETS = {
    "self_composite_instance_recognition": (
        ("composite_acc", "composite_f1_50", "composite_mtiou"),
        ("set_instance_acc", *_TEMPORAL),
    ),
    "self_atomic_instance_recognition": (
        ("atomic_f1", "atomic_f1_50", "atomic_mtiou"),
        ("element_instance_f1", *_TEMPORAL),
    ),
    "env_visibility_reasoning": (
        ("count_acc", "f1_50", "mtiou"),
        ("main_metric", "segment_f1@0.5", "mean_best_tIoU"),
    ),
}
Row = dict[str, Any]


def write_official(runs: Sequence[ScoredRun], out: Path) -> list[str]:
    """Write a folder for each run, epoch, scene and medium under `out`, and return the lines to tell the user."""
    if not runs:
        raise InputError("--official is for runs of the six tasks; the official code has no missions")
    files: dict[Path, str] = {}
    names, notes = set[str](), []
    for run in runs:
        if probes := {found.settings.get("probe", "") for found in run.tasks.values()} & {"shuffled", "open"}:
            raise InputError(f"--official: {run.name} has probe={min(probes)}, whose items the official code lacks")
        groups = defaultdict(list)
        for result in (result for result in run.results if result.item.task in PAPER_TASKS):
            groups[result.response.epoch, result.item.scene, TASKS[result.item.task].medium].append(result)
        name = _safe(run.name)
        names.add(name := f"{name}_{len(names) + 1}" if name in names else name)
        has_epochs = len({epoch for epoch, _, _ in groups}) > 1
        for (epoch, scene, medium), results in groups.items():
            files |= _files(run, name + f"_epoch{epoch}" * has_epochs, _safe(scene), medium, results)
        if obstacles := dict.fromkeys(reason for task in run.tasks for reason in run.leaderboard_obstacles(task)):
            notes.append(f"warning: {run.name} is not comparable with the leaderboard: {'; '.join(obstacles)}.")
    with atomic_files() as open_file:
        for path, text in files.items():
            with open_file(out / path) as file:
                file.write(text.encode())
    return [*notes, f"Wrote {sum(path.name == 'report.json' for path in files)} run folder(s) under {out / _ROOT}"]


def _safe(name: str) -> str:
    """A name as the official runner puts it into a folder's name."""
    return re.sub(r"[^A-Za-z0-9._-]+", "_", name).strip("._")[:120] or "unnamed"


def _files(run: ScoredRun, name: str, scene: str, medium: str, results: Sequence[Result]) -> dict[Path, str]:
    """The files of one run on one scene's image or video tasks."""
    tasks = _ROOT / f"airsim_{scene}" / f"{medium}_tasks"
    manifest = tasks / _MANIFESTS[medium] / f"{scene}.latest_manifest.json"
    run_id = f"{scene}_{name}_{manifest.stem[:48]}_unique"
    head = {"run_id": run_id, "scene_id": scene, "engine": "airsim", "model": run.name}
    head |= {"manifest_path": manifest.as_posix()}
    predictions = list(map(_image_prediction if medium == "image" else _video_prediction, results))
    tables = {"requests": [_request(run, result) for result in results], "responses": list(map(_response, results))}
    texts = {
        f"{table}.jsonl": "".join(
            json.dumps({"run_id": run_id, "sample_id": result.item.id} | row) + "\n"
            for result, row in zip(results, rows, strict=True)
        )
        for table, rows in (tables | {"parsed_predictions": predictions}).items()
    }
    ours = {
        task: {"digest": run.tasks[task].digest, "not_comparable": run.leaderboard_obstacles(task)}
        for task in dict.fromkeys(result.item.task for result in results)
    }
    report = head | {
        "generated_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "summary": _image_summary(predictions) if medium == "image" else _video_summary(results, predictions),
        "api_overrides": {},
        "dualcog": {"format": _FORMAT, "protocol": PROTOCOL, "tasks": ours},
    }
    failed = [{"sample_index": n, "sample_id": one.item.id} for n, one in enumerate(results) if one.response.failed]
    indices = [sample["sample_index"] for sample in failed]
    failures = head | {"failed_count": len(failed), "failed_sample_indices": indices, "failed_samples": failed}
    texts |= {
        "report.json": json.dumps(report, indent=2),
        "failed_request_indices.json": json.dumps(failures, indent=2),
    }
    folder = tasks / "experiments"
    latest = {folder / f"{scene}.latest_report.json": texts["report.json"]}
    return {folder / run_id / file: text for file, text in texts.items()} | latest


def _request(run: ScoredRun, result: Result) -> Row:
    settings, spec = run.tasks[result.item.task].settings, TASKS[result.item.task]
    row = {"model": run.name, "request_model": run.model, "reasoning_mode": settings.get("mode") or "default"}
    return row | {"task_type" if spec.medium == "image" else "form": spec.official_id}


def _response(result: Result) -> Row:
    """A reply's row. A failure has no text, which the official code would parse as if it were the reply."""
    reply = result.response.reply
    usage = {"prompt_tokens": reply.input_tokens, "completion_tokens": reply.output_tokens}
    details = {"finish_reason": "length" if reply.truncated else "stop", "model": result.response.model, "usage": usage}
    return {
        "request_status": "error" if reply.text is None else "ok",
        "latency_ms": _latency_ms(result),
        "raw_text": reply.text or "",
        "raw_response": {"error": reply.error or "the request failed"} if reply.text is None else details,
        "usage": usage,
    }


def _latency_ms(result: Result) -> float | None:
    seconds = result.response.reply.latency_s
    return None if seconds is None else 1000 * seconds


def _read(result: Result) -> Answer:
    return Answer.from_json(result.score.official.answer if result.score.official else None)


def _image_prediction(result: Result) -> Row:
    item, answer, spec = result.item, _read(result), TASKS[result.item.task]
    metrics = result.score.official.metrics if result.score.official else {}
    row = {"scene_id": item.scene, "engine": "airsim", "view_definition": _VIEWS[spec.state]}
    row |= {"task_type": str(spec.official_id), "difficulty": item.difficulty}
    sides: Row = {}
    for side, found in (("gold", item.answer), ("pred", answer)):
        sides |= {f"{side}_option_ids": found.option_ids, f"{side}_option_id": next(iter(found.option_ids), None)}
        sides[f"{side}_bbox_xyxy_norm"] = item.answer.box and found.box
    outcome = {
        "parse_ok": bool(answer.option_ids and (answer.box or not item.answer.box)),
        "option_correct": bool(metrics["acc"]),
        "bbox_iou": metrics["miou"] or 0.0,
        "bbox_acc@50iou": bool(metrics["bbox50"]),
        "latency_ms": _latency_ms(result),
    }
    return row | sides | outcome


def _image_summary(rows: Sequence[Row]) -> Row:
    def means(rows: Sequence[Row]) -> Row:
        boxed = [row for row in rows if row["gold_bbox_xyxy_norm"]]
        boxes = {"bbox_acc@50iou": _mean(boxed, "bbox_acc@50iou"), "bbox_mean_iou": _mean(boxed, "bbox_iou")}
        return {"count": len(rows), "option_accuracy": _mean(rows, "option_correct"), **boxes}

    def by(key: Callable[[Row], str]) -> Row:
        return {value: means([row for row in rows if key(row) == value]) for value in dict.fromkeys(map(key, rows))}

    keys = {name: f"{{{name}}}" for name in ("view_definition", "task_type", "difficulty")}
    keys |= {"combo": "{view_definition}|{task_type}", "combo_by_difficulty": "{task_type}_{difficulty}"}
    timed = [row for row in rows if row["latency_ms"] is not None]
    return means(rows) | {
        "parse_success_rate": _mean(rows, "parse_ok"),
        "avg_latency_ms": _mean(timed, "latency_ms") if timed else None,
        "grouped": {name: by(pattern.format_map) for name, pattern in keys.items()},
    }


def _mean(rows: Sequence[Row], key: str) -> float:
    return fmean(row[key] for row in rows) if rows else 0.0


def _video_prediction(result: Result) -> Row:
    item, answer = result.item, _read(result)
    row: Row = {"scene_id": item.scene, "engine": "airsim", "mode": "single-landmark"}
    row |= {"form": TASKS[item.task].official_id, "difficulty_band": item.difficulty}
    for side, found in (("gold", item.answer), ("pred", answer)):
        fields = found.to_json() or {}
        row |= {
            f"{side}_option_ids": [event.option_id for event in found.events],
            f"{side}_answer_items": fields.get("answers", []),
            f"{side}_visible_count": found.count,
            f"{side}_visible_intervals_sec": fields.get("visible_intervals_sec", []),
        }
    return row | {"parse_ok": has_video_object(result.response.reply.text or ""), "latency_ms": _latency_ms(result)}


def _video_summary(results: Sequence[Result], rows: Sequence[Row]) -> Row:
    """The buckets of the official summary that the leaderboard is made of."""
    found: Estimates = {}
    for task in dict.fromkeys(result.item.task for result in results):
        found |= task_estimates(task, [result.score for result in results if result.item.task == task], "official")
    buckets = {}
    for form, (ours, theirs) in _VIDEO_BUCKETS.items():
        if main := found.get(ours[0]):
            values = {name: (one := found[metric]) and one.value for metric, name in zip(ours, theirs, strict=True)}
            buckets[f"single-landmark|{form}"] = {"count": main.n, "main_metric": main.value, **values}
    return {"count": len(rows), "parse_success_rate": _mean(rows, "parse_ok"), "grouped": {"combo": buckets}}
