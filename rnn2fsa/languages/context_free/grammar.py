"""A grammar that is given by rules in Lark's syntax."""

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.errors import InputError
from rnn2fsa.languages.context_free.derivations import draw_members
from rnn2fsa.languages.context_free.earley import Recogniser
from rnn2fsa.languages.context_free.lark_syntax import read_lark
from rnn2fsa.languages.protocol import Grammar

_ROUNDS = 8


class ContextFreeGrammar(Grammar):
    def __init__(self, name: str, text: str, alphabet: Alphabet | None = None) -> None:
        self.name, self.text = name, text
        try:
            self.alphabet, self.form = read_lark(text, alphabet)
        except InputError as error:
            raise InputError(f"Cannot use the grammar {name}. {error}") from None
        self._recogniser = Recogniser(self.form)

    def over(self, alphabet: Alphabet) -> "ContextFreeGrammar":
        return ContextFreeGrammar(self.name, self.text, alphabet)

    def as_automaton(self) -> DFA | None:
        from rnn2fsa.languages.context_free.finite import finite_automaton

        try:
            return finite_automaton(self.form, self.alphabet)
        except InputError as error:
            raise InputError(f"Cannot make a DFA of the grammar {self.name}. {error}") from None

    def contains(self, words: WordBatch) -> Bools:
        return self._recogniser.contains(words)

    def draw(
        self,
        member: bool,
        count: int,
        lengths: Ints,
        rng: np.random.Generator,
        odds: Floats | None = None,
    ) -> WordBatch:
        odds = np.ones(len(self.alphabet)) if odds is None else odds
        if member:
            return draw_members(self.form, count, lengths, rng, odds)
        # The complement has no grammar, so try random words, and at last edited members.
        found = WordBatch.of([])
        for round_ in range(_ROUNDS + 1):
            tries = count + 64
            if round_ < _ROUNDS:
                sizes = rng.choice(lengths, tries)
                symbols = rng.choice(len(odds), sizes.sum(), p=odds / odds.sum())
                words = WordBatch.of_lengths(symbols, sizes)
            else:
                inside = draw_members(self.form, tries, lengths, rng, odds)
                words = edit_words(inside, np.ones(len(inside), np.int64), odds, rng)
                words = words.take(np.isin(words.lengths, lengths))
            found = WordBatch.join([found, words.take(~self.contains(words))])
            if len(found) >= count:
                break
        return found.take(np.arange(count) % len(found)) if len(found) else found

    def symbol_classes(self) -> Ints:
        return number_rows(self.form.leaves.T.astype(np.int8))
