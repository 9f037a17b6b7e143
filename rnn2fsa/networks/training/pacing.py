"""Sharing out a time limit, so that a large network's checks and test do not overrun it."""

import math

import numpy as np
import torch
from torch import nn

from rnn2fsa import clock
from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Meter

_PROBE = (8, 16)  # words and symbols
_STEP_SHARE, _CHECK_SHARE, _TEST_SHARE = 0.1, 0.05, 0.1
_PASSES_A_STEP = 3  # the backward one counts twice
_FEWEST_WORDS = 8
_SECONDS_A_WEIGHT = 5e-8  # to pack a finished network for the kernel, and to save it
_SECONDS_FOR_ALL_WORDS = 10  # under a shorter limit, fewer words are drawn
_FEWEST_DRAWN = 500


def words_to_draw(count: int, meter: Meter) -> int:
    share = min((meter.budget.seconds or math.inf) / _SECONDS_FOR_ALL_WORDS, 1)
    return max(int(count * share), min(count, _FEWEST_DRAWN))


class Pace:
    """Under a time limit it times the module, which takes (words, length) symbols."""

    def __init__(self, module: nn.Module, meter: Meter) -> None:
        self._meter, self._seconds_a_symbol, self._reserved = meter, 0.0, 0.0
        if meter.budget.seconds:
            weights = list(module.parameters())
            probe = torch.zeros(_PROBE, dtype=torch.int64, device=weights[0].device)
            self._seconds_a_symbol = min(_timed(module, probe) for _ in range(2)) / probe.numel()
            self._reserved = _SECONDS_A_WEIGHT * sum(weight.numel() for weight in weights)

    def batch_size(self, count: int, length: float) -> int:
        """So many words of that length, or fewer if a step would take much of the limit."""
        needed = _PASSES_A_STEP * self._seconds_a_symbol * count * (length + 1)
        allowed = _STEP_SHARE * (self._meter.budget.seconds or math.inf)
        return count if needed <= allowed else max(int(count * allowed / needed), 1)

    def to_check(self, words: WordBatch, parts: int = 1) -> Ints:
        """Which of the words each check has time for, if it has so many sets to score."""
        return self._affordable(words, _CHECK_SHARE / parts)

    def to_test(self, words: WordBatch) -> Ints:
        return self._affordable(words, _TEST_SHARE)

    def seconds_to_train(self) -> float | None:
        """What the limit leaves, once one check and the test have been allowed for."""
        return self._meter.budget.seconds and max(self._meter.seconds_left - self._reserved, 1e-9)

    def _affordable(self, words: WordBatch, share: float) -> Ints:
        """Evenly spaced, so that words in order of length keep their mix."""
        needed = self._seconds_a_symbol * (len(words.symbols) + len(words))
        allowed = share * (self._meter.budget.seconds or math.inf)
        count = len(words)
        if needed > allowed:
            count = min(max(int(count * allowed / needed), _FEWEST_WORDS), count)
        which = (2 * np.arange(count) + 1) * len(words) // (2 * count or 1)
        # A step takes about as long for one word as for a few.
        lengths = words.lengths[which] + 1
        symbols = max(int(lengths.sum()), _FEWEST_WORDS * int(lengths.max(initial=0)))
        self._reserved += self._seconds_a_symbol * symbols
        return which


@torch.no_grad()
def _timed(module: nn.Module, words: torch.Tensor) -> float:
    began = clock.now()
    module(words).cpu()
    return clock.now() - began
