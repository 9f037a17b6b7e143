"""What a teacher, an equivalence test and a learner promise one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol, TypeVar, runtime_checkable

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.budget import Meter


@runtime_checkable
class Teacher(Protocol):
    """Answers membership queries in batches. Automata, grammars and networks all do."""

    @property
    def alphabet(self) -> Sequence[str]: ...

    def answer(self, words: Sequence[Word]) -> Sequence[Output]: ...


@dataclass(frozen=True)
class Counterexamples:
    """The teacher and the hypothesis differ on each of these words."""

    words: tuple[Word, ...]


@dataclass(frozen=True)
class Proved:
    """They agree on every word. The certificate says why."""

    certificate: object


@dataclass(frozen=True)
class NoneFound:
    """They agree on the words tested. `guarantee` says what follows from that, if anything."""

    tested: int
    guarantee: str = ""


@dataclass(frozen=True)
class OutOfBudget:
    """The test was not finished."""


Outcome = Counterexamples | Proved | NoneFound | OutOfBudget


Given = TypeVar("Given", contravariant=True)
Made = TypeVar("Made", covariant=True)


class TestOf(Protocol[Given]):
    """Answers equivalence queries. It should give up once `meter.exhausted` is true."""

    def check(self, hypothesis: Given, teacher: Teacher, meter: Meter) -> Outcome: ...


class LearnerOf(Protocol[Made]):
    """The caller owns the loop: start once, then take a hypothesis and refine it in turn."""

    def start(self, teacher: Teacher, kind: str) -> None:
        """Forget everything, and begin on a "dfa", "moore" or "mealy" machine."""

    def hypothesis(self) -> Made: ...

    def refine(self, counterexamples: Sequence[Word]) -> None:
        """Grow the hypothesis until it is right on these words."""


@runtime_checkable
class EquivalenceTest(TestOf[Automaton], Protocol):
    """A test of DFAs, Moore machines and Mealy machines."""


@runtime_checkable
class Learner(LearnerOf[Automaton], Protocol):
    """A learner of them."""
