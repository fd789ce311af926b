"""`dualcog show`, `dualcog estimate`, `dualcog leaderboard`, and the cost of a finished run."""

import base64
import json

import numpy as np
import pytest
from genai_prices import Usage, calc_price
from PIL import Image

from dualcog_tasks.analysis.preview.tokens import rule_of
from dualcog_tasks.analysis.prices import tariff_of
from dualcog_tasks.analysis.report.usage import cost_section
from dualcog_tasks.analysis.rescoring import score_runs
from dualcog_tasks.errors import InputError
from tests.support.commands import dualcog
from tests.support.hosts import first_of
from tests.support.server import Say


def green(path):
    return np.argwhere((np.asarray(Image.open(path)) == (0, 224, 96)).all(-1))


def test_show_prints_and_saves_just_what_a_server_gets(in_inspect, server, with_train, tmp_path):
    (tmp_path / "p.jinja").write_text("[bold]Look[/bold] {{ question }}")
    options = {"data": str(with_train), "prompt": str(tmp_path / "p.jinja"), "shots": 1, "image_size": 200}
    (sample,) = in_inspect(options=options).samples
    flags = [word for name, value in options.items() for word in ("-T", f"{name}={value}")]
    printed = dualcog("show", sample.id, *flags, "--out", tmp_path / "out").stdout
    parts = []
    for message in server.requests[0]["messages"]:
        parts += [{"text": message["content"]}] if isinstance(message["content"], str) else message["content"]
    for part in (part for part in parts if "text" in part):
        assert part["text"].strip() in printed
        printed = printed.partition(part["text"].strip())[2]  # and in this order
    sent = [base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts if "image_url" in part]
    assert [path.read_bytes() for path in sorted((tmp_path / "out").glob("sent-*"))] == sent and len(sent) == 4


def test_show_draws_the_gold_box_in_the_right_candidate_and_marks_the_gold_frames(dataset, data, tmp_path):
    item = first_of(data, "future_view")
    dualcog("show", item.id, "--data", dataset, "--out", tmp_path)
    row, column = divmod(1 + "ABCD".index(item.answer.option_ids[0]), 3)
    (top, left), (bottom, right) = green(tmp_path / "gold.png").min(0), green(tmp_path / "gold.png").max(0)
    found = [
        (x - 640 * column) / 636 if n % 2 == 0 else (x - 499 * row - 22) / 477
        for n, x in enumerate((left, top, right, bottom))
    ]
    assert found == pytest.approx(item.answer.box, abs=0.01)
    dualcog("show", "flight_behavior", "--data", dataset, "-T", "frames=2", "--out", tmp_path)
    assert len(green(tmp_path / "gold.png")) and len(list(tmp_path.iterdir())) == 4  # the earlier pictures are gone
    with pytest.raises(InputError, match=f"did you mean {item.id}"):
        dualcog("show", item.id + "x", "--data", dataset)
    with pytest.raises(InputError, match="would not ask it"):
        dualcog("show", item.id, "--data", dataset, "-T", "difficulty=8way")


@pytest.mark.parametrize(
    ("model", "size", "tokens"),  # the examples in each maker's guide
    [
        ("gpt-4o", (1024, 1024), 765),
        ("gpt-4o", (2048, 4096), 1105),
        ("gpt-5.4", (1024, 1024), 1229),
        ("gpt-5.1", (640, 480), 70 + 2 * 140),
        ("claude-sonnet-4-5", (1000, 1000), 1334),
        ("gemini-3-pro-preview", (64, 48), 1120),
    ],
)
def test_a_picture_has_the_published_number_of_tokens(model, size, tokens):
    assert rule_of(model).of_picture(size) == tokens


def test_an_estimate_follows_the_options_and_the_price_library(dataset):
    def estimate(*more, model="openai/gpt-5.1"):
        flags = "--data", dataset, "--task", "rel_position,visibility", "--json"
        return json.loads(dualcog("estimate", "--model", model, *flags, *more).stdout)

    few, more = estimate("-T", "frames=2"), estimate("-T", "frames=4", "--epochs", 3, "-T", "mode=thinking")
    assert (few["requests"], more["requests"], more["max_output_tokens"]) == (8, 24, 24 * 8192)
    added = more["tasks"]["visibility"]["input_tokens"] / 12 - few["tasks"]["visibility"]["input_tokens"] / 4
    assert added == pytest.approx(2 * (70 + 140 + 5), abs=3)  # two frames with their captions
    usage = Usage(input_tokens=few["input_tokens"], output_tokens=few["output_tokens"])
    assert few["usd"] == pytest.approx(float(calc_price(usage, "gpt-5.1").total_price))
    own = estimate("-T", "frames=2", model="vllm/gpt-5.1")
    assert own["usd"] is None and "--price" in own["assumptions"][-1]
    assert estimate("-T", "frames=2", "--price", 1, 0, model="vllm/gpt-5.1")["usd"] == pytest.approx(
        few["input_tokens"] / 1e6
    )
    assert "Assumptions" in dualcog("estimate", "--model", "x/y", "--data", dataset, "--task", "future_view").stdout


def test_a_report_gives_the_cost_of_a_run(in_inspect, server, tmp_path):
    server.script = lambda body: Say("B", input_tokens=5000)
    in_inspect(model="openai-api/local/gpt-5.1", limit=3)
    cost = next(table for table in cost_section(score_runs([tmp_path / "logs"])).tables if table.title == "Cost")
    price = float(calc_price(Usage(input_tokens=15000, output_tokens=60), "gpt-5.1").total_price)
    assert [cell.value or cell.text for cell in cost.rows[0].cells] == [
        15000,
        60,
        pytest.approx(price),
        "openai/gpt-5.1",
    ]
    assert tariff_of("gpt-5.1", "compatible/vllm") is None is tariff_of("my-own-model", "openai")


def test_the_leaderboard_prints_alone():
    published = json.loads(dualcog("leaderboard", "--json").stdout)
    assert published["image"]["Qwen/Qwen3.5-27B-Instant"]["rel_position"] == {
        "acc": 0.3164,
        "bbox50": 0.4277,
        "miou": 0.3989,
    }
    line = next(line for line in dualcog("leaderboard").stdout.splitlines() if "Qwen3.5-27B-Instant" in line)
    assert line.split()[1:4] == ["31.6", "42.8", "39.9"]
