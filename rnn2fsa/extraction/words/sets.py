"""The words of an extraction, in three sets drawn apart: to feed, to choose by, and for figures."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.prefixes import Prefixes
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sources import LONGEST_SHORT, AroundWords, Blend, Division, Source
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.protocol import Model

_MOST_FEED, _MOST_HELD_OUT = 60_000, 20_000
_WORDS_WHILE_FLAWLESS = 8_000
_NONE = Sample.join([])


class UserWords(NamedTuple):
    """The parts of a `Division`, with the network's answers."""

    feed: Sample = _NONE
    choosing: Sample = _NONE
    figures: Sample = _NONE

    @staticmethod
    def asked(division: Division, model: Model, meter: Meter) -> "UserWords":
        parts = (words.take(slice(_MOST_HELD_OUT)) for words in division)
        return UserWords(
            *(Sample.asked(words, Queries(model, meter.part(shares.USER_WORDS))) for words in parts)
        )


@dataclass(frozen=True)
class WordSets:
    feed: Sample = _NONE
    choosing: Sample = _NONE
    figures: Sample = _NONE
    longest_short: int = LONGEST_SHORT
    feed_source: Source | None = None

    @property
    def is_blend(self) -> bool:
        return isinstance(self.feed_source, Blend)

    def with_at_least(self, own: UserWords) -> "WordSets":
        """Where the limit left room for fewer words than the user's that are answered already."""

        def larger(drawn: Sample, yours: Sample) -> Sample:
            is_long = yours.words.lengths > self.longest_short
            yours = replace(yours, is_long=is_long, is_balanced=drawn.is_balanced)
            return max(drawn, yours, key=len)

        feed, choosing, figures = map(larger, (self.feed, self.choosing, self.figures), own)
        return replace(self, feed=feed, choosing=choosing, figures=figures)

    @staticmethod
    def drawn(
        sources: list[Source], model: Model, rule: Table, is_balanced: bool | None, meter: Meter
    ) -> "WordSets":
        """`is_balanced=None` makes the errors balanced if a class is rare."""
        feed = _drawn_to_feed(sources[0], model, meter.part(shares.FEED), _WORDS_WHILE_FLAWLESS)
        most = _MOST_HELD_OUT if feed.wrong(rule).any() else _WORDS_WHILE_FLAWLESS
        figures = _drawn(sources[2], model, meter.part(shares.FIGURES), most)
        choosing = _drawn(sources[1], model, meter.part(shares.CHOOSING), most)
        is_balanced = feed.has_rare_class if is_balanced is None else is_balanced
        feed, choosing, figures = (
            replace(each, is_balanced=is_balanced) for each in (feed, choosing, figures)
        )
        return WordSets(feed, choosing, figures, sources[2].longest_short, sources[0])


class Feed:
    """The words that learners and local search may see. More can be drawn."""

    def __init__(self, sets: WordSets, rule: Table, model: Model, rng: np.random.Generator) -> None:
        assert sets.feed_source
        self.sample, self._source, self._model, self._rng = sets.feed, sets.feed_source, model, rng
        self._rule = rule
        self._prefixes: Prefixes | None = None

    def draw_more(self, meter: Meter) -> None:
        """A full feed gives up a quarter of its words."""
        kept = self.sample
        if (room := _MOST_FEED - len(kept)) <= 0:
            room = len(kept) // 4
            kept = kept.take(slice(len(kept) - room))
        more = _drawn_to_feed(self._source, self._model, meter, room)
        self.sample, self._prefixes = Sample.join([kept, more]), None

    def unanswered(self, count: int) -> WordBatch:
        return self._source(count)[0]

    def some(self, symbols: int) -> Prefixes:
        """A random part with about that many symbols."""
        if self._prefixes is None:
            self._prefixes = Prefixes.weighed(self.sample, self._rule, self._source.longest_short)
        return self._prefixes.part(symbols, self._rng)


def _drawn(source: Source, model: Model, meter: Meter, most: int) -> Sample:
    return Sample.drawn(source, Queries(model, meter), most)


def _drawn_to_feed(source: Source, model: Model, meter: Meter, most: int) -> Sample:
    """The user's words end in ways of their own, so that their prefixes cannot stand for them."""
    return Sample.drawn(source, Queries(model, meter), most, not isinstance(source, AroundWords))
