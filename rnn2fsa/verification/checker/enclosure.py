"""Arithmetic on sets of float32 vectors. The checker's verdict rests on this file.

A set is a box and, at the same time, an affine form

    centre + noise @ generators + e,    |e| <= error,

where the first `ball` entries of `noise` have Euclidean length at most 1, and each other entry lies
in [-1, 1]. Values that are computed from one another share the noise, which keeps the correlation
that a box loses. Every operation returns a set that holds whatever float32 could give.

This is affine arithmetic with an ellipsoid in the place of most of the zonotope: a linear map takes
an ellipsoid to an ellipsoid, so nothing is lost from step to step.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnn2fsa.arrays import Floats, Ints

ACTIVATION_ERROR = 1e-6  # allowed to tanh and sigmoid, which must also keep to their ranges
ROUNDOFF = 1.01 * 2.0**-24  # of one float32 operation, and 1% for second-order terms
SLOP = 2.0**-36  # of our own float64 sums, relative to their terms' sizes
UNDERFLOW = 1e-20
MAX_VALUE = 1e12  # with MAX_WEIGHT and MAX_TERMS, this rules out overflow
MAX_WEIGHT = 1e9
MAX_TERMS = 1 << 15


@dataclass(frozen=True, eq=False)
class Enclosure:
    """A batch of sets. Arrays are float64 and (sets, width). A NaN fails every later test."""

    low: Floats
    high: Floats
    centre: Floats
    error: Floats
    generators: Floats  # (sets, noise, width)
    reach: Floats  # at least |noise @ generators|
    ball: int = 0

    @staticmethod
    def box(low: Floats, high: Floats) -> "Enclosure":
        error = (high - low) / 2 + SLOP * (abs(low) + abs(high))
        generators = np.zeros((len(low), 0, low.shape[1]))
        return Enclosure(low, high, (low + high) / 2, error, generators, np.zeros_like(low))

    @property
    def magnitude(self) -> Floats:
        return np.maximum(-self.low, self.high)

    @property
    def middle(self) -> Floats:
        return (self.low + self.high) / 2

    @property
    def radius(self) -> Floats:
        return (self.high - self.low) / 2

    @property
    def bulk(self) -> Floats:
        """What float64's error is relative to."""
        return abs(self.centre) + self.reach + self.error + self.magnitude

    def __getitem__(self, columns: slice | Ints) -> "Enclosure":
        arrays = self.low, self.high, self.centre, self.error, self.generators, self.reach
        low, high, centre, error, generators, reach = (array[..., columns] for array in arrays)
        return Enclosure(low, high, centre, error, generators, reach, self.ball)

    def tightened(self) -> "Enclosure":
        """Cut the box down to what the affine form allows."""
        if not self.generators.shape[1]:
            return self
        ball, rest = self.generators[:, : self.ball], self.generators[:, self.ball :]
        reach = np.sqrt(np.einsum("sgw,sgw->sw", ball, ball)) + abs(rest).sum(axis=1)
        radius = reach + self.error + SLOP * self.bulk
        low = np.maximum(self.low, self.centre - radius)
        return replace(self, low=low, high=np.minimum(self.high, self.centre + radius), reach=reach)

    def with_error_as_noise(self) -> "Enclosure":
        """Give each error a noise entry. No other value may have more entries than this one."""
        fresh = self.error[:, :, None] * np.eye(self.error.shape[1])
        generators = np.concatenate([self.generators, fresh], axis=1)
        return replace(
            self, generators=generators, reach=self.reach + self.error, error=0 * self.error
        )


def side_by_side(parts: Sequence[Enclosure]) -> Enclosure:
    if len(parts) == 1:
        return parts[0]
    low, high, centre, error, reach = (
        np.concatenate([getattr(part, name) for part in parts], axis=1)
        for name in ("low", "high", "centre", "error", "reach")
    )
    generators = np.zeros((len(low), max(p.generators.shape[1] for p in parts), low.shape[1]))
    first = 0
    for part in parts:
        _, noise, width = part.generators.shape
        generators[:, :noise, first : first + width] = part.generators
        first += width
    return Enclosure(low, high, centre, error, generators, reach, max(p.ball for p in parts))


def linear(x: Enclosure, weight: Floats, bias: Floats, allowance: Floats) -> Enclosure:
    """`weight @ x + bias`, give or take `allowance`."""
    size = abs(weight).T
    allowance = allowance + SLOP * (x.bulk @ size + abs(bias) + allowance) + UNDERFLOW
    allowance = np.where(x.magnitude.max(axis=1, keepdims=True) <= MAX_VALUE, allowance, np.nan)
    middle, radius = x.middle @ weight.T + bias, x.radius @ size + allowance
    sets, noise, width = x.generators.shape
    generators = (x.generators.reshape(-1, width) @ weight.T).reshape(sets, noise, len(weight))
    centre, error = x.centre @ weight.T + bias, x.error @ size + allowance
    return Enclosure(
        middle - radius, middle + radius, centre, error, generators, x.reach @ size, x.ball
    )


