"""A network's step and output on boxes of hidden states.

This is interval bound propagation, open to autograd. It only steers training, so it does not
allow for rounding, and no proof rests on it.
"""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from rnn2fsa.networks.recurrent.torch_cells import ACTIVATIONS, TorchCells
from rnn2fsa.networks.recurrent.weights import Layer
from rnn2fsa.networks.traced.graph import INPUTS, STATE, Graph, Operand, Operation
from rnn2fsa.networks.traced.torch_graph import FUNCTIONS, TorchGraph, Values, gather

_WIDEST = 100.0  # past a division by a small number, a box could overflow


class Box(NamedTuple):
    middle: Tensor
    radius: Tensor

    def take(self, which: Tensor) -> "Box":
        return Box(*(half.index_select(0, which) for half in self))

    def split(self, sizes: int | list[int]) -> list["Box"]:
        halves = (torch.split(half, sizes, dim=1) for half in self)
        return [Box(*pair) for pair in zip(*halves, strict=True)]

    def plus(self, other: "Box") -> "Box":
        return Box(self.middle + other.middle, self.radius + other.radius)

    def times(self, other: "Box") -> "Box":
        radius = self.radius * (other.middle.abs() + other.radius)
        return Box(self.middle * other.middle, radius + self.middle.abs() * other.radius)

    def through(self, weight: Tensor, bias: Tensor | None = None) -> "Box":
        return Box(linear(self.middle, weight, bias), linear(self.radius, weight.abs()))

    def activated(self, name: str) -> "Box":
        low, high = map(ACTIVATIONS[name], (self.middle - self.radius, self.middle + self.radius))
        return Box((high + low) / 2, (high - low) / 2)


class BoxStepper(Protocol):
    def start(self) -> Tensor: ...

    def step(self, states: Box, rows: Tensor) -> tuple[Box, Tensor]:
        """The next boxes, and a penalty on gates that keep over half of a unit's old value.

        A saturated gate that keeps the old value never forgets, and its box's width has no slope.
        """

    def read(self, states: Box) -> Box: ...


class BoxStack:
    def __init__(self, cells: TorchCells) -> None:
        self._cells, self._weights = cells, cells.weights

    def start(self) -> Tensor:
        return self._cells.start()

    def step(self, states: Box, rows: Tensor) -> tuple[Box, Tensor]:
        layers, embedding, tensor = (
            self._weights.layers,
            self._weights.embedding,
            self._cells.tensor,
        )
        outputs: list[Box] = []
        inputs, latching = None, states.middle.new_zeros(())
        for layer, state in zip(layers, states.split([each.width for each in layers]), strict=True):
            weight, bias = tensor(layer.input_weight), tensor(layer.input_bias)
            if inputs is None:
                point = weight.T[rows] if embedding is None else tensor(embedding)[rows] @ weight.T
                fed = Box(point + bias, torch.zeros_like(point))
            else:
                fed = inputs.through(weight, bias)
            hidden, cell = state.split([layer.size, layer.width - layer.size])
            back = hidden.through(tensor(layer.hidden_weight), tensor(layer.hidden_bias))
            if layer.gates > 1:
                keeping = (fed.middle + back.middle)[:, layer.units : 2 * layer.units]
                latching = latching + keeping.relu().square().mean()
            parts = _cell(self._cells, layer, fed, back, hidden, cell)
            inputs = parts[0]
            outputs += parts
        return Box(*(torch.cat(half, dim=1) for half in zip(*outputs, strict=True))), latching

    def read(self, states: Box) -> Box:
        ended = _fed(self, states, self._weights.end_rows)
        values = Box(*(half[:, self._weights.head_columns] for half in ended))
        for dense in self._weights.head:
            weight, bias = map(self._cells.tensor, (dense.weight, dense.bias))
            values = values.through(weight, bias).activated(dense.activation)
        return values


