"""The unit of work that goes to a worker, and the key under which its result is cached."""

import hashlib
import io
import json
import zipfile
from dataclasses import dataclass, field, fields, is_dataclass

from pydantic_core import to_jsonable_python

from dualcog_builder.jobs.media import render_media
from dualcog_builder.jobs.versions import software_versions
from dualcog_builder.landmarks.records import Landmark
from dualcog_builder.landmarks.rendered import SURVEY_RESULT
from dualcog_builder.planning.candidates import Candidate, Dropped
from dualcog_builder.planning.survey import survey
from dualcog_builder.settings import QUALITIES
from dualcog_tasks.errors import InputError


@dataclass(frozen=True, slots=True)
class BuildJob:
    """Survey a candidate or, if the landmark that its survey found is given, render that landmark."""

    candidate: Candidate
    landmark: Landmark | None = None
    turn: int = 0  # eighths of a turn clockwise by which a reviewer moved its painted front
    versions: dict[str, str | None] = field(default_factory=software_versions)  # on the machine that made the job

    @property
    def key(self) -> str:
        """A hash of every input: each field of the job at any depth, except those declared with `compare=False`."""
        inputs = json.dumps([self, self.candidate.question_set], default=_json_value)
        return hashlib.sha256(inputs.encode()).hexdigest()[:24]

    def __call__(self) -> bytes:
        """Return a survey's result as JSON, or the rendered files as a zip archive, so workers need no shared disk.

        A worker with other software refuses the job, because its result would be cached under the wrong key.
        """
        if others := ", ".join(name for name, ours in self.versions.items() if ours != software_versions().get(name)):
            raise InputError(f"a worker runs another version of {others}; install the same one on every machine")
        if self.landmark is None:
            try:
                return SURVEY_RESULT.dump_json(survey(self.candidate.site()))
            except Dropped as reason:
                return SURVEY_RESULT.dump_json(str(reason))
        settings, packed = self.candidate.settings, io.BytesIO()
        simulator = settings.simulator if self.candidate.target else None
        world = self.candidate.world(self.turn)
        footage = world.footage.footage if world.footage else None
        files = render_media(world.renderer, self.landmark, QUALITIES[settings.quality], simulator, footage)
        with zipfile.ZipFile(packed, "w") as archive:
            for name, content in files.items():
                archive.writestr(name, content)
        return packed.getvalue()


def _json_value(value: object) -> object:
    """Convert a value that `json` cannot write. A dataclass becomes a dict of the fields that it is compared by."""
    if is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in fields(value) if each.compare}
    return to_jsonable_python(value)
