"""Lay a network's weights out for the compiled kernel."""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.networks.recurrent import kernel
from rnn2fsa.networks.recurrent.kernel import PANEL
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights

_ROWS_AT_ONCE = 512
_KINDS = {
    "linear": kernel.LINEAR,
    "tanh": kernel.TANH,
    "relu": kernel.RELU,
    "sigmoid": kernel.SIGMOID,
    "gru": kernel.GRU,
    "lstm": kernel.LSTM,
}


class Program:
    """Layers for the kernel to run in turn."""

    def __init__(self) -> None:
        self._floats: list[Floats] = []
        self._layers: list[Ints] = []
        self._parts: list[tuple[int, int, int]] = []
        self._columns = 0  # of a work row, taken so far

    @classmethod
    def of_layers(cls, weights: Weights) -> "Program":
        """Its symbols are the alphabet's, then `end_rows`, then `start_rows`."""
        program, place, source = cls(), 0, -1
        rows = [*weights.symbol_rows, *weights.end_rows, *weights.start_rows]
        for layer in weights.layers:
            fields = program._add_layer(layer.cell, layer.units, layer.gates, layer.size, source)
            weight, bias = _gated(layer, layer.input_weight), _gated(layer, layer.input_bias)
            if source >= 0:
                fields[kernel.INPUTS] = weight.shape[1]
                fields[kernel.FEED] = program._add_matrix(weight, bias)
            elif weights.embedding is None:
                fields[kernel.FEED] = program._add_floats(weight.T[rows] + bias)
            else:
                table, exact = np.empty((len(rows), len(bias)), np.float32), weight.T.astype(float)
                for first in range(0, len(rows), _ROWS_AT_ONCE):
                    part = slice(first, first + _ROWS_AT_ONCE)
                    table[part] = weights.embedding[rows[part]] @ exact + bias
                fields[kernel.FEED] = program._add_floats(table)
            fields[kernel.BACK] = program._add_matrix(
                _gated(layer, layer.hidden_weight), _gated(layer, layer.hidden_bias)
            )
            source = int(fields[kernel.HIDDEN])
            program._parts.append((place, source, layer.size))
            if layer.cell == "lstm":
                fields[kernel.CELL] = cell = program._reserve(layer.units)
                program._parts.append((place + layer.size, cell, layer.units))
            if layer.projection is not None:
                no_bias = np.zeros(layer.size)
                fields[kernel.PROJECTION] = program._add_matrix(layer.projection, no_bias)
            place += layer.width
        return program._finished()

    @classmethod
    def of_head(cls, head: tuple[Dense, ...], columns: slice) -> "Program":
        program, width = cls(), columns.stop - columns.start
        source = program._reserve(width)
        program._parts.append((columns.start, source, width))
        for dense in head:
            outputs, inputs = dense.weight.shape
            fields = program._add_layer(dense.activation, outputs, 1, outputs, source)
            fields[kernel.INPUTS] = inputs
            fields[kernel.FEED] = program._add_matrix(dense.weight, dense.bias)
            source = int(fields[kernel.HIDDEN])
        return program._finished()

    def arguments(self) -> tuple[Floats, Ints, Ints, Floats, int]:
        """The kernel's first arguments, with a work area of the caller's own."""
        work = _aligned(kernel.ROWS * self._row).reshape(kernel.ROWS, -1)
        return *self._packed, work, self._columns

    def _finished(self) -> "Program":
        floats = _aligned(sum(map(len, self._floats)) + PANEL)
        np.concatenate(self._floats, out=floats[:-PANEL])
        self._floats.clear()
        self._packed = floats, np.array(self._layers), np.array(self._parts)
        widest = max(_padded(row[kernel.GATES] * row[kernel.UNITS]) for row in self._layers)
        self._row = self._columns + 3 * widest + PANEL
        return self

    def _add_layer(self, kind: str, units: int, gates: int, size: int, source: int) -> Ints:
        fields = np.full(kernel.FIELDS, -1, np.int64)
        fields[[kernel.KIND, kernel.UNITS, kernel.GATES]] = _KINDS[kind], units, gates
        fields[[kernel.SIZE, kernel.SOURCE, kernel.HIDDEN]] = size, source, self._reserve(size)
        self._layers.append(fields)
        return fields

    def _reserve(self, count: int) -> int:
        self._columns += _padded(count)
        return self._columns - _padded(count)

    def _add_matrix(self, weight: Floats, bias: Floats) -> int:
        lines = np.pad(np.column_stack([bias, weight]), ((0, -len(bias) % PANEL), (0, 0)))
        return self._add_floats(lines.reshape(-1, PANEL, lines.shape[1]).transpose(0, 2, 1))

    def _add_floats(self, values: Floats) -> int:
        offset = sum(map(len, self._floats))
        self._floats += [values.ravel(), np.zeros(-values.size % PANEL, np.float32)]
        return offset


def _gated(layer: Layer, values: Floats) -> Floats:
    """Halve an LSTM's sigmoid gates, which is exact, so that one pass of tanh serves all four."""
    if layer.cell != "lstm":
        return values
    enter, keep, new, show = np.split(values, 4)
    return np.concatenate([enter / 2, keep / 2, show / 2, new])


def _padded(count: int) -> int:
    return int(count + -count % PANEL)


def _aligned(count: int) -> Floats:
    """Zeros that begin on a cache line."""
    room = np.zeros(count + PANEL, np.float32)
    skip = -room.ctypes.data // room.itemsize % PANEL
    return room[skip : skip + count]