def summing_error(x: Enclosure, weight: Floats, bias: Floats, terms: int) -> Floats:
    """How far float32 can take `weight @ x + bias` in a sum of `terms` terms, in any order."""
    return (terms + 1) * ROUNDOFF * (x.magnitude @ abs(weight).T + abs(bias))


def add(x: Enclosure, y: Enclosure) -> Enclosure:
    one = np.ones_like(x.low)
    return _rounded(combine([(one, x), (one, y)], 0 * one, 0 * one, x.low + y.low, x.high + y.high))


def multiply(x: Enclosure, y: Enclosure) -> Enclosure:
    corners = np.array([x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high])
    terms, offset = [(y.middle, x), (x.middle, y)], -x.middle * y.middle
    error = x.radius * y.radius + SLOP * x.magnitude * y.magnitude
    return _rounded(combine(terms, offset, error, corners.min(axis=0), corners.max(axis=0)))


def mix(share: Enclosure, x: Enclosure, y: Enclosure) -> Enclosure:
    """`share * x + (1 - share) * y`, or `y + share * (x - y)`, for a share in [0, 1]."""
    allowance = 4 * ROUNDOFF * (x.magnitude + y.magnitude) + UNDERFLOW
    low = np.minimum(*(s * x.low + (1 - s) * y.low for s in (share.low, share.high)))
    high = np.maximum(*(s * x.high + (1 - s) * y.high for s in (share.low, share.high)))
    gap = x.middle - y.middle
    terms = [(share.middle, x), (1 - share.middle, y), (gap, share)]
    error = share.radius * (x.radius + y.radius) + allowance
    return combine(terms, -gap * share.middle, error, low - allowance, high + allowance)


def activate(name: str, x: Enclosure) -> Enclosure:
    """The chord's slope, and the exact greatest distances above and below it."""
    if name == "linear":
        return x
    function, floor, ceiling, allowance = _ACTIVATIONS[name]
    low, high = function(x.low), function(x.high)
    slope = np.clip((high - low) / np.maximum(x.high - x.low, 1e-12), 1e-30, 1)
    if name == "relu":
        turn = np.zeros_like(slope)
    else:  # where the derivative equals the slope
        stretch = 1 if name == "tanh" else 2
        turn = stretch * np.arccosh(np.maximum(1 / (stretch * np.sqrt(slope)), 1))
    points = np.clip(turn, x.low, x.high), np.clip(-turn, x.low, x.high)
    gaps = np.array(
        [low - slope * x.low, high - slope * x.high, *(function(p) - slope * p for p in points)]
    )
    least, most = gaps.min(axis=0), gaps.max(axis=0)
    low, high = np.maximum(low - allowance, floor), np.minimum(high + allowance, ceiling)
    return combine([(slope, x)], (least + most) / 2, (most - least) / 2 + allowance, low, high)


# Each function, its least and greatest value, and its allowance.
_ACTIVATIONS: dict[str, tuple[Callable[[Floats], Floats], float, float, float]] = {
    "relu": (lambda t: np.maximum(t, 0), 0, np.inf, UNDERFLOW),
    "tanh": (np.tanh, -1, 1, ACTIVATION_ERROR + SLOP),
    "sigmoid": (lambda t: 0.5 + 0.5 * np.tanh(t / 2), 0, 1, ACTIVATION_ERROR + SLOP),
}


def combine(
    terms: Sequence[tuple[Floats, Enclosure]],
    offset: Floats,
    error: Floats,
    low: Floats,
    high: Floats,
) -> Enclosure:
    """The sum of `factor * value` and `offset`, give or take `error`, known to lie in a box."""
    centre, reach, generators = offset, np.zeros_like(offset), None
    error = error + SLOP * (abs(offset) + error)
    for factor, x in sorted(terms, key=lambda term: -term[1].generators.shape[1]):
        centre, reach = centre + factor * x.centre, reach + abs(factor) * x.reach
        error = error + abs(factor) * (x.error + SLOP * x.bulk)
        scaled = factor[:, None] * x.generators
        if generators is None:
            generators = scaled
        else:
            generators[:, : scaled.shape[1]] += scaled
    assert generators is not None
    return Enclosure(low, high, centre, error, generators, reach, max(x.ball for _, x in terms))


def _rounded(x: Enclosure) -> Enclosure:
    """Each end moves by its own size, so that a huge upper bound does not blur the lower one."""
    low, high = x.low - ROUNDOFF * abs(x.low), x.high + ROUNDOFF * abs(x.high)
    error = x.error + ROUNDOFF * x.magnitude + UNDERFLOW
    return replace(x, low=low - UNDERFLOW, high=high + UNDERFLOW, error=error)
