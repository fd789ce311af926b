"""Build the hamlet again, and review it."""

import json
from concurrent.futures import ThreadPoolExecutor

from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.review.build_review import BuildReview
from dualcog_builder.review.routes import review_app
from dualcog_builder.settings import Settings
from dualcog_sim.places.source import Source
from dualcog_tasks.datasets.loading import load_data
from tests.support.pages import client
from tests.support.server import Say

MODEL = "openai-api/local/tiny"


def rebuild(out, **options):
    sources = [Source(out.parent / "hamlet.city.json")]
    pipeline.build(out, Settings(quality="small"), {"test": 2}, ThreadPoolExecutor(1), sources=sources, **options)
    return load_data(str(out))


def decide(out, number, **change):
    return client(review_app(BuildReview(out))).post(f"/api/landmarks/{number}", json=change)


def card_text(out):
    return (out / "README.md").read_text()


def proposal(description, category="Building", confidence=0.9):
    answer = {"category": category, "kind": "house", "description": description, "confidence": confidence}
    return Say(f"<think>{{hmm}}</think>```json\n{json.dumps(answer)}\n```")
