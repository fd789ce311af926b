"""Compose the tasks `mission` and `team_mission`."""

from collections.abc import Mapping
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import MemoryDataset
from inspect_ai.model import Model
from inspect_ai.scorer import Scorer

from dualcog_tasks.errors import InputError, require_sim
from dualcog_tasks.hosts.inspect.baseline import BaselineAPI
from dualcog_tasks.hosts.inspect.calling import Caller
from dualcog_tasks.hosts.inspect.providers import check_model
from dualcog_tasks.hosts.inspect.refusal import refusing
from dualcog_tasks.hosts.inspect.stopping import Stopping
from dualcog_tasks.hosts.inspect.task import asked_to_log_images
from dualcog_tasks.missions.options import MissionOptions
from dualcog_tasks.missions.record import SETTINGS_KEY
from dualcog_tasks.run.switches import digest_of, read_rows

VERSION = 1
"""Changes when the same options could give other scores."""


def build_task(given: Mapping[str, Any], scorer: Scorer, kind: type[MissionOptions] = MissionOptions) -> Task:
    """Return the Inspect task for a user's options. Bad options, files and models are refused before any flight."""
    with refusing():
        options = kind.parse(given)
        require_sim("dualcog_tasks/team_mission" if kind.of_teams else "dualcog_tasks/mission")
        from dualcog_tasks.hosts.inspect.missions import agent, cockpit, takeoff

        switches, missions = read_rows(options.switches), takeoff.Missions(options)
        settings = options.model_dump(mode="json") | {"version": VERSION, "digest": missions.digest}
        settings |= {"switches": digest_of(switches)}
        stopping = Stopping(
            SETTINGS_KEY, settings, _check_pilot if options.pilot == "model" else lambda _: None, missions.match
        )
        stopping.check_model()
    caller = Caller(settings, switches, options.log_media or asked_to_log_images())
    with_model = agent.model_pilot(options.frames, options.plan, options.memory, options.reflect)
    return Task(
        dataset=MemoryDataset(missions.samples(), name="dualcog-missions", location=options.file or options.scene),
        setup=missions.take_off(caller),
        solver=with_model if options.pilot == "model" else agent.reference_pilot(options.pilot),
        cleanup=cockpit.close_cockpit,
        scorer=scorer,
        # A failed request ends its flight where it is. It neither stops the run nor leaves the denominator.
        fail_on_error=False,
        score_on_error=True,
        early_stopping=stopping,
        version=VERSION,
        metadata={SETTINGS_KEY: settings},
    )


def _check_pilot(model: Model) -> None:
    """Refuse a model that cannot fly, such as a baseline that only answers questions."""
    if isinstance(model.api, BaselineAPI):
        raise InputError(
            f"{model} answers questions only; for missions, use -T pilot=random, idle, blind, sighted or expert"
        )
    check_model(model)
