"""A learner at work on a network, seen through tables."""

import copy

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.active import ActiveLearner
from rnn2fsa.learning.protocols import Learner
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.symbol_groups import Grouped
from rnn2fsa.networks.protocol import Model

_MOST_UNGROUPED_SYMBOLS = 8
_FEED_SYMBOLS_A_ROUND = 400_000


class Pupil:
    """After `BudgetSpent` the learner is in mid-step, so the next call teaches a fresh one."""

    def __init__(self, model: Model, learner: Learner) -> None:
        self._model, self._untaught = model, learner
        self._lessons: list[tuple[WordBatch, bool]] = []
        self._learner: Learner | None = None
        self._queries = Queries(model)

    def with_lessons(self, count: int) -> "Pupil":
        """Another pupil, who has had the first lessons of this one."""
        other = Pupil(self._model, self._untaught)
        other._lessons = self._lessons[:count]
        return other

    @property
    def lessons(self) -> int:
        return len(self._lessons)

    def table(self, meter: Meter) -> Table:
        self._queries.meter = meter
        if self._learner is None:
            learner = copy.deepcopy(self._untaught)
            if len(self._model.alphabet) > _MOST_UNGROUPED_SYMBOLS:
                learner = Grouped(learner)
            learner.start(self._queries, "moore")
            for words, fully in self._lessons:
                self._refine(learner, words, fully)
            self._learner = learner
        return Table.of(self._learner.hypothesis(), self._model.classes)

    def leaders(self) -> Ints | None:
        """The symbols that stand for the others, on a large alphabet."""
        return self._learner.groups.leaders if isinstance(self._learner, Grouped) else None

    def teach(self, words: WordBatch, meter: Meter, fully: bool = True) -> None:
        """Getting one odd word right can take many states, which help no other word."""
        if self._learner is None:
            self.table(meter)
        learner, self._learner, self._queries.meter = self._learner, None, meter
        assert learner is not None
        self._refine(learner, words, fully)
        self._learner = learner
        self._lessons.append((words, fully))

    def lesson_from(
        self, feed: Sample, table: Table, meter: Meter, rng: np.random.Generator
    ) -> WordBatch:
        """Wrong words, drawn by what they add to the error and with a liking for short ones."""
        parts = list(feed.words.chunks(_FEED_SYMBOLS_A_ROUND))
        count = table.size // 16 + 1
        for part in (parts[index] for index in rng.permutation(len(parts))):
            if len(wrong := part.start + np.flatnonzero(feed.take(part).wrong(table))):
                odds = feed.weights[wrong] / (feed.words.lengths[wrong] + 1)
                wrong = wrong[np.argsort(rng.exponential(size=len(wrong)) / odds)]
                return self._sparing_groups(
                    feed.words.take(wrong[: 4 * count + 12]), table, meter
                ).take(slice(count))
        return WordBatch.of([])

    def _sparing_groups(self, words: WordBatch, table: Table, meter: Meter) -> WordBatch:
        """Split groups of symbols only where they are behind most of the mistakes."""
        if not isinstance(self._learner, Grouped):
            return words
        self._queries.meter = meter
        led = self._learner.groups.led(words)
        still_wrong = led.take(self._queries.ask(led) != table.classify(led))
        return still_wrong if 3 * len(still_wrong) >= len(words) else words.take(slice(2))

    def _refine(self, learner: Learner, words: WordBatch, fully: bool) -> None:
        """Rounding in a black box can change an answer with the batch. Such a word is dropped."""
        words = words.take(self._queries.disagrees(learner.hypothesis(), words))
        if len(words) and not fully and isinstance(learner, ActiveLearner):
            learner.correct_once(words)
        elif len(words):
            learner.refine(words.decode(self._model.alphabet))
