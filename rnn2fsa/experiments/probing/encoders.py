"""What an encoder is, and the simplest that the study trains: averaged CBOW vectors."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.probing.corpus import ProbingCorpus
from rnn2fsa.experiments.text import layers
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.networks.batching import Padded
from rnn2fsa.networks.training.trainer import FUSED_ADAM

MOST_SCORED = 1000  # development examples

_WINDOW = 5
_SENTENCES_A_STEP = 128


class Encoder(ABC):
    @abstractmethod
    def sentence_vectors(self, sentences: Sequence[Words]) -> Floats: ...

    def word_vectors(self, words: Sequence[str]) -> Floats:
        return self.sentence_vectors([(word,) for word in words])

    def spelled(self, sentences: Sequence[Words]) -> Sequence[Words]:
        """With each word as the encoder knows it, so that no probe asks about one it never got."""
        return sentences


class TrainedEncoder(Encoder, nn.Module):
    rate: float
    spread = 0.3  # of the first word vectors
    noise_words = 192
    embedding: nn.Embedding

    def __init__(self, corpus: ProbingCorpus, size: int, device: str) -> None:
        nn.Module.__init__(self)
        self.vocabulary, self.device = corpus.vocabulary, device
        self.noise = layers.NoiseWords(corpus.vocabulary.counts, device, self.noise_words)
        self.embedding = self._table(size)

    @abstractmethod
    def encode(self, sentences: WordBatch) -> Tensor: ...

    @abstractmethod
    def loss(self, rng: np.random.Generator, progress: float) -> Tensor:
        """Of a batch, when that share of the training is done."""

    @abstractmethod
    def score(self) -> float: ...

    def optimiser(self, weights: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return FUSED_ADAM(weights)

    def sentence_vectors(self, sentences: Sequence[Words]) -> Floats:
        return layers.for_each(self.vocabulary.encode(sentences), self.encode).cpu().numpy()

    def word_vectors(self, words: Sequence[str]) -> Floats:
        table = self.embedding.weight.detach().cpu().numpy()
        return table[self.vocabulary.encode([tuple(words)]).symbols]

    def spelled(self, sentences: Sequence[Words]) -> Sequence[Words]:
        return self.vocabulary.spelled(sentences)

    def _table(self, size: int) -> nn.Embedding:
        rows = len(self.vocabulary.words)
        return nn.Embedding(rows, size, _weight=torch.randn(rows, size) * self.spread)


class Cbow(TrainedEncoder):
    """The mean of word vectors, which are trained to predict a word from its neighbours."""

    rate = 2e-2

    def __init__(self, corpus: ProbingCorpus, size: int, device: str) -> None:
        super().__init__(corpus, size, device)
        self.predicted = self._table(size)
        training, development = corpus.rows
        self._training = corpus.encoded.take(training)
        self._development = corpus.encoded.take(development[:MOST_SCORED])
        self._batches = layers.Batches(self._training.lengths)

    def encode(self, sentences: WordBatch) -> Tensor:
        symbols, within = Padded.of(sentences, self.device)
        vectors: Tensor = self.embedding(symbols) * within[..., None]
        return vectors.sum(dim=1) / within.sum(dim=1, keepdim=True)

    def loss(self, rng: np.random.Generator, progress: float) -> Tensor:
        return self._loss(self._training.take(self._batches.draw(rng, _SENTENCES_A_STEP)), rng)

    def score(self) -> float:
        return -float(self._loss(self._development, np.random.default_rng(0)))

    def _loss(self, sentences: WordBatch, rng: np.random.Generator) -> Tensor:
        symbols, within = Padded.of(sentences, self.device)
        steps = torch.arange(symbols.shape[1], device=self.device)
        apart = (steps[:, None] - steps).abs()
        near = (((apart > 0) & (apart <= _WINDOW)) & within[:, None]).float()
        means = (near @ self.embedding(symbols))[within] / near.sum(dim=2)[within][:, None]
        return self.noise.loss(means, symbols[within], self.predicted, rng)
