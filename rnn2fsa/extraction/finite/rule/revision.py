"""Changing an automaton by majority votes of the network.

L* believes every answer, so one odd answer gives it states that it never loses. Here a state stands
for many words, and a transition goes where the network's answers after most of them say.
"""

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.rule.judge import Judge
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.edge_walks import EdgeWalks
from rnn2fsa.extraction.words.lengths import Lengths

_VOTERS = 8  # words that reach a state
_SUFFIXES_A_STATE = 12
_HEAD_START_OF_THE_DEAD = 0.3  # of the votes, so that an edge needs clear support
_DECAY = 0.7
_LEAST_WEIGHT = 0.3
_MOST_SINGLE_SYMBOLS = 128  # above that, the table's groups are voted on as they are


class Revision:
    """A copy of a table, with one more state, which is dead. Raises `BudgetSpent`."""

    def __init__(self, table: Table, judge: Judge, meter: Meter) -> None:
        if len(table.groups) <= _MOST_SINGLE_SYMBOLS:
            table = Table(table.by_symbol, table.labels, np.arange(len(table.groups)))
        table = table.with_dead_state()
        self._transitions, self._labels = table.transitions, table.labels
        self._groups, self._leaders = table.groups, np.unique(table.groups, return_index=True)[1]
        self._dead, self._judge, self._meter = table.size - 1, judge, meter

    @property
    def _table(self) -> Table:
        return Table(self._transitions, self._labels, self._groups)

    def revoted(self) -> Table:
        """With every transition put to the vote."""
        for state in reversed(range(self._dead)):
            self._vote(state, WordBatch.of([]))
        return self._table

    def mended(self, word: Ints, answer: int) -> Table:
        """Give the word states of its own from where it goes astray, and let votes place those."""
        path = tables.paths(self._transitions, 0, WordBatch.of([self._groups[word]]))[0]
        first = self._breakpoint(word, path, answer)
        state, passed = int(path[first]), []
        for at in range(first, len(word)):
            passed.append((state, at))
            state = self._copy_target(state, self._groups[word[at]])
            self._vote(state, WordBatch.of([word[at + 2 :]]), word[: at + 1])
            if self._gives(word, answer):
                break
        for state, at in reversed(passed):
            column, was_right = self._groups[word[at]], self._gives(word, answer)
            target = self._transitions[state, column]
            self._vote(state, WordBatch.of([word[at + 1 :]]), word[:at])
            if was_right and not self._gives(word, answer):  # one lost vote would undo them all
                self._transitions[state, column] = target
        return self._table

    def _gives(self, word: Ints, answer: int) -> bool:
        return bool(self._table.classify(WordBatch.of([word]))[0] == answer)

    def _breakpoint(self, word: Ints, path: Ints, answer: int) -> int:
        """The last place at which other words of the same state go on to the same answer."""
        for at in range(len(word) - 1, 0, -1):
            if path[at] != self._dead and len(prefixes := self._prefixes(path[at], 3)):
                suffixes = WordBatch.of([word[at:]] * len(prefixes))
                answers, _ = self._ask(prefixes.followed_by(suffixes))
                if np.mean(answers == answer) > 0.5:
                    return at
        return 0

    def _copy_target(self, state: int, column: int) -> int:
        target, copy = self._transitions[state, column], len(self._labels)
        self._transitions = np.vstack([self._transitions, self._transitions[target]])
        self._labels = np.append(self._labels, self._labels[target])
        self._transitions[state, column] = copy
        return copy

    def _vote(self, state: int, telling: WordBatch, prefix: Ints | None = None) -> None:
        """A few suffixes propose a target for each symbol. Those that tell the two apart decide."""
        prefixes, drawn = self._confirmed(state)
        if prefix is not None:
            prefixes = WordBatch.join([WordBatch.of([prefix]), prefixes])
        if not len(prefixes):
            return
        if state > self._dead:
            self._labels[state] = np.bincount(self._ask(prefixes)[0]).argmax()
        if not (few := len(telling) + min(len(drawn), len(self._labels))):
            return
        suffixes = WordBatch.join([telling, drawn])
        expected = self._expected(suffixes)
        columns, rivals = self._proposals(state, prefixes, suffixes.take(slice(few)), expected)
        present = self._transitions[state, columns]
        differs = expected[rivals] != expected[present]
        ballots = np.argsort(self._judge.rng.random(differs.shape) - differs, axis=1)
        turns = np.arange(_VOTERS) % np.maximum(differs.sum(axis=1, keepdims=True), 1)
        ballots = np.take_along_axis(ballots, turns, axis=1)
        answers, weights = self._after(prefixes, columns, suffixes, ballots)
        for_rival = answers == expected[rivals[:, None], ballots]
        for_present = answers == expected[present[:, None], ballots]
        lead = (weights * for_rival - weights * for_present).sum(axis=1)
        sides = (rivals == self._dead).astype(int) - (present == self._dead)
        lead += _HEAD_START_OF_THE_DEAD * _VOTERS * sides
        wins = lead + self._seniority[rivals] > self._seniority[present]
        self._transitions[state, columns[wins]] = rivals[wins]

    def _proposals(
        self, state: int, prefixes: WordBatch, suffixes: WordBatch, expected: Ints
    ) -> tuple[Ints, Ints]:
        """The columns for which another target does better, or as well and is older; and those."""
        columns, present = np.arange(len(self._leaders)), self._transitions[state]
        ballots = np.tile(np.arange(len(suffixes)), (len(columns), 1))
        answers, weights = self._after(prefixes, columns, suffixes, ballots)
        votes = np.zeros((len(columns), len(expected))) + self._seniority
        for label in np.unique(answers):
            votes += (weights * (answers == label)) @ (expected[:, : len(suffixes)] == label).T
        own_votes, votes[columns, present] = votes[columns, present], -np.inf
        rivals = votes.argmax(axis=1)
        is_older = self._seniority[rivals] > self._seniority[present]
        columns = np.flatnonzero(votes.max(axis=1) + 0.5 * is_older > own_votes + 0.05 * ~is_older)
        return columns, rivals[columns]

    @property
    def _seniority(self) -> Floats:
        """Ties go to the dead state, and then to the oldest, so that twins merge."""
        states = np.arange(len(self._labels))
        return np.where(states == self._dead, 1e-4, -1e-4 * states)

    def _prefixes(self, state: int, count: int) -> WordBatch:
        starts, ends = np.zeros(count, np.int64), np.arange(len(self._labels)) == state
        return EdgeWalks(self._table).draw(starts, ends, Lengths(), self._judge.rng, _DECAY)

    def _confirmed(self, state: int) -> tuple[WordBatch, WordBatch]:
        """Prefixes of the state, and suffixes of all states in turn, on which the network agrees
        with the table. A doubtful edge then has no say on the others."""
        table, ends = self._table, self._labels != self._labels[self._dead]
        walks = EdgeWalks(table)
        starts = np.tile(walks.able_to_end(ends), _SUFFIXES_A_STATE)
        suffixes = walks.draw(starts, ends, Lengths(), self._judge.rng, _DECAY)
        access = tables.breadth_first(self._transitions, 0).paths(np.arange(table.size))
        is_sound = self._agrees(access.mapped(self._leaders).take(starts).followed_by(suffixes))
        prefixes, own = (
            self._prefixes(state, 2 * _VOTERS),
            np.flatnonzero(is_sound & (starts == state)),
        )
        if len(own):
            agreeing = self._agrees(
                prefixes.followed_by(suffixes.take(np.resize(own, len(prefixes))))
            )
            prefixes = prefixes.take(agreeing) if agreeing.any() else prefixes
        has_sound = np.bincount(starts, is_sound, table.size) > 0
        return prefixes, suffixes.take(is_sound | ~has_sound[starts])

    def _agrees(self, words: WordBatch) -> Bools:
        answers, weights = self._ask(words)
        return np.asarray((answers == self._table.classify(words)) & (weights > _LEAST_WEIGHT))

    def _expected(self, suffixes: WordBatch) -> Ints:
        """(states, suffixes)"""
        words = self._table.in_columns(suffixes)
        ends = [tables.walk(self._transitions, start, words) for start in range(len(self._labels))]
        return np.asarray(self._labels[np.array(ends)])

    def _after(
        self, prefixes: WordBatch, columns: Ints, suffixes: WordBatch, ballots: Ints
    ) -> tuple[Ints, Floats]:
        """The answer to a prefix, each column's symbol and each suffix that its ballots name."""
        rows, turns = np.indices(ballots.shape).reshape(2, -1)
        symbols = WordBatch.of_rows(self._leaders[columns[rows], None])
        words = prefixes.take(turns % len(prefixes)).followed_by(symbols)
        answers, weights = self._ask(words.followed_by(suffixes.take(ballots.ravel())))
        return answers.reshape(ballots.shape), weights.reshape(ballots.shape)

    def _ask(self, words: WordBatch) -> tuple[Ints, Floats]:
        """A word that is too long to ask has no vote."""
        fits = words.lengths <= self._judge.lengths.capped(int(words.lengths.max(initial=0)))
        labels, weights = np.zeros(len(words), np.int64), np.zeros(len(words))
        _, labels[fits], margins = self._judge.ask(words.take(fits), self._meter)
        weights[fits] = self._judge.known.sureness(margins)
        return labels, weights
