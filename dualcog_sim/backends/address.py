"""Where a simulator listens."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from dualcog_sim.errors import SceneError

_TIMEOUT_S = 60
_LONGEST_TIMEOUT_S = 86_400


@dataclass(frozen=True, slots=True)
class Address:
    text: str
    scheme: str
    host: str
    port: int
    timeout_s: float
    options: Mapping[str, str]  # the rest of the query, which each back end reads for itself

    @classmethod
    def parse(cls, text: str) -> "Address":
        malformed = SceneError(f"{text}: not a simulator's address; write it like airsim://127.0.0.1:41451")
        try:
            parts = urlsplit(text)
            host, port = parts.hostname, parts.port
            options = dict(parse_qsl(parts.query, keep_blank_values=True, strict_parsing=True))
        except ValueError:
            raise malformed from None
        if not (parts.scheme and host and port) or parts.path.strip("/") or parts.fragment:
            raise malformed
        try:
            timeout_s = float(options.pop("timeout", _TIMEOUT_S))
        except ValueError:
            timeout_s = math.nan
        if not 0 < timeout_s <= _LONGEST_TIMEOUT_S:
            raise SceneError(f"{text}: timeout must be a number of seconds, above 0 and at most {_LONGEST_TIMEOUT_S}")
        return cls(text, parts.scheme, host, port, timeout_s, options)
