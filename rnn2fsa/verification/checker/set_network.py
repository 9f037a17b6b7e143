"""A network's step and output on sets of states. The checker's verdict rests on this file."""

from dataclasses import replace

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights
from rnn2fsa.verification.checker.enclosure import (
    MAX_TERMS,
    MAX_WEIGHT,
    Enclosure,
    activate,
    add,
    linear,
    mix,
    multiply,
    side_by_side,
    summing_error,
)

# An LSTM's cell moves outward by at most 1 a step, which float32 rounds away at this size.
# So this is the infinity that a box can reach.
CELL_LIMIT = 2.0**25
# A smaller lead could become a tie in the softmax or sigmoid that the user's code applies.
LEAST_LEAD = 1e-5


def arrays_of(weights: Weights) -> list[Floats | None]:
    arrays = [weights.embedding]
    for layer in weights.layers:
        arrays += [layer.input_weight, layer.hidden_weight, layer.input_bias, layer.hidden_bias]
        arrays += [layer.start, layer.projection]
    return arrays + [array for dense in weights.head for array in (dense.weight, dense.bias)]


def stack_obstacle(weights: Weights) -> str | None:
    """Why the allowance for rounding does not cover these weights, if it does not."""
    arrays = [array for array in arrays_of(weights) if array is not None]
    if not all(abs(array).max(initial=0) <= MAX_WEIGHT for array in arrays):
        return f"a weight is not a number, or is beyond {MAX_WEIGHT:g}"
    inputs = 0 if weights.embedding is None else weights.embedding.shape[1]
    if max(weights.width, inputs, *(len(dense.weight) for dense in weights.head)) > MAX_TERMS // 4:
        return f"the network is over {MAX_TERMS // 4:,} units wide"
    return None


class SetNetwork:
    def __init__(self, weights: Weights) -> None:
        self.weights, self.width = weights, weights.width
        self.rows = np.array(weights.symbol_rows)

    def start(self) -> Enclosure:
        """The one set that holds the state before a word's first symbol."""
        point = self.weights.start.astype(np.float64)[None]
        return self._feed(Enclosure.box(point, point), self.weights.start_rows)

    def step(self, states: Enclosure, symbols: Ints) -> Enclosure:
        return self._step(states, self.rows[symbols])

    def margins(self, states: Enclosure, wanted: int) -> Floats:
        """For each set, a lower bound on the lead of the wanted class over every other."""
        values = self._feed(states, self.weights.end_rows)[self.weights.head_columns]
        head = list(self.weights.head)
        if not head or head[-1].activation != "linear":
            classes = len(head[-1].weight) if head else values.low.shape[1]
            head.append(Dense(np.eye(classes), np.zeros(classes)))
        for dense in head[:-1]:
            values = activate(
                dense.activation, _dense(values, dense.weight, dense.bias).tightened()
            )
        weight, bias = head[-1].weight.astype(np.float64), head[-1].bias.astype(np.float64)
        slack = summing_error(values, weight, bias, weight.shape[1] + 1)
        leads = linear(
            values, weight[wanted] - weight, bias[wanted] - bias, slack + slack[:, [wanted]]
        )
        return np.asarray(
            np.delete(leads.tightened().low, wanted, axis=1).min(axis=1, initial=np.inf)
        )

    def _feed(self, states: Enclosure, rows: tuple[int, ...]) -> Enclosure:
        for row in rows:
            states = self._step(states, np.full(len(states.low), row))
        return states

    def _step(self, states: Enclosure, rows: Ints) -> Enclosure:
        parts: list[Enclosure] = []
        first, (inputs, first_weight) = 0, self._embed(rows)
        for depth, layer in enumerate(self.weights.layers):
            state = states[first : first + layer.width]
            first += layer.width
            weight = layer.input_weight if depth else first_weight
            one_hot = not depth and self.weights.embedding is None
            # The two products may be summed together, in any order. Adding zero is exact.
            terms = (1 if one_hot else weight.shape[1]) + layer.size + 2
            fed = _dense(inputs, weight, layer.input_bias, terms)
            back = _dense(state[: layer.size], layer.hidden_weight, layer.hidden_bias, terms)
            inputs, *cell = _cell(layer, fed, back, state)
            if inputs.ball and depth + 1 < len(self.weights.layers):
                inputs = inputs.with_error_as_noise()
            parts += [inputs, *cell]
        return side_by_side(parts)

    def _embed(self, rows: Ints) -> tuple[Enclosure, Floats]:
        """The first layer's input and weight. One-hot input keeps only the columns in use."""
        weight, embedding = self.weights.layers[0].input_weight, self.weights.embedding
        if embedding is None:
            used, places = np.unique(rows, return_inverse=True)
            points, weight = np.eye(len(used))[places], weight[:, used]
        else:
            points = embedding[rows].astype(np.float64)
        return Enclosure.box(points, points), weight


def _cell(layer: Layer, fed: Enclosure, back: Enclosure, state: Enclosure) -> list[Enclosure]:
    """The new output and, for an LSTM, the new cell."""
    n = layer.units
    if layer.cell == "gru":
        gates = activate("sigmoid", add(fed[: 2 * n], back[: 2 * n]).tightened())
        recalled = multiply(gates[:n], back[2 * n :].tightened())
        new = activate("tanh", add(fed[2 * n :], recalled).tightened())
        return [mix(gates[n:], state, new).tightened()]
    total = add(fed, back).tightened()
    if layer.cell != "lstm":
        return [activate(layer.cell, total)]
    gates, old = activate("sigmoid", total[: 2 * n]), state[layer.size :]
    entered = multiply(gates[:n], activate("tanh", total[2 * n : 3 * n]))
    cell = add(multiply(gates[n:], old), entered).tightened()
    limit = np.where(old.magnitude <= CELL_LIMIT, CELL_LIMIT, np.inf)
    cell = replace(cell, low=np.maximum(cell.low, -limit), high=np.minimum(cell.high, limit))
    hidden = multiply(activate("sigmoid", total[3 * n :]), activate("tanh", cell)).tightened()
    if layer.projection is not None:
        hidden = _dense(hidden, layer.projection, np.zeros(layer.size)).tightened()
    return [hidden, cell]


def _dense(x: Enclosure, weight: Floats, bias: Floats, terms: int | None = None) -> Enclosure:
    weight, bias = weight.astype(np.float64), bias.astype(np.float64)
    return linear(x, weight, bias, summing_error(x, weight, bias, terms or weight.shape[1] + 1))
