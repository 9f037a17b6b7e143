"""Where the words come from: a rule's language, or the user's own words."""

from typing import NamedTuple, Protocol

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words, possible_lengths
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.search.walks import Guide

LONGEST_SHORT, LONGEST = 64, 512
FEWEST_WORDS_TO_DIVIDE = 100

_LONG_SHARE = 0.2
_MOST_SPLICES = 32
_CLASSES_AT_ONCE = 8


class Source(Protocol):
    longest_short: int  # longer words are long

    def __call__(self, count: int) -> tuple[WordBatch, Bools]:
        """About that many words, and which of them are long."""


class AroundLanguage:
    """Words that the table accepts, half of them edited. With more classes, each takes its turn."""

    longest_short = LONGEST_SHORT

    def __init__(
        self, table: Table, is_acceptor: bool, lengths: Lengths, rng: np.random.Generator
    ) -> None:
        self._guide, self._rng, self._lengths = Guide(table.by_symbol), rng, lengths
        self._longest = lengths.capped(LONGEST)
        self.longest_short = min(LONGEST_SHORT, (self._longest + 1) // 2)
        classes = [1] if is_acceptor else np.unique(table.labels).tolist()
        self._ends = [table.labels == label for label in classes]
        self._possible = [
            possible_lengths(table.transitions, ends, 0, self._longest) for ends in self._ends
        ]

    def __call__(self, count: int) -> tuple[WordBatch, Bools]:
        long = round(count * _LONG_SHARE) * (self._longest > self.longest_short)
        words = WordBatch.join(
            [
                self._between(0, self.longest_short, count - long),
                self._between(self.longest_short + 1, self._longest, long),
            ]
        )
        words = self._lengths.kept(words.take(self._rng.permutation(len(words))))
        return words, words.lengths > self.longest_short

    def _between(self, low: int, high: int, count: int) -> WordBatch:
        """Where the language has no word of these lengths, any word does."""
        rng, ranges = self._rng, [each[(low <= each) & (each <= high)] for each in self._possible]
        classes = [c for c in rng.permutation(len(ranges)) if len(ranges[c])][:_CLASSES_AT_ONCE]
        if not classes:
            return self._guide.walks(None, rng.integers(low, max(low, high) + 1, count), rng)
        counts = np.bincount(np.arange(count) % len(classes), minlength=len(classes))
        return WordBatch.join(
            [
                self._guide.walks(np.flatnonzero(self._ends[c]), rng.choice(ranges[c], some), rng)
                for c, some in zip(classes, counts, strict=True)
            ]
        )


class Division(NamedTuple):
    """The user's distinct words, to feed the learners, to choose by, and to give the figures.

    It does not depend on the seed, so that it holds when a run goes on.
    """

    feed: WordBatch
    choosing: WordBatch  # this and `figures` are empty if there are too few words to divide
    figures: WordBatch

    @staticmethod
    def of(words: WordBatch) -> "Division":
        distinct = sorted({tuple(word.tolist()) for word in words})
        words = WordBatch.of(distinct).take(np.random.default_rng(0).permutation(len(distinct)))
        if len(words) < FEWEST_WORDS_TO_DIVIDE:
            return Division(words, WordBatch.of([]), WordBatch.of([]))
        tenths = np.arange(len(words)) % 10
        return Division(*map(words.take, (tenths < 7, tenths >= 8, tenths == 7)))


class AroundWords:
    """Some words, and then their neighbours: words spliced, and a quarter edited."""

    def __init__(
        self,
        own: WordBatch,
        parents: WordBatch,
        longest_short: int,
        width: int,
        lengths: Lengths,
        rng: np.random.Generator,
    ) -> None:
        self.longest_short = longest_short
        self._own, self._parents, self._lengths, self._rng = own, parents, lengths, rng
        self._odds = np.bincount(parents.symbols, minlength=width) + 1 / width

    @staticmethod
    def three(
        words: Division, width: int, lengths: Lengths, rngs: list[np.random.Generator]
    ) -> "list[AroundWords]":
        """No word's neighbours are in two of them, unless there were too few words to divide."""
        middle = int(np.median(WordBatch.join(words).lengths))
        return [
            AroundWords(part, part if len(part) else words.feed, middle, width, lengths, rng)
            for part, rng in zip(words, rngs, strict=True)
        ]

    def __call__(self, count: int) -> tuple[WordBatch, Bools]:
        own, self._own = self._own.take(slice(count)), self._own.take(slice(count, None))
        words = self._lengths.kept(WordBatch.join([own, self._neighbours(count - len(own))]))
        return words, words.lengths > self.longest_short

    def _neighbours(self, count: int) -> WordBatch:
        rng = self._rng
        words = self._parents.take(rng.integers(len(self._parents), size=count))
        most_splices = min(len(words.symbols) // (3 * count + 1) + 1, _MOST_SPLICES)
        for _ in range(rng.integers(1, most_splices + 1) if count else 0):
            words = _spliced(words, rng)
        edited = rng.random(count) < (0.25 if len(self._parents) >= 10 else 0.9)
        return edit_words(words, edited * rng.geometric(0.5, count), self._odds, rng)


class Blend:
    """Half from the first source and half from the others."""

    def __init__(self, first: Source, *others: Source) -> None:
        self.longest_short = first.longest_short
        self._first, self._others = first, others

    def __call__(self, count: int) -> tuple[WordBatch, Bools]:
        each = count // (2 * len(self._others))
        parts = [self._first(count - each * len(self._others))[0]]
        words = WordBatch.join(parts + [source(each)[0] for source in self._others if each])
        return words, words.lengths > self.longest_short


def _spliced(words: WordBatch, rng: np.random.Generator) -> WordBatch:
    """Give each word the tail of another, cut where the last few symbols were most alike."""
    cuts: Ints = (rng.random(len(words)) * (words.lengths + 1)).astype(np.int64)
    symbols = np.append(words.symbols, -1)
    context = [
        symbols[np.where(cuts >= back, words.offsets[:-1] + cuts - back, -1)]
        for back in range(rng.integers(0, 9), 0, -1)
    ]
    order = np.lexsort([cuts, *context])
    partners = np.roll(order, 1)
    heads = words.spans(words.offsets[order], cuts[order])
    tails = words.spans(words.offsets[partners] + cuts[partners], (words.lengths - cuts)[partners])
    return heads.followed_by(tails).take(rng.permutation(len(words)))
