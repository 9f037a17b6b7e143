"""The ways to combine equivalence tests, and what the tests are built from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol, Self, runtime_checkable

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.learning.protocols import (
    Counterexamples,
    EquivalenceTest,
    NoneFound,
    Outcome,
    OutOfBudget,
    Teacher,
)
from rnn2fsa.search.comparison import Comparison, WrongWords

BATCH = 4096


@dataclass
class Tally:
    rounds: int = 0
    counterexamples: int = 0


class InTurn:
    """Runs tests in order, until one has more to say than that it found nothing.

    `found_by` maps each test's name to how often it ran, and how many counterexamples it gave.
    """

    def __init__(self, *tests: EquivalenceTest) -> None:
        self.tests: list[EquivalenceTest] = []
        for test in tests:
            self.tests += test.tests if isinstance(test, InTurn) else [test]
        self.found_by = {name_of(test): Tally() for test in self.tests}

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        tested, guarantees = 0, []
        for test in self.tests:
            if isinstance(test, Limited) and hypothesis.size > test.max_states:
                continue
            tally = self.found_by[name_of(test)]
            tally.rounds += 1
            outcome = test.check(hypothesis, teacher, meter)
            if isinstance(outcome, Counterexamples):
                tally.counterexamples += len(outcome.words)
            if not isinstance(outcome, NoneFound):
                return outcome
            tested += outcome.tested
            guarantees.append(outcome.guarantee)
        return NoneFound(tested, "; ".join(filter(None, guarantees)))


class Limited:
    """Gives a test a share of the budget that is left. Having spent it, the test has found none.

    `InTurn` skips it for a hypothesis of over `max_states`.
    """

    def __init__(
        self, test: EquivalenceTest, *, share: float = 1, max_states: float = np.inf
    ) -> None:
        self.name, self.max_states = name_of(test), max_states
        self._test, self._share = test, share

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        part = meter.part(self._share)
        outcome = self._test.check(hypothesis, teacher, part)
        if isinstance(outcome, OutOfBudget) and self._share < 1 and not meter.exhausted:
            return NoneFound(part.queries)
        return outcome


class SearchTest(ABC):
    """Runs a search until it yields wrong words, or ends."""

    name: str
    _shortest = 0
    _longest: int | None = None

    def within(self, shortest: int, longest: int | None) -> Self:
        """Leave out words of other lengths from now on."""
        self._shortest = max(self._shortest, shortest)
        if longest is not None:
            self._longest = longest if self._longest is None else min(self._longest, longest)
        return self

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        comparison = Comparison.of(hypothesis, teacher, meter, self._shortest, self._longest)
        hypothesis = hypothesis.reordered(comparison.alphabet)
        try:
            wrong = next(filter(len, self._search(comparison, hypothesis)), None)
        except BudgetSpent:
            return OutOfBudget()
        if wrong is None:
            return NoneFound(comparison.tested, self._guarantee(hypothesis))
        shortest = wrong.take(np.argsort(wrong.lengths, kind="stable")[: hypothesis.size])
        return Counterexamples(tuple(dict.fromkeys(shortest.decode(comparison.alphabet))))

    @abstractmethod
    def _search(self, comparison: Comparison, hypothesis: Automaton) -> WrongWords: ...

    def _guarantee(self, hypothesis: Automaton) -> str:
        return ""


class WordTest(SearchTest):
    """Tries batches of words that do not depend on the teacher's answers."""

    def _search(self, comparison: Comparison, hypothesis: Automaton) -> WrongWords:
        return map(comparison.wrong, self._batches(hypothesis))

    @abstractmethod
    def _batches(self, hypothesis: Automaton) -> Iterator[WordBatch]: ...


@runtime_checkable
class _Named(Protocol):
    name: str


def name_of(test: EquivalenceTest) -> str:
    """A user's own test need have no name."""
    return test.name if isinstance(test, _Named) else type(test).__name__
