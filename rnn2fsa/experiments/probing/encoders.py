"""The encoders that the study trains: averaged CBOW vectors, an auto-encoder and skip-thought."""

import math
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.probing.corpus import ProbingCorpus
from rnn2fsa.experiments.text import layers
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.networks.batching import Padded, at_ends, mirrored
from rnn2fsa.networks.recurrent.classifier import Shape

_WINDOW = 5
_MOST_SCORED = 300
_EMBEDDING = 64
_HIDDEN_FROM_DECODER = 0.3  # the share of its inputs, so that it has to rely on the vector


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
    embedding: nn.Embedding

    def __init__(self, corpus: ProbingCorpus, size: int, batch: int, device: str) -> None:
        nn.Module.__init__(self)
        self.vocabulary, self.batch, self.device = corpus.vocabulary, batch, device
        self.noise = layers.NoiseWords(corpus.vocabulary.counts, device)
        self.embedding, self.predicted = (self._table(size) for _ in range(2))

    @abstractmethod
    def encode(self, sentences: WordBatch) -> Tensor: ...

    @abstractmethod
    def loss(self, rng: np.random.Generator, step: int) -> Tensor: ...

    @abstractmethod
    def score(self) -> float: ...

    def sentence_vectors(self, sentences: Sequence[Words]) -> Floats:
        return layers.for_each(self.vocabulary.encode(sentences), self.encode).cpu().numpy()

    def word_vectors(self, words: Sequence[str]) -> Floats:
        table = self.embedding.weight.detach().cpu().numpy()
        return table[self.vocabulary.encode([tuple(words)]).symbols]

    def spelled(self, sentences: Sequence[Words]) -> Sequence[Words]:
        return self.vocabulary.spelled(sentences)

    def _table(self, size: int) -> nn.Embedding:
        rows = len(self.vocabulary.words)
        return nn.Embedding(rows, size, _weight=torch.randn(rows, size) * 0.3)


class Cbow(TrainedEncoder):
    """The mean of word vectors, which are trained to predict a word from its neighbours."""

    rate = 2e-2

    def __init__(self, corpus: ProbingCorpus, size: int, batch: int, device: str) -> None:
        super().__init__(corpus, size, batch, device)
        self._training = self.vocabulary.encode(corpus.sentences.training)
        self._development = self.vocabulary.encode(corpus.sentences.development[:_MOST_SCORED])
        self._batches = layers.Batches(self._training.lengths)

    def encode(self, sentences: WordBatch) -> Tensor:
        symbols, within = Padded.of(sentences, self.device)
        vectors: Tensor = self.embedding(symbols) * within[..., None]
        return vectors.sum(dim=1) / within.sum(dim=1, keepdim=True)

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        return self._loss(self._training.take(self._batches.draw(rng, self.batch)), rng)

    def score(self) -> float:
        return -float(self._loss(self._development, np.random.default_rng(0)))

    def _loss(self, sentences: WordBatch, rng: np.random.Generator) -> Tensor:
        symbols, within = Padded.of(sentences, self.device)
        steps = torch.arange(symbols.shape[1], device=self.device)
        apart = (steps[:, None] - steps).abs()
        near = (((apart > 0) & (apart <= _WINDOW)) & within[:, None]).float()
        means = (near @ self.embedding(symbols))[within] / near.sum(dim=2)[within][:, None]
        return self.noise.loss(means, symbols[within], self.predicted, rng)


