"""lmms-eval's own in-process classes, with tiny checkpoints: what reaches the processor, and what is recorded."""

import gc
import io
import json
import shutil
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from tqdm import tqdm

from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.tasks import TASKS
from tests.support.checkpoints import script_replies, template, watch_processor
from tests.support.commands import ideal
from tests.support.hosts import first_of

pytest.importorskip("lmms_eval")
pytest.importorskip("decord")
pytestmark = pytest.mark.xdist_group("lmms")  # it takes long to import

SMALL = ",min_pixels=1024,max_pixels=9216"


@pytest.fixture
def ask(in_lmms):
    def call(model, folder, task="rel_position", arguments="", tokens=4, **more):
        arguments = f"pretrained={folder},device_map=cpu{arguments}"
        return in_lmms(
            task, model, None, arguments=arguments, device="cpu", gen_kwargs=f"max_new_tokens={tokens}", **more
        )

    return call


def test_a_chat_class_gets_the_examples_and_a_simple_one_is_refused(ask, checkpoint, with_train, monkeypatch):
    options, folder = {"data": with_train, "shots": 1}, checkpoint("qwen3_vl")
    seen = watch_processor(monkeypatch, folder)
    ask("qwen3_vl", folder, arguments=SMALL, options=options)
    text, pictures = seen[-1]
    assert (len(pictures), text.count("<|im_start|>user"), text.count('assistant\n{"answer_option_id"')) == (4, 2, 1)
    with pytest.raises(SystemExit, match="no place for the examples"):
        ask("qwen3_vl", checkpoint("qwen3_vl"), arguments=SMALL, options=options, force_simple=True)


