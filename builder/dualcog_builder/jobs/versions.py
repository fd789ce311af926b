"""The versions of the code and the libraries that shape a job's result."""

import hashlib
import re
import sys
from functools import cache
from importlib import metadata, resources
from pathlib import Path

import av
from PIL import features

_PACKAGES = ("dualcog_builder", "dualcog_sim", "dualcog_tasks")
_LIBRARIES = ("av", "llvmlite", "mapbox-earcut", "numba", "numpy", "pillow", "pydantic", "scipy", "trimesh")


@cache
def code_fingerprint() -> str:
    """A hash of all of dualcog's source. Unlike the package's version, it changes with every edit."""
    sources = [path for name in _PACKAGES for path in sorted(Path(str(resources.files(name))).rglob("*.py"))]
    return hashlib.sha256("".join(path.read_text("utf-8") for path in sources).encode()).hexdigest()[:12]


@cache
def software_versions() -> dict[str, str | None]:
    """The versions of dualcog, Python, and each library that makes a job's numbers, pixels or bytes, by name."""
    codecs = {name: features.version(name) for name in ("jpg", "libjpeg_turbo")}
    codecs |= {"FFmpeg": av.ffmpeg_version_info, "x264": _x264_version()}
    libraries = {name: metadata.version(name) for name in _LIBRARIES}
    return {"dualcog": code_fingerprint(), "Python": str(sys.version_info[:2]), **libraries, **codecs}


def _x264_version() -> str:
    """Encode one frame and return the version that x264 writes into it, since PyAV has no call for this."""
    codec = av.CodecContext.create("libx264", "w")
    codec.width, codec.height, codec.pix_fmt = 16, 16, "yuv420p"
    packets = codec.encode(av.VideoFrame(16, 16, "yuv420p")) + codec.encode()
    return b"".join(re.findall(rb"x264 - (core [^-]+) -", b"".join(map(bytes, packets)))).decode()
