"""Prediction files in the shapes that scripts save, and files that were cut off or hold odd values."""

import json
import os
import shutil

import pytest

from dualcog_tasks.analysis import commands
from dualcog_tasks.analysis.runs.finding import read_runs
from dualcog_tasks.errors import InputError
from dualcog_tasks.scorers.reply import Reply
from tests.support import ROOT
from tests.support.commands import ideal
from tests.support.release import put

TEXT, THOUGHT = {"type": "text", "text": "B"}, {"type": "thinking", "thinking": "A?"}
OFFICIAL = {"sample_id": "a", "request_status": "ok", "raw_text": "B", "raw_response": {"model": "m"}}


@pytest.fixture
def read(tmp_path):
    def runs_in(*rows, name="p.jsonl"):
        put(tmp_path / name, "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows))
        return read_runs([tmp_path / name])

    return runs_in


def texts(runs):
    return {run.model: [response.reply.text for response in run.responses.values()] for run in runs}


@pytest.mark.parametrize(
    ("output", "reply"),
    [
        (["B"], Reply("B")),
        ([["B"]], Reply("B")),
        ([None], Reply(None, error="null output")),
        ({"role": "assistant", "content": "B", "tool_calls": None}, Reply("B")),
        ({"role": "assistant", "content": None}, Reply("")),
        ([{"role": "assistant", "content": [TEXT]}], Reply("B")),
        ([{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "B"}]}], Reply("B")),
        ([TEXT], Reply("B")),
        ([TEXT, {"type": "image", "image": "C.png"}, TEXT], Reply("BB")),
        ([THOUGHT, TEXT], Reply("B", reasoned=True)),
        ([THOUGHT], Reply("A?", from_reasoning=True, reasoned=True)),
        (
            [{"type": "reasoning", "content": [{"type": "reasoning_text", "text": "A?"}]}],
            Reply("A?", None, False, True, reasoned=True),
        ),
        ({"content": "B", "reasoning_content": "A?"}, Reply("B", reasoned=True)),
        ({"role": "model", "parts": [{"text": "A?", "thought": True}, {"text": "B"}]}, Reply("B", reasoned=True)),
        ({"answer_option_id": "B"}, Reply('{"answer_option_id": "B"}')),
        ('["B"]', Reply('["B"]')),
    ],
)
def test_a_wrapped_reply_is_read_as_its_text(read, output, reply):
    assert read({"id": "a", "output": output})[0].responses["a", 1].reply == reply


@pytest.mark.parametrize(
    "output",
    [
        *(2, True, [], {}, ["A", "B"], [0.1, 0.2], {"response": "B"}, {"text": "B", "label": "C"}),
        {"role": "user", "content": "B"},
        {"role": "assistant", "content": {"answer": "B"}},
        [{"role": "user", "content": "A?"}, {"role": "assistant", "content": "B"}],
        [TEXT, {"type": "text", "text": ["C"]}],
        [{"type": "image_url", "image_url": {}}],
    ],
)
def test_any_other_shape_is_refused_with_its_line(read, output):
    with pytest.raises(InputError, match=r'p.jsonl, line 2: its "output" is no reply'):
        read({"id": "a", "output": "B"}, {"id": "b", "output": output})


@pytest.mark.parametrize(
    "extra",
    [{"raw_text": "C"}, OFFICIAL | {"raw_text": "C"}, {"dualcog": {"id": "z", "reply": {"text": "C"}}}, {"eval": {}}],
)
def test_an_extra_column_never_changes_the_format(read, extra):
    first, second = (extra | {"id": "a", "Output": model.upper(), "model": model} for model in "ab")
    assert texts(read(first, second)) == texts(read([first, second], name="p.json")) == {"a": ["A"], "b": ["B"]}
    assert texts(read(json.dumps(first, indent=1), name="p.json")) == {"a": ["A"]}


def test_nor_does_one_in_csv_or_in_the_official_responses(read):
    assert texts(read("[index],id,raw_text,output", "0,a,C,B\n", name="p.csv")) == {"": ["B"]}
    assert list(read(OFFICIAL | {"id": 0})[0].responses) == [("a", 1)]
    (run,) = read(OFFICIAL | {"output": "C"})
    assert texts([run]) == {"m": ["B"]} and '"raw_text" is scored' in run.warnings[0]