class AutoEncoder(TrainedEncoder):
    """The vector is an LSTM's last output. From it, a second LSTM writes the sentence backwards.

    That order is much faster to learn, since the first words to write are the last that were read.
    """

    rate = 8e-3
    _writes_backward = True

    def __init__(self, corpus: ProbingCorpus, size: int, batch: int, device: str) -> None:
        super().__init__(corpus, _EMBEDDING, batch, device)
        self.shape = Shape(cell="lstm", size=size, layers=1, embedding=_EMBEDDING)
        self.rnn = nn.LSTM(_EMBEDDING, size, batch_first=True)
        self.decoder = nn.LSTM(_EMBEDDING, size, batch_first=True)
        self.hint = nn.Linear(size, _EMBEDDING)  # of the vector, at each of the decoder's steps
        self.output = nn.Linear(size, _EMBEDDING)
        self.ends = nn.Linear(size, 1)
        with torch.no_grad():
            for lstm in (self.rnn, self.decoder):
                lstm.get_parameter("bias_hh_l0")[size : 2 * size] = torch.linspace(0, 3, size)
        training, development = self._pairs(corpus)
        self._training, self._development = (
            [self.vocabulary.encode(side) for side in zip(*pairs, strict=True)]
            for pairs in (training, development[:_MOST_SCORED])
        )
        self._batches = layers.Batches(np.maximum(*(side.lengths for side in self._training)))

    def encode(self, sentences: WordBatch) -> Tensor:
        symbols, within = Padded.of(sentences, self.device)
        return at_ends(self.rnn(self.embedding(symbols))[0], within)

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        which = self._batches.draw(rng, self.batch)
        read, written = (side.take(which) for side in self._training)
        return self._loss(read, written, rng)

    def score(self) -> float:
        read, written = self._development
        return -float(self._loss(read, written, np.random.default_rng(0)))

    @torch.no_grad()
    def reconstructed(self, sentences: Sequence[Words]) -> list[Words]:
        """Greedily, from the vector alone."""
        vectors = self.encode(self.vocabulary.encode(sentences))
        every = torch.arange(len(self.vocabulary.words), device=self.device)
        hint, state = self.hint(vectors)[:, None], (vectors[None], vectors[None])
        inputs, words, ends = hint, [], []
        for _ in range(2 * max(map(len, sentences))):
            outputs, state = self.decoder(inputs, state)
            scores = self.output(outputs) @ self.predicted.weight.T + self.noise.prior(every)
            words.append(scores.argmax(dim=2))
            ends.append(self.ends(outputs[:, 0]) > 0)
            inputs = self.embedding(words[-1]) + hint
        ends[-1] = torch.ones_like(ends[-1])
        lengths = torch.cat(ends, dim=1).int().argmax(dim=1) + 1
        rows = zip(torch.cat(words, dim=1).tolist(), lengths.tolist(), strict=True)
        return [self.vocabulary.words.decode(row[:length])[::-1] for row, length in rows]

    def _pairs(self, corpus: ProbingCorpus) -> list[list[tuple[Words, Words]]]:
        parts = (corpus.sentences.training, corpus.sentences.development)
        return [[(sentence, sentence) for sentence in part] for part in parts]

    def _loss(self, read: WordBatch, written: WordBatch, rng: np.random.Generator) -> Tensor:
        vectors = self.encode(read)
        symbols, within = Padded.of(written, self.device)
        symbols = mirrored(symbols, within) if self._writes_backward else symbols
        is_shown = (
            torch.rand(symbols.shape, device=self.device) >= _HIDDEN_FROM_DECODER * self.training
        )
        is_shown[:, 0] = False
        inputs = self.embedding(symbols.roll(1, dims=1)) * is_shown[..., None]
        start = (vectors[None], vectors[None])
        outputs = self.decoder(inputs + self.hint(vectors)[:, None], start)[0][within]
        is_last = (within.cumsum(dim=1) == within.sum(dim=1, keepdim=True))[within]
        ending = nn.functional.binary_cross_entropy_with_logits(
            self.ends(outputs)[:, 0], is_last.float()
        )
        return ending + self.noise.loss(self.output(outputs), symbols[within], self.predicted, rng)


class SkipThought(AutoEncoder):
    """One decoder writes both the sentence before and the one after; the original has two."""

    _writes_backward = False

    def _pairs(self, corpus: ProbingCorpus) -> list[list[tuple[Words, Words]]]:
        if not corpus.neighbours.training or not corpus.neighbours.development:
            raise InputError(
                "skip-thought needs neighbouring sentences. Give text with a whole paragraph on "
                "each line, or choose other models with --model."
            )
        return [corpus.neighbours.training, corpus.neighbours.development]


def bleu(written: Sequence[Words], wanted: Sequence[Words]) -> float:
    """Of the whole corpus, from 0 to 1: up to four words, one reference, no smoothing."""
    precisions = []
    for n in range(1, 5):
        grams = [
            [Counter(s[i : i + n] for i in range(len(s) - n + 1)) for s in side]
            for side in (written, wanted)
        ]
        matched = sum((ours & theirs).total() for ours, theirs in zip(*grams, strict=True))
        precisions.append(matched and matched / sum(ours.total() for ours in grams[0]))
    brevity = min(1, math.exp(1 - sum(map(len, wanted)) / sum(map(len, written))))
    return float(brevity * math.prod(precisions) ** 0.25)
