"""Parquet tables of landmarks. A build has one beside its items, and one for the landmarks that it withholds."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import TypeAdapter, ValidationError

from dualcog_builder.landmarks.decisions import review_folder, ring_hash
from dualcog_builder.landmarks.records import MAP, RECORD_FORMAT, Landmark
from dualcog_builder.landmarks.rendered import RenderedLandmark
from dualcog_tasks.data.directions import DIRECTIONS
from dualcog_tasks.errors import InputError

_RECORD = TypeAdapter(Landmark)
_SCHEMA = pa.schema(
    {
        "format": pa.int32(),
        **dict.fromkeys(("split", "scene", "landmark", "record"), pa.string()),
        "ring": pa.list_(pa.binary()),
        "map": pa.binary(),
        "doubt": pa.string(),
        "ring_hash": pa.string(),
    }
)


def withheld_path(out: Path) -> Path:
    """The table of the landmarks that were dropped in review or wait for one."""
    return review_folder(out) / "withheld.parquet"


def write_landmarks(entries: Iterable[RenderedLandmark], file: BinaryIO) -> None:
    """Write each landmark's plan, eight sides and map. Each is a row group, so its pictures can be read alone."""
    with pq.ParquetWriter(file, _SCHEMA, compression="zstd", write_statistics=False) as writer:
        for entry in entries:
            landmark, (plan, *pictures) = entry.landmark, entry.files([MAP, *entry.landmark.sides])
            ring = list(map(dict(zip(landmark.sides, pictures, strict=True)).get, DIRECTIONS))
            row = {"format": RECORD_FORMAT, "split": entry.split, "scene": landmark.scene, "landmark": landmark.id}
            row |= {"record": _RECORD.dump_json(landmark).decode(), "ring": ring, "map": plan, "doubt": entry.doubt}
            writer.write_table(pa.Table.from_pylist([row | {"ring_hash": entry.ring_hash}], _SCHEMA))


@dataclass(frozen=True, slots=True)
class LandmarkRow:
    """One landmark of a table, without its pictures."""

    table: "LandmarkTable"
    number: int
    split: str
    landmark: Landmark
    doubt: str
    ring_hash: str


class LandmarkTable:
    """Reads a table of landmarks. It keeps the file open, so that a rebuild cannot disturb a review."""

    def __init__(self, path: Path) -> None:
        self._lock = Lock()
        try:
            self._file = pq.ParquetFile(pa.OSFile(os.fsencode(path)))
            self.has_maps = "map" in self._file.schema_arrow.names
            if (newest := max(self._file.read(["format"])["format"].to_pylist(), default=0)) > RECORD_FORMAT:
                raise InputError(f"{path}: landmark format {newest} is newer than this dualcog; upgrade it")
            rows = self._file.read(["split", "record", "doubt", "ring_hash"]).to_pylist()
            self.rows = [self._row(number, row) for number, row in enumerate(rows)]
        except (OSError, KeyError, pa.ArrowException, ValidationError) as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"{path}: missing or corrupt ({cause}); build again") from error

    def pictures(self, number: int) -> dict[str, bytes]:
        """Return the JPEGs of a row's sides, and of its map if the table has maps, by name."""
        with self._lock:
            (row,) = self._file.read_row_group(number, ["ring", "map"]).to_pylist()
        ring = {side: picture for side, picture in zip(DIRECTIONS, row["ring"], strict=True) if picture}
        return ring | ({MAP: row["map"]} if self.has_maps else {})

    def _row(self, number: int, row: dict[str, str]) -> LandmarkRow:
        """Read one landmark. Format 1 has no `ring_hash`, and never repainted a ring, so the ring itself gives it."""
        hashed = row.get("ring_hash") or ring_hash(map(self.pictures(number).__getitem__, DIRECTIONS))
        landmark = _RECORD.validate_json(row["record"])
        return LandmarkRow(self, number, row["split"], landmark, row.get("doubt", ""), hashed)
