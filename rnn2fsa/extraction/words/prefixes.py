"""Words in which every prefix counts as a labelled word too.

A network that is stepped answers all the prefixes of a word at no further cost. A prefix weighs as
much as words like it, of about its length and in its state of the rule, tend to end there. The
weighted prefixes then have about the error of the words themselves, with much less noise.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample, error_weights
from rnn2fsa.learning.scores import NO_ANSWER

_LENGTH_RATIO = 1.25  # within which lengths count as alike


@dataclass(frozen=True, eq=False)
class Prefixes:
    """`labels` and `weights` have a place for each prefix of each word, from the empty one on."""

    words: WordBatch
    labels: Ints  # int32
    weights: Floats  # float32

    @staticmethod
    def of(sample: Sample) -> "Prefixes":
        """Only the whole words count."""
        weights = np.zeros(len(sample) + len(sample.words.symbols), np.float32)
        weights[_starts(sample.words)[1:] - 1] = sample.weights
        labels = np.repeat(sample.labels.astype(np.int32), sample.words.lengths + 1)
        return Prefixes(sample.words, labels, weights)

    @staticmethod
    def weighed(sample: Sample, rule: Table, longest_short: int) -> "Prefixes":
        """Every prefix counts, if the sample has their answers."""
        if sample.prefix_labels is None:
            return Prefixes.of(sample)
        words, starts, labels = sample.words, _starts(sample.words), sample.prefix_labels.symbols
        lengths = np.arange(starts[-1]) - np.repeat(starts[:-1], words.lengths + 1)
        every_length = np.arange(words.lengths.max(initial=0) + 1)
        bands = (np.log1p(every_length) / np.log(_LENGTH_RATIO)).astype(np.int64)
        bands += every_length > longest_short
        kinds = (bands * rule.size)[lengths]
        kinds += tables.paths(rule.transitions, 0, rule.in_columns(words))[0]
        passing = np.bincount(kinds)
        ending = np.bincount(kinds[starts[1:] - 1], minlength=len(passing))
        shares = (ending / np.maximum(passing, 1))[kinds]
        shares[labels == NO_ANSWER] = 0
        labels = np.maximum(labels, 0)
        weights = error_weights(labels, lengths > longest_short, sample.is_balanced, shares)
        return Prefixes(words, labels, weights.astype(np.float32))

    @cached_property
    def mean_weight(self) -> float:
        """Of the prefixes that count."""
        return float(self.weights.sum() / count) if (count := np.count_nonzero(self.weights)) else 1

    @cached_property
    def starts(self) -> Ints:
        """The place of each word's empty prefix, and then the count of all places."""
        return _starts(self.words)

    def some_words(self, symbols: int, rng: np.random.Generator) -> slice:
        """Neighbouring words with about that many symbols. They are in random order already."""
        count = symbols * len(self.words) // max(len(self.words.symbols), 1) + 1
        first = int(rng.integers(max(len(self.words) - count, 0) + 1))
        return slice(first, first + count)

    def part(self, symbols: int, rng: np.random.Generator) -> "Prefixes":
        some = self.some_words(symbols, rng)
        words, start = self.words.take(some), self.starts[some.start]
        places = slice(start, start + len(words) + len(words.symbols))
        return Prefixes(words, self.labels[places], self.weights[places])


def _starts(words: WordBatch) -> Ints:
    return words.offsets + np.arange(len(words.offsets))
