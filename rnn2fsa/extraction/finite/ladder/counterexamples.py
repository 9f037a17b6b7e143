"""The equivalence tests of the ladder: words whose answers are known, then a thorough search."""

from collections.abc import Callable, Sequence

import numpy as np

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.active import ActiveLearner
from rnn2fsa.learning.protocols import (
    Counterexamples,
    EquivalenceTest,
    Learner,
    NoneFound,
    Outcome,
    OutOfBudget,
    Teacher,
)
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.symbol_groups import Grouped
from rnn2fsa.networks.protocol import Model, Stepper
from rnn2fsa.search.beams import BeamSearch
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.conformance import RandomWpMethod
from rnn2fsa.search.equivalence import Limited, name_of
from rnn2fsa.search.refinement import AbstractionRefinement
from rnn2fsa.search.shrinking import shrunk
from rnn2fsa.search.walks import GuidedSampling

_SYMBOLS_A_ROUND = 400_000
_STATES_A_COUNTEREXAMPLE = 16
_MOST_CHECKED_STATES = 1000  # by the tests that must tell every two states apart


def thorough_tests(
    model: Model, lengths: Lengths, rng: np.random.Generator
) -> list[EquivalenceTest]:
    """Cheapest first. What they find is shrunk."""
    seed = int(rng.integers(1 << 31))

    def bounded(
        test: GuidedSampling | RandomWpMethod | AbstractionRefinement | BeamSearch,
    ) -> _Shrunk:
        return _Shrunk(test.within(1, lengths.longest), rng)

    first: list[EquivalenceTest] = [
        bounded(GuidedSampling(words=2000, max_length=32, seed=seed)),
        Limited(bounded(RandomWpMethod(words=10_000, seed=seed)), max_states=_MOST_CHECKED_STATES),
    ]
    long = bounded(GuidedSampling(words=4000, max_length=2048, seed=seed))
    if not isinstance(model, Stepper):
        return [*first, long]
    refinement = Limited(
        bounded(AbstractionRefinement()), share=shares.REFINEMENT, max_states=_MOST_CHECKED_STATES
    )
    return [*first, refinement, long, bounded(BeamSearch(depth=128, seed=seed))]


class FirstWrong:
    """The first wrong word of a sample."""

    def __init__(self, name: str, model: Model, sample: Callable[[], Sample]) -> None:
        self.name, self._model, self._sample = name, model, sample

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        sample = self._sample()
        wrong = np.flatnonzero(sample.wrong(Table.of(hypothesis, self._model.classes)))
        if not len(wrong):
            return NoneFound(len(sample))
        return Counterexamples(tuple(sample.words.take(wrong[:1]).decode(self._model.alphabet)))


class WrongInFeed:
    """Many wrong words a round, drawn by what they add to the error, and short ones more often."""

    name = "sample"

    def __init__(
        self, model: Model, feed: Sample, learner: Learner | None, rng: np.random.Generator
    ) -> None:
        self._model, self._feed, self._learner, self._rng = model, feed, learner, rng
        self._parts = [feed.take(part) for part in feed.words.chunks(_SYMBOLS_A_ROUND)]

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        table = Table.of(hypothesis, self._model.classes)
        count, queries = table.size // _STATES_A_COUNTEREXAMPLE + 1, Queries(self._model, meter)
        for part in (self._parts[index] for index in self._rng.permutation(len(self._parts))):
            wrong = np.flatnonzero(part.wrong(table))
            odds = part.weights[wrong] / (part.words.lengths[wrong] + 1)
            wrong = wrong[np.argsort(self._rng.exponential(size=len(wrong)) / odds)]
            if len(wrong):
                try:
                    words = part.words.take(wrong[: 4 * count + 12])
                    words = self._sparing_groups(words, table, queries).take(slice(count))
                except BudgetSpent:
                    return OutOfBudget()
                return Counterexamples(tuple(words.decode(self._model.alphabet)))
        return NoneFound(len(self._feed))

    def _sparing_groups(self, words: WordBatch, table: Table, queries: Queries) -> WordBatch:
        """Split groups of symbols only where they are behind most of the mistakes."""
        if not isinstance(self._learner, Grouped):
            return words
        led = self._learner.groups.led(words)
        still_wrong = led.take(queries.ask(led) != table.classify(led))
        return still_wrong if 3 * len(still_wrong) >= len(words) else words.take(slice(2))


class OneTransitionAWord:
    """Getting one odd word wholly right can take many states, which help no other word."""

    def __init__(self, learner: ActiveLearner, is_odd: Callable[[], bool]) -> None:
        self._learner, self._is_odd = learner, is_odd

    def start(self, teacher: Teacher, kind: str) -> None:
        self._alphabet = Queries.of(teacher).alphabet
        self._learner.start(teacher, kind)

    def hypothesis(self) -> Automaton:
        return self._learner.hypothesis()

    def refine(self, counterexamples: Sequence[Word]) -> None:
        if self._is_odd():
            self._learner.correct_once(WordBatch.encode(self._alphabet, counterexamples))
        else:
            self._learner.refine(counterexamples)


class _Shrunk:
    def __init__(self, test: EquivalenceTest, rng: np.random.Generator) -> None:
        self.name, self._test, self._rng = name_of(test), test, rng

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        outcome = self._test.check(hypothesis, teacher, meter)
        if not isinstance(outcome, Counterexamples):
            return outcome
        comparison = Comparison.of(hypothesis, teacher, meter.part(shares.SHRINKING_ONE), 1)
        words = WordBatch.encode(comparison.alphabet, outcome.words)
        word = shrunk(comparison, words[int(words.lengths.argmin())], self._rng)
        return Counterexamples((comparison.alphabet.decode(word.tolist()),))
