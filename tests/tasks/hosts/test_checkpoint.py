"""`dualcog/hf` and `dualcog_hf`, with tiny checkpoints."""

import json
import shutil
from pathlib import Path

import anyio
import pytest
from inspect_ai import eval as inspect_eval

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.checkpoint import Checkpoint
from dualcog_tasks.hosts.inspect import commands
from dualcog_tasks.hosts.inspect.checkpoint import CheckpointAPI
from dualcog_tasks.hosts.inspect.refusal import PrerequisiteError
from tests.support.checkpoints import script_replies, template, watch_processor, write_checkpoint
from tests.support.commands import PATIENCE_S, ideal
from tests.support.hosts import first_of, metrics_of

pytestmark = pytest.mark.xdist_group("lmms")  # torch takes long to import
PICTURE = "<|vision_start|><|image_pad|><|vision_end|>"


@pytest.fixture
def ask(in_inspect):
    def call(folder, task="rel_position", arguments=None, max_tokens=6, **more):
        return in_inspect(task, f"dualcog/hf/{folder}", model_args=arguments or {}, max_tokens=max_tokens, **more)

    return call


def texts(log):
    return {sample.id: sample.metadata["dualcog_reply"]["text"] for sample in log.samples}


def arrive_together(monkeypatch, count):
    """Hold requests back until there are so many. On a busy machine they could each miss the others' batch."""
    arrived, everyone, generate = [], anyio.Event(), CheckpointAPI.generate

    async def held(api, *arguments, **options):
        arrived.append(api)
        if len(arrived) == count:
            everyone.set()
        with anyio.fail_after(PATIENCE_S):
            await everyone.wait()
        return await generate(api, *arguments, **options)

    monkeypatch.setattr(CheckpointAPI, "generate", held)


@pytest.mark.parametrize("kind", ["qwen2_vl", "qwen3_5", "llava_onevision"])
def test_the_hosts_agree_reply_for_reply_and_a_batch_changes_nothing(ask, in_lmms, checkpoint, monkeypatch, kind):
    folder, options = checkpoint(kind), {"options": {"frames": 2}, "limit": 4}
    sizes, replies = [], Checkpoint.replies
    monkeypatch.setattr(Checkpoint, "replies", lambda *given: sizes.append(len(given[1])) or replies(*given))
    single = texts(ask(folder, "visibility", {"batch_size": 1}, **options))
    arrive_together(monkeypatch, 4)
    batched = texts(ask(folder, "visibility", {"batch_size": 4}, **options))
    flags = {"arguments": f"pretrained={folder}", "gen_kwargs": "max_new_tokens=6", "batch_size": 3}
    other = in_lmms("visibility", "dualcog_hf", None, **flags, **options)
    assert single == batched == {reply["id"]: reply["text"] for reply in other["replies"]}
    assert all(single.values()) and sizes == [1, 1, 1, 1, 4, 3, 1]


@pytest.mark.parametrize(
    ("chat_template", "start"),
    [(None, "<|im_start|>system\nBe brief.\n\n"), (template(PICTURE, system=False), "<|im_start|>user\nBe brief.\n\n")],
)
def test_the_whole_request_reaches_the_processor(ask, checkpoint, data, monkeypatch, chat_template, start):
    folder = checkpoint("qwen3_5", chat_template=chat_template)
    seen = watch_processor(monkeypatch, folder)
    ask(folder, "visibility", options={"frames": 2}, system_message="Be brief.")
    ((text, pictures),), question = seen, first_of(data, "visibility").question
    assert text.startswith(start + question.system_prompt.strip()) and question.prompt in text
    assert f"Video frame at 0.0 s:{PICTURE}Video frame at 2.3 s:{PICTURE}" in text
    assert [picture.size for picture in pictures] == [(160, 48), (160, 48), (640, 480)]


def test_modes_go_through_the_template_and_a_cut_thought_earns_nothing(ask, checkpoint, data, monkeypatch):
    folder, answer = checkpoint("qwen3_5"), ideal(first_of(data, "rel_position"))
    seen = watch_processor(monkeypatch, folder)
    script_replies(monkeypatch, folder, answer, finished=False)
    instant, thinking = (metrics_of(ask(folder, options={"mode": m}, max_tokens=99)) for m in ("instant", "thinking"))
    assert [text.rpartition("assistant\n")[2] for text, _ in seen] == ["<think>\n\n</think>\n\n", "<think>\n"]
    names = "acc", "grounded", "cut_thoughts", "mode_applied"
    assert [[found[name] for name in names] for found in (instant, thinking)] == [[1, 1, 0, 1], [1, 0, 1, 1]]


def test_a_template_that_always_thinks_gets_the_thinking_limit_and_is_reported(ask, checkpoint, monkeypatch):
    folder = checkpoint("qwen3_vl", chat_template=template(PICTURE, ending="<think>\n"))
    script_replies(monkeypatch, folder, "Left or right?</think>B")
    log = ask(folder, max_tokens=None)
    (run,) = score_runs([Path(log.location)])
    settings = run.tasks["rel_position"].settings
    assert (settings["max_tokens"], settings["mode_observed"], metrics_of(log)["mode_applied"]) == (8192, "thinking", 0)


