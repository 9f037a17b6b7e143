"""Asks z3 whether an automaton of a given size fits a sample (after Heule and Verwer 2010).

Two things break the symmetry among states. Prefixes that are all apart take the first states.
The rest are numbered as a breadth-first search from those meets them (after Ulyantsev,
Zakirzyanov and Shalyto 2015).

Words enter the formula only when a solution gets them wrong. What cannot fit some of the words
cannot fit them all, so a large sample rarely needs a large formula.
"""

from enum import Enum, auto

import numpy as np
import z3

from rnn2fsa.arrays import Ints
from rnn2fsa.budget import Meter
from rnn2fsa.learning.samples.apartness import apart_from
from rnn2fsa.learning.samples.prefix_tree import PrefixTree

MAX_CLAUSES = 2_000_000

_CLAUSES_AT_ONCE = 10_000
_FIRST_WORDS = 40
# z3 asks no queries, so under a limit on queries alone this one ends it, reproducibly.
_CONFLICTS = 30_000


class NoTable(Enum):
    IMPOSSIBLE = auto()
    OUT_OF_TIME = auto()
    TOO_LARGE = auto()


class _Stop(Exception):
    def __init__(self, reason: NoTable) -> None:
        self.reason = reason


class TableSolver:
    """Ask for sizes in rising order: each formula takes it that no smaller automaton fits."""

    def __init__(self, tree: PrefixTree, apart: Ints, meter: Meter) -> None:
        self._tree, self._apart, self._meter = tree, apart, meter
        self._needed = np.concatenate([apart, tree.word_nodes[:_FIRST_WORDS]])

    def table(self, size: int) -> Ints | NoTable:
        """A table of `size` states that starts in state 0 and fits every word."""
        tree = self._tree
        try:
            formula = _Formula(tree, size, self._apart, self._meter)
            while True:
                formula.include(self._needed)
                table, outputs = formula.solve()
                if not len(tree.mistakes(table)):
                    return table
                wrong = tree.mistakes(table, outputs)[: max(len(self._needed) // 4, 10)]
                self._needed = np.concatenate([self._needed, wrong])
        except _Stop as stop:
            return stop.reason


class _Formula:
    """Variables are numbered from 1, and a negative number is a negation, as in DIMACS."""

    def __init__(self, tree: PrefixTree, size: int, apart: Ints, meter: Meter) -> None:
        self._tree, self._size, self._apart, self._meter = tree, size, apart, meter
        self._context = z3.Context()  # its own, so that earlier formulas have no effect
        self._solver = z3.SolverFor("QF_FD", ctx=self._context)
        if meter.budget.queries and not meter.budget.seconds:
            self._solver.set(max_conflicts=_CONFLICTS)
        self._variables = self._clauses = 0
        self._reserve(size * size * (size * tree.width + tree.classes) // 2)
        self._goes = self._fresh(size, tree.width, size)  # [state, symbol, target]
        self._shows = self._fresh(size, tree.classes)  # [state, label]
        self._exactly_one(self._goes.reshape(-1, size))
        self._exactly_one(self._shows)
        # The variable that says that a node is in state i is `_first[node] + i`.
        self._first = np.zeros(len(tree), np.int64)
        self._allowed = np.zeros((0, size), bool)
        self._rows = np.zeros(len(tree), np.int64)  # of `_allowed`
        self.include(apart)
        self._add(self._first[apart] + np.arange(len(apart)))
        self._exactly_one(self._is_in(np.array([0])))
        self._number_breadth_first()

    def include(self, words: Ints) -> None:
        """Add these nodes and their prefixes."""
        tree = self._tree
        nodes = np.flatnonzero(tree.above(words) & (self._first == 0))
        self._first[nodes] = self._fresh(len(nodes), self._size)[:, 0]
        allowed = np.ones((len(nodes), self._size), bool)
        for state, node in enumerate(self._apart.tolist()):
            self._check_time()
            allowed[:, state] = ~apart_from(tree, node, nodes)
        self._rows[nodes] = len(self._allowed) + np.arange(len(nodes))
        self._allowed = np.concatenate([self._allowed, allowed])
        is_in = self._is_in(nodes)
        self._add(-is_in[~allowed])
        self._add(*is_in.T)
        labelled = tree.labels[nodes] >= 0
        self._add(-is_in[labelled], self._shows.T[tree.labels[nodes[labelled]]])
        nodes = nodes[nodes > 0]
        edges, sources = np.nonzero(self._allowed[self._rows[tree.parents[nodes]]])
        self._reserve(2 * len(edges) * self._size)
        before = (self._first[tree.parents[nodes[edges]]] + sources)[:, None]
        goes, after = self._goes[sources, tree.symbols[nodes[edges]]], self._is_in(nodes[edges])
        self._add(-before, -goes, after)
        self._add(-before, goes, -after)

    def solve(self) -> tuple[Ints, Ints]:
        """A table that starts in state 0, and its outputs."""
        self._check_time()
        self._solver.set(timeout=int(min(self._meter.seconds_left, 1e6) * 1000) + 1)
        answer = self._solver.check()
        if answer == z3.unsat:
            raise _Stop(NoTable.IMPOSSIBLE)
        if answer != z3.sat:
            if "keyboard" in self._solver.reason_unknown():
                raise KeyboardInterrupt  # which z3 took for itself
            raise _Stop(NoTable.OUT_OF_TIME)
        model = self._solver.model()
        table, outputs = self._chosen(model, self._goes), self._chosen(model, self._shows)
        initial = self._chosen(model, self._is_in(np.array([0])))[0]
        swap = np.arange(self._size, dtype=np.int32)
        swap[[0, initial]] = initial, 0
        return swap[table[swap]], outputs[swap]

    def _number_breadth_first(self) -> None:
        """Read the initial state and then the table, row by row: new states come in order."""
        fixed, width = len(self._apart), self._tree.width
        entries = np.concatenate([self._is_in(np.array([0])), self._goes.reshape(-1, self._size)])
        entries = entries[:, fixed:]
        seen = self._fresh(len(entries) + 1, self._size - fixed)  # before each entry
        self._add(-seen[0])
        self._add(-seen[:-1], seen[1:])
        self._add(-entries, seen[1:])
        self._add(-seen[1:], seen[:-1], entries)
        self._add(-entries[:, 1:], seen[:-1, :-1])
        free = np.arange(fixed, self._size)
        self._add(seen[1 + free * width, free - fixed])

    def _chosen(self, model: z3.ModelRef, variables: Ints) -> Ints:
        """Along the last axis, the variable that is true."""

        def holds(variable: int) -> bool:
            return bool(z3.is_true(model[z3.Bool(variable, self._context)]))

        chosen = []
        for row in variables.reshape(-1, variables.shape[-1]).tolist():
            self._check_time()
            chosen.append(next((i for i, variable in enumerate(row) if holds(variable)), 0))
        return np.array(chosen).reshape(variables.shape[:-1])

    def _is_in(self, nodes: Ints) -> Ints:
        return np.asarray(self._first[nodes, None] + np.arange(self._size))

    def _fresh(self, *shape: int) -> Ints:
        variables = self._variables + 1 + np.arange(np.prod(shape)).reshape(shape)
        self._variables += variables.size
        return variables

    def _exactly_one(self, rows: Ints) -> None:
        self._add(*rows.T)
        one, other = np.triu_indices(rows.shape[1], 1)
        self._add(-rows[:, one], -rows[:, other])

    def _add(self, *literals: Ints) -> None:
        """Add a clause for each position of the broadcast arrays.

        They go in as text, which is many times faster than z3's Python objects.
        """
        clauses = np.stack(np.broadcast_arrays(*literals), axis=-1).reshape(-1, len(literals))
        self._clauses += len(clauses)
        line = "%d " * len(literals) + "0\n"
        for first in range(0, len(clauses), _CLAUSES_AT_ONCE):
            self._check_time()
            part = clauses[first : first + _CLAUSES_AT_ONCE]
            text = (line * len(part)) % tuple(part.ravel().tolist())
            self._solver.from_string(f"p cnf {self._variables} {len(part)}\n{text}")

    def _reserve(self, clauses: int) -> None:
        if self._clauses + clauses > MAX_CLAUSES:
            raise _Stop(NoTable.TOO_LARGE)

    def _check_time(self) -> None:
        if self._meter.exhausted:
            raise _Stop(NoTable.OUT_OF_TIME)