@pytest.mark.parametrize(
    ("name", "whole", "last"),
    [
        ("p.csv", "id,output\na,B", 'bb,"{""answer"": ""B""}"'),
        ("p.csv", "id,output\na,B", "bb,It is B"),
        ("p.csv", "id,output,model\na,B,mm", 'bb,"B, or C",mm'),
        ("p.csv", "id,output,seconds\na,B,1", "bb,It is B,"),
        ("p.jsonl", '{"id":"a","output":"B"}', '{"id":"b","output":"{}"}'),
    ],
)
def test_a_row_is_named_wherever_it_was_cut_off(read, caplog, name, whole, last):
    place = f"{name}, line {whole.count(chr(10)) + 2}: "
    for end in range(1, len(last)):
        caplog.clear()
        try:
            read(whole, last[:end], name=name)
        except InputError as error:
            assert place in str(error)
        else:
            assert place in caplog.text, last[:end]
    caplog.clear()
    assert len(read(whole, last, "", name=name)[0].responses) == 2 and not caplog.text


def test_a_row_without_its_output_is_refused_but_an_empty_cell_is_an_empty_reply(read):
    with pytest.raises(InputError, match="line 2: is cut off before its output"):
        read("id,output", "a", "b,B\n", name="p.csv")
    assert texts(read("id,output", "a,\n", name="p.csv")) == {"": [""]}


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"id": ["a"], "output": "B"}, 'its "id" is not a text'),
        ({"id": "a", "output": "B", "model": {"name": "m"}}, 'its "model" is not a text'),
        ({"id": "a", "output": "B", "Output": "C"}, "two columns are named output"),
        ({"dualcog": {"id": "a", "reply": "B"}}, "its reply is broken"),
        ({"dualcog": {"id": "a", "reply": {"text": 1}}}, r"its reply is broken \(text"),
        (OFFICIAL | {"raw_text": {"answer": "B"}}, 'its "raw_text" is no reply'),
    ],
)
def test_a_field_of_the_wrong_type_is_named(read, row, said):
    with pytest.raises(InputError, match=f"line 1: {said}"):
        read(row)


def test_official_costs_of_the_wrong_type_are_left_out(read):
    (run,) = read(OFFICIAL | {"latency_ms": float("nan"), "usage": {"prompt_tokens": "many", "completion_tokens": 3}})
    assert run.responses["a", 1].reply == Reply("B", output_tokens=3)


@pytest.mark.parametrize(("name", "value"), [("format", "2"), ("digest", None), ("probe", []), ("difficulty", None)])
def test_a_recorded_setting_of_the_wrong_type_is_named(tmp_path, name, value):
    (path,) = shutil.copytree(ROOT / "tests/frozen/v2/lmms", tmp_path / "lmms").iterdir()
    results = json.loads(path.read_text())
    next(iter(results["dualcog"].values()))["settings"][name] = value
    path.write_text(json.dumps(results))
    with pytest.raises(InputError, match=f"results.json: its .*{name}"):
        read_runs([path])


@pytest.mark.parametrize(("model", "name"), [("m\ud83d", "m\\ud83d"), (None, "caf\\udce9")])
def test_odd_bytes_in_names_are_shown_as_escapes(dataset, data, tmp_path, capsys, model, name):
    path, items, page = (tmp_path / os.fsdecode(b"caf\xe9" + end) for end in (b".jsonl", b".items", b".html"))
    rows = [{"id": data.items[0].id, "output": ideal(data.items[0]) + "\ud83d"}, {"id": "\ud83d", "output": ""}]
    put(path, "\n".join(json.dumps(row | {"model": model}) for row in rows))
    commands.score([path], str(dataset))
    assert capsys.readouterr().out.startswith(name)
    commands.score([path], str(dataset), as_json=True, items=items)
    assert json.loads(capsys.readouterr().out)["name"] == json.loads(items.read_text())["run"] == name
    commands.report([path], str(dataset), page)
    assert name in page.read_text("utf-8")
