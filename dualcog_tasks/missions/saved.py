"""Flights that were flown outside Inspect, each stored in a file of its own."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, PositiveInt, ValidationError

from dualcog_tasks._io.documents import located, parse_json
from dualcog_tasks._io.files import write_atomically
from dualcog_tasks.errors import InputError
from dualcog_tasks.missions.record import Record
from dualcog_tasks.run.log_keys import FLIGHT_SUFFIX

_FORMAT = 1


class SavedFlight(BaseModel):
    """The content of a flight's file."""

    format: int = _FORMAT
    pilot: str
    epoch: PositiveInt
    settings: dict[str, Any]
    flight: dict[str, Any]


def save_flight(folder: Path, record: Record, pilot: str, settings: dict[str, Any], epoch: int) -> Path:
    """Write a flight into a folder. It replaces only a flight of the same pilot, settings, mission and epoch."""
    saved = SavedFlight(pilot=pilot, epoch=epoch, settings=settings, flight=record.to_json())
    key = hashlib.sha256(json.dumps([pilot, epoch, settings, record.fingerprint]).encode()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(path := folder / f"{key}{FLIGHT_SUFFIX}", saved.model_dump_json())
    return path


def read_flight(path: Path, text: str) -> tuple[SavedFlight, Record]:
    """Read a flight's file from its text. Raises `InputError` if it is damaged or of a newer format."""
    with located(str(path)):
        document = parse_json(text)
        if isinstance(document, dict) and isinstance(found := document.get("format"), int) and found > _FORMAT:
            raise InputError(f"flight format {found} is newer than this dualcog; upgrade it")
        try:
            saved = SavedFlight.model_validate(document)
        except ValidationError as error:
            first = error.errors()[0]
            raise InputError(f"is no saved flight ({'.'.join(map(str, first['loc']))}: {first['msg']})") from None
        return saved, Record.from_json(saved.flight)
