"""The statistics that the studies report."""

import math
from typing import Any

from rnn2fsa.arrays import Bools

_Z = 1.959964  # for 95%


def share(right: Bools) -> float | None:
    return float(right.mean()) if len(right) else None


def interval(right: Bools) -> list[float]:
    """Wilson's 95% interval, which is sound for few cases and for shares near 0 or 1."""
    count, mean = len(right), float(right.mean())
    centre = mean + _Z**2 / (2 * count)
    half = _Z * math.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2))
    return [min(max((centre + side * half) / (1 + _Z**2 / count), 0), 1) for side in (-1, 1)]


def accuracy_figures(right: Bools) -> dict[str, Any]:
    return {"count": len(right), "accuracy": share(right), "interval": interval(right)}
