"""The network's own words: those of each class that are known so far, and what each weighs.

A network was trained on short words, and is sure of them. Far from its training it gives all sorts
of answers, mostly by a narrow margin. So short words and sure answers weigh the most.
"""

from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rnn2fsa import clock
from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.rule.census import Draw, stands_for
from rnn2fsa.extraction.table import Table
from rnn2fsa.networks.protocol import Model

LENGTH_DECAY = 0.8  # from each length to the next, once the answers have begun to vary

_UNCOUNTED = 0.1  # for words that no draw could give, beside those that one could
_MOST_FOR_ONE_WORD, _MOST_FORGIVEN = 0.1, 0.01
_SURE_MARGIN, _WIDE_PERCENTILE = 0.7, 90  # that share of a wide margin is sure
_FIRST_SYMBOLS, _MOST_SYMBOLS, _SECONDS_AT_ONCE = 512, 1 << 16, 0.04


class Answers(NamedTuple):
    words: WordBatch
    labels: Ints
    margins: Floats

    @staticmethod
    def join(parts: "list[Answers]") -> "Answers":
        return Answers(
            WordBatch.join([part.words for part in parts]),
            np.concatenate([np.zeros(0, np.int64), *(part.labels for part in parts)]),
            np.concatenate([np.zeros(0), *(part.margins for part in parts)]),
        )

    def take(self, which: Ints) -> "Answers":
        return Answers(self.words.take(which), self.labels[which], self.margins[which])


class MarginQueries:
    """Asks in parts that each take a moment, so that a time limit is kept."""

    def __init__(self, model: Model) -> None:
        self._model, self._symbols_at_once = model, _FIRST_SYMBOLS

    def ask(self, words: WordBatch, meter: Meter) -> Answers:
        meter.spend(len(words))
        parts = []
        while len(words):
            meter.spend(0)
            began, part = clock.now(), words.take(next(words.chunks(self._symbols_at_once)))
            scores = self._model.scores(part).astype(np.float64)
            scores[np.isnan(scores).any(axis=1)] = 0  # a tie, which the learner settles alike
            scores = np.nan_to_num(scores, posinf=1e30)
            top = np.sort(scores, axis=1)[:, -2:]
            margins = np.ptp(top, axis=1) if top.shape[1] > 1 else np.ones(len(part))
            parts.append(Answers(part, scores.argmax(axis=1), np.minimum(margins, 1e30)))
            words = words.take(slice(len(part), None))
            is_slow = meter.budget.seconds and clock.now() - began > _SECONDS_AT_ONCE
            if len(words) and not is_slow:
                self._symbols_at_once = min(2 * self._symbols_at_once, _MOST_SYMBOLS)
        return Answers.join(parts)


