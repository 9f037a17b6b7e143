"""A beam's choice of the hidden states that are least like others of their automaton state.

A network that drifts does so along directions in which its hidden states otherwise hardly vary, and
long before its answer shows it. The Mahalanobis distance magnifies just those directions.
"""

from collections import defaultdict

import numpy as np

from rnn2fsa.arrays import Floats, Ints

MAX_STATES = 500  # of the automaton, since each has a matrix

_MOST_FEATURES = 64
_MOST_A_STATE = 100
_PLANES = 12
_FLOOR = 1e-3


class Outliers:
    """What is kept counts as usual from then on, so that the beam keeps moving outward."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        features = min(width, _MOST_FEATURES)
        self._projection = np.linalg.qr(rng.standard_normal((width, features)))[0]
        self._moments: dict[int, Floats] = defaultdict(lambda: _FLOOR * np.eye(features + 1))
        self._rng = rng

    def __call__(self, vectors: Floats, states: Ints, gaps: Floats, count: int) -> Ints:
        bounded = 2 * np.tanh(np.nan_to_num(vectors) / 2)
        points = np.column_stack([bounded @ self._projection, np.ones(len(vectors))])
        planes = self._rng.standard_normal((points.shape[1], _PLANES))
        present, kept = np.unique(states).tolist(), []
        for state in present:
            which = np.flatnonzero(states == state)
            own, moments = points[which], self._moments[state]
            order = np.argsort(-np.einsum("pf,pf->p", own @ np.linalg.inv(moments), own))
            # One word a cell, or near copies of one word would fill the beam.
            cells = ((own - own.mean(axis=0)) @ planes > 0) @ (1 << np.arange(_PLANES))
            order = order[np.sort(np.unique(cells[order], return_index=True)[1])]
            order = order[: min(count // len(present) + 1, _MOST_A_STATE)]
            moments += own[order].T @ own[order] / len(order)
            kept.append(which[order])
        return np.concatenate(kept)
