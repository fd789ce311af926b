"""A dataset whose video tasks share their files stores each clip once, and reads like any other."""

import random

import datasets
import pytest

from dualcog_tasks.data.item import Media
from dualcog_tasks.datasets.card import Origin, read_card
from dualcog_tasks.datasets.loading import load_data, load_in_parts
from dualcog_tasks.datasets.rows import with_media_facts
from dualcog_tasks.datasets.writer import write_dataset
from dualcog_tasks.errors import InputError

CLIP_BYTES = 1_200_000  # more than a row group, and than Parquet's default limit on a dictionary
VIDEO_TASKS = "flight_behavior", "visibility"


@pytest.fixture
def written(tmp_path):
    """Three clips, of which the first has lost its `flight_behavior` item, and one image item."""
    sample = load_data("sample")
    pairs = list(dict.fromkeys(item.pair for item in sample.items if item.pair))[:3]
    clips = {pair: random.Random(pair).randbytes(CLIP_BYTES) for pair in pairs}
    items = [sample.items[0], *[item for pair in pairs for item in sample.items if item.pair == pair][1:]]
    media = {item.id: Media(sample.media(item, video=False).images, clips.get(item.pair)) for item in items}
    items = [with_media_facts(item, media[item.id]) for item in items]
    out, origin = tmp_path / "out", Origin("import", "a test")
    write_dataset(out, {"test": items}, lambda item: media[item.id], origin, share_clips=True)
    return out, items, media


def test_each_clip_is_stored_once_and_every_item_gets_its_own(written):
    out, items, media = written
    assert 3 * CLIP_BYTES < sum(path.stat().st_size for path in out.rglob("*.parquet")) < 3.2 * CLIP_BYTES
    data = load_data(str(out))
    assert data.items == [item for task in (items[0].task, *VIDEO_TASKS) for item in items if item.task == task]
    assert {item.id: data.media(item) for item in data.items} == media
    assert [len(part.items) for part in load_in_parts(str(out), VIDEO_TASKS, "test")] == [2, 3]


@pytest.mark.parametrize("config", [None, *VIDEO_TASKS])
def test_each_config_has_its_own_rows_with_their_clips(written, config):
    out, items, media = written
    rows = datasets.load_dataset(str(out), config, split="test")
    expected = [(item.id, media[item.id].video) for item in items if config in (None, item.task)]
    assert [(row["id"], row["video"] and row["video"]["bytes"]) for row in rows] == expected


def test_a_check_of_one_task_does_not_vouch_for_the_other(written):
    out, items, media = written
    (path,) = out.glob("data/clips/*")
    content = bytearray(path.read_bytes())
    content[content.index(media[items[1].id].video[:64])] ^= 0xFF
    path.write_bytes(content)
    load_data(str(out), ["flight_behavior"])
    with pytest.raises(InputError, match=f"the media of {items[1].id} are corrupt"):
        load_data(str(out), ["visibility"])


def test_only_shared_files_need_format_2(written):
    out, items, media = written
    assert "\n  format: 2\n" in (out / "README.md").read_text()
    write_dataset(out, {"test": items}, lambda item: media[item.id], read_card(out).origin)
    assert "\n  format: 1\n" in (out / "README.md").read_text()
    assert not (out / "data/clips").exists()
