"""Every kind of automaton that can be saved and drawn."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Any, ClassVar, Self

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.exportable import Exportable
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown

# Where the class of each further kind is, as "module:Class". It is loaded when a file names it.
FURTHER_KINDS: dict[str, str] = {"program": "rnn2fsa.extraction.program.automaton:MemoryProgram"}


class FurtherAutomaton(Exportable, ABC):
    """One of a kind that no format knows. It describes itself, and compares by value."""

    kind: ClassVar[str]
    alphabet: Alphabet
    size: int
    initial: int = 0

    @abstractmethod
    def answer(self, words: Iterable[Word]) -> list[Output]:
        """What `rnn2fsa run` prints."""

    @abstractmethod
    def edges(self) -> Iterable[tuple[int, int, str]]:
        """For its picture: a source, a target, and a line of that edge's label.

        The target `size` is no state, but the stop.
        """

    @abstractmethod
    def fields(self) -> dict[str, Any]:
        """What its JSON holds besides `format`, `kind`, `alphabet` and `initial`."""

    @classmethod
    @abstractmethod
    def from_fields(cls, content: dict[str, Any]) -> Self:
        """From the whole JSON. Raises `InputError`."""


def further_kind(name: str) -> type[FurtherAutomaton] | None:
    return resolve_name(FURTHER_KINDS[name]) if name in FURTHER_KINDS else None


AnyAutomaton = Automaton | ProbabilisticDFA | Pushdown | FurtherAutomaton
