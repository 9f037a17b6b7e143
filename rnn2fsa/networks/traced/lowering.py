"""What torch's operations compute, in the few operations of the graph.

A rule has the name and the arguments of an ATen operation, with arrays of expressions for tensors.
Torch itself takes apart the operations that have no rule here, where it can.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rnn2fsa.arrays import Ints
from rnn2fsa.networks.traced.expressions import NEVER, Expressions, NotRecurrent, Term

Axes = Sequence[int] | int | None


class Lowering:
    """For one pass over a word of `length` symbols."""

    def __init__(self, expressions: Expressions, length: int) -> None:
        self._expressions, self._length = expressions, length
        self._reach = 0
        self._unshifted: dict[tuple[int, int], int] = {}  # see `_log_scan`
        self.rules: dict[str, Callable[..., Any]] = self._entrywise() | {
            "mm": self._product,
            "bmm": self._product,
            "mv": lambda matrix, vector: expressions.dot(matrix, vector),
            "dot": expressions.dot,
            "addmm": self._product_and_bias,
            "baddbmm": self._product_and_bias,
            "linear": lambda x, weight, bias=None: self._dense(x[..., None, :], weight, bias),
            "convolution": self._convolution,
            "embedding": lambda table, rows, *_: self.lookup(table, rows),
            "one_hot": self._one_hot,
            "scatter": self._scatter,
            "sum": self._sum,
            "mean": self._mean,
            "var": self._variance,
            "std": lambda *a, **k: self._apply("sqrt", self._variance(*a, **k)),
            "amax": partial(self._fold, self._binary("maximum")),
            "amin": partial(self._fold, self._binary("minimum")),
            "prod": partial(self._fold, self._binary("mul")),
            "logsumexp": partial(self._fold, self._log_add_exp),
            "linalg_vector_norm": self._norm,
            "cumsum": partial(self._scan, self._binary("add"), 0.0),
            "cumprod": partial(self._scan, self._binary("mul"), 1.0),
            "logcumsumexp": self._log_scan,
            "_softmax": self._softmax,
            "_log_softmax": self._log_softmax,
            "layer_norm": self._layer_norm,
            "rms_norm": self._rms_norm,
            "group_norm": self._group_norm,
            "batch_norm": self._batch_norm,
        }
        # These also give positions, which no expression stands for.
        self.extremes: dict[str, Callable[..., Any]] = {
            "max": self.rules["amax"],
            "min": self.rules["amin"],
            "cummax": partial(self._scan, self._binary("maximum"), None),
            "cummin": partial(self._scan, self._binary("minimum"), None),
        }

    def lookup(self, table: Ints, rows: Ints) -> Ints:
        columns = self._expressions.vectors(np.moveaxis(table, 0, -1))
        return self._apply("lookup", columns, rows.reshape(rows.shape + (1,) * columns.ndim))

    def _entrywise(self) -> dict[str, Callable[..., Any]]:
        f = self._apply
        same = [
            "mul",
            "maximum",
            "minimum",
            "exp",
            "log",
            "sqrt",
            "square",
            "tanh",
            "sigmoid",
            "erf",
            "sin",
            "where",
        ]
        rules: dict[str, Callable[..., Any]] = {name: partial(f, name) for name in same}
        return rules | {
            "add": lambda x, y, alpha=1: self._add(x, self._scaled(y, alpha)),
            "sub": lambda x, y, alpha=1: f("sub", x, self._scaled(y, alpha)),
            "rsub": lambda x, y, alpha=1: f("sub", y, self._scaled(x, alpha)),
            "div": lambda x, y: f("div", x, y),
            "neg": self._negated,
            "abs": self._magnitude,
            "sign": lambda x: f("sub", f("greater", x, 0), f("greater", 0, x)),
            "reciprocal": lambda x: f("div", 1, x),
            "rsqrt": lambda x: f("div", 1, f("sqrt", x)),
            "pow": self._power,
            "log1p": lambda x: f("log", f("add", x, 1)),
            "expm1": lambda x: f("sub", f("exp", x), 1),
            "cos": lambda x: f("sin", f("add", x, math.pi / 2)),
            "logaddexp": self._log_add_exp,
            "lerp": lambda x, y, share: self._add(f("mul", f("sub", y, x), share), x),
            "relu": lambda x: f("maximum", x, 0),
            "clamp": self._clamp,
            "clamp_min": self._clamp,
            "clamp_max": lambda x, most: self._clamp(x, None, most),
            "hardtanh": lambda x, least=-1, most=1: self._clamp(x, least, most),
            "silu": lambda x: f("mul", x, f("sigmoid", x)),
            "gelu": self._gelu,
            "softplus": self._softplus,
            "log_sigmoid": lambda x: self._negated(f("softplus", self._negated(x))),
            "masked_fill": lambda x, mask, value: f("where", mask, value, x),
            "gt": self._binary("greater"),
            "lt": lambda x, y: f("greater", y, x),
            "ge": lambda x, y: f("sub", 1, f("greater", y, x)),
            "le": lambda x, y: f("sub", 1, f("greater", x, y)),
            "eq": self._binary("equal"),
            "ne": lambda x, y: f("sub", 1, f("equal", x, y)),
            "logical_not": lambda x: f("equal", x, 0),
        }

    def _apply(self, name: str, *terms: Term) -> Ints:
        return self._expressions.apply(name, *terms)

    def _binary(self, name: str) -> Callable[[Term, Term], Ints]:
        return partial(self._apply, name)

    def _scaled(self, x: Term, factor: float) -> Term:
        return x if factor == 1 else self._apply("mul", x, factor)

    def _negated(self, x: Term) -> Ints:
        return self._apply("mul", x, -1)

    def _magnitude(self, x: Term) -> Ints:
        return self._apply("maximum", x, self._negated(x))

    def _add(self, x: Term, y: Term) -> Ints:
        """A gate that chooses between two values becomes a `mix`, which has tighter bounds."""
        expressions = self._expressions
        left, right = np.broadcast_arrays(expressions.of(x), expressions.of(y))
        one = int(expressions.literals(1))
        made = []
        for a, b in zip(left.ravel().tolist(), right.ravel().tolist(), strict=True):
            if (known := self._unshifted.get((a, b), self._unshifted.get((b, a)))) is not None:
                made.append(known)
            elif mixed := _as_mix(expressions, a, b, one) or _as_mix(expressions, b, a, one):
                made.append(expressions.make("mix", *mixed))
            else:
                made.append(expressions.make("add", a, b))
        return np.array(made, np.int64).reshape(left.shape)

    def _clamp(self, x: Ints, least: Term | None = None, most: Term | None = None) -> Ints:
        x = x if least is None else self._apply("maximum", x, least)
        return x if most is None else self._apply("minimum", x, most)

    def _power(self, x: Term, exponent: Term) -> Ints:
        f = self._apply
        if not isinstance(exponent, int | float) or exponent * 2 not in range(-16, 17):
            return f("exp", f("mul", f("log", x), exponent))
        if exponent < 0:
            return f("div", 1, self._power(x, -exponent))
        factors = [f("square", x)] * int(exponent // 2) if exponent >= 2 else []
        factors += [self._expressions.of(x)] * int(exponent % 2)
        factors += [f("sqrt", x)] if exponent % 1 else []
        return reduce(self._binary("mul"), factors or [self._expressions.of(1)])

    def _softplus(self, x: Ints, beta: float = 1, threshold: float = 20) -> Term:
        """Past the usual threshold, float32 cannot tell the function from `x`."""
        smooth = self._scaled(self._apply("softplus", self._scaled(x, beta)), 1 / beta)
        if threshold >= 20:
            return smooth
        return self._apply(
            "where", self._apply("greater", self._scaled(x, beta), threshold), x, smooth
        )

    def _gelu(self, x: Ints, approximate: str = "none") -> Ints:
        f = self._apply
        if approximate == "tanh":
            cubic = f("add", x, f("mul", self._power(x, 3), 0.044715))
            odd = f("tanh", f("mul", cubic, math.sqrt(2 / math.pi)))
        else:
            odd = f("erf", f("mul", x, math.sqrt(0.5)))
        return f("mul", f("mul", x, 0.5), f("add", odd, 1))

    def _log_add_exp(self, x: Term, y: Term) -> Ints:
        f = self._apply
        greater = f("maximum", x, y)
        return f("add", greater, f("softplus", f("sub", f("minimum", x, y), greater)))

    def _one_hot(self, rows: Ints, count: int) -> Ints:
        if count < 0:
            raise NotRecurrent("`one_hot` takes its width from the word")
        return self._apply(
            "equal", rows[..., None], self._expressions.literals(np.arange(count, dtype=np.float32))
        )

    def _scatter(self, x: Ints, axis: int, places: Ints, value: Term) -> Ints:
        """One entry along the axis, as in making a one-hot vector."""
        chosen = self._one_hot(places.squeeze(axis), x.shape[axis])
        return self._apply("where", np.moveaxis(chosen, -1, axis), value, x)

    def _dense(self, left: Ints, right: Ints, bias: Term | None) -> Ints:
        return self._expressions.dot(left, right, 0.0 if bias is None else bias)

    def _product(self, left: Ints, right: Ints, bias: Term | None = None) -> Ints:
        return self._dense(left[..., :, None, :], right.swapaxes(-1, -2)[..., None, :, :], bias)

    def _product_and_bias(
        self, bias: Ints, left: Ints, right: Ints, beta: float = 1, alpha: float = 1
    ) -> Ints:
        scaled = self._expressions.of(self._scaled(left, alpha))
        return self._product(scaled, right, self._scaled(bias, beta))

    def _convolution(self, x: Ints, weight: Ints, bias: Ints | None, *settings: Any) -> Ints:
        (stride, *more), (padding, *_), (dilation, *_), transposed, _, groups = settings
        if x.ndim != 3 or more or transposed:
            raise NotRecurrent("it has a `convolution` that is transposed, or not along one axis")
        zero = int(self._expressions.literals(0))
        x = np.pad(x, ((0, 0), (0, 0), (padding, padding)), constant_values=zero)
        span = (weight.shape[2] - 1) * dilation + 1
        self._reach += span
        self._expressions.reach = max(self._expressions.reach, self._reach)
        windows = sliding_window_view(x, span, axis=2)[:, :, ::stride, ::dilation]
        batch, _, places, _ = windows.shape
        windows = windows.transpose(0, 2, 1, 3).reshape(batch, places, groups, 1, -1)
        filters = weight.reshape(groups, len(weight) // groups, -1)
        sums = self._dense(windows, filters, None if bias is None else bias.reshape(groups, -1))
        return sums.reshape(batch, places, -1).swapaxes(1, 2)

    # A reduction drops its axes. The recorder gives each result the shape that torch gave it.
    def _sum(self, x: Ints, axes: Axes = None, *_: Any, dtype: Any = None) -> Ints:
        x = _with_axes_last(x, axes)
        positions = [self._expressions[term].position for term in x[(0,) * (x.ndim - 1)].tolist()]
        if [p for p in positions if p != NEVER] == list(range(self._length)):  # pooling
            return self._scan(self._binary("add"), 0.0, x, -1)[..., -1]
        return self._expressions.dot(x, self._expressions.literals(np.ones(x.shape[-1])))

    def _mean(self, x: Ints, axes: Axes = None, *_: Any, dtype: Any = None) -> Ints:
        x = _with_axes_last(x, axes)
        ones = self._expressions.literals(np.ones(x.shape[-1]))
        return self._apply("div", self._expressions.dot(x, ones), x.shape[-1])

    def _centred(self, x: Ints) -> Ints:
        return self._apply("sub", x, self._mean(x, -1)[..., None])

    def _variance(
        self, x: Ints, axes: Axes = None, unbiased: bool = True, *_: Any, **named: Any
    ) -> Ints:
        x = _with_axes_last(x, axes)
        lost = unbiased if named.get("correction") is None else named["correction"]
        squares = self._apply("square", self._centred(x))
        return self._apply("div", self._sum(squares, -1), x.shape[-1] - lost)

    def _norm(
        self, x: Ints, order: float = 2, axes: Axes = None, *_: Any, dtype: Any = None
    ) -> Ints:
        if order not in (1, 2):
            raise NotRecurrent(f"it takes a `norm` of order {order}")
        if order == 1:
            return self._sum(self._magnitude(x), axes)
        return self._apply("sqrt", self._sum(self._apply("square", x), axes))

    def _fold(self, join: Callable[..., Ints], x: Ints, axes: Axes = None, *_: Any) -> Ints:
        return self._scan(join, None, _with_axes_last(x, axes), -1)[..., -1]

    def _scan(
        self, join: Callable[..., Ints], start: float | None, x: Ints, axis: int, dtype: Any = None
    ) -> Ints:
        terms = (np.asarray(term) for term in np.moveaxis(x, axis, 0))
        initial = None if start is None else self._expressions.of(start)
        return np.stack(list(accumulate(terms, join, initial=initial))[start is not None :], axis)

    def _log_scan(self, x: Ints, axis: int) -> Ints:
        """`s + logcumsumexp(v - s)`, with `s = cumsum(a)`, repeats `r = logaddexp(r + a, v)`.

        Both halves drift without end, and `r` does not. So it is kept for when they are added.
        """
        expressions = self._expressions
        parts = _as_log_recurrence(expressions, np.moveaxis(x, axis, 0))
        if parts is None:
            return self._scan(self._log_add_exp, None, x, axis)
        values, sums, decays = parts
        states = [values[0]]
        for value, decay in zip(values[1:], decays, strict=True):
            states.append(self._log_add_exp(self._apply("add", states[-1], decay), value))
        shifted = self._apply("sub", np.array(states), sums)
        pairs = zip(sums.ravel().tolist(), shifted.ravel().tolist(), strict=True)
        self._unshifted |= zip(pairs, np.ravel(states).tolist(), strict=True)
        expressions.rounds_alike = False
        return np.moveaxis(shifted, 0, axis)

    def _below_peak(self, x: Ints, axis: int) -> tuple[Ints, Ints]:
        """`x` less its maximum, and the sum of the exponentials of that."""
        peak = self._fold(self._binary("maximum"), x, axis)
        shifted = self._apply("sub", x, np.expand_dims(peak, axis))
        return shifted, np.expand_dims(self._sum(self._apply("exp", shifted), axis), axis)

    def _softmax(self, x: Ints, axis: int, *_: Any) -> Ints:
        shifted, total = self._below_peak(x, axis)
        return self._apply("div", self._apply("exp", shifted), total)

    def _log_softmax(self, x: Ints, axis: int, *_: Any) -> Ints:
        shifted, total = self._below_peak(x, axis)
        return self._apply("sub", shifted, self._apply("log", total))

    def _unit_rows(self, x: Ints, eps: float) -> Ints:
        return self._over_root(x, self._mean(self._apply("square", x), -1)[..., None], eps)

    def _over_root(self, x: Ints, variance: Ints, eps: float) -> Ints:
        return self._apply("mul", x, self._power(self._apply("add", variance, eps), -0.5))

    def _affine(self, x: Ints, scale: Ints | None, shift: Ints | None) -> Ints:
        x = x if scale is None else self._apply("mul", x, scale)
        return x if shift is None else self._apply("add", x, shift)

    def _layer_norm(
        self,
        x: Ints,
        shape: list[int],
        scale: Any = None,
        shift: Any = None,
        eps: float = 1e-5,
        *_: Any,
    ) -> Ints:
        rows = self._centred(x.reshape(-1, math.prod(shape)))
        return self._affine(self._unit_rows(rows, eps).reshape(x.shape), scale, shift)

    def _rms_norm(
        self, x: Ints, shape: list[int], scale: Any = None, eps: float | None = None
    ) -> Ints:
        rows = self._unit_rows(x.reshape(-1, math.prod(shape)), 2.0**-23 if eps is None else eps)
        return self._affine(rows.reshape(x.shape), scale, None)

    def _group_norm(
        self, x: Ints, groups: int, scale: Any = None, shift: Any = None, eps: float = 1e-5, *_: Any
    ) -> Ints:
        rows = self._unit_rows(self._centred(x.reshape(len(x) * groups, -1)), eps)
        return self._affine(rows.reshape(x.shape).swapaxes(1, -1), scale, shift).swapaxes(1, -1)

    def _batch_norm(self, x: Ints, scale: Any, shift: Any, *settings: Any) -> Ints:
        mean, variance, is_training, _, eps, _ = settings
        if is_training:
            raise NotRecurrent("its `batch_norm` keeps no statistics")
        normal = self._over_root(self._apply("sub", x.swapaxes(1, -1), mean), variance, eps)
        return self._affine(normal, scale, shift).swapaxes(1, -1)


def _with_axes_last(x: Ints, axes: Axes) -> Ints:
    """The named axes, or all of them, as one last axis."""
    named = [axes] if isinstance(axes, int) else list(axes or range(x.ndim))
    moved = np.moveaxis(x, named, range(-len(named), 0))
    return moved.reshape(*moved.shape[: x.ndim - len(named)], -1)


def _as_mix(expressions: Expressions, left: int, right: int, one: int) -> tuple[int, ...] | None:
    """`s`, `x` and `y`, if the terms are `s * (x - y)` and `y`, or `s * x` and `(1 - s) * y`."""

    def factors(term: int) -> list[tuple[int, ...]]:
        name, pair, *_ = expressions[term]
        return [(pair[0], pair[1]), (pair[1], pair[0])] if name == "mul" else []

    for share, x in factors(left):
        if expressions[share].name == "sigmoid":
            if expressions[x].name == "sub" and expressions[x].arguments[1] == right:
                return share, expressions[x].arguments[0], right
            for rest, y in factors(right):
                if expressions[rest][:2] == ("sub", (one, share)):
                    return share, x, y
    return None


def _as_log_recurrence(expressions: Expressions, terms: Ints) -> tuple[Ints, Ints, Ints] | None:
    """`v`, `s` and `a`, if the terms are `v - s`, and each `s` is the one before plus `a`."""

    def halves(name: str, wholes: Ints) -> Ints | None:
        found = [expressions[whole] for whole in wholes.ravel().tolist()]
        if any(expression.name != name for expression in found):
            return None
        pairs = np.array([expression.arguments for expression in found], np.int64)
        return pairs.reshape(-1, 2).T.reshape(2, *wholes.shape)

    differences = halves("sub", terms)
    additions = None if differences is None else halves("add", differences[1][1:])
    if differences is None or additions is None or (additions[0] != differences[1][:-1]).any():
        return None
    return differences[0], differences[1], additions[1]
