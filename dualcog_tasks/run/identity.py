"""The identity of a run: its data, and everything that changes what the model is sent or how it samples.

All that a host records is part of it, except what is listed here as having no bearing on the replies. So a new
option, of ours or of a host's, keeps runs apart without further code.
"""

import json
import re
import zlib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, TypeVar

Member = TypeVar("Member")

_WITHOUT_BEARING = {
    # Bookkeeping, scoring, and what is known only afterwards. The switch that was sent stands for `switches`.
    *("format", "package", "host_version", "box_format", "log_media", "switches", "asked", "task", "digest"),
    *("dataset", "mode_applied", "mode_note", "mode_caveat", "mode_observed", "thought"),
    # The digests in `prompt` and `examples` stand for these.
    *("prompt_template", "shots_data"),
    # How requests are scheduled, retried and cached
    *("max_retries", "timeout", "attempt_timeout", "stream_idle_timeout", "client_timeout", "retry_backoff_s"),
    *("max_connections", "adaptive_connections", "num_concurrent", "num_cpus", "stream", "httpx_trust_env"),
    *("batch", "cache", "cache_prompt", "prefix_aware_queue", "prefix_hash_chars", "work_dir"),
    # Where a model runs
    *("batch_size", "device", "device_map", "gpu_memory_utilization", "tensor_parallel_size", "data_parallel_size"),
}
# Names of secrets ("api_key") and of settings that only tune concurrency ("adaptive_max_concurrency").
_SECRET_OR_TUNING = re.compile(r"(^|_)(key|token)$|secret|password|^adaptive_", re.IGNORECASE)
OF_CLIPS = ("video", "frames", "fps", "frame_spacing")
"""The settings that only the video tasks have."""
_DERIVED = ("server", "switch", "frame_spacing", "images", "weights")
"""Settings that usually follow from others. A run's name shows them only if nothing else tells two runs apart."""
_LONGEST_VALUE = 32


def significant(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that are set, and may bear on the replies."""
    return {
        name: value
        for name, value in settings.items()
        if value not in (None, "", [], (), {}) and name not in _WITHOUT_BEARING and not _SECRET_OR_TUNING.search(name)
    }


@dataclass(frozen=True, slots=True)
class Identity:
    """The settings that decide whether two result files belong to the same run.

    `settings` must be equal. `where_known` need agree only between files that both have them: it holds what belongs to
    one task or mission, as `<name>:<task or mission>`, and what not every file records. `unused` holds options that a
    command gave to a task on which they have no bearing.
    """

    settings: Mapping[str, Any] = field(default_factory=dict)
    where_known: Mapping[str, Any] = field(default_factory=dict)
    unused: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of_all(cls, identities: Sequence["Identity"]) -> "Identity":
        """Merge the identities of a run's files. Where they differ, the last one counts."""
        known = {name: value for identity in identities for name, value in identity.where_known.items()}
        return cls({name: value for identity in identities for name, value in identity.settings.items()}, known)

    def get(self, name: str) -> Any:
        return self.settings.get(name, self.where_known.get(name))

    def names(self) -> list[str]:
        return [*self.settings, *self.where_known]

    def differences(self, other: "Identity") -> list[str]:
        """The names of the settings in which the two identities disagree."""
        compared = [*self.settings, *other.settings, *(name for name in self.where_known if name in other.where_known)]
        return [name for name in dict.fromkeys(compared) if self.get(name) != other.get(name)]

    def is_of_the_same_command(self, other: "Identity") -> bool:
        """Whether one command could have made both: they agree even in the options that a task did not use."""
        ours, theirs = (Identity(one.settings, {**one.unused, **one.where_known}) for one in (self, other))
        return not ours.differences(theirs)


def grouped(members: Sequence[Member], fit: Callable[[Member, Member], bool]) -> list[list[Member]]:
    """Group the members that `fit` each other. One that fits two which do not fit each other joins neither."""
    groups: dict[tuple[bool, ...], list[Member]] = {}
    for member in members:
        groups.setdefault(tuple(other is member or fit(member, other) for other in members), []).append(member)
    return list(groups.values())


def differing(identities: Sequence[Identity]) -> list[str]:
    """The names of the settings in which any two identities differ, less those that only follow from the others."""
    names: dict[str, None] = {}
    for first, second in combinations(identities, 2):
        found = first.differences(second)
        found = [name for name in found if name != "service" or "host" not in found]  # each host has its own
        names |= dict.fromkeys([name for name in found if not is_derived(name)] or found[:1])
    return list(names)


def is_derived(name: str) -> bool:
    """Whether a setting follows from others, or belongs to a single task or mission."""
    return name in _DERIVED or ":" in name


def marks(identity: Identity, names: Collection[str]) -> list[str]:
    """The text `name=value` for each of `names` that is set, for use in a run's name."""
    return [f"{name}={shown(value)}" for name in names if (value := identity.get(name)) is not None]


def shown(value: Any) -> str:
    """A setting's value as a short text. A long one is cut and given a checksum, so that two stay distinct."""
    if isinstance(value, list | tuple) and all(isinstance(entry, str) for entry in value):
        value = ",".join(value)
    text = " ".join((value if isinstance(value, str) else json.dumps(value, sort_keys=True, default=str)).split())
    if len(text) <= _LONGEST_VALUE:
        return text
    kept = f"...{text[-20:]}" if "/" in text and " " not in text else f"{text[:20]}..."
    return f"{kept}#{zlib.crc32(text.encode(errors='replace')) & 0xFFFF:04x}"
