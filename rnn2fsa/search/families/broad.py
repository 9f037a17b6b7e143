"""Patterns on which the network is often wrong, though not always.

Where faults are rare, those of one misconception seldom fill a precise pattern. A network that
takes a second `@` in half of all contexts is described better by that than by a few of its words.
"""

from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.languages import PatternLanguages
from rnn2fsa.search.families.patterns import Pattern
from rnn2fsa.search.families.samples import Stage, drawn_words, judged

LEAST_PRECISION = 0.4

_FEWEST_FAULTS = 3  # sampled ones that no other family covers
_TRIALS, _LOOKS, _TRIAL_WORDS = 12, 200, 80


class Choice(NamedTuple):
    pattern: Pattern
    covered: Ints  # the faults, as places in the sample


class BroadPatterns:
    """A pattern is worth the faults that it gains, times its precision."""

    def __init__(
        self, comparison: Comparison, languages: PatternLanguages, rng: np.random.Generator
    ) -> None:
        self._comparison, self._languages, self._rng = comparison, languages, rng
        self._choices: list[tuple[Choice, float]] = []  # with the precision in the sample
        self._measured: dict[Pattern, float] = {}
        self._trials = 0

    def add(self, choice: Choice, precision: float) -> None:
        if precision >= LEAST_PRECISION and len(choice.covered) >= _FEWEST_FAULTS:
            self._choices.append((choice, precision))

    def best(self, is_uncovered: Bools, to_beat: float, stage: Stage) -> Choice | None:
        """The one of most worth on words drawn from it, if that is over `to_beat` faults."""
        gains = [int(is_uncovered[choice.covered].sum()) for choice, _ in self._choices]
        hopes = [
            gain * self._measured.get(choice.pattern, precision) * (gain >= _FEWEST_FAULTS)
            for gain, (choice, precision) in zip(gains, self._choices, strict=True)
        ]
        best, most_trials = None, self._trials + _TRIALS
        for index in np.argsort(np.negative(hopes), kind="stable")[:_LOOKS]:
            if hopes[index] <= to_beat or self._trials == most_trials or stage.is_over:
                break
            choice = self._choices[index][0]
            precision = self._precision(choice.pattern)
            is_better = precision >= LEAST_PRECISION and gains[index] * precision > to_beat
            if is_better and self._languages.regex(choice.pattern):
                best, to_beat = choice, gains[index] * precision
        return best

    def _precision(self, pattern: Pattern) -> float:
        if pattern not in self._measured:
            is_simple = self._languages.is_simple(pattern)
            self._measured[pattern] = self._tried(pattern) if is_simple else 0
        return self._measured[pattern]

    def _tried(self, pattern: Pattern) -> float:
        """A few words weed out the hopeless. Others then give the figure, free of that luck."""
        self._trials += 1
        words = drawn_words(self._languages, pattern, _TRIAL_WORDS, self._rng)
        for part in np.split(self._rng.permutation(len(words)), [len(words) // 5 + 1]):
            is_fault = judged(self._comparison, words.take(part)).answers == pattern.answer
            if (precision := float(is_fault.sum() / max(len(is_fault), 1))) < LEAST_PRECISION / 2:
                break
        return precision
