"""The one criterion by which a rule is chosen, whatever the alphabet.

The rule is the automaton with the least

    (size + 5)³  ×  odds of a mistake on its own words  ×  odds of one on the network's words

So more states must remove a good part of the mistakes that are left. A quirk does not pay: the
states that describe it bring mistakes of their own. Each odds has a floor, below which fewer
mistakes buy no states, and is infinite for an automaton that does no better than a constant.

A classifier of real data keeps to no automaton that sharply. There, mistakes on the user's words
count as well.
"""

import math

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.extraction.table import Table

OWN_FLOOR, KNOWN_FLOOR = 0.004, 0.01
COUNTED_FLOOR = 0.003  # in its place where a census weighs the words, so that quirks weigh little

_SIZE_POWER, _BASE_SIZE = 3, 5
_COST_OF_ANY_FLAW, _NO_FLAW = 0.4, 1e-5  # being right on every known word is worth a state or two
_SIZE_OF_A_RANGE = 0.15  # beside 1 for a state
_WEIGHT_OF_A_USER_WORD, _MOST_USER_WEIGHT = 0.2, 210


def size_of(table: Table, symbol_order: Ints) -> float:
    """States, and the ranges such as `0-9` on their edges. A state's longest label is "else"."""
    targets = table.by_symbol[:, symbol_order]
    begins = np.diff(targets, axis=1, prepend=-1) != 0
    edges = (np.arange(table.size)[:, None] * table.size + targets)[begins]
    edges, ranges = np.unique(edges, return_counts=True)
    longest = np.zeros(table.size, np.int64)
    np.maximum.at(longest, edges // table.size, ranges)
    return float(table.size + _SIZE_OF_A_RANGE * (ranges.sum() - longest.sum()))


def cost(
    size: float,
    own_error: float,
    known_error: float,
    classes: int,
    known_floor: float = KNOWN_FLOOR,
) -> float:
    """The logarithm of the product. Both errors are means over that many classes."""
    chance = 1 - 1 / max(classes, 2)

    def log_odds(error: float, floor: float) -> float:
        return math.log((error + floor) / max(chance - error, 1e-9))

    flaw = _COST_OF_ANY_FLAW * (known_error > _NO_FLAW)
    return (
        flaw + size_cost(size) + log_odds(own_error, OWN_FLOOR) + log_odds(known_error, known_floor)
    )


def size_cost(size: float) -> float:
    return _SIZE_POWER * math.log(size + _BASE_SIZE)


def user_cost(error: float, words: int) -> float:
    """What the share of the user's words that are wrong adds. Few words can buy few states."""
    return error * min(_WEIGHT_OF_A_USER_WORD * words, _MOST_USER_WEIGHT)
