"""`--recipe FILE`: what it accepts, what it refuses, and a build from one."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dualcog_builder.pipeline import build as pipeline
from dualcog_builder.pipeline.questions import plan_items
from dualcog_builder.planning.candidates import Candidate
from dualcog_builder.planning.recipes import RECIPES
from dualcog_builder.planning.survey import survey
from dualcog_builder.ranges import NAMED_RANGES
from dualcog_builder.recipe_file import read_recipe
from dualcog_builder.settings import Settings
from dualcog_tasks.datasets.loading import load_data
from dualcog_tasks.errors import InputError
from tests.support.commands import dualcog


@pytest.fixture
def read(tmp_path):
    def reading(text, encoding="utf-8", has_towns=True, has_simulator=False):
        (path := tmp_path / "my.yaml").write_bytes(text.encode(encoding))
        return read_recipe(str(path), has_towns=has_towns, has_simulator=has_simulator)

    return reading


def test_a_file_changes_only_what_it_names(read):
    changed = {"distance": (3, 5), "light": ("night",)}
    assert read("distance: [3, 5]\nlight: night") == ("hard", NAMED_RANGES["hard"].model_copy(update=changed))
    assert read("base: paper") == ("paper", NAMED_RANGES["paper"])


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Base: Hard\r\n\r\nLook-Alikes: [4, 4]\r\nTasks: [Visibility, rel_position]\r\n", "utf-8-sig"),
        ("# mine\n---\nlook alikes: 04\ntasks: rel_position, visibility\nformat: 1\n", "utf-16"),
    ],
)
def test_a_file_as_people_type_it_is_the_clean_one(read, text, encoding):
    assert read(text, encoding) == read("look_alikes: [4, 4]\ntasks: [rel_position, visibility]")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("distanse: [3, 4]", "did you mean `distance`"),
        ("colour: red", "the keys are base, "),
        ("distance: [5, 3]", "its least value, 5, is above its most, 3"),
        ("distance: [40, 80]", "in multiples of the landmark's size"),
        ("distance: 3-5", r"as \[least, most\]"),
        ("distance: [8, 9]", "cannot be told from its look-alikes"),
        ("distance: [1.5, 2]", "3 look-alikes need 2.5"),
        ("distance: 2\nlook_alikes: 0", "action_decision needs some from 2.5 to 10"),
        ("distance: 9\nlook_alikes: 0", "landmark_direction needs some from 1.5 to 7"),
        ("distance:", "has no value"),
        ("occlusion: [25, 70]", "less than or equal to 0.8"),
        ("occluded_share: .nan", "finite"),
        ("look_alikes: [1.5, 3]", "integer"),
        ("look_alikes: true", "integer"),
        ("weather: [rain]", "'clear', 'fog' or 'blur'"),
        ("tasks: []", "at least 1"),
        ("tasks: [self_where]", "'self_where' is not one of rel_position"),
        ("categories: [boats]", "'boats' is not one of building"),
        ("atomic_s: [2, 5]", "greater than or equal to 15"),
        ("base: easy", "must be one of hard, balanced, paper"),
        ("format: 2", "needs an upgrade"),
        ("Light: dusk", "is given twice"),
    ],
)
def test_a_wrong_line_is_refused_with_its_number(read, line, cause):
    with pytest.raises(InputError, match=rf"my.yaml, line 3: {line.partition(':')[0]}: .*{cause}"):
        read(f"light: day\n\n{line}\n")


@pytest.mark.parametrize(
    ("text", "world", "message"),
    [
        ("base: paper\ndistance: 4", {}, "line 2: distance: `paper` keeps the official cameras"),
        ("base: balanced\nocclusion: [0.3, 0.5]", {}, "line 2: occlusion: no target is occluded unless"),
        ("look_alikes: 3", {"has_towns": False}, "line 1: look_alikes: they are placed in generated towns only"),
        ("weather: fog", {"has_simulator": True}, "line 1: weather: a simulator's level keeps"),
        ("", {}, "must hold one set"),
        ("light: [day\n", {}, "line 2"),
        ("#" * 100_001, {}, "limit"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_built_is_refused(read, text, world, message):
    with pytest.raises(InputError, match=message):
        read(text, **world)


def test_a_named_recipe_leaves_out_what_a_simulator_cannot_give():
    _, ranges = read_recipe("Hard", has_towns=False, has_simulator=True)
    assert (ranges.look_alikes, ranges.light, "fog" in ranges.weather) == ((0, 0), None, False)
    assert read_recipe("balanced", has_towns=False, has_simulator=True) == ("balanced", None)


def test_the_command_refuses_before_it_writes_anything(tmp_path):
    with pytest.raises(InputError, match="--recipe hrad: is not hard, balanced, paper, or a YAML file"):
        dualcog("build", "--recipe", "hrad", cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


def test_the_ranges_apply_to_the_balanced_recipe_too(read):
    text = "base: balanced\ndistance: [4, 5]\natomic_s: 21\ncategories: vehicle\ntasks: action_decision, visibility"
    base, ranges = read(text)
    landmark = survey(Candidate(Settings(5, base, "small", custom_ranges=ranges), "test", 0).site())
    items = [planned.item for planned in plan_items(landmark, RECIPES[base], ())]
    assert [(item.task, item.category) for item in items[::2]] == [(task, "vehicle") for task in ranges.tasks]
    assert all(3.99 < item.factors["distance_m"] / landmark.thing.box.diagonal_m < 5.01 for item in items[:2])
    assert items[2].question.duration_s == 21


def test_a_build_follows_its_file_and_its_card_gives_the_file_back(read, tmp_path):
    base, ranges = read("tasks: [landmark_direction]\nlight: [day, night]\nweather: blur\ncategories: [building]")
    settings, out = Settings(5, base, "small", custom_ranges=ranges), tmp_path / "out"
    pipeline.build(out, settings, {"test": 1}, ThreadPoolExecutor(1))
    data, card = load_data(str(out)), Path(out, "README.md").read_text()
    assert [(item.task, item.category) for item in data.items] == [("landmark_direction", "building")] * 2
    assert "`hard`, with other ranges" in card
    assert read(re.search(r"```yaml\n(.*?)```", card, re.DOTALL)[1]) == (base, ranges)
    for item in data.items:
        reference, query = (np.asarray(Image.open(io.BytesIO(jpeg)), float) for jpeg in data.media(item).images)
        x1, y1, x2, _ = np.multiply(item.reference_box, (400, 300) * 2).round().astype(int)
        assert (reference[y1 - 2, x1:x2] @ (1, -1, -1)).mean() > 120  # the red box
        assert item.factors["weather"] == "blur"
        assert (query.mean() < reference.mean()) == (item.factors["light"] == "night")
