"""Local search for the table of a given size with the least error on labelled words.

A sweep estimates what every transition would gain from every other target, by running the words
backwards from all states at once. It then tries the most promising changes on the words themselves,
and keeps those that help. States are added by copying one for a single incoming transition, and
removed where the same estimate says that it costs least.
"""

import heapq
import math
from collections.abc import Callable, Iterator

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.ladder.outputs import voted
from rnn2fsa.extraction.finite.ladder.redirecting import estimate_gains, try_changes
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sets import Feed

MOST_STATES = 2048

_MOST_CELLS = 20_000_000  # transitions × states
_MOST_SWINGS, _IDLE_SWINGS = 8, 2
_ESTIMATED_CELLS = 25_000_000  # symbols × states in one estimate
_FEWEST_ESTIMATED_SYMBOLS = 100_000
_MERGE_SYMBOLS = 200_000


def most_states(columns: int) -> int:
    return min(MOST_STATES, math.isqrt(_MOST_CELLS // columns))


def swings(
    table: Table,
    size: int,
    feed: Feed,
    error_of: Callable[[Table], float],
    meter: Meter,
    rng: np.random.Generator,
) -> Iterator[Table]:
    """Shrink the table to the size. Then swing above it and back, for as long as that helps."""
    polisher, record, idle = Polisher(table, feed.some(size), rng), np.inf, 0
    for _ in range(_MOST_SWINGS):
        while polisher.table.size > size:
            polisher.resize(max(size, polisher.table.size * 6 // 7), meter)
            polisher.sweep(meter)
            yield polisher.table
        error = error_of(polisher.table)
        record, idle = min(record, error), 0 if error < 0.99 * record else idle + 1
        if idle == _IDLE_SWINGS:
            return
        polisher = Polisher(polisher.table, feed.some(size), rng)
        polisher.resize(min(size, polisher.table.size) * 7 // 6 + 2, meter)
        polisher.sweep(meter)
        yield polisher.table


class Polisher:
    def __init__(self, table: Table, sample: Sample, rng: np.random.Generator) -> None:
        self.table = table
        self._sample, self._words, self._rng = sample, table.in_columns(sample.words), rng
        self._truth = sample.labels.astype(np.int64)

    def sweep(self, meter: Meter) -> float:
        """Redirect transitions and vote on the outputs. Returns how far the error fell."""
        meter.spend(0)
        gains = self._estimate()
        meter.spend(0)
        table, words = self._copy(), self._words
        best = np.argpartition(-gains, min(4, table.size - 1), axis=1)[:, :4]
        gains = np.take_along_axis(gains, best, axis=1).ravel()
        order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
        fall = try_changes(
            table.transitions,
            table.labels.astype(np.int64),
            words.symbols,
            words.offsets,
            self._truth,
            self._sample.weights,
            np.column_stack([order // best.shape[1], best.ravel()[order]]),
        )
        self.table = voted(table, self._sample)
        return fall

    def resize(self, size: int, meter: Meter) -> None:
        """Drop what cannot be reached, and then add or remove states."""
        order, transitions = tables.renumber(self.table.transitions, 0)
        self.table = Table(
            tables.writable(transitions), self.table.labels[order], self.table.groups
        )
        if size < self.table.size:
            self._remove(self.table.size - size, meter)
        elif size > self.table.size:
            self._add(size - self.table.size)

    def _copy(self) -> Table:
        return Table(self.table.transitions.copy(), self.table.labels, self.table.groups)

    def _traffic(self, weights: Floats) -> Floats:
        """For each transition, the weight of the words that take it."""
        states, starts = tables.paths(self.table.transitions, 0, self._words)
        sources = np.delete(states, starts + self._words.lengths).astype(np.int64)
        edges = sources * self.table.transitions.shape[1] + self._words.symbols
        shares = np.repeat(weights / np.maximum(self._words.lengths, 1), self._words.lengths)
        return np.bincount(edges, shares, self.table.transitions.size).astype(np.float64)

    def _add(self, count: int) -> None:
        table = self.table
        targets = table.transitions.ravel()
        blame = self._traffic(self._sample.weights * self._sample.wrong(table))
        # A state's only way in gains nothing from a copy.
        blame = np.minimum(blame, np.bincount(targets, blame)[targets] - blame) + 1e-12
        edges = np.argsort(-blame * self._rng.exponential(size=len(blame)), kind="stable")[:count]
        copied = targets[edges]
        transitions = np.concatenate([table.transitions, table.transitions[copied]])
        transitions.ravel()[edges] = table.size + np.arange(len(edges))
        self.table = Table(transitions, np.append(table.labels, table.labels[copied]), table.groups)

    def _remove(self, count: int, meter: Meter) -> None:
        """Hand a state's incoming transitions to another, where that costs least."""
        table, some = self.table, self._some(_MERGE_SYMBOLS)
        words, truth, weights = (
            self._words.take(some),
            self._truth[some],
            self._sample.weights[some],
        )
        gains = np.zeros((table.size, table.size))
        np.add.at(gains, table.transitions.ravel(), self._estimate(share_repeats=False))
        np.fill_diagonal(gains, -np.inf)
        transitions = table.transitions

        def error(merged: Ints) -> float:
            meter.spend(0)
            return float(weights @ (table.labels[tables.walk(merged, 0, words)] != truth))

        def merged(state: int, heir: int) -> Ints:
            return np.where(transitions == state, np.int32(heir), transitions)

        states = 1 + np.argsort(-gains[1:].max(axis=1), kind="stable")[: 3 * count + 8]
        heirs = np.argsort(-gains[states], axis=1, kind="stable")[:, : min(2, table.size - 1)]
        merges = [
            (-np.inf, s, h)
            for s, row in zip(states.tolist(), heirs.tolist(), strict=True)
            for h in row
        ]
        heapq.heapify(merges)
        now, gone, size = error(transitions), set[int](), table.size
        while merges and size > table.size - count:
            _, state, heir = heapq.heappop(merges)
            if gone.isdisjoint((state, heir)):
                cost = error(merged(state, heir)) - now
                if merges and cost > merges[0][0] + 1e-12:  # the costs in the heap are stale
                    heapq.heappush(merges, (cost, state, heir))
                    continue
                transitions, now = merged(state, heir), now + cost
                gone.add(state)
                size -= 1
        order, transitions = tables.renumber(transitions, 0)
        self.table = Table(tables.writable(transitions), table.labels[order], table.groups)

    def _some(self, symbols: int) -> Ints:
        order = self._rng.permutation(len(self._words))
        return order[: np.searchsorted(np.cumsum(self._words.lengths[order]), symbols) + 1]

    def _estimate(self, share_repeats: bool = True) -> Floats:
        """(transitions, states), from a random part of the words."""
        table = self.table
        some = self._some(max(_ESTIMATED_CELLS // table.size, _FEWEST_ESTIMATED_SYMBOLS))
        words = self._words.take(some)
        return estimate_gains(
            table.transitions,
            table.labels.astype(np.int64),
            words.symbols,
            words.offsets,
            self._truth[some],
            self._sample.weights[some],
            share_repeats,
        )
