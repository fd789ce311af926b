"""The surfaces' patterns, drawn once into an atlas with mipmaps.

A texel packs a colour to add (red in the low byte) and, in its top byte, a factor for the triangle's own colour.
A scene's pictures follow the patterns; their texels are colours by which the triangle's is multiplied.
"""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

from dualcog_sim.geometry import Array
from dualcog_sim.scene import WINDOWS_PER_REPEAT, Surface

SIDE_BITS = 8
SIDE = 1 << SIDE_BITS
_MOST_PICTURE_BITS = 12
_MOST_PICTURE_TEXELS = 48 << 20  # all of a scene's pictures are halved until they fit


def packed(channels: Array) -> Array:
    """Pack up to four channels of 0 to 255 into one uint32, the first in the low byte."""
    whole = np.rint(channels).clip(0, 255).astype(np.uint32)
    return np.asarray((whole << np.arange(0, 8 * whole.shape[-1], 8, dtype=np.uint32)).sum(-1, dtype=np.uint32))


def atlas_layout(pictures: Sequence[Array]) -> tuple[Array, Array]:
    """For each surface, where it starts in the atlas, and the power of two that is its side."""
    bits = np.array([(max(picture.shape[:2]) - 1).bit_length() for picture in pictures], np.int64)
    bits = bits.clip(1, _MOST_PICTURE_BITS)
    while (4**bits).sum() > _MOST_PICTURE_TEXELS:
        bits = np.minimum(bits, bits.max() - 1)
    bits = np.concatenate([np.full(len(Surface), SIDE_BITS), bits])
    sizes = (4 ** (bits + 1) - 1) // 3
    return np.cumsum(sizes) - sizes, bits


def atlas(night: bool, pictures: Sequence[Array] = ()) -> Array:
    """Return the texels of all patterns and then of these pictures, each with its mipmaps, as one flat array."""
    levels = []
    for picture, bits in zip(pictures, atlas_layout(pictures)[1][len(Surface) :].tolist(), strict=True):
        image = Image.fromarray(picture).resize((1 << bits, 1 << bits), Image.Resampling.BILINEAR).convert("RGBX")
        for _ in range(bits + 1):
            levels.append(np.frombuffer(image.tobytes(), np.uint32))
            image = image.reduce(2)
    return np.concatenate([_patterns(night), *levels]) if levels else _patterns(night)


@cache
def _patterns(night: bool) -> Array:
    levels = []
    for surface in Surface:
        factor, added = _pattern(surface, night)
        texels = np.dstack([np.broadcast_to(added, (SIDE, SIDE, 3)), np.broadcast_to(255 * factor, (SIDE, SIDE))])
        for level in range(SIDE_BITS + 1):
            side = SIDE >> level
            levels.append(packed(texels.reshape(side, 1 << level, side, 1 << level, 4).mean((1, 3))).ravel())
    return np.concatenate(levels)


def _noise(seed: int, blur: float | tuple[float, float]) -> Array:
    """Blurred noise that tiles, with a standard deviation of 1."""
    field = gaussian_filter(np.random.default_rng(seed).standard_normal((SIDE, SIDE)), blur, mode="wrap")
    return np.asarray(field / field.std())


def _pattern(surface: Surface, night: bool) -> tuple[Array, Array]:
    """Return a surface's pattern as two images: a factor for the triangle's colour, and a colour to add."""
    v, u = (np.mgrid[:SIDE, :SIDE] + 0.5) / SIDE
    if surface in (Surface.WINDOWS, Surface.GLAZING):
        return _facade(u, v, surface == Surface.GLAZING, night)
    if surface == Surface.FIELDS:
        return _fields(u, v)
    grain = 0.9 + 0.012 * _noise(1, 1) + 0.012 * _noise(2, 12)
    if surface == Surface.ROAD:  # u runs across the whole road
        paint = ((abs(u - 0.5) < 0.012) & (v % 1 < 0.45)) | (abs(abs(u - 0.5) - 0.46) < 0.008)
        return grain * ~paint, paint[..., None] * np.array((105, 110, 125) if night else (215, 215, 205))

    def joints(across: int, up: int, stagger: float, width: float) -> Array:
        return np.asarray(((u * across + stagger * (v * up // 1)) % 1 < width * across) | (v * up % 1 < width * up))

    factors: dict[Surface, Callable[[], Array]] = {
        Surface.GRAIN: lambda: grain,
        Surface.GRASS: lambda: 0.87 + 0.022 * _noise(3, 0.8) + 0.02 * _noise(4, 5) + 0.02 * _noise(5, 20),
        Surface.LEAVES: lambda: 0.8 + 0.08 * _noise(6, 4),
        Surface.CROPS: lambda: 0.83 + 0.11 * np.sin(2 * np.pi * 8 * u) + 0.02 * _noise(7, 2),
        Surface.WATER: lambda: 0.87 + 0.04 * _noise(8, (2, 9)),
        Surface.PAVING: lambda: grain - 0.1 * joints(4, 4, 0, 0.008),
        Surface.BRICK: lambda: grain + 0.04 - 0.17 * joints(8, 16, 0.5, 0.008),
        Surface.PLANKS: lambda: grain + 0.04 - 0.25 * joints(1, 16, 0.37, 0.008),
        Surface.TILES: lambda: 0.78 + 0.22 * (v * 12 % 1) - 0.1 * joints(16, 12, 0.5, 0.006),
        Surface.RIBS: lambda: 0.89 + 0.09 * np.sin(2 * np.pi * 12 * u),
        Surface.PANELS: lambda: 0.6 + 0.4 * joints(8, 8, 0, 0.012),
    }
    return factors.get(surface, lambda: np.ones(1))(), np.zeros(3)


def _fields(u: Array, v: Array) -> tuple[Array, Array]:
    """The pattern of fields and hedges. It makes the motion of a flight over open country visible."""
    row, down = np.divmod(v * 7, 1)
    column, across = np.divmod((u + 0.37 * row) % 1 * 5, 1)
    shade, ripeness = np.random.default_rng(10).random((2, 7, 5))[:, row.astype(int), column.astype(int)]
    is_hedge = (down < 0.04) | (across < 0.03)
    factor = np.where(is_hedge, 0.55, 0.74 + 0.2 * shade) + 0.02 * _noise(11, 0.6)
    return factor, (~is_hedge * ripeness**3)[..., None] * np.array((70, 34, 12))


def _facade(u: Array, v: Array, glazed: bool, night: bool) -> tuple[Array, Array]:
    """The pattern of a wall with windows, about half of which are lit by night."""
    (column, across), (floor, up) = np.divmod(u * WINDOWS_PER_REPEAT, 1), np.divmod(v * WINDOWS_PER_REPEAT, 1)
    glass = (abs(across - 0.5) < (0.45 if glazed else 0.22)) & (abs(up - 0.55) < (0.32 if glazed else 0.23))
    chance = np.random.default_rng(9).random((WINDOWS_PER_REPEAT,) * 2)[floor.astype(int), column.astype(int), None]
    by_day = np.array((44, 66, 92)) * (0.8 + 0.5 * chance)
    by_night = np.where(chance > 0.5, np.array((255, 214, 130)) * (0.6 + 0.4 * chance), np.array((16, 22, 36)))
    return (0.95 - 0.1 * (up < 0.04)) * ~glass, glass[..., None] * (by_night if night else by_day)
