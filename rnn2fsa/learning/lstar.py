"""L* (Angluin 1987), which keeps an observation table of prefixes against suffixes.

By default a counterexample adds one suffix (Rivest and Schapire 1993). In Angluin's own form it
adds all its prefixes, after which the table has to be made consistent as well as closed.
"""

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.errors import InputError
from rnn2fsa.learning.active import ActiveLearner
from rnn2fsa.learning.observation_table import ObservationTable
from rnn2fsa.learning.queries import EMPTY, MAX_OUTPUTS

_CELLS_AT_ONCE = 1 << 16


class LStar(ActiveLearner):
    """`all_prefixes=True` handles counterexamples as Angluin did."""

    def __init__(self, *, all_prefixes: bool = False) -> None:
        self._all_prefixes = all_prefixes
        self._prefixes = np.zeros(0, int)

    @property
    def table(self) -> ObservationTable:
        """The observation table as it stands. It prints, and shows itself in a notebook."""
        if not len(self._prefixes):
            raise InputError("This learner has no table yet. Pass it to `learn` or `rounds` first.")
        alphabet, outputs = self._queries.alphabet, np.array(self._queries.outputs, object)
        words = self._queries.prefixes.take(self._prefixes).decode(alphabet)
        cells = outputs[self._table].tolist()
        extensions = {
            (*word, symbol): tuple(cells[row][column])
            for row, word in enumerate(words)
            for column, symbol in enumerate(alphabet)
            if (row, column) not in self._extensions
        }
        prefixes = {word: tuple(row[-1]) for word, row in zip(words, cells, strict=True)}
        return ObservationTable(
            alphabet, tuple(self._suffixes.decode(alphabet)), prefixes, extensions
        )

    def __str__(self) -> str:
        return str(self.table) if len(self._prefixes) else "LStar, with no table yet"

    def _repr_html_(self) -> str | None:
        return self.table.html() if len(self._prefixes) else None

    # `_table[row, symbol]` is the row of a prefix and that symbol; `_table[row, -1]` is its own.
    def _begin(self) -> None:
        single_symbols = WordBatch.of_rows(np.arange(self._width)[:, None])
        self._steps = WordBatch.join([single_symbols, WordBatch.of([[]])])
        self._suffixes = single_symbols if self._is_mealy else WordBatch.of([[]])
        self._prefixes = np.array([EMPTY])
        self._extensions: dict[tuple[int, int], int] = {}
        self._table = self._cells(self._prefixes, self._suffixes)
        self._complete()

    def _widen(self, symbols: Ints) -> None:
        new = WordBatch.of_rows(symbols[:, None])
        cells = self._cells(self._prefixes, self._suffixes, new)
        self._steps = WordBatch.join([self._steps.take(slice(symbols[0])), new, WordBatch.of([[]])])
        self._table = np.concatenate([self._table[:, :-1], cells, self._table[:, -1:]], axis=1)
        self._complete()

    def _correct(self, words: WordBatch, truth: Ints) -> None:
        shortest = np.argmin(words.lengths, keepdims=True)
        words, truth = words.take(shortest), truth[shortest]
        found = self._breakpoints(words, truth)  # which also shows up a contradiction
        if self._all_prefixes:
            row = 0
            for symbol in words[0].tolist():
                if (row, symbol) not in self._extensions:
                    self._add_rows(np.array([row]), np.array([symbol]))
                row = self._extensions[row, symbol]
        else:
            self._add_suffix(found.suffixes)
        self._complete()

    def _complete(self) -> None:
        """Add rows and suffixes until the table is closed and consistent."""
        while True:
            self._check_agreement()
            kinds = number_rows(self._table.reshape(-1, len(self._suffixes)))
            kinds = kinds.reshape(len(self._prefixes), -1)
            own, ahead = kinds[:, -1], kinds[:, :-1]
            leaders = np.sort(np.unique(own, return_index=True)[1])
            states = np.full(kinds.max() + 1, -1, np.int32)
            states[own[leaders]] = np.arange(len(leaders))
            if len(open_ := np.flatnonzero(states[ahead] < 0)):
                edges = open_[np.sort(np.unique(ahead.ravel()[open_], return_index=True)[1])]
                self._add_rows(*np.divmod(edges, self._width))
            elif len(clashes := np.argwhere(ahead != ahead[leaders[states[own]]])):
                row, symbol = clashes[0]
                cells = self._table[[row, leaders[states[own[row]]]], symbol]
                suffix = self._suffixes[int(np.argmax(cells[0] != cells[1]))]
                self._add_suffix(WordBatch.of([[symbol, *suffix]]))
            else:
                break
        self._access, self._transitions = self._prefixes[leaders], states[ahead[leaders]]
        self._labels = self._table[leaders, -1, slice(self._width) if self._is_mealy else 0]

    def _add_rows(self, rows: Ints, symbols: Ints) -> None:
        for number, edge in enumerate(zip(rows.tolist(), symbols.tolist(), strict=True)):
            self._extensions[edge] = len(self._prefixes) + number
        prefixes = self._queries.remember(self._prefixes[rows], symbols)
        self._prefixes = np.concatenate([self._prefixes, prefixes])
        self._table = np.concatenate([self._table, self._cells(prefixes, self._suffixes)])

    def _add_suffix(self, suffix: WordBatch) -> None:
        self._suffixes = WordBatch.join([self._suffixes, suffix])
        self._table = np.concatenate([self._table, self._cells(self._prefixes, suffix)], axis=2)

    def _check_agreement(self) -> None:
        """Each prefix was also asked as its parent's extension, and must have the same row."""
        if self._extensions:
            rows, symbols = np.array(list(self._extensions)).T
            for child, column in np.argwhere(self._table[rows, symbols] != self._table[1:, -1]):
                raise self._queries.contradiction(self._prefixes[child + 1], self._suffixes[column])

    def _cells(self, prefixes: Ints, suffixes: WordBatch, ahead: WordBatch | None = None) -> Ints:
        ahead = ahead or self._steps
        shape = (len(prefixes), len(ahead), len(suffixes))
        cells = np.empty(shape, np.int16 if len(self._queries.outputs) <= MAX_OUTPUTS else np.int32)
        for first in range(0, cells.size, _CELLS_AT_ONCE):
            part = np.arange(first, min(first + _CELLS_AT_ONCE, cells.size))
            rows, steps, columns = np.unravel_index(part, shape)
            words = ahead.take(steps).followed_by(suffixes.take(columns))
            cells.ravel()[part] = self._queries.ask(words, prefixes[rows])
        return cells
