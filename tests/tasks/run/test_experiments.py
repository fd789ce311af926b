"""The options of experiments: what each sends, what it records, and what it refuses."""

import json
from collections import Counter
from dataclasses import replace

import pytest

from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.data.frames import sample_frames
from dualcog_tasks.data.pictures import image_size
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError, Problems
from dualcog_tasks.run.drawing import draw_items
from dualcog_tasks.run.evaluation import Evaluation
from dualcog_tasks.run.options import parse_options
from tests.support.commands import dualcog, ideal
from tests.support.hosts import first_of
from tests.support.items import image_item
from tests.support.release import clock_clip, read_clock
from tests.support.server import Say


def first_request(data, task="rel_position", **options):
    evaluation = Evaluation(task, {"data": str(data), **options})
    return evaluation.request(evaluation.items[0])


def template(folder, text, encoding="utf-8"):
    (folder / "p.jinja").write_bytes(text.encode(encoding))
    return str(folder / "p.jinja")


def test_a_template_rewords_the_question_and_may_replace_the_system_prompt(dataset, data, tmp_path):
    text = "{% set system = 'Be brief. ' ~ system %}\n{{ task }}: {{ stem }}\n"
    text += "{% for option in options %}\n({{ option.id }})\n{% endfor %}"
    question, request = data.items[0].question, first_request(dataset, prompt=template(tmp_path, text))
    stem = question.prompt.partition("Options:")[0].strip()
    assert request.parts[0] == f"rel_position: {stem}\n" + "\n".join(f"({option.id})" for option in question.options)
    assert request.system == "Be brief. " + question.system_prompt
    assert request.files() == first_request(dataset).files()
    assert (
        first_request(dataset, prompt=template(tmp_path, "{{ stem }}|{{ options }}"), probe="open")
        .parts[0]
        .endswith("|")
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_template_from_windows_is_the_same_template(dataset, tmp_path, encoding):
    runs = [
        Evaluation("rel_position", {"data": str(dataset), "prompt": template(tmp_path, text, spelling)})
        for text, spelling in (("Café\n{{ question }}", "utf-8"), ("Café\r\n{{ question }}\r\n", encoding))
    ]
    assert runs[0].settings == runs[1].settings
    assert runs[0].request(runs[0].items[0]) == runs[1].request(runs[1].items[0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{{ question }}\n{{ answer }}", "line 2: has no variable `answer`"),
        ("{{ question }} {{ difficulty }}", "has no variable `difficulty`"),
        ("\n\n{% if %}", "line 3: "),
        ("{{ question }}\n{{ options[9].label }}", "line 2: options has no element 9"),
        ("{{ options.__class__.__mro__ }}", "unsafe"),
        ("{% include 'README.md' %}", "line 1: "),
        ("Which side is it?", "leaves out the question"),
        ("{{ '' }}", "gives an empty question"),
    ],
)
def test_a_bad_template_is_refused_with_its_line(dataset, tmp_path, text, message):
    with pytest.raises(InputError, match=r"prompt=.*p\.jinja") as refusal:
        first_request(dataset, prompt=template(tmp_path, text))
    assert message in str(refusal.value)


@pytest.mark.parametrize("task", ["rel_position", "future_view", "visibility"])
def test_examples_come_from_the_train_split_and_never_from_the_items_landmark(with_train, task):
    evaluation = Evaluation(task, {"data": str(with_train), "shots": 2, "frames": 2})
    train = load_data(str(with_train), [task], split="train").items
    for item in evaluation.items:
        request, others = evaluation.request(item), [one for one in train if one.cluster != item.cluster]
        shown = sorted((example.parts[0], answer) for example, answer in request.examples)
        assert shown == sorted((one.question.prompt, ideal(one)) for one in others)
        assert [role for role, _ in request.turns()] == ["user", "assistant"] * 2 + ["user"]
        assert all(example.files()[-1].picture().getpixel((0, 0)) == (9, 9, 9) for example, _ in request.examples)
    with pytest.raises(InputError, match=f"has only 2 {task} items of other landmarks"):
        first_request(with_train, task, shots=3)


def test_examples_can_come_from_other_data_and_follow_the_probe(dataset, with_train):
    with pytest.raises(InputError, match="no rel_position items in a train split"):
        first_request(dataset, shots=1)
    ((example, _),) = first_request(dataset, shots=1, shots_data=str(with_train), probe="blind").examples
    assert not example.files()
    ((example, answer),) = first_request(with_train, shots=1, probe="open").examples
    assert "\nA. " not in example.parts[0] and "answer" in json.loads(answer)


def roles_and_pictures(body):
    """What a request of any provider holds after its system prompt."""
    turns = [turn for turn in body.get("messages") or body["contents"] if turn["role"] != "system"]
    return [(turn["role"].replace("model", "assistant"), json.dumps(turn).count("image/jpeg")) for turn in turns]


@pytest.mark.xdist_group("lmms")
def test_both_hosts_send_and_record_the_same_experiment(in_inspect, in_lmms, server, with_train, tmp_path):
    options = {"data": str(with_train), "prompt": template(tmp_path, "Look! {{ prompt }}"), "shots": 1}
    options |= {"image_size": 64, "fps": 0.5, "subset": 1, "category": "*", "scene": "ENV_?", "label": "mine"}
    log, stored = in_inspect("visibility", options=options), in_lmms("visibility", options=options)
    ours, theirs = server.requests
    assert ours["messages"] == theirs["messages"]
    assert [role for role, _ in roles_and_pictures(ours)] == ["user", "assistant", "user"]
    assert all(turn["content"][0]["text"].startswith("Look! ") for turn in ours["messages"][1::2])
    assert (
        "data:image" not in log.model_dump_json() and log.eval.metadata["dualcog"].items() <= stored["settings"].items()
    )
    (run,) = score_runs([tmp_path / "logs"])
    scores = run.to_json()
    assert (run.name, scores["partial"], scores["comparable"]) == ("mine", False, False)
    assert "not comparable with the leaderboard" in run.warnings[0]
    assert {"prompt is set", "shots is set", "fps is set"} <= {*scores["tasks"]["visibility"]["not_comparable"]}


@pytest.mark.xdist_group("lmms")
@pytest.mark.parametrize(("model", "name"), [("claude", "claude-sonnet-4-5"), ("gemini", "gemini-2.5-flash")])
def test_other_providers_get_the_examples_as_turns(in_lmms, server, with_train, model, name):
    in_lmms(model=model, name=name, options={"data": with_train, "shots": 1})
    assert roles_and_pictures(server.requests[-1]) == [("user", 2), ("assistant", 0), ("user", 2)]


def test_a_blind_run_in_inspect_gets_its_examples_and_each_wording_is_its_own_run(
    in_inspect, server, with_train, tmp_path
):
    for text in ("A: {{ question }}", "B: {{ question }}"):
        in_inspect(options={"data": str(with_train), "shots": 1, "probe": "blind", "prompt": template(tmp_path, text)})
    assert roles_and_pictures(server.requests[0]) == [("user", 0), ("assistant", 0), ("user", 0)]
    names = [run.name for run in score_runs([tmp_path / "logs"])]
    assert len(set(names)) == 2 and all(name.startswith("mock (probe=blind, prompt=p#") for name in names)


def test_image_logs_join_the_video_logs_of_their_own_fps(in_inspect, tmp_path):
    for options in ({}, {"fps": 1}):
        for task in ("rel_position", "visibility"):
            in_inspect(task, options=options)
    found = {run.name: list(run.tasks) for run in score_runs([tmp_path / "logs"])}
    assert found == {name: ["rel_position", "visibility"] for name in ("mock", "mock (fps=1)")}


def test_boxes_in_pixels_are_read_at_the_size_that_was_sent(in_inspect, server, data, tmp_path):
    gold = first_of(data, "rel_position").answer
    box = [value * (320, 240)[axis % 2] for axis, value in enumerate(gold.box)]
    server.script = lambda body: Say(json.dumps({"answer_option_id": gold.option_ids[0], "bbox_xyxy_norm": box}))
    log = in_inspect(options={"image_size": 320, "box_format": "pixels"})
    (run,) = score_runs([tmp_path / "logs"])
    assert log.samples[0].scores["dualcog"].value["grounded"] == run.results[0].score.grounded == 1


def test_a_full_size_import_sends_the_protocols_bytes_unless_a_size_is_asked(pristine_release, dataset, tmp_path):
    dualcog("import", pristine_release, "--full-size", "--task", "future_view", "--out", full := tmp_path / "full")
    dualcog("import", pristine_release, "--task", "rel_position", "--out", full)  # which keeps the other as it is
    assert read_card(full).full_size and "format: 3" in (full / "README.md").read_text()
    assert first_request(full, "future_view") == first_request(dataset, "future_view")
    assert load_data(str(full), ["future_view"]).items[0].question.image_sizes == ((640, 480),) * 5
    for longest, size in ((800, (800, 600)), (700, (700, 525)), (100, (100, 75))):
        evaluation = Evaluation("future_view", {"data": str(full), "image_size": longest})
        sent = [image_size(file.content) for file in evaluation.request(evaluation.items[0]).files()]
        assert sent == list(evaluation.items[0].question.image_sizes) == [size] * 5
    with pytest.raises(InputError, match=r"no picture in .* is over 640 pixels.*--full-size"):
        first_request(dataset, image_size=800)


@pytest.mark.parametrize(("fps", "shown"), [(1, [0, 10, 20]), (2.5, [0, 4, 8, 12, 16, 20]), (60, list(range(24)))])
def test_fps_takes_the_frame_at_each_step(fps, shown):
    frames = sample_frames(clock_clip(24), None, fps=fps)
    assert [read_clock(frame.jpeg) for frame in frames] == [round(10 * frame.time_s) for frame in frames] == shown


def test_image_size_shrinks_frames_too(dataset):
    files = first_request(dataset, "visibility", frames=2, image_size=80).files()
    assert [image_size(file.content) for file in files] == [(80, 24), (80, 24), (80, 60)]


ITEMS = [
    replace(
        image_item(name=f"i{n}", landmark=str(n // 2)),
        scene=f"env_{n // 60}",
        category="ab"[n % 8 < 2],
        difficulty=level,
    )
    for n, level in enumerate(["4way", "8way"] * 120)
]


def test_a_subset_is_stratified_nested_and_independent_of_the_order():
    drawn = draw_items(ITEMS, 32, 0)
    assert set(Counter((item.difficulty, item.scene) for item in drawn).values()) == {4}
    assert 6 <= sum(item.category == "b" for item in drawn) <= 10
    assert (
        set(draw_items(ITEMS, 10, 0))
        < set(drawn)
        == set(draw_items(ITEMS[::-1], 32, 0))
        != set(draw_items(ITEMS, 32, 1))
    )
    assert draw_items(ITEMS, 999, 0) == ITEMS
    assert [item.id for item in draw_items(ITEMS, 3, 0)] == [
        "i145",
        "i174",
        "i234",
    ]  # runs of every release must draw the same


def test_filters_take_globs_in_any_case_and_come_before_the_subset():
    options = parse_options({"scene": "ENV_[01]", "category": "B", "subset": "5"}, Problems())
    assert [(item.scene < "env_2", item.category) for item in options.select(ITEMS)] == [(True, "b")] * 5
    with pytest.raises(InputError, match=r"scene=town\*: no such value; the items have env_0"):
        parse_options({"scene": "env_1,town*"}, Problems()).select(ITEMS)


@pytest.mark.parametrize(
    "options",
    [
        {"fps": "0"},
        {"fps": "nan"},
        {"fps": 1, "frames": 8},
        {"fps": 1, "video": "native"},
        {"image_size": 64, "video": "native"},
        {"subset": 0},
        {"shots": -1},
        {"shots_data": "sample"},
        {"label": "a\nb"},
        {"prompt": "missing.jinja"},
    ],
)
def test_a_bad_option_is_named(dataset, options):
    with pytest.raises(InputError, match=f"^{next(iter(options))}="):
        first_request(dataset, "visibility", **options)


def test_the_defaults_typed_out_are_the_same_run(dataset):
    settings = [
        Evaluation("rel_position", {"data": str(dataset), **more}).settings for more in ({}, {"shots": 0, "fps": 2})
    ]
    assert settings[0] == settings[1]
