"""A comparison of a model with a language, on the words that the user asks about."""

from dataclasses import KW_ONLY, dataclass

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
from rnn2fsa.verification.checker.claim import Claim, check_scope, wanted_class


@dataclass(frozen=True)
class Scope:
    """The language, and the words that count. The grammars read the model's alphabet."""

    against: Grammar
    _: KW_ONLY
    within: Grammar | None = None
    ignore_empty: bool = False
    max_length: int | None = None
    only: str | None = None

    def __post_init__(self) -> None:
        check_scope(self.max_length, self.only)
        if self.within and not isinstance(self.within.automaton, DFA | None):
            name = self.within.name
            raise InputError(f"{name} has outputs but no members. Give --within a language.")

    @property
    def claim(self) -> Claim | None:
        """`None` if one of the grammars is context-free."""
        valid = self.within and self.within.automaton
        if self.against.automaton is None or (self.within and valid is None):
            return None
        return Claim(
            automaton=self.against.automaton,
            within=valid if isinstance(valid, DFA) else None,
            ignore_empty=self.ignore_empty,
            max_length=self.max_length,
            only=self.only,
        )


class VerificationProblem(Comparison):
    """`table` knows nothing of `max_length`. With no claim, it has one state, which is live."""

    def __init__(self, model: Model, scope: Scope, meter: Meter | None = None) -> None:
        self.model, self.scope, self.claim = model, scope, scope.claim
        table = Specification(np.zeros((1, len(model.alphabet)), np.int32), np.zeros(1, np.int64))
        if self.claim:
            table = self.claim.table(model, count_length=False).minimised()
            _refuse_emptiness(table, scope)
        super().__init__(Queries(model, meter), table, int(scope.ignore_empty), scope.max_length)
        if self.claim is None:
            self.stepper = None  # only whole words have a wanted class

    def wanted(self, words: WordBatch) -> Ints:
        if self.claim:
            return super().wanted(words)
        wanted, which = np.full(len(words), ANY), np.flatnonzero(self.fits(words.lengths))
        if within := self.scope.within:
            which = which[np.array(within.answer(words.take(which).decode(self.alphabet)), bool)]
        outputs = self.scope.against.answer(words.take(which).decode(self.alphabet))
        classes = {each: wanted_class(self.model, each, self.scope.only) for each in set(outputs)}
        wanted[which] = [classes[output] for output in outputs]
        return wanted


def _refuse_emptiness(table: Specification, scope: Scope) -> None:
    """A proof about no words would mislead."""
    tree = breadth_first(table.transitions, 0)
    counted = tree.order[table.wanted[tree.order] != ANY]
    if not len(counted):
        remedy = "Leave out --only" if scope.only else "Give --within a language with words"
        raise InputError(f"No word is left to compare. {remedy}.")
    shortest = len(tree.path(counted[0]))
    if scope.max_length is not None and shortest > scope.max_length:
        raise InputError(f"No word is left to compare. Give a --max-length of {shortest} or more.")
