"""What lies past a limit is refused by name, and what lies within it is read as ever."""

import inspect
import io
import json
import os
import struct
import sys
import tarfile
import threading
import zipfile
import zlib

import pytest

from dualcog_tasks._io import limits
from dualcog_tasks._io.documents import parse_json, read_limited
from dualcog_tasks._io.journal import Journal
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.analysis.runs.finding import read_runs
from dualcog_tasks.data import pictures
from dualcog_tasks.data.frames import sample_frames
from dualcog_tasks.datasets import archives
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.files import read_missions
from tests.support import ROOT
from tests.support.commands import ideal, write_predictions
from tests.support.items import score
from tests.support.release import clock_clip, put
from tests.support.replies import FLIGHT, IMAGE, SIGHTING

READERS = {
    "run.jsonl": lambda path: read_runs([path]),
    "manifest.json": lambda path: load_data(str(path), media=False),
    "README.md": lambda path: read_card(path.parent),
    "missions.yaml": read_missions,
    "log.jsonl": lambda path: Journal(path, 1).read(),
}
LAUGHS = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n}, ' * 9}]}}\n" for n in range(12))


def nest(depth):
    return "[" * depth + "]" * depth


def from_deep_in_the_stack(work):
    def descend(levels):
        return descend(levels - 1) if levels else work()

    return descend(sys.getrecursionlimit() - len(inspect.stack(0)) - 120)


def test_the_page_states_each_limit():
    page = (ROOT / "docs" / "limits.md").read_text()
    for name, value in vars(limits).items():
        if name.endswith("_BYTES"):
            power, unit = next(pair for pair in ((9, "GB"), (6, "MB"), (3, "kB")) if value >= 10 ** pair[0])
            assert f" {value // 10**power} {unit}" in page, name
        elif name.isupper():
            assert f" {value:,} " in page, name


def test_a_reply_at_the_limit_is_scored_and_a_longer_one_is_named(dataset, data, tmp_path):
    first, second = data.items[:2]
    outputs = {first.id: ideal(first).rjust(limits.MAX_REPLY_CHARS)}
    outputs[second.id] = ideal(second).rjust(limits.MAX_REPLY_CHARS + 1)
    run = score_runs([write_predictions(tmp_path / "p.jsonl", outputs)], str(dataset))[0].to_json()
    entry = run["tasks"][first.task]
    assert (entry["n"], entry["official"]["acc"], entry["grounded"]) == (2, 0.5, 0.5)
    assert (entry["replies"]["failed"], entry["abstentions"]) == (1, {"too_long": 1})
    assert all(part in run["warnings"][0] for part in ("p.jsonl", "4,000,000 characters", second.id))


@pytest.mark.parametrize("item", [IMAGE, FLIGHT, SIGHTING])
@pytest.mark.parametrize("depth", [39, limits.MAX_REPLY_DEPTH, limits.MAX_REPLY_DEPTH + 1, 2000])
def test_a_deep_reply_scores_the_same_from_any_depth_of_the_stack(item, depth):
    text = f'{ideal(item)[:-1]},"note":{nest(depth - 1)}}}'
    scored = score(item, text)
    assert (scored.official == score(item, ideal(item)).official) == (depth <= limits.MAX_REPLY_DEPTH)
    assert from_deep_in_the_stack(lambda: score(item, text)) == scored
    for key in ("answer_option_id", "bbox_xyxy_norm", "answers", "visible_count", "visible_intervals_sec"):
        inside = f'{{"{key}":{nest(depth - 1)}}}'
        assert from_deep_in_the_stack(lambda text=inside: score(item, text)) == score(item, inside)


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("run.jsonl", limits.MAX_RUN_BYTES),
        ("manifest.json", limits.MAX_MANIFEST_BYTES),
        ("README.md", limits.MAX_CARD_BYTES),
        ("missions.yaml", limits.MAX_MISSIONS_BYTES),
        ("log.jsonl", limits.MAX_JOURNAL_BYTES),
    ],
)
def test_a_file_that_is_too_large_is_named(tmp_path, name, limit):
    with (tmp_path / name).open("wb") as file:
        file.truncate(limit + 1)
    with pytest.raises(InputError, match=f"{name}: is over the limit of {limit // 10**6:,} MB"):
        READERS[name](tmp_path / name)


def test_a_pipe_is_held_to_the_limit_too(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[b"x" * 11], daemon=True).start()
    with pytest.raises(InputError, match="over the limit"):
        read_limited(pipe, 10, "a pipe")