@pytest.fixture
def onevision(checkpoint, tmp_path):
    """LLaVA-OneVision-1.5 brings its own code, and has Qwen2-VL's processor."""
    folder = shutil.copytree(checkpoint("qwen2_vl"), tmp_path / "onevision")
    (folder / "own.py").write_text(
        "import transformers\nclass Model(transformers.Qwen2VLForConditionalGeneration): ...\n"
    )
    config = json.loads((folder / "config.json").read_text()) | {"auto_map": {"AutoModelForCausalLM": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def thumbnail(picture):
    return np.asarray(picture.convert("RGB").resize((4, 4), Image.Resampling.BOX), float)


@pytest.mark.parametrize(
    ("model", "kind", "simple", "batch_size"),
    [
        ("qwen3_vl", "qwen3_vl", False, 3),
        ("qwen3_vl", "qwen3_vl", True, 3),
        ("qwen3_5", "qwen3_5", False, 3),
        ("qwen2_vl", "qwen2_vl", True, 3),
        ("glm4v", "glm4v", True, 3),
        ("llava_onevision1_5", None, False, 3),
        ("llava_hf", "llava_onevision", False, 1),
        ("internvl_hf", "internvl", False, 1),
    ],
)
def test_each_class_gets_the_whole_request_of_the_right_item(
    ask, checkpoint, onevision, dataset, monkeypatch, model, kind, simple, batch_size
):
    folder = checkpoint(kind) if kind else onevision
    seen = watch_processor(monkeypatch, folder)
    monkeypatch.setattr("dualcog_tasks.hosts.lmms.model.TRIAL_REQUESTS", 1)  # so that batches span tasks
    small = SMALL * (kind not in ("glm4v", "llava_onevision", "internvl"))
    flags = {"options": {"frames": 2}, "limit": 2, "batch_size": batch_size, "force_simple": simple}
    stored = ask(model, folder, "", small, **flags)["dualcog"]
    assert [(one["summary"]["n"], one["summary"]["replies"]["failed"]) for one in stored.values()] == [(2, 0)] * 6
    for task in TASKS:
        evaluation = Evaluation(task, {"data": dataset, "frames": 2})
        for request in map(evaluation.request, evaluation.items[:2]):
            (text, pictures), *_ = [one for one in seen[-12:] if request.parts[0] in one[0]]
            assert text.count(request.system.strip()) == text.count("<|im_start|>system") == 1
            assert text.index(request.system.strip()) < text.index("<|im_start|>user")
            assert all(f"{round(time_s, 2)} s" in text for time_s in request.frame_times_s)
            for picture, file in zip(pictures, request.files(), strict=True):
                assert thumbnail(picture) == pytest.approx(thumbnail(Image.open(io.BytesIO(file.content))), abs=12)
    if kind == "llava_onevision":  # its template puts the pictures first, so each caption names its picture
        assert "Image 2: Video frame at" in seen[-1][0]


def test_a_batch_gives_the_replies_of_single_requests(ask, checkpoint):
    single, batched = (
        ask("qwen2_vl", checkpoint("qwen2_vl"), arguments=SMALL, limit=4, batch_size=size)["replies"] for size in (1, 4)
    )
    assert single == batched and len({reply["text"] for reply in single}) > 1


@pytest.mark.parametrize(("model", "kind"), [("qwen3_5", "qwen3_5"), ("glm4v", "glm4v")])
def test_the_mode_reaches_the_template(ask, checkpoint, monkeypatch, model, kind):
    seen = watch_processor(monkeypatch, checkpoint(kind))
    for mode, closed in (("instant", True), ("thinking", False)):
        ask(model, checkpoint(kind), options={"mode": mode})
        assert seen[-1][0].rstrip().endswith("</think>") == closed


def test_thinking_is_kept_and_a_cut_thought_is_known_by_its_tokens(ask, checkpoint, data, monkeypatch):
    answer, thinking = ideal(first_of(data, "rel_position")), {"options": {"mode": "thinking"}, "tokens": 200}
    script_replies(monkeypatch, checkpoint("qwen3_5"), f"Hm.</think>{answer}")
    done = ask("qwen3_5", checkpoint("qwen3_5"), **thinking)
    assert (done["replies"][0]["text"], done["grounded"], done["mode_applied"]) == (f"Hm.</think>{answer}", 1, 1)
    script_replies(monkeypatch, checkpoint("qwen3_5"), answer, finished=False)
    cut = ask("qwen3_5", checkpoint("qwen3_5"), force_simple=True, **thinking)
    assert (cut["acc"], cut["diagnostic_acc"], cut["cut_thoughts"]) == (1, 0, 1)
    script_replies(monkeypatch, checkpoint("qwen3_vl"), answer)
    plain = ask("qwen3_vl", checkpoint("qwen3_vl"), **thinking)
    assert (plain["acc"], plain["mode_applied"], plain["settings"]["mode_observed"]) == (1, 0, "instant")


def test_a_template_without_a_system_role_gets_the_text_from_the_user(ask, checkpoint, data, monkeypatch):
    folder = checkpoint("internvl", chat_template=template("<IMG_CONTEXT>\n", system=False))
    seen = watch_processor(monkeypatch, folder)
    ask("internvl_hf", folder, system_instruction="Be brief.")
    assert seen[-1][0].startswith(
        f"<|im_start|>user\nBe brief.\n\n{first_of(data, 'rel_position').question.system_prompt}"
    )


@pytest.mark.parametrize(
    ("model", "kind", "video", "said"),
    [
        ("huggingface", "qwen3_vl", "frames", "fail.* Use --model dualcog_hf"),
        ("internvl_hf", "internvl", "native", "with video=native: it .* Use video=frames"),
        ("glm4v", "glm4v", "native", "with video=native: it .* Use video=frames"),
        ("qwen2_vl", "qwen2_vl", "native", "does not tell the model the clip's times. Use video=frames"),
    ],
)
def test_what_cannot_carry_the_request_is_refused_with_a_route(ask, checkpoint, model, kind, video, said):
    with pytest.raises(SystemExit, match=said):
        ask(model, checkpoint(kind), "visibility", options={"video": video, "frames": 2})


def test_a_class_that_drops_a_picture_is_refused(ask, checkpoint, monkeypatch):
    from lmms_eval.models.simple.glm4v import GLM4V

    generate_until = GLM4V.generate_until

    def with_two_pictures(model, requests):
        for request in requests:
            text, generation, visuals, *rest = request.args
            request.arguments = (text, generation, lambda doc, visuals=visuals: visuals(doc)[:2], *rest)
        return generate_until(model, requests)

    monkeypatch.setattr(GLM4V, "generate_until", with_two_pictures)
    with pytest.raises(SystemExit, match="future_view: it drops picture 3 of 5"):
        ask("glm4v", checkpoint("glm4v"), "future_view")


def test_qwen3_vl_watches_a_clip_with_its_times_and_the_reference(ask, checkpoint, monkeypatch):
    seen = watch_processor(monkeypatch, checkpoint("qwen3_vl"))
    result = ask(
        "qwen3_vl", checkpoint("qwen3_vl"), "visibility", f"{SMALL},max_num_frames=4", options={"video": "native"}
    )
    assert (result["failed"], seen[-1][0].count("<|video_pad|>"), len(seen[-1][1])) == (0, 1, 1)


def test_a_rehearsal_leaves_no_progress_bar_to_the_garbage_collector(ask, checkpoint):
    """A bar that is collected while wandb holds its lock on stderr hangs the run."""
    gc.disable()
    try:
        earlier = set(tqdm._instances)
        ask("qwen3_vl", checkpoint("qwen3_vl"), arguments=SMALL)
        assert set(tqdm._instances) <= earlier
    finally:
        gc.enable()


def test_an_error_that_the_class_swallows_is_a_failure_and_no_empty_reply(ask, checkpoint, monkeypatch):
    def generate(*_, **__):
        raise RuntimeError("CUDA out of memory")

    monkeypatch.setattr("transformers.InternVLForConditionalGeneration.generate", generate)
    result = ask("internvl_hf", checkpoint("internvl"), limit=2)
    assert (result["failed"], result["empty"], result["acc"]) == (2, 0, None)


def test_vllm_is_sent_the_recorded_limit_and_the_switch(in_lmms, monkeypatch):
    """The host's class is real. The engine is a stand-in, as vLLM needs a GPU."""
    from lmms_eval.models.chat import vllm

    calls = []

    class LLM:
        __module__ = "vllm.entrypoints.llm"

        def __init__(self, **_):
            pass

        def chat(self, sampling_params, messages, chat_template, chat_template_kwargs):
            calls.append((sampling_params[0].max_tokens, chat_template_kwargs, messages[0][0]["role"]))
            return [SimpleNamespace(outputs=[SimpleNamespace(text="So far B", finish_reason="length", token_ids=[1])])]

    monkeypatch.setattr(sys.modules[vllm.VLLMSimple.__module__], "LLM", LLM)
    monkeypatch.setattr(vllm, "SamplingParams", SimpleNamespace)
    arguments = "model=Qwen/Qwen3.5-4B,disable_log_stats=True"
    result = in_lmms(model="vllm", name=None, arguments=arguments)
    assert calls == [(1024, {"enable_thinking": False}, "system")]
    assert (result["settings"]["max_tokens"], result["cut_thoughts"]) == (1024, 1)
    with pytest.raises(SystemExit, match=r"its times\. Use video=frames"):
        in_lmms("visibility", "vllm", None, {"video": "native"}, arguments)
