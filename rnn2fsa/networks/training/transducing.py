"""What a transducer brings to the trainer: a loss and a score."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.languages.transduction.tasks import Pair, ParallelCorpus
from rnn2fsa.networks.batching import UNLABELLED, padded
from rnn2fsa.networks.memory.joint import JointNetwork


class _Pairs:
    def __init__(self, corpus: ParallelCorpus, pairs: Sequence[Pair]) -> None:
        self.sources = WordBatch.encode(corpus.sources, (source for source, _ in pairs))
        self.targets = WordBatch.encode(corpus.targets, (target for _, target in pairs))
        lengths = self.sources.lengths
        self.by_length = {n: np.flatnonzero(lengths == n) for n in np.unique(lengths).tolist()}


class Transducing:
    """The sources of a batch have one length, so no step is spent on padding them."""

    def __init__(self, network: JointNetwork, corpus: ParallelCorpus, batch: int) -> None:
        self._network, self._batch = network, batch
        self._training = _Pairs(corpus, corpus.training)
        self._development = _Pairs(corpus, corpus.development)

    def loss(self, rng: np.random.Generator, _step: int) -> Tensor:
        pairs = self._training
        alike = pairs.by_length[rng.choice(pairs.sources.lengths)]
        total, symbols = self._summed(pairs, rng.choice(alike, min(self._batch, len(alike))))
        return total / symbols

    def score(self) -> float:
        """Minus the loss for each target symbol of the development pairs."""
        pairs = self._development
        sums = [self._summed(pairs, alike) for alike in pairs.by_length.values()]
        return -sum(float(total) for total, _ in sums) / sum(symbols for _, symbols in sums)

    def _summed(self, pairs: _Pairs, which: Ints) -> tuple[Tensor, int]:
        """The loss of the targets and their ends, and how many symbols that is."""
        words = pairs.targets.take(which)
        targets, lengths = padded(words), words.lengths[:, None]
        places = np.arange(targets.shape[1] + 1)
        after = np.where(places == lengths, self._network.end, UNLABELLED)
        labels = np.where(places < lengths, np.pad(targets, ((0, 0), (0, 1))), after)
        scores = self._network(
            self._tensor(padded(pairs.sources.take(which))), self._tensor(targets)
        )
        total = cross_entropy(scores.flatten(0, 1), self._tensor(labels).ravel(), reduction="sum")
        return total, len(words.symbols) + len(words)

    def _tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, device=self._network.fc.weight.device)
