"""A graph's step and output on sets of states. The checker's verdict rests on this file."""

from dataclasses import replace

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.networks.traced.graph import STATE, SYMBOL, WEIGHTS, Graph, Operand, Operation
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.verification.checker.enclosure import (
    MAX_TERMS,
    MAX_VALUE,
    Enclosure,
    linear,
    multiply,
    side_by_side,
    summing_error,
)
from rnn2fsa.verification.checker.operations import ENTRYWISE, sums

MAX_WEIGHTS = 2_000_000

Values = dict[int, Enclosure]


def graph_obstacle(graph: Graph) -> str | None:
    """Why the allowance for rounding does not cover this graph, if it does not."""
    if not graph.rounds_alike:
        return "its `forward` scans in log space, where rounding grows with a word's length"
    if len(graph.weights) > MAX_WEIGHTS or _most_terms(graph) > MAX_TERMS:
        return f"it has over {MAX_WEIGHTS:,} weights, or a sum of over {MAX_TERMS // 2:,} terms"
    return None


class SetGraph:
    def __init__(self, network: TracedNetwork) -> None:
        self.network, self.graph, self.width = network, network.graph, network.width
        self._terms = _most_terms(self.graph)
        rows = np.arange(max(network.symbol_rows + network.start_rows + network.end_rows) + 1)
        values = {WEIGHTS: _points(self.graph.weights[None]), SYMBOL: _points(rows[:, None])}
        for result in (self.graph.initial, self.graph.following, self.graph.scores):
            values = self._evaluate(result, values, SYMBOL)
        self._constants = {n: x for n, x in values.items() if self.graph.stages[n] == WEIGHTS}
        self._tables = {n: x for n, x in values.items() if self.graph.stages[n] == SYMBOL}

    def start(self) -> Enclosure:
        """The one set that holds the state before a word's first symbol."""
        initial = _gather(self.graph.initial, self._constants, 1)
        return self._feed(initial, self.network.start_rows)

    def step(self, states: Enclosure, symbols: Ints) -> Enclosure:
        return self._step(states, np.array(self.network.symbol_rows)[symbols])

    def scores(self, states: Enclosure) -> Enclosure:
        states = self._feed(states, self.network.end_rows)
        values = self._evaluate(self.graph.scores, self._constants | {STATE: states})
        return _gather(self.graph.scores, values, len(states.low))

    def margins(self, states: Enclosure, wanted: int) -> Floats:
        """For each set, a lower bound on the lead of the wanted class over every other."""
        scores = self.scores(states)
        each = np.eye(scores.low.shape[1])
        differences = np.delete(each[wanted] - each, wanted, axis=0)
        none = np.zeros(len(differences))
        leads = linear(scores, differences, none, none).tightened()
        return np.asarray(leads.low.min(axis=1, initial=np.inf))

    def _feed(self, states: Enclosure, rows: tuple[int, ...]) -> Enclosure:
        for row in rows:
            states = self._step(states, np.full(len(states.low), row))
        return states

    def _step(self, states: Enclosure, rows: Ints) -> Enclosure:
        fed = {number: _sets(table, rows) for number, table in self._tables.items()}
        values = self._evaluate(self.graph.following, self._constants | fed | {STATE: states})
        return _gather(self.graph.following, values, len(rows))

    def _evaluate(self, result: Operand, values: Values, up_to: int = STATE) -> Values:
        with np.errstate(all="ignore"):
            return self.graph.evaluate(result, values, self._apply, up_to)

    def _apply(self, operation: Operation, values: Values) -> Enclosure:
        """A result that might overflow becomes NaN, and so does all that follows from it."""
        operands = operation.operands
        count = max(len(values[n].low) for n in operation.sources)
        if operation.name == "linear":
            matrix, bias = (_gather(operands[place], values, 1) for place in (0, 2))
            result = _linear(matrix, _gather(operands[1], values, count), bias, self._terms)
        elif operation.name == "lookup":
            result = _lookup(_gather(operands[0], values, 1), _gather(operands[1], values, count))
        elif operation.name == "dot":
            x, y, bias = (_gather(operand, values, count) for operand in operands)
            result = sums(multiply(x, y), operation.size, bias, self._terms)
        else:
            result = ENTRYWISE[operation.name](*(_gather(x, values, count) for x in operands))
        result = result.tightened()
        spoilt = np.where(result.magnitude <= MAX_VALUE, 0, np.nan)
        return replace(result, low=result.low + spoilt, high=result.high + spoilt)


def _most_terms(graph: Graph) -> int:
    """A library may add two products up as one sum, as in an LSTM."""
    products = [x for x in graph.operations if x.name in ("linear", "dot")]
    return 2 * max((product.operands[0].shape[1] for product in products), default=0) + 2


def _linear(matrix: Enclosure, x: Enclosure, bias: Enclosure, terms: int) -> Enclosure:
    """Weights that are computed from others are only known to lie in a box."""
    shape = bias.low.size, -1
    weight, radius, size = (
        a.reshape(shape) for a in (matrix.middle, matrix.radius, matrix.magnitude)
    )
    allowance = summing_error(x, size, bias.magnitude[0], terms) + x.magnitude @ radius.T
    return linear(x, weight, bias.middle[0], allowance + bias.radius)


def _lookup(table: Enclosure, rows: Enclosure) -> Enclosure:
    width = rows.low.shape[1]
    count, nearest = table.low.size // width, np.rint(rows.middle)
    is_known = (rows.radius < 0.25) & (nearest >= 0) & (nearest < count)
    places = np.arange(width) * count + np.where(is_known, nearest, 0).astype(np.int64)
    low, high = (np.where(is_known, end[0, places], np.nan) for end in (table.low, table.high))
    return Enclosure.box(low, high)


def _points(values: Floats | Ints) -> Enclosure:
    points = np.where(np.isfinite(values), values, np.nan).astype(np.float64)
    return Enclosure.box(points, points)


def _sets(x: Enclosure, which: Ints) -> Enclosure:
    arrays = x.low, x.high, x.centre, x.error, x.generators, x.reach
    low, high, centre, error, generators, reach = (array[which] for array in arrays)
    return Enclosure(low, high, centre, error, generators, reach, x.ball)


def _gather(operand: Operand, values: Values, count: int) -> Enclosure:
    """Its entries in a row, for each of `count` sets. A value with one set stands for them all."""
    parts = [values[value][columns] for value, columns in operand.parts]
    parts = [x if len(x.low) == count else _sets(x, np.zeros(count, np.int64)) for x in parts]
    return parts[0] if len(parts) == 1 else side_by_side(parts)[operand.order]
