"""The paper's probe: SFT, then GRPO, and the six tasks on unseen scenes before and after each.

    dualcog build --landmarks 128 --train-landmarks 936 && dualcog export --frames 8
    python examples/probe.py    # or: accelerate launch examples/probe.py

Run it again after an interruption: finished stages are kept. docs/training.md has the CPU preset and its results.
"""

import argparse
import json
import subprocess
import sys
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import inspect_ai
from accelerate import PartialState
from datasets import load_dataset
from peft import LoraConfig
from transformers import AutoModelForImageTextToText, AutoProcessor, set_seed
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from dualcog_tasks._io.files import write_atomically
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.rewards import answer_reward, box_reward, format_reward, interval_reward, with_stop_reason

REWARDS = [format_reward, answer_reward, box_reward, interval_reward]
NO_THINKING = {"enable_thinking": False}  # as the tasks' `instant` mode asks


@dataclass(frozen=True)
class Preset:
    model: str = "Qwen/Qwen3.5-4B"
    dtype: str = "bfloat16"
    processor: dict[str, Any] = field(default_factory=dict)
    reply_tokens: int = 256
    both: dict[str, Any] = field(default_factory=lambda: {"bf16": True, "gradient_accumulation_steps": 16})
    sft: dict[str, Any] = field(default_factory=lambda: {"learning_rate": 1e-4, "num_train_epochs": 1})
    grpo: dict[str, Any] = field(default_factory=lambda: {"learning_rate": 1e-5, "max_steps": 500})


_SMALL = {"longest_edge": 256}
PRESETS = {
    "gpu": Preset(),
    "cpu": Preset(
        "HuggingFaceTB/SmolVLM-256M-Instruct",
        "float32",
        processor={"do_image_splitting": False, "size": _SMALL, "max_image_size": _SMALL, "image_seq_len": 16},
        reply_tokens=128,
        both={"use_cpu": True, "bf16": False, "gradient_checkpointing": False},
        sft={"learning_rate": 1e-3, "max_steps": 80, "gradient_accumulation_steps": 2},
        grpo={"learning_rate": 5e-5, "max_steps": 12, "num_generations": 4, "per_device_train_batch_size": 4},
    ),
}


def save(model: Any, processor: Any, folder: Path) -> None:
    if PartialState().is_main_process:
        draft = folder.with_name(f".{folder.name}")
        model.config.use_cache = model.config.get_text_config().use_cache = True  # training turns it off
        model.save_pretrained(draft)
        processor.save_pretrained(draft)
        draft.rename(folder)
    PartialState().wait_for_everyone()


def load(source: str | Path, preset: Preset) -> tuple[Any, Any]:
    model = AutoModelForImageTextToText.from_pretrained(source, dtype=preset.dtype)
    return model, AutoProcessor.from_pretrained(source, **preset.processor)


def train(stage: str, start: Path, end: Path, export: Path, preset: Preset) -> Any:
    """Fits a LoRA adapter to the model in `start`, and saves the two merged as `end`."""
    set_seed(0)
    model, processor = load(start, preset)
    items = load_dataset(str(export), stage, split="train")
    lora = LoraConfig(r=16, lora_alpha=32, target_modules="all-linear", exclude_modules=r".*(visual|vision_model)\..*")
    shared = {"processing_class": processor, "peft_config": lora}
    options = {"output_dir": f"{end}-trainer", "per_device_train_batch_size": 1, "warmup_steps": 0.05}
    options |= {"save_strategy": "no", "logging_steps": 8, "report_to": "none", **preset.both, **getattr(preset, stage)}
    if stage == "sft":
        items = items.add_column("chat_template_kwargs", [NO_THINKING] * len(items))
        trainer = SFTTrainer(model, SFTConfig(max_length=None, **options), train_dataset=items, **shared)
    else:
        config = GRPOConfig(max_completion_length=preset.reply_tokens, chat_template_kwargs=NO_THINKING, **options)
        rewards = [with_stop_reason(reward, processor) for reward in REWARDS]
        trainer = GRPOTrainer(model, rewards, config, train_dataset=items, **shared)
    trainer.train()
    trainer.save_state()
    save(trainer.model.merge_and_unload(), AutoProcessor.from_pretrained(start), end)
    return trainer.state


def evaluate(model: Path, tasks: list[str], task_args: dict[str, Any], preset: Preset) -> Path:
    logs = model.with_name(f"{model.name}-logs")
    arguments = {"dtype": preset.dtype, "device": "cpu" if preset.both.get("use_cpu") else "auto"}
    finished, _ = inspect_ai.eval_set(
        [f"dualcog_tasks/{task}" for task in tasks],
        str(logs),
        model=inspect_ai.model.get_model(f"dualcog/hf/{model}", memoize=False, **arguments),
        task_args=task_args,
        max_tokens=preset.reply_tokens,
        **{"max_tasks": 1, "retry_attempts": 1, "fail_on_error": True},
        display="plain",
    )
    if not finished:
        raise InputError(f"{logs}: some requests failed; run the same command again to go on")
    return logs


def probe(preset: Preset, export: Path, data: str | None, out: Path) -> None:
    record = json.loads((export / ".dualcog-export.json").read_bytes())
    test = load_data(data)
    if seen := {item.scene for item in test.items} & {*record["scenes"]}:
        raise InputError(f"{export}: holds scenes of the test split of {test.name}: {', '.join(sorted(seen))}")
    settings, kept = json.dumps([asdict(preset), record["digest"], record["frames"]]), out / "settings.json"
    if kept.exists() and kept.read_text("utf-8") != settings:
        raise InputError(f"{out}: holds a probe with other settings or training data; choose another --out")
    write_atomically(kept, settings)

    before, sft, grpo = models = [out / f"{Path(preset.model).name}-{stage}" for stage in ("before", "sft", "grpo")]
    missing = [model for model in models if not model.exists()]
    PartialState(cpu=preset.both.get("use_cpu", False)).wait_for_everyone()  # so that all agree on what is missing
    if before in missing:
        save(*load(preset.model, preset), before)
    if sft in missing:
        train("sft", before, sft, export, preset)
    if grpo in missing:
        train("grpo", sft, grpo, export, preset)
    if PartialState().is_main_process:
        tasks = list(dict.fromkeys(item.task for item in test.items))
        task_args = {"data": test.name, "frames": record["frames"]}
        logs = [evaluate(model, tasks, task_args, preset) for model in models]
        subprocess.run(
            [sys.executable, "-m", "dualcog_tasks", "report", *logs, "--out", out / "report.html"], check=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--preset", choices=PRESETS, default="gpu")
    parser.add_argument("--model", help="another model's id or folder")
    parser.add_argument("--export", type=Path, default=Path("dualcog-trl"), help="what `dualcog export` wrote")
    parser.add_argument("--data", help="the test data; by default the one that a run would use")
    parser.add_argument("--out", type=Path, default=Path("probe"))
    args = parser.parse_args()
    chosen = PRESETS[args.preset]
    try:
        probe(replace(chosen, model=args.model or chosen.model), args.export, args.data, args.out)
    except (InputError, FileNotFoundError) as error:
        sys.exit(f"error: {error}")
