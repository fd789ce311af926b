"""A classifier that rates options from the text alone, cross-validated by landmark."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from dualcog_tasks.data.item import Item
from dualcog_tasks.tasks import TASKS

_FOLDS = 5
_WORD = re.compile(r"[a-z]+(?:-[a-z]+)*|\d+")
Indices = NDArray[np.intp]


def folds(items: Sequence[Item]) -> list[tuple[Indices, Indices]]:
    """Split the items into (training, held-out) indices for cross-validation, with no landmark on both sides.

    With a single landmark, there is one fold and nothing to train on.
    """
    clusters = [item.cluster for item in items]
    if len(set(clusters)) < 2:
        return [(np.arange(0), np.arange(len(items)))]
    return list(GroupKFold(min(_FOLDS, len(set(clusters)))).split(clusters, groups=clusters))


def stem(item: Item) -> str:
    """The question without its list of options."""
    return re.split(r"\nA\. ", item.question.prompt)[0]


def option_odds(items: Sequence[Item]) -> list[NDArray[np.float64]]:
    """For each item, the chance that each option is right, by a model that never saw the item's landmark."""
    owners = np.array([index for index, item in enumerate(items) for _ in item.question.options])
    right = np.array([option.id in item.answer.chosen_ids for item in items for option in item.question.options])
    features = DictVectorizer().fit_transform(_features(items))
    features.indices, features.indptr = features.indices.astype(np.int32), features.indptr.astype(np.int32)
    odds = np.zeros(len(owners))
    for learn, answer in folds(items):
        known, asked = np.isin(owners, learn), np.isin(owners, answer)
        if len(set(right[known])) == 2:
            # L1, because nearly all of the crossed features are noise.
            model = LogisticRegression(
                solver="liblinear", l1_ratio=1, C=0.3, intercept_scaling=10, tol=1e-3, random_state=0
            )
            odds[asked] = model.fit(features[known], right[known]).predict_proba(features[asked])[:, 1]
    return np.split(odds, np.cumsum([len(item.question.options) for item in items])[:-1])


def telling_words(texts: Sequence[set[str]]) -> list[set[str]]:
    """Keep only the informative words of each text: those that some texts have and others lack.

    Of words that always come together, one is kept.
    """
    holders: dict[str, list[int]] = {}
    for index, words in enumerate(texts):
        for word in sorted(words):
            holders.setdefault(word, []).append(index)
    kept = {tuple(at): word for word, at in holders.items() if 0.02 * len(texts) <= len(at) <= 0.9 * len(texts)}
    vocabulary = set(kept.values())
    return [words & vocabulary for words in texts]


def _features(items: Sequence[Item]) -> Iterator[dict[str, float]]:
    """Yield each option's features: its letter, and its words crossed with those of the question and other options."""
    stems = [set(_WORD.findall(stem(item).lower())) for item in items]
    labels = [option.label.lower() for item in items for option in item.question.options]
    label_words = iter(telling_words([{label} if len(label) < 20 else set(_WORD.findall(label)) for label in labels]))
    for item, stem_words, cues in zip(items, stems, telling_words(stems), strict=True):
        options = [next(label_words) for _ in item.question.options]
        offered = Counter(word for words in options for word in words if not word.isdigit())
        for option, words in zip(item.question.options, options, strict=True):
            others = offered - Counter(words)
            context = [
                "",
                f"level {item.difficulty}" if TASKS[item.task].medium == "image" else "",
                *(f"asks {cue}" for cue in cues),
            ]
            context += [f"beside {word} {n}" for word, count in others.items() for n in range(min(count, 2))]
            crossed = [f"{word} & {fact}" for word in words for fact in (context[:1] if word.isdigit() else context)]
            alike = sum(others[word] for word in words) / max(1, len(words))
            plain = {
                f"letter {option.id}": 1.0,
                "in the question": float(option.label.lower() in stem_words),
                "alike": alike,
            }
            yield dict.fromkeys(crossed, 1.0) | plain
