"""A candidate automaton in the form that extraction works on."""

from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import KINDS, Automaton, Output
from rnn2fsa.learning.symbol_groups import SymbolGroups


@dataclass(frozen=True, eq=False)
class Table:
    """A Moore machine that starts in state 0, with one column for each group of symbols."""

    transitions: Ints  # (states, groups), int32
    labels: Ints  # each state's class
    groups: Ints  # each symbol's column

    @staticmethod
    def of(automaton: Automaton, classes: tuple[Output, ...]) -> "Table":
        """From a DFA or Moore machine that starts in state 0."""
        codes, values = automaton.labels
        labels = np.array([classes.index(value) for value in values])[codes]
        groups = SymbolGroups(automaton.transitions.T)
        columns = tables.writable(automaton.transitions[:, groups.leaders])
        return Table(columns, labels, groups.groups)

    @staticmethod
    def constant(label: int, symbols: int) -> "Table":
        return Table(np.zeros((1, 1), np.int32), np.array([label]), np.zeros(symbols, np.int64))

    @property
    def by_symbol(self) -> Ints:
        """(states, symbols)"""
        return self.transitions[:, self.groups]

    @property
    def sinks(self) -> Ints:
        """The states that no word leaves."""
        return np.flatnonzero((self.transitions == np.arange(self.size)[:, None]).all(axis=1))

    @property
    def size(self) -> int:
        return len(self.labels)

    def is_like(self, other: "Table | None") -> bool:
        """Whether two minimal tables behave alike."""
        if other is None or self.size != other.size:
            return False
        both = [table.by_symbol for table in (self, other)]
        labels = np.concatenate([self.labels, other.labels])
        classes = tables.equivalence_classes(np.vstack([both[0], both[1] + self.size]), labels)
        return bool(classes[0] == classes[self.size])

    def in_columns(self, words: WordBatch) -> WordBatch:
        is_same = np.array_equal(self.groups, np.arange(len(self.groups)))
        return words if is_same else words.mapped(self.groups)

    def ends(self, words: WordBatch) -> Ints:
        return tables.walk(self.transitions, 0, self.in_columns(words))

    def classify(self, words: WordBatch) -> Ints:
        return self.labels[self.ends(words)]

    def minimised(self) -> "Table":
        kept, transitions = tables.minimise(self.transitions, self.labels, 0)
        return Table(tables.writable(transitions), self.labels[kept], self.groups)

    def regrouped(self) -> "Table":
        """Minimal, with the fewest columns. Two that behave alike have equal arrays."""
        table = self.minimised()
        groups = SymbolGroups(table.by_symbol.T)
        order, transitions = tables.renumber(table.by_symbol[:, groups.leaders], 0)
        return Table(tables.writable(transitions), table.labels[order], groups.groups)

    def with_dead_state(self) -> "Table":
        """It comes last, and takes the place of a sink: a rejecting one, if there are several."""
        transitions = tables.writable(np.vstack([self.transitions, self.transitions[0]]))
        sink = min(self.sinks, key=lambda state: self.labels[state], default=-1)
        transitions[-1], transitions[transitions == sink] = self.size, self.size
        return Table(
            transitions, np.append(self.labels, self.labels[sink] * (sink >= 0)), self.groups
        )

    def cheapest_start(self) -> "Table":
        """The smallest table that differs from this minimal one on the empty word at most."""
        twins = np.flatnonzero((self.transitions == self.transitions[0]).all(axis=1))
        if len(twins) == 1 or (self.transitions == 0).any():
            return self
        order, transitions = tables.renumber(self.transitions, int(twins[1]))
        return Table(tables.writable(transitions), self.labels[order], self.groups)

    def automaton(
        self, alphabet: Alphabet, classes: tuple[Output, ...], kind: str = "moore"
    ) -> Automaton:
        """A Mealy machine gives the output of the state that each transition enters."""
        transitions, labels = self.transitions, self.labels
        columns = np.sort(np.unique(self.groups, return_index=True)[1])
        if not np.array_equal(self.groups[columns], np.arange(transitions.shape[1])):
            # Number the states breadth first in the alphabet's own order.
            order, transitions = tables.renumber(transitions[:, self.groups[columns]], 0)
            ranks = SymbolGroups(self.groups).groups
            return Table(transitions, labels[order], ranks).automaton(alphabet, classes, kind)
        if kind == "mealy":
            kept, smaller = tables.minimise(transitions, labels[transitions], 0)
            transitions, labels = smaller, labels[transitions[kept]][:, self.groups]
        outputs = np.array(classes, object)[labels].tolist()
        return KINDS[kind](alphabet, transitions[:, self.groups], outputs)
