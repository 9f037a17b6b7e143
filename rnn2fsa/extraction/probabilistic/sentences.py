"""Sentences of a word-level language model, with its distribution after each prefix.

A distribution over 50,000 words is too large to keep, so each is summed up as soon as it is made.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from rnn2fsa import clock
from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.predicting import UNUSED
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.probabilistic.corpus import PrefixCorpus
from rnn2fsa.networks.language_models import LanguageModel

_FIRST_PACE = 2000.0
_FEWEST_AT_ONCE = 16  # sentences; fewer take as long, since all the weights pass by at each step
_BLOCK = 256  # words, for drawing one in two stages


class Sentences:
    def __init__(self, model: LanguageModel, rng: np.random.Generator) -> None:
        self._model, self._rng = model, rng
        self._pace = _FIRST_PACE  # prefixes a second, so that a time limit cuts few sentences

    def read(
        self,
        own: WordBatch | None,
        count: int,
        longest: int,
        summed: Callable[[Floats], Floats],
        meter: Meter,
    ) -> PrefixCorpus | None:
        """The first few of `own`, or else generated ones, cut at `longest` or by the meter."""
        model, end, given = self._model, len(self._model.alphabet), None
        in_time = max(self._pace * meter.seconds_left / (longest / 2), _FEWEST_AT_ONCE)
        count, began = int(min(count, in_time, max(meter.queries_left / longest, 1))), clock.now()
        if own is not None:
            given = own.take(slice(count))
            count = len(given)
        going, states = np.arange(count), model.begin(count)
        steps: list[tuple[Ints, Ints, Floats]] = []
        with suppress(BudgetSpent):
            while len(going) and len(steps) <= longest:
                meter.spend(len(going))
                odds = model.odds(states)
                words = self._drawn(odds) if given is None else _at(given, going, len(steps), end)
                rows = summed(odds)
                steps.append((going, words, rows / rows.sum(axis=1, keepdims=True)))
                goes_on = words < end
                going, states = going[goes_on], model.follow(states[goes_on], words[goes_on])
        if not steps:
            return None
        corpus = _by_sentence(steps)
        self._pace = len(corpus) / (clock.now() - began + 1e-9)
        return corpus

    def _drawn(self, odds: Floats) -> Ints:
        """A block of words by its total, and then a word of that block."""
        odds = odds[:, :UNUSED]
        starts = np.arange(0, odds.shape[1], _BLOCK)
        columns = starts[self._choices(np.add.reduceat(odds, starts, axis=1)), None] + np.arange(
            _BLOCK
        )
        inside = np.take_along_axis(odds, columns % odds.shape[1], 1) * (columns < odds.shape[1])
        return np.asarray(columns[:, 0] + self._choices(inside))

    def _choices(self, odds: Floats) -> Ints:
        bounds = np.cumsum(odds, axis=1, dtype=np.float64)
        points = self._rng.random(len(odds)) * bounds[:, -1]
        return np.asarray((bounds < points[:, None]).sum(axis=1))


def _at(sentences: WordBatch, which: Ints, place: int, end: int) -> Ints:
    words = np.full(len(which), end)
    inside = sentences.lengths[which] > place
    words[inside] = sentences.symbols[sentences.offsets[which[inside]] + place]
    return words


def _by_sentence(steps: list[tuple[Ints, Ints, Floats]]) -> PrefixCorpus:
    """The word after a sentence's last prefix was never read, and is dropped."""
    prefixes = np.bincount(np.concatenate([going for going, _, _ in steps]))
    starts = np.cumsum(prefixes) - prefixes
    words = np.empty(prefixes.sum(), np.int32)
    rows = np.empty((len(words), steps[0][2].shape[1]), np.float32)
    for length, (going, following, distributions) in enumerate(steps):
        words[starts[going] + length], rows[starts[going] + length] = following, distributions
    return PrefixCorpus(
        WordBatch.of_lengths(np.delete(words, starts + prefixes - 1), prefixes - 1), rows
    )
