"""Names for the array types that cross module borders, and the one PCA."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.signedinteger[Any]]
Floats = NDArray[np.floating[Any]]
Bools = NDArray[np.bool_]

_WIDE, _SKETCHED, _ROUNDS = 256, 16, 8


def principal_plane(points: Floats) -> tuple[Floats, float]:
    """The points along their first two principal components, and the share of variance there."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    total = float((centred**2).sum())
    if centred.shape[1] >= _WIDE:  # subspace iteration finds the leading components much faster
        basis = centred[:_SKETCHED].T
        for _ in range(_ROUNDS):
            basis = np.linalg.qr(centred.T @ (centred @ basis))[0]
        centred = centred @ basis
    plane = centred @ np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    share = float((plane**2).sum()) / total if total else 1
    return np.pad(plane, [(0, 0), (0, 2 - plane.shape[1])]), share
