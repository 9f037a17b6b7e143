"""A search that hidden states guide: it extends words that go somewhere new, or nearly go wrong."""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Moore
from rnn2fsa.budget import Meter
from rnn2fsa.networks.protocol import Stepper

_STEPS_A_LEVEL = 4096
_HASH_BITS = 20


def beam_search(
    network: Stepper, table: Moore, meter: Meter, rng: np.random.Generator, depth: int = 48
) -> WordBatch:
    """Words on which the table is wrong, from the first length at which the beam meets any."""
    width, labels = len(network.alphabet), class_numbers(table, network)
    kept_a_level = max(_STEPS_A_LEVEL // min(width, 64), 2)
    vectors, states = network.initial_states(1), np.zeros(1, np.int64)
    words = np.zeros((1, 0), np.int32)
    planes = rng.standard_normal((vectors.shape[1], _HASH_BITS)).astype(np.float32)
    visits = np.zeros(1 << _HASH_BITS, np.int32)
    for _ in range(depth):
        steps = min(len(words) * width, _STEPS_A_LEVEL, max(meter.queries_left // 8, 1))
        meter.spend(int(steps))
        parents, symbols = np.divmod(rng.permutation(len(words) * width)[: int(steps)], width)
        vectors = network.step(vectors[parents], symbols)
        states = table.transitions[states[parents], symbols]
        words = np.column_stack([words[parents], symbols])
        scores = network.read(vectors)
        if (wrong := scores.argmax(axis=1) != labels[states]).any():
            return WordBatch.of_rows(words[wrong][:16])
        sides = np.tanh(vectors) @ planes > 0
        cells = (sides @ (1 << np.arange(_HASH_BITS)) + 7919 * states) % len(visits)
        gaps = margins(scores, labels[states])
        order = np.argsort(gaps, kind="stable")
        order = order[np.sort(np.unique(cells[order], return_index=True)[1])]
        nearest, rest = np.split(order, [kept_a_level // 3])
        newest = rest[np.argsort(visits[cells[rest]] + rng.random(len(rest)))]
        kept = np.concatenate([nearest, newest])[:kept_a_level]
        visits[cells[kept]] += 1
        vectors, states, words = vectors[kept], states[kept], words[kept]
    return WordBatch.of([])


def class_numbers(table: Moore, network: Stepper) -> Ints:
    return np.array([network.classes.index(output) for output in table.outputs])


def margins(scores: Floats, labels: Ints) -> Floats:
    rivals = np.where(np.arange(scores.shape[1]) == labels[:, None], -np.inf, scores)
    return np.asarray(scores[np.arange(len(scores)), labels] - rivals.max(axis=1))
