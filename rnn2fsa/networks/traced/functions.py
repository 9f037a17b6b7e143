"""Elementary functions on the kernel's vectors, each within a few roundings of the true value."""

import math
from typing import Any

from rnn2fsa.jit import helper
from rnn2fsa.simd import (
    at_least,
    at_most,
    exponent,
    if_greater,
    multiply_add,
    power_of_two,
    rounded,
    splat,
)

Vector = Any

# The first part of log 2 has few bits, so that a whole multiple of it is exact.
_LOG_2 = 0.693359375, math.log(2) - 0.693359375
_EXP_SERIES = tuple(1 / math.factorial(n) for n in range(7, -1, -1))
_ATANH_SERIES = tuple(1 / n for n in range(13, 0, -2))
# Abramowitz and Stegun's formula 7.1.26.
_ERF_SERIES = 1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0
_ERF_SCALE = 0.3275911


@helper
def _polynomial(coefficients: tuple[float, ...], x: Vector) -> Vector:
    total = splat(coefficients[0])
    for coefficient in coefficients[1:]:
        total = multiply_add(total, x, splat(coefficient))
    return total


@helper
def exp(x: Vector) -> Vector:
    """The power of two comes in two factors, so that it overflows and underflows as it should."""
    x = at_most(at_least(x, splat(-110.0)), splat(90.0))
    power = rounded(x * splat(1 / math.log(2)))
    rest = multiply_add(power, splat(-_LOG_2[1]), multiply_add(power, splat(-_LOG_2[0]), x))
    half = rounded(power * splat(0.5))
    return _polynomial(_EXP_SERIES, rest) * power_of_two(half) * power_of_two(power - half)


@helper
def _log_one_plus(x: Vector) -> Vector:
    """For `x` from -1/2 to 1."""
    ratio = x / (x + splat(2.0))
    return (ratio + ratio) * _polynomial(_ATANH_SERIES, ratio * ratio)


@helper
def log(x: Vector) -> Vector:
    zero, tiny = splat(0.0), splat(1e-30)
    shift = if_greater(tiny, x, splat(64.0), if_greater(x, splat(1e30), splat(-64.0), zero))
    scaled = x * power_of_two(shift)
    power = exponent(scaled * splat(math.sqrt(2)))
    fraction = _log_one_plus(scaled * power_of_two(zero - power) - splat(1.0))
    value = multiply_add(power - shift, splat(math.log(2)), fraction)
    value = if_greater(splat(math.inf), x, value, x)
    outside = if_greater(zero, x, splat(math.nan), x - splat(math.inf))
    return if_greater(x, zero, value, outside)


@helper
def softplus(x: Vector) -> Vector:
    zero = splat(0.0)
    return at_least(x, zero) + _log_one_plus(exp(at_most(x, zero - x)))


@helper
def erf(x: Vector) -> Vector:
    zero, one = splat(0.0), splat(1.0)
    t = one / multiply_add(at_least(x, zero - x), splat(_ERF_SCALE), one)
    value = one - _polynomial(_ERF_SERIES, t) * exp(zero - x * x)
    return if_greater(zero, x, zero - value, value)
