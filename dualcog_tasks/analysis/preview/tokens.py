"""How many input tokens each family of models counts for a picture or a clip, by its makers' published rules."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from dualcog_tasks.data.item import Size


@dataclass(frozen=True, slots=True)
class TokenRule:
    """The tokens of one picture by its size, and that rule in words. `per_second` is for a clip that is sent whole."""

    of_picture: Callable[[Size], int]
    words: str
    per_second: int | None = None


def _tiles(base: int, each: int) -> TokenRule:
    def tokens(size: Size) -> int:
        scale = min(1, 2048 / max(size), 768 / min(size))
        return base + each * ceil(int(size[0] * scale) / 512) * ceil(int(size[1] * scale) / 512)

    return TokenRule(tokens, f"{base} tokens, and {each} for each tile of 512 pixels")


def _patches(side: int, factor: float = 1, most: int = 16384) -> TokenRule:
    words = f"{factor:g} token{'s' * (factor != 1)} for each patch of {side} pixels"
    return TokenRule(lambda size: ceil(factor * min(most, ceil(size[0] / side) * ceil(size[1] / side))), words)


_GEMINI_2 = TokenRule(
    lambda size: 258 * ceil(size[0] / 768) * ceil(size[1] / 768), "258 tokens for each tile of 768 pixels", 263
)
_RULES = {
    r"gpt-4o-mini": _tiles(2833, 5667),
    r"gpt-4\.1-mini": _patches(32, 1.62, 1536),
    r"gpt-4\.1-nano": _patches(32, 2.46, 1536),
    r"o4-mini": _patches(32, 1.72, 1536),
    r"gpt-4": _tiles(85, 170),
    r"gpt-5(\.1)?(?![.\d]|-mini|-nano)": _tiles(70, 140),
    r"\bo[13]\b": _tiles(75, 150),
    r"gpt-\d": _patches(32, 1.2, 2500),
    r"claude": TokenRule(lambda size: min(1600, ceil(size[0] * size[1] / 750)), "1 token for every 750 pixels"),
    r"gemini-[12]": _GEMINI_2,
    r"gemini": TokenRule(lambda size: 1120, "1,120 tokens", 70),
    r"qwen2|glm": _patches(28),
    r"qwen": _patches(32),
}
_GUESS = TokenRule(_patches(28).of_picture, "1 token for each patch of 28 pixels, a guess for this model")


def rule_of(model: str) -> TokenRule:
    return next((rule for pattern, rule in _RULES.items() if re.search(pattern, model, re.IGNORECASE)), _GUESS)
