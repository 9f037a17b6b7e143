"""Kearns and Vazirani's learner, for balanced words (after Isberner 2015).

Each opening symbol begins a module of states, and so does the start of the word. A state is a
balanced access word, and a module's tree tells its states apart by contexts: what comes before
the module is entered, and the rest of the word.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Bools
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.pushdown import CLOSES, NEITHER, OPENS
from rnn2fsa.extraction.pushdown.brackets import Brackets

TOP = -1  # the module outside all brackets

Symbols = tuple[int, ...]


class LearnedState(NamedTuple):
    module: int  # its opening symbol, or TOP
    access: Symbols


class Node(NamedTuple):
    before: Symbols
    after: Symbols
    children: "tuple[Node | LearnedState, Node | LearnedState]"  # for reject and accept


# A state and a plain symbol; or the state that opened, the state inside, and a closing symbol.
Edge = tuple[LearnedState, int] | tuple[LearnedState, LearnedState, int]


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Immutable, so that a lesson that does not hold up can be dropped."""

    brackets: Brackets
    accepts: Callable[[WordBatch], Bools]
    trees: dict[int, Node | LearnedState]

    @staticmethod
    def first(brackets: Brackets, accepts: Callable[[WordBatch], Bools]) -> "Hypothesis":
        modules = [TOP, *np.flatnonzero(brackets.roles == OPENS).tolist()]
        return Hypothesis(
            brackets, accepts, {module: LearnedState(module, ()) for module in modules}
        )

    @cached_property
    def states(self) -> list[LearnedState]:
        waiting, states = list(self.trees.values()), []
        for tree in waiting:
            if isinstance(tree, LearnedState):
                states.append(tree)
            else:
                waiting += tree.children
        return sorted(states, key=lambda state: (len(state.access), state))

    @cached_property
    def outputs(self) -> dict[LearnedState, bool]:
        outer = [state for state in self.states if state.module == TOP]
        return dict(zip(outer, self._answers([state.access for state in outer]), strict=True))

    @cached_property
    def targets(self) -> dict[Edge, LearnedState]:
        """Sift every edge down its module's tree, all of them one level at a time."""
        roles = self.brackets.roles
        plain = np.flatnonzero(roles == NEITHER).tolist()
        pairs = [divmod(pair, len(roles)) for pair in self.brackets.pairs.tolist()]
        exits = [
            (s, closing) for s in self.states for module, closing in pairs if s.module == module
        ]
        edges: list[Edge] = [(state, symbol) for state in self.states for symbol in plain]
        edges += [(state, inside, closing) for state in self.states for inside, closing in exits]
        places = {edge: self.trees[edge[0].module] for edge in edges}
        while nodes := {edge: at for edge, at in places.items() if isinstance(at, Node)}:
            words = [node.before + _word(edge) + node.after for edge, node in nodes.items()]
            for (edge, node), answer in zip(nodes.items(), self._answers(words), strict=True):
                places[edge] = node.children[answer]
        return {edge: place for edge, place in places.items() if isinstance(place, LearnedState)}

    def taught(self, word: Symbols, most_states: int) -> "Hypothesis":
        """Split states until the answer on a balanced word is right, or there are too many."""
        hypothesis = self
        while len(hypothesis.states) < most_states and (finer := hypothesis._split_by(word)):
            hypothesis = finer
        return hypothesis

    def _split_by(self, word: Symbols) -> "Hypothesis | None":
        """Swap ever more of the word for access words, and split where the answer last changes."""
        state, stack = LearnedState(TOP, ()), []
        steps: list[tuple[Symbols, Edge, Symbols]] = []
        for at, symbol in enumerate(word):
            if self.brackets.roles[symbol] == OPENS:
                stack.append((state, symbol))
                state = LearnedState(symbol, ())
                continue
            edge: Edge = (state, symbol)
            if self.brackets.roles[symbol] == CLOSES:
                edge = (stack.pop()[0], state, symbol)
            before = tuple(s for opener, opening in stack for s in (*opener.access, opening))
            steps.append((before, edge, word[at + 1 :]))
            state = self.targets[edge]
        swapped = [before + self.targets[edge].access + after for before, edge, after in steps]
        answers = self._answers([word, *swapped])
        if answers[0] == answers[-1]:
            return None
        at = int(np.flatnonzero(np.diff(answers))[-1])
        before, edge, after = steps[at]
        old = self.targets[edge]
        new = LearnedState(old.module, _word(edge))
        node = Node(before, after, (old, new) if answers[at] else (new, old))
        tree = _replaced(self.trees[old.module], old, node)
        return Hypothesis(self.brackets, self.accepts, self.trees | {old.module: tree})

    def _answers(self, words: list[Symbols]) -> list[bool]:
        return list(self.accepts(WordBatch.of(words)).tolist())


def _word(edge: Edge) -> Symbols:
    if len(edge) == 2:
        return (*edge[0].access, edge[1])
    return (*edge[0].access, edge[1].module, *edge[1].access, edge[2])


def _replaced(tree: Node | LearnedState, leaf: LearnedState, node: Node) -> Node | LearnedState:
    if isinstance(tree, LearnedState):
        return node if tree == leaf else tree
    rejecting, accepting = (_replaced(child, leaf, node) for child in tree.children)
    return tree._replace(children=(rejecting, accepting))
