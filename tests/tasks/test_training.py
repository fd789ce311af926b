"""One real step of each stage of examples/probe.py. Select it with `pytest -m training`."""

import json
import math
import os
import runpy
from dataclasses import replace
from functools import wraps

import pytest

from dualcog_tasks.errors import InputError
from dualcog_tasks.export.exporting import export_split
from tests.support import ROOT
from tests.support.commands import run

pytestmark = pytest.mark.training
USERS_ENVIRONMENT = dict(os.environ)  # before the suite cuts itself off from the Hub


@pytest.fixture(scope="module")
def probe():
    pytest.importorskip("trl")
    return runpy.run_path(str(ROOT / "examples" / "probe.py"))


def test_one_step_of_each_stage_changes_the_language_model_alone(probe, tmp_path, monkeypatch):
    from safetensors.torch import load_file

    preset = probe["PRESETS"]["cpu"]
    with monkeypatch.context() as patch:
        patch.setattr(os, "environ", USERS_ENVIRONMENT)
        run("hf", "download", preset.model, "--exclude", "onnx/*", "--local-dir", tmp_path / "base")
    step = {"max_steps": 1, "warmup_steps": 0, "logging_steps": 1, "gradient_accumulation_steps": 1}
    preset = replace(preset, reply_tokens=12, sft=preset.sft | step, grpo=preset.grpo | step)

    def as_if_finished(reward, _):
        """The replies are cut only to save time. As cut thoughts they would all earn 0, and give no gradient."""
        return wraps(reward)(
            lambda completions, **row: reward(completions, truncated=[False] * len(completions), **row)
        )

    monkeypatch.setitem(probe["train"].__globals__, "with_stop_reason", as_if_finished)
    export_split("sample", tmp_path / "items", split="test", allow_test=True, tasks=["rel_position"])
    probe["save"](*probe["load"](tmp_path / "base", preset), tmp_path / "before")

    for start, stage in (("before", "sft"), ("sft", "grpo")):
        state = probe["train"](stage, tmp_path / start, tmp_path / stage, tmp_path / "items", preset)
        logged = state.log_history[0]
        assert state.global_step == 1
        assert math.isfinite(logged["loss"])
        assert logged["grad_norm"] > 0
        old, new = (load_file(tmp_path / name / "model.safetensors") for name in (start, stage))
        changed = [name for name in old if not old[name].equal(new[name])]
        assert any("text_model" in name for name in changed)
        assert not any("vision_model" in name for name in changed)
    assert 0 < logged["rewards/answer_reward/mean"] < 1
    assert json.loads((tmp_path / "grpo" / "config.json").read_text())["text_config"]["use_cache"]


def test_the_probe_refuses_to_test_on_what_it_trains_on(probe, tmp_path):
    export_split("sample", tmp_path / "items", split="test", allow_test=True, tasks=["rel_position"])
    with pytest.raises(InputError, match="holds scenes of the test split of sample"):
        probe["probe"](probe["PRESETS"]["cpu"], tmp_path / "items", "sample", tmp_path / "out")
