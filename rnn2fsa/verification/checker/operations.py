"""The operations of a graph on sets of float32 vectors. The checker's verdict rests on this file.

Each result holds the exact value as well as any rounded one. So it also covers a library that fuses
operations, as torch does in its normalisations. A NaN stands for a set that cannot be bounded.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from rnn2fsa.arrays import Bools, Floats
from rnn2fsa.verification.checker.enclosure import (
    ACTIVATION_ERROR,
    ROUNDOFF,
    SLOP,
    UNDERFLOW,
    Enclosure,
    activate,
    combine,
    mix,
    multiply,
)


def widened(x: Enclosure, allowance: Floats) -> Enclosure:
    return replace(x, low=x.low - allowance, high=x.high + allowance, error=x.error + allowance)


def negated(x: Enclosure) -> Enclosure:
    return replace(x, low=-x.high, high=-x.low, centre=-x.centre, generators=-x.generators)


def plus(x: Enclosure, y: Enclosure) -> Enclosure:
    """The allowance follows the terms, since `(x - mean) * scale` may be multiplied out."""
    one = np.ones_like(x.low)
    exact = combine([(one, x), (one, y)], 0 * one, 0 * one, x.low + y.low, x.high + y.high)
    return widened(exact, 4 * ROUNDOFF * (x.magnitude + y.magnitude) + UNDERFLOW)


def maximum(x: Enclosure, y: Enclosure) -> Enclosure:
    form = plus(y, activate("relu", plus(x, negated(y)).tightened()))
    return replace(form, low=np.maximum(x.low, y.low), high=np.maximum(x.high, y.high))


def where(test: Enclosure, x: Enclosure, y: Enclosure) -> Enclosure:
    is_x, is_y = test.low > 0.5, test.high <= 0.5
    low = np.select([is_x, is_y], [x.low, y.low], np.minimum(x.low, y.low))
    high = np.select([is_x, is_y], [x.high, y.high], np.maximum(x.high, y.high))
    either, is_open = Enclosure.box(low, high), ~(is_x | is_y)
    terms = [(1.0 * kept, _only(kept, z)) for kept, z in ((is_x, x), (is_y, y), (is_open, either))]
    return combine(terms, 0 * low, 0 * low, low, high)


def _only(kept: Bools, x: Enclosure) -> Enclosure:
    """Zero elsewhere, so that a branch which is not taken may be NaN."""
    arrays = (np.where(kept, a, 0) for a in (x.low, x.high, x.centre, x.error, x.reach))
    low, high, centre, error, reach = arrays
    generators = np.where(kept[:, None], x.generators, 0)
    return Enclosure(low, high, centre, error, generators, reach, x.ball)


def _truth(is_sure: Bools, is_ruled_out: Bools) -> Enclosure:
    return Enclosure.box(1.0 * is_sure, 1.0 * ~is_ruled_out)


def equal(x: Enclosure, y: Enclosure) -> Enclosure:
    return _truth((x.low == y.high) & (x.high == y.low), (x.low > y.high) | (x.high < y.low))


def sums(x: Enclosure, count: int, bias: Enclosure, terms: int) -> Enclosure:
    """`count` sums of neighbouring entries and a bias, as parts of sums of `terms` in any order."""

    def total(array: Floats) -> Floats:
        groups = array.reshape(*array.shape[:-1], count, array.shape[-1] // count)
        return np.asarray(groups.sum(axis=-1))

    arrays = x.low, x.high, x.centre, x.error, x.generators, x.reach
    low, high, centre, error, generators, reach = map(total, arrays)
    exact = Enclosure(low, high, centre, error, generators, reach, x.ball)
    rounding = (terms + 1) * ROUNDOFF * (total(x.magnitude) + bias.magnitude)
    return plus(widened(exact, rounding + SLOP * total(x.bulk)), bias)


def _curve(
    function: Callable[[Floats], Floats],
    turn: Callable[[Floats], Floats],
    floor: float,
    x: Enclosure,
) -> Enclosure:
    """The chord's slope, and the exact greatest distances above and below it.

    `function` is monotone on each side of 0, and has a given slope only at ± `turn(slope)`. It is
    allowed an error relative to its value plus `floor`.
    """
    ends = function(x.low), function(x.high)
    slope = (ends[1] - ends[0]) / np.maximum(x.high - x.low, 1e-300)
    turns = np.nan_to_num(turn(slope))  # with no such point, the ends are the extremes
    points = np.array([x.low, x.high, *(np.clip(p, x.low, x.high) for p in (turns, -turns, 0))])
    values = function(points)
    gaps, low, high = values - slope * points, values.min(axis=0), values.max(axis=0)
    least, most = gaps.min(axis=0), gaps.max(axis=0)
    below, above = (ACTIVATION_ERROR * (abs(end) + floor) + UNDERFLOW for end in (low, high))
    error = (most - least) / 2 + np.maximum(below, above)
    return combine([(slope, x)], (least + most) / 2, error, low - below, high + above)


def _reciprocal(x: Enclosure) -> Enclosure:
    is_apart = (x.low > 0) | (x.high < 0)
    x = replace(x, low=np.where(is_apart, x.low, np.nan))
    return _curve(np.reciprocal, lambda slope: (-slope) ** -0.5, 0, x)


def _sine(x: Enclosure) -> Enclosure:
    """The tangent at the middle. The first and second derivatives are at most 1 in size."""
    value, slope, radius = np.sin(x.middle), np.cos(x.middle), x.radius + SLOP * x.magnitude
    error = radius**2 / 2 + ACTIVATION_ERROR
    reach, most = abs(slope) * radius + error, 1 + ACTIVATION_ERROR
    low, high = np.maximum(value - reach, -most), np.minimum(value + reach, most)
    return combine([(slope, x)], value - slope * x.middle, error, low, high)


def _erf(x: Floats) -> Floats:
    return torch.from_numpy(x).erf().numpy()


def _never_negative(x: Enclosure) -> Enclosure:
    return replace(x, low=np.maximum(x.low, 0))


_square = partial(_curve, np.square, lambda slope: slope / 2, 0)

ENTRYWISE: dict[str, Callable[..., Enclosure]] = {
    "add": plus,
    "sub": lambda x, y: plus(x, negated(y)),
    "mul": multiply,
    "div": lambda x, y: multiply(x, _reciprocal(y)),
    "maximum": maximum,
    "minimum": lambda x, y: negated(maximum(negated(x), negated(y))),
    "greater": lambda x, y: _truth(x.low > y.high, x.high <= y.low),
    "equal": equal,
    "where": where,
    "mix": mix,
    "tanh": partial(activate, "tanh"),
    "sigmoid": partial(activate, "sigmoid"),
    "square": lambda x: _never_negative(_square(x)),
    "exp": partial(_curve, np.exp, np.log, 0),
    "log": partial(_curve, np.log, np.reciprocal, 1),
    "sqrt": partial(_curve, np.sqrt, lambda slope: 0.25 / slope**2, 0),
    "softplus": partial(_curve, partial(np.logaddexp, 0), lambda s: np.log(s / (1 - s)), 1e-2),
    "erf": partial(_curve, _erf, lambda slope: np.sqrt(-np.log(slope * np.sqrt(np.pi) / 2)), 1),
    "sin": _sine,
}
