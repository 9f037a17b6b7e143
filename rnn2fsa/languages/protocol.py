"""What the samplers, the strategies and the commands see of a grammar."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Output


class Grammar(ABC):
    """A language with its alphabet, and so a teacher. `load_grammar` makes one."""

    name: str
    alphabet: Alphabet
    automaton: Automaton | None = None  # Only where it was given as an automaton or a regex.

    def answer(self, words: Sequence[Word]) -> list[Output]:
        """Whether each word is a member. A Moore or Mealy machine gives its outputs."""
        return list(self.contains(WordBatch.encode(self.alphabet, words)).tolist())

    def run(self, word: str | Iterable[str]) -> Output:
        """The answer for one word, as typed text or as symbols."""
        return self.answer([self.alphabet.word(word)])[0]

    def as_automaton(self) -> Automaton | None:
        """`automaton`, or else one that is built from rules that do not nest."""
        return self.automaton

    def __repr__(self) -> str:
        return f"<Grammar {self.name} over {self.alphabet.listing()}>"

    @abstractmethod
    def over(self, alphabet: Alphabet) -> "Grammar":
        """The same grammar, for the words over other symbols."""

    @abstractmethod
    def contains(self, words: WordBatch) -> Bools: ...

    @abstractmethod
    def draw(
        self,
        member: bool,
        count: int,
        lengths: Ints,
        rng: np.random.Generator,
        odds: Floats | None = None,
    ) -> WordBatch:
        """`count` members or non-members, or no word if the lengths hold none."""

    @abstractmethod
    def symbol_classes(self) -> Ints:
        """Number the symbols, with one number for those that the grammar treats alike."""
