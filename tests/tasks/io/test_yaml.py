"""Users' YAML follows the rules of version 1.2, and the YAML that we write reads back the same."""

import pytest
import yaml

from dualcog_tasks._io.documents import yaml_reader
from dualcog_tasks.datasets.card import read_card
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.files import read_missions, write_missions
from dualcog_tasks.missions.mission import Mission
from dualcog_tasks.run.switches import read_rows
from tests.support import ROOT
from tests.support.release import put

MISSION = """id: 007
world: {town: mission-s0-0}
conditions: {night: no}
start: {at: [0, 0], heading_deg: 045}
budget: {steps: 010, seconds: 2e2}
props: [{name: no, shape: marker, at: [0, 30]}, {name: 1.10, shape: marker, at: [0, 20]}]
goals: [{skill: go_to, target: no}]
"""
LOOKALIKES = ["089", "045", "12e45", "0o17", "no", "y", "true", "null", "1:30", "2026-01-02", "=", "1_0", "a\u2028b 😀"]


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("045", 45), ("-090", -90), ("0o17", 15), ("1e3", 1000), ("045.5", 45.5), ("false", False), ("~", None)],
        *((word, word) for word in ("no", "Yes", "on", "OFF", "1:30", "2026-01-02", "=")),
        (r'"\ud83d\ude00"', "😀"),
    ],
)
def test_a_scalar_has_its_value_of_version_1_2(text, value):
    assert yaml_reader().load(f"a: {text}") == {"a": value}


def test_a_mission_has_decimal_numbers_and_its_names_as_written(tmp_path):
    put(tmp_path / "m.yaml", MISSION)
    (mission,) = read_missions(tmp_path / "m.yaml")
    assert (mission.start.heading_deg, mission.budget.steps, mission.budget.seconds) == (45, 10, 200)
    assert (mission.id, [prop.name for prop in mission.props], mission.conditions.night) == (
        "007",
        ["no", "1.10"],
        False,
    )


def test_switches_follow_the_same_rules(tmp_path):
    put(path := tmp_path / "s.yaml", "model: 3.10\ninstant: {prefill: No, body: {think: off, budget: 0100, p: 1e-1}}")
    put(tmp_path / "twice.yaml", path.read_text() + "\nmodel: b")
    with pytest.raises(InputError, match=r"line 3: .*`model` is given twice"):
        read_rows(str(tmp_path / "twice.yaml"))
    (row,) = read_rows(str(path))
    assert (row.model.pattern, row.instant.prefill) == ("3.10", "No")
    assert [(value, type(value)) for value in row.instant.body.values()] == [("off", str), (100, int), (0.1, float)]


@pytest.mark.parametrize("text", ["id: !!bool x", "id: !!int ''", "%YAML 1.7\n---\nid: a", "? [[a]]\n: 1", "id: \0"])
def test_odd_yaml_is_refused_by_name(tmp_path, text):
    put(path := tmp_path / "odd.yaml", text)
    for read in (read_missions, lambda path: read_rows(str(path))):
        with pytest.raises(InputError, match=r"odd\.yaml"):
            read(path)


def test_texts_that_look_like_other_values_read_back_the_same(tmp_path):
    fields = yaml_reader().load(MISSION)
    missions = [Mission.model_validate(fields | {"id": text, "instruction": text}) for text in LOOKALIKES]
    write_missions(tmp_path / "m.yaml", missions)
    assert [(one.id, one.instruction) for one in read_missions(tmp_path / "m.yaml")] == [(t, t) for t in LOOKALIKES]
    facts = [*LOOKALIKES, 45, 1e-7, 1e17, True, None]
    assert yaml_reader(from_pyyaml=True).load(yaml.safe_dump(facts, allow_unicode=True)) == facts


def test_a_card_keeps_a_digest_that_looks_like_a_number(tmp_path):
    stored = ROOT / "tests" / "frozen" / "v1" / "import"
    put(tmp_path / "README.md", (stored / "README.md").read_text().replace(read_card(stored).digest, "123456e78901"))
    assert read_card(tmp_path).digest == "123456e78901"
