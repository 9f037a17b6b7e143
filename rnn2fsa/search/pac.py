"""Equivalence by sampling, with Angluin's (1987) bound."""

import math
from collections.abc import Iterator

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.errors import InputError
from rnn2fsa.search.equivalence import BATCH, WordTest


class PacSampling(WordTest):
    """Check number i draws (ln(1/delta) + i ln 2) / epsilon fresh words.

    A word has a uniform length from 0 to `max_length`, and uniform symbols. Over all the checks,
    the chance is at most `delta` that one passes a hypothesis with an error above `epsilon`.
    """

    name = "pac"

    def __init__(
        self, *, epsilon: float = 0.001, delta: float = 0.01, max_length: int = 32, seed: int = 0
    ) -> None:
        if not (0 < epsilon < 1 and 0 < delta < 1 and max_length >= 0):
            raise InputError("Give epsilon and delta between 0 and 1, and a max_length from 0.")
        self._epsilon, self._delta, self._max_length = epsilon, delta, max_length
        self._rng = np.random.default_rng(seed)
        self._checks = 0

    def _batches(self, hypothesis: Automaton) -> Iterator[WordBatch]:
        self._checks += 1
        count = math.ceil((self._checks * math.log(2) - math.log(self._delta)) / self._epsilon)
        for first in range(0, count, BATCH):
            lengths = self._rng.integers(self._max_length + 1, size=min(BATCH, count - first))
            symbols = self._rng.integers(len(hypothesis.alphabet), size=lengths.sum())
            yield WordBatch.of_lengths(symbols, lengths)

    def _guarantee(self, hypothesis: Automaton) -> str:
        return (
            f"with probability at least {1 - self._delta:g}, the error is at most "
            f"{self._epsilon:g} on uniform words whose length is uniform from 0 to "
            f"{self._max_length}"
        )
