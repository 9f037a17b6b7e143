"""Which regions an invariant should have, and which of them each symbol leads to.

Each region belongs to one state of the claim and has a centre, which is a hidden state. A symbol
leads to the region whose centre is nearest to the centre's image. Distance is measured by how much
a difference changes the next few hidden states, so that regions are spent on what the network
remembers. Nothing here has to be right for a proof to be sound.
"""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import torch

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import Specification
from rnn2fsa.automata.tables import breadth_first, number_rows
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.verification.checker.certificate import NOWHERE

SATURATION = 4  # beyond this size an LSTM's cell hardly shows

_SPLITTING_ROUNDS = 32
_SETTLING_ROUNDS = 3
_MEMORY = 0.8  # of blame, from one attempt to the next
_PROBES, _NUDGES = (8, 24), 1000  # for each state: the least and most, and probes times units
_PROBE_LENGTH, _NUDGE = 12, 0.02
_LONGEST_CYCLE = 4
_FLOOR = 0.01
_FLOATS_AT_ONCE = 1 << 18
_POINTS_AT_ONCE = 128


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
        self._past_blame = np.zeros(0)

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
        regions = np.full(len(self.table.wanted), NOWHERE)
        regions[self.states[1:]] = np.arange(1, len(self))
        self.targets = regions[self.table.transitions[self.states]]
        self.distances = np.zeros(self.targets.shape)
        self.centres, self._past_blame = centres[self.states], np.ones(len(self.states))
        yield from self._settle()

    def measure(self, rng: np.random.Generator) -> Iterator[None]:
        """Set `metrics` by nudging each unit at some centres, and reading on from there."""
        width, symbols = self.centres.shape[1], self.targets.shape[1]
        nudges = _NUDGE * np.eye(width + 1, width, dtype=np.float32)
        probes = int(np.clip(_NUDGES // width, *_PROBES))
        metrics, inverses = np.zeros((2, len(self.table.wanted), width, width))
        for state, regions in _groups(self.states).items():
            starts = self.centres[rng.choice(regions, probes), None] + nudges
            # The words repeat a cycle, since some cycles are forgotten far more slowly than others.
            places = np.arange(_PROBE_LENGTH) % rng.integers(1, _LONGEST_CYCLE + 1, (probes, 1))
            cycles = rng.integers(symbols, size=(probes, _LONGEST_CYCLE))
            words = np.take_along_axis(cycles, places, axis=1).repeat(width + 1, axis=0)
            paths = _drawn_in(
                self.network.trace(starts.reshape(-1, width), WordBatch.of_rows(words))
            )
            paths = paths.reshape(probes, width + 1, -1)
            slopes = (paths[:, :-1] - paths[:, -1:]) / _NUDGE
            gram = (slopes @ slopes.transpose(0, 2, 1)).mean(axis=0)
            metrics[state] = np.linalg.cholesky(
                gram + _FLOOR * (1 + np.trace(gram) / width) * np.eye(width)
            )
            inverses[state] = np.linalg.inv(metrics[state])
            yield
        self.metrics, self.inverses = metrics, inverses

    def split(self, blame: Floats, count: int) -> Iterator[None]:
        """Add up to `count` regions, where images lie far from the centres of blamed regions.

        They are added in many rounds, since each round can unroll a slow cycle by only one step.
        Every second round ignores blame, or the next attempt would just fail somewhere else.
        """
        self._past_blame = np.maximum(blame, _MEMORY * self._past_blame)
        yield from self._link()  # the metrics may be new
        rounds = np.array_split(range(count), np.clip(count, 1, _SPLITTING_ROUNDS))
        for more, heeds_blame in zip(map(len, rounds), cycle((True, False))):
            (edges, targets), old = self._edges(), len(self)
            needs = self.distances.flat[edges] * (blame[targets] if heeds_blame else 1)
            # Each region gives up its farthest image at most.
            order = np.argsort(-needs)
            order = order[np.sort(np.unique(targets[order], return_index=True)[1])]
            chosen = order[needs[order] > 0][:more]
            parents = np.append(np.arange(old), targets[chosen])
            blame, self._past_blame = blame[parents], self._past_blame[parents]
            self.states, self.targets = self.states[parents], self.targets[parents]
            self.distances = self.distances[parents]
            self.centres = np.concatenate([self.centres, self._images(edges[chosen])])
            is_new = np.arange(len(self)) >= old
            yield from self._link(np.isin(self.targets, parents[is_new]) | is_new[:, None])
        yield from self._settle()

    def _settle(self) -> Iterator[None]:
        """Move each centre amid its images, as Lloyd's algorithm does, and number breadth first."""
        for _ in range(_SETTLING_ROUNDS):
            yield from self._link()
            edges, targets = self._edges()
            # Towards the farthest, and those of blamed regions: on a slow cycle, offsets add up.
            weights = self._past_blame[edges // self.targets.shape[1]] ** 2
            pull = (self.distances.ravel()[edges] + 1e-9) * weights
            sums = torch.zeros(self.centres.shape, dtype=torch.float64)
            for part in self._parts(np.arange(len(edges))):
                pulled = torch.from_numpy(self._images(edges[part]) * pull[part, None])
                sums.index_add_(0, torch.tensor(targets[part]), pulled)
                yield
            moved = np.unique(targets)
            goals = sums.numpy()[moved] / np.bincount(targets, pull)[moved, None]
            rates = np.where(np.bincount(targets)[moved, None] > 1, 0.5, 1)
            self.centres[moved] += rates * (goals - self.centres[moved])
        yield from self._link()
        order = breadth_first(np.maximum(self.targets, 0), 0).order
        numbers = np.full(len(self) + 1, NOWHERE)
        numbers[order] = np.arange(len(order))
        self.states, self.centres = self.states[order], self.centres[order]
        self._past_blame = self._past_blame[order]
        self.targets, self.distances = numbers[self.targets[order]], self.distances[order]

    def _edges(self, among: Bools | bool = True) -> tuple[Ints, Ints]:
        edges = np.flatnonzero((self.targets != NOWHERE) & among)
        return edges, self.targets.flat[edges]

    def _images(self, edges: Ints) -> Floats:
        sources, symbols = np.divmod(edges, self.targets.shape[1])
        return self.network.step(self.centres[sources], symbols)

    def _link(self, among: Bools | bool = True) -> Iterator[None]:
        """Lead each of these edges to the centre that is nearest to its image."""
        (edges, targets), homes = self._edges(among), _groups(self.states[1:])
        for state, arriving in _groups(self.states[targets]).items():
            regions = homes[state] + 1
            centres = self._place(self.centres[regions], state)
            for part in self._parts(edges[arriving]):
                images = self._place(self._images(part), state)
                found = np.searchsorted(regions, self.targets.flat[part])
                yield from move_to_nearest(found, images, centres)
                self.targets.flat[part] = regions[found]
                self.distances.flat[part] = np.linalg.norm(images - centres[found], axis=1)

    def _parts(self, edges: Ints) -> list[Ints]:
        return np.array_split(edges, len(edges) * self.centres.shape[1] // _FLOATS_AT_ONCE + 1)

    def _place(self, hidden: Floats, state: int) -> Floats:
        return _drawn_in(hidden) @ self.metrics[state] if len(self.metrics) else _drawn_in(hidden)


def move_to_nearest(found: Ints, points: Floats, centres: Floats) -> Iterator[None]:
    """Turn a guess at each point's nearest centre into the nearest, in place.

    Both are sorted along one long axis, so that only a band of centres needs to be compared.
    """
    offsets = centres - centres.mean(axis=0)
    axis = offsets[np.linalg.norm(offsets, axis=1).argmax()]
    axis = axis / (np.linalg.norm(axis) + 1e-100)
    order = np.argsort(centres @ axis)
    reaches, places = np.linalg.norm(points - centres[found], axis=1) + 1e-9, points @ axis
    firsts, lasts = np.searchsorted(centres[order] @ axis, [places - reaches, places + reaches])
    squares = (centres**2).sum(axis=1) / 2
    for part in np.array_split(np.argsort(places), len(points) // _POINTS_AT_ONCE + 1):
        band = order[firsts[part].min() : lasts[part].max()]
        found[part] = band[(squares[band] - points[part] @ centres[band].T).argmin(axis=1)]
        yield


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
    return np.asarray(values / np.sqrt(1 + (values / SATURATION) ** 2))


def _groups(values: Ints) -> dict[int, Ints]:
    """Where each value occurs."""
    order = np.argsort(values, kind="stable")
    distinct, firsts = np.unique(values[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, firsts[1:]), strict=False))
