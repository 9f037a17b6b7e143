"""A distance between hidden states that follows what they go on to do.

Sampled states all read the same suffixes. Ridge regression from a state to where those suffixes
take it keeps the directions that last, such as a slow count, and drops those that the next few
symbols overwrite.
"""

from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.jit import compiled
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.simd import NARROW, load_narrow, multiply_add, splat_narrow, store

DIMENSIONS = 3 * NARROW

_SUFFIX_LENGTHS = (8, 32, 64) * 4
_STOPS = (1, 2, 4, 8, 16, 32, 64)
_PRINCIPAL_DIRECTIONS = 8
_MOST_FEATURES = 256
_RIDGE = 3e-4
_BOUND = 1e12
_OUTPUT_WEIGHT = 0.3


@dataclass(frozen=True, eq=False)
class Geometry:
    projection: Floats  # (width, DIMENSIONS)
    visited: Floats  # some states that words reach

    def place(self, states: Floats) -> Floats:
        places = np.empty((len(states), DIMENSIONS), np.float32)
        _place(np.require(states, np.float32, ["C", "W"]), self.projection, places)
        return places

    @staticmethod
    def fitted(
        network: Stepper, words: WordBatch, count: int, meter: Meter, rng: np.random.Generator
    ) -> "Geometry":
        """Fit on `count` states along the words, which also supply the suffixes."""
        some = words.take(next(words.chunks(8 * count)))
        meter.spend(len(some))
        states = np.vstack(
            [network.initial_state, network.trace(network.initial_states(len(some)), some)]
        )
        states = states[rng.integers(len(states), size=count)]
        features = _centred(_features(states))
        variances, directions = _principal(features, _MOST_FEATURES)
        main = directions[:, :_PRINCIPAL_DIRECTIONS]
        along_main = Geometry(_widened(main), states)
        futures: list[Floats] = [features @ main]
        outputs = [network.read(states)]
        for length in _SUFFIX_LENGTHS:
            suffix = np.resize(np.roll(some.symbols, rng.integers(1 << 30))[:length], length)
            ahead, done = states, 0
            for stop in (stop for stop in _STOPS if stop <= length):
                meter.spend(count)
                ahead = network.advance(
                    ahead, WordBatch.of_rows(np.tile(suffix[done:stop], (count, 1)))
                )
                futures.append(along_main.place(ahead)[:, : main.shape[1]])
                outputs.append(network.read(ahead))
                done = stop
        scores = [each[:, :8] - each.mean(axis=1, keepdims=True) for each in map(_bounded, outputs)]
        targets = np.hstack(
            [_scaled(np.hstack(futures)), _OUTPUT_WEIGHT * _scaled(np.hstack(scores))]
        )
        inputs = features @ directions
        slopes = inputs.T @ targets / count / (variances + _RIDGE)[:, None]
        kept = _principal(inputs @ slopes, DIMENSIONS)[1]
        return Geometry(_widened(directions @ slopes @ kept), states[:32])


def _widened(projection: Floats) -> Floats:
    columns = (0, DIMENSIONS - projection.shape[1])
    return np.ascontiguousarray(np.pad(projection, ((0, 0), columns)), np.float32)


@compiled("void(f4[:, ::1], f4[:, ::1], f4[:, ::1])")
def _place(states: Floats, projection: Floats, places: Floats) -> None:
    """`_features(states) @ projection`, without a pass over memory for each operation."""
    features, bound = np.empty(states.shape[1], np.float32), np.float32(_BOUND)
    for row in range(len(states)):
        for unit in range(len(features)):
            value = states[row, unit] if states[row, unit] > -bound else -bound
            value = value if value < bound else bound
            features[unit] = value / np.sqrt(np.sqrt(np.float32(1) + value * value))
        first = second = third = splat_narrow(0.0)
        for unit in range(len(features)):
            feature, at = splat_narrow(features[unit]), unit * DIMENSIONS
            first = multiply_add(feature, load_narrow(projection, at), first)
            second = multiply_add(feature, load_narrow(projection, at + NARROW), second)
            third = multiply_add(feature, load_narrow(projection, at + 2 * NARROW), third)
        store(places, row * DIMENSIONS, first)
        store(places, row * DIMENSIONS + NARROW, second)
        store(places, row * DIMENSIONS + 2 * NARROW, third)


def _features(states: Floats) -> Floats:
    """An LSTM's cell can grow without bound, and matters less the farther out it is."""
    states = _bounded(states)
    return np.asarray(states / np.sqrt(np.sqrt(1 + states * states)))


def _bounded(values: Floats) -> Floats:
    """A ReLU network can overflow."""
    return np.asarray(np.fmin(np.fmax(values, -_BOUND), _BOUND))


def _centred(values: Floats) -> Floats:
    return np.asarray(values - values.mean(axis=0))


def _scaled(values: Floats) -> Floats:
    values = _centred(values.astype(np.float64))
    return np.asarray(values / (np.sqrt(values.var(axis=0).sum()) + 1e-12), np.float32)


def _principal(centred: Floats, count: int) -> tuple[Floats, Floats]:
    variances, directions = np.linalg.eigh(centred.T @ centred / len(centred))
    return np.maximum(variances[::-1][:count], 0), directions[:, ::-1][:, :count]
