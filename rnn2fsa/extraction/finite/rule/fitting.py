"""Candidates for a classifier of real data: small automata fitted to its answers on real words.

Such a network keeps to no automaton on all words, and what it answers on words that nobody would
write says little about it. Tables of a few dozen states are shrunk a few states at a time.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite.ladder.grower import GROWTH_RATE, Grower
from rnn2fsa.extraction.finite.ladder.outputs import voted
from rnn2fsa.extraction.finite.ladder.polish import Polisher
from rnn2fsa.extraction.finite.rule import criterion
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.prefixes import Prefixes
from rnn2fsa.extraction.words.samples import Sample

MOST_STATES = 20  # that a person can still read

_START_STATES, _GROWTH_ROUNDS = 48, 24
_SIZES = (40, 33, 28, 24, 20, 18, 16, 14, 12, 10, 8, 7, 6, 5, 4, 3, 2)
_PATIENCE = 3  # sizes that do not pay
_STARTS = 6
_KEPT = 4
_MOST_COLUMNS = 128
_TIDYING_WORDS = 10_000


class Fitter:
    """`choosing_words` is how many of the user's words will choose among the tables."""

    def __init__(
        self, sample: Sample, choosing_words: int, symbol_order: Ints, rng: np.random.Generator
    ) -> None:
        self._sample, self._choosing_words = sample, choosing_words
        self._prefixes = Prefixes.of(sample)
        self._symbol_order, self._rng = symbol_order, rng
        counts = np.bincount(sample.words.symbols, minlength=len(symbol_order))
        # The commonest symbols have a column each, and all others share the last.
        self._leaders = np.argsort(-counts, kind="stable")[:_MOST_COLUMNS]
        self._groups = np.full(len(counts), len(self._leaders) - 1)
        self._groups[self._leaders] = np.arange(len(self._leaders))

    def fitted(self, grower: Grower, meter: Meter) -> list[Table]:
        """The few that the criterion likes best on the sample, each of another size."""
        by_size: dict[int, tuple[float, Table]] = {}
        part = meter.part(shares.FIRST_FITS)
        with suppress(BudgetSpent):
            for start in self._starts(grower, part):
                for cost, table in self._shrunk(start, part):
                    if cost < by_size.get(table.size, (np.inf,))[0]:
                        by_size[table.size] = cost, table
        best = sorted(by_size.values(), key=lambda pair: pair[0])[:_KEPT]
        return [self._tidied(table, meter.part(shares.TIDYING)) for _, table in best]

    def _starts(self, grower: Grower, meter: Meter) -> Iterator[Table]:
        """One that is built up from the words alone, and then those that the network grows."""
        blank = Table(np.zeros((1, len(self._leaders)), np.int32), np.zeros(1, int), self._groups)
        built = self._built_up(voted(blank, self._prefixes), meter)
        if len(np.unique(built.labels)) == 1:  # as where all words end alike, in .com say
            built = self._built_up(self._with_a_sink_for_each_class(meter), meter)
        yield built
        words = self._sample.words.take(slice(_TIDYING_WORDS))
        for attempt in range(_STARTS):
            growth = grower.start(meter)
            for _ in range(_GROWTH_ROUNDS):
                size = min(int(growth.size * GROWTH_RATE) + 1, _START_STATES)
                table, _ = growth.advance(words, size, meter, self._rng, 0.5 * (attempt > 0))
            columns = np.ascontiguousarray(table.transitions[:, table.groups[self._leaders]])
            yield voted(Table(columns, table.labels, self._groups), self._prefixes)

    def _built_up(self, table: Table, meter: Meter) -> Table:
        polisher = Polisher(table, self._prefixes, self._rng)
        for size in _SIZES[_SIZES.index(MOST_STATES) :][::-2]:
            polisher.resize(size, meter)
            polisher.sweep(meter)
        return polisher.table

    def _with_a_sink_for_each_class(self, meter: Meter) -> Table:
        """A symbol that gives a class away, anywhere in a word, leads to that class's state."""
        classes = np.argsort(-np.bincount(self._sample.labels), kind="stable")[:MOST_STATES]
        loops = np.arange(len(classes), dtype=np.int32)[:, None].repeat(len(self._leaders), axis=1)
        polisher = Polisher(Table(loops, classes, self._groups), self._prefixes, self._rng)
        polisher.sweep(meter)
        return polisher.table

    def _shrunk(self, table: Table, meter: Meter) -> Iterator[tuple[float, Table]]:
        polisher, least, idle = Polisher(table, self._prefixes, self._rng), np.inf, 0
        for size in (size for size in _SIZES if size <= max(table.size, _SIZES[-1])):
            polisher.resize(size, meter)
            polisher.sweep(meter)
            if size <= MOST_STATES:
                yield (cost := self._cost(polisher.table, self._sample)), polisher.table
                least, idle = min(least, cost), 0 if cost < least + 0.1 else idle + 1
                if idle == _PATIENCE:
                    return

    def _tidied(self, table: Table, meter: Meter) -> Table:
        """Send a symbol where its neighbour goes, or nowhere, wherever that hardly matters."""
        table = Table(table.transitions.copy(), table.labels, table.groups)
        sample = self._sample.take(slice(_TIDYING_WORDS))
        order = np.array(list(dict.fromkeys(table.groups[self._symbol_order].tolist())))
        least = self._cost(table, sample)
        with suppress(BudgetSpent):
            for state, row in enumerate(table.transitions):
                for before, column in zip(np.roll(order, 1), order, strict=True):
                    for target in sorted({state, row[before]} - {row[column]}):
                        meter.spend(0)
                        old, row[column] = row[column], target
                        if (cost := self._cost(table, sample)) < least:
                            least = cost
                        else:
                            row[column] = old
        return table

    def _cost(self, table: Table, sample: Sample) -> float:
        size, error = (
            criterion.size_of(table, self._symbol_order),
            sample.error(sample.wrong(table)),
        )
        return criterion.size_cost(size) + criterion.user_cost(error, self._choosing_words)
