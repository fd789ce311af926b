"""An append-only log of JSON lines that stays readable if its writer is killed."""

import codecs
import json
import logging
import os
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, BinaryIO, NoReturn

from filelock import Timeout

from dualcog_tasks._io.documents import decoded, located, parse_json, read_limited
from dualcog_tasks._io.files import lock_at_once, naming_full_disk, write_atomically
from dualcog_tasks._io.limits import MAX_JOURNAL_BYTES
from dualcog_tasks.errors import InputError, Problems

_OPENING = b'{"format": '  # how every line that `append` writes begins
_UTF_16 = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)

_log = logging.getLogger(__name__)


class Journal:
    """A file with one JSON record on each line.

    `version` is the format that is written, and the newest that is read.
    """

    def __init__(self, path: Path, version: int) -> None:
        self.path = path
        self.version = version
        self._appending = threading.Lock()

    def read(self) -> list[tuple[int, dict[str, Any]]]:
        """Return (line number, record) pairs, oldest first.

        A missing file has none, and a cut-off last line is skipped.
        """
        if not self.path.exists():
            return []
        content = self._content()
        lines = content.splitlines()
        if _is_torn(_unfinished_line(content)):
            _log.warning("%s, line %d: was cut off while being written, and is left out", self.path, len(lines))
            lines.pop()
        records = []
        problems = Problems()
        for number, line in enumerate(lines, 1):
            if line.strip():
                with problems.collect(f"{self.path}, line {number}"):
                    records.append((number, self._record(line)))
        problems.check()
        return records

    def append(self, record: Mapping[str, Any]) -> None:
        """Add a record, and return once it is on the disk. It replaces a last line that a kill cut off."""
        fields = {name: value for name, value in record.items() if name != "format"}
        line = json.dumps({"format": self.version} | fields, allow_nan=False).encode() + b"\n"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self._appending, naming_full_disk(self.path), self._opened() as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(max(0, size - 1))
            if file.read(1) not in (b"", b"\n"):
                file.seek(0)
                unfinished = _unfinished_line(file.read().removeprefix(codecs.BOM_UTF8))
                if _is_torn(unfinished):
                    file.truncate(size - len(unfinished))
                else:
                    line = b"\n" + line
            file.write(line)
            file.flush()
            os.fsync(file.fileno())

    def sole_writer(self) -> AbstractContextManager[object]:
        """Lock the journal for a `with` block, or refuse if another command is writing to it.

        The system frees the lock when its process dies, so no lock goes stale.
        """
        target = self.path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            return lock_at_once(target.with_name(f".{target.name}.lock"))
        except Timeout as error:
            raise InputError(f"{self.path}: another dualcog command is writing to it; stop that one first") from error

    def _content(self) -> bytes:
        """Return the file as UTF-8 without a byte-order mark, even if an editor saved it as UTF-16."""
        with located(self.path):
            content = read_limited(self.path, MAX_JOURNAL_BYTES, "a quiz or a review's log")
            return decoded(content).encode() if content.startswith(_UTF_16) else content.removeprefix(codecs.BOM_UTF8)

    def _opened(self) -> BinaryIO:
        """Open the file for appending, after converting it to UTF-8 if an editor saved it as UTF-16."""
        with self.path.open("a+b") as file:
            file.seek(0)
            is_utf_16 = file.read(2) in _UTF_16
        if is_utf_16:
            write_atomically(self.path, self._content())
        return self.path.open("a+b")

    def _record(self, line: bytes) -> dict[str, Any]:
        """Parse one line, and refuse it if it states no format or a newer one."""
        record = _parse(line)
        if not isinstance(record, dict):
            raise InputError("is not a JSON object")
        version = record.get("format")
        if type(version) is not int or version < 1:
            raise InputError('has no "format" that is a whole number, as each line that dualcog writes has')
        if version > self.version:
            raise InputError(f"format {version} is newer than this dualcog, which reads {self.version}; upgrade it")
        return record


def _parse(line: bytes) -> Any:
    try:
        return parse_json(line.decode(), json.JSONDecoder(parse_constant=_refuse_constant))
    except UnicodeDecodeError as error:
        raise InputError("is not UTF-8 text; save the file as UTF-8") from error


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a number")


def _unfinished_line(content: bytes) -> bytes:
    """Return the bytes after the last line end."""
    return content[max(content.rfind(b"\n"), content.rfind(b"\r")) + 1 :]


def _is_torn(unfinished: bytes) -> bool:
    """Whether the last line is one of our records, cut off while it was being written.

    Only a line that starts like ours counts, so that text from anyone else is never dropped.
    """
    start = unfinished.rstrip(b"\0")[: len(_OPENING)]  # a power cut can leave zeros in place of the data
    if not unfinished or not _OPENING.startswith(start):
        return False
    try:
        json.JSONDecoder().raw_decode(unfinished.decode(errors="replace"))
    except (ValueError, RecursionError):
        return True
    return False
