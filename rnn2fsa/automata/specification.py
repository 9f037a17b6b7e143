"""What a model should answer, as one table that may leave some words out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch

ANY = -1


@dataclass(frozen=True, eq=False)
class Specification:
    """State 0 is initial. `wanted[state]` is the position of the class to give there, or `ANY`."""

    transitions: Ints
    wanted: Ints

    @cached_property
    def live(self) -> Bools:
        """State 0, and those from which some word still has a wanted class."""
        live = self.wanted != ANY
        while (reaching := live[self.transitions].any(axis=1) & ~live).any():
            live |= reaching
        live[0] = True
        return np.asarray(live)

    def minimised(self) -> "Specification":
        kept, transitions = tables.minimise(self.transitions, self.wanted, 0)
        return Specification(tables.writable(transitions), self.wanted[kept])

    def ends(self, words: WordBatch) -> Ints:
        return tables.walk(self.transitions, 0, words)

    def path(self, words: WordBatch) -> Ints:
        """The state after every symbol, in the order of `words.symbols`."""
        return np.delete(*tables.paths(self.transitions, 0, words))
