"""The files that a model refers to, such as its buffers, materials and textures."""

import io
from pathlib import Path
from urllib.parse import unquote

from PIL import Image, UnidentifiedImageError

from dualcog_sim.errors import SceneError


def read_linked(model: Path, name: str, within: str = ".") -> bytes:
    """Read a file that a model names, or raise `SceneError`. It is sought first in the model's subfolder `within`."""
    folder, plain = model.resolve().parent, name.strip().strip('"').replace("\\", "/")
    for relative in (plain, unquote(plain), Path(plain).name):
        for file in ((folder / within / relative).resolve(), (folder / relative).resolve()):
            # A downloaded model must not pull this machine's other files into a dataset.
            if file.is_relative_to(folder.parent) and file.is_file():
                return file.read_bytes()
    raise SceneError(f"{model}: needs {name!r}, which is not beside it; copy that file too")


def open_texture(model: Path, name: str, content: bytes) -> Image.Image:
    """Open one of a model's pictures, or raise `SceneError` that names it."""
    try:
        return Image.open(io.BytesIO(content))
    except UnidentifiedImageError as error:
        raise SceneError(f"{model}: cannot read its texture {name}; save that as PNG or JPEG") from error
