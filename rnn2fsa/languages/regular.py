"""A grammar that is given by an automaton."""

from collections.abc import Sequence

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Automaton, Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.protocol import Grammar

MAX_COUNTED_CELLS = 100_000_000


class RegularGrammar(Grammar):
    automaton: Automaton

    def __init__(self, name: str, automaton: Automaton) -> None:
        self.name, self.alphabet, self.automaton = name, automaton.alphabet, automaton

    def answer(self, words: Sequence[Word]) -> list[Output]:
        return self.automaton.answer(words)

    def accepting(self) -> Bools:
        if not isinstance(self.automaton, DFA):
            raise InputError(
                f"{self.name} is a {self.automaton.kind.title()} machine, which has outputs "
                "but no members. Give a DFA, or ask for balanced words."
            )
        return np.array(self.automaton.outputs)

    def draw_to(
        self,
        wanted: Bools,
        count: int,
        lengths: Ints,
        rng: np.random.Generator,
        odds: Floats | None = None,
    ) -> WordBatch:
        """Words that end in a wanted state. Each length that holds any is as likely."""
        from rnn2fsa.automata.sampling import draw_words, possible_lengths

        table, initial = self.automaton.transitions, self.automaton.initial
        longest = int(lengths.max(initial=0))
        if longest * len(table) > MAX_COUNTED_CELLS:
            raise InputError(
                f"{self.name} has {len(table):,} states, too many to draw words of {longest:,} "
                f"symbols. Ask for at most {MAX_COUNTED_CELLS // len(table):,}."
            )
        lengths = np.intersect1d(lengths, possible_lengths(table, wanted, initial, longest))
        chosen = rng.choice(lengths, count) if len(lengths) else lengths
        return draw_words(table, wanted, initial, chosen, rng, odds)

    def over(self, alphabet: Alphabet) -> "RegularGrammar":
        dfa, own, given = (
            self.automaton,
            set(self.alphabet),
            list(map(self.alphabet.own_spelling, alphabet)),
        )
        if sorted(own) == sorted(given) or not isinstance(dfa, DFA):
            return RegularGrammar(self.name, dfa.reordered(alphabet))
        check_related(self, alphabet)
        # A new symbol leads to a dead state.
        table = np.pad(dfa.transitions, (0, 1), constant_values=dfa.size)
        columns = [self.alphabet.positions.get(symbol, -1) for symbol in given]
        changed = DFA(alphabet, table[:, columns], [*dfa.outputs, False], dfa.initial)
        return RegularGrammar(self.name, changed.minimised())

    def contains(self, words: WordBatch) -> Bools:
        automaton = self.automaton
        return self.accepting()[tables.walk(automaton.transitions, automaton.initial, words)]

    def draw(
        self,
        member: bool,
        count: int,
        lengths: Ints,
        rng: np.random.Generator,
        odds: Floats | None = None,
    ) -> WordBatch:
        return self.draw_to(self.accepting() == member, count, lengths, rng, odds)

    def symbol_classes(self) -> Ints:
        return tables.number_rows(self.automaton.transitions.T)


def check_related(grammar: Grammar, alphabet: Alphabet) -> None:
    """An alphabet may add symbols to a grammar's, or drop some, but not both."""
    own, given = set(grammar.alphabet), set(map(grammar.alphabet.own_spelling, alphabet))
    if not (own <= given or given <= own):
        raise InputError(
            f"{grammar.name} reads {grammar.alphabet.listing()}, but the alphabet is "
            f"{alphabet.listing()}. Give both the same symbols."
        )
