"""The one learner of the sighted baselines."""

from collections.abc import Sequence

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor

_MOST_ROWS = 3000  # for each tree, so that a large dataset takes little longer to learn than a small one


def forest(
    features: Sequence[np.ndarray], targets: Sequence[np.ndarray], *, leaf: int, trees: int = 40
) -> ExtraTreesRegressor:
    """Fit randomised trees to blocks of rows, with at least `leaf` rows to a leaf. The same rows give the same trees."""
    rows = np.concatenate(features)
    model = ExtraTreesRegressor(
        trees,
        min_samples_leaf=leaf,
        max_features=0.35,
        bootstrap=len(rows) > _MOST_ROWS,
        max_samples=_MOST_ROWS if len(rows) > _MOST_ROWS else None,
        random_state=0,
    )
    return model.fit(rows, np.concatenate(targets))


def predicted(model: ExtraTreesRegressor, features: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The model's predictions for each block of rows."""
    return np.split(model.predict(np.concatenate(features)), np.cumsum([len(block) for block in features])[:-1])
