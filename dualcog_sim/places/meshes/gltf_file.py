"""The container of a glTF 2.0 or GLB file: its JSON, and the arrays and pictures that it points to."""

import json
import re
import struct
from pathlib import Path
from typing import Any
from urllib.parse import unquote_to_bytes

import numpy as np
import pybase64
from PIL import Image

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.meshes.linked import open_texture, read_linked
from dualcog_sim.places.source import MAX_TRIANGLES

Json = dict[str, Any]

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
_READABLE = re.compile(
    "KHR_(mesh_quantization|texture_transform|node_visibility)|EXT_(mesh_gpu_instancing|texture_webp|texture_avif)"
    r"|(KHR|EXT)_(materials|lights|xmp)\w*"  # these change no shape and no base colour
)


class GltfFile:
    """A parsed glTF file. It refuses another version of glTF, and a required extension that is not read."""

    def __init__(self, path: Path) -> None:
        self.path = path
        text, self._binary = self._chunks(path.read_bytes())
        self.json: Json = json.loads(text, parse_float=_number)
        self._check_version(self.json.get("asset", {}).get("version", 2))
        if needed := [name for name in self.json.get("extensionsRequired", ()) if not _READABLE.fullmatch(name)]:
            raise self.unreadable(", ".join(needed))
        self._buffers: dict[int, memoryview] = {}
        self._images: dict[int, Image.Image] = {}

    def unreadable(self, extension: str) -> SceneError:
        """The error for an extension that the file cannot be read without."""
        return SceneError(f"{self.path}: needs {extension}; export it without compression or other required extensions")

    def array(self, number: int) -> Array:
        """An accessor's values, one row each, with sparse values put in and normalised integers made fractions."""
        accessor = self.json["accessors"][number]
        shape, kind = (accessor["count"], _WIDTHS[accessor["type"]]), accessor["componentType"]
        if "bufferView" in accessor:
            values = self._rows(accessor, shape, kind)
        elif shape[0] <= 6 * MAX_TRIANGLES:
            values = np.zeros(shape, _COMPONENTS[kind])
        else:
            raise ValueError(f"accessor {number} counts {shape[0]:,} values, and has no data")
        if sparse := accessor.get("sparse"):
            rows = self._rows(sparse["indices"], (sparse["count"], 1), sparse["indices"]["componentType"])
            values = values.copy()
            values[rows[:, 0]] = self._rows(sparse["values"], (sparse["count"], shape[1]), kind)
        if accessor.get("normalized") and values.dtype.kind != "f":
            return np.asarray(np.maximum(values / np.iinfo(values.dtype).max, -1))
        return values

    def image(self, number: int) -> Image.Image:
        """One of the file's images, opened once."""
        if number not in self._images:
            image = self.json["images"][number]
            content = self._linked(image["uri"]) if "uri" in image else bytes(self._view(image["bufferView"]))
            self._images[number] = open_texture(self.path, repr(image.get("uri", f"image {number}")[:60]), content)
        return self._images[number]

    def _chunks(self, content: bytes) -> tuple[bytes, memoryview | None]:
        """Split a GLB into its JSON and its binary chunk. Any other file is all JSON."""
        if not content.startswith(b"glTF"):
            return content, None
        version, size, text_size = struct.unpack_from("<3I", content, 4)
        self._check_version(version)
        if len(content) < size:
            raise EOFError(f"it ends after {len(content):,} of {size:,} bytes")
        rest = memoryview(content)[20 + text_size :]
        return content[20 : 20 + text_size].rstrip(b"\0"), rest[8:] if bytes(rest[4:8]) == b"BIN\0" else None

    def _check_version(self, version: object) -> None:
        if str(version).partition(".")[0] != "2":
            raise SceneError(f"{self.path}: is glTF {version}; export it as glTF 2.0")

    def _rows(self, place: Json, shape: tuple[int, int], kind: int) -> Array:
        """The table at a buffer view and offset. numpy refuses one that runs past the view's end."""
        component = np.dtype(_COMPONENTS[kind])
        stride = self.json["bufferViews"][place["bufferView"]].get("byteStride") or component.itemsize * shape[1]
        view = self._view(place["bufferView"])
        if shape[0] and not len(view):
            raise EOFError(f"buffer view {place['bufferView']} is empty")
        return np.ndarray(shape, component, view, place.get("byteOffset", 0), (stride, component.itemsize))

    def _view(self, number: int) -> memoryview:
        view = self.json["bufferViews"][number]
        if (owner := view["buffer"]) not in self._buffers:
            buffer = self.json["buffers"][owner]
            if "uri" in buffer:
                self._buffers[owner] = memoryview(self._linked(buffer["uri"]))
            elif owner == 0 and self._binary is not None:
                self._buffers[owner] = self._binary
            else:
                raise self.unreadable(", ".join(view.get("extensions", ())) or f"the data of buffer {owner}")
        content = self._buffers[owner][view.get("byteOffset", 0) :][: view["byteLength"]]
        if len(content) < view["byteLength"]:
            raise EOFError(f"buffer {owner} ends inside buffer view {number}")
        return content

    def _linked(self, uri: str) -> bytes:
        if not uri.startswith("data:"):
            return read_linked(self.path, uri)
        kind, _, data = uri.partition(",")
        return pybase64.b64decode(unquote_to_bytes(data)) if kind.endswith(";base64") else unquote_to_bytes(data)


def _number(text: str) -> float:
    """Parse a JSON number. glTF lets an index or a count be written as `2.0`."""
    return int(value) if (value := float(text)).is_integer() and abs(value) < 2**53 else value
