"""A loss that makes a step shrink boxes, so that a proof with few regions exists.

This is interval bound propagation, open to autograd. It only steers training, so it does not
allow for rounding, and no proof rests on it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from rnn2fsa.networks.recurrent.torch_cells import ACTIVATIONS, TorchCells
from rnn2fsa.networks.recurrent.weights import Layer
from rnn2fsa.networks.traced.graph import INPUTS, STATE, Graph, Operation
from rnn2fsa.networks.traced.torch_graph import FUNCTIONS, TorchGraph, gather

_RADIUS = 0.2
_WORST_UNIT = 0.2
_LATCHES = 1.0
_WIDEST = 100.0  # past a division by a small number, a box could overflow


class _Box(NamedTuple):
    middle: Tensor
    radius: Tensor

    def split(self, sizes: int | list[int]) -> list["_Box"]:
        halves = (torch.split(half, sizes, dim=1) for half in self)
        return [_Box(*pair) for pair in zip(*halves, strict=True)]

    def plus(self, other: "_Box") -> "_Box":
        return _Box(self.middle + other.middle, self.radius + other.radius)

    def times(self, other: "_Box") -> "_Box":
        radius = self.radius * (other.middle.abs() + other.radius)
        return _Box(self.middle * other.middle, radius + self.middle.abs() * other.radius)

    def through(self, weight: Tensor, bias: Tensor | None = None) -> "_Box":
        return _Box(linear(self.middle, weight, bias), linear(self.radius, weight.abs()))

    def activated(self, name: str) -> "_Box":
        low, high = map(ACTIVATIONS[name], (self.middle - self.radius, self.middle + self.radius))
        return _Box((high + low) / 2, (high - low) / 2)


def expansion_loss(cells: TorchCells, states: Tensor, rows: Tensor) -> Tensor:
    """It grows with the width of each unit, one step on from a box around each state."""
    layers, embedding = cells.weights.layers, cells.weights.embedding
    boxes = _Box(states, torch.full_like(states, _RADIUS)).split([layer.width for layer in layers])
    outputs: list[_Box] = []
    inputs, latching = None, states.new_zeros(())
    for layer, state in zip(layers, boxes, strict=True):
        weight, bias = cells.tensor(layer.input_weight), cells.tensor(layer.input_bias)
        if inputs is None:
            point = (
                weight.T[rows] if embedding is None else cells.tensor(embedding)[rows] @ weight.T
            )
            fed = _Box(point + bias, torch.zeros_like(point))
        else:
            fed = inputs.through(weight, bias)
        hidden, cell = state.split([layer.size, layer.width - layer.size])
        back = hidden.through(cells.tensor(layer.hidden_weight), cells.tensor(layer.hidden_bias))
        if layer.gates > 1:
            # A saturated gate that keeps the old value never forgets, and its width has no slope.
            keeping = (fed.middle + back.middle)[:, layer.units : 2 * layer.units]
            latching = latching + keeping.relu().square().mean()
        parts = _cell(cells, layer, fed, back, hidden, cell)
        inputs = parts[0]
        outputs += parts
    return _loss(torch.cat([box.radius for box in outputs], dim=1), latching)


def graph_expansion_loss(cells: TorchGraph, states: Tensor, rows: Tensor) -> Tensor:
    """The same, for a traced network."""
    graph, points = cells.graph, cells.inputs(rows)
    middles = points | {STATE: states}
    radii = {number: torch.zeros_like(point) for number, point in points.items()}
    radii[STATE] = torch.full_like(states, _RADIUS)
    latching = states.new_zeros(())
    for number, operation in graph.needed_for(graph.following):
        if number not in middles:
            boxes = [_Box(gather(x, middles), gather(x, radii)) for x in operation.operands]
            middles[number], radius = _applied(operation.name, *boxes)
            radii[number] = radius.clamp(max=_WIDEST)
            for kept in _shares_kept(graph, operation, boxes):
                if kept.numel():
                    latching = latching + kept.logit(1e-6).relu().square().mean()
    return _loss(gather(graph.following, radii), latching)


def _shares_kept(graph: Graph, operation: Operation, boxes: list[_Box]) -> Iterator[Tensor]:
    """The values of the gates that keep a part of the old state, if the operation has any."""
    sources = [operand.values for operand in operation.operands]
    if operation.name == "mix":
        yield boxes[0].middle[:, sources[1] == STATE]
        yield 1 - boxes[0].middle[:, sources[2] == STATE]
    elif operation.name == "mul":
        gates = [n for n, gate in enumerate(graph.operations, INPUTS) if gate.name == "sigmoid"]
        for gate, old in ((0, 1), (1, 0)):
            yield boxes[gate].middle[:, np.isin(sources[gate], gates) & (sources[old] == STATE)]


def _applied(name: str, x: _Box, *others: _Box) -> _Box:
    middle = FUNCTIONS[name](x.middle, *(box.middle for box in others))
    match name, others:
        case "add" | "sub", [y]:
            return _Box(middle, x.radius + y.radius)
        case "mul", [y]:
            return x.times(y)
        case "div", [y]:
            return _Box(middle, (x.radius + middle.abs() * y.radius) / y.middle.abs())
        case "linear", [y, _]:
            return _Box(middle, linear(y.radius, x.middle[0].abs()))
        case "dot", [y, bias]:
            return _Box(middle, x.times(y).radius.sum(dim=2) + bias.radius)
        case "mix", [y, z]:
            spread = (y.middle - z.middle).abs() + y.radius + z.radius
            return _Box(middle, torch.lerp(z.radius, y.radius, x.middle) + x.radius * spread)
        case "where", [y, z]:
            return _Box(middle, FUNCTIONS[name](x.middle, y.radius, z.radius))
        case "greater" | "equal", _:
            return _Box(middle, torch.zeros_like(middle))
        case "square", _:
            return x.times(x)
        case "sin", _:
            return _Box(middle, x.radius)
        case "log" | "sqrt", _:  # the box may reach outside their domain, so take the slope
            return _Box(middle, x.radius / (x.middle if name == "log" else 2 * middle).clamp(1e-6))
    boxes = (x, *others)  # the rest are monotone
    low, high = (FUNCTIONS[name](*(b.middle + side * b.radius for b in boxes)) for side in (-1, 1))
    return _Box((high + low) / 2, (high - low) / 2)


def _loss(radii: Tensor, latching: Tensor) -> Tensor:
    factors = radii / _RADIUS
    typical, worst = (x.square().log1p().mean() for x in (factors, factors.norm(6, dim=1)))
    return typical + _WORST_UNIT * worst + _LATCHES * latching


def _cell(
    cells: TorchCells, layer: Layer, fed: _Box, back: _Box, hidden: _Box, cell: _Box
) -> list[_Box]:
    """The new output and, for an LSTM, the new cell."""
    if layer.cell == "gru":
        (fed, fed_new), (back, back_new) = (box.split(2 * layer.units) for box in (fed, back))
        reset, keep = fed.plus(back).activated("sigmoid").split(layer.units)
        new = fed_new.plus(reset.times(back_new)).activated("tanh")
        gap = hidden.middle - new.middle
        radius = torch.lerp(new.radius, hidden.radius, keep.middle)
        radius = radius + keep.radius * (gap.abs() + hidden.radius + new.radius)
        return [_Box(new.middle + keep.middle * gap, radius)]
    if layer.cell != "lstm":
        return [fed.plus(back).activated(layer.cell)]
    total = fed.plus(back)
    enter, keep, _, show = total.activated("sigmoid").split(layer.units)
    cell = keep.times(cell).plus(enter.times(total.split(layer.units)[2].activated("tanh")))
    hidden = show.times(cell.activated("tanh"))
    if layer.projection is not None:
        hidden = hidden.through(cells.tensor(layer.projection))
    return [hidden, cell]
