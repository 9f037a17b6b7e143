"""A stepped network's answers on all the prefixes of some words."""

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter
from rnn2fsa.learning.scores import answers_of
from rnn2fsa.networks.protocol import Stepper

_FLOATS_AT_ONCE = 1 << 19  # few enough to stay in the processor's cache
_WORDS_AT_ONCE = 256


def prefix_answers(network: Stepper, words: WordBatch, meter: Meter) -> WordBatch:
    """For each word a row of answers, from the empty prefix on. A word counts as one query."""
    meter.spend(len(words))
    first = answers_of(network.read(network.initial_states(1)))
    rows = WordBatch.of_lengths(first.repeat(len(words.symbols) + len(words)), words.lengths + 1)

    def answer(which: Ints) -> None:
        states, done = network.initial_states(len(which)), 0
        while len(which := which[: np.count_nonzero(words.lengths[which] > done)]):
            meter.spend(0)
            steps = max(_FLOATS_AT_ONCE // states[: len(which)].size, 1)
            starts = words.offsets[which] + done
            part = words.spans(starts, np.minimum(words.lengths[which] - done, steps))
            trace = network.trace(states[: len(which)], part)
            shifts = np.repeat(starts + which + 1 - part.offsets[:-1], part.lengths)
            rows.symbols[shifts + np.arange(len(shifts))] = answers_of(network.read(trace))
            states, done = trace[part.offsets[1:] - 1], done + steps

    longest_first = np.argsort(-words.lengths, kind="stable")
    network.spread(answer, np.array_split(longest_first, len(words) // _WORDS_AT_ONCE + 1))
    return rows