def test_an_adapter_changes_the_replies_and_one_for_other_layers_is_refused(ask, checkpoint, tmp_path):
    import torch
    from peft import LoraConfig, get_peft_model
    from safetensors.torch import load_file, save_file
    from transformers import AutoModelForImageTextToText

    folder, adapter = checkpoint("qwen2_vl"), tmp_path / "adapter"
    torch.manual_seed(0)  # the adapter's weights are random
    lora = LoraConfig(r=2, lora_alpha=64, target_modules=["o_proj"], init_lora_weights=False)
    get_peft_model(AutoModelForImageTextToText.from_pretrained(folder), lora).save_pretrained(adapter)
    assert texts(ask(folder)) != texts(ask(folder, arguments={"adapter": str(adapter)}))
    assert ["adapter=" in run.name for run in score_runs([tmp_path / "logs"])] == [False, True]
    weights = load_file(adapter / "adapter_model.safetensors")
    save_file({f"other.{name}": value for name, value in weights.items()}, adapter / "adapter_model.safetensors")
    with pytest.raises(InputError, match="cannot be loaded: Found missing adapter keys"):
        Checkpoint(str(folder), {"adapter": str(adapter)})


def test_a_checkpoint_saved_over_another_is_another_run_and_gets_no_cached_reply(ask, in_lmms, tmp_path, monkeypatch):
    pytest.importorskip("trl")
    monkeypatch.setenv("INSPECT_CACHE_DIR", str(tmp_path / "cache"))
    flags = {"arguments": f"pretrained={tmp_path / 'm'}", "gen_kwargs": "max_new_tokens=6"}
    here, there = [], []
    for seed in (0, 1):
        write_checkpoint(tmp_path / "m", "qwen2_vl", seed=seed)
        monkeypatch.setattr("inspect_ai.model._model._models", {})  # as in a new process
        here += texts(ask(tmp_path / "m", cache=True)).values()
        there.append(in_lmms("rel_position", "dualcog_hf", None, use_cache=str(tmp_path / "c"), **flags)["replies"][0])
    assert here == [reply["text"] for reply in there] and here[0] != here[1]
    assert ["weights=" in run.name for run in score_runs([tmp_path / "logs"])] == [True, True]


def test_a_context_too_short_stops_the_run_with_the_option_that_helps(ask, checkpoint):
    log = ask(checkpoint("qwen3_vl", context=300), "visibility", limit=None, epochs=3, status="error")
    assert "it holds 300 tokens" in log.error.message and "frames=8" in log.error.message


@pytest.mark.parametrize(
    ("source", "arguments", "said"),
    [
        ("./nowhere/at/all", {}, "no such folder"),
        (None, {"adaptor": "x"}, "adaptor: unknown model argument"),
        (None, {"batch_size": 0}, "batch_size=0: must be"),
        (None, {"processor.max_pixles": 9}, "processor.max_pixles: Qwen3VLProcessor has no such setting"),
        (None, {"adapter": "/no/such"}, "/no/such: no such folder"),
    ],
)
def test_bad_arguments_are_named_before_the_run(ask, checkpoint, source, arguments, said):
    with pytest.raises(PrerequisiteError, match=said):
        ask(source or checkpoint("qwen3_vl"), arguments=arguments)


def test_missing_weights_a_clip_and_an_unknown_setting_are_refused(ask, in_lmms, checkpoint, tmp_path):
    folder = shutil.copytree(checkpoint("qwen3_vl"), tmp_path / "deeper")
    config = json.loads((folder / "config.json").read_text())
    config["text_config"]["num_hidden_layers"] = 2
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(SystemExit, match=r"its files lack \d+ of the model's weights"):
        in_lmms(model="dualcog_hf", name=None, arguments=f"pretrained={folder}")
    with pytest.raises(PrerequisiteError, match="Use video=frames"):
        ask(checkpoint("qwen3_vl"), "visibility", options={"video": "native"})
    (sample,) = ask(checkpoint("qwen3_vl"), presence_penalty=1.0).samples
    assert "cannot honour presence_penalty" in sample.error.message


def test_without_torch_the_extra_is_named(ask, monkeypatch):
    monkeypatch.setattr("dualcog_tasks.errors.find_spec", lambda name: name != "torch")
    with pytest.raises(PrerequisiteError, match=r'needs the hf extra.*pip install ".\\\[hf\]"'):
        ask("some/model")


def test_the_demo_and_missions_run_a_checkpoint(checkpoint, tmp_path, monkeypatch):
    folder = checkpoint("qwen3_vl")
    script_replies(monkeypatch, folder, '{"action": "done"}')
    commands.demo(f"dualcog/hf/{folder}", tmp_path / "demo.html", tmp_path / "logs", 1, ["batch_size=8"])
    assert f"| {folder} |" in (tmp_path / "demo.tables.md").read_text().replace("\\", "")
    seen = watch_processor(monkeypatch, folder)
    flags = {"task_args": {"missions": 1, "family": "patrol"}, "log_dir": str(tmp_path / "flights"), "display": "none"}
    (log,) = inspect_eval("dualcog_tasks/mission", f"dualcog/hf/{folder}", **flags)
    ((text, pictures),) = seen
    assert (metrics_of(log)["model_calls"], len(pictures), f"Camera, now:{PICTURE}" in text) == (1, 1, True)
