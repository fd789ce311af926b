"""A full disk, Ctrl-C and a kill leave the earlier output whole, and nothing that passes for a result."""

import errno
import os
import shutil
from pathlib import Path

import pytest

from dualcog_tasks._io.files import cache_dir, scratch_folder
from dualcog_tasks.datasets import writer
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from tests.support.commands import dualcog, ideal, write_predictions
from tests.support.release import edit_manifest, put, write_release


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def commands(pristine_release, dataset, data, tmp_path, monkeypatch):
    """Each command's arguments up to its output, and the last file that it writes."""
    monkeypatch.setattr("dualcog_tasks.missions.options.MissionOptions.specs", lambda self: [])  # no town is made
    replies = write_predictions(tmp_path / "p.jsonl", {data.items[0].id: ideal(data.items[0])})
    return {
        "import": (["import", pristine_release, "--out"], "result/README.md"),
        "score": (["score", replies, "--data", dataset, "--items"], "result"),
        "report": (["report", replies, "--data", dataset, "--out"], "result.tables.md"),
        "missions": (["missions", "--overwrite", "--out"], "result"),
    }


@pytest.mark.parametrize("name", ["import", "score", "report", "missions"])
def test_a_failed_write_is_named_and_changes_nothing(commands, name, tmp_path, monkeypatch):
    (arguments, last), folder = commands[name], tmp_path / "out"
    drafts = f".{Path(last).name}.*.tmp"

    def failing(fault):
        def fsync(descriptor):
            if any(folder.rglob(drafts)):
                raise fault

        return fsync

    put(draft := (folder / last).with_name(drafts.replace("*", "0123abcd")), "left by a kill")
    dualcog(*arguments, folder / "result")
    assert not draft.exists()
    for path in [path for path in folder.rglob("*") if path.is_file() and path.name != "README.md"]:
        path.write_text("" if path.suffix == ".lock" else "earlier")
    before = contents(folder)
    monkeypatch.setattr(os, "fsync", failing(OSError(errno.ENOSPC, "full")))
    with pytest.raises(OSError, match=f"No space left on device: '{folder / last}'"):
        dualcog(*arguments, folder / "result")
    monkeypatch.setattr(os, "fsync", failing(KeyboardInterrupt()))
    done = dualcog(*arguments, folder / "result", exit_code=130)
    assert f"interrupted before {folder / 'result'} was written" in done.stderr
    assert contents(folder) == before


@pytest.mark.parametrize(
    "arguments",
    [["import", "gone", "--out"], ["score", "gone", "--items"], ["report", "gone", "--out"], ["missions", "--out"]],
)
def test_an_unwritable_output_is_refused_before_the_work(arguments, tmp_path):
    put(tmp_path / "file", "")
    with pytest.raises(InputError, match="file is not a folder that can be written to"):
        dualcog(*arguments, tmp_path / "file" / "out")


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="is not a plain file"):
        dualcog("score", "gone", "--items", tmp_path / "pipe")


def test_a_first_import_shows_no_shard_until_all_are_written(pristine_release, tmp_path, monkeypatch):
    def interrupted(card):
        assert [path.suffix for path in tmp_path.glob("out/data/*/*")] == [".tmp"] * 6  # what a kill would leave
        raise KeyboardInterrupt

    monkeypatch.setattr(writer, "render_card", interrupted)
    with pytest.raises(KeyboardInterrupt):
        import_release(str(pristine_release), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_an_import_clears_what_kills_left_in_the_cache_and_nothing_in_use(pristine_release, tmp_path):
    put(unpacked := cache_dir("unpacking") / "killed" / "member", "")
    old, new = (cache_dir("frames") / f".{name}.zip.0123abcd.tmp" for name in ("old", "new"))
    old.touch(), new.touch(), os.utime(old, (0, 0))
    with scratch_folder() as in_use:
        import_release(str(pristine_release), tmp_path / "out", tasks=["visibility"])
        assert [path.exists() for path in (unpacked, old, new, in_use)] == [False, False, True, True]
    assert not list(cache_dir("unpacking").iterdir())


def test_importing_some_tasks_keeps_the_others(release, dataset, data, tmp_path, caplog):
    out = shutil.copytree(dataset, tmp_path / "out")
    said = dualcog("import", release, "--out", out, "--task", "visibility").stdout
    assert "Wrote 4 items" in said and "20 of other tasks" in said
    assert read_card(out) == read_card(dataset)
    edit_manifest(release, "image", lambda rows: [row.update(prompt_text="changed") for row in rows])
    import_release(str(release.rename(tmp_path / "newer")), out, tasks=["rel_position"], overwrite=True)
    items = load_data(str(out)).items
    assert [item.question.prompt for item in items[:4]] == ["changed"] * 4 and items[4:] == data.items[4:]
    assert "Its task `visibility` is from `release`." in (out / "README.md").read_text()
    assert "from another source than newer" in caplog.text


def test_damaged_tasks_and_those_of_another_origin_are_never_kept(pristine_release, dataset, tmp_path):
    out = shutil.copytree(dataset, tmp_path / "out")
    next(out.glob("data/future_view/*")).unlink()
    with pytest.raises(InputError, match="its other tasks cannot be kept"):
        import_release(str(pristine_release), out, tasks=["visibility"])
    other = write_release(tmp_path / "other", landmarks=1, scenes=["env_5"])
    assert import_release(str(other), out, tasks=["visibility"], overwrite=True).scenes == ("env_5",)
