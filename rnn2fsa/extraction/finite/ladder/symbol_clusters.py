"""Symbols that move hidden states alike, grouped as finely as the states themselves are."""

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.finite.ladder.geometry import Geometry
from rnn2fsa.networks.protocol import Stepper

_MOST_GROUPS = 128
_SPREAD_ALLOWED = 0.5  # of the transitions' mean gap
_FIRST_SPREAD = 0.03  # of the spread of all the symbols


class SymbolClusters:
    """Ever finer groupings: each takes the symbol that is worst served as one more centre."""

    def __init__(self, network: Stepper, geometry: Geometry, odds: Floats, meter: Meter) -> None:
        width = len(network.alphabet)
        states = geometry.visited[: max(4, 40_000 // width)]
        effects = []
        for state in states:
            meter.spend(width)
            effects.append(
                geometry.place(network.step(np.tile(state, (width, 1)), np.arange(width)))
            )
        self._effects, self._odds = np.hstack(effects) / np.sqrt(len(states)), odds / odds.sum()
        self._groupings: list[Ints] = []
        self._spreads: list[float] = []
        self._led: dict[int, Ints] = {}
        groups, distances = np.zeros(width, np.int64), np.full(width, np.inf)
        for group in range(min(width, _MOST_GROUPS)):
            worst = np.argmax(np.minimum(distances, 1e30) * self._odds)
            to_new = ((self._effects - self._effects[worst]) ** 2).sum(axis=1)
            groups, distances = (
                np.where(to_new < distances, group, groups),
                np.minimum(distances, to_new),
            )
            self._groupings.append(groups)
            self._spreads.append(float(self._odds @ distances))
            if not self._spreads[-1]:
                break

    def coarser_than(self, mean_gap: float, most: int = _MOST_GROUPS) -> tuple[Ints, Ints]:
        """The fewest groups that err less than the transitions do: leaders, and symbols' groups."""
        allowed = min(_SPREAD_ALLOWED * mean_gap, _FIRST_SPREAD * self._spreads[0])
        level = sum(spread > allowed for spread in self._spreads[: max(most, 1)][:-1])
        groups = self._groupings[level]
        if level not in self._led:
            self._led[level] = np.array([self._leader(groups == n) for n in range(level + 1)])
        return self._led[level], groups

    def _leader(self, members: Bools) -> int:
        effects = self._effects[members]
        mean = np.average(effects, axis=0, weights=self._odds[members])
        return int(np.flatnonzero(members)[((effects - mean) ** 2).sum(axis=1).argmin()])
