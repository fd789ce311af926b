"""How this package's inner loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """Without fast-math, so that the results do not depend on the processor's instruction set."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def compiled_leaf(function: Function) -> Function:
    """For a function that allocates nothing. It does not count references to arrays, which costs more than its work."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function))
