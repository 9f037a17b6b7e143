"""Words of an automaton's language, drawn so that every edge counts, however few symbols it has.

A uniform draw from the e-mail addresses would hardly ever show what follows a rare symbol.
"""

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.jit import compiled

USUAL_LONGEST = 24

_ROOM = 4  # symbols beyond the shortest word, for a state that is far from every end


class EdgeWalks:
    """At each step, every next state from which the walk can still end is as likely."""

    def __init__(self, table: Table) -> None:
        self._transitions = tables.writable(table.transitions)
        self._sizes = np.bincount(table.groups, minlength=table.transitions.shape[1])
        self._members = np.argsort(table.groups, kind="stable")
        edges = np.arange(table.size)[:, None] * table.size + table.transitions
        edges = np.unique(edges, return_inverse=True)[1].reshape(edges.shape)
        sizes = np.broadcast_to(self._sizes, edges.shape)
        self._odds = sizes / np.maximum(np.bincount(edges.ravel(), sizes.ravel())[edges], 1)

    def draw(
        self, starts: Ints, ends: Bools, lengths: Lengths, rng: np.random.Generator, decay: float
    ) -> WordBatch:
        """A word from each start that has one. Each possible length is `decay` times as likely as
        the one before."""
        can_end = self._can_end(ends, lengths)
        possible = can_end[:, starts].T
        possible[:, : lengths.shortest] = False
        starts, possible = starts[possible.any(axis=1)], possible[possible.any(axis=1)]
        bounds = (possible * decay ** possible.cumsum(axis=1)).cumsum(axis=1)
        sizes = (bounds <= rng.random((len(starts), 1)) * bounds[:, -1:]).sum(axis=1)
        chances = rng.random(sizes.sum())
        groups = _walk(self._transitions, self._odds, can_end, starts, sizes, chances)
        places = (np.cumsum(self._sizes) - self._sizes)[groups] + rng.integers(self._sizes[groups])
        return WordBatch.of_lengths(self._members[places], sizes)

    def able_to_end(self, ends: Bools) -> Ints:
        return np.flatnonzero(self._can_end(ends, Lengths()).any(axis=0))

    def _can_end(self, ends: Bools, lengths: Lengths) -> Bools:
        """By length and state."""
        rows, reached, longest = [ends], ends, USUAL_LONGEST
        while len(rows) <= lengths.capped(longest):
            rows.append(np.asarray(rows[-1][self._transitions].any(axis=1)))
            if (rows[-1] & ~reached).any():
                reached, longest = reached | rows[-1], max(longest, len(rows) + _ROOM)
        return np.array(rows)


@compiled("i8[::1](i4[:, ::1], f8[:, ::1], b1[:, ::1], i8[::1], i8[::1], f8[::1])")
def _walk(
    transitions: Ints, odds: Floats, can_end: Bools, starts: Ints, lengths: Ints, chances: Floats
) -> Ints:
    columns = np.zeros(len(chances), np.int64)
    at = 0
    for word in range(len(starts)):
        state = starts[word]
        for left in range(lengths[word] - 1, -1, -1):
            total = 0.0
            for column in range(odds.shape[1]):
                total += odds[state, column] * can_end[left, transitions[state, column]]
            total *= chances[at]
            for column in range(odds.shape[1]):
                if can_end[left, transitions[state, column]] and odds[state, column] > 0:
                    columns[at] = column
                    total -= odds[state, column]
                    if total < 0:
                        break
            state = transitions[state, columns[at]]
            at += 1
    return columns
