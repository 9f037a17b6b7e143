"""How many of the network's words each known word stands for.

Words are drawn evenly from the languages of many candidates, which overlap. A word that few draws
could have given stands for many others. This is multiple importance sampling. It tells a branch of
a sparse language, which holds a good part of its words, from a quirk, which holds next to none.
"""

from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import draw_words
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.edge_walks import USUAL_LONGEST
from rnn2fsa.extraction.words.lengths import Lengths

_LENGTHS, _WORDS_A_LENGTH = 10, 40
_TEMPER = 0.8  # so that a branch with few words still shows


@dataclass(frozen=True, eq=False)
class Draw:
    """Words of one class of a table, at the first lengths that it has."""

    table: Table
    label: int
    words: WordBatch
    rates: Floats  # by length: how often one word of the class is expected among those drawn

    @staticmethod
    def of(table: Table, label: int, lengths: Lengths, rng: np.random.Generator) -> "Draw":
        ends, sizes = table.labels == label, np.bincount(table.groups)
        counts, totals = ends.astype(np.float64), []
        for _ in range(lengths.capped(max(USUAL_LONGEST, table.size)) + 1):
            totals.append(counts[0])
            counts = np.minimum(counts[table.transitions] @ sizes, 1e200)
        possible = np.flatnonzero(totals)
        possible = possible[possible >= lengths.shortest][:_LENGTHS]
        rates = np.zeros(len(totals) + 1)
        rates[possible] = _WORDS_A_LENGTH / np.array(totals)[possible]
        words = draw_words(table.by_symbol, ends, 0, possible.repeat(_WORDS_A_LENGTH), rng)
        return Draw(table, label, words, rates)

    def rate_of(self, words: WordBatch, labels: Ints) -> Floats:
        could_give = (labels == self.label) & (self.table.classify(words) == self.label)
        return np.asarray(could_give * self.rates[np.minimum(words.lengths, len(self.rates) - 1)])


def stands_for(rates: Floats) -> Floats:
    """One over the chance that a word was drawn at all, tempered; 0 for one that could not be."""
    chances = -np.expm1(-rates)
    return np.asarray(np.power(chances, -_TEMPER, out=np.zeros(len(rates)), where=rates > 0))
