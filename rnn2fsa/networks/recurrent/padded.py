"""A recurrent network whose words are cut or padded to a length, as a stepper.

Its state is the network's own, followed by the position. With padding on the right, the output
feeds the padding that is still missing. With padding on the left, every new symbol changes how much
padding came first, so the state also holds the symbols so far, and a step reads them again.
"""

from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import Model, Stepper
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Weights

# Symbols are kept as multiples of this, which is exact and adds nothing to a distance.
_SYMBOL_UNIT = 2.0**-60


@dataclass(frozen=True, kw_only=True)
class Padding:
    length: int = 0  # with start and end symbols; longer words stay whole
    row: int = 0  # for one-hot input, the row past the last is a vector of zeros
    left: bool = False
    cut_to: int = 0  # how many of a word's first symbols are kept; 0 for all


@dataclass(eq=False, repr=False)
class PaddedNetwork(Stepper):
    weights: Weights
    alphabet: Alphabet
    classes: tuple[Output, ...]
    padding: Padding
    _: KW_ONLY
    device: str = "cpu"
    reference: Model | None = None

    def __post_init__(self) -> None:
        weights, padding = self.weights, self.padding
        marks = weights.start_rows + weights.end_rows
        rows = (*weights.symbol_rows, *marks, *[padding.row] * bool(padding.length))
        embedding = weights.embedding
        if embedding is None and padding.length:
            columns = weights.layers[0].input_weight.shape[1]
            embedding = np.eye(columns + 1, columns, dtype=np.float32)
        # The start, the end and the padding are symbols like any other to this network.
        plain = replace(weights, embedding=embedding, symbol_rows=rows, start_rows=(), end_rows=())
        names = map(str, range(len(rows)))
        self._network = RecurrentNetwork(plain, names, self.classes, device=self.device)
        markers = len(self.alphabet) + np.arange(len(marks))
        self._start, self._end = np.split(markers, [len(weights.start_rows)])
        self._pad = len(rows) - 1
        self._room = max(padding.length - len(marks), 0)  # a word this long needs no padding
        self._last_position = padding.cut_to or self._room
        self._position_unit = 2.0 ** -self._last_position.bit_length()
        self._remembered = min(self._room, self._last_position) if padding.left else 0
        self._width = weights.width

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("initial_state", "_openings")}

    @cached_property
    def _openings(self) -> Floats:
        """The state before a word's first symbol, for each amount of padding on its left."""
        network, most = self._network, self._room if self.padding.left else 0
        first = network.initial_states(1)
        padded = np.vstack([first, network.trace(first, WordBatch.of([[self._pad] * most]))])
        return network.advance(padded, WordBatch.of_rows(np.tile(self._start, (most + 1, 1))))

    @cached_property
    def initial_state(self) -> Floats:
        return np.pad(self._openings[-1], (0, 1 + self._remembered))

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.advance(states, WordBatch.of_rows(symbols[:, None]))

    def advance(self, states: Floats, words: WordBatch) -> Floats:
        if words.symbols.view(np.uint32).max(initial=0) >= len(self.alphabet):
            raise InputError(f"A symbol is out of range. Use 0 to {len(self.alphabet) - 1}.")
        before = self._positions(states)
        after = np.minimum(before + words.lengths, self._last_position)
        if self.padding.cut_to:
            words = words.spans(words.offsets[:-1], after - before)
        results = np.zeros_like(states)
        hidden = states[:, : self._width].copy()
        if self._remembered:
            moved = before < self._remembered
            words = self._recalled(states, before * moved).followed_by(words)
            hidden[moved] = self._openings[np.maximum(self._room - after[moved], 0)]
            kept = words.spans(words.offsets[:-1], after * (after < self._remembered))
            memory = results[:, self._width + 1 :]
            memory[self._first(kept.lengths)] = kept.symbols * _SYMBOL_UNIT
        results[:, : self._width] = self._network.advance(hidden, words)
        results[:, self._width] = after * self._position_unit
        return results

    def read(self, states: Floats) -> Floats:
        missing = np.maximum(self._room - self._positions(states), 0) * (not self.padding.left)
        rest = WordBatch.of_lengths(np.full(missing.sum(), self._pad), missing)
        if len(self._end):
            rest = WordBatch.of_rows(np.tile(self._end, (len(states), 1))).followed_by(rest)
        return self._network.read(self._network.advance(states[:, : self._width], rest))

    def _positions(self, states: Floats) -> Ints:
        positions = np.rint(states[:, self._width] / self._position_unit)
        return np.asarray(positions.clip(0, self._last_position), np.int64)

    def _recalled(self, states: Floats, lengths: Ints) -> WordBatch:
        symbols = np.rint(states[:, self._width + 1 :][self._first(lengths)] / _SYMBOL_UNIT)
        return WordBatch.of_lengths(symbols.clip(0, len(self.alphabet) - 1), lengths)

    def _first(self, lengths: Ints) -> Bools:
        return np.asarray(np.arange(self._remembered) < lengths[:, None])


StockNetwork = RecurrentNetwork | PaddedNetwork  # what the compiled kernel steps
