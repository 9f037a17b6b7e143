"""Words with the network's answers, laid out so that thousands of patterns can be tried on them."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import Specification
from rnn2fsa.search.families.patterns import Core, Pattern, Steps

NO_MATCH = -1

_DEPTH = 5  # repeats into a run, at which a core's cycle may still begin


class Judged(NamedTuple):
    words: WordBatch
    answers: Ints
    wanted: Ints

    @staticmethod
    def join(parts: "list[Judged]") -> "Judged":
        none = np.zeros(0, np.int64)
        return Judged(
            WordBatch.join([part.words for part in parts]),
            np.concatenate([none, *(part.answers for part in parts)]),
            np.concatenate([none, *(part.wanted for part in parts)]),
        )

    @property
    def is_wrong(self) -> Bools:
        return np.asarray(self.answers != self.wanted)

    def take(self, which: Ints | Bools) -> "Judged":
        return Judged(self.words.take(which), self.answers[which], self.wanted[which])


class _Occurrences(NamedTuple):
    owners: Ints
    states: Ints
    begins_word: Bools
    repeats: Ints
    ends: Ints  # places in the row
    left: Ints  # symbols


class AnsweredWords:
    """The words stand in one row, each followed by a symbol that no step holds."""

    def __init__(self, judged: Judged, table: Specification) -> None:
        self.judged, words = judged, judged.words
        self._table = table
        self._size, self._width = table.transitions.shape
        self._states, firsts = tables.paths(table.transitions, 0, words)
        self._symbols = np.insert(words.symbols, words.offsets[1:], self._width)
        self._owners = np.repeat(np.arange(len(words)), words.lengths + 1)
        self._places = np.arange(len(self._owners)) - firsts[self._owners]
        self._runs, self._places_of = cache(self._find_runs), cache(self._find_places)
        self._last: tuple[tuple[Core, int, int], _Occurrences] | None = None

    def repeats(self, pattern: Pattern) -> Ints:
        """For each word, the most repeats of the cycle with which it matches, or `NO_MATCH`."""
        found, kept = self._matches(pattern)
        most = np.full(len(self.judged.words), NO_MATCH)
        np.maximum.at(most, found.owners[kept], found.repeats[kept])
        return most

    def precision_by_start(self, pattern: Pattern) -> Floats:
        """For each state, the share of faults among the matches whose core begins there."""
        found, kept = self._matches(pattern)
        states, is_fault = (
            found.states[kept],
            self.judged.answers[found.owners[kept]] == pattern.answer,
        )
        matches = np.bincount(states, minlength=self._size)
        return np.asarray(np.bincount(states, is_fault, self._size) / np.maximum(matches, 1))

    def _matches(self, pattern: Pattern) -> tuple[_Occurrences, Ints]:
        """Those of the core, and which of them have a beginning and a tail that fit."""
        key = pattern.core, pattern.repeats, pattern.wanted
        if self._last is None or self._last[0] != key:
            self._last = key, self._occurrences(*key)
        found = self._last[1]
        begins = found.begins_word
        if pattern.starts is not None:
            begins = _members(pattern.starts, self._size)[found.states]
        kept = np.flatnonzero(begins & (found.left <= pattern.tail.longest))
        if pattern.tail.like is not None:
            kept = kept[self._outcomes[found.ends[kept], pattern.tail.like] == pattern.answer]
        return found, kept

    def _occurrences(self, core: Core, fewest: int, wanted: int) -> _Occurrences:
        """A cycle is repeated for as long as it goes on, which misses few matches."""
        if core.cycle:
            middles, repeats = self._runs(core.cycle)
            is_long = (repeats >= fewest) & (self._places[middles] >= len(core.before))
            kept = np.flatnonzero(is_long & (self.judged.wanted[self._owners[middles]] == wanted))
            kept = kept[self._fitting(middles[kept] - len(core.before), core.before)]
            middles, repeats = middles[kept], repeats[kept]
        else:
            middles = self._places_of(core.after[0], wanted)
            repeats = np.zeros_like(middles)
        ends = middles + repeats * len(core.cycle)
        kept = self._fitting(ends, core.after)
        firsts, ends = middles[kept] - len(core.before), ends[kept] + len(core.after)
        owners = self._owners[firsts]
        left = self.judged.words.lengths[owners] - self._places[ends]
        return _Occurrences(
            owners, self._states[firsts], self._places[firsts] == 0, repeats[kept], ends, left
        )

    @cached_property
    def _outcomes(self) -> Ints:
        """For each place and state, the class that the rest of the word would get from there."""
        words, outcomes = self.judged.words, np.empty((len(self._symbols), self._size), np.int16)
        places = words.offsets[1:] + np.arange(len(words))
        outcomes[places] = self._table.wanted
        while len(places := places[self._places[places] > 0] - 1):
            targets = self._table.transitions.T[self._symbols[places]]
            outcomes[places] = outcomes[places[:, None] + 1, targets]
        return outcomes

    def _fitting(self, places: Ints, steps: Steps) -> Ints:
        """The indices of the places at which the steps follow."""
        kept = np.arange(len(places))
        for shift, symbols in enumerate(steps):
            kept = kept[_members(symbols, self._width + 1)[self._symbols[places[kept] + shift]]]
        return kept

    def _find_places(self, symbols: tuple[int, ...], wanted: int) -> Ints:
        is_counted = (self.judged.wanted == wanted)[self._owners]
        return np.flatnonzero(is_counted & _members(symbols, self._width + 1)[self._symbols])

    def _find_runs(self, cycle: Steps) -> tuple[Ints, Ints]:
        """The places near the start of a run of the cycle, and how often it follows there."""
        count, period = len(self._symbols), len(cycle)
        rows = np.arange(count // period + 1, dtype=np.int32)[:, None]
        fits = np.zeros((len(rows), period), bool)
        fits.flat[self._fitting(np.arange(count), cycle)] = True
        stops = np.minimum.accumulate(np.where(fits, len(rows), rows)[::-1])[::-1]
        along = (stops - rows).ravel()
        places = np.flatnonzero(along > 1)
        places = places[along[np.maximum(places - _DEPTH * period, 0)] != along[places] + _DEPTH]
        return places, along[places]


def _members(numbers: tuple[int, ...], size: int) -> Bools:
    members = np.zeros(size, bool)
    members[list(numbers)] = True
    return members
