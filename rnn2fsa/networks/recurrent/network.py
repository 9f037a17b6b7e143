"""Elman, GRU and LSTM stacks as steppers."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.compiled import CompiledStepper
from rnn2fsa.networks.protocol import ACCEPTOR, Model, is_near_tie
from rnn2fsa.networks.recurrent import kernel
from rnn2fsa.networks.recurrent.packing import Program
from rnn2fsa.networks.recurrent.torch_cells import TorchCells
from rnn2fsa.networks.recurrent.weights import Weights

_PREPARED = ("_layers", "_head", "_torch", "_on_device", "initial_state")


@dataclass(init=False, eq=False, repr=False)
class RecurrentNetwork(CompiledStepper):
    """Steps in the compiled kernel.

    On another device, torch scores whole words, and the kernel settles those near the threshold.
    """

    weights: Weights
    alphabet: Alphabet
    classes: tuple[Output, ...]
    device: str
    reference: Model | None
    is_mealy: bool

    def __init__(
        self,
        weights: Weights,
        alphabet: Iterable[str],
        classes: Iterable[Output] = ACCEPTOR,
        *,
        device: str = "cpu",
        reference: Model | None = None,
        is_mealy: bool = False,
    ) -> None:
        self.weights, self.alphabet, self.classes = weights, Alphabet(alphabet), tuple(classes)
        self.device, self.reference, self.is_mealy = device, reference, is_mealy
        _check_shapes(weights, len(self.alphabet), len(self.classes))
        self._prepare()

    def _prepare(self) -> None:
        weights = self.weights
        self._torch = TorchCells(weights)
        self._on_device = TorchCells(weights, self.device)
        markers = len(self.alphabet) + np.arange(len(weights.end_rows + weights.start_rows))
        self.end_markers, self._start = np.split(markers, [len(weights.end_rows)])
        self.width, self.symbol_rows = weights.width, weights.symbol_rows
        self.words_at_once = kernel.ROWS
        self.products = weights.layers[0].hidden_weight.size * (2 * len(weights.layers) - 1)

    def __getstate__(self) -> dict[str, Any]:
        """The kernel's layout depends on the processor, so it is made again where it is used."""
        return {name: value for name, value in vars(self).items() if name not in _PREPARED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    # Laid out on first use, since a large vocabulary makes that slow and many readings never run.
    @cached_property
    def _layers(self) -> Program:
        return Program.of_layers(self.weights)

    @cached_property
    def _head(self) -> Program:
        return Program.of_head(self.weights.head, self.weights.head_columns)

    @cached_property
    def initial_state(self) -> Floats:
        state: Floats = self._run(self.weights.start[None], WordBatch.of([self._start]))[0]
        return state

    def advance_in_kernel(
        self, states: Floats, symbols: Ints, offsets: Ints, results: Floats, every_step: bool
    ) -> None:
        kernel.advance(*self._layers.arguments(), states, symbols, offsets, results, every_step)

    def read_in_kernel(self, states: Floats, scores: Floats) -> None:
        kernel.read(*self._head.arguments(), states, scores)

    def in_torch(self) -> TorchCells:
        return self._torch

    def scores(self, words: WordBatch) -> Floats:
        if self.device == "cpu":
            return super().scores(words)
        scores = self._on_device.scores(words)
        near = is_near_tie(scores)
        scores[near] = super().scores(words.take(near))
        return scores

    def recomputed(self, words: Sequence[Word]) -> list[Output]:
        """In torch's own operations, which share nothing with the kernel."""
        return self.settled(words, self._torch.scores)


def _check_shapes(weights: Weights, symbols: int, classes: int) -> None:
    """The kernel would read past arrays that do not fit together."""
    fits, inputs = len(weights.symbol_rows) == symbols, weights.layers[0].input_weight.shape[1]
    for layer in weights.layers:
        rows = layer.gates * layer.units
        fits &= layer.input_weight.shape == (rows, inputs) and len(layer.start) == layer.width
        projection = (
            (layer.size, layer.size) if layer.projection is None else layer.projection.shape
        )
        fits &= projection == (layer.size, layer.units)
        inputs = layer.size
    inputs = weights.head_columns.stop - weights.head_columns.start
    for dense in weights.head:
        fits &= dense.weight.shape[1] == inputs
        inputs = len(dense.weight)
    if not fits or not weights.head or inputs != classes:
        raise InputError(
            f"The weights do not fit one another, {symbols} symbols and {classes} classes. "
            "Check the model with `rnn2fsa inspect`."
        )
