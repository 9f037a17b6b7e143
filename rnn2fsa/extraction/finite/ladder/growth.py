"""Grow an automaton in the network's state space.

Each state has a centre, which is a hidden vector. A transition goes to the centre nearest to where
the network takes its source's centre, and the gap between the two is what the transition gets
wrong. Each round gives a state of its own to the transitions with the most traffic × gap², and
moves every centre towards the mean of what arrives at it. So a cycle on which the network drifts is
unrolled, and states go where words go.

A round costs one step of the network for each transition, however long the words are.
"""

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.ladder.geometry import Geometry
from rnn2fsa.extraction.finite.ladder.nearest import Index
from rnn2fsa.extraction.finite.ladder.symbol_clusters import SymbolClusters
from rnn2fsa.extraction.table import Table
from rnn2fsa.jit import compiled
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.threads import free_threads, spread

_MOST_FLOATS = 1 << 26  # in the successors of all the centres
_STEPS_AT_ONCE = 1024
_SYMBOLS_WORTH_HALVING = 400_000
_TURNOVER = 0.03  # of the centres make way each round, once the size is reached
_PULL = 0.7  # how far a centre moves towards its arrivals
_REPEAT_WEIGHT = 0.1  # a gap that a word crosses again and again adds up
_UNSEEN_SHARE = 0.03  # of a state's traffic, which each of its transitions is credited with


