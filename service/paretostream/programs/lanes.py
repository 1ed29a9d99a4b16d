"""Sixteen values at a time, as LLVM vectors that compile for any CPU.

Inside a kernel, `load` gives a Lanes value. It takes the arithmetic, comparison and bitwise
operators, against other Lanes or a scalar. Every operation is exact IEEE arithmetic in a fixed
order, so results do not depend on the vector width of the machine.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, lower_builtin, models, register_model

LANES = 16
Vector = Any
"""How a Lanes value is annotated in kernels."""

_INT32 = ir.IntType(32)
_ELEMENTS = {
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
    types.uint8: ir.IntType(8),
    types.int16: ir.IntType(16),
    types.int32: _INT32,
    types.int64: ir.IntType(64),
    types.boolean: ir.IntType(1),
}


class Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, _vector(lanes.element))


def _vector(element: Any) -> Any:
    return ir.VectorType(_ELEMENTS[element], LANES)


def _primitive(typer: Callable[..., Any]) -> Any:
    return intrinsic(typer)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INT32, LANES), order))


def _spread(context: Any, builder: Any, lanes: Lanes, kinds: Any, values: Any) -> list[Any]:
    """The values as vectors of this type, with scalars repeated across the lanes."""
    vectors = []
    for kind, value in zip(kinds, values, strict=True):
        if not isinstance(kind, Lanes):
            scalar = context.cast(builder, value, kind, lanes.element)
            first = builder.insert_element(_vector(lanes.element)(None), scalar, _INT32(0))
            value = _shuffle(builder, first, [0] * LANES)
        vectors.append(value)
    return vectors


def _common(kinds: Any) -> Any:
    found = {kind for kind in kinds if isinstance(kind, Lanes)}
    return found.pop() if len(found) == 1 else None


def _define_operator(function: Any, on_floats: str, on_integers: str, symbol: str = "") -> None:
    class Typing(AbstractTemplate):  # type: ignore[misc]
        def generic(self, kinds: Any, _: Any) -> Any:
            lanes = _common(kinds)
            return lanes and (Lanes(types.boolean) if symbol else lanes)(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _common(signature.args)
        emit = getattr(builder, on_floats if lanes.element in types.real_domain else on_integers)
        vectors = _spread(context, builder, lanes, signature.args, values)
        return emit(symbol, *vectors) if symbol else emit(*vectors)

    infer_global(function)(Typing)
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *kinds)(lower)


_define_operator(operator.add, "fadd", "add")
_define_operator(operator.sub, "fsub", "sub")
_define_operator(operator.mul, "fmul", "mul")
_define_operator(operator.truediv, "fdiv", "")
_define_operator(operator.and_, "", "and_")
_define_operator(operator.or_, "", "or_")
_define_operator(operator.xor, "", "xor")
_define_operator(operator.lshift, "", "shl")
_define_operator(operator.rshift, "", "ashr")
_define_operator(operator.lt, "fcmp_ordered", "icmp_signed", "<")
_define_operator(operator.le, "fcmp_ordered", "icmp_signed", "<=")
_define_operator(operator.gt, "fcmp_ordered", "icmp_signed", ">")
_define_operator(operator.ge, "fcmp_ordered", "icmp_signed", ">=")
_define_operator(operator.eq, "fcmp_ordered", "icmp_signed", "==")


def _pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, values[0]).data
    offset = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [offset]), _vector(array.dtype).as_pointer())


def _call(builder: Any, name: str, vectors: list[Any]) -> Any:
    kind = vectors[0].type
    shape = ir.FunctionType(kind, [kind] * len(vectors))
    full_name = f"llvm.{name}.v{LANES}{kind.element.intrinsic_name}"
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), vectors)


@_primitive
def load(_: Any, array: Any, offset: Any) -> Any:
    """The lanes of a C-ordered array, from a flat offset. The caller keeps them in bounds."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, values), align=1)

    return (Lanes(array.dtype)(array, offset), lower) if array.layout == "C" else None


@_primitive
def store(_: Any, array: Any, offset: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        (vector,) = _spread(context, builder, Lanes(array.dtype), [value], values[2:])
        builder.store(vector, _pointer(context, builder, signature, values), align=1)

    return (types.void(array, offset, value), lower) if array.layout == "C" else None


@_primitive
def repeat(_: Any, scalar: Any) -> Any:
    lanes = Lanes(types.unliteral(scalar))

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, lanes, signature.args, values)[0]

    return lanes(scalar), lower


@_primitive
def where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Choose lane by lane. Two scalars give float32 lanes."""
    lanes = _common([chosen, other]) or Lanes(types.float32)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = _spread(context, builder, lanes, signature.args[1:], values[1:])
        return builder.select(values[0], *options)

    return lanes(mask, chosen, other), lower


@_primitive
def fused(_: Any, left: Any, right: Any, addend: Any) -> Any:
    """left × right + addend, rounded once."""
    lanes = _common([left, right, addend])

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call(builder, "fma", _spread(context, builder, lanes, signature.args, values))

    return lanes(left, right, addend), lower


@_primitive
def absolute(_: Any, lanes: Any) -> Any:
    return lanes(lanes), lambda _context, builder, _signature, values: _call(
        builder, "fabs", values
    )


@_primitive
def total(_: Any, lanes: Any) -> Any:
    """The sum of float lanes, by halves."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        (vector,) = values
        for half in (8, 4, 2, 1):
            partners = _shuffle(builder, vector, [lane ^ half for lane in range(LANES)])
            vector = builder.fadd(vector, partners)
        return builder.extract_element(vector, _INT32(0))

    return lanes.element(lanes), lower


def _conversion(instruction: str, source: Any, target: Any) -> Any:
    def typer(_: Any, lanes: Any) -> Any:
        def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            return getattr(builder, instruction)(values[0], _vector(target))

        return (Lanes(target)(lanes), lower) if lanes == Lanes(source) else None

    return _primitive(typer)


narrow = _conversion("fptrunc", types.float64, types.float32)
widen = _conversion("fpext", types.float32, types.float64)
as_bits = _conversion("bitcast", types.float64, types.int64)
from_bits = _conversion("bitcast", types.int64, types.float64)


@_primitive
def pack(_: Any, mask: Any) -> Any:
    """A mask as the low 16 bits of an int64, lane 0 lowest."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(mask), lower


@_primitive
def unpack(_: Any, bits: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.bitcast(builder.trunc(values[0], ir.IntType(LANES)), _vector(types.boolean))

    return Lanes(types.boolean)(types.int64), lower


@_primitive
def popcount(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.ctpop(values[0])
