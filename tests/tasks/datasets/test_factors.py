"""The `factors` column of a dataset."""

import json
from dataclasses import replace
from pathlib import Path

import datasets
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from dualcog_tasks.datasets.card import Origin, read_card
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.datasets.rows import item_from_row, item_to_row
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.errors import InputError
from tests.support.items import image_item

OLD = Path(__file__).parents[2] / "frozen" / "v1" / "build"
FACTORS = {"distance_m": 48.5, "look_alikes": 3, "light": "007", "in_view": True, "<b>é": "true"}


@pytest.fixture
def measured(tmp_path):
    """The old build again, with factors on all but its first item."""
    old = load_data(str(OLD))
    items = [old.items[0], *(replace(item, factors=FACTORS) for item in old.items[1:])]
    write_dataset(tmp_path / "new", {"test": items}, old.media, Origin("import", "here"))
    return tmp_path / "new"


def test_factors_come_back_with_their_types_and_leave_the_digest_alone(measured):
    assert all(item.factors == {} for item in load_data(str(OLD)).items)
    expected = ["{}", *[json.dumps(FACTORS)] * 9]
    assert [json.dumps(item.factors) for item in load_data(str(measured)).items] == expected
    assert list(datasets.load_dataset(str(measured), split="test")["factors"]) == expected
    assert read_card(measured).digest == read_card(OLD).digest


def test_numpy_values_are_stored_and_nan_is_never_written():
    item = replace(image_item(), factors={"a": np.float32(0.5), "b": np.int64(3), "c": np.True_})
    assert json.dumps(item_from_row(item_to_row(item)).factors) == '{"a": 0.5, "b": 3, "c": true}'
    with pytest.raises(InputError, match="the factor 'a' of i is not a finite number"):
        item_to_row(replace(item, factors={"a": np.nan}))


@pytest.mark.parametrize(
    "value",
    ["", "{", "[1]", "null", 3, '{"a": null}', '{"a": [1]}', '{"a": NaN}', '{"a": 1e999}', r'{"a": "\ud800"}'],
)
def test_malformed_factors_are_refused_with_the_file_and_the_item(measured, value):
    (path,) = measured.glob("data/visibility/*")
    table = pq.read_table(path)
    pq.write_table(table.drop(["factors"]).append_column("factors", pa.array([value] * len(table))), path)
    with pytest.raises(InputError, match="the factor") as refusal:
        load_data(str(measured))
    assert f"{path}, row 1" in str(refusal.value)
    assert table["id"][0].as_py() in str(refusal.value)
