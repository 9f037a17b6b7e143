"""The one learning loop as extraction drives it: on tables, and with a record of every round."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import TeacherError
from rnn2fsa.extraction.request import Request, RoundReport
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
from rnn2fsa.learning.lstar import LStar
from rnn2fsa.learning.protocols import (
    Counterexamples,
    EquivalenceTest,
    Learner,
    NoneFound,
    Outcome,
    Teacher,
)
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.rounds import rounds
from rnn2fsa.learning.symbol_groups import Grouped
from rnn2fsa.networks.protocol import ACCEPTOR, Model, Stepper
from rnn2fsa.search.equivalence import InTurn, Tally, name_of

_MOST_UNGROUPED_SYMBOLS = 8
_QUERIES_A_ROUNDING = 1000  # a teacher that contradicts itself sooner is random
_LEARNER_NAMES: dict[type, str] = {LStar: "L*", KearnsVazirani: "Kearns-Vazirani"}
_MOST_KEPT = 400  # counterexamples
_FREE_BATCHES, _QUERIES_A_BATCH = 150, 150


class LearningLoop:
    def __init__(self, request: Request) -> None:
        self._request, self._model = request, request.model
        self._teacher = self._model
        if request.max_length and not isinstance(self._model, Stepper):
            self._teacher = _LastSymbols(self._model, request.max_length)
        self.first_learner = request.learner or LStar()
        self._tests: list[InTurn] = []
        self._counted = Counter[tuple[int, str]]()
        self.counterexamples = Sample.join([])  # the first ones, with the network's answers
        self.last_finder = ""
        self.warnings: tuple[str, ...] = ()

    @property
    def learner_name(self) -> str:
        return _LEARNER_NAMES.get(type(self.first_learner), type(self.first_learner).__name__)

    @property
    def found_by(self) -> dict[str, Tally]:
        totals: dict[str, Tally] = {}
        for name, tally in (pair for test in self._tests for pair in test.found_by.items()):
            total = totals.setdefault(name, Tally())
            total.rounds += tally.rounds
            total.counterexamples += tally.counterexamples
        return totals

    @property
    def own_tests(self) -> list[EquivalenceTest]:
        """The teacher's own answer to equivalence queries, if it has one."""
        test = self._model.own_test
        return [_WithinLengths(test, self._request.lengths)] if test else []

    def grouped(self, learner: Learner) -> Learner:
        is_large = len(self._model.alphabet) > _MOST_UNGROUPED_SYMBOLS
        return Grouped(learner) if is_large and not isinstance(learner, Grouped) else learner

    def rounds(
        self, learner: Learner, test: InTurn, meter: Meter
    ) -> Iterator[tuple[Table, Outcome]]:
        try:
            for found in rounds(learner, self._teacher, test, kind=self._kind, meter=meter):
                self._record(found.hypothesis, test, found.outcome, meter)
                yield Table.of(found.hypothesis, self._model.classes), found.outcome
        except TeacherError as error:  # a black box may round otherwise in another batch
            if meter.queries < _QUERIES_A_ROUNDING and len(self._tests) <= 1:
                raise
            self.warnings = self.warnings or (str(error),)

    def paced_rounds(
        self, learner: Learner, test: InTurn, meter: Meter
    ) -> Iterator[tuple[Table, Outcome]]:
        """A call to a black box takes as long as many queries. A time limit ends a learner whose
        batches stay small, and so must a limit on queries."""
        is_paced = not meter.budget.seconds and not isinstance(self._model, Stepper)
        last_batch = meter.batches + _FREE_BATCHES + meter.queries_left / _QUERIES_A_BATCH
        for found in self.rounds(learner, test, meter):
            yield found
            if is_paced and meter.batches > last_batch:
                return

    def check(self, table: Table, test: InTurn, meter: Meter) -> Outcome:
        """One equivalence query, on a table that no learner holds."""
        hypothesis = self.hypothesis_of(table)
        outcome = test.check(hypothesis, self._teacher, meter)
        self._record(hypothesis, test, outcome, meter)
        return outcome

    def hypothesis_of(self, table: Table) -> Automaton:
        return table.automaton(self._model.alphabet, self._model.classes, self._kind)

    def keep(self, words: WordBatch, meter: Meter) -> None:
        with suppress(BudgetSpent):
            answered = Sample.of(words, Queries(self._model, meter).ask(words))
            self.counterexamples = Sample.join([self.counterexamples, answered])

    @property
    def _kind(self) -> str:
        return "dfa" if self._model.classes == ACCEPTOR else "moore"

    def _record(self, hypothesis: Automaton, test: InTurn, outcome: Outcome, meter: Meter) -> None:
        self._tests += [test] * (test not in self._tests)
        self.last_finder = list(test.found_by)[-1]
        for name, tally in test.found_by.items():
            if tally.counterexamples > self._counted[id(test), name]:
                self.last_finder, self._counted[id(test), name] = name, tally.counterexamples
        if isinstance(outcome, Counterexamples):
            word = outcome.words[0]
            fits = len(word) <= (self._request.max_length or len(word))
            if fits and len(self.counterexamples) < _MOST_KEPT:
                self.keep(WordBatch.encode(self._model.alphabet, [word]), meter)
        report = RoundReport.of(self.last_finder, hypothesis.size, outcome, self._model.alphabet)
        self._request.on_round(report)


class _WithinLengths:
    def __init__(self, test: EquivalenceTest, lengths: Lengths) -> None:
        self.name, self._test, self._lengths = name_of(test), test, lengths

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        outcome = self._test.check(hypothesis, teacher, meter)
        if not isinstance(outcome, Counterexamples):
            return outcome
        words = self._lengths.kept(WordBatch.encode(hypothesis.alphabet, outcome.words))
        return Counterexamples(tuple(words.decode(hypothesis.alphabet))) if words else NoneFound(0)


class _LastSymbols(Model):
    """A learner joins prefixes and suffixes into words that the model may not take. No test and no
    figure rests on those, so any steady answer will do: that for the word's last symbols."""

    def __init__(self, model: Model, longest: int) -> None:
        self.alphabet, self.classes = model.alphabet, model.classes
        self._model, self._longest = model, longest

    def scores(self, words: WordBatch) -> Floats:
        lengths = np.minimum(words.lengths, self._longest)
        scores = self._model.scores(words.spans(words.offsets[1:] - lengths, lengths))
        self.classes = self._model.classes
        return scores
