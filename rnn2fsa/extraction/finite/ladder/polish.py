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

from rnn2fsa.automata import tables
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.ladder.redirecting import Paths
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.prefixes import Prefixes
from rnn2fsa.extraction.words.sets import Feed

MOST_STATES = 2048

_MOST_CELLS = 20_000_000  # transitions × states
_MOST_SWINGS, _IDLE_SWINGS = 8, 2
_SWING_UP, _STEP_DOWN = 1.4, 0.8  # of the size
_FEWEST_SYMBOLS, _SYMBOLS_A_STATE = 2_000_000, 5000
_ESTIMATED_CELLS = 12_000_000  # symbols × states in one estimate
_FEWEST_ESTIMATED_SYMBOLS = 100_000
_MERGE_SYMBOLS = 300_000
_TARGETS_TRIED = 3  # for a transition, in a sweep
_REPEAT_SHARE = 0.3  # how far a word's passages of one transition claim the same gain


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
    symbols = max(_FEWEST_SYMBOLS, _SYMBOLS_A_STATE * size)
    polisher, record, idle = Polisher(table, feed.some(symbols), rng), np.inf, 0
    for _ in range(_MOST_SWINGS):
        while polisher.table.size > size:
            polisher.resize(max(size, int(polisher.table.size * _STEP_DOWN)), meter)
            polisher.sweep(meter)
            yield polisher.table
        error = error_of(polisher.table)
        record, idle = min(record, error), 0 if error < 0.99 * record else idle + 1
        if idle == _IDLE_SWINGS:
            return
        polisher = Polisher(polisher.table, feed.some(symbols), rng)
        polisher.resize(int(min(size, polisher.table.size) * _SWING_UP) + 2, meter)
        polisher.sweep(meter)
        polisher.table = polisher.table.minimised()
        yield polisher.table


class Polisher:
    def __init__(self, table: Table, sample: Prefixes, rng: np.random.Generator) -> None:
        self.table, self._sample, self._rng = table, sample, rng

    def sweep(self, meter: Meter) -> None:
        """Redirect transitions and vote on the outputs."""
        meter.spend(0)
        paths = Paths(self.table, self._sample)
        gains = paths.estimated_gains(self._estimated_part(self._sample), _REPEAT_SHARE)
        meter.spend(0)
        best = np.argpartition(-gains, min(_TARGETS_TRIED, self.table.size - 1), axis=1)
        best = best[:, :_TARGETS_TRIED]
        gains = np.take_along_axis(gains, best, axis=1).ravel()
        order = np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]
        paths.redirect(order // best.shape[1], best.ravel()[order])
        paths.vote()
        self.table = paths.table

    def resize(self, size: int, meter: Meter) -> None:
        """Drop what cannot be reached, and then add or remove states."""
        self.table = _reachable(self.table)
        if size < self.table.size:
            self._remove(self.table.size - size, meter)
        elif size > self.table.size:
            self._add(size - self.table.size)

    def _add(self, count: int) -> None:
        table = self.table
        targets = table.transitions.ravel()
        blame = Paths(table, self._sample.part(_MERGE_SYMBOLS, self._rng)).blame()
        # A state's only way in gains nothing from a copy.
        blame = np.minimum(blame, np.bincount(targets, blame)[targets] - blame) + 1e-12
        edges = np.argsort(-blame * self._rng.exponential(size=len(blame)), kind="stable")[:count]
        copied = targets[edges]
        transitions = np.concatenate([table.transitions, table.transitions[copied]])
        transitions.ravel()[edges] = table.size + np.arange(len(edges))
        self.table = Table(transitions, np.append(table.labels, table.labels[copied]), table.groups)

    def _remove(self, count: int, meter: Meter) -> None:
        """Hand a state's incoming transitions to another, where that costs least."""
        table = self.table
        sample = self._sample.part(_MERGE_SYMBOLS, self._rng)
        paths = Paths(table, sample)
        gains = np.zeros((table.size, table.size))
        np.add.at(
            gains, table.transitions.ravel(), paths.estimated_gains(self._estimated_part(sample), 0)
        )
        np.fill_diagonal(gains, -np.inf)
        states = 1 + np.argsort(-gains[1:].max(axis=1), kind="stable")[: 3 * count + 8]
        heirs = np.argsort(-gains[states], axis=1, kind="stable")[:, : min(2, table.size - 1)]
        merges = [
            (-np.inf, s, h)
            for s, row in zip(states.tolist(), heirs.tolist(), strict=True)
            for h in row
        ]
        heapq.heapify(merges)
        gone = set[int]()
        while merges and len(gone) < count:
            _, state, heir = heapq.heappop(merges)
            if gone.isdisjoint((state, heir)):
                meter.spend(0)
                cost = -paths.merge_gain(state, heir)
                if merges and cost > merges[0][0] + 1e-12:  # the costs in the heap are stale
                    heapq.heappush(merges, (cost, state, heir))
                    continue
                paths.merge(state, heir)
                gone.add(state)
        self.table = _reachable(paths.table)

    def _estimated_part(self, sample: Prefixes) -> slice:
        symbols = max(_ESTIMATED_CELLS // self.table.size, _FEWEST_ESTIMATED_SYMBOLS)
        return sample.some_words(symbols, self._rng)


def _reachable(table: Table) -> Table:
    order, transitions = tables.renumber(table.transitions, 0)
    return Table(tables.writable(transitions), table.labels[order], table.groups)
