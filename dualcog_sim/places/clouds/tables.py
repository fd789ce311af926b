"""PCD and PLY clouds. Both are a text header and a table, which is read in batches so that a crop can be small."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import lzf
import numpy as np

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.clouds.cloud import BATCH, Cloud, Columns, check_count, gather_cloud
from dualcog_sim.places.source import MAX_POINTS, SCAN_FORMAT, Source, reporting_damage

_PLY_TYPES = {
    **{"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"},
    **{"float": "f4", "double": "f8"},
}
_ASPRS_COLUMN = "classification"
_CLASS_COLUMNS = (_ASPRS_COLUMN, "class_id", "class", "label", "semantic", "semantic_id", "semantic_raw")
_INSTANCE_COLUMNS = ("instance_id", "instance", "object_id")
_COLOUR_COLUMNS = (("red", "green", "blue"), ("r", "g", "b"), ("diffuse_red", "diffuse_green", "diffuse_blue"))
_HEADER_LINES = 500
_BEST_LZF_RATIO = 88  # three bytes expand to 264 at most


@dataclass(frozen=True, slots=True)
class _Table:
    """What the header of a PCD or PLY file says about its table of points."""

    path: Path
    row: np.dtype[Any]
    count: int
    encoding: str  # ascii, binary or binary_compressed
    start: int
    faces: int = 0


def read_tables(source: Source, files: Sequence[Path]) -> Cloud:
    """Read PCD or PLY files as one cloud."""
    tables = [_table(path) for path in files]
    if not source.crop:
        check_count(source, sum(table.count for table in tables))
    named = all(_ASPRS_COLUMN in (table.row.names or ()) for table in tables)
    batches = (_columns(rows) for table in tables for rows in _rows(table))
    unit_m = source.unit_m or 1.0
    return gather_cloud(source, batches, (unit_m, unit_m, unit_m), named=named, notes=[source.scale_note()])


def ply_has_faces(path: Path) -> bool:
    return _table(path).faces > 0


def _table(path: Path) -> _Table:
    with reporting_damage(path, "header"), path.open("rb") as file:
        lines = []
        for line in islice(iter(lambda: file.readline(10_000), b""), _HEADER_LINES):
            if words := line.decode("utf-8-sig", "replace").split():
                lines.append(words)
                if words[0] in ("DATA", "end_header"):
                    break
        else:
            raise EOFError("it has no DATA or end_header line")
        table = (_pcd_table if lines[-1][0] == "DATA" else _ply_table)(path, lines, file.tell())
    if not {"x", "y", "z"} <= set(table.row.names or ()):
        raise SceneError(f"{path}: its columns are {table.row.names}; export it with x, y and z")
    return table


def _pcd_table(path: Path, lines: list[list[str]], start: int) -> _Table:
    match lines[0]:
        case ["#", "dualcog", "scan", "format", version, *_] if int(version) > SCAN_FORMAT:
            raise SceneError(f"{path}: scan format {version} is newer than this dualcog; upgrade it")
    header = {words[0]: words[1:] for words in lines}
    names = header["FIELDS"]
    columns = zip(names, header["TYPE"], header["SIZE"], header.get("COUNT", ["1"] * len(names)), strict=True)
    row = [
        (f"_{number}" if name == "_" else _plain(name), f"<{kind.lower()}{size}", () if count == "1" else (int(count),))
        for number, (name, kind, size, count) in enumerate(columns)
    ]
    count = int(header["POINTS"][0]) if "POINTS" in header else int(header["WIDTH"][0]) * int(header["HEIGHT"][0])
    if (encoding := header["DATA"][0].lower()) not in ("ascii", "binary", "binary_compressed"):
        raise ValueError(f"unknown DATA {encoding}")
    return _Table(path, np.dtype(row), count, encoding, start)


def _ply_table(path: Path, lines: list[list[str]], start: int) -> _Table:
    (form,) = (words[1] for words in lines if words[0] == "format")
    counts, row, element = {}, [], ""
    for words in lines:
        if words[0] == "element":
            counts[element := words[1]] = int(words[2])
        elif words[0] == "property" and element == "vertex":
            kind = np.dtype(_PLY_TYPES.get(words[1], words[1]))
            row.append((_plain(words[2]), kind.newbyteorder(">" if "big" in form else "<")))
    if next((name for name, count in counts.items() if count), "vertex") != "vertex":
        raise SceneError(f"{path}: its first element is not `vertex`; save it again, as with CloudCompare")
    return _Table(path, np.dtype(row), counts["vertex"], form.partition("_")[0], start, counts.get("face", 0))


def _plain(name: str) -> str:
    return name.lower().removeprefix("scalar_")  # CloudCompare's prefix


def _rows(table: _Table) -> Iterator[dict[str, Array]]:
    """Yield the table in batches, each as its columns by name."""
    with reporting_damage(table.path, "point cloud"), table.path.open("rb") as file:
        file.seek(table.start)
        if table.encoding == "binary_compressed":
            yield _compressed(table, file)
            return
        for done in range(0, table.count, BATCH):
            wanted = min(BATCH, table.count - done)
            rows = _text(table, file, wanted) if table.encoding == "ascii" else np.fromfile(file, table.row, wanted)
            if len(rows) < wanted:
                raise EOFError(f"it ends after {done + len(rows):,} of {table.count:,} points")
            yield {name: rows[name] for name in table.row.names or ()}


def _text(table: _Table, file: BinaryIO, count: int) -> Array:
    # Text has no width: float32 would lose half a metre of a map coordinate.
    wide = np.dtype([(name, "f8", table.row[name].shape) for name in table.row.names or ()])
    with warnings.catch_warnings(action="ignore"):
        return np.loadtxt(file, wide, max_rows=count, ndmin=1)


def _compressed(table: _Table, file: BinaryIO) -> dict[str, Array]:
    """Read all the columns of a `binary_compressed` PCD, which stores them one after another."""
    if table.count > MAX_POINTS:
        raise SceneError(f"{table.path}: a compressed PCD this large cannot be cropped or thinned; save it as binary")
    packed_size, size = np.frombuffer(file.read(8), "<u4").tolist()
    names = [name for name in table.row.names or () if not name.startswith("_")]
    sizes = [table.row[name].itemsize * table.count for name in names]
    if size != sum(sizes):
        raise ValueError(f"it holds {size:,} bytes where its header promises {sum(sizes):,}")
    blocks = np.split(decompressed(file.read(packed_size), size), np.cumsum(sizes)[:-1])
    return {name: np.frombuffer(block, table.row[name]) for name, block in zip(names, blocks, strict=True)}


def decompressed(packed: bytes, size: int) -> Array:
    """Expand LZF data to exactly `size` bytes, or raise `EOFError`. An impossible size is never allocated."""
    with suppress(ValueError):
        if size <= _BEST_LZF_RATIO * len(packed) and len(plain := lzf.decompress(packed, size) or b"") == size:
            return np.frombuffer(plain, np.uint8)
    raise EOFError("its compressed points end early, or are corrupt")


def _columns(rows: dict[str, Array]) -> Columns:
    """Pick out the columns that dualcog uses, under whichever of their usual names the file has them."""
    columns: Columns = {"positions": np.column_stack([rows[axis] for axis in "xyz"]).astype(np.float64)}
    for meaning, names in (("classes", _CLASS_COLUMNS), ("instances", _INSTANCE_COLUMNS)):
        if name := next((name for name in names if name in rows), None):
            columns[meaning] = np.nan_to_num(rows[name]).astype(np.int64)
    if channels := next((names for names in _COLOUR_COLUMNS if set(names) <= rows.keys()), None):
        columns["colours"] = np.nan_to_num(np.column_stack([rows[name] for name in channels]).astype(np.float32))
    elif (packed := rows.get("rgb", rows.get("rgba"))) is not None:
        columns["colours"] = _unpacked(packed)
    if "intensity" in rows:
        columns["intensity"] = np.nan_to_num(rows["intensity"].astype(np.float32))
    return columns


def _unpacked(packed: Array) -> Array:
    """Unpack PCL's colours, which are 0xRRGGBB in four bytes that it may call a float.

    In a text file the value is either that float or the whole number.
    """
    if packed.itemsize == 8 and (packed % 1 == 0).all() and 0 <= packed.min() <= packed.max() < 2**32:
        bits = packed.astype(np.uint32)
    else:
        bits = np.ascontiguousarray(packed, np.float32 if packed.dtype.kind == "f" else np.uint32).view(np.uint32)
    return np.column_stack([bits >> shift & 255 for shift in (16, 8, 0)]).astype(np.uint8)