class BoxGraph:
    def __init__(self, cells: TorchGraph, end_rows: tuple[int, ...]) -> None:
        self._cells, self._graph, self._end_rows = cells, cells.graph, end_rows

    def start(self) -> Tensor:
        return self._cells.start()

    def step(self, states: Box, rows: Tensor) -> tuple[Box, Tensor]:
        return self._result(self._graph.following, self._cells.inputs(rows), states)

    def read(self, states: Box) -> Box:
        ended = _fed(self, states, self._end_rows)
        return self._result(self._graph.scores, self._cells.constants, ended)[0]

    def _result(self, result: Operand, points: Values, states: Box) -> tuple[Box, Tensor]:
        middles = points | {STATE: states.middle}
        radii = {number: torch.zeros_like(point) for number, point in points.items()}
        radii[STATE] = states.radius
        latching = states.middle.new_zeros(())
        for number, operation in self._graph.needed_for(result):
            if number not in middles:
                boxes = [Box(gather(x, middles), gather(x, radii)) for x in operation.operands]
                middles[number], radius = _applied(operation.name, *boxes)
                radii[number] = radius.clamp(max=_WIDEST)
                for kept in _shares_kept(self._graph, operation, boxes):
                    if kept.numel():
                        latching = latching + kept.logit(1e-6).relu().square().mean()
        halves = (gather(result, half).expand(len(states.middle), -1) for half in (middles, radii))
        return Box(*halves), latching


def _fed(cells: BoxStepper, states: Box, rows: tuple[int, ...]) -> Box:
    for row in rows:
        states, _ = cells.step(states, states.middle.new_full((len(states.middle),), row).long())
    return states


def _shares_kept(graph: Graph, operation: Operation, boxes: list[Box]) -> Iterator[Tensor]:
    """The values of the gates that keep a part of the old state, if the operation has any."""
    sources = [operand.values for operand in operation.operands]
    if operation.name == "mix":
        yield boxes[0].middle[:, sources[1] == STATE]
        yield 1 - boxes[0].middle[:, sources[2] == STATE]
    elif operation.name == "mul":
        gates = [n for n, gate in enumerate(graph.operations, INPUTS) if gate.name == "sigmoid"]
        for gate, old in ((0, 1), (1, 0)):
            yield boxes[gate].middle[:, np.isin(sources[gate], gates) & (sources[old] == STATE)]


def _applied(name: str, x: Box, *others: Box) -> Box:
    middle = FUNCTIONS[name](x.middle, *(box.middle for box in others))
    match name, others:
        case "add" | "sub", [y]:
            return Box(middle, x.radius + y.radius)
        case "mul", [y]:
            return x.times(y)
        case "div", [y]:
            return Box(middle, (x.radius + middle.abs() * y.radius) / y.middle.abs())
        case "linear", [y, _]:
            return Box(middle, linear(y.radius, x.middle[0].abs()))
        case "dot", [y, bias]:
            return Box(middle, x.times(y).radius.sum(dim=2) + bias.radius)
        case "mix", [y, z]:
            spread = (y.middle - z.middle).abs() + y.radius + z.radius
            return Box(middle, torch.lerp(z.radius, y.radius, x.middle) + x.radius * spread)
        case "where", [y, z]:
            return Box(middle, FUNCTIONS[name](x.middle, y.radius, z.radius))
        case "greater" | "equal", _:
            return Box(middle, torch.zeros_like(middle))
        case "square", _:
            return x.times(x)
        case "sin", _:
            return Box(middle, x.radius)
        case "log" | "sqrt", _:  # the box may reach outside their domain, so take the slope
            return Box(middle, x.radius / (x.middle if name == "log" else 2 * middle).clamp(1e-6))
    boxes = (x, *others)  # the rest are monotone
    low, high = (FUNCTIONS[name](*(b.middle + side * b.radius for b in boxes)) for side in (-1, 1))
    return Box((high + low) / 2, (high - low) / 2)


def _cell(
    cells: TorchCells, layer: Layer, fed: Box, back: Box, hidden: Box, cell: Box
) -> list[Box]:
    """The new output and, for an LSTM, the new cell."""
    if layer.cell == "gru":
        (fed, fed_new), (back, back_new) = (box.split(2 * layer.units) for box in (fed, back))
        reset, keep = fed.plus(back).activated("sigmoid").split(layer.units)
        new = fed_new.plus(reset.times(back_new)).activated("tanh")
        gap = hidden.middle - new.middle
        radius = torch.lerp(new.radius, hidden.radius, keep.middle)
        radius = radius + keep.radius * (gap.abs() + hidden.radius + new.radius)
        return [Box(new.middle + keep.middle * gap, radius)]
    if layer.cell != "lstm":
        return [fed.plus(back).activated(layer.cell)]
    total = fed.plus(back)
    enter, keep, _, show = total.activated("sigmoid").split(layer.units)
    cell = keep.times(cell).plus(enter.times(total.split(layer.units)[2].activated("tanh")))
    hidden = show.times(cell.activated("tanh"))
    if layer.projection is not None:
        hidden = hidden.through(cells.tensor(layer.projection))
    return [hidden, cell]
