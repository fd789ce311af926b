"""Score a model on dualcog's tasks while transformers' or TRL's Trainer trains it.

trainer.add_callback(DualCogCallback(trainer, processor, data="uav-dualcog", tasks=["rel_position"], subset=64))
"""

from pathlib import Path
from typing import Any

import torch
from transformers import TrainerCallback

import dualcog_tasks


class DualCogCallback(TrainerCallback):
    """At each checkpoint, log the scores and save the run under `<output_dir>/dualcog`. It is for a single process."""

    def __init__(self, trainer: Any, processor: Any, max_new_tokens: int = 128, **options: Any) -> None:
        self.trainer, self.processor, self.max_new_tokens, self.options = trainer, processor, max_new_tokens, options

    def replies(self, conversations: list[list[dict[str, Any]]]) -> list[str]:
        model = self.trainer.model
        inputs = self.processor.apply_chat_template(
            conversations,
            add_generation_prompt=True,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            processor_kwargs={"padding": True, "padding_side": "left"},
        ).to(model.device, model.dtype)
        with torch.no_grad():
            tokens = model.generate(**inputs, max_new_tokens=self.max_new_tokens, do_sample=False)
        return self.processor.batch_decode(tokens[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self.trainer.model.eval()  # the Trainer turns training back on at its next step
        results = dualcog_tasks.evaluate(
            self.replies,
            batch_size=args.per_device_eval_batch_size,
            label=f"step {state.global_step}",
            save=Path(args.output_dir, "dualcog"),
            **self.options,
        )
        self.trainer.log({f"dualcog/{name}": value for name, value in results.metrics.items()})
