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

_MAX_VISITS = 150  # a visit steps a region on each symbol
_PATIENCE = 12  # visits before an LSTM's cell that is still growing is taken for a counter
_ELLIPSOID_PATIENCE = 60  # before they grow in haste
# A region grows a little more than it must, so that growth comes to an end.
_BOX_ROOM = {False: 0.02, True: 0.08}  # more, where an ellipsoid does most of the work
_ELLIPSOID_ROOM = 0.3  # of what a step adds, since room on all would undo a slow contraction
_LEAST_ROOM = 0.002
_THICKNESS = 0.001
_LEAST_GROWTH = 1e-12  # since a region that grew at all must be stepped again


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
        self.image_sizes = np.zeros(partition.targets.shape)
        self._matrices = np.zeros(axes.shape)
        self._shares = np.zeros((*partition.targets.shape, 0))
        self._metrics, self._inverses = partition.metrics, partition.inverses
        self._ways_in = np.bincount(partition.targets[partition.targets != NOWHERE], None, count)
        self._growth = np.zeros(count)  # of each region, since it was last stepped
        self._visits = np.zeros(count, np.int64)

    def run(self) -> Iterator[None]:
        """Yields often, so that the caller can stop or pause it.

        The regions that grew most go first. So a cycle that cannot be closed soon fails, and most
        other regions are stepped only a few times.
        """
        start = self.network.start()
        self._absorb(start, np.zeros(1, np.int64), np.ones((1, parts_of(start))))
        at_once = max(self.regions.at_once // self.partition.targets.shape[1], 1)
        while len(sources := np.flatnonzero(self._growth)):
            if len(sources) > at_once:
                sources = sources[np.argpartition(-self._growth[sources], at_once)[:at_once]]
            self._growth[sources] = 0
            self._visits[sources] += 1
            if not self._renew(sources):
                return
            rows, symbols = np.nonzero(self.partition.targets[sources] != NOWHERE)
            for at in range(0, len(rows), self.regions.at_once):
                part = slice(at, at + self.regions.at_once)
                self._push(sources[rows[part]], symbols[part])
                yield
        self.invariant = Invariant(self.regions, self.partition.targets, self._shares)

    @property
    def mean_visits(self) -> float:
        return float(self._visits.mean())

    def _haste(self, which: Ints) -> Floats:
        """Regions that are still growing after many visits follow a slow drift, so go faster."""
        calm = _ELLIPSOID_PATIENCE if self.regions.has_ellipsoids else _PATIENCE
        return np.asarray(np.minimum(1.15 ** np.maximum(self._visits[which] - calm, 0), 25))

    def _renew(self, which: Ints) -> bool:
        """Bring the axes up to date, and see whether the outputs are still certain."""
        sound = np.isfinite((self.regions.high[which] - self.regions.low[which]).sum(axis=1))
        sound &= self._visits[which] <= _MAX_VISITS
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
        targets = self.partition.targets[sources, symbols]
        if self.regions.has_ellipsoids:
            if not self._shares.size:
                self._shares = np.ones((*self.partition.targets.shape, parts_of(images)))
            sizes = self._sizes_of_parts(images, targets)
            self.image_sizes[sources, symbols] = total = sizes.sum(axis=1)
            # Shares in proportion to the parts' sizes give the cover of least trace.
            self._shares[sources, symbols] = np.maximum(sizes / (total[:, None] + 1e-100), 1e-5)
        else:
            radii = images.radius / _units(images.magnitude)
            self.image_sizes[sources, symbols] = np.linalg.norm(radii, axis=1)
        self._absorb(images, targets, self._shares[sources, symbols])

    def _sizes_of_parts(self, images: Enclosure, targets: Ints) -> Floats:
        metrics = (
            self._metrics[self.partition.states[targets]] / _units(images.magnitude)[:, :, None]
        )
        offsets = images.centre - self.regions.centres[targets]
        rows = np.concatenate([images.generators, offsets[:, None]], axis=1) @ metrics
        squares = np.einsum("sgw,sgw->sg", rows, rows)
        errors = images.error**2 * np.einsum("sgw,sgw->sg", metrics, metrics)
        ball = squares[:, : images.ball].sum(axis=1, keepdims=True)
        return np.asarray(
            np.sqrt(np.concatenate([ball, squares[:, images.ball :], errors], axis=1))
        )

    def _absorb(self, images: Enclosure, targets: Ints, shares: Floats) -> None:
        low, high = self.regions.low, self.regions.high
        room = (
            _BOX_ROOM[self.regions.has_ellipsoids]
            * self._haste(targets)[:, None]
            * np.minimum(images.radius, 1)
            + 1e-7
        )
        below, above = (
            ~(images.low - 1e-10 >= low[targets]),
            ~(images.high + 1e-10 <= high[targets]),
        )
        below &= low[targets] != -CELL_LIMIT
        above &= high[targets] != CELL_LIMIT
        beyond = np.fmax(low[targets] - images.low, images.high - high[targets]).clip(0)
        beyond = np.fmin(beyond, np.fmin(images.radius, 1)).mean(axis=1) + _LEAST_GROWTH
        np.add.at(self._growth, targets, np.where((below | above).any(axis=1), beyond, 0))
        visits = self._visits[targets, None]
        np.minimum.at(low, targets, np.where(below, -_widened(-images.low, room, visits), np.inf))
        np.maximum.at(high, targets, np.where(above, _widened(images.high, room, visits), -np.inf))
        if self.regions.has_ellipsoids:
            needed = covering(images, self.regions.centres[targets], shares)
            rooms = (_ELLIPSOID_ROOM * (1 - shares[:, 0]) + _LEAST_ROOM) * self._haste(targets)
            waiting = np.flatnonzero(np.isfinite(needed).all(axis=(1, 2)))
            while len(waiting := waiting[self._outside(needed[waiting], targets[waiting])]):
                firsts = np.unique(targets[waiting], return_index=True)[1]
                now = waiting[firsts]
                self._stretch(needed[now], rooms[now], targets[now])
                waiting = np.delete(waiting, firsts)

    def _outside(self, needed: Floats, targets: Ints) -> Bools:
        spare = self._matrices[targets] - needed
        diagonal = np.arange(spare.shape[1])
        spare[:, diagonal, diagonal] -= 1e-7 * self._matrices[targets[:, None], diagonal, diagonal]
        return np.asarray(torch.linalg.cholesky_ex(torch.from_numpy(spare))[1].numpy() != 0)

    def _stretch(self, needed: Floats, rooms: Floats, targets: Ints) -> None:
        """Add to each target's matrix the least, by trace, that takes it past the needed one."""
        states, diagonal = self.partition.states[targets], np.arange(needed.shape[1])
        lack = (1 + rooms)[:, None, None] * needed
        spread = np.einsum("sww->sw", needed)
        # A counter is scaled down, but not so far that float64 loses sight of it.
        units = _units(np.maximum(-self.regions.low[targets], self.regions.high[targets]))
        units = np.minimum(units, 1 + 1e3 * np.sqrt(spread))
        typical = (spread / units**2).mean(axis=1, keepdims=True)
        lack[:, diagonal, diagonal] += _THICKNESS * (spread + typical) + 1e-14
        old = self._matrices[targets]
        lack -= old
        # A region with one way in, or with nothing in it yet, can simply take the needed matrix.
        if (joined := (self._ways_in[targets] > 1) & (old[:, 0, 0] > 0)).any():
            lack[joined] = self._positive_part(lack[joined], states[joined], units[joined])
        self._matrices[targets] = new = old + lack
        self._growth[targets] += np.fmax(_size(new, units) - _size(old, units), _LEAST_GROWTH)

    def _positive_part(self, matrices: Floats, states: Ints, units: Floats) -> Floats:
        metrics = self._metrics[states] / units[:, :, None]
        measured = torch.from_numpy(metrics.transpose(0, 2, 1) @ matrices @ metrics).nan_to_num_()
        values, vectors = (part.numpy() for part in torch.linalg.eigh(measured))
        rows = (vectors * np.sqrt(np.maximum(values, 0))[:, None]).transpose(0, 2, 1)
        rows = rows @ self._inverses[states] * units[:, None]
        return np.asarray(rows.transpose(0, 2, 1) @ rows)


def _size(matrices: Floats, units: Floats) -> Floats:
    return np.asarray(np.sqrt((np.einsum("sww->sw", matrices) / units**2).sum(axis=1)))


def _units(magnitudes: Floats) -> Floats:
    """What to divide by, so that a counter's huge range does not drown the other units."""
    return np.asarray(np.maximum(magnitudes / SATURATION, 1) ** 2)


def _widened(bounds: Floats, room: Floats, visits: Ints) -> Floats:
    """Upper bounds with room to spare, which stops short of the usual limits."""
    counts = (visits > _PATIENCE) & (bounds > SATURATION)
    wider = np.where(counts, bounds * 1.1 ** (visits - _PATIENCE), bounds + room)
    wider = np.where(bounds < 1.001, np.minimum(wider, 1.001 + 1e-7), wider)
    return np.where(bounds <= CELL_LIMIT, np.minimum(wider, CELL_LIMIT), wider)
