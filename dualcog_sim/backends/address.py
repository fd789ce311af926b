"""The address of a back end that is reached over the network. Other back ends do not use it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from dualcog_sim.errors import SceneError

MALFORMED = "not a simulator's address; write it like airsim://127.0.0.1:41451"
_TIMEOUT_S = 60
_LONGEST_TIMEOUT_S = 86_400


@dataclass(frozen=True, slots=True)
class Address:
    """A parsed `SCHEME://HOST:PORT?timeout=SECONDS&NAME=VALUE`."""

    text: str
    host: str
    port: int
    timeout_s: float
    options: Mapping[str, str]  # the rest of the query, which each back end reads for itself

    @classmethod
    def parse(cls, text: str, known_options: Sequence[str] = ()) -> "Address":
        """Parse an address. Raise `SceneError` if it is malformed, or has an option that is not known."""
        malformed = SceneError(f"{text}: {MALFORMED}")
        try:
            parts = urlsplit(text)
            host, port = parts.hostname, parts.port
            options = dict(parse_qsl(parts.query, keep_blank_values=True, strict_parsing=True))
        except ValueError:
            raise malformed from None
        if not (host and port) or parts.path.strip("/") or parts.fragment:
            raise malformed
        try:
            timeout_s = float(options.pop("timeout", _TIMEOUT_S))
        except ValueError:
            timeout_s = math.nan
        if not 0 < timeout_s <= _LONGEST_TIMEOUT_S:
            raise SceneError(f"{text}: timeout must be a number of seconds, above 0 and at most {_LONGEST_TIMEOUT_S}")
        if unknown := sorted(options.keys() - known_options):
            choices = ", ".join([*known_options, "timeout"])
            raise SceneError(f"{text}: unknown option {unknown[0]}; choose from {choices}")
        return cls(text, host, port, timeout_s, options)
