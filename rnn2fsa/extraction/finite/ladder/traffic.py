"""The words by which growth decides where states are needed. They are never asked."""

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.sets import Feed
from rnn2fsa.search.walks import Guide

_FEWEST_SYMBOLS, _SYMBOLS_A_STATE, _MOST_SYMBOLS = 200_000, 60, 6_000_000


class Traffic:
    def __init__(self, feed: Feed, is_acceptor: bool, rng: np.random.Generator) -> None:
        self._feed, self._is_acceptor, self._rng = feed, is_acceptor, rng
        self._words = WordBatch.of([])

    def words_for(self, states: int, closer: Table | None) -> WordBatch:
        """Words like the feed's, and words of a table that is closer to the network's language."""
        wanted = int(np.clip(_SYMBOLS_A_STATE * states, _FEWEST_SYMBOLS, _MOST_SYMBOLS))
        while len(self._words.symbols) < wanted:
            self._words = WordBatch.join([self._words, self._drawn(500 + states // 20, closer)])
        return self._words.take(next(self._words.chunks(wanted)))

    def _drawn(self, count: int, closer: Table | None) -> WordBatch:
        rng, sample = self._rng, self._feed.sample
        parts = [self._feed.unanswered(count)]
        if len(sample):  # words of a rare class count for more
            odds = sample.weights / sample.weights.sum()
            parts.append(sample.words.take(rng.choice(len(odds), count // 8, p=odds)))
        if closer:
            guide, lengths = Guide(closer.by_symbol), parts[0].lengths[: count // 3]
            ends = np.flatnonzero(closer.labels == 1) if self._is_acceptor else None
            parts += [guide.walks(ends, lengths, rng), guide.walks(None, lengths[::2], rng)]
        words = WordBatch.join(parts)
        return words.take(rng.permutation(len(words)))
