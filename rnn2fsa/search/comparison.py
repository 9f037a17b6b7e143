"""A teacher, what it should answer, and a meter: all that a search needs to know.

A search is a generator over a `Comparison`. It works a little, yields the wrong words it found,
which are often none, and goes on. So searches can take turns, or serve as equivalence tests.
"""

from collections.abc import Iterator

import numpy as np

from rnn2fsa import clock
from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.budget import Meter
from rnn2fsa.learning.protocols import Teacher
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.scores import NO_ANSWER, answers_of
from rnn2fsa.networks.protocol import Stepper

WrongWords = Iterator[WordBatch]

_SECONDS_AT_ONCE = 0.03
_SYMBOLS_AT_ONCE = 4096  # at first, and always where time is not limited
_FLOATS_AT_ONCE = 1 << 22


class Comparison:
    """Words shorter than `shortest` or longer than `longest` are left out.

    So are those that the teacher scores as NaN, of which the meter is told. Raises `BudgetSpent`.
    """

    def __init__(
        self, queries: Queries, table: Specification, shortest: int = 0, longest: int | None = None
    ) -> None:
        self.queries, self.meter, self.alphabet = queries, queries.meter, queries.alphabet
        self.table = Specification(tables.writable(table.transitions), table.wanted)
        self.shortest, self.longest = shortest, longest
        self.stepper = queries.teacher if isinstance(queries.teacher, Stepper) else None
        self.tested = 0  # words, with repeats
        self.longest_tested = 0
        self.symbols_at_once = _SYMBOLS_AT_ONCE

    @staticmethod
    def of(
        hypothesis: Automaton,
        teacher: Teacher,
        meter: Meter,
        shortest: int = 0,
        longest: int | None = None,
    ) -> "Comparison":
        queries = Queries(teacher, meter)
        return Comparison(queries, specification_of(hypothesis, queries), shortest, longest)

    def capped(self, length: int) -> int:
        return length if self.longest is None else min(length, self.longest)

    def wanted(self, words: WordBatch) -> Ints:
        """Each word's class, or `ANY` for one that is left out."""
        return np.where(self.fits(words.lengths), self.table.wanted[self.table.ends(words)], ANY)

    def fits(self, lengths: Ints) -> Bools:
        longest = np.inf if self.longest is None else self.longest
        return np.asarray((lengths >= self.shortest) & (lengths <= longest))

    def judge(self, words: WordBatch) -> tuple[Ints, Ints]:
        """The teacher's answers and the wanted ones. Both are `ANY` for a word that is left out."""
        began, wanted = clock.now(), self.wanted(words)
        asked, answers = words.take(wanted != ANY), wanted.copy()
        answers[wanted != ANY] = self.queries.ask_with_gaps(asked)
        is_unanswered = answers == NO_ANSWER
        answers[is_unanswered] = wanted[is_unanswered] = ANY
        self._count(words.lengths[wanted != ANY])
        self._pace(len(words.symbols) + len(words), began)
        return answers, wanted

    def wrong(self, words: WordBatch) -> WordBatch:
        """The words on which the teacher gives another answer than it should."""
        answers, wanted = self.judge(words)
        return words.take(answers != wanted)

    def wrong_prefixes(self, words: WordBatch) -> WordBatch:
        """The first wrong prefix of each word that has one, where prefixes cost nothing more."""
        stepper = self.stepper
        if self.longest is not None:
            words = words.spans(words.offsets[:-1], np.minimum(words.lengths, self.longest))
        if not stepper or len(words.symbols) * len(stepper.initial_state) > 4 * _FLOATS_AT_ONCE:
            return self.wrong(words)
        began = clock.now()
        self.meter.spend(len(words))
        owners = np.repeat(np.arange(len(words)), words.lengths)
        lengths = np.arange(len(owners)) - words.offsets[owners] + 1
        scores = stepper.read(stepper.trace(stepper.initial_states(len(words)), words))
        places = np.flatnonzero(self.misread(scores, self.table.path(words), lengths))
        which, firsts = np.unique(owners[places], return_index=True)
        self._pace(len(owners), began)
        return words.spans(words.offsets[which], lengths[places[firsts]])

    def misread(self, scores: Floats, states: Ints, lengths: Ints | int) -> Bools:
        """Which of these scores are wrong, for words of these lengths and in these states."""
        wanted, sizes = self.table.wanted[states], np.broadcast_to(lengths, states.shape)
        counted = (wanted != ANY) & self.fits(sizes)
        answers = answers_of(scores)
        if (is_unanswered := counted & (answers == NO_ANSWER)).any():
            self.meter.note_unanswered(int(sizes[is_unanswered].min()))
            counted &= ~is_unanswered
        self._count(sizes[counted])
        return np.asarray(counted & (answers != wanted))

    def _count(self, lengths: Ints) -> None:
        self.tested += len(lengths)
        self.longest_tested = max(self.longest_tested, int(lengths.max(initial=0)))

    def _pace(self, symbols: int, began: float) -> None:
        """Under a time limit, a turn's size follows the measured speed."""
        seconds = max(clock.now() - began, 1e-9)
        is_telling = symbols > self.symbols_at_once // 4 or seconds > _SECONDS_AT_ONCE
        if self.meter.budget.seconds and is_telling:
            width = len(self.stepper.initial_state) if self.stepper else 1
            most = max(min(2 * self.symbols_at_once, _FLOATS_AT_ONCE // width), 50)
            self.symbols_at_once = int(np.clip(symbols * _SECONDS_AT_ONCE / seconds, 50, most))


def specification_of(hypothesis: Automaton, queries: Queries) -> Specification:
    """With outputs numbered like the teacher's. A Mealy machine says nothing of the empty word."""
    hypothesis = hypothesis.reordered(queries.alphabet)
    transitions, (codes, values) = hypothesis.transitions, hypothesis.labels
    labels = queries.codes(values)[codes]
    if labels.ndim == 2:
        # A state for each pair of a target and an output, after one for the start.
        count = len(queries.outputs)
        pairs, numbers = np.unique(transitions * np.int64(count) + labels, return_inverse=True)
        rows = numbers.reshape(transitions.shape)[np.append(hypothesis.initial, pairs // count)]
        return Specification(rows + 1, np.append(ANY, pairs % count))
    if hypothesis.initial:
        order, transitions = tables.renumber(transitions, hypothesis.initial)
        labels = labels[order]
    return Specification(transitions, labels)
