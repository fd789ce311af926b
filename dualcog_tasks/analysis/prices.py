"""Look up what a model's tokens cost, in the list prices that the library genai-prices ships with."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

_OWN_MACHINE = {"dualcog", "dualcog_hf", "hf", "vllm", "sglang", "ollama", "llama-cpp-python", "template", "in-process"}


@dataclass(frozen=True, slots=True)
class Tariff:
    """A model's prices at one provider."""

    provider: str
    model: str

    def __str__(self) -> str:
        return f"{self.provider}/{self.model}"

    def usd(self, tokens: Iterable[tuple[int, int]]) -> float:
        """The price of requests, each given as its input and output tokens. A long request may have a higher rate."""
        known: dict[tuple[int, int], float] = {}
        total = 0.0
        for pair in tokens:
            if pair not in known:
                known[pair] = float(_calculated(self.model, *pair, provider_id=self.provider).total_price)
            total += known[pair]
        return total


def source() -> str:
    return f"genai-prices {version('genai-prices')}"


def tariff_of(model: str, service: str = "", base_url: str | None = None) -> Tariff | None:
    """The prices of a model at the provider that its address, its service or else its name points to.

    It is None if the library knows none, or if the service runs on the user's own machine.
    """
    if _OWN_MACHINE & {*service.split("/")}:
        return None
    providers = [{"provider_api_url": base_url}] * bool(base_url)
    providers += [{"provider_id": name} for name in reversed(service.split("/")) if name]
    for provider in (*providers, {}):
        with suppress(LookupError):
            found = _calculated(model, 1000, 1000, **provider)
            return Tariff(found.provider.id, model) if found.total_price else None  # 0 stands for "not listed"
    return None


def _calculated(model: str, taken: int, given: int, **provider: Any) -> Any:
    from genai_prices import Usage, calc_price  # slow to import

    return calc_price(Usage(input_tokens=taken, output_tokens=given), model, **provider)


def dollars(amount: float) -> str:
    """An amount with cents, or with two digits of its own if it is small."""
    return f"{amount:,.2f}" if amount >= 0.1 or not amount else f"{amount:.4f}"
