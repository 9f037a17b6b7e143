"""Equivalence queries by abstraction refinement (Weiss, Goldberg and Yahav 2018).

A partition of the hidden states makes a finite abstraction of the network, which is explored
together with the hypothesis. Where one cell meets two states of the hypothesis, the network is
asked about a suffix that separates them. Either it contradicts the hypothesis, or the cell is too
coarse and is split. The first split cuts the most telling dimensions into intervals.

Two departures from the paper: exploration goes a level at a time, and a later split separates the
new vector from the cell's other visitors by nearest neighbour rather than by an SVM. That is the
limit of a narrow Gaussian kernel, needs no fitting, and cannot fail to separate.
"""

from dataclasses import dataclass, field

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Moore
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.learning.protocols import Counterexamples, NoneFound, Outcome, OutOfBudget, Teacher
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.beams import beam_search, class_numbers

_TELLING_DIMENSIONS = 10
_MOST_VISITORS = 32  # kept for a cell
_STEPS_AT_ONCE = 2048


class Partition:
    """Intervals at the root, and below each of their cells a tree of separators."""

    def __init__(self) -> None:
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


class AbstractionRefinement:
    """An equivalence test for a network that can be stepped. Finding nothing proves nothing."""

    def __init__(self) -> None:
        self._network: Stepper | None = None
        self._partition = Partition()

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        if not isinstance(teacher, Stepper) or not isinstance(hypothesis, Moore):
            raise InputError(
                "Abstraction refinement needs a network whose hidden states can be stepped, and a "
                "DFA or Moore machine. Choose another equivalence test."
            )
        if teacher is not self._network:
            self._network, self._partition = teacher, Partition()
        table = hypothesis.reordered(teacher.alphabet).minimised()
        before, words = meter.queries, None
        try:
            if table.size == 1:  # One state meets no conflict. The paper is given two examples.
                words = beam_search(teacher, table, meter, np.random.default_rng(0))
            while words is None:
                words = self._explore(teacher, table, meter)
        except BudgetSpent:
            return OutOfBudget()
        if len(words):
            return Counterexamples(tuple(words.decode(teacher.alphabet)))
        return NoneFound(meter.queries - before)

    def _explore(self, network: Stepper, table: Moore, meter: Meter) -> WordBatch | None:
        """Counterexamples, or none at the end of the abstraction; `None` after a split."""
        width, cells = len(network.alphabet), dict[int, _Cell]()
        waiting: list[_Cell] = []
        labels = class_numbers(table, network)
        vectors, states = network.initial_states(1), np.zeros(1, np.int64)
        words: list[list[int]] = [[]]
        while True:
            meter.spend(len(words))
            wrong = np.flatnonzero(network.read(vectors).argmax(axis=1) != labels[states])
            if len(wrong):
                return WordBatch.of([words[wrong[0]]])
            numbers = self._partition.cells(vectors).tolist()
            for number, state, word, vector in zip(
                numbers, states.tolist(), words, vectors, strict=True
            ):
                if number not in cells:
                    cells[number] = _Cell(state)
                    waiting.append(cells[number])
                cell = cells[number]
                if cell.state != state:
                    return self._resolve(network, table, meter, number, cell, word, vector)
                if len(cell.words) < _MOST_VISITORS:
                    cell.words.append(word)
                    cell.vectors.append(vector)
            if not waiting:
                return WordBatch.of([])
            count = max(_STEPS_AT_ONCE // width, 1)
            parents, waiting = waiting[:count], waiting[count:]
            vectors = np.repeat([cell.vectors[0] for cell in parents], width, axis=0)
            vectors = network.step(vectors, np.tile(np.arange(width), len(parents)))
            states = table.transitions[[cell.state for cell in parents]].ravel()
            words = [[*cell.words[0], symbol] for cell in parents for symbol in range(width)]

    def _resolve(
        self,
        network: Stepper,
        table: Moore,
        meter: Meter,
        number: int,
        cell: _Cell,
        word: list[int],
        vector: Floats,
    ) -> WordBatch | None:
        labels = class_numbers(table, network)
        state = int(tables.walk(table.transitions, 0, WordBatch.of([word]))[0])
        suffix = tables.separating_words(table.transitions, labels, cell.state, state)[0]
        trials = WordBatch.of([*prefix, *suffix] for prefix in [*cell.words, word])
        meter.spend(len(trials))
        wrong = trials.take(
            network.classify(trials) != labels[tables.walk(table.transitions, 0, trials)]
        )
        if len(wrong):
            return wrong.take(np.argmin(wrong.lengths, keepdims=True))
        self._partition.split(number, vector, np.array(cell.vectors))
        return None
