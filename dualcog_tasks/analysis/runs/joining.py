"""Join the parts that files hold into runs, for questions and missions alike.

Only parts with equal identities are joined, unless the user asks for more with `--join`.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Generic

from dualcog_tasks.analysis.runs.part import AttemptT, Part, encodable, some
from dualcog_tasks.run.identity import Identity, differing, grouped, is_derived, marks, shown

JOIN_ALL = "all"


@dataclass(slots=True)
class Run(Generic[AttemptT]):
    """One model under one set of settings. It has one outcome for each item and epoch."""

    source: Path
    parts: list[Part[AttemptT]] = field(default_factory=list)
    responses: dict[tuple[str, int], AttemptT] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    name: str = ""
    pooled: list[str] = field(default_factory=list)  # the settings in which its parts differ, by the user's wish

    @property
    def model(self) -> str:
        return self.parts[0].model

    @property
    def identity(self) -> Identity:
        return Identity.of_all([part.identity for part in self.parts])

    @property
    def joined(self) -> str | None:
        """A note that lists the files it was made of, or None if there is only one."""
        files = list(dict.fromkeys(str(part.path) for part in self.parts))
        return f"{self.name} is joined from {len(files)} files: {some(files, 12)}." if len(files) > 1 else None

    def add(self, part: Part[AttemptT]) -> None:
        """Add a later part. Its answers replace earlier ones, but its failures replace no answer."""
        responses = {(response.id, response.epoch): response for response in part.responses}
        answered = {key for key in responses if key in self.responses and not self.responses[key].failed}
        lost = {key for key in answered if responses[key].failed}
        # A retry's log holds copies of the earlier answers, so only changed ones are worth a warning.
        if repeated := sum(responses[key] != self.responses[key] for key in answered - lost):
            self.warnings.append(f"{part.path}: {part.responses[0].REPEATED.format(repeated)}")
        if lost:
            self.warnings.append(f"{part.path}: {part.responses[0].KEPT.format(len(lost))}")
        for earlier in self.parts:  # drop the warnings of an earlier log if this part holds all of its items
            if earlier.attempt_of and all((one.id, one.epoch) in responses for one in earlier.responses):
                self.warnings = [warning for warning in self.warnings if warning not in earlier.warnings]
        self.parts.append(part)
        self.responses |= {key: response for key, response in responses.items() if key not in lost}
        self.warnings += part.warnings

    def continues(self, other: "Run[AttemptT]") -> bool:
        """Whether it can be joined to `other`: each of its items is new, or comes from a retry of the same log."""
        retried = {part.attempt_of for part in other.parts} - {""}
        new = (one for part in self.parts if part.attempt_of not in retried for one in part.responses)
        return all((one.id, one.epoch) not in other.responses for one in new)


def join(parts: Mapping[Path, Sequence[Part[AttemptT]]], asked: Collection[str] = ()) -> list[Run[AttemptT]]:
    """Join parts, listed under the path that the user named, into runs.

    `asked` are the settings in which one run's parts may differ. Within one folder, a later file on the same items
    counts as a retry. Two such files that the user names separately are two runs.
    """
    found: list[Run[AttemptT]] = []
    for source, of_source in parts.items():
        in_order = sorted(of_source, key=lambda part: part.created)
        commands = grouped(in_order, lambda a, b: a.identity.is_of_the_same_command(b.identity))
        for alike in _of_equal_identity([_run(source, of_command) for of_command in commands]):
            found.append(_run(source, [part for run in alike for part in run.parts]))
    runs: list[Run[AttemptT]] = []
    for alike in _of_equal_identity(found):
        start = len(runs)
        for run in alike:
            if (place := next((n for n in range(start, len(runs)) if run.continues(runs[n])), None)) is None:
                runs.append(run)
            else:
                runs[place] = _run(runs[place].source, [*runs[place].parts, *run.parts])
    runs.sort(key=lambda run: list(parts).index(run.source))
    return [_pooled(group) for group in grouped(runs, lambda a, b: _is_asked(a, b, asked))]


def _of_equal_identity(runs: Sequence[Run[AttemptT]]) -> list[list[Run[AttemptT]]]:
    known = [(run, run.identity) for run in runs]
    return [[run for run, _ in group] for group in grouped(known, lambda a, b: not a[1].differences(b[1]))]


def _run(source: Path, parts: Sequence[Part[AttemptT]]) -> Run[AttemptT]:
    run = Run[AttemptT](source)
    for part in sorted(parts, key=lambda part: part.created):
        run.add(part)
    return run


def _is_asked(first: Run[AttemptT], second: Run[AttemptT], asked: Collection[str]) -> bool:
    """Whether the user asked to join the two runs: they differ only in `asked` settings and what follows from them."""
    if not asked or JOIN_ALL in asked:
        return bool(asked)
    found = first.identity.differences(second.identity)
    return any(name in asked for name in found) and all(name in asked or is_derived(name) for name in found)


def _pooled(runs: Sequence[Run[AttemptT]]) -> Run[AttemptT]:
    """Count several runs as one. Nothing is replaced: a second outcome of an item counts as a further epoch of it."""
    if len(runs) == 1:
        return runs[0]
    identities = [run.identity for run in runs]
    pool = Run[AttemptT](runs[0].source, [part for run in runs for part in run.parts], pooled=differing(identities))
    epochs: Counter[str] = Counter()
    for response in chain.from_iterable(run.responses.values() for run in runs):
        epochs[response.id] += 1
        pool.responses[response.id, epochs[response.id]] = replace(response, epoch=epochs[response.id])
    values = {name: dict.fromkeys(shown(identity.get(name)) for identity in identities) for name in pool.pooled}
    listed = "; ".join(f"{name} ({', '.join(found)})" for name, found in values.items())
    said = f"As asked, {len(runs)} runs count as one" + (f", though they differ in {listed}." if listed else ".")
    pool.warnings = [said, *(warning for run in runs for warning in run.warnings)]
    return pool


def distinct_tail(path: Path, others: Collection[Path]) -> Path:
    """The fewest last parts of a path that tell it from the `others`."""
    rivals = [other.parts for other in others if other != path]
    tails = (path.parts[-count:] for count in range(1, len(path.parts)))
    return Path(*next((tail for tail in tails if all(rival[-len(tail) :] != tail for rival in rivals)), path.parts))


def name_runs(runs: Sequence[Run[AttemptT]], bases: Sequence[tuple[str, list[str]]]) -> None:
    """Give each run a distinct name.

    Each of `bases` is a run's plain name and the marks that it always shows. Runs that share a base also show the
    settings in which they differ, then their path, and at last a number.
    """
    names = []
    for run, base in zip(runs, bases, strict=True):
        alike = [other for other, its_base in zip(runs, bases, strict=True) if its_base == base]
        unnamed = (*run.pooled, "call:id", *["file"] * (not run.model))  # the path tells such runs apart more clearly
        settings = [name for name in differing([other.identity for other in alike]) if name not in unnamed]
        listed = ", ".join([*base[1], *marks(run.identity, settings), *["joined"] * bool(run.pooled)])
        names.append(f"{base[0]} ({listed})" if listed else base[0])
    sources = {name: [run.source for other, run in zip(names, runs, strict=True) if other == name] for name in names}
    names = [
        name + f" [{distinct_tail(run.source, sources[name])}]" * (names.count(name) > 1)
        for name, run in zip(names, runs, strict=True)
    ]
    for count, (name, run) in enumerate(zip(names, runs, strict=True), 1):
        run.name = encodable(name) + f" #{names[:count].count(name)}" * (names.count(name) > 1)