@dataclass(frozen=True, eq=False)
class KnownWords:
    """Each class weighs the same. Within it, the words of one length share that length's weight."""

    answers: Answers = field(default_factory=lambda: Answers.join([]))
    trust: Floats = field(default_factory=lambda: np.zeros(0))
    draws: tuple[Draw, ...] = ()
    rates: Floats = field(default_factory=lambda: np.zeros(0))  # at which the draws give each word

    def __len__(self) -> int:
        return len(self.trust)

    def added(self, answers: Answers, most_of_a_kind: int, trust: float = 1) -> "KnownWords":
        """With the new words, but only so many of one length and class."""
        counts, new = Counter[tuple[int, int]](), []
        spellings = dict(zip(_spellings(answers.words), range(len(answers.words)), strict=True))
        kinds = list(zip(answers.words.lengths.tolist(), answers.labels.tolist(), strict=True))
        for spelling, index in spellings.items():
            if spelling not in self._spelled and counts[kinds[index]] < most_of_a_kind:
                counts[kinds[index]] += 1
                new.append(index)
        if not new:
            return self
        answers = answers.take(np.array(new))
        rates = sum((each.rate_of(*answers[:2]) for each in self.draws), np.zeros(len(new)))
        return KnownWords(
            Answers.join([self.answers, answers]),
            np.append(self.trust, np.full(len(new), trust)),
            self.draws,
            np.append(self.rates, rates),
        )

    def with_draw(self, draw: Draw, answers: Answers, trust: float) -> "KnownWords":
        rates = self.rates + draw.rate_of(*self.answers[:2])
        confirmed = answers.take(np.flatnonzero(answers.labels == draw.label))
        known = replace(self, draws=(*self.draws, draw), rates=rates)
        return known.added(confirmed, len(answers.words), trust)

    @cached_property
    def classes(self) -> Ints:
        return np.unique(self.answers.labels)

    def sureness(self, margins: Floats) -> Floats:
        """From 0 at a tie, to 1."""
        return np.asarray(np.minimum(margins / self._sure_margin, 1))

    @cached_property
    def weights(self) -> Floats:
        words, labels, margins = self.answers
        if not len(words):
            return np.zeros(0)
        lengths = np.unique(words.lengths, return_inverse=True)[1]
        classes = np.searchsorted(self.classes, labels)
        kinds, shape = lengths * len(self.classes) + classes, (lengths.max() + 1, len(self.classes))
        weights = self.sureness(margins) * self._shares(kinds) + 1e-12
        totals = np.bincount(kinds, weights, shape[0] * shape[1]).reshape(shape)
        variety = np.maximum.accumulate(np.sort(totals, axis=1)[:, -2:][:, 0])
        weights *= (LENGTH_DECAY ** (np.cumsum(variety) - variety))[lengths]
        # A class with only doubtful words, as where the empty word is a tie, stays light.
        totals = np.bincount(classes, weights)
        return np.asarray(weights / np.maximum(totals, 1e-3)[classes] / len(self.classes))

    def members(self, count: int, rng: np.random.Generator) -> WordBatch:
        """Accepted words, by their weights, and the sure ones more often still."""
        odds = self.weights * self.sureness(self.answers.margins) ** 3 * (self.answers.labels == 1)
        if not odds.any():
            return WordBatch.of([])
        return self.answers.words.take(rng.choice(len(odds), count, p=odds / odds.sum()))

    def error(self, table: Table) -> float:
        """One odd word among many of the user's is forgiven."""
        wrong = self.weights * (table.classify(self.answers.words) != self.answers.labels)
        heaviest = wrong[self.trust > self.trust.min(initial=1)].max(initial=0)
        return max(float(wrong.sum() - min(heaviest, _MOST_FORGIVEN)), 0)

    def _shares(self, kinds: Ints) -> Floats:
        """Of its kind, which in all weighs as much as its most trusted word."""

        def by_kind(values: Floats) -> Floats:
            return np.asarray(np.bincount(kinds, values)[kinds])

        most_trust = np.zeros(kinds.max() + 1)
        np.maximum.at(most_trust, kinds, self.trust)
        is_trusted = self.trust > self.trust.min()
        counted = stands_for(self.rates) * ~is_trusted
        counted = np.minimum(counted / (by_kind(counted) + 1e-300), _MOST_FOR_ONE_WORD)
        is_uncounted = (counted == 0) & ~is_trusted
        shares = self.trust * (
            counted / (by_kind(counted) + 1e-300)
            + _UNCOUNTED * is_uncounted / by_kind(1.0 * ~is_trusted).clip(1)
            + is_trusted / by_kind(1.0 * is_trusted).clip(1)
        )
        return np.asarray(shares / by_kind(shares) * most_trust[kinds])

    @cached_property
    def _spelled(self) -> set[bytes]:
        return set(_spellings(self.answers.words))

    @cached_property
    def _sure_margin(self) -> float:
        _, labels, margins = self.answers
        wide = [np.percentile(margins[labels == label], _WIDE_PERCENTILE) for label in self.classes]
        return float(_SURE_MARGIN * min(wide, default=0) + 1e-30)


def _spellings(words: WordBatch) -> list[bytes]:
    data, ends = words.symbols.tobytes(), (words.offsets * words.symbols.itemsize).tolist()
    return [data[first:last] for first, last in pairwise(ends)]
