"""Fixtures that run a task in either host, against the recording server unless the model is a checkpoint."""

import pytest
from inspect_ai import eval as inspect_eval

from tests.support.lmms import task_manager
from tests.support.speed import quicken_lmms


def metrics_of(log):
    return {name: metric.value for score in log.results.scores for name, metric in score.metrics.items()}


def first_of(data, task):
    return next(item for item in data.items if item.task == task)


@pytest.fixture
def in_inspect(server, dataset, tmp_path, monkeypatch):
    for service in ("LOCAL", "OPENAI", "ANTHROPIC", "GOOGLE", "OPENROUTER", "OLLAMA", "VLLM", "DASHSCOPE", "MOONSHOT"):
        monkeypatch.setenv(f"{service}_API_KEY", "unused")

    def call(task="rel_position", model="openai-api/local/mock", options=None, limit=1, status="success", **flags):
        url = server.url + ("" if str(model).startswith(("anthropic", "google")) else "/v1")
        usual = {"model_base_url": url, "log_dir": str(tmp_path / "logs"), "display": "none", "max_retries": 0}
        (log,) = inspect_eval(
            f"dualcog_tasks/{task}",
            task_args={"data": str(dataset), **(options or {})},
            model=model,
            limit=limit,
            **usual | flags,
        )
        assert log.status == status, log.error
        return log

    return call


@pytest.fixture
def in_lmms(server, dataset, monkeypatch):
    evaluator = pytest.importorskip("lmms_eval.evaluator")
    quicken_lmms(monkeypatch)
    monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
    monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", server.url)
    for service in ("ANTHROPIC", "GOOGLE"):
        monkeypatch.setenv(f"{service}_API_KEY", "unused")

    def call(task="rel_position", model="openai", name="mock", options=None, arguments="", limit=1, **flags):
        """The task's metrics with its stored section. For a group, each task's section is under "dualcog"."""
        with monkeypatch.context() as patch:
            for option, value in {"data": dataset, **(options or {})}.items():
                patch.setenv(f"DUALCOG_{option.upper()}", str(value))
            address = f",base_url={server.url}/v1,api_key=unused,max_retries=1" if "openai" in str(model) else ""
            task = "_".join(filter(None, ["uav_dualcog", task]))
            results = evaluator.simple_evaluate(
                model=model,
                model_args=f"model_version={name}{address}{arguments}" if name else arguments,
                tasks=[task],
                task_manager=task_manager(),
                limit=limit,
                **flags,
            )
        metrics = {key.removesuffix(",none"): value for key, value in results["results"][task].items()}
        return metrics | results["dualcog"].get(task, {}) | {key: results[key] for key in ("dualcog", "config")}

    return call