class Growth:
    def __init__(
        self, network: Stepper, geometry: Geometry, clusters: SymbolClusters, centres: Floats
    ) -> None:
        self.centres = np.require(centres, np.float32, ["C", "W"])
        self._network, self._geometry, self._clusters = network, geometry, clusters
        self._mean_gap = np.inf

    @property
    def size(self) -> int:
        return len(self.centres)

    @property
    def most_states(self) -> int:
        columns = len(self._clusters.coarser_than(self._mean_gap)[0])
        return int(_MOST_FLOATS // (columns * self.centres.shape[1]))

    def advance(
        self, words: WordBatch, size: int, meter: Meter, rng: np.random.Generator, noise: float = 0
    ) -> tuple[Table, Floats]:
        """Return the present table with its centres' scores, and move towards `size` states."""
        room = _MOST_FLOATS // self.centres.size
        leaders, groups = self._clusters.coarser_than(self._mean_gap, room)
        successors, targets, gaps = self._follow(leaders, meter)
        scores = self._network.read(self.centres)
        transitions = targets.reshape(len(self.centres), -1).astype(np.int32)
        table = Table(transitions, scores.argmax(axis=1), groups)
        traffic = traffic_of(table, words)
        self._mean_gap = float((traffic * gaps).sum() / (traffic.sum() + 1e-30))
        needs = traffic * gaps
        if noise:
            needs *= np.exp(noise * rng.standard_normal(len(needs)))
        self._move(successors, targets, traffic, needs, size)
        return table, scores

    def _follow(self, leaders: Ints, meter: Meter) -> tuple[Floats, Ints, Floats]:
        """For each transition: where the network goes, the nearest centre, and the squared gap."""
        meter.spend(len(self.centres) * len(leaders))
        count, width = len(self.centres) * len(leaders), self.centres.shape[1]
        place, centres = self._geometry.place, self.centres
        index = Index(np.concatenate(spread(place, [centres[p] for p in _batches(len(centres))])))
        successors = np.empty((count, width), np.float32)
        targets, gaps = np.empty(count, np.int64), np.empty(count, np.float32)

        def follow(part: slice) -> None:
            meter.spend(0)
            sources, columns = np.divmod(np.arange(part.start, part.stop), len(leaders))
            successors[part] = self._network.step(centres[sources], leaders[columns])
            targets[part], gaps[part] = index.nearest(place(successors[part]))

        self._network.spread(follow, _batches(count))
        return successors, targets, gaps

    def _move(
        self, successors: Floats, targets: Ints, traffic: Floats, needs: Floats, size: int
    ) -> None:
        """Drop the centres that least arrives at, and add the neediest transition of others."""
        arriving = np.bincount(targets, traffic, len(self.centres))
        is_kept = arriving > 0
        if size <= len(is_kept):
            is_kept[np.argsort(arriving, kind="stable")[: int(_TURNOVER * size)]] = False
        is_kept[0] = True
        new = neediest(needs, targets, size - is_kept.sum())
        traffic[new] = 0
        traffic[targets == 0] = 0  # the start stays where the network starts
        self.centres = _moved(self.centres, is_kept, successors, targets, traffic, new)


def _moved(
    centres: Floats, is_kept: Bools, successors: Floats, targets: Ints, traffic: Floats, new: Ints
) -> Floats:
    """The kept centres, each nearer to the mean of its arrivals, and then the new ones."""
    arriving = np.bincount(targets, traffic, len(centres))
    pulls = (_PULL * traffic / np.maximum(arriving, 1e-30)[targets]).astype(np.float32)
    stays = np.where(arriving > 0, 1 - _PULL, 1).astype(np.float32)
    rows, kept = np.where(is_kept, np.cumsum(is_kept) - 1, -1), is_kept.sum()
    moved = np.empty((kept + len(new), centres.shape[1]), np.float32)
    moved[kept:] = successors[new]

    def pull(part: slice) -> None:
        _pull(centres, successors, targets, pulls, rows, stays, moved, part.start, part.stop)

    spread(pull, _parts(len(centres), min(free_threads(), len(centres) // _STEPS_AT_ONCE + 1)))
    return moved


def _parts(count: int, parts: int) -> list[slice]:
    return [slice(n * count // parts, (n + 1) * count // parts) for n in range(parts)]


def _batches(count: int) -> list[slice]:
    return _parts(count, count // _STEPS_AT_ONCE + 1)


def traffic_of(table: Table, words: WordBatch) -> Floats:
    """How much the words use each transition."""

    def count(which: slice) -> Floats:
        part = table.in_columns(words.take(which))
        return _count_traffic(table.transitions, part.symbols, part.offsets)

    parts = 1 + (len(words.symbols) > _SYMBOLS_WORTH_HALVING)
    counts = np.sum(spread(count, _parts(len(words), parts)), axis=0).reshape(table.size, -1)
    return np.asarray(counts + _UNSEEN_SHARE * counts.mean(axis=1, keepdims=True)).ravel()


def neediest(needs: Floats, targets: Ints, count: int) -> Ints:
    """Up to `count` transitions, no two of which have the same target."""
    order = np.argsort(-needs, kind="stable")
    order = order[np.sort(np.unique(targets[order], return_index=True)[1])]
    return np.asarray(order[needs[order] > 0][: max(count, 0)])


@compiled("f8[::1](i4[:, ::1], i4[::1], i8[::1])")
def _count_traffic(transitions: Ints, symbols: Ints, offsets: Ints) -> Floats:
    targets, width = transitions.reshape(-1), transitions.shape[1]
    counts = np.zeros((len(targets), 3), np.float32)  # in all, in the last word, and which that was
    for word in range(len(offsets) - 1):
        state = 0
        for at in range(offsets[word], offsets[word + 1]):
            edge = state * width + symbols[at]
            repeats = counts[edge, 1] if counts[edge, 2] == word else 0
            counts[edge, 0] += 1 + _REPEAT_WEIGHT * repeats
            counts[edge, 1], counts[edge, 2] = repeats + 1, word
            state = targets[edge]
    return counts[:, 0].astype(np.float64)


@compiled("void(f4[:, ::1], f4[:, ::1], i8[::1], f4[::1], i8[::1], f4[::1], f4[:, ::1], i8, i8)")
def _pull(
    centres: Floats,
    successors: Floats,
    targets: Ints,
    pulls: Floats,
    rows: Ints,
    stays: Floats,
    moved: Floats,
    first: int,
    last: int,
) -> None:
    """Write each centre of the range in its row of `moved`, unless that row is -1."""
    for state in range(first, last):
        if rows[state] >= 0:
            for unit in range(centres.shape[1]):
                moved[rows[state], unit] = stays[state] * centres[state, unit]
    for edge, state in enumerate(targets):
        if first <= state < last and rows[state] >= 0 and pulls[edge] > 0:
            row, successor, pull = moved[rows[state]], successors[edge], pulls[edge]
            for unit in range(len(row)):
                row[unit] += pull * successor[unit]
