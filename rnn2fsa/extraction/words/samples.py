"""Words with the network's answers, and the error of a table on them."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.prefix_answers import prefix_answers
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.scores import NO_ANSWER
from rnn2fsa.networks.protocol import Stepper

# Draws about that many words, and says which of them are long.
Draw = Callable[[int], tuple[WordBatch, Bools]]

_FIRST_BATCH, _LARGEST_BATCH = 20, 2000
_SYMBOLS_A_QUERY, _LEAST_SYMBOLS = 8, 60_000
_LEAST_CLASS_SHARE = 0.1  # of an even share, so that a handful of words cannot decide an error


@dataclass(frozen=True, eq=False)
class Sample:
    words: WordBatch
    labels: Ints
    is_long: Bools
    is_balanced: bool = True  # an error is the mean over the classes, not over the words
    prefix_labels: WordBatch | None = None  # for each word, from its empty prefix on

    @staticmethod
    def join(samples: "list[Sample]") -> "Sample":
        rows = [each.prefix_labels for each in samples if each.prefix_labels is not None]
        has_all_rows = rows and sum(map(len, rows)) == sum(map(len, samples))
        return Sample(
            WordBatch.join([sample.words for sample in samples]),
            np.concatenate([np.zeros(0, np.int32), *(sample.labels for sample in samples)]),
            np.concatenate([np.zeros(0, bool), *(sample.is_long for sample in samples)]),
            all(sample.is_balanced for sample in samples),
            WordBatch.join(rows) if has_all_rows else None,
        )

    @staticmethod
    def of(words: WordBatch, labels: Ints) -> "Sample":
        """Words that count alike."""
        return Sample(words, labels, np.zeros(len(words), bool), is_balanced=False)

    @staticmethod
    def asked(words: WordBatch, queries: Queries) -> "Sample":
        """The first of the words, as many as the queries' meter allows."""
        labels, done = [np.zeros(0, np.int32)], 0
        with suppress(BudgetSpent):
            while done < len(words):
                count = int(min(done + _FIRST_BATCH, max(queries.meter.affordable, 1)))
                labels.append(queries.ask_with_gaps(words.take(slice(done, done + count))))
                done += len(labels[-1])
        return Sample.of(words.take(slice(done)), np.concatenate(labels)).answered()

    @staticmethod
    def drawn(
        draw: Draw, queries: Queries, most_words: int, with_prefixes: bool = False
    ) -> "Sample":
        """Draw and label words until there are enough, or the queries' meter is spent.

        `with_prefixes` labels those too, where that costs little more.
        """
        network = queries.teacher if isinstance(queries.teacher, Stepper) else None
        network = network if with_prefixes and network and network.reads_cheaply else None
        parts, count, total = [], _FIRST_BATCH, 0
        # A time limit lets a black box answer few long words, and so must a limit on queries.
        symbols_left = max(_SYMBOLS_A_QUERY * queries.meter.affordable, _LEAST_SYMBOLS)
        with suppress(BudgetSpent):
            while total < most_words and symbols_left > 0:
                words, is_long = draw(min(count, most_words - total))
                affordable = slice(int(min(max(queries.meter.affordable, 1), len(words))))
                words, is_long = words.take(affordable), is_long[affordable]
                if network:
                    rows = prefix_answers(network, words, queries.meter)
                    labels = rows.symbols[rows.offsets[1:] - 1]
                    queries.note_gaps(words.take(labels == NO_ANSWER))
                else:
                    rows, labels = None, queries.ask_with_gaps(words)
                parts.append(Sample(words, labels, is_long, prefix_labels=rows).answered())
                symbols_left -= len(words.symbols) * queries.pays_for_prefix
                total += count
                count = min(max(total // 3, count), _LARGEST_BATCH)
        return Sample.join(parts)

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, which: Ints | Bools | slice) -> "Sample":
        words = self.words.take(which)
        rows = None if self.prefix_labels is None else self.prefix_labels.take(which)
        return Sample(words, self.labels[which], self.is_long[which], self.is_balanced, rows)

    def answered(self) -> "Sample":
        return self.take(self.labels != NO_ANSWER) if NO_ANSWER in self.labels else self

    @property
    def has_rare_class(self) -> bool:
        counts = np.bincount(self.labels)
        counts = counts[counts > 0]
        return len(counts) < 2 or bool(counts.min() < _LEAST_CLASS_SHARE * counts.mean())

    @cached_property
    def weights(self) -> Floats:
        """What a wrong word adds to the error of its part, short or long."""
        return error_weights(self.labels, self.is_long, self.is_balanced, np.ones(len(self)))

    def effective_size(self, long: bool) -> int:
        """How many words of equal weight would measure an error of that part as well."""
        weights = self.weights[self.is_long == long]
        return round(weights.sum() ** 2 / (weights @ weights)) if len(weights) else 0

    def wrong(self, table: Table) -> Bools:
        return np.asarray(table.classify(self.words) != self.labels)

    def wrong_if_constant(self) -> Bools:
        """The mistakes of the best constant answer."""
        return np.asarray(self.labels != np.bincount(self.labels, self.weights, 1).argmax())

    def error(self, wrong: Bools) -> float:
        """The mean of the errors on the short and on the long words."""
        return float(self.weights[wrong].sum() / max(len(np.unique(self.is_long)), 1))

    def part_error(self, wrong: Bools, long: bool) -> float | None:
        part = self.is_long == long
        return float(self.weights[wrong & part].sum()) if part.any() else None


def error_weights(labels: Ints, is_long: Bools, is_balanced: bool, shares: Floats) -> Floats:
    """What a wrong word adds to the error of its part, where it counts as a share of a word."""
    width = int(labels.max(initial=0)) + 1
    cells = labels + width * is_long
    counts = np.bincount(cells, shares, 2 * width).reshape(2, width)
    totals = counts.sum(axis=1, keepdims=True)
    classes = np.count_nonzero(counts, axis=1)[:, None]
    balanced = np.maximum(classes * counts, _LEAST_CLASS_SHARE * totals)
    divisors = balanced if is_balanced else np.broadcast_to(totals, counts.shape)
    return np.asarray(shares / np.where(divisors > 0, divisors, 1).ravel()[cells])
