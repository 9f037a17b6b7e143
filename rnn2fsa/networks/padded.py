"""A network whose words are cut or padded to a length, as a stepper.

Its state is the network's own, followed by the position. With padding on the right, the output
feeds the padding that is still missing. With padding on the left, every new symbol changes how much
padding came first, so the state also holds the symbols so far, and a step reads them again.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import Model, Stepper
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.traced.network import TracedNetwork

Unpadded = RecurrentNetwork | TracedNetwork
Plain = TypeVar("Plain", bound=Model)

# Symbols are kept as multiples of this, which is exact and adds nothing to a distance.
_SYMBOL_UNIT = 2.0**-60


@dataclass(frozen=True, kw_only=True)
class Padding:
    length: int = 0  # with start and end symbols; longer words stay whole
    row: int = 0  # for one-hot input, the row past the last is a vector of zeros
    left: bool = False
    cut_to: int = 0  # how many of a word's first symbols are kept; 0 for all


class PaddedNetwork(Stepper):
    """The symbols, the answers and the reference are those of `network`, which does not pad.

    To `fed`, the start, the end and the padding are symbols like any other, after the alphabet's.
    """

    def __init__(self, network: Unpadded, padding: Padding) -> None:
        self.network, self.padding = network, padding
        self.alphabet, self.classes = network.alphabet, network.classes
        self.reference = network.reference
        rows = network.weights if isinstance(network, RecurrentNetwork) else network
        marks = rows.start_rows + rows.end_rows
        self.fed = _reading(network, marks + (padding.row,) * bool(padding.length))
        markers = len(self.alphabet) + np.arange(len(marks))
        self.start, self.end = np.split(markers, [len(rows.start_rows)])
        self.pad = len(self.fed.alphabet) - 1
        self.room = max(padding.length - len(marks), 0)  # a word this long needs no padding
        self._last_position = padding.cut_to or self.room
        self._position_unit = 2.0 ** -self._last_position.bit_length()
        self._remembered = min(self.room, self._last_position) if padding.left else 0
        self._width = network.width

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("initial_state", "_openings")}

    @cached_property
    def _openings(self) -> Floats:
        """The state before a word's first symbol, for each amount of padding on its left."""
        network, most = self.fed, self.room if self.padding.left else 0
        first = network.initial_states(1)
        padded = np.vstack([first, network.trace(first, WordBatch.of([[self.pad] * most]))])
        return network.advance(padded, WordBatch.of_rows(np.tile(self.start, (most + 1, 1))))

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
            hidden[moved] = self._openings[np.maximum(self.room - after[moved], 0)]
            kept = words.spans(words.offsets[:-1], after * (after < self._remembered))
            memory = results[:, self._width + 1 :]
            memory[self._first(kept.lengths)] = kept.symbols * _SYMBOL_UNIT
        results[:, : self._width] = self.fed.advance(hidden, words)
        results[:, self._width] = after * self._position_unit
        return results

    def read(self, states: Floats) -> Floats:
        missing = np.maximum(self.room - self._positions(states), 0) * (not self.padding.left)
        rest = WordBatch.of_lengths(np.full(missing.sum(), self.pad), missing)
        if len(self.end):
            rest = WordBatch.of_rows(np.tile(self.end, (len(states), 1))).followed_by(rest)
        return self.fed.read(self.fed.advance(states[:, : self._width], rest))

    def _positions(self, states: Floats) -> Ints:
        positions = np.rint(states[:, self._width] / self._position_unit)
        return np.asarray(positions.clip(0, self._last_position), np.int64)

    def _recalled(self, states: Floats, lengths: Ints) -> WordBatch:
        symbols = np.rint(states[:, self._width + 1 :][self._first(lengths)] / _SYMBOL_UNIT)
        return WordBatch.of_lengths(symbols.clip(0, len(self.alphabet) - 1), lengths)

    def _first(self, lengths: Ints) -> Bools:
        return np.asarray(np.arange(self._remembered) < lengths[:, None])


def padded(network: Unpadded, padding: Padding) -> Unpadded | PaddedNetwork:
    return PaddedNetwork(network, padding) if padding.length or padding.cut_to else network


def unpadded(model: Plain | PaddedNetwork) -> Plain | Unpadded:
    return model.network if isinstance(model, PaddedNetwork) else model


def padded_like(model: Model, network: Unpadded) -> Unpadded | PaddedNetwork:
    return PaddedNetwork(network, model.padding) if isinstance(model, PaddedNetwork) else network


def fed_network(network: Unpadded | PaddedNetwork) -> Unpadded:
    return network.fed if isinstance(network, PaddedNetwork) else network


def with_weights_of(network: Unpadded | PaddedNetwork, fed: Unpadded) -> Unpadded | PaddedNetwork:
    """The network whose `fed_network` is `fed`, which is a changed copy of this one's."""
    if not isinstance(network, PaddedNetwork):
        return fed
    old = network.network
    if isinstance(old, TracedNetwork):
        assert isinstance(fed, TracedNetwork)
        return padded_like(network, replace(old, own_graph=fed.own_graph, reference=None))
    assert isinstance(fed, RecurrentNetwork)
    embedding = None if old.weights.embedding is None else fed.weights.embedding
    weights = replace(
        old.weights, embedding=embedding, layers=fed.weights.layers, head=fed.weights.head
    )
    return padded_like(network, replace(old, weights=weights, reference=None))


def _reading(network: Unpadded, marks: tuple[int, ...]) -> Unpadded:
    """The same weights, with these rows as further symbols, and nothing read around a word."""
    rows = (*network.symbol_rows, *marks)
    names = Alphabet(map(str, range(len(rows))))
    if isinstance(network, TracedNetwork):
        return replace(
            network, alphabet=names, symbol_rows=rows, start_rows=(), end_rows=(), reference=None
        )
    weights = replace(network.weights, symbol_rows=rows, start_rows=(), end_rows=())
    columns = weights.layers[0].input_weight.shape[1]
    if weights.embedding is None and columns in marks:
        weights = replace(weights, embedding=np.eye(columns + 1, columns, dtype=np.float32))
    return RecurrentNetwork(weights, names, network.classes, device=network.device)
