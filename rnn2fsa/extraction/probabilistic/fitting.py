"""A table of transitions with probabilities fitted to a corpus, and the ways to improve it.

The loss is the cross-entropy of the network's distributions, so a state's best distribution is
the mean of those that reach it. Edges move by policy iteration: one backward pass gives what the
rest of every word would cost from every state.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.probabilistic import loops
from rnn2fsa.extraction.probabilistic.corpus import PrefixCorpus

_PRIOR = 0.3  # prefixes' worth of the overall mean in every distribution
_DISCOUNT = 0.9
_COSTS_AT_ONCE = 1 << 17
_SPLIT_TRIES, _SPLIT_ROUNDS = 2, 4


def smoothed(totals: Floats, prior: Floats) -> Floats:
    """Totals of distributions as distributions. No symbol that `prior` allows is ruled out."""
    weights = totals + _PRIOR * prior
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def logarithms(rows: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(rows, 1e-30)))


@dataclass(frozen=True, eq=False)
class Fit:
    """It starts in state 0."""

    transitions: Ints
    corpus: PrefixCorpus

    @property
    def size(self) -> int:
        return len(self.transitions)

    @cached_property
    def states(self) -> Ints:
        return self.corpus.states(self.transitions)

    @cached_property
    def edges(self) -> Ints:
        """The edge that ends each prefix, and -1 for an empty one."""
        last = self.corpus.last_symbols
        sources = np.roll(self.states, 1).astype(np.int64)
        return np.where(last < 0, -1, sources * self.transitions.shape[1] + last)

    @cached_property
    def totals(self) -> Floats:
        return self.corpus.totals(self.states, self.size)

    @cached_property
    def prior(self) -> Floats:
        return np.asarray(self.totals.sum(axis=0) / self.totals.sum())

    @cached_property
    def rows(self) -> Floats:
        return smoothed(self.totals, self.prior)

    @cached_property
    def loss(self) -> float:
        return -float((self.totals * logarithms(self.rows)).sum())

    def regrets(self, meter: Meter) -> Floats:
        """(edges, states): what the loss would gain if one edge led to that state instead."""
        regrets = np.zeros((self.transitions.size, self.size), np.float32)
        ahead, successors = np.zeros(self.size, np.float32), tables.writable(self.transitions.T)
        surprises = np.ascontiguousarray(-logarithms(self.rows).T, np.float32)
        count = max(_COSTS_AT_ONCE // self.size, 64)
        for first in reversed(range(0, len(self.corpus), count)):
            meter.spend(0)
            part = slice(first, first + count)
            known = self.edges[part], self.corpus.last_symbols[part], self.states[part]
            costs = self.corpus.rows[part] @ surprises
            loops.add_regrets(costs, successors, *known, _DISCOUNT, ahead, regrets)
        return regrets

    def redirected(self, regrets: Floats, rng: np.random.Generator) -> "Fit":
        """Each gain assumes that the other edges stay, so fewer move if together they do harm."""
        targets, gains = regrets.argmin(axis=1), -regrets.min(axis=1)
        moving = np.flatnonzero(gains > 1e-7 * len(self.corpus))
        moving = moving[np.argsort(-gains[moving] * rng.uniform(0.2, 1, len(moving)))]
        for count in sorted({-(-len(moving) // part) for part in (1, 3, 12, 100)} - {0})[::-1]:
            transitions = self.transitions.copy()
            transitions.flat[moving[:count]] = targets[moving[:count]]
            if (moved := Fit(transitions, self.corpus)).loss < self.loss:
                return moved
        return self

    def pruned(self, regrets: Floats, count: int) -> "Fit":
        """Without the states whose edges can go elsewhere at the least cost."""
        targets, edges = self.transitions.ravel(), np.arange(self.transitions.size)
        # An edge that no word took follows the state that is most like its target.
        distances = -self.rows @ logarithms(self.rows).T
        others = regrets + np.float32(1e-3) * distances.astype(np.float32)[targets]
        others[edges, targets] = np.inf
        heirs = others.argmin(axis=1)
        extra = np.maximum(regrets[edges, heirs], 0)
        costs, gone = np.bincount(targets, extra, self.size), np.zeros(self.size, bool)
        costs[0] = np.inf
        for _ in range(min(count, self.size - 1)):
            state = int(np.where(gone, np.inf, costs).argmin())
            gone[state] = True
            # Two states that stand in for each other must not both go.
            ways = np.flatnonzero(targets == state)
            np.add.at(costs, heirs[ways], self._reliance(ways, others, heirs))
        others[:, gone] = np.inf
        kept = np.where(gone[targets], others.argmin(axis=1), targets)
        return Fit(_reachable(kept.reshape(self.transitions.shape)), self.corpus)

    @staticmethod
    def _reliance(ways: Ints, others: Floats, heirs: Ints) -> Floats:
        """What the edges would lose if they had to take their next choice."""
        if others.shape[1] < 3:
            return np.zeros(len(ways))
        return np.asarray(np.partition(others[ways], 1)[:, 1] - others[ways, heirs[ways]])

    def split(self, count: int, rng: np.random.Generator) -> "Fit":
        """Copy the states whose incoming edges bring the most unlike distributions."""
        targets = np.append(self.transitions.ravel(), 0)  # the last is the way into the start
        brought = self.corpus.totals(self.edges % len(targets), len(targets))
        used = np.flatnonzero(brought.any(axis=1))
        gains, sides = np.zeros(self.size), np.zeros(len(used), bool)
        for _ in range(_SPLIT_TRIES):
            new_gains, new_sides = self._two_means(brought[used], targets[used], rng)
            sides = np.where((new_gains > gains)[targets[used]], new_sides, sides)
            gains = np.maximum(gains, new_gains)
        sides ^= (targets[used] == 0) & sides[-1]  # the start stays in state 0
        chosen = np.argsort(-gains, kind="stable")[: min(count, int((gains > 1e-9).sum()))]
        copies = np.arange(self.size)
        copies[chosen] = self.size + np.arange(len(chosen))
        targets[used[sides]] = copies[targets[used[sides]]]
        table = targets[:-1].reshape(self.transitions.shape)
        return Fit(tables.writable(np.vstack([table, table[chosen]])), self.corpus)

    def _two_means(
        self, brought: Floats, targets: Ints, rng: np.random.Generator
    ) -> tuple[Floats, Bools]:
        """Divide the edges into every state at once. Returns each state's gain, and the sides."""

        def fits(rows: Floats) -> Floats:
            return np.asarray((brought * logarithms(rows)[targets]).sum(axis=1))

        whole, own = fits(self.rows), smoothed(brought, self.prior)
        oddness = ((brought * logarithms(own)).sum(axis=1) - whole).clip(0)
        seeds = np.zeros(self.size, np.int64)
        order = np.argsort(oddness * rng.exponential(size=len(targets)), kind="stable")
        seeds[targets[order]] = order  # the last, and so the oddest, stays
        first, second = whole, fits(own[seeds])
        singles, everyone = brought.astype(np.float32), np.arange(len(targets))
        for _ in range(_SPLIT_ROUNDS):
            sides = second > first
            halves = loops.totals(singles, everyone, 2 * targets + sides, 2 * self.size)
            first, second = (fits(smoothed(halves[side::2], self.prior)) for side in (0, 1))
        gains = np.bincount(targets, np.where(sides, second, first) - whole, self.size)
        is_divided = halves.any(axis=1).reshape(-1, 2).all(axis=1)
        return np.where(is_divided, gains, 0.0), sides

    def tidied(self) -> "Fit":
        """Numbered breadth first, without the states that no edge leads to."""
        return Fit(_reachable(self.transitions), self.corpus)


def _reachable(transitions: Ints) -> Ints:
    return tables.writable(tables.renumber(transitions, 0)[1])
