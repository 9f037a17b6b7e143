"""A graph as a stepper."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from torch import Tensor

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.networks.compiled import CompiledStepper
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.weights import DecisionLayer
from rnn2fsa.networks.traced import kernel
from rnn2fsa.networks.traced.graph import Graph
from rnn2fsa.networks.traced.packing import PackedGraph
from rnn2fsa.networks.traced.torch_graph import TorchGraph


@dataclass(eq=False, repr=False)
class TracedNetwork(CompiledStepper):
    own_graph: Graph  # as far as the module's own outputs
    alphabet: Alphabet
    classes: tuple[Output, ...]
    symbol_rows: tuple[int, ...]  # the input row of each symbol of the alphabet
    start_rows: tuple[int, ...] = ()  # read before every word
    end_rows: tuple[int, ...] = ()  # read after every word
    decision: DecisionLayer | None = None
    reference: Model | None = None
    is_mealy: bool = False

    words_at_once = kernel.WORDS

    def __post_init__(self) -> None:
        self.graph = self.own_graph
        if self.decision:
            self.graph = self.own_graph.followed_by(self.decision.weight, self.decision.bias)
        self.width = self.graph.width
        self.end_markers = len(self.alphabet) + np.arange(len(self.end_rows))
        self._rows_read = [*self.symbol_rows, *self.end_rows, *self.start_rows]
        known = self.in_torch()
        self._step = PackedGraph(known, self.graph.following)
        self._scores = PackedGraph(known, self.graph.scores)
        self._table = self._step.table[self._rows_read]
        self._start = known.initial().numpy()
        self.products = self._step.products

    def __reduce__(self) -> tuple[Any, ...]:
        """The kernel's layout depends on the processor, so it is made again where it is used."""
        made_from = tuple(vars(self)[field.name] for field in fields(self))
        return type(self), made_from, {"assumptions": self.assumptions}

    def in_torch(self, weights: Tensor | None = None) -> TorchGraph:
        """Its step in torch, with its own weights or with a tensor of others."""
        return TorchGraph(
            self.graph, max(self._rows_read) + 1, weights, self.start_rows, self.end_rows
        )

    @cached_property
    def initial_state(self) -> Floats:
        markers = np.arange(len(self._rows_read) - len(self.start_rows), len(self._rows_read))
        state: Floats = self._run(self._start, WordBatch.of([markers]))[0]
        return state

    def advance_in_kernel(
        self, states: Floats, symbols: Ints, offsets: Ints, results: Floats, every_step: bool
    ) -> None:
        program = self._step.arguments()
        kernel.advance(*program, self._table, states, symbols, offsets, results, every_step)

    def read_in_kernel(self, states: Floats, scores: Floats) -> None:
        kernel.read(*self._scores.arguments(), states, scores)
