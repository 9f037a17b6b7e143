"""The shape of a family, and the many ways to generalise one fault to that shape.

A pattern is a beginning that leads to one of some states, a core, and a tail that leads to the
wanted class. The core is a few steps, a cycle that is repeated, and a few more steps. A step is a
set of symbols that all take one transition, so the automaton's answer on every word is known.

After the core, a network often goes on as if it were in another state. The tails that go wrong are
then just those which tell the two states apart.
"""

import itertools
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import Specification
from rnn2fsa.search.comparison import Comparison

Steps = tuple[tuple[int, ...], ...]

ANY_LENGTH = 1 << 30
MOST_STATES = 32  # of an automaton in which the network may be taken to change its state

_LONGEST_CYCLE = 12
_TAIL_LENGTHS = (ANY_LENGTH, 3, 0)
_FEWEST_REPEATS = 4
_STEPS_AROUND = ((0, 0), (0, 1), (1, 0), (0, 3), (3, 0))  # before a cycle, and after it
_MOST_STEPS = 16  # in a core, but for one that is a whole fault
_MOST_BRANCHES = 4
_MOST_RIVALS = 400  # words asked to learn which symbols can stand for each other


class Core(NamedTuple):
    before: Steps
    cycle: Steps  # may be empty
    after: Steps


class Tail(NamedTuple):
    longest: int
    like: int | None = None  # only words on which this state gives the network's answer


class Pattern(NamedTuple):
    starts: tuple[int, ...] | None  # `None` where the core begins the word
    core: Core
    repeats: int  # of the cycle, at least
    tail: Tail
    wanted: int
    answer: int

    @property
    def states(self) -> tuple[int, ...]:
        return self.starts or (0,)


class _Repetition(NamedTuple):
    first: int
    period: int
    repeats: int

    @property
    def end(self) -> int:
        return self.first + self.period * self.repeats


def follow(transitions: Ints, states: Ints, core: Core) -> tuple[Ints, Bools]:
    """Where the core leads from each state, and whether that holds for all of its words."""
    is_sure = np.ones(len(states), bool)
    for is_cycle, steps in zip((False, True, False), core, strict=True):
        entered = states
        for symbols in steps:
            targets = transitions[states[:, None], symbols]
            states = targets[:, 0]
            is_sure &= (targets == states[:, None]).all(axis=1)
        is_sure &= (states == entered) | (not is_cycle)
    return states, is_sure


def generalisations(
    comparison: Comparison, word: Ints, answer: int, is_shrunk: bool, rng: np.random.Generator
) -> Iterator[Pattern]:
    """Patterns that hold a fault. More is tried for one that was shrunk."""
    table, batch = comparison.table, WordBatch.of([word])
    path = np.append(0, table.path(batch))
    wanted = int(table.wanted[path[-1]])
    cores = _cores(comparison, word, path, answer, is_shrunk, rng)
    likes: dict[int, list[int]] = {}
    for first, core, repeats, last in dict.fromkeys(cores):
        if last not in likes:
            likes[last] = _states_that_answer(table, word[last:], answer)
        tails = [Tail(longest) for longest in _TAIL_LENGTHS if longest >= len(word) - last]
        tails += [Tail(ANY_LENGTH, like) for like in likes[last]]
        choices = _start_choices(table.transitions, core, int(path[first]), first == 0)
        for starts, tail in itertools.product(dict.fromkeys(choices), tails):
            yield Pattern(starts, core, repeats, tail, wanted, answer)


def has_cycle(comparison: Comparison, word: Ints) -> bool:
    path = np.append(0, comparison.table.path(WordBatch.of([word])))
    return _longest_run(path[:-1] * np.int64(len(comparison.table.wanted)) + path[1:]) is not None


def _states_that_answer(table: Specification, suffix: Ints, answer: int) -> list[int]:
    if (size := len(table.wanted)) > MOST_STATES:
        return []
    suffixes = WordBatch.of_rows(np.tile(suffix, (size, 1)))
    ends = tables.walk(table.transitions, np.arange(size), suffixes)
    return list(np.flatnonzero(table.wanted[ends] == answer).tolist())


def _start_choices(
    transitions: Ints, core: Core, state: int, begins_word: bool
) -> Iterator[tuple[int, ...] | None]:
    """All states that the core suits, those from which it ends alike, and the fault's own."""
    ends, is_sure = follow(transitions, np.arange(len(transitions)), core)
    if not is_sure[state]:
        return
    if len(np.unique(ends[is_sure])) <= _MOST_BRANCHES:
        yield tuple(np.flatnonzero(is_sure).tolist())
    yield tuple(np.flatnonzero(is_sure & (ends == ends[state])).tolist())
    yield (state,)
    if begins_word:
        yield None


