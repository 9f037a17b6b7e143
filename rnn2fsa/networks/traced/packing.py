"""A graph laid out for the kernel. What depends on the symbol alone is worked out beforehand."""

from typing import Any

import numpy as np
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.networks.traced.graph import STATE, SYMBOL, Operand, Operation
from rnn2fsa.networks.traced.kernel import COPY, DOT, LINEAR, NAMES, PANEL, WORDS
from rnn2fsa.networks.traced.torch_graph import TorchGraph, gather

_ALIGNMENT = 16  # floats


class PackedGraph:
    """A program that leaves `result` in the first lines of its work space."""

    def __init__(self, known: TorchGraph, result: Operand) -> None:
        self._known, graph = known, known.graph
        stepped = [(n, o) for n, o in graph.needed_for(result) if graph.stages[n] == STATE]
        self._lines: dict[int, Ints] = {STATE: np.arange(graph.width)}
        self._count = max(graph.width, result.shape[0])
        operands = [result]
        for _, operation in stepped:
            operands += (
                operation.operands[1:2] if operation.name == "linear" else operation.operands
            )
        rows = len(known.tables[SYMBOL])
        self.table = self._placed(known.tables, operands, np.zeros((rows, 0), np.float32))
        self._first_constant = self._count
        self._constants = self._placed(known.constants, operands, np.zeros((1, 0), np.float32))[0]
        self._rows: list[Ints] = []
        self._places, self._matrices = [np.zeros(0, np.int64)], [np.zeros(0, np.float32)]
        for number, operation in stepped:
            self._lines[number] = self._emit(operation)
        self._move_to_front(result)
        self._program: tuple[Any, Any, Floats] = (  # unsigned, so that the kernel tests no sign
            np.concatenate(self._rows).astype(np.uint32),
            np.concatenate(self._places).astype(np.uint32),
            np.concatenate(self._matrices),
        )

    @property
    def products(self) -> int:
        """Roughly, counting every other operation as one."""
        return sum(len(part) for part in self._program)

    def arguments(self) -> tuple[Ints, Ints, Floats, Floats]:
        """With a work space of its own, so that threads can share the program."""
        spare = np.zeros(self._count * WORDS + _ALIGNMENT, np.float32)
        work = spare[-spare.ctypes.data // 4 % _ALIGNMENT :][: self._count * WORDS]
        lines = work.reshape(-1, WORDS)[self._first_constant :]
        lines[: len(self._constants)] = self._constants[:, None]
        return *self._program, work

    def _placed(
        self, values: dict[int, torch.Tensor], operands: list[Operand], none: Floats
    ) -> Floats:
        """Give a line to each column of the values that is used, and return those columns."""
        parts = [none]
        for number, value in values.items():
            if used := [c for operand in operands for v, c in operand.parts if v == number]:
                columns = np.unique(np.concatenate(used))
                self._lines[number] = np.zeros(columns[-1] + 1, np.int64)
                self._lines[number][columns] = self._new_lines(len(columns))
                parts.append(value.numpy()[:, columns])
        return np.ascontiguousarray(np.hstack(parts))

    def _new_lines(self, count: int) -> Ints:
        self._count += count
        return np.arange(self._count - count, self._count)

    def _offsets(self, operand: Operand) -> Ints:
        lines = np.concatenate([self._lines[value][columns] for value, columns in operand.parts])
        return WORDS * lines[operand.order].reshape(operand.shape)

    def _add_rows(self, code: int, lines: Ints, *operands: Ints | int) -> Ints:
        fields = [code, WORDS * lines, *operands, 0, 0][:5]
        self._rows.append(np.stack(np.broadcast_arrays(*fields), axis=1))
        return lines

    def _listed(self, offsets: Ints) -> int:
        """Where these come to lie in `places`."""
        self._places.append(offsets.ravel())
        return sum(map(len, self._places[:-1]))

    def _emit(self, operation: Operation) -> Ints:
        if operation.name == "linear":
            return self._emit_linear(*operation.operands)
        offsets = [self._offsets(operand) for operand in operation.operands]
        lines = self._new_lines(operation.size)
        if operation.name != "dot":
            return self._add_rows(NAMES.index(operation.name), lines, *offsets)
        pairs = np.stack(offsets[:2], axis=2)
        starts = self._listed(pairs) + pairs[0].size * np.arange(len(pairs))
        return self._add_rows(DOT, lines, starts, starts + pairs[0].size, offsets[2])

    def _emit_linear(self, matrix: Operand, inputs: Operand, bias: Operand) -> Ints:
        weights, biases = (
            gather(part, self._known.constants)[0].numpy() for part in (matrix, bias)
        )
        rows = np.pad(np.column_stack([biases, weights]), ((0, -len(biases) % PANEL), (0, 0)))
        panels = rows.reshape(-1, PANEL, rows.shape[1]).transpose(0, 2, 1)
        starts = sum(map(len, self._matrices)) + panels[0].size * np.arange(len(panels))
        self._matrices.append(panels.ravel())
        first, lines = self._listed(self._offsets(inputs)), self._new_lines(len(rows))
        self._add_rows(LINEAR, lines[::PANEL], first, first + inputs.shape[0], starts)
        return lines

    def _move_to_front(self, result: Operand) -> None:
        """What comes straight from the old state is set aside first, lest it be overwritten."""
        offsets, is_old = self._offsets(result), result.values == STATE
        aside = self._add_rows(COPY, self._new_lines(int(is_old.sum())), offsets[is_old])
        offsets[is_old] = WORDS * aside
        self._add_rows(COPY, np.arange(len(offsets)), offsets)
