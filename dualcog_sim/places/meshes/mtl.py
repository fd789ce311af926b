"""The statements of Wavefront's text files, and the materials of an MTL file."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

import numpy as np
from bs4 import UnicodeDammit
from PIL import Image

from dualcog_sim.errors import SceneError
from dualcog_sim.geometry import Array
from dualcog_sim.places.meshes.linked import open_texture, read_linked
from dualcog_sim.places.meshes.tree import BARE

_OPTION = re.compile(r"-(\w+)((?:\s+(?:[-+]?[\d.]+(?:e[-+]?\d+)?|on|off|[rgbmlz])(?=\s))+)\s+")


@dataclass(slots=True)
class ObjMaterial:
    """A diffuse colour, and perhaps a texture that replaces it."""

    colour: Array
    texture: str = ""
    folder: str = "."  # of its MTL file, from the model's
    scale: tuple[float, ...] = (1, 1)
    offset: tuple[float, ...] = (0, 0)

    def image(self, model: Path) -> Image.Image:
        return open_texture(model, repr(self.texture), read_linked(model, self.texture, self.folder))


def statements(content: bytes) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, lower-case keyword and arguments of each statement, with continued lines joined."""
    if not content:  # UnicodeDammit would log a warning
        return
    text, held = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or "", ""
    for number, line in enumerate(io.StringIO(text.rstrip("\x1a\0"), None), 1):
        if (line := held + line.strip()).endswith("\\") and line[0] != "#":
            held = f"{line[:-1]} "
            continue
        held = ""
        if line and line[0] != "#" and (words := line.split(None, 1)):
            yield number, words[0].lower(), words[1] if len(words) > 1 else ""
    if held:
        raise EOFError("it ends in the middle of a line")


def read_materials(model: Path, names: str) -> dict[str, ObjMaterial]:
    """Read the MTL files of one `mtllib` statement, whose names may hold spaces."""
    materials, material = {}, ObjMaterial(np.array(BARE))
    for name in re.split(r'(?i)(?<=\.mtl)"?\s+', names.partition(" #")[0].strip()):
        for number, keyword, rest in statements(read_linked(model, name)):
            try:
                if keyword == "newmtl":
                    folder = PureWindowsPath(name.strip('"')).parent.as_posix()
                    material = materials[" ".join(rest.split())] = ObjMaterial(np.array(BARE), folder=folder)
                elif keyword == "kd" and rest:
                    colour = np.broadcast_to(np.array(rest.partition("#")[0].split()[:3], float), 3)
                    material.colour = np.rint(255 * colour)
                elif keyword == "map_kd":
                    _set_texture(material, rest)
            except ValueError as error:
                raise SceneError(f"{model}: {name}, line {number}: cannot read {rest!r}; export it again") from error
    return materials


def _set_texture(material: ObjMaterial, arguments: str) -> None:
    """Read the arguments of `map_Kd`: options, of which scale and offset are used, and then a file name."""
    while option := _OPTION.match(arguments):
        if option[1] == "s":
            material.scale = (*map(float, option[2].split()), 1)[:2]
        elif option[1] == "o":
            material.offset = (*map(float, option[2].split()), 0)[:2]
        arguments = arguments[option.end() :]
    material.texture = arguments
