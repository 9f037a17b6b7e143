"""The search for the rule behind a network's shallow nesting.

A network errs here and there, and a learner that believed every answer would grow states for each
slip. So a lesson is kept only if the network bears out the words whose answer it changes.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.pushdown.brackets import Brackets
from rnn2fsa.extraction.pushdown.compacting import as_pushdown
from rnn2fsa.extraction.pushdown.learner import Hypothesis, Symbols
from rnn2fsa.extraction.pushdown.pool import (
    ACCEPTED,
    DOUBTFULLY_ACCEPTED,
    REJECTED,
    Pool,
    bridged,
    by_length,
    spliced,
    widened,
)
from rnn2fsa.languages.pushdown import PushdownGrammar
from rnn2fsa.learning.protocols import Counterexamples, NoneFound, Outcome, Teacher

MAX_LEARNED_STATES = 60

_SPLICES, _BRIDGES, _SAMPLES = 6000, 60_000, 800
_FOLLOW_UPS, _FAILED_LESSONS, _STATES_A_LESSON = 12, 12, 12
_BORNE_OUT, _CLEARLY_BORNE_OUT = 0.9, 0.75
_STATE_WORTH = 0.002  # of the words that test a lesson
_QUERIES_A_TRIAL = 1000  # known words cost none, so under a limit on queries trials are counted
_SHORT_LENGTHS = range(21)
_MORE_SYMBOLS = 4  # than the lesson has, in the words that test it


def explore(pool: Pool, rng: np.random.Generator) -> Brackets:
    """Look for members around those in the pool, and return the brackets that they show."""
    pool.add(widened(pool.members, pool.width, _BRIDGES // 2))
    for _ in range(2):
        pool.add(spliced(pool.members, pool.width, _SPLICES, rng))
    return Brackets.of(pool.members, pool.width, pool.queries.meter)


class Proposal:
    def __init__(self, hypothesis: Hypothesis, alphabet: Alphabet) -> None:
        self.hypothesis, self.automaton = hypothesis, as_pushdown(hypothesis, alphabet)
        self.grammar = PushdownGrammar("the rule", self.automaton)


class StackLearner:
    """A learner and its equivalence test in one, on words that nest no deeper than `depth`."""

    name = "stack"
    current: Proposal | None = None

    def __init__(
        self, pool: Pool, brackets: Brackets, depth: int, rng: np.random.Generator
    ) -> None:
        self.pool, self._brackets, self.rng = pool, brackets, rng
        self._seen, self._shallow_ones = 0, np.arange(0)
        self._depth, self._alphabet = depth, pool.queries.alphabet
        self._trials_left = pool.queries.meter.queries_left / _QUERIES_A_TRIAL

    def start(self, teacher: Teacher, kind: str) -> None:
        self.current = Proposal(Hypothesis.first(self._brackets, self.pool.accepts), self._alphabet)
        self._dropped: set[Symbols] = set()
        self._is_stuck = self._has_looked = False

    def hypothesis(self) -> Proposal:
        assert self.current
        return self.current

    def check(self, hypothesis: Proposal, teacher: Teacher, meter: Meter) -> Outcome:
        """Sample its language. Where that teaches nothing, look further afield, once."""
        while not (self._is_stuck and self._has_looked):
            if self._is_stuck:
                self._look_around(hypothesis)
                self._has_looked = True
            self._sample(hypothesis, _SHORT_LENGTHS)
            words, grades = self._shallow()
            wrong = words.take(self._clearly_wrong(hypothesis, words, grades))
            if lessons := tuple(map(self._alphabet.decode, self._lessons(wrong, self._dropped))):
                return Counterexamples(lessons)
            self._is_stuck = True
        return NoneFound(len(self.pool.words))

    def refine(self, counterexamples: Sequence[Word]) -> None:
        """Learn from the first word whose lesson is borne out. Those before it were slips."""
        for word in (tuple(w.tolist()) for w in WordBatch.encode(self._alphabet, counterexamples)):
            if better := self._after_lesson(self.hypothesis(), word):
                self.current, self._is_stuck, self._has_looked = better, False, False
                return
            self._dropped.add(word)
        self._is_stuck = True

    def _lessons(self, wrong: WordBatch, dropped: set[Symbols]) -> Iterator[Symbols]:
        """The shortest words, then some of all lengths, lest one kind of slip hide the rest."""
        listed = (tuple(word.tolist()) for word in by_length(wrong).take(slice(2000)))
        fresh, half = [word for word in listed if word not in dropped], _FAILED_LESSONS // 2
        yield from fresh[:half]
        if rest := fresh[half:]:
            yield from (
                rest[int(at)] for at in np.unique(np.geomspace(1, len(rest), half) // 1 - 1)
            )

    def _after_lesson(self, current: Proposal, word: Symbols) -> Proposal | None:
        """Teach the word, and then words on which the change is wrong, until it is borne out."""
        trial, lengths = current, range(len(word), len(word) + _MORE_SYMBOLS + 1)
        most = min(len(current.hypothesis.states) + _STATES_A_LESSON, MAX_LEARNED_STATES)
        own = self._sample(current, lengths)
        for _ in range(_FOLLOW_UPS):
            if self._trials_left <= 0:
                raise BudgetSpent
            self._trials_left -= 1
            finer = trial.hypothesis.taught(word, most)
            if finer is trial.hypothesis:
                break
            try:
                trial = Proposal(finer, self._alphabet)
            except InputError:  # its grammar is too large
                break
            words = WordBatch.join([own, self._sample(trial, lengths)])
            if self._pays(current, trial, words):
                return trial
            words, grades = self._shallow()
            changed = trial.automaton.contains(words) != current.automaton.contains(words)
            wrong = words.take(changed & self._clearly_wrong(trial, words, grades))
            if not len(wrong):
                break
            word = tuple(wrong[int(wrong.lengths.argmin())].tolist())
        return None

    def _pays(self, current: Proposal, trial: Proposal, words: WordBatch) -> bool:
        """`words` were drawn from both. The changed ones must fare nearly as well as the rest."""
        before, now = (each.automaton.contains(words) for each in (current, trial))
        grades, changed = self.pool.graded(words), now != before
        is_right = now == (grades >= DOUBTFULLY_ACCEPTED)
        grown = max(trial.automaton.size - current.automaton.size, 0)
        if 2 * (is_right & changed).sum() - changed.sum() <= _STATE_WORTH * grown * len(words):
            return False
        is_clear = grades == np.where(now, ACCEPTED, REJECTED)
        return all(
            fares[changed].mean() >= bar * max(np.append(fares[~changed], True).mean(), bar)
            for fares, bar in ((is_right, _BORNE_OUT), (is_clear, _CLEARLY_BORNE_OUT))
        )

    def _shallow(self) -> tuple[WordBatch, Ints]:
        new = self.pool.words.take(slice(self._seen, None))
        found = np.flatnonzero(self._is_shallow(new) & (new.lengths > 0))
        which = self._shallow_ones = np.append(self._shallow_ones, self._seen + found)
        self._seen += len(new)
        return self.pool.words.take(which), self.pool.grades[which]

    def _is_shallow(self, words: WordBatch) -> Bools:
        return self._brackets.fit(words, self._depth)

    def _clearly_wrong(self, trial: Proposal, words: WordBatch, grades: Ints) -> Bools:
        return np.asarray(grades == np.where(trial.automaton.contains(words), REJECTED, ACCEPTED))

    def _drawn(self, trial: Proposal, count: int, lengths: range) -> WordBatch:
        classes = trial.grammar.symbol_classes()
        odds = 1 / np.bincount(classes)[classes]
        words = trial.grammar.draw(True, count, np.array(lengths), self.rng, odds)
        return words.take(self._is_shallow(words))

    def _sample(self, trial: Proposal, lengths: range) -> WordBatch:
        return self.pool.add(self._drawn(trial, _SAMPLES, lengths), 0.02)

    def _look_around(self, trial: Proposal) -> None:
        """Join a way into each state to a way out of each, through every short middle."""
        pool, automaton = self.pool, trial.automaton
        words = by_length(self._drawn(trial, 4 * _SAMPLES, _SHORT_LENGTHS))
        states, starts = automaton.paths(words), words.offsets + np.arange(len(words) + 1)
        owners = np.repeat(np.arange(len(words)), words.lengths + 1)
        levels = np.cumsum(np.insert(self._brackets.roles[words.symbols], words.offsets[:-1], 0))
        if len(words):
            at = np.unique(number_rows(np.column_stack([states, levels])), return_index=True)[1]
            at = at[levels[at] <= 1]
            owner, cut = owners[at], at - starts[owners[at]]
            heads = words.spans(words.offsets[owner], cut)
            tails = words.spans(words.offsets[owner] + cut, words.lengths[owner] - cut)
            into, out_of = np.divmod(np.arange(len(at) ** 2), len(at))
            joined = bridged(heads.take(into), tails.take(out_of), pool.width, 4 * _BRIDGES)
            pool.add(joined.take(self._is_shallow(joined)).take(slice(_BRIDGES)))
        members = pool.members
        if len(members := members.take(self._is_shallow(members))):
            joined = spliced(members, pool.width, 4 * _SPLICES, self.rng)
            pool.add(joined.take(self._is_shallow(joined)))
