"""What is asked of an extraction, and what it has gathered so far."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.hunting import Hunter
from rnn2fsa.extraction.finite.ladder import Candidate, Ladder
from rnn2fsa.extraction.finite.result import Progress
from rnn2fsa.extraction.request import Status
from rnn2fsa.extraction.result import Stop
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sources import (
    FEWEST_WORDS_TO_DIVIDE,
    AroundLanguage,
    AroundWords,
    Blend,
    Source,
)
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import ACCEPTOR, Model
from rnn2fsa.search.short_words import ShortAnswers

MAX_STATES = 100_000
MAX_TRANSITIONS = 5_000_000

_FEED, _CHOOSING, _FIGURES, _SEARCH = range(4)  # each has a random stream of its own
_MOST_WORDS = {_FEED: 60_000, _CHOOSING: 20_000, _FIGURES: 20_000}
_WORDS_WHILE_FLAWLESS = 8_000


@dataclass(kw_only=True)
class Job:
    model: Model
    meter: Meter
    own_words: WordBatch | None
    max_states: int | None
    ignore_empty: bool
    is_balanced: bool | None  # by default, unless the user's words have a mix of their own
    seed: int
    earlier: Progress = field(default_factory=Progress)
    watcher: Callable[[Status], None] | None = None

    def __post_init__(self) -> None:
        self.rng = self._stream(_SEARCH)
        self.hunter = Hunter(self.model, self.rng)
        self.hunter.keep(self.earlier.counterexamples)
        self.short = ShortAnswers(self.model)
        self.known = [self.short]  # and on a large alphabet, the words of its groups' leaders
        self.feed = self.figures = Sample.join([])
        self.ladder = Ladder(Sample.join([]), self.ignore_empty)
        self.scouted = WordBatch.of([])  # words with a rare answer, where short ones show few
        self.first_rungs: list[Table] = list(self.earlier.tables)
        self.rule: Table | None = self.earlier.rule
        self.centres: Floats | None = self.earlier.centres
        self.settled: Table | None = None  # on which a thorough search found nothing
        self.words_tested = 0
        self.stop: Stop | None = None  # where it was no limit of the budget
        self.warnings: set[str] = set()
        self.pace = 1.0  # symbols a second
        self.longest_short = AroundLanguage.longest_short
        self.notes: list[str] = []

    @property
    def shortest(self) -> int:
        return int(self.ignore_empty)

    @property
    def depth(self) -> int:
        return max(answers.length for answers in self.known)

    @property
    def unfaulted(self) -> Table | None:
        """The settled table, unless the choosing words show that the search was wrong."""
        return self.settled if self.settled and not self.ladder.scored(self.settled).error else None

    @property
    def size_limit(self) -> int:
        return max(min(MAX_STATES, MAX_TRANSITIONS // len(self.model.alphabet)), 2)

    def sources(self, around: Table, *purpose: int, blend: bool = False) -> Sequence[Source]:
        """For feeding, choosing and the figures. Another purpose has other, short words."""
        rngs = [self._stream(stream, *purpose) for stream in (_FEED, _CHOOSING, _FIGURES)]
        width, is_acceptor = len(self.model.alphabet), self.model.classes == ACCEPTOR
        if self.own_words is not None:
            return AroundWords.three(self.own_words, width, self.shortest, rngs)
        only_short = [0] * bool(purpose)
        language = [
            AroundLanguage(around, is_acceptor, self.shortest, rng, *only_short) for rng in rngs
        ]
        if len(self.scouted) and (purpose or blend):
            scouted = AroundWords.three(self.scouted, width, self.shortest, rngs)
            return [Blend(*pair) for pair in zip(language, scouted, strict=True)]
        return language

    def draw_words(self, around: Table, pilot: int = 0) -> None:
        """Draw the three sets, and put the rungs so far on a new ladder. A pilot has no figures."""
        self._sources = self.sources(around, *[2, pilot] * bool(pilot))
        self.longest_short = self._sources[_FIGURES].longest_short
        began = self.meter.seconds
        self.feed = self._drawn(_FEED, 0.04, _WORDS_WHILE_FLAWLESS)
        if len(self.scouted) and self.feed.has_rare_class and not pilot:
            self._sources, began = self.sources(around, blend=True), self.meter.seconds
            self.feed = self._drawn(_FEED, 0.04, _WORDS_WHILE_FLAWLESS)
        self.pace = (len(self.feed.words.symbols) + 1) / (self.meter.seconds - began)
        if self.is_balanced is None:
            is_sample = len(self.own_words or ()) >= FEWEST_WORDS_TO_DIVIDE
            self.is_balanced = not is_sample or self.feed.has_rare_class
        self.feed = replace(self.feed, is_balanced=self.is_balanced)
        most = None if self.feed.wrong(around).any() else _WORDS_WHILE_FLAWLESS
        if not pilot:
            self.figures = self._drawn(_FIGURES, 0.06, most)
        ladder = Ladder(self._drawn(_CHOOSING, 0.02 if pilot else 0.12, most), self.ignore_empty)
        for table in [*self.constants(), *self.first_rungs]:
            ladder.offer(table)
        self.ladder = ladder

    def offer(self, table: Table) -> Candidate:
        candidate = self.ladder.offer(table)
        if self.watcher:
            best = self.ladder.best(self.max_states or np.inf)
            self.watcher(Status(self.meter.share_used, best.table.size, best.error))
        return candidate

    def feed_more(self, share: float) -> None:
        if (room := _MOST_WORDS[_FEED] - len(self.feed)) <= 0:
            room = len(self.feed) // 4
            self.feed = self.feed.take(slice(len(self.feed) - room))
        self.feed = Sample.join([self.feed, self._drawn(_FEED, share, room)])

    def fresh_words(self, count: int) -> WordBatch:
        return self._sources[_FEED](count)[0]

    def constants(self) -> list[Table]:
        """A table of one state for each of the commonest answers."""
        seen = np.concatenate([self.feed.labels, *self.short.levels[:2], [0]])
        labels = np.argsort(-np.bincount(seen, minlength=2), kind="stable")[:2]
        groups = np.zeros(len(self.model.alphabet), np.int64)
        return [Table(np.zeros((1, 1), np.int32), np.array([label]), groups) for label in labels]

    def _drawn(self, purpose: int, share: float, most: int | None) -> Sample:
        queries = Queries(self.model, self.meter.part(share))
        sample = Sample.drawn(self._sources[purpose], queries, most or _MOST_WORDS[purpose])
        return replace(sample, is_balanced=self.is_balanced is not False)

    def _stream(self, stream: int, *purpose: int) -> np.random.Generator:
        run = self.earlier.runs if stream in (_FEED, _SEARCH) else 0
        return np.random.default_rng([self.seed, stream, run, len(purpose), *purpose])
