"""Looking for words on which a table is wrong, where sampling its language has found none."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.protocols import Counterexamples, EquivalenceTest
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import Model, Stepper
from rnn2fsa.search.beams import BeamSearch
from rnn2fsa.search.conformance import RandomWpMethod
from rnn2fsa.search.refinement import AbstractionRefinement
from rnn2fsa.search.walks import GuidedSampling

_FAILURES_ALLOWED = 3  # at one width of cut, while shrinking
_MOST_CHECKED_STATES = 1000  # by the tests that must tell every two states apart


class Hunter:
    """Keeps what it finds in `found`. The empty word is left to the exhaustive search."""

    def __init__(self, model: Model, rng: np.random.Generator) -> None:
        self.found = Sample.join([])
        self._model, self._rng = model, rng
        self._refinement = AbstractionRefinement()

    def hunt(self, table: Table, meter: Meter, thorough: bool) -> WordBatch:
        """Each way in turn, until one finds something. Raises `BudgetSpent` if cut short."""
        model, seed = self._model, int(self._rng.integers(1 << 31))
        hypothesis = table.automaton(model.alphabet, model.classes)
        tests: list[EquivalenceTest] = [GuidedSampling(words=2000, max_length=32, seed=seed)]
        if table.size <= _MOST_CHECKED_STATES:
            tests.append(RandomWpMethod(words=10_000 if thorough else 2000, seed=seed))
            if isinstance(model, Stepper):
                tests.append(self._refinement)
        if thorough:
            tests.append(GuidedSampling(words=4000, max_length=2048, seed=seed))
        for test in tests:
            allowance = meter.part(0.3) if test is self._refinement else meter
            outcome = test.check(hypothesis, model, allowance)
            if isinstance(outcome, Counterexamples) and any(outcome.words):
                return self.keep(filter(None, outcome.words[:8]), meter)
            meter.spend(0)
        if isinstance(model, Stepper):
            depth = 128 if thorough else 32
            outcome = BeamSearch(depth=depth, seed=seed).check(hypothesis, model, meter)
            meter.spend(0)
            if isinstance(outcome, Counterexamples):
                return self.keep(outcome.words, meter)
        return WordBatch.of([])

    def shrunk(self, table: Table, word: WordBatch, meter: Meter) -> WordBatch:
        """Cut pieces out of one word for as long as the table stays wrong and the meter allows."""
        queries, cut, failures = Queries(self._model, meter), len(word.symbols) // 2, 0
        answer = None
        with suppress(BudgetSpent):
            while cut:
                symbols, places = word.symbols, len(word.symbols) - cut + 1
                starts = self._rng.permutation(places)[: 12 if len(symbols) > 48 else None]
                trials = WordBatch.of(np.delete(symbols, slice(at, at + cut)) for at in starts)
                answers = queries.ask(trials)
                if len(wrong := np.flatnonzero(answers != table.classify(trials))[:1]):
                    word, answer, failures = trials.take(wrong), answers[wrong], 0
                    cut = min(cut, len(word.symbols) // 2)
                elif len(starts) == places or (failures := failures + 1) == _FAILURES_ALLOWED:
                    cut, failures = (cut * 2 // 3 if cut > 6 else cut - 1), 0
        if answer is not None:
            self.found = Sample.join([self.found, Sample(word, answer, np.zeros(1, bool))])
        return word

    def keep(self, words: Iterable[Word], meter: Meter | None = None) -> WordBatch:
        batch = WordBatch.encode(self._model.alphabet, words)
        answers = Queries(self._model, meter).ask(batch)
        self.found = Sample.join([self.found, Sample(batch, answers, np.zeros(len(batch), bool))])
        return batch
