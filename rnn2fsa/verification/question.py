"""A comparison of a model with a language, on the words that the user asks about."""

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.automata.tables import breadth_first
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import Model
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.verification.checker.claim import Claim, check_max_length, class_of


class Question(Comparison):
    """The grammars read the model's alphabet. `claim` is `None` if one of them is context-free.

    `table` knows nothing of `max_length`. With no claim, it has one state, which is live.
    """

    def __init__(
        self,
        model: Model,
        against: Grammar,
        meter: Meter | None = None,
        *,
        within: Grammar | None = None,
        ignore_empty: bool = False,
        max_length: int | None = None,
    ) -> None:
        check_max_length(max_length)
        self.model, self.against, self.within = model, against, within
        self.ignore_empty = ignore_empty
        valid = within.automaton if within else None
        if within and not isinstance(valid, DFA | None):
            raise InputError(f"{within.name} has outputs but no members. Give --within a language.")
        self.claim: Claim | None = None
        table = Specification(np.zeros((1, len(model.alphabet)), np.int32), np.zeros(1, np.int64))
        if against.automaton and (within is None or isinstance(valid, DFA)):
            self.claim = Claim(
                automaton=against.automaton,
                within=valid if isinstance(valid, DFA) else None,
                ignore_empty=ignore_empty,
                max_length=max_length,
            )
            table = self.claim.table(model, count_length=False).minimised()
            _refuse_emptiness(table, max_length)
        super().__init__(Queries(model, meter), table, int(ignore_empty), max_length)
        if self.claim is None:
            self.stepper = None  # only whole words have a wanted class

    def wanted(self, words: WordBatch) -> Ints:
        if self.claim:
            return super().wanted(words)
        wanted, which = np.full(len(words), ANY), np.flatnonzero(self.fits(words.lengths))
        if self.within:
            which = which[
                np.array(self.within.answer(words.take(which).decode(self.alphabet)), bool)
            ]
        outputs = self.against.answer(words.take(which).decode(self.alphabet))
        classes = {output: class_of(self.model, output) for output in set(outputs)}
        wanted[which] = [classes[output] for output in outputs]
        return wanted


def _refuse_emptiness(table: Specification, max_length: int | None) -> None:
    """A proof about no words would mislead."""
    tree = breadth_first(table.transitions, 0)
    counted = tree.order[table.wanted[tree.order] != ANY]
    if not len(counted):
        raise InputError("No word is left to compare. Give --within a language with words.")
    if max_length is not None and (shortest := len(tree.path(counted[0]))) > max_length:
        raise InputError(f"No word is left to compare. Give a --max-length of {shortest} or more.")
