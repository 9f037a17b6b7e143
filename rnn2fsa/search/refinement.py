"""Equivalence queries by abstraction refinement (Weiss, Goldberg and Yahav 2018).

A partition of the hidden states makes a finite abstraction of the network, which is explored
together with the hypothesis. Where one cell meets two states of the hypothesis, the network is
asked about a suffix that separates them. Either it contradicts the hypothesis, or the cell is too
coarse and is split. The first split cuts the most telling dimensions into intervals.

Two departures from the paper: exploration goes a level at a time, and a later split separates the
new vector from the cell's other visitors by nearest neighbour rather than by an SVM. That is the
limit of a narrow Gaussian kernel, needs no fitting, and cannot fail to separate.
"""

from collections.abc import Generator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.specification import ANY
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.beams import beam
from rnn2fsa.search.comparison import Comparison, WrongWords
from rnn2fsa.search.equivalence import SearchTest

_TELLING_DIMENSIONS = 10
_MOST_VISITORS = 32  # kept for a cell
_STEPS_AT_ONCE = 2048
_FIRST_DEPTH = 48


class Abstraction:
    """Intervals at the root, and below each of their cells a tree of separators."""

    def __init__(self) -> None:
        self.splits = 0
        self._dimensions, self._cuts = np.zeros(0, np.int64), np.zeros(0)
        self._separators: dict[int, tuple[Floats, int]] = {}  # its points, and its first child

    def cells(self, states: Floats) -> Ints:
        above = states[:, self._dimensions] > self._cuts
        cells: Ints = above @ (1 << np.arange(len(self._cuts)))
        while split := self._separators.keys() & set(cells.tolist()):
            for cell in split:
                points, child = self._separators[cell]
                inside = np.flatnonzero(cells == cell)
                distances = ((states[inside, None] - points) ** 2).sum(axis=2)
                cells[inside] = child + (distances.argmin(axis=1) > 0)
        return cells

    def split(self, cell: int, state: Floats, others: Floats) -> None:
        self.splits += 1
        if len(self._cuts):
            child = (1 << _TELLING_DIMENSIONS) + 2 * len(self._separators)
            self._separators[cell] = np.vstack([state, others]), child
        else:
            mean = others.mean(axis=0)
            self._dimensions = np.argsort(-abs(state - mean), kind="stable")[:_TELLING_DIMENSIONS]
            self._cuts = ((state + mean) / 2)[self._dimensions]


@dataclass
class _Cell:
    state: int  # of the hypothesis
    words: list[list[int]] = field(default_factory=list)
    vectors: list[Floats] = field(default_factory=list)


class _Conflict(NamedTuple):
    """A word whose vector lies in a cell that stands for another state."""

    number: int
    cell: _Cell
    word: list[int]
    vector: Floats


class AbstractionRefinement(SearchTest):
    """An equivalence test for a network that can be stepped. Finding nothing proves nothing."""

    name = "refinement"

    def __init__(self) -> None:
        self._network: Stepper | None = None
        self.abstraction = Abstraction()

    def _search(self, comparison: Comparison, hypothesis: Automaton) -> WrongWords:
        network = comparison.stepper
        if network is None:
            raise InputError(
                "Abstraction refinement needs a network whose hidden states can be stepped. "
                "Choose another equivalence test."
            )
        if network is not self._network:
            self._network, self.abstraction = network, Abstraction()
        comparison.table = comparison.table.minimised()
        if (
            len(comparison.table.wanted) == 1
        ):  # One state meets no conflict. The paper is given two examples.
            return beam(comparison, _FIRST_DEPTH, np.random.default_rng(0))
        return refinement(comparison, network, self.abstraction)


def refinement(comparison: Comparison, network: Stepper, abstraction: Abstraction) -> WrongWords:
    """Explore, and start again after each split. No two states of the table may be equivalent."""
    while conflict := (yield from _explore(comparison, network, abstraction)):
        table, (number, cell, word, vector) = comparison.table, conflict
        state = int(table.ends(WordBatch.of([word]))[0])
        suffix = tables.separating_words(table.transitions, table.wanted, cell.state, state)[0]
        trials = WordBatch.of([*prefix, *suffix] for prefix in [*cell.words, word])
        if wrong := comparison.wrong(trials):
            yield wrong.take(np.argmin(wrong.lengths, keepdims=True))
            return
        if np.array_equal(vector, cell.vectors[0]):
            return  # No split helps, and the words that would tell are left out.
        abstraction.split(number, vector, np.array(cell.vectors))


def _explore(
    comparison: Comparison, network: Stepper, abstraction: Abstraction
) -> Generator[WordBatch, None, _Conflict | None]:
    """Breadth first, until a word is wrong, a cell meets a second state, or no cell is new."""
    table, width, cells = comparison.table, len(comparison.alphabet), dict[int, _Cell]()
    waiting: list[_Cell] = []
    vectors, states = network.initial_states(1), np.zeros(1, np.int64)
    words: list[list[int]] = [[]]
    while True:
        comparison.meter.spend(len(words))
        lengths = np.array([len(word) for word in words])
        wrong = np.flatnonzero(comparison.misread(network.read(vectors), states, lengths))
        yield WordBatch.of(words[index] for index in wrong[:1])
        if len(wrong):
            return None
        numbers = abstraction.cells(vectors).tolist()
        for number, state, word, vector in zip(
            numbers, states.tolist(), words, vectors, strict=True
        ):
            if not word and (table.wanted[0] == ANY or comparison.shortest):
                number = -1  # a start of which nothing is asked has a cell to itself
            if number not in cells:
                cells[number] = _Cell(state)
                waiting += [cells[number]] * (len(word) != comparison.longest)
            cell = cells[number]
            if cell.state != state:
                return _Conflict(number, cell, word, vector)
            if len(cell.words) < _MOST_VISITORS:
                cell.words.append(word)
                cell.vectors.append(vector)
        if not waiting:
            return None
        count = max(_STEPS_AT_ONCE // width, 1)
        parents, waiting = waiting[:count], waiting[count:]
        vectors = np.repeat([cell.vectors[0] for cell in parents], width, axis=0)
        vectors = network.step(vectors, np.tile(np.arange(width), len(parents)))
        states = table.transitions[[cell.state for cell in parents]].ravel()
        words = [[*cell.words[0], symbol] for cell in parents for symbol in range(width)]
