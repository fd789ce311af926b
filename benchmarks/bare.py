"""The least that each host needs to send the same bytes: ready files, a plain request, a trivial score."""

import hashlib
import json
from pathlib import Path

from dualcog_tasks.run.evaluation import Evaluation

INSPECT_TASK = """
import json
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, ContentImage, ContentText, GenerateConfig
from inspect_ai.scorer import includes

def sample(row):
    parts = [ContentText(text=p["text"]) if "text" in p else ContentImage(image=p["path"]) for p in row["parts"]]
    return Sample([ChatMessageSystem(content=row["system"]), ChatMessageUser(content=parts)], target="B")

@task
def bare_{name}():
    rows = map(json.loads, open("bare_{name}.jsonl"))
    return Task([sample(row) for row in rows], scorer=includes(), config=GenerateConfig(max_tokens=1024, temperature=0))
"""
LMMS_TASK = """
task: bare_{name}
dataset_path: json
dataset_kwargs: {{data_files: {{test: {rows}}}}}
test_split: test
output_type: generate_until
doc_to_text: system
doc_to_target: system
doc_to_visual: !function bare_hooks.nothing
doc_to_messages: !function bare_hooks.messages
process_results: !function bare_hooks.results
generation_kwargs: {{max_new_tokens: 1024, temperature: 0, until: []}}
metric_list: [{{metric: acc, aggregation: mean, higher_is_better: true}}]
"""
LMMS_HOOKS = """
import base64
from lmms_eval.protocol import ChatMessages

# The host would decode each image and encode it again, which is slower and gives other bytes.
ChatMessages.encode_image = lambda self, path, *_: base64.b64encode(open(path, "rb").read()).decode()

def nothing(doc):
    return []

def messages(doc):
    text = lambda words: {"type": "text", "text": words}
    parts = [text(p["text"]) if p.get("text") else {"type": "image", "url": p["path"]} for p in doc["parts"]]
    return [{"role": "system", "content": [text(doc["system"])]}, {"role": "user", "content": parts}]

def results(doc, replies):
    return {"acc": float("B" in replies[0])}
"""


def write_bare_task(folder: Path, name: str, data: Path, frames: int) -> None:
    evaluation = Evaluation(name, {"data": data, "frames": frames})
    (folder / "media").mkdir(exist_ok=True)
    with (folder / f"bare_{name}.jsonl").open("w") as rows:
        for item in evaluation.items:
            request, parts = evaluation.request(item), []
            for part in request.parts:
                if isinstance(part, str):
                    parts.append({"text": part})
                    continue
                path = folder / "media" / f"{hashlib.sha1(part.content).hexdigest()}.jpg"
                if not path.exists():
                    path.write_bytes(part.content)
                parts.append({"path": str(path)})
            rows.write(json.dumps({"system": request.system, "parts": parts}) + "\n")
    (folder / f"bare_{name}.py").write_text(INSPECT_TASK.replace("{name}", name))
    (folder / "lmms").mkdir(exist_ok=True)
    (folder / "lmms" / f"bare_{name}.yaml").write_text(LMMS_TASK.format(name=name, rows=folder / f"bare_{name}.jsonl"))
    (folder / "lmms" / "bare_hooks.py").write_text(LMMS_HOOKS)
