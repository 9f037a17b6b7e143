"""Grow a partition's regions from points until each holds the images that lead to it."""

from collections.abc import Iterator

import numpy as np
import torch

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.specification import ANY
from rnn2fsa.budget import Meter
from rnn2fsa.verification.checker.bounds import SetStepper
from rnn2fsa.verification.checker.certificate import NOWHERE, Invariant
from rnn2fsa.verification.checker.enclosure import Enclosure
from rnn2fsa.verification.checker.regions import Regions, covering, parts_of
from rnn2fsa.verification.checker.set_network import CELL_LIMIT, LEAST_LEAD
from rnn2fsa.verification.prover.partition import SATURATION, Partition

_MAX_SWEEPS = 100
_PATIENCE = 12  # sweeps before an LSTM's cell that is still growing is taken for a counter
# A region grows a little more than it must, so that growth comes to an end.
_BOX_ROOM = 0.02
_ELLIPSOID_ROOM = 0.025
_THICKNESS = 0.001


class RegionGrowth:
    """One attempt. After `run` there is an `invariant`, or `failed` lists the regions at fault."""

    def __init__(self, network: SetStepper, partition: Partition, meter: Meter) -> None:
        self.network, self.partition, self.meter = network, partition, meter
        centres = partition.centres.astype(np.float64)
        count, width = centres.shape
        axes = np.zeros((count, width if len(partition.metrics) else 0, width))
        self.regions = Regions(
            np.full_like(centres, np.inf), np.full_like(centres, -np.inf), centres, axes
        )
        self.invariant: Invariant | None = None
        self.failed: Ints = np.zeros(0, np.int64)
        self.losses = np.zeros(count)  # the greatest error of a step from each region
        self._matrices = np.zeros(axes.shape)
        self._shares = np.zeros((*partition.targets.shape, 0))
        self._metrics, self._inverses = partition.metrics, partition.inverses
        self._grown = np.zeros(count, bool)
        self._sweeps = 0

    def run(self) -> Iterator[None]:
        """Yields often, so that the caller can stop or pause it."""
        start = self.network.start()
        self._absorb(start, np.zeros(1, np.int64), np.ones((1, parts_of(start))))
        at_once = max(self.regions.at_once // self.partition.targets.shape[1], 1)
        while self._grown.any() and self._sweeps < _MAX_SWEEPS:
            self._sweeps += 1
            first = 0
            while len(sources := first + np.flatnonzero(self._grown[first:])[:at_once]):
                first = int(sources[-1]) + 1
                self._grown[sources] = False
                if not self._renew(sources):
                    return
                rows, symbols = np.nonzero(self.partition.targets[sources] != NOWHERE)
                for at in range(0, len(rows), self.regions.at_once):
                    part = slice(at, at + self.regions.at_once)
                    self._push(sources[rows[part]], symbols[part])
                    yield
        self.failed = np.flatnonzero(self._grown)
        if not len(self.failed):
            self.invariant = Invariant(self.regions, self.partition.targets, self._shares)

    @property
    def _haste(self) -> float:
        """Regions that are still growing after many sweeps follow a slow drift, so go faster."""
        calm = 3 * _PATIENCE if self.regions.has_ellipsoids else _PATIENCE
        return float(min(1.15 ** max(self._sweeps - calm, 0), 25))

    def _renew(self, which: Ints) -> bool:
        """Bring the axes up to date, and see whether the outputs are still certain."""
        sound = np.isfinite((self.regions.high[which] - self.regions.low[which]).sum(axis=1))
        if self.regions.has_ellipsoids:
            factors, faults = torch.linalg.cholesky_ex(torch.from_numpy(self._matrices[which]))
            self.regions.axes[which] = factors.numpy().transpose(0, 2, 1)
            sound &= faults.numpy() == 0
        wanted = self.partition.table.wanted[self.partition.states[which]]
        for label in np.unique(wanted[wanted != ANY]).tolist():
            sets = self.regions.enclosure(which[wanted == label])
            sound[wanted == label] &= self.network.margins(sets, label) > 2 * LEAST_LEAD
        self.failed = which[~sound]
        return bool(sound.all())

    def _push(self, sources: Ints, symbols: Ints) -> None:
        images = self.network.step(self.regions.enclosure(sources), symbols)
        self.meter.queries += len(sources)
        losses = np.linalg.norm(images.error / _units(images.magnitude), axis=1)
        np.maximum.at(self.losses, sources, np.nan_to_num(losses, posinf=0))
        targets = self.partition.targets[sources, symbols]
        if self.regions.has_ellipsoids:
            if not self._shares.size:
                self._shares = np.ones((*self.partition.targets.shape, parts_of(images)))
            self._shares[sources, symbols] = self._best_shares(images, targets)
        self._absorb(images, targets, self._shares[sources, symbols])

    def _best_shares(self, images: Enclosure, targets: Ints) -> Floats:
        """Shares in proportion to the parts' sizes give the cover of least trace."""
        metrics = (
            self._metrics[self.partition.states[targets]] / _units(images.magnitude)[:, :, None]
        )
        offsets = images.centre - self.regions.centres[targets]
        rows = np.concatenate([images.generators, offsets[:, None]], axis=1) @ metrics
        squares = np.einsum("sgw,sgw->sg", rows, rows)
        errors = images.error**2 * np.einsum("sgw,sgw->sg", metrics, metrics)
        ball = squares[:, : images.ball].sum(axis=1, keepdims=True)
        sizes = np.sqrt(np.concatenate([ball, squares[:, images.ball :], errors], axis=1))
        return np.asarray(np.maximum(sizes / (sizes.sum(axis=1, keepdims=True) + 1e-100), 1e-5))

    def _absorb(self, images: Enclosure, targets: Ints, shares: Floats) -> None:
        low, high = self.regions.low, self.regions.high
        room = _BOX_ROOM * self._haste * np.minimum(images.radius, 1) + 1e-7
        below, above = (
            ~(images.low - 1e-10 >= low[targets]),
            ~(images.high + 1e-10 <= high[targets]),
        )
        below &= low[targets] != -CELL_LIMIT
        above &= high[targets] != CELL_LIMIT
        np.minimum.at(low, targets, np.where(below, -self._widened(-images.low, room), np.inf))
        np.maximum.at(high, targets, np.where(above, self._widened(images.high, room), -np.inf))
        self._grown[targets[(below | above).any(axis=1)]] = True
        if self.regions.has_ellipsoids:
            needed = covering(images, self.regions.centres[targets], shares)
            waiting = np.flatnonzero(np.isfinite(needed).all(axis=(1, 2)))
            while len(waiting := waiting[self._outside(needed[waiting], targets[waiting])]):
                firsts = np.unique(targets[waiting], return_index=True)[1]
                self._stretch(needed[waiting[firsts]], targets[waiting[firsts]])
                waiting = np.delete(waiting, firsts)

    def _widened(self, bounds: Floats, room: Floats) -> Floats:
        """Upper bounds with room to spare, which stops short of the usual limits."""
        wider = bounds + room
        if self._sweeps > _PATIENCE:
            wider = np.where(bounds > SATURATION, bounds * 1.1 ** (self._sweeps - _PATIENCE), wider)
        wider = np.where(bounds < 1.001, np.minimum(wider, 1.001 + 1e-7), wider)
        return np.where(bounds <= CELL_LIMIT, np.minimum(wider, CELL_LIMIT), wider)

    def _outside(self, needed: Floats, targets: Ints) -> Bools:
        spare = self._matrices[targets] - needed
        diagonal = np.arange(spare.shape[1])
        spare[:, diagonal, diagonal] -= 1e-7 * self._matrices[targets[:, None], diagonal, diagonal]
        return np.asarray(torch.linalg.cholesky_ex(torch.from_numpy(spare))[1].numpy() != 0)

    def _stretch(self, needed: Floats, targets: Ints) -> None:
        """Add to each target's matrix the least, by trace, that takes it past the needed one."""
        states, diagonal = self.partition.states[targets], np.arange(needed.shape[1])
        lack = (1 + _ELLIPSOID_ROOM * self._haste) * needed - self._matrices[targets]
        spread = np.einsum("sww->sw", needed)
        # A counter is scaled down, but not so far that float64 loses sight of it.
        units = _units(np.maximum(-self.regions.low[targets], self.regions.high[targets]))
        units = np.minimum(units, 1 + 1e3 * np.sqrt(spread))
        typical = (spread / units**2).mean(axis=1, keepdims=True)
        lack[:, diagonal, diagonal] += _THICKNESS * (spread + typical) + 1e-14
        metrics = self._metrics[states] / units[:, :, None]
        lack = np.nan_to_num(metrics.transpose(0, 2, 1) @ lack @ metrics)
        values, vectors = (part.numpy() for part in torch.linalg.eigh(torch.from_numpy(lack)))
        rows = (vectors * np.sqrt(np.maximum(values, 0))[:, None]).transpose(0, 2, 1)
        rows = rows @ self._inverses[states] * units[:, None]
        self._matrices[targets] += rows.transpose(0, 2, 1) @ rows
        self._grown[targets] = True


def _units(magnitudes: Floats) -> Floats:
    """What to divide by, so that a counter's huge range does not drown the other units."""
    return np.asarray(np.maximum(magnitudes / SATURATION, 1) ** 2)
