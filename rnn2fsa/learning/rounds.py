"""The learning loop, for a caller to drive."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.learning.own_tests import own_test_of
from rnn2fsa.learning.protocols import Counterexamples, LearnerOf, Outcome, Teacher, TestOf
from rnn2fsa.learning.queries import Queries

H = TypeVar("H")


@dataclass(frozen=True)
class Round(Generic[H]):
    hypothesis: H
    outcome: Outcome


def rounds(
    learner: LearnerOf[H],
    teacher: Teacher,
    equivalence: TestOf[H] | None = None,
    *,
    kind: str = "dfa",
    meter: Meter | None = None,
) -> Iterator[Round[H]]:
    """Yield each hypothesis with its test. If the last has counterexamples, the budget ran out.

    Without `equivalence`, the teacher answers equivalence queries by itself.
    """
    meter = meter or Meter()
    test: TestOf[Any] | None = equivalence or own_test_of(teacher)
    if test is None:
        raise InputError(
            "This teacher is no automaton, and has no method `equivalence`. "
            "Give an equivalence test, such as GuidedSampling()."
        )
    with suppress(BudgetSpent):
        learner.start(Queries(teacher, meter), kind)
        while True:
            hypothesis = learner.hypothesis()
            outcome = test.check(hypothesis, teacher, meter)
            yield Round(hypothesis, outcome)
            if not isinstance(outcome, Counterexamples):
                return
            learner.refine(outcome.words)
