"""The one error that bad input raises."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(Exception):
    """Everything found wrong with the input. Each problem names its file, place and cause."""

    def __init__(self, *problems: str) -> None:
        self.problems = tuple(dict.fromkeys(problems))
        super().__init__(*self.problems)

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  - ".join([f"{len(self.problems)} problems:", *self.problems])


class Problems(list[str]):
    """Collects problems, so that the user can mend them all before the next try."""

    @contextmanager
    def collect(self, place: str = "") -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.extend(f"{place}: {problem}" if place else problem for problem in error.problems)

    def check(self) -> None:
        if self:
            raise InputError(*self)
