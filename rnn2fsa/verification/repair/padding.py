"""A padded network is tuned as one that reads its padding, and is taught to ignore it.

That is more than the language asks, but it needs no count of positions, and holds at every length.
"""

import numpy as np

from rnn2fsa.automata.specification import Specification
from rnn2fsa.networks.padded import PaddedNetwork
from rnn2fsa.networks.protocol import Model


def ignoring_marks(network: Model, table: Specification) -> Specification:
    """The start, the end and the padding leave each state as it is."""
    if not isinstance(network, PaddedNetwork):
        return table
    states = np.arange(len(table.wanted), dtype=table.transitions.dtype)
    loops = [states] * (len(network.fed.alphabet) - len(network.alphabet))
    return Specification(np.column_stack([table.transitions, *loops]), table.wanted)
