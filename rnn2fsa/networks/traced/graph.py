"""One step of a recurrence, as a graph of operations on batches of vectors.

Running, bounding and tuning are readings of this graph. Each gives a meaning to these operations:

    add, sub, mul, div, maximum, minimum, greater, equal      of two numbers
    exp, log, sqrt, square, tanh, sigmoid, softplus, erf, sin  of one
    where(test, x, y)        x if test > 1/2, else y
    mix(share, x, y)         share * x + (1 - share) * y, where the share is a sigmoid's value
    linear(matrix, x, bias)  (n, k), (k,) and (n,) give (n,); only x depends on the word
    dot(x, y, bias)          (n, k), (n, k) and (n,) give (n,)
    lookup(table, row)       (n, k) and (n,) give (n,); the row depends on the symbol alone
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from rnn2fsa.arrays import Floats, Ints

Value = TypeVar("Value")

# The first three values. A later value's stage is the last of these that it depends on.
WEIGHTS, SYMBOL, STATE = range(3)
INPUTS = 3


@dataclass(frozen=True, eq=False)
class Operand:
    """An array whose entry `i` is column `columns[i]` of value number `values[i]`."""

    values: Ints
    columns: Ints

    @staticmethod
    def of(value: int, columns: Ints) -> "Operand":
        return Operand(np.full_like(columns, value), columns)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.columns.shape

    @cached_property
    def parts(self) -> list[tuple[int, Ints]]:
        """Each value that it draws on, with the columns."""
        return [(v, self.columns[self.values == v]) for v in np.unique(self.values).tolist()]

    @cached_property
    def runs(self) -> list[slice | None]:
        """Each part's columns as a slice, where they follow one another."""
        return [
            None if (np.diff(columns) != 1).any() else slice(columns[0], columns[-1] + 1)
            for _, columns in self.parts
        ]

    @cached_property
    def order(self) -> Ints:
        """Where each entry lies once the parts are put side by side."""
        return np.argsort(np.argsort(self.values, axis=None, kind="stable"))


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    operands: tuple[Operand, ...]

    @property
    def size(self) -> int:
        return self.operands[0].shape[0]

    @cached_property
    def sources(self) -> list[int]:
        """The values that it draws on."""
        return [value for operand in self.operands for value, _ in operand.parts]


@dataclass(frozen=True, eq=False, kw_only=True)
class Graph:
    """Operation `i` makes value `INPUTS + i`. The symbol is one column: its input row."""

    weights: Floats  # the module's parameters end to end, and then the numbers in its code
    parameters: dict[str, tuple[int, ...]]  # their names and shapes
    operations: tuple[Operation, ...]
    initial: Operand  # from the weights
    following: Operand  # the next state, from the state and the symbol
    scores: Operand  # from the state
    rounds_alike: bool = True  # false if a scan in log space was rewritten as the recurrence

    @property
    def width(self) -> int:
        return self.initial.shape[0]

    @property
    def parameter_count(self) -> int:
        return sum(math.prod(shape) for shape in self.parameters.values())

    def parameter_arrays(self) -> dict[str, Floats]:
        """As the module's state dict would hold them."""
        ends = np.cumsum([math.prod(shape) for shape in self.parameters.values()], dtype=np.int64)
        parts = zip(self.parameters.items(), np.split(self.weights, ends), strict=False)
        return {name: part.reshape(shape) for (name, shape), part in parts}

    @cached_property
    def stages(self) -> Ints:
        """For each value, `WEIGHTS`, `SYMBOL` or `STATE`."""
        stages = np.arange(INPUTS + len(self.operations))
        for number, operation in enumerate(self.operations, INPUTS):
            stages[number] = stages[operation.sources].max()
        return stages

    def needed_for(self, result: Operand) -> list[tuple[int, Operation]]:
        """The operations that lead to a result, in order, with the numbers of their values."""
        needed = {value for value, _ in result.parts}
        numbered = list(enumerate(self.operations, INPUTS))
        for number, operation in reversed(numbered):
            if number in needed:
                needed.update(operation.sources)
        return [pair for pair in numbered if pair[0] in needed]

    def evaluate(
        self,
        result: Operand,
        values: dict[int, Value],
        apply: Callable[[Operation, dict[int, Value]], Value],
        up_to: int = STATE,
    ) -> dict[int, Value]:
        """`values`, with all that `result` needs and they lack, as far as the stage `up_to`."""
        values = dict(values)
        for number, operation in self.needed_for(result):
            if number not in values and self.stages[number] <= up_to:
                values[number] = apply(operation, values)
        return values

    def followed_by(self, matrix: Floats, bias: Floats) -> "Graph":
        """The same recurrence, with one more linear layer on its scores."""
        places = len(self.weights) + np.arange(matrix.size + bias.size)
        operands = (
            Operand.of(WEIGHTS, places[: matrix.size].reshape(matrix.shape)),
            self.scores,
            Operand.of(WEIGHTS, places[matrix.size :]),
        )
        return replace(
            self,
            weights=np.concatenate([self.weights, matrix.ravel(), bias], dtype=np.float32),
            operations=(*self.operations, Operation("linear", operands)),
            scores=Operand.of(INPUTS + len(self.operations), np.arange(len(bias))),
        )
