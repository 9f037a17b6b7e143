"""Nearly nearest neighbours, by a tree of hyperplanes that is searched best branch first.

Growth builds a new index each round, asks a few queries a point, and can live with near misses.
"""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.extraction.finite.ladder.geometry import DIMENSIONS
from rnn2fsa.jit import compiled, helper
from rnn2fsa.simd import NARROW, load_narrow, multiply_add, splat_narrow, total

_LEAF = 12
_LEAVES_VISITED = 6
_FIRST, _LAST, _CHILD = range(3)


class Index:
    def __init__(self, points: Floats) -> None:
        self._points = np.array(points, np.float32, order="C")
        self._order = np.arange(len(points))
        self._nodes = np.full((2 * len(points), 3), -1, np.int64)
        self._normals = np.zeros((2 * len(points), DIMENSIONS), np.float32)
        self._cuts = np.zeros(2 * len(points), np.float32)
        _build(self._points, self._nodes, self._normals, self._cuts, self._order)

    def nearest(self, queries: Floats) -> tuple[Ints, Floats]:
        """Each query's point, and the squared distance to it."""
        found, distances = np.zeros(len(queries), np.int64), np.zeros(len(queries), np.float32)
        _search(self._points, self._nodes, self._normals, self._cuts, queries, found, distances)
        return self._order[found], distances


@helper
def _dot(left: Floats, row: int, right: Floats, other: int) -> float:
    sums = splat_narrow(0.0)
    for at in range(0, DIMENSIONS, NARROW):
        sums = multiply_add(
            load_narrow(left, row * DIMENSIONS + at),
            load_narrow(right, other * DIMENSIONS + at),
            sums,
        )
    return total(sums)  # type: ignore[no-any-return]


@helper
def _distance(left: Floats, row: int, right: Floats, other: int) -> float:
    sums = splat_narrow(0.0)
    for at in range(0, DIMENSIONS, NARROW):
        gap = load_narrow(left, row * DIMENSIONS + at) - load_narrow(right, other * DIMENSIONS + at)
        sums = multiply_add(gap, gap, sums)
    return total(sums)  # type: ignore[no-any-return]


@compiled("void(f4[:, ::1], i8[:, ::1], f4[:, ::1], f4[::1], i8[::1])")
def _build(points: Floats, nodes: Ints, normals: Floats, cuts: Floats, order: Ints) -> None:
    """Cut each node at its mean, across its widest direction as two power steps estimate it."""
    nodes[0, _FIRST], nodes[0, _LAST] = 0, len(points)
    work = np.zeros((2, DIMENSIONS), np.float32)  # the mean, and the next direction
    node, count = -1, 1
    while node + 1 < count:
        node += 1
        first, last = nodes[node, _FIRST], nodes[node, _LAST]
        if last - first <= _LEAF:
            continue
        some = range(first, last, max((last - first) // 48, 1))
        work.fill(0)
        for row in some:
            for axis in range(DIMENSIONS):
                work[0, axis] += points[row, axis] / len(some)
        for step in range(3):
            middle = _dot(work, 0, normals, node)
            for row in some:
                pull = _dot(points, row, normals, node) - middle if step else 1.0 * (row == first)
                for axis in range(DIMENSIONS):
                    work[1, axis] += pull * (points[row, axis] - work[0, axis])
            length = np.sqrt(_dot(work, 1, work, 1)) + 1e-30
            for axis in range(DIMENSIONS):
                normals[node, axis], work[1, axis] = min(work[1, axis] / length, 1.0), 0
        cuts[node] = _dot(work, 0, normals, node)
        low, high = first, last - 1
        while low <= high:
            if _dot(points, low, normals, node) <= cuts[node]:
                low += 1
                continue
            for axis in range(DIMENSIONS):
                points[low, axis], points[high, axis] = points[high, axis], points[low, axis]
            order[low], order[high] = order[high], order[low]
            high -= 1
        low = low if first < low < last else (first + last) // 2  # all at one place
        nodes[node, _CHILD] = count
        nodes[count, _FIRST], nodes[count, _LAST] = first, low
        nodes[count + 1, _FIRST], nodes[count + 1, _LAST] = low, last
        count += 2


@compiled("void(f4[:, ::1], i8[:, ::1], f4[:, ::1], f4[::1], f4[:, ::1], i8[::1], f4[::1])")
def _search(
    points: Floats,
    nodes: Ints,
    normals: Floats,
    cuts: Floats,
    queries: Floats,
    found: Ints,
    distances: Floats,
) -> None:
    branches, gaps = np.zeros(256, np.int64), np.zeros(256, np.float32)
    for query in range(len(queries)):
        best, waiting, branches[0], gaps[0] = np.inf, 1, 0, 0
        for _ in range(_LEAVES_VISITED):
            chosen = np.argmin(gaps[:waiting])
            node, gap, gaps[chosen] = branches[chosen], gaps[chosen], np.inf
            if gap >= best:
                break
            while nodes[node, _CHILD] >= 0:
                side = _dot(queries, query, normals, node) - cuts[node]
                node = nodes[node, _CHILD] + (side > 0)
                if waiting < len(gaps) and gap + side * side < best:
                    branches[waiting] = node + 1 - 2 * (side > 0)
                    gaps[waiting] = gap + side * side
                    waiting += 1
            for row in range(nodes[node, _FIRST], nodes[node, _LAST]):
                distance = _distance(queries, query, points, row)
                if distance < best:
                    best, found[query], distances[query] = distance, row, distance
