"""The learners of the sighted baselines."""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression

_MOST_ROWS = 2000  # for each tree, so that a large dataset takes little longer to learn than a small one


def forest(
    features: Sequence[np.ndarray], targets: Sequence[np.ndarray], *, leaf: int, trees: int = 30
) -> ExtraTreesRegressor:
    """Fit randomised trees to blocks of rows, with at least `leaf` rows to a leaf. The result is repeatable."""
    rows = np.concatenate(features)
    model = ExtraTreesRegressor(
        trees,
        min_samples_leaf=leaf,
        max_features=0.35,
        bootstrap=len(rows) > _MOST_ROWS,
        max_samples=_MOST_ROWS if len(rows) > _MOST_ROWS else None,
        n_jobs=-1 if len(rows) > _MOST_ROWS else 1,
        random_state=0,
    )
    # Threads would add up the trees' predictions in any order, and so round them differently from run to run.
    return model.fit(rows, np.concatenate(targets)).set_params(n_jobs=1)


def linear_odds(
    known: Sequence[np.ndarray], right: Sequence[np.ndarray], asked: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """The chance of each option of the `asked` items, by a sparse linear model. A block has a row for each option.

    It finds a weak cue in fewer items than trees need.
    """
    rows, targets = np.concatenate([block - block.mean(0) for block in known]), np.concatenate(right)
    if len(set(targets)) < 2:
        return [np.ones(len(block)) for block in asked]
    scale = rows.std(0) + 1e-3
    model = LogisticRegression(solver="liblinear", l1_ratio=1, C=0.15, intercept_scaling=10, random_state=0)
    weights = model.fit(rows / scale, targets).coef_[0] / scale
    return [softmax(block @ weights) for block in asked]


def predicted(model: ExtraTreesRegressor, features: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The model's predictions for each block of rows."""
    return np.split(model.predict(np.concatenate(features)), np.cumsum([len(block) for block in features])[:-1])
