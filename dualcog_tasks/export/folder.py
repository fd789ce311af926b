"""Replace an export's folder safely: it is written under a hidden name, and renamed once it is complete."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from filelock import Timeout

from dualcog_tasks._io.files import lock_at_once
from dualcog_tasks.errors import InputError

FormatName = Literal["trl", "sharegpt"]
EXPORT_FORMAT = 1
RECORD = ".dualcog-export.json"  # hidden, or `datasets` would take it for data
_OURS = {RECORD, "README.md", "data", "images", "dualcog.jsonl", "dataset_info.json"}


def check_replaceable(out: Path, data: str, layout: str, overwrite: bool) -> None:
    """Refuse an `out` that holds anything but an earlier export of the same data and layout.

    `overwrite` allows any earlier export, but never other files, because replacing deletes the whole folder.
    """
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    if not (out / RECORD).is_file():
        raise InputError(f"{out}: exists and is not a dualcog export; choose another --out")
    if others := sorted(path.name for path in out.iterdir() if path.name not in _OURS):
        raise InputError(f"{out}: also holds {', '.join(others)}; move that away, or choose another --out")
    if overwrite:
        return
    advice = "choose another --out, or pass --overwrite"
    try:
        earlier = json.loads((out / RECORD).read_bytes())
        if earlier["format"] > EXPORT_FORMAT:
            raise InputError(f"{out / RECORD}: export format {earlier['format']} is newer than this dualcog; {advice}")
        if (earlier["data"], earlier["layout"]) != (data, layout):
            raise InputError(f"{out}: holds a {earlier['layout']} export of {earlier['data']}; {advice}")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{out / RECORD}: is broken ({error!r}); {advice}") from error


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield an empty hidden folder that replaces `out` if the block succeeds. What a killed export left is cleared."""
    out = out.resolve()
    if Path.cwd().is_relative_to(out):
        raise InputError(f"{out}: is the current folder, or holds it; choose another --out")
    out.parent.mkdir(parents=True, exist_ok=True)
    temporary, earlier, lock_path = (out.with_name(f".{out.name}.{end}") for end in ("tmp", "old", "lock"))
    try:
        lock = lock_at_once(lock_path)
    except Timeout:
        raise InputError(f"{out}: another export is writing it; wait for that, or choose another --out") from None
    with lock:
        try:
            shutil.rmtree(temporary, ignore_errors=True)
            temporary.mkdir()
            yield temporary
            if out.exists():
                shutil.rmtree(earlier, ignore_errors=True)
                out.rename(earlier)
            temporary.rename(out)
        except OSError as error:
            raise InputError(f"{out}: could not be written ({error.strerror or error})") from error
        finally:
            if earlier.exists() and not out.exists():
                earlier.rename(out)
            for leftover in (temporary, earlier):
                shutil.rmtree(leftover, ignore_errors=True)
            lock_path.unlink(missing_ok=True)
