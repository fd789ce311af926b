"""An lmms-eval task made from an evaluation."""

import os
from dataclasses import asdict
from typing import Any

import datasets
from lmms_eval.api.instance import Instance
from lmms_eval.api.task import ConfigurableTask

from dualcog_tasks.data.item import Item
from dualcog_tasks.errors import InputError
from dualcog_tasks.hosts.lmms.replies import unpack
from dualcog_tasks.hosts.messages import as_messages, visual
from dualcog_tasks.run import modes
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.log_keys import RECORD_FORMAT
from dualcog_tasks.run.options import options_in_environment
from dualcog_tasks.run.scoring import ItemScore, score_reply
from dualcog_tasks.run.summary import summarize
from dualcog_tasks.scorers.reply import Reply

PREFIX = "uav_dualcog_"
METRIC = "dualcog"
Doc = dict[str, Any]


class DualCogTask(ConfigurableTask):  # type: ignore[misc]
    """One of our tasks in lmms-eval. Its documents hold only item ids, and its options come from the environment."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.problems: tuple[str, ...] = ()
        self.request_record: dict[str, Any] = {}  # the model and its mode
        self.generation: dict[str, Any] = {}
        self.is_chat = False
        self.records: list[Doc] = []
        self._replies: dict[str, Reply] = {}
        settings = {}
        try:
            self.evaluation = Evaluation(config["task"].removeprefix(PREFIX), options_in_environment(os.environ))
            settings = self.evaluation.settings
        except InputError as error:
            self.problems = error.problems  # raised with those of the other tasks, once all are loaded
        self.items = {} if self.problems else {item.id: item for item in self.evaluation.items}
        super().__init__(
            config={
                "task": config["task"],
                "test_split": "test",
                "output_type": "generate_until",
                "num_fewshot": 0,
                # An empty `until` and no reasoning tags, or the host cuts or strips think blocks.
                "generation_kwargs": {"until": []},
                "reasoning_tags": "none",
                "metric_list": [],
                # Part of the key of --use_cache, so other data or settings never get an old reply.
                "metadata": {"version": settings.get("task_version"), "dualcog": settings},
            }
        )

    def download(self, dataset_kwargs: Any = None) -> None:
        """Make the host's dataset of the item ids. Nothing is downloaded."""
        ids = datasets.Dataset.from_dict({"id": list(self.items) or [""]})
        self.dataset = self.dataset_no_image = datasets.DatasetDict({"test": ids})

    def item(self, doc: Doc) -> Item:
        return self.items[doc["id"]]

    def meet_model(self, record: dict[str, Any], *, is_chat: bool) -> None:
        """Take the record of how the model is asked, and set the generation limits from it.

        The limits depend on the model, so the task's config holds only those that the user gave.
        """
        self.request_record, self.is_chat = record, is_chat
        temperature = record["temperature"] or modes.TEMPERATURE
        limits = {"max_new_tokens": record["max_tokens"], "temperature": temperature, "do_sample": temperature > 0}
        self.generation = self.config.generation_kwargs | limits

    def doc_to_text(self, doc: Doc) -> str:
        """The item's prompts, for the log and as the key of --use_cache.

        A local checkpoint's digest is added, so that the cache never serves the replies of other weights.
        """
        if self.problems or not self.request_record:  # the base class tries this before there is a model
            return ""
        question, weights = self.evaluation.posed(self.item(doc)), self.request_record.get("weights")
        return f"{question.system_prompt}\n\n{question.prompt}" + (f"\n\n[weights {weights}]" if weights else "")

    def doc_to_target(self, doc: Doc) -> str:
        return "" if self.problems else self.item(doc).answer.to_text()

    def doc_to_visual(self, doc: Doc) -> list[Any]:
        return [visual(file) for file in self.evaluation.request(self.item(doc)).files()]

    def doc_to_messages(self, doc: Doc) -> list[dict[str, Any]]:
        return as_messages(self.evaluation.request(self.item(doc)))

    def construct_requests(self, doc_id: int, ctx: str, **kwargs: Any) -> Instance:
        """The host's request for a document, in the form that a chat model or a "simple" one takes."""
        if not self.request_record:
            raise RuntimeError("Call lmms_eval.evaluator.evaluate through its module, or use simple_evaluate.")
        generation = dict(self.generation)
        middle = (self.doc_to_messages, generation) if self.is_chat else (generation, self.doc_to_visual)
        return Instance("generate_until", (ctx, *middle, doc_id, self.config.task, "test"), idx=0, **kwargs)

    def apply_filters(self) -> None:
        """Unpack each reply and keep it for scoring. Only its text is left for the host to log."""
        for instance in self.instances:
            reply = unpack(instance.resps[0]) if instance.resps else Reply(None, error="not asked")
            self._replies[self.task_docs[instance.doc_id]["id"]] = reply
            shown = f"[LMMS_EVAL_REQUEST_FAILED] {reply.error}" if reply.text is None else reply.text
            instance.resps = [shown, *(unpack(text).text for text in instance.resps[1:])]
            instance.filtered_resps["none"] = shown

    def process_results(self, doc: Doc, results: list[Any]) -> dict[str, Any]:
        """Score a document's reply. The whole record is the value of the one metric."""
        reply, model = self._replies[doc["id"]], self.request_record["model"]
        score = score_reply(
            item=self.item(doc), reply=reply, model=model, box_format=self.evaluation.options.box_format
        )
        return {METRIC: {"format": RECORD_FORMAT, "reply": asdict(reply), **score.to_json()}}

    def aggregation(self) -> dict[str, Any]:
        return {METRIC: self._summarize}

    def higher_is_better(self) -> dict[str, bool]:
        return {}

    def _summarize(self, records: list[Doc]) -> dict[str, Any]:
        """Keep the records in the items' order, and return the task's summary."""
        place = {item_id: number for number, item_id in enumerate(self.items)}
        self.records = sorted(records, key=lambda record: place[record["id"]])  # they come process by process
        return summarize(self.evaluation.spec.name, [ItemScore.from_json(record) for record in self.records])
