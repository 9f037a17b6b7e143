"""A discrimination-tree learner (Kearns and Vazirani 1994) that works in batches.

Each inner node of the tree holds a suffix, and each leaf a state. A transition finds its target by
sifting down the tree. Unlike the original, this splits many leaves a round, and sifts all waiting
transitions one level at a time, so that the teacher sees few and large batches.
"""

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.learning.active import ActiveLearner
from rnn2fsa.learning.queries import EMPTY


class KearnsVazirani(ActiveLearner):
    """Asks far fewer queries than L* once there are many states."""

    # A node is a state, or `~n` for the inner node that holds suffix `n`.
    def _begin(self) -> None:
        self._suffixes = WordBatch.of([[]])
        self._children: dict[int, int] = {}  # by `_branch`
        self._places = [-1]  # the branch at which each state hangs
        self._access = np.array([EMPTY])
        self._labels = self._ask_labels(self._access)
        self._root = 0
        if not self._is_mealy:
            self._root, self._places[0] = ~0, int(_branch(0, self._labels[0]))
            self._children[self._places[0]] = 0
        self._transitions = np.full((1, self._width), self._root, np.int32)
        self._sift()

    def _widen(self, symbols: Ints) -> None:
        waiting = np.full((len(self._transitions), len(symbols)), self._root, np.int32)
        self._transitions = np.hstack([self._transitions, waiting])
        self._sift()

    def _correct(self, words: WordBatch, truth: Ints) -> None:
        found = self._breakpoints(words, truth)
        targets = self._transitions[found.states, found.symbols]
        by_length = np.argsort(found.suffixes.lengths, kind="stable")
        chosen = by_length[np.unique(targets[by_length], return_index=True)[1]]
        leaves, nodes = targets[chosen], len(self._suffixes) + np.arange(len(chosen))
        self._suffixes = WordBatch.join([self._suffixes, found.suffixes.take(chosen)])
        branches = _branch(nodes, found.target_answers[chosen])
        for leaf, node, branch in np.column_stack([leaves, nodes, branches]).tolist():
            if self._root == leaf:
                self._root = ~node
            else:
                self._children[self._places[leaf]] = ~node
            self._children[branch], self._places[leaf] = leaf, branch
        moved = np.arange(len(self._transitions), dtype=np.int32)
        moved[leaves] = ~nodes
        self._transitions = moved[self._transitions]
        self._sift()

    def _sift(self) -> None:
        """Move every transition that rests on an inner node down to a leaf."""
        while len(edges := np.flatnonzero(self._transitions < 0)):
            states, symbols = np.divmod(edges, self._width)
            nodes = ~self._transitions.ravel()[edges]
            suffixes = WordBatch.of_rows(symbols[:, None]).followed_by(self._suffixes.take(nodes))
            answers = self._queries.ask(suffixes, self._access[states])
            branches, first, which = np.unique(
                _branch(nodes, answers), return_index=True, return_inverse=True
            )
            is_new = np.array([branch not in self._children for branch in branches.tolist()])
            if len(new := first[is_new]):
                self._queries.confirm(suffixes.take(new), self._access[states[new]], answers[new])
                self._add_states(states[new], symbols[new], branches[is_new])
            children = np.array([self._children[branch] for branch in branches.tolist()])
            self._transitions[states, symbols] = children[which]

    def _add_states(self, parents: Ints, symbols: Ints, branches: Ints) -> None:
        for branch in branches.tolist():
            self._children[branch] = len(self._places)
            self._places.append(branch)
        access = self._queries.remember(self._access[parents], symbols)
        self._access = np.concatenate([self._access, access])
        self._labels = np.concatenate([self._labels, self._ask_labels(access)])
        waiting = np.full((len(access), self._width), self._root, np.int32)
        self._transitions = np.concatenate([self._transitions, waiting])

    def _ask_labels(self, access: Ints) -> Ints:
        if not self._is_mealy:
            return self._queries.ask(WordBatch.of_rows(np.zeros((len(access), 0), int)), access)
        symbols = WordBatch.of_rows(np.tile(np.arange(self._width), len(access))[:, None])
        return self._queries.ask(symbols, np.repeat(access, self._width)).reshape(len(access), -1)


def _branch(nodes: Ints | int, answers: Ints) -> Ints:
    return (np.asarray(nodes, np.int64) << 32) + answers
