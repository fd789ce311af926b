"""The model `dualcog_hf`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from dualcog_tasks._io.progress import tracked
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.checkpoint import Checkpoint, Sampling
from dualcog_tasks.hosts.lmms.answerer import Answerer, Query
from dualcog_tasks.hosts.lmms.baseline import BuiltIn
from dualcog_tasks.hosts.messages import as_messages
from dualcog_tasks.run.servers import Server
from dualcog_tasks.scorers.reply import Reply

_SAMPLING = ("top_p", "top_k", "repetition_penalty", "seed")
_HONOURED = {*_SAMPLING, "max_new_tokens", "temperature", "do_sample", "until"}


class CheckpointModel(BuiltIn):
    """A local checkpoint as an lmms-eval model. With several processes, each loads it onto its own GPU."""

    kind = "hf"

    def __init__(self, pretrained: str = "", max_batch_size: Any = None, **arguments: Any) -> None:
        super().__init__()
        on_gpu = int(os.environ.get("WORLD_SIZE", 1)) > 1 and torch.cuda.is_available()
        self.device = f"cuda:{os.environ.get('LOCAL_RANK', 0)}" if on_gpu else "cpu"  # where lmms-eval gathers results
        self.model_version = str(pretrained)
        try:
            if not pretrained:
                raise InputError("dualcog_hf needs --model_args pretrained=<folder or Hub id>")
            checkpoint = Checkpoint(self.model_version, arguments | ({"device": self.device} if on_gpu else {}))
        except InputError as error:
            raise SystemExit(f"dualcog: {error}") from None  # after any other exception lmms-eval exits with 0
        self.answerer = _InProcess(checkpoint)


class _InProcess(Answerer):
    """Answers with a local checkpoint, batch by batch."""

    server = Server("template")

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._checkpoint = checkpoint
        self.rows, self.family = checkpoint.template.rows(), checkpoint.family
        self.facts = {"weights": checkpoint.weights}

    def check(self, query: Query) -> None:
        if query.evaluation.sends_native_video:
            self.server.check_takes_video("dualcog_hf", can_send=False)
        if ignored := sorted(query.generation.keys() - _HONOURED):
            raise InputError(f"--gen_kwargs {ignored[0]}: dualcog_hf cannot honour it; leave it out")

    def ask(self, queries: Sequence[Query], *, is_last: bool) -> list[Reply]:
        size, replies = self._checkpoint.batch_size, list[Reply]()
        for start in tracked(range(0, len(queries), size), "Asking the model"):
            batch = queries[start : start + size]
            conversations = [as_messages(query.request(), source_key=None) for query in batch]
            replies += self._checkpoint.replies(conversations, _sampling(batch[0]))
            for query, reply in zip(batch, replies[start:], strict=True):
                query.keep(reply)
        return replies


def _sampling(query: Query) -> Sampling:
    generation, plan = query.generation, query.plan
    template: Mapping[str, Any] = plan.body(None).get("chat_template_kwargs", {})
    stop = generation.get("until") or ()
    return Sampling(
        plan.max_tokens,
        plan.temperature or 0.0,
        **{name: generation.get(name) for name in _SAMPLING},
        stop=(stop,) if isinstance(stop, str) else tuple(stop),
        template=template,
    )