def _cores(
    comparison: Comparison,
    word: Ints,
    path: Ints,
    answer: int,
    is_shrunk: bool,
    rng: np.random.Generator,
) -> Iterator[tuple[int, Core, int, int]]:
    """Where a core begins, the core, its fewest repeats, and where it ends."""
    transitions, length = comparison.table.transitions, len(word)
    most = length if is_shrunk else _MOST_STEPS

    @cache
    def alike(at: int) -> tuple[int, ...]:
        return tuple(np.flatnonzero(transitions[path[at]] == path[at + 1]).tolist())

    def own(at: int) -> tuple[int, ...]:
        return (int(word[at]),)

    literal = _longest_run(path[:-1] * np.int64(transitions.shape[1]) + word)
    loose = _longest_run(path[:-1] * np.int64(len(transitions)) + path[1:])
    spellings: list[Callable[[int], tuple[int, ...]]] = [alike, own]
    if is_shrunk and (rivals := _rivals(comparison, word, literal, alike, answer, rng)):
        spellings.append(lambda at: rivals.get(at, own(at)))
    for run, inside in [(loose, spellings[0]), *((literal, each) for each in spellings)]:
        if run is None:
            continue
        cycle = tuple(map(inside, range(run.first, run.first + run.period)))
        fewest = 1 << (run.repeats // 2).bit_length() - 1
        for lead, trail in (*_STEPS_AROUND, (length, 0), (0, length), (length, length)):
            first, last = max(run.first - lead, 0), min(run.end + trail, length)
            if run.first - first + last - run.end <= most:
                before, after = range(first, run.first), range(run.end, last)
                core = Core(tuple(map(inside, before)), cycle, tuple(map(inside, after)))
                yield first, core, fewest, last
    if is_shrunk:
        spans = [(0, length)]
        if length <= 2 * _MOST_STEPS and literal is None:
            spans += [(at, length) for at in range(max(length - 6, 1), length)]
            spans += [(at, at + n) for n in (1, 2) for at in range(length - n)]
        for (first, last), spelling in itertools.product(spans, spellings):
            yield first, Core((), (), tuple(map(spelling, range(first, last)))), 0, last


def _longest_run(marks: Ints) -> _Repetition | None:
    """The stretch that repeats itself for longest, with the shortest period that does nearly so."""
    best, best_length = None, 0.0
    for period in range(1, min(_LONGEST_CYCLE, len(marks) // _FEWEST_REPEATS) + 1):
        breaks = np.flatnonzero(np.concatenate([[1], marks[period:] != marks[:-period], [1]]))
        longest = int(np.diff(breaks).argmax())
        repeats = int(breaks[longest + 1] - breaks[longest] - 1) // period + 1
        if repeats >= _FEWEST_REPEATS and period * (repeats - 1) > best_length:
            best, best_length = (
                _Repetition(int(breaks[longest]), period, repeats),
                1.2 * period * repeats,
            )
    return best


def _rivals(
    comparison: Comparison,
    word: Ints,
    run: _Repetition | None,
    alike: Callable[[int], tuple[int, ...]],
    answer: int,
    rng: np.random.Generator,
) -> dict[int, tuple[int, ...]]:
    """For each place, the symbols that keep the fault. A cycle changes whole, and doubles."""
    run = run or _Repetition(0, 0, 0)
    places = [*range(run.first + run.period), *range(run.end, len(word))]
    pairs = [(at, symbol) for at in places for symbol in alike(at) if symbol != word[at]]
    if not pairs or len(places) > 2 * _MOST_STEPS:
        return {}
    pairs = [pairs[index] for index in rng.permutation(len(pairs))[:_MOST_RIVALS]]
    rows = np.tile(word, (len(pairs), 1))
    for row, (at, symbol) in zip(rows, pairs, strict=True):
        row[slice(at, run.end, run.period) if run.first <= at < run.end else at] = symbol
    rows = np.hstack([rows[:, : run.end], rows[:, run.first :]])
    kept = {at: [int(word[at])] for at in places}
    for index in np.flatnonzero(comparison.judge(WordBatch.of_rows(rows))[0] == answer):
        kept[pairs[index][0]].append(pairs[index][1])
    return {at: tuple(sorted(symbols)) for at, symbols in kept.items()}
