"""A graph's step in torch's own operations, open to autograd."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rnn2fsa.arrays import Ints
from rnn2fsa.networks.traced.graph import STATE, SYMBOL, WEIGHTS, Graph, Operand, Operation

Values = dict[int, Tensor]

FUNCTIONS: dict[str, Callable[..., Tensor]] = {
    "add": torch.add,
    "sub": torch.sub,
    "mul": torch.mul,
    "div": torch.div,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "greater": lambda x, y: (x > y).float(),
    "equal": lambda x, y: (x == y).float(),
    "exp": torch.exp,
    "log": torch.log,
    "sqrt": torch.sqrt,
    "square": torch.square,
    "tanh": torch.tanh,
    "sigmoid": torch.sigmoid,
    "softplus": functional.softplus,
    "erf": torch.erf,
    "sin": torch.sin,
    "where": lambda test, x, y: torch.where(test > 0.5, x, y),
    "mix": lambda share, x, y: torch.lerp(y, x, share),
    "linear": lambda matrix, x, bias: functional.linear(x, matrix[0], bias[0]),
    "dot": lambda x, y, bias: (x * y).sum(dim=2) + bias,
    "lookup": lambda table, rows: torch.take_along_dim(table, rows.long()[..., None], 2)[..., 0],
}


class TorchGraph:
    """It holds what `weights` give for each of `rows` input rows, so new weights need a new one.

    A value has a row for each word, or one row for all.
    """

    def __init__(
        self,
        graph: Graph,
        rows: int,
        weights: Tensor | None = None,
        start_rows: tuple[int, ...] = (),
        end_rows: tuple[int, ...] = (),
    ) -> None:
        self.graph, self._start_rows, self._end_rows = graph, start_rows, end_rows
        weights = torch.tensor(graph.weights) if weights is None else weights
        values = {WEIGHTS: weights[None], SYMBOL: torch.arange(rows).to(weights)[:, None]}
        for result in (graph.initial, graph.following, graph.scores):
            values = graph.evaluate(result, values, apply, up_to=SYMBOL)
        self.constants = {n: v for n, v in values.items() if graph.stages[n] == WEIGHTS}
        self.tables = {
            n: v.expand(rows, -1) for n, v in values.items() if graph.stages[n] == SYMBOL
        }

    def initial(self) -> Tensor:
        return gather(self.graph.initial, self.constants)

    def start(self) -> Tensor:
        """(1, width): the state before a word's first symbol."""
        return self._feed(self.initial(), self._start_rows)

    def inputs(self, rows: Tensor) -> Values:
        """All that a step knows before it looks at the state."""
        return self.constants | {number: table[rows] for number, table in self.tables.items()}

    def step(self, states: Tensor, rows: Tensor) -> Tensor:
        """(n, width) and input rows (n,) give (n, width)."""
        return self._result(self.graph.following, self.inputs(rows), states)

    def read(self, states: Tensor) -> Tensor:
        return self._result(self.graph.scores, self.constants, self._feed(states, self._end_rows))

    def _feed(self, states: Tensor, rows: tuple[int, ...]) -> Tensor:
        for row in rows:
            states = self.step(states, torch.tensor([row]))
        return states

    def _result(self, result: Operand, known: Values, states: Tensor) -> Tensor:
        values = self.graph.evaluate(result, known | {STATE: states}, apply)
        return gather(result, values).expand(len(states), -1)


def apply(operation: Operation, values: Values) -> Tensor:
    return FUNCTIONS[operation.name](*(gather(operand, values) for operand in operation.operands))


def gather(operand: Operand, values: Values) -> Tensor:
    """(words or 1, *operand.shape)"""
    parts = [
        _columns(values[value], run or columns)
        for (value, columns), run in zip(operand.parts, operand.runs, strict=True)
    ]
    if len(parts) > 1:
        (count,) = np.broadcast_shapes(*(len(part) for part in parts))
        parts = [_columns(torch.cat([part.expand(count, -1) for part in parts], 1), operand.order)]
    return parts[0] if len(operand.shape) == 1 else torch.unflatten(parts[0], 1, operand.shape)


def _columns(value: Tensor, columns: Ints | slice) -> Tensor:
    if isinstance(columns, slice):
        return value if columns == slice(0, value.shape[1]) else value[:, columns]
    return value.index_select(1, torch.as_tensor(columns))
