"""Which regions made an attempt fail, so that the next one spends its regions there.

A region is large because its largest image is, and that is large because its source is. So blame
starts at the large regions and flows backward. It gathers on cycles that shrink sets too slowly.
"""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.verification.checker.certificate import NOWHERE

_PASSED_ON, _STEPS_BACK = 0.85, 20
_FLOOR = 0.1  # against a mean of 1, since any region may be the next to fail


def blame(targets: Ints, image_sizes: Floats) -> Floats:
    """Both are (regions, symbols). An image of size 0 was not reached, and counts as typical."""
    count, (sources, symbols) = len(targets), np.nonzero(targets != NOWHERE)
    ends, sizes = targets[sources, symbols], image_sizes[sources, symbols]
    if not (is_known := np.isfinite(sizes) & (sizes > 0)).any():
        return np.ones(count)
    sizes = np.where(is_known, sizes / np.median(sizes[is_known]), 1).clip(1e-6, 1e6)
    largest = np.zeros(count)
    np.maximum.at(largest, ends, sizes)
    parts = (sizes / largest[ends]) ** 4
    parts /= np.bincount(ends, parts)[ends]
    total = own = np.minimum(largest, np.quantile(largest, 0.99)) ** 2
    for _ in range(_STEPS_BACK):
        total = own + _PASSED_ON * np.bincount(sources, total[ends] * parts, count)
    return np.asarray(np.sqrt(total / total.mean() + _FLOOR))
