"""A grammar that is given by a pushdown automaton."""

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.pushdown_rules import Name, rules_of
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.languages.context_free.grammar import ContextFreeGrammar
from rnn2fsa.languages.context_free.normal_form import Rules
from rnn2fsa.languages.regular import check_related


class PushdownGrammar(ContextFreeGrammar):
    """The automaton answers, in linear time. Its rules serve to draw words."""

    def __init__(self, name: str, pushdown: Pushdown) -> None:
        self.name, self.pushdown, self.alphabet = name, pushdown, pushdown.alphabet
        self.rules, built = rules_of(pushdown), Rules()
        numbers = {head: built.new() for head in self.rules}
        for head, bodies in self.rules.items():
            for body in bodies:
                parts = [
                    numbers[p] if isinstance(p, Name) else built.leaf(self.alphabet.encode(p))
                    for p in body
                ]
                built.add(numbers[head], parts)
        self.form = built.normal_form(0, len(self.alphabet))

    def over(self, alphabet: Alphabet) -> "PushdownGrammar":
        check_related(self, alphabet)
        old = self.pushdown
        spelled = (move._replace(symbol=alphabet.own_spelling(move.symbol)) for move in old.moves)
        moves = [move for move in spelled if move.symbol in alphabet.positions]
        return PushdownGrammar(self.name, Pushdown(alphabet, moves, old.outputs, old.initial))

    def contains(self, words: WordBatch) -> Bools:
        return self.pushdown.contains(words)

    def symbol_classes(self) -> Ints:
        roles, targets, pushes = self.pushdown.tables
        by_symbol = targets.swapaxes(0, 1).reshape(len(roles), -1)
        return number_rows(np.column_stack([by_symbol, pushes.T]))
