"""Divergence from the network against the length of the prefix."""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.extraction.presenting import length_ranges
from rnn2fsa.extraction.probabilistic.corpus import PrefixCorpus
from rnn2fsa.extraction.probabilistic.fitting import logarithms


class ByLength:
    def __init__(self, corpus: PrefixCorpus) -> None:
        lengths = np.arange(len(corpus)) - np.repeat(corpus.starts[:-1], corpus.words.lengths + 1)
        ranges = {name: np.flatnonzero(inside) for name, inside in length_ranges(lengths).items()}
        own = np.einsum("ij,ij->i", corpus.rows, logarithms(corpus.rows))
        self.counts = {name: len(prefixes) for name, prefixes in ranges.items()}
        self._corpus = corpus
        self._ranges = [(prefixes, own[prefixes].sum(dtype=float)) for prefixes in ranges.values()]

    def divergences(self, states: Ints, rows: Floats) -> list[float]:
        """Of an automaton that is in `states` after the prefixes, and predicts `rows` there."""
        logs, found = logarithms(rows), []
        for prefixes, own in self._ranges:
            totals = self._corpus.totals(states[prefixes], len(rows), prefixes)
            found.append(max(float(own - (totals * logs).sum()), 0) / len(prefixes))
        return found

    def of_one_distribution(self) -> list[float]:
        rows = self._corpus.rows
        mean = rows.sum(axis=0, keepdims=True, dtype=float) / max(len(rows), 1)
        return self.divergences(np.zeros(len(rows), int), mean)
