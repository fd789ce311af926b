"""A build of the same seed keeps its item ids, on which stored replies and reviews depend."""

import hashlib

import pytest

from tests.support.worlds import items_of, surveyed, surveyed_for_training


@pytest.mark.parametrize(
    ("recipe", "split", "first", "digest"),
    [
        ("balanced", "test", "urban-day-s5-test0_001_rel_position_4way_488ed6", "9a214aca1581"),
        ("balanced", "train", "urban-day-s5-train0_003_rel_position_4way_357b26", "5541de965a0d"),
        ("paper", "test", "urban-day-s5-test0_001_rel_position_4way_36b9d8", "3858fdc13b93"),
        ("paper", "train", "urban-day-s5-train0_003_rel_position_4way_39a5c3", "cbc1092fd91a"),
    ],
)
def test_the_ids_of_a_seed(recipe, split, first, digest):
    landmarks = [landmark for _, landmark in surveyed(recipe, 6)] if split == "test" else surveyed_for_training(recipe)
    ids = [item.id for item in items_of(landmarks, recipe)]
    assert (ids[0], hashlib.sha256(" ".join(ids).encode()).hexdigest()[:12]) == (first, digest)