@pytest.mark.parametrize(
    ("name", "form", "place"),
    [
        ("run.jsonl", '{"id":"a","output":"B"}\n{"id":"b","output":%s}', "run.jsonl, line 2"),
        ("manifest.json", '{"samples":%s}', "manifest.json"),
        ("README.md", "---\ndualcog: %s\n---", "README.md"),
        ("missions.yaml", "id: a\ngoals: %s", "missions.yaml, line 2"),
        ("log.jsonl", '{"format": 1, "n": %s}\n', "log.jsonl, line 1"),
    ],
)
def test_a_file_that_is_too_deep_is_named(tmp_path, name, form, place):
    put(tmp_path / name, form % nest(limits.MAX_FILE_DEPTH))
    with pytest.raises(InputError, match=f"{place}: .*deeper than the limit of 100 levels"):
        READERS[name](tmp_path / name)


def test_only_real_nesting_counts():
    assert parse_json(nest(limits.MAX_FILE_DEPTH))
    with pytest.raises(InputError, match="deeper than the limit"):
        parse_json(nest(100_000))
    assert parse_json(json.dumps(wide := ["[" * 500, *[[]] * 500])) == wide


@pytest.mark.parametrize("text", [LAUGHS, "a: &a [*a]\n"])
@pytest.mark.parametrize(("name", "form"), [("README.md", "---\n%sdualcog: 1\n---"), ("missions.yaml", "%s")])
def test_aliases_cannot_blow_yaml_up(tmp_path, name, form, text):
    put(tmp_path / name, form % text)
    with pytest.raises(InputError, match=f"{name}.*over the limit of 1,000,000 values"):
        READERS[name](tmp_path / name)


def test_a_file_of_nothing_but_bad_lines_is_not_listed_whole(tmp_path):
    put(tmp_path / "run.jsonl", "{\n" * 5000)
    with pytest.raises(InputError, match="the rest was not read") as caught:
        read_runs([tmp_path / "run.jsonl"])
    assert len(caught.value.problems) == 101


@pytest.mark.parametrize("form", ["zip", "tar.gz"])
@pytest.mark.parametrize(
    ("limit", "value", "cause"),
    [
        ("MAX_ARCHIVE_MEMBERS", 2, "more members than the limit of 2"),
        ("MAX_ARCHIVE_BYTES", 10**6, "more than the limit of 0.001 GB"),
        ("ANY_RATIO_BYTES", 10**6, "more than the limit of 200 times its size"),
    ],
)
def test_an_archive_past_a_limit_is_named(tmp_path, monkeypatch, form, limit, value, cause):
    monkeypatch.setattr(archives, limit, value)
    path = tmp_path / f"big.{form}"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) if form == "zip" else tarfile.open(path, "w:gz") as archive:
        for name in "abc":
            put(tmp_path / name, bytes(400_000))
            (archive.write if form == "zip" else archive.add)(tmp_path / name, name)
    with pytest.raises(InputError, match=f"big.{form}: .*{cause}"):
        import_release(str(path), tmp_path / "out")


@pytest.mark.parametrize("side", [8001, 60_000])
def test_an_image_is_refused_from_its_header(tmp_path, side):
    png = io.BytesIO()
    png.write(b"\x89PNG\r\n\x1a\n")
    for chunk in (b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0), b"IDAT"):
        png.write(struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)))
    put(tmp_path / "huge.png", png.getvalue())
    with pytest.raises(InputError, match="over the limit of 64,000,000 pixels"):
        pictures.encode_image_file(tmp_path / "huge.png")


def test_a_clip_with_too_many_pixels_is_refused(monkeypatch):
    monkeypatch.setattr(pictures, "MAX_PIXELS", 160 * 48 - 1)
    with pytest.raises(InputError, match="is 160x48, over the limit"):
        sample_frames(clock_clip(2), 19)


def test_media_files_that_are_too_large_are_named(release, tmp_path):
    os.truncate(next(release.rglob("view_1.jpg")), limits.MAX_IMAGE_BYTES + 1)
    os.truncate(next(release.rglob("*.mp4")), limits.MAX_CLIP_BYTES + 1)
    with pytest.raises(InputError, match=r"(?s)view_1.jpg: is over the limit of 200 MB.*mp4: is over the limit of 500"):
        import_release(str(release), tmp_path / "out")
