"""Elman, GRU and LSTM stacks as steppers."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import ACCEPTOR, Model, Stepper, is_near_tie
from rnn2fsa.networks.recurrent import kernel
from rnn2fsa.networks.recurrent.packing import Program
from rnn2fsa.networks.recurrent.torch_cells import TorchCells
from rnn2fsa.networks.recurrent.weights import Weights

_PRODUCTS_WORTH_A_THREAD = 20_000_000
_PREPARED = ("_layers", "_head", "_torch", "_on_device", "initial_state")


@dataclass(init=False, eq=False, repr=False)
class RecurrentNetwork(Stepper):
    """Steps in the compiled kernel, on as many cores as torch uses.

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
        self._layers = Program.of_layers(weights)
        self._head = Program.of_head(weights.head, weights.head_columns)
        self._torch = TorchCells(weights)
        self._on_device = TorchCells(weights, self.device)
        markers = len(self.alphabet) + np.arange(len(weights.end_rows + weights.start_rows))
        self._end, self._start = np.split(markers, [len(weights.end_rows)])
        self._width = weights.width
        self._products = weights.layers[0].hidden_weight.size * (2 * len(weights.layers) - 1)

    def __getstate__(self) -> dict[str, Any]:
        """The kernel's layout depends on the processor, so it is made again where it is used."""
        return {name: value for name, value in vars(self).items() if name not in _PREPARED}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._prepare()

    @cached_property
    def initial_state(self) -> Floats:
        state: Floats = self._run(self.weights.start[None], WordBatch.of([self._start]))[0]
        return state

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.advance(states, WordBatch.of_rows(symbols[:, None]))

    def advance(self, states: Floats, words: WordBatch) -> Floats:
        return self._run(states, self._checked(words))

    def trace(self, states: Floats, words: WordBatch) -> Floats:
        return self._run(states, self._checked(words), every_step=True)

    def read(self, states: Floats) -> Floats:
        if len(self._end):
            states = self._run(states, WordBatch.of_rows(np.tile(self._end, (len(states), 1))))
        scores = np.empty((len(states), len(self.classes)), np.float32)
        kernel.read(*self._head.arguments(), self._rows(states, len(states)), scores)
        return scores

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

    def _run(self, states: Floats, words: WordBatch, every_step: bool = False) -> Floats:
        states = self._rows(states, len(words))
        count = len(words.symbols) if every_step else len(words)
        results = np.empty((count, self._width), np.float32)

        def run(first: int, last: int) -> None:
            kernel.advance(
                *self._layers.arguments(),
                states[first:last],
                words.symbols,
                words.offsets[first : last + 1],
                results if every_step else results[first:last],
                every_step,
            )

        _share_out(run, words, len(words.symbols) * self._products // _PRODUCTS_WORTH_A_THREAD)
        return results

    # The kernel checks no bounds, so these two do.
    def _rows(self, states: Floats, count: int) -> Floats:
        if states.shape != (count, self._width):
            raise InputError(f"The states are {states.shape}. Give ({count}, {self._width}).")
        return np.require(states, np.float32, ["C", "W"])

    def _checked(self, words: WordBatch) -> WordBatch:
        if words.symbols.view(np.uint32).max(initial=0) >= len(self.alphabet):
            raise InputError(f"A symbol is out of range. Use 0 to {len(self.alphabet) - 1}.")
        return words


def _share_out(run: Callable[[int, int], None], words: WordBatch, most_threads: int) -> None:
    """Call `run` on ranges of words that hold about as many symbols each."""
    threads = min(torch.get_num_threads(), most_threads, len(words) // kernel.ROWS)
    if threads < 2:
        run(0, len(words))
        return
    cuts = np.searchsorted(words.offsets, np.arange(threads) * len(words.symbols) // threads)
    with ThreadPoolExecutor(threads) as pool:
        for job in [pool.submit(run, *pair) for pair in pairwise([*cuts, len(words)])]:
            job.result()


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
