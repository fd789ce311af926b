"""A blind baseline's scored replies, which are kept in the cache because they depend on nothing but the items."""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from dualcog_tasks._io.files import cache_dir, cache_key, write_atomically
from dualcog_tasks.analysis.baselines.models import baseline_replies
from dualcog_tasks.analysis.rescoring import Result
from dualcog_tasks.analysis.runs.part import Response
from dualcog_tasks.data.item import Item
from dualcog_tasks.run.scoring import ItemScore, score_reply
from dualcog_tasks.scorers.reply import Reply


def baseline_results(name: str, items: Sequence[Item], identity: object) -> list[Result]:
    """The baseline's reply to each of one task's items, with its scores. `identity` tells these items apart."""
    order = [(item.id, item.question.image_sizes, item.factors) for item in items]  # none of this is in a digest
    key = cache_key(name, identity, order, _code())
    with suppress(OSError, ValueError):
        kept = json.loads((cache_dir("baselines") / key).read_bytes())
        return [
            Result(item, Response(item.id, Reply(text)), ItemScore.from_json(score))
            for item, (text, score) in zip(items, kept, strict=True)
        ]
    texts = baseline_replies(name, items)
    responses = [Response(item.id, Reply(texts[item.id])) for item in items]
    results = [
        Result(item, one, score_reply(item=item, reply=one.reply)) for item, one in zip(items, responses, strict=True)
    ]
    with suppress(OSError):  # without a cache, the work is only repeated
        kept = [(result.response.reply.text, result.score.to_json()) for result in results]
        write_atomically(cache_dir("baselines") / key, json.dumps(kept))
    return results


@cache
def _code() -> str:
    """A key for all the code that guesses, reads and scores."""
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    return cache_key([path.read_bytes() for path in sources], [version(name) for name in ("numpy", "scikit-learn")])
