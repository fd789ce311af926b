"""Users' files, as editors, spreadsheets and other locales save and name them."""

import json
import os
import shutil

import pyarrow.parquet as pq
import pytest

from dualcog_builder.landmarks.table import LandmarkTable
from dualcog_tasks._io.documents import text_and_encoding
from dualcog_tasks._io.journal import Journal
from dualcog_tasks.analysis.runs.finding import read_runs
from dualcog_tasks.analysis.terminal import say
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.importer import import_release
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from dualcog_tasks.export.exporting import export_split
from tests.support import ROOT
from tests.support.commands import ASCII_LOCALE, python_starts_in_ascii, run
from tests.support.release import manifest_path, put

FORMS = pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-8", "\r")])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("text", ["a,é", "a,½", "id,output\r\na,“ü” – €5\r\n", '<?xml encoding="koi8-r"?>é'])
def test_short_text_is_read_right(text, encoding, caplog):
    assert text_and_encoding(text.encode(encoding))[0] == text
    assert not caplog.text


def test_any_bytes_give_text_and_no_bytes_give_none(caplog):
    assert text_and_encoding(b"a\x81\xe9")[0] == "a\x81é"
    assert text_and_encoding(b"") == ("", "utf-8")
    assert not caplog.text


@FORMS
def test_a_card_and_a_manifest(dataset, pristine_release, tmp_path, encoding, newline):
    (tmp_path / "README.md").write_text((dataset / "README.md").read_text(), encoding, newline=newline)
    assert read_card(tmp_path) == read_card(dataset)
    original, saved = manifest_path(pristine_release, "video"), tmp_path / "manifest.json"
    saved.write_text(json.dumps(json.loads(original.read_text()), indent=1), encoding, newline=newline)
    before, after = (load_data(str(path), media=False).items for path in (original, saved))
    assert [(item.question.prompt, item.answer) for item in after] == [(i.question.prompt, i.answer) for i in before]


@FORMS
def test_a_quiz_is_scored_and_continued(tmp_path, encoding, newline):
    journal = Journal(tmp_path / "a.quiz.jsonl", 1)
    task = {"ids": ["a", "b"], "format": 1, "data": "x", "digest": "d", "difficulty": [], "scene": []}
    journal.append({"quiz_id": "q", "name": "李", "seed": 0, "repeated_landmarks": 0, "tasks": {"visibility": task}})
    journal.append(save := {"id": "a", "output": "{}", "seconds": 1.5, "saved_at": ""})
    journal.path.write_text(journal.path.read_text().replace("\\u674e", "李"), encoding, newline=newline)
    assert [(found.model, len(found.responses)) for found in read_runs([journal.path])] == [("李", 1)]
    journal.append(save | {"id": "b"})
    assert [(found.model, len(found.responses)) for found in read_runs([journal.path])] == [("李", 2)]


def test_a_manifest_in_a_legacy_encoding_is_refused_as_its_prompts_would_change(tmp_path):
    put(tmp_path / "manifest.json", '{"samples":\n["é"]}'.encode("cp1252"))
    with pytest.raises(InputError, match=r"manifest.json: is not UTF-8 text \(line 2\)"):
        load_data(str(tmp_path / "manifest.json"))


def test_a_guessed_encoding_and_a_cell_that_excel_cut_are_said(tmp_path, caplog):
    put(tmp_path / "p.csv", f"```csv\nid,output\na,é\nb,{'x' * 32_767}\n```\n".encode("cp1252"))
    assert list(read_runs([tmp_path / "p.csv"])[0].responses) == [("a", 1), ("b", 1)]
    assert "p.csv: is not UTF-8" in caplog.text
    assert "p.csv, line 4: 1 output(s)" in caplog.text


def test_names_that_are_no_text_are_stored_and_shown(pristine_release, tmp_path, capsys):
    folder = shutil.copytree(pristine_release, tmp_path / os.fsdecode(b"caf\xe9"))
    assert import_release(str(folder), tmp_path / "out", tasks=["visibility"]).origin.source == "caf\ufffd"
    say("model \ud800")
    assert capsys.readouterr().out == "model \\ud800\n"


def test_a_sign_that_the_terminal_lacks_ends_no_command(pristine_release, tmp_path):
    arguments = pristine_release, "--task", "visibility", "--out", "a↑b"
    assert (
        "to a\\u2191b" in run("dualcog", "import", *arguments, cwd=tmp_path, env={"PYTHONIOENCODING": "latin-1"}).stdout
    )


def test_files_are_utf8_even_where_python_uses_ascii(dataset, data, tmp_path):
    if not python_starts_in_ascii():
        pytest.skip("this Python cannot start in an ASCII locale")
    (folder := tmp_path / "我的 数据").mkdir()
    put(folder / "p.csv", f"id,output,model\n{data.items[0].id},café,李\n".encode())
    assert "\\u674e" in run("dualcog", "score", "p.csv", "--data", dataset, cwd=folder, env=ASCII_LOCALE).stdout
    run("dualcog", "report", "p.csv", "--data", dataset, cwd=folder, env=ASCII_LOCALE)
    assert "李" in (folder / "report.tables.md").read_text("utf-8")


def test_a_build_in_a_folder_whose_name_is_not_utf8_is_reviewed_and_exported(tmp_path):
    folder = tmp_path / os.fsdecode("数据".encode("gbk"))
    build = shutil.copytree(ROOT / "tests" / "frozen" / "v1" / "build", folder / "build")
    assert LandmarkTable(build / read_card(build).tables[0]).rows
    record = export_split(str(build), folder / "out", split="test", tasks=["rel_position"], allow_test=True)
    with (folder / "out" / "data" / "train-00000.parquet").open("rb") as file:
        assert pq.read_metadata(file).num_rows == record["items"]["rel_position"] > 0
