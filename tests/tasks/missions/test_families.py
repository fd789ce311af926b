"""The families: a seed's missions stay the same, and a new family needs one module and one entry in the list."""

import hashlib
import json

import pytest

from dualcog_tasks.missions.families import FAMILIES
from dualcog_tasks.missions.generation import briefed
from dualcog_tasks.missions.specs import CONDITIONS, spec_for

pytestmark = pytest.mark.xdist_group("missions")
PINNED = {
    "search": "de5b6d602c23",
    "navigate": "2ebb53920f0c",
    "avoid": "b0dba3495130",
    "report": "eceb54008705",
    "inspect": "6061be1367a0",
    "patrol": "6c5b5a7b8be1",
    "land": "ee5d02e5711d",
    "track": "1c46db6165a3",
    "river": "5c309a19567d",
}


def digest_of(family):
    """Of seed 0 in an urban and a rural town: with each condition, with all at once, and with the default ones."""
    specs = [spec_for(family, 0, 0, chosen) for chosen in (*zip(CONDITIONS), CONDITIONS)]
    specs += [spec_for(family, 0, number, ()) for number in (0, 1, 10, 11)]
    facts = [
        json.loads(briefed(spec).model_dump_json(), parse_float=lambda x: round(float(x), 3) + 0) for spec in specs
    ]
    facts += [spec_for(family, 0, number, ()).id for number in range(30)]
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:12]


@pytest.mark.parametrize("family", PINNED)
def test_the_missions_of_a_seed_stay_the_same(family):
    assert digest_of(family) == PINNED[family]


def test_the_families_keep_their_order():
    assert list(FAMILIES)[: len(PINNED)] == list(PINNED)
