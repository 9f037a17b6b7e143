"""Which regions an invariant should have, and which of them each symbol leads to.

Each region belongs to one state of the claim and has a centre, which is a hidden state. A symbol
leads to the region whose centre is nearest to the centre's image. Distance is measured by how much
a difference changes the next few hidden states, so that regions are spent on what the network
remembers. Nothing here has to be right for a proof to be sound.
"""

from collections.abc import Iterator

import numpy as np
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import Specification
from rnn2fsa.automata.tables import breadth_first, number_rows
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.verification.checker.certificate import NOWHERE

SATURATION = 4  # beyond this size an LSTM's cell hardly shows

_SPLITTING_ROUNDS = 4
_SETTLING_ROUNDS = 3
_PROBES, _PROBE_LENGTH, _NUDGE = 12, 4, 0.02
_FLOOR = 0.01
_DISTANCES_AT_ONCE = 1 << 21


class Partition:
    """Region 0 holds the start alone. The methods yield often, so that they can be stopped."""

    targets: Ints  # (regions, symbols)
    distances: Floats  # (regions, symbols), from each image to its target's centre

    def __init__(self, network: Stepper, table: Specification) -> None:
        self.network, self.table = network, table
        self.states: Ints = np.zeros(0, np.int64)
        self.centres = network.initial_states(0)
        # By state, once measured: a difference x has the length |x @ metric|.
        self.metrics: Floats = np.zeros((0, 0, 0))
        self.inverses = self.metrics
        self._images = self.centres

    def __len__(self) -> int:
        return len(self.states)

    def begin(self) -> Iterator[None]:
        """One region for each state."""
        tree = breadth_first(self.table.transitions, 0)
        centres = self.network.initial_states(len(self.table.wanted))
        reached = tree.order[1:][self.table.live[tree.order[1:]]]
        for state in reached.tolist():
            parent = centres[tree.parents[state]][None]
            centres[state] = self.network.step(parent, tree.symbols[[state]])[0]
            yield
        self.states = np.concatenate([[0, 0], reached])
        self.centres = centres[self.states]
        yield from self._settle()

    def measure(self, rng: np.random.Generator) -> Iterator[None]:
        """Set `metrics` by nudging each unit at some centres, and reading on for a few symbols."""
        width, symbols = self.centres.shape[1], self.targets.shape[1]
        nudges = _NUDGE * np.eye(width + 1, width, dtype=np.float32)
        metrics, inverses = np.zeros((2, len(self.table.wanted), width, width))
        for state, regions in _groups(self.states).items():
            starts = self.centres[rng.choice(regions, _PROBES), None] + nudges
            words = rng.integers(symbols, size=(_PROBES, _PROBE_LENGTH)).repeat(width + 1, axis=0)
            paths = _drawn_in(
                self.network.trace(starts.reshape(-1, width), WordBatch.of_rows(words))
            )
            paths = paths.reshape(_PROBES, width + 1, -1)
            slopes = (paths[:, :-1] - paths[:, -1:]) / _NUDGE
            gram = (slopes @ slopes.transpose(0, 2, 1)).mean(axis=0)
            metrics[state] = np.linalg.cholesky(
                gram + _FLOOR * (1 + np.trace(gram) / width) * np.eye(width)
            )
            inverses[state] = np.linalg.inv(metrics[state])
            yield
        self.metrics, self.inverses = metrics, inverses

    def split(self, blame: Floats, count: int) -> Iterator[None]:
        """Add up to `count` regions, where images lie far from the centres of blamed regions."""
        for _ in range(_SPLITTING_ROUNDS):
            yield from self._link()
            edges, targets = self._edges()
            needs = self.distances.ravel()[edges] * blame[targets]
            # Each region gives up its farthest image at most.
            order = np.argsort(-needs, kind="stable")
            order = order[np.sort(np.unique(targets[order], return_index=True)[1])]
            chosen = order[needs[order] > 0][: -(-count // _SPLITTING_ROUNDS)]
            blame = np.concatenate([blame, blame[targets[chosen]]])
            self.states = np.concatenate([self.states, self.states[targets[chosen]]])
            self.centres = np.concatenate([self.centres, self._images[edges[chosen]]])
        yield from self._settle()

    def _settle(self) -> Iterator[None]:
        """Move each centre amid its images, as Lloyd's algorithm does, and number breadth first."""
        for _ in range(_SETTLING_ROUNDS):
            yield from self._link()
            edges, targets = self._edges()
            pull = self.distances.ravel()[edges] + 1e-9  # towards the farthest
            pulled = torch.from_numpy(self._images[edges] * pull[:, None])
            sums = pulled.new_zeros(self.centres.shape).index_add_(0, torch.tensor(targets), pulled)
            moved = np.unique(targets)
            goals = sums.numpy()[moved] / np.bincount(targets, pull)[moved, None]
            rates = np.where(np.bincount(targets)[moved, None] > 1, 0.5, 1)
            self.centres[moved] += rates * (goals - self.centres[moved])
        yield from self._link()
        order = breadth_first(np.maximum(self.targets, 0), 0).order
        numbers = np.full(len(self) + 1, NOWHERE)
        numbers[order] = np.arange(len(order))
        self.states, self.centres = self.states[order], self.centres[order]
        self.targets, self.distances = numbers[self.targets[order]], self.distances[order]

    def _edges(self) -> tuple[Ints, Ints]:
        edges = np.flatnonzero(self.targets.ravel() != NOWHERE)
        return edges, self.targets.ravel()[edges]

    def _link(self) -> Iterator[None]:
        count, symbols = len(self), self.table.transitions.shape[1]
        width = self.centres.shape[1]
        self._images = np.zeros((count * symbols, width), np.float32)
        targets, distances = np.full(count * symbols, NOWHERE), np.zeros(count * symbols)
        homes = _groups(self.states[1:])
        for state, edges in _groups(self.table.transitions[self.states].ravel()).items():
            if not self.table.live[state]:
                continue
            regions = homes[state] + 1
            centres = self._place(self.centres[regions], state)
            squares = (centres**2).sum(axis=1)
            at_once = _DISTANCES_AT_ONCE // (len(regions) + 8 * width) + 1
            for first in range(0, len(edges), at_once):
                part = edges[first : first + at_once]
                self._images[part] = self.network.step(
                    self.centres[part // symbols], part % symbols
                )
                images = self._place(self._images[part], state)
                nearest = (squares - 2 * images @ centres.T).argmin(axis=1)
                targets[part] = regions[nearest]
                distances[part] = np.linalg.norm(images - centres[nearest], axis=1)
                yield
        self.targets, self.distances = targets.reshape(count, -1), distances.reshape(count, -1)

    def _place(self, hidden: Floats, state: int) -> Floats:
        return _drawn_in(hidden) @ self.metrics[state] if len(self.metrics) else _drawn_in(hidden)


def by_transition(table: Specification) -> tuple[Specification, Ints]:
    """The same claim with a state for each transition, and the old state that each stands for.

    Symbols that the table treats alike count as one, and a trap's entrances count as its loops.
    """
    transitions, states = table.transitions, np.arange(len(table.wanted))[:, None]
    traps = (transitions == states).all(axis=1)
    sources = np.where(traps[transitions], transitions, states)
    kinds = sources * transitions.shape[1] + number_rows(transitions.T)
    _, firsts, numbers = np.unique(kinds, return_index=True, return_inverse=True)
    stands_for = np.append(0, transitions.ravel()[firsts])
    finer = 1 + numbers.reshape(transitions.shape)[stands_for]
    return Specification(finer.astype(transitions.dtype), table.wanted[stands_for]), stands_for


def _drawn_in(hidden: Floats) -> Floats:
    values = np.nan_to_num(hidden).astype(np.float64)
    return np.asarray(values / np.hypot(1, values / SATURATION))


def _groups(values: Ints) -> dict[int, Ints]:
    """Where each value occurs."""
    order = np.argsort(values, kind="stable")
    distinct, firsts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False))
