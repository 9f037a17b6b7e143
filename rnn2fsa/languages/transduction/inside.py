"""Inside probabilities by length: how likely each name is to derive so many source symbols.

With them a derivation of a chosen length is drawn directly, however rare that length is.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.errors import InputError

Names = tuple[str, ...]

MAX_NAMES = 100_000

_MOST_ROUNDS = 1000


class Expansion(NamedTuple):
    """A rule, as far as lengths go."""

    name: str
    names: Names  # on its right side
    symbols: int  # that it writes itself
    probability: float


def inside_probabilities(expansions: Sequence[Expansion], longest: int) -> dict[Names, Floats]:
    """At each length from 0 to `longest`, for each name alone and each suffix of a right side."""
    sides = dict.fromkeys(each.names for each in expansions)
    if (count := sum(map(len, sides))) > MAX_NAMES:
        raise InputError(
            f"The grammar's right sides hold {count:,} names. Use at most {MAX_NAMES:,}."
        )
    suffixes = [names[start:] for names in sides for start in range(len(names))]
    keys = dict.fromkeys([(), *((each.name,) for each in expansions), *suffixes])
    row = {names: number for number, names in enumerate(keys)}
    splits = [(row[names], row[names[:1]], row[names[1:]]) for names in row if len(names) > 1]
    whole, first, rest = np.array(splits, int).reshape(-1, 3).T
    rules = [(row[each.name,], row[each.names], each.symbols) for each in expansions]
    heads, bodies, symbols = np.array(rules).T
    chances = np.array([each.probability for each in expansions])

    table = np.zeros((len(row), longest + 1))
    table[row[()], 0] = 1
    for length in range(longest + 1):
        fitting_chances, left = chances * (symbols <= length), np.maximum(length - symbols, 0)
        # A rule that writes nothing makes a length depend on itself, so go round until it settles.
        for _ in range(_MOST_ROUNDS):
            column = np.bincount(heads, fitting_chances * table[bodies, left], len(row))
            column[whole] = (table[first, : length + 1] * table[rest, length::-1]).sum(axis=1)
            column[row[()]] = length == 0
            if np.allclose(column, table[:, length], rtol=1e-6, atol=0):
                break
            table[:, length] = column
    return dict(zip(row, table, strict=True))
