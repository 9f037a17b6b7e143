"""What a classifier of words brings to the trainer: a loss and a score."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Ints
from rnn2fsa.learning.samples.classes import class_codes
from rnn2fsa.networks.batching import UNLABELLED, padded
from rnn2fsa.networks.training.examples import Examples, Split
from rnn2fsa.networks.training.pacing import Pace

_BATCH = 128
_WORDS_SCORED = 500
_FLOATS_AT_ONCE = 1 << 20


# The curriculum: the greatest length grows fast while the loss is small, and else slowly.
_FIRST_LENGTH, _FIRST_WORDS = 3.0, 20
_SMALL_LOSS = 0.1
_FAST, _SLOW = 1.03, 1.0007


class Classifying(nn.Module):
    """A module itself, so that the trainer saves the curriculum's progress with the weights."""

    _longest: Tensor

    def __init__(self, module: nn.Module, split: Split, size: int, pace: Pace) -> None:
        """`module` gives the scores of every prefix, and has `size` units a layer."""
        super().__init__()
        self._module, self._split, self._size, self._pace = module, split, size, pace
        lengths = split.training.words.lengths
        first = max(_FIRST_LENGTH, float(lengths[:_FIRST_WORDS][-1]))
        self.register_buffer("_longest", torch.tensor(first))
        self._device = next(module.parameters()).device
        parts = [_thinned(part) for part in (split.training, split.development) if len(part)]
        self._scored = [part.take(pace.to_check(part.words, len(parts))) for part in parts]
        if labeller := split.prefix_labeller:
            self._state_labels = class_codes(labeller.outputs, split.classes)

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        """Short words come first, since a rule is easier to pick up from them."""
        training = self._split.training
        allowed = int(np.searchsorted(training.words.lengths, float(self._longest), side="right"))
        reach = int(allowed * min(rng.uniform(0, 2), 1))
        reached = min(max(reach, _BATCH), allowed)
        count = self._pace.batch_size(_BATCH, training.words.lengths[reached - 1])
        batch = training.take(rng.integers(reached, size=count))
        symbols = padded(batch.words)
        scores = self._module(self._tensor(symbols))
        loss = cross_entropy(self._at_ends(scores, batch), self._tensor(batch.labels))
        if allowed < len(training):
            self._longest *= _FAST if reach == allowed and loss < _SMALL_LOSS else _SLOW
        if self._split.prefix_labeller:
            labels = self._tensor(self._prefix_labels(symbols, batch.words.lengths))
            loss = loss + cross_entropy(scores.flatten(0, 1), labels.flatten())
        return loss

    def score(self) -> float:
        """Minus the loss on development words or on training words, whichever is worse.

        Where a language is finite, only the training words hold members.
        """
        return -max(self._mean_loss(examples) for examples in self._scored)

    def _mean_loss(self, examples: Examples) -> float:
        floats = int(examples.words.lengths.max() + 1) * self._size
        count, total = min(max(_FLOATS_AT_ONCE // floats, 16), 256), 0.0
        for first in range(0, len(examples), count):
            part = examples.take(slice(first, first + count))
            scores = self._at_ends(self._module(self._tensor(padded(part.words))), part)
            total += float(cross_entropy(scores, self._tensor(part.labels), reduction="sum"))
        return total / len(examples)

    def _prefix_labels(self, symbols: Ints, lengths: Ints) -> Ints:
        labeller = self._split.prefix_labeller
        assert labeller
        states = np.full((len(symbols), symbols.shape[1] + 1), labeller.initial)
        for step, column in enumerate(symbols.T):
            states[:, step + 1] = labeller.transitions[states[:, step], column]
        within = np.arange(states.shape[1]) <= lengths[:, None]
        return np.where(within, self._state_labels[states], UNLABELLED)

    def _at_ends(self, scores: Tensor, examples: Examples) -> Tensor:
        return scores[self._tensor(np.arange(len(examples))), self._tensor(examples.words.lengths)]

    def _tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, dtype=torch.int64, device=self._device)


def _thinned(examples: Examples) -> Examples:
    return examples.take(slice(0, None, -(-len(examples) // _WORDS_SCORED)))
