"""A padded network is tuned as one that reads its padding, and is taught to ignore it.

That is more than the language asks, but it needs no count of positions, and holds at every length.
For a network that does not pad, these functions change nothing.
"""

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import Specification
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.networks.padded import PaddedNetwork
from rnn2fsa.networks.protocol import Model


def ignoring_marks(network: Model, table: Specification) -> Specification:
    """The start, the end and the padding leave each state as it is."""
    if not isinstance(network, PaddedNetwork):
        return table
    states = np.arange(len(table.wanted), dtype=table.transitions.dtype)
    loops = [states] * (len(network.fed.alphabet) - len(network.alphabet))
    return Specification(np.column_stack([table.transitions, *loops]), table.wanted)


def as_fed(network: Model, words: WordBatch) -> WordBatch:
    if not isinstance(network, PaddedNetwork):
        return words
    feeding = Feeding(
        network.alphabet,
        len(network.fed.alphabet),
        tuple(range(len(network.alphabet))),
        tuple(network.start),
        tuple(network.end),
        pad_to=network.padding.length,
        pad_left=network.padding.left,
        pad_row=network.pad,
    )
    return feeding.fed(words)
