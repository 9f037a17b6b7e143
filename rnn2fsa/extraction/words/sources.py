"""Where the words come from: a rule's language, or the user's own words."""

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.extraction.table import Table
from rnn2fsa.search.walks import Guide

LONGEST_SHORT, LONGEST = 64, 512
FEWEST_WORDS_TO_DIVIDE = 100

_LONG_SHARE = 0.2
_MOST_SPLICES = 32


class AroundLanguage:
    """Words that the table accepts, half of them edited. With more classes, each takes its turn."""

    longest_short = LONGEST_SHORT

    def __init__(
        self,
        table: Table,
        is_acceptor: bool,
        shortest: int,
        rng: np.random.Generator,
        long_share: float = _LONG_SHARE,
    ) -> None:
        self._guide, self._rng = Guide(table.transitions[:, table.groups]), rng
        self._shortest, self._long_share = shortest, long_share
        classes = [1] if is_acceptor else np.unique(table.labels).tolist()
        self._ends = [np.flatnonzero(table.labels == label) for label in classes]

    def __call__(self, count: int) -> tuple[WordBatch, Bools]:
        long = round(count * self._long_share)
        words = WordBatch.join(
            [
                self._between(0, LONGEST_SHORT, count - long),
                self._between(LONGEST_SHORT + 1, LONGEST, long),
            ]
        )
        order = self._rng.permutation(len(words))
        words = words.take(order[words.lengths[order] >= self._shortest])
        return words, words.lengths > LONGEST_SHORT

    def _between(self, low: int, high: int, count: int) -> WordBatch:
        """Lengths at which the language has no word are drawn again, and at last any word does."""
        parts: list[WordBatch] = []
        for attempt in range(6):
            choices = self._rng.permutation(len(self._ends))[:8]
            for lengths, choice in zip(
                np.array_split(self._rng.integers(low, high + 1, count), len(choices)),
                choices,
                strict=True,
            ):
                ends = self._ends[choice] if attempt < 5 else None
                parts.append(self._guide.walks(ends, lengths, self._rng))
                count -= len(parts[-1])
            if not count:
                break
        return WordBatch.join(parts)


class AroundWords:
    """The user's words, and then their neighbours: words spliced, and a quarter edited."""

    def __init__(
        self,
        own: WordBatch,
        parents: WordBatch,
        longest_short: int,
        width: int,
        shortest: int,
        rng: np.random.Generator,
    ) -> None:
        self.longest_short = longest_short
        self._own, self._parents, self._shortest, self._rng = own, parents, shortest, rng
        self._odds = np.bincount(parents.symbols, minlength=width) + 1 / width

    @staticmethod
    def three(
        words: WordBatch, width: int, shortest: int, rngs: list[np.random.Generator]
    ) -> "list[AroundWords]":
        """Sources to feed the learner, choose the rungs and give the figures.

        No word's neighbours are in two of them, unless there are too few words to divide. The
        division does not depend on the seed, so that it holds when a run goes on.
        """
        distinct = sorted({tuple(word.tolist()) for word in words})
        words = WordBatch.of(distinct).take(np.random.default_rng(0).permutation(len(distinct)))
        if len(words) < FEWEST_WORDS_TO_DIVIDE:
            shares = [(words, words), (WordBatch.of([]), words), (WordBatch.of([]), words)]
        else:
            tenths = np.arange(len(words)) % 10
            parts = [words.take(which) for which in (tenths < 7, tenths >= 8, tenths == 7)]
            shares = [(part, part) for part in parts]
        middle = int(np.median(words.lengths))
        return [
            AroundWords(*share, middle, width, shortest, rng)
            for share, rng in zip(shares, rngs, strict=True)
        ]

    def __call__(self, count: int) -> tuple[WordBatch, Bools]:
        own, self._own = self._own.take(slice(count)), self._own.take(slice(count, None))
        words = WordBatch.join([own, self._neighbours(count - len(own))])
        words = words.take(words.lengths >= self._shortest)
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
    """Half from around a table's language, and half from around words that it may lack."""

    longest_short = LONGEST_SHORT

    def __init__(self, language: AroundLanguage, words: AroundWords) -> None:
        self._sources = language, words

    def __call__(self, count: int) -> tuple[WordBatch, Bools]:
        words = WordBatch.join([source(count // 2 + 1)[0] for source in self._sources])
        return words, words.lengths > LONGEST_SHORT


Source = AroundLanguage | AroundWords | Blend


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
