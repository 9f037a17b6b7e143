"""What it gains to send transitions elsewhere: estimated for all, and measured for a few."""

import numpy as np
from numpy.typing import NDArray

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.extraction.finite.ladder.outputs import elected
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.prefixes import Prefixes
from rnn2fsa.jit import compiled

Bits = NDArray[np.uint64]

_TRIED_SYMBOLS = 20_000_000  # in one call
_MEASURE, _KEEP_IF_CLEAR, _KEEP = range(3)
_CLEAR = 0.5  # standard errors, by which a change must help
_BLAME_DECAY = 0.95  # with each symbol between a transition and a mistake


class Paths:
    """A table that can be changed, with the way that each word takes through it.

    After a change, only the words that take a changed transition are walked again.
    """

    def __init__(self, table: Table, sample: Prefixes) -> None:
        self.transitions, self.labels = table.transitions.copy(), table.labels.astype(np.int32)
        self._groups, self._sample, self._starts = table.groups, sample, sample.starts
        words = table.in_columns(sample.words)
        self._states = tables.paths(self.transitions, 0, words)[0]
        self._symbols = np.empty_like(self._states)  # the next one, at each place
        self._takers = np.zeros((self.transitions.size, len(words) // 64 + 1), np.uint64)
        width = self.transitions.shape[1]
        _index(self._states, words.symbols, words.offsets, width, self._symbols, self._takers)

    @property
    def table(self) -> Table:
        return Table(self.transitions.copy(), self.labels.astype(np.int64), self._groups)

    def estimated_gains(self, words: slice, share_repeats: float) -> Floats:
        """(transitions, states): the gain of sending one passage there, summed over passages.

        With `share_repeats` at 1, the passages of one word give their mean instead.
        """
        starts = self._starts[words.start : words.stop + 1]
        return _estimate(*self._arrays(), starts, share_repeats)

    def redirect(self, edges: Ints, targets: Ints) -> None:
        """Try each change in turn, and keep those that clearly help."""
        self._change(edges[:, None], targets, _KEEP_IF_CLEAR)

    def merge_gain(self, state: int, heir: int) -> float:
        return self._change(self._entering(state), np.array([heir]), _MEASURE)

    def merge(self, state: int, heir: int) -> None:
        self._change(self._entering(state), np.array([heir]), _KEEP)

    def vote(self) -> None:
        """Give each state the class of the prefixes that end in it."""
        self.labels = elected(self.labels, self._states, self._sample).astype(np.int32)

    def blame(self) -> Floats:
        """For each transition, the weight of the mistakes that soon follow it."""
        return _blame(*self._arrays(), self._starts)

    def _entering(self, state: int) -> Ints:
        return np.flatnonzero(self.transitions == state)[None]

    def _arrays(self) -> tuple[Ints, Ints, Ints, Ints, Ints, Floats]:
        truth, weights = self._sample.labels, self._sample.weights
        return self.transitions, self.labels, self._states, self._symbols, truth, weights

    def _change(self, edges: Ints, targets: Ints, mode: int) -> float:
        return _change(
            *self._arrays(), self._starts, self._takers, np.ascontiguousarray(edges), targets, mode
        )


_ARRAYS = "i4[:, ::1], i4[::1], i4[::1], i4[::1], i4[::1], f4[::1], i8[::1]"


@compiled("void(i4[::1], i4[::1], i8[::1], i8, i4[::1], u8[:, ::1])")
def _index(
    states: Ints, symbols: Ints, offsets: Ints, width: int, following: Ints, takers: Bits
) -> None:
    """`takers` has a set of words for each transition, as bits."""
    for word in range(len(offsets) - 1):
        bit = np.uint64(1) << np.uint64(word & 63)
        for at in range(np.uint64(offsets[word]), np.uint64(offsets[word + 1])):
            place = at + np.uint64(word)
            following[place] = symbols[at]
            takers[np.uint64(states[place] * width + symbols[at]), np.uint64(word >> 6)] |= bit


@compiled(f"f8[::1]({_ARRAYS})")
def _blame(
    transitions: Ints,
    labels: Ints,
    states: Ints,
    symbols: Ints,
    truth: Ints,
    weights: Floats,
    starts: Ints,
) -> Floats:
    blame, width = np.zeros(transitions.size), transitions.shape[1]
    for word in range(len(starts) - 1):
        ahead = 0.0
        for place in range(starts[word + 1] - 1, starts[word], -1):
            ahead = _BLAME_DECAY * ahead + weights[place] * (labels[states[place]] != truth[place])
            blame[states[place - 1] * width + symbols[place - 1]] += ahead
    return blame


@compiled(f"f4[:, ::1]({_ARRAYS}, f8)")
def _estimate(
    transitions: Ints,
    labels: Ints,
    states: Ints,
    symbols: Ints,
    truth: Ints,
    weights: Floats,
    starts: Ints,
    share_repeats: float,
) -> Floats:
    """Each word runs backwards from all states. Its passages of one transition can share a gain."""
    count, width = transitions.shape
    gains = np.zeros((count * width, count), np.float32)
    columns = np.ascontiguousarray(transitions.T).astype(np.uint32)
    passages = np.zeros(count * width, np.int32)
    right, earlier = np.zeros(count, np.float32), np.zeros(count, np.float32)
    for word in range(len(starts) - 1):
        first, last = starts[word], starts[word + 1] - 1
        for place in range(first, last):
            passages[states[place] * width + symbols[place]] += 1
        right.fill(0)  # from each state, the weight of the later prefixes that come out right
        for place in range(last, first, -1):
            edge = states[place - 1] * width + symbols[place - 1]
            weight, label = weights[place], truth[place]
            if weight:
                for other in range(count):
                    right[other] += weight if labels[other] == label else np.float32(0)
            row, column, now = gains[edge], columns[symbols[place - 1]], right[states[place]]
            share = np.float32(1 / (1 + share_repeats * (passages[edge] - 1)))
            for other in range(count):
                row[other] += share * (right[other] - now)
            for other in range(count):
                earlier[other] = right[column[other]]
            right, earlier = earlier, right
        for place in range(first, last):
            passages[states[place] * width + symbols[place]] = 0
    return gains


@compiled(f"f8({_ARRAYS}, u8[:, ::1], i8[:, ::1], i8[::1], i8)")
def _change(
    transitions: Ints,
    labels: Ints,
    states: Ints,
    symbols: Ints,
    truth: Ints,
    weights: Floats,
    starts: Ints,
    takers: Bits,
    changes: Ints,
    new_targets: Ints,
    mode: int,
) -> float:
    """A change sends a row of transitions, which share a target, to a new one. Returns its gain."""
    targets, width = transitions.reshape(-1), np.uint64(transitions.shape[1])
    one, tried, gain = np.uint64(1), 0, 0.0
    for index in range(len(changes)):
        edges, old = changes[index], np.int32(0)
        for edge in edges:
            old, targets[edge] = targets[edge], new_targets[index]
        for keeping in range(mode == _KEEP, 2):
            gain = squares = 0.0
            word, bits = -1, np.uint64(0)
            while (word := word + 1) < len(starts) - 1:
                if not word & 63:
                    bits = np.uint64(0)
                    for edge in edges:
                        bits |= takers[edge, word >> 6]
                bit = one << np.uint64(word & 63)
                if not bits & bit:
                    word |= 63 if bits < bit else 0  # no later word of this block takes it
                    continue
                place, last, change = np.uint64(starts[word]), np.uint64(starts[word + 1] - 1), 0.0
                tried += starts[word + 1] - starts[word]
                while place < last:
                    state = targets[np.uint64(states[place]) * width + np.uint64(symbols[place])]
                    place += one
                    while state != states[place]:  # until the word is back on its old way
                        was_right = labels[np.uint64(states[place])] == truth[place]
                        is_right = labels[np.uint64(state)] == truth[place]
                        change += weights[place] * (np.float32(is_right) - np.float32(was_right))
                        if keeping:
                            states[place] = state
                        if place == last:
                            break
                        taken = np.uint64(state) * width + np.uint64(symbols[place])
                        if keeping:
                            takers[taken, word >> 6] |= bit
                        state = targets[taken]
                        place += one
                gain, squares = gain + change, squares + change * change
                is_clearly_worse = gain < 0 and gain * gain > 3 * squares
                if is_clearly_worse and mode == _KEEP_IF_CLEAR and not keeping:
                    break
            if not keeping and (mode == _MEASURE or gain <= _CLEAR * np.sqrt(squares)):
                for edge in edges:
                    targets[edge] = old
                break
        if tried > _TRIED_SYMBOLS:
            break
    return gain
