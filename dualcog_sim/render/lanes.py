"""Short vectors of numbers ("lanes") for compiled functions, which the processor handles in one instruction.

The compiler vectorises long loops by itself, but a triangle's rows are a few pixels long. These are LLVM's own vector
types, so they compile for any processor, and each lane gets exactly the result that the scalar operation would give.
Lanes take `+`, `*`, `&`, `|`, `<<`, `<`, `<=`, `>` and `!=`. A scalar on the right is cast to their type and repeated.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic, models, overload, register_model

Lanes = Any
_Emitter = Callable[..., Any]  # takes Numba's context, an LLVM builder, the call's signature and its arguments


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, count: int) -> None:
        self.dtype, self.count = dtype, count
        super().__init__(f"{count} lanes of {dtype}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


def _instruction(typer: Callable[..., tuple[Any, _Emitter]]) -> Callable[..., Lanes]:
    """Declare an operation by a function of its arguments' types, which returns its signature and its emitter."""
    return intrinsic(prefer_literal=True)(typer)  # type: ignore[no-any-return]


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: _LanesType) -> Any:
    """The value as lanes of this type: itself, or a scalar that is cast and repeated."""
    if given == lanes:
        return value
    empty, first = context.get_value_type(lanes)(ir.Undefined), ir.IntType(32)(0)
    filled = builder.insert_element(empty, context.cast(builder, value, given, lanes.dtype), first)
    return builder.shuffle_vector(filled, empty, ir.VectorType(first.type, lanes.count)(None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: _LanesType) -> Any:
    """The place of the lanes in a call that starts with an array and an index."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), context.get_value_type(lanes).as_pointer())


@_instruction
def load(_: Any, array: Any, start: Any, count: Any) -> tuple[Any, _Emitter]:
    """`array.flat[start : start + count]`, for a constant `count`. The array is contiguous, and no bound is checked."""
    lanes = _LanesType(array.dtype, count.literal_value)
    return lanes(array, start, count), lambda c, b, s, a: b.load(_address(c, b, s, a, lanes), align=1)


@_instruction
def store(_: Any, array: Any, start: Any, lanes: Any) -> tuple[Any, _Emitter]:
    """Write the lanes' bytes into the array from `start` on. The array is contiguous, and no bound is checked."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, lanes), align=1)

    return types.none(array, start, lanes), emit


@_instruction
def prefetch(_: Any, array: Any, index: Any) -> tuple[Any, _Emitter]:
    """Start to bring `array.flat[index]` into the processor's cache. An index beyond the array does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        place = _address(context, builder, signature, arguments, _LanesType(types.int8, 1))
        values = place, *map(ir.IntType(32), (0, 3, 1))  # for reading, into every level, of data
        shape = ir.FunctionType(ir.VoidType(), [value.type for value in values])
        builder.call(get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"), values)

    return types.none(array, index), emit


@_instruction
def ramp(_: Any, count: Any, dtype: Any) -> tuple[Any, _Emitter]:
    """The lanes 0, 1, 2 and so on, for a constant `count`."""
    lanes = _LanesType(dtype.dtype, count.literal_value)
    return lanes(count, dtype), lambda context, *_: context.get_value_type(lanes)(list(range(lanes.count)))


@_instruction
def lane(_: Any, lanes: Any, index: Any) -> tuple[Any, _Emitter]:
    """One lane as a scalar."""
    return lanes.dtype(lanes, index), lambda _, builder, __, arguments: builder.extract_element(*arguments)


@_instruction
def converted(_: Any, lanes: Any, dtype: Any) -> tuple[Any, _Emitter]:
    """Convert as `astype` does: floats to integers or to shorter floats, or signed integers to longer ones."""
    result = _LanesType(dtype.dtype, lanes.count)
    name = "sext" if lanes.dtype in types.signed_domain else "fptrunc" if dtype.dtype == types.float32 else "fptosi"
    return result(lanes, dtype), lambda c, b, _, a: getattr(b, name)(a[0], c.get_value_type(result))


@_instruction
def viewed(_: Any, lanes: Any, dtype: Any) -> tuple[Any, _Emitter]:
    """The same bits as another type of the same size."""
    result = _LanesType(dtype.dtype, lanes.count)
    return result(lanes, dtype), lambda c, b, _, a: b.bitcast(a[0], c.get_value_type(result))


@_instruction
def where(_: Any, mask: Any, chosen: Any, other: Any) -> tuple[Any, _Emitter]:
    """As `numpy.where`. The result has the type of `chosen`, and either value may be a scalar."""
    lanes = chosen if isinstance(chosen, _LanesType) else _LanesType(types.unliteral(chosen), mask.count)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values = (_spread(context, builder, arguments[n], signature.args[n], lanes) for n in (1, 2))
        return builder.select(arguments[0], *values)

    return lanes(mask, chosen, other), emit


@_instruction
def as_bits(_: Any, mask: Any) -> tuple[Any, _Emitter]:
    """A mask as an integer, with the first lane in its lowest bit."""
    return types.int64(mask), lambda _, b, __, a: b.zext(b.bitcast(a[0], ir.IntType(mask.count)), ir.IntType(64))


def _define(operation: Any, of_integers: str, of_floats: str, comparison: str = "") -> None:
    """Give lanes this operator, by the names of the LLVM builder's methods."""

    @_instruction
    def apply(_: Any, left: Any, right: Any) -> tuple[Any, _Emitter]:
        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            method = getattr(builder, of_floats if left.dtype in types.real_domain else of_integers)
            values = arguments[0], _spread(context, builder, arguments[1], right, left)
            return method(comparison, *values) if comparison else method(*values)

        return (_LanesType(types.boolean, left.count) if comparison else left)(left, right), emit

    overload(operation)(lambda a, b: (lambda a, b: apply(a, b)) if isinstance(a, _LanesType) else None)


_define(operator.add, "add", "fadd")
_define(operator.mul, "mul", "fmul")
_define(operator.and_, "and_", "")
_define(operator.or_, "or_", "")
_define(operator.lshift, "shl", "")
for _operation, _sign in ((operator.lt, "<"), (operator.le, "<="), (operator.gt, ">"), (operator.ne, "!=")):
    _define(_operation, "icmp_signed", "fcmp_ordered", _sign)
