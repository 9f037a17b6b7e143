"""The sets that an invariant is made of. The checker's verdict rests on this file."""

from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.verification.checker.enclosure import SLOP, Enclosure

_FLOATS_AT_ONCE = 1 << 16
_LOOSE = 25  # an ellipsoid this many times wider than the box says nothing of a unit


@dataclass(frozen=True, eq=False)
class Regions:
    """Region `i` is the part of a box within the ellipsoid `centres[i] + u @ axes[i]`, |u| <= 1.

    Where `axes` has no rows, the regions are plain boxes.
    """

    low: Floats  # (regions, width)
    high: Floats
    centres: Floats
    axes: Floats  # (regions, width or 0, width)

    @property
    def has_ellipsoids(self) -> bool:
        return bool(self.axes.shape[1])

    @property
    def at_once(self) -> int:
        """How many regions to step together, so that they fit the processor's cache."""
        _, rows, width = self.axes.shape
        return max(_FLOATS_AT_ONCE // ((rows + 4) * width), 1)

    def enclosure(self, which: Ints) -> Enclosure:
        box = Enclosure.box(self.low[which], self.high[which])
        if not self.has_ellipsoids:
            return box
        axes = self.axes[which]
        reach = np.sqrt(np.einsum("sgw,sgw->sw", axes, axes))
        kept = reach <= _LOOSE * box.radius
        centre = np.where(kept, self.centres[which], box.centre)
        error, axes = np.where(kept, 0, box.error), axes * kept[:, None]
        return Enclosure(box.low, box.high, centre, error, axes, reach * kept, axes.shape[1])


def covering(sets: Enclosure, centres: Floats, shares: Floats) -> Floats:
    """For each set a matrix `A.T @ A`, where `centre + u @ A` is an ellipsoid around the set.

    A set is a sum of parts: an ellipsoid, a segment for each other noise entry, one for the offset
    from the centre, and one for each unit's error. By Cauchy and Schwarz it is enough to divide
    each part's matrix by its share, for any positive shares that sum to at most 1.
    """
    width = centres.shape[1]
    shares = shares / (shares.sum(axis=1, keepdims=True) * (1 + 1e-9))
    rows = np.concatenate([sets.generators, (sets.centre - centres)[:, None]], axis=1)
    rows[:, : sets.ball] /= np.sqrt(shares[:, :1, None])
    rows[:, sets.ball :] /= np.sqrt(shares[:, 1:-width, None])
    errors = sets.error + SLOP * (sets.bulk + abs(centres))
    matrices: Floats = rows.transpose(0, 2, 1) @ rows
    matrices[:, np.arange(width), np.arange(width)] += errors**2 / shares[:, -width:]
    return matrices


def parts_of(sets: Enclosure) -> int:
    """How many shares `covering` needs."""
    _, noise, width = sets.generators.shape
    return int(1 + (noise - sets.ball) + 1 + width)
