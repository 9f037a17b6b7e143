# mypy: ignore-errors
"""Vectors of floats for compiled loops. LLVM maps them to whatever the processor has.

Numba's own vectoriser gives up on loops as short as a network's layers, and may round differently
from one loop to the next. These operations round the same way in every lane.
"""

import operator

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic, models, overload, register_model

# Numba keys its cache by the same features, so that cached code always has this width.
_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
NARROW = 8


class Vector(types.Type):
    def __init__(self, lanes):
        super().__init__(name=f"Vector{lanes}")
        self.lanes, self.shape = lanes, ir.VectorType(ir.FloatType(), lanes)


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager, vector):
        super().__init__(manager, vector, vector.shape)


def _address(context, builder, signature, arguments):
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.gep(data, [context.cast(builder, arguments[1], signature.args[1], types.intp)])


def _spread(builder, value, vector):
    first = builder.insert_element(vector.shape(ir.Undefined), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.lanes)(None))


def _makers(vector):
    @intrinsic
    def load(_, array, at):
        """From a flat offset into a contiguous array."""

        def emit(context, builder, signature, arguments):
            address = _address(context, builder, signature, arguments)
            return builder.load(builder.bitcast(address, vector.shape.as_pointer()), align=4)

        return vector(array, at), emit

    @intrinsic
    def splat(_, number):
        def emit(context, builder, signature, arguments):
            value = context.cast(builder, arguments[0], number, types.float32)
            return _spread(builder, value, vector)

        return vector(number), emit

    return load, splat


load, splat = _makers(Vector(LANES))
load_narrow, splat_narrow = _makers(Vector(NARROW))


@intrinsic
def load_one(_, array, at):
    """One float, in every lane."""

    def emit(context, builder, signature, arguments):
        value = builder.load(_address(context, builder, signature, arguments))
        return _spread(builder, value, signature.return_type)

    return Vector(LANES)(array, at), emit


@intrinsic
def store(_, array, at, vector):
    def emit(context, builder, signature, arguments):
        address = _address(context, builder, signature, arguments)
        builder.store(arguments[2], builder.bitcast(address, vector.shape.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(array, at, vector), emit


@intrinsic
def multiply_add(_, left, right, addend):
    def emit(context, builder, signature, arguments):
        shape = ir.FunctionType(left.shape, [left.shape] * 3)
        name = f"llvm.fmuladd.v{left.lanes}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), arguments)

    return left(left, right, addend), emit


@intrinsic
def total(_, vector):
    """The sum of a narrow vector's lanes."""

    def emit(context, builder, signature, arguments):
        sums, numbers = arguments[0], ir.VectorType(ir.IntType(32), NARROW)
        for shift in (4, 2, 1):
            swapped = numbers([lane ^ shift for lane in range(NARROW)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, swapped))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float32(vector), emit


def _binary(build):
    @intrinsic
    def operation(_, left, right):
        return left(left, right), lambda _, builder, __, pair: build(builder, *pair)

    return operation


# Both keep a NaN in their first argument.
at_least = _binary(
    lambda builder, x, low: builder.select(builder.fcmp_ordered(">", low, x), low, x)
)
at_most = _binary(lambda builder, x, top: builder.select(builder.fcmp_ordered("<", top, x), top, x))


def _define(symbol, build):
    operation = _binary(build)

    @overload(symbol, jit_options={"forceinline": True})
    def _(left, right):
        if isinstance(left, Vector) and left == right:
            return lambda left, right: operation(left, right)
        return None


_define(operator.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.fmul)
_define(operator.truediv, ir.IRBuilder.fdiv)


def _unary(build):
    @intrinsic
    def operation(_, vector):
        return vector(vector), lambda _, builder, __, values: build(builder, *values)

    return operation


def _of_llvm(name):
    def build(builder, x):
        shape, full_name = ir.FunctionType(x.type, [x.type]), f"llvm.{name}.v{x.type.count}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, full_name), [x])

    return _unary(build)


square_root, rounded = _of_llvm("sqrt"), _of_llvm("rint")

_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
_BIAS, _FRACTION_BITS = _INTEGERS([127] * LANES), _INTEGERS([23] * LANES)


@_unary
def power_of_two(builder, power):
    """For whole powers from -126 to 127. Adding 1.5 × 2²³ leaves the power in the low bits."""
    bits = builder.bitcast(builder.fadd(power, power.type([1.5 * 2**23] * LANES)), _INTEGERS)
    return builder.bitcast(builder.shl(builder.add(bits, _BIAS), _FRACTION_BITS), power.type)


@_unary
def exponent(builder, x):
    """The binary logarithm of a positive, normal number, rounded down."""
    biased = builder.lshr(builder.bitcast(x, _INTEGERS), _FRACTION_BITS)
    return builder.sitofp(builder.sub(biased, _BIAS), x.type)


@intrinsic
def if_greater(_, left, right, then, otherwise):
    def emit(context, builder, signature, arguments):
        return builder.select(builder.fcmp_ordered(">", *arguments[:2]), *arguments[2:])

    return left(left, right, then, otherwise), emit
