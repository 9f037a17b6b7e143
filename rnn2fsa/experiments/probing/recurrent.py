"""The LSTM encoders, each trained through a decoder: an auto-encoder, and skip-thought."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.probing.corpus import ProbingCorpus
from rnn2fsa.experiments.probing.encoders import MOST_SCORED, TrainedEncoder
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.networks.batching import Padded, at_ends, mirrored
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.training.soap import Soap

_EMBEDDING = 64
_GREATEST_FORGET_BIAS = 2
_SHORTEST_SHARE = 0.1  # of the sentences, with which the auto-encoder begins
_ALL_LENGTHS_FROM = 0.63  # this share of its training on
_NEIGHBOURS_DECODER = 48  # units


def _lstm(size: int) -> nn.LSTM:
    """Its units begin with memories of different lengths, and the longer take in less."""
    lstm = nn.LSTM(_EMBEDDING, size, batch_first=True)
    with torch.no_grad():
        forget = torch.linspace(0, _GREATEST_FORGET_BIAS, size)
        lstm.get_parameter("bias_hh_l0")[: 2 * size] = torch.cat([-forget / 2, forget])
    return lstm


class Decoder(nn.Module):
    """The vector gives its first state, and adds to each of its inputs and outputs."""

    def __init__(self, vector: int, size: int) -> None:
        super().__init__()
        self.rnn = _lstm(size)
        self._parts = [size, size, _EMBEDDING, _EMBEDDING]
        self.start = nn.Linear(vector, sum(self._parts))
        self.output = nn.Linear(size, _EMBEDDING + 1)

    def forward(
        self, vectors: Tensor, before: Tensor, state: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor, tuple[Tensor, Tensor]]:
        """From the words `before`: what to match the next with, and its odds of being last."""
        hidden, cell, to_inputs, to_outputs = self.start(vectors).split(self._parts, dim=1)
        state = state or (hidden[None].contiguous(), cell[None].contiguous())
        outputs, state = self.rnn(before + to_inputs[:, None], state)
        wanted, ends = self.output(outputs).split([_EMBEDDING, 1], dim=2)
        return wanted + to_outputs[:, None], ends[..., 0], state


class RecurrentEncoder(TrainedEncoder):
    """The vector is an LSTM's last output. One table embeds the words that are read and written."""

    spread = 0.6
    table_speed: float
    words_a_step: int
    unseen: float  # the share of a decoder's inputs, so that it has to rely on the vector

    def __init__(self, corpus: ProbingCorpus, size: int, device: str) -> None:
        super().__init__(corpus, _EMBEDDING, device)
        self.shape = Shape(cell="lstm", size=size, layers=1, embedding=_EMBEDDING)
        self.rnn, self._text = _lstm(size), corpus.encoded

    def encode(self, sentences: WordBatch) -> Tensor:
        symbols, within = Padded.of(sentences, self.device)
        return at_ends(self.rnn(self.embedding(symbols))[0], within)

    def optimiser(self, weights: Iterable[nn.Parameter]) -> torch.optim.Optimizer:
        return Soap(weights, [self.embedding.weight], self.table_speed)

    def _batch(self, examples: Ints, rng: np.random.Generator) -> Ints:
        """Examples that lie together after `_by_lengths`, and so need almost no padding."""
        middle = rng.integers(len(examples))
        half = self.words_a_step // (2 * self._text.lengths[examples[middle]].sum()) + 1
        return examples[max(0, middle - half) : middle + half]

    def _writing_loss(
        self,
        decoder: Decoder,
        vectors: Tensor,
        sentences: WordBatch,
        rng: np.random.Generator,
        backwards: bool,
    ) -> Tensor:
        symbols, within = Padded.of(sentences, self.device)
        symbols = mirrored(symbols, within) if backwards else symbols
        is_shown = torch.rand(symbols.shape, device=self.device) >= self.unseen * self.training
        is_shown[:, 0] = False
        before = self.embedding(symbols.roll(1, dims=1)) * is_shown[..., None]
        wanted, ends, _ = decoder(vectors, before)
        is_last = within.cumsum(dim=1) == within.sum(dim=1, keepdim=True)
        ending = binary_cross_entropy_with_logits(ends[within], is_last[within].float())
        return ending + self.noise.loss(wanted[within], symbols[within], self.embedding, rng)


class AutoEncoder(RecurrentEncoder):
    """A second LSTM writes the sentence backwards, and short sentences come first.

    Both make it much faster to learn, since the words to write were then read a moment ago.
    """

    rate, table_speed, words_a_step, noise_words, unseen = 6e-3, 1.5, 1024, 512, 0.0

    def __init__(self, corpus: ProbingCorpus, size: int, device: str) -> None:
        super().__init__(corpus, size, device)
        self.decoder = Decoder(size, size)
        training, development = corpus.rows
        self._training = _by_lengths(training[:, None], self._text)
        self._development = development[:MOST_SCORED]

    def loss(self, rng: np.random.Generator, progress: float) -> Tensor:
        shortest = np.interp(progress, [0, _ALL_LENGTHS_FROM], [_SHORTEST_SHARE, 1])
        rows = self._training[: round(shortest * len(self._training))]
        return self._loss(self._batch(rows, rng)[:, 0], rng)

    def score(self) -> float:
        return -float(self._loss(self._development, np.random.default_rng(0)))

    @torch.no_grad()
    def reconstructed(self, sentences: Sequence[Words]) -> list[Words]:
        """Greedily, from the vector alone."""
        vectors = self.encode(self.vocabulary.encode(sentences))
        prior = self.noise.prior(torch.arange(len(self.vocabulary.words), device=self.device))
        before, state, words, ends = vectors.new_zeros(len(vectors), 1, _EMBEDDING), None, [], []
        for _ in range(2 * max(map(len, sentences))):
            wanted, odds, state = self.decoder(vectors, before, state)
            words.append((wanted @ self.embedding.weight.T + prior).argmax(dim=2))
            ends.append(odds > 0)
            before = self.embedding(words[-1])
            if torch.cat(ends, dim=1).any(dim=1).all():
                break
        ends[-1] = torch.ones_like(ends[-1])
        lengths = torch.cat(ends, dim=1).int().argmax(dim=1) + 1
        rows = zip(torch.cat(words, dim=1).tolist(), lengths.tolist(), strict=True)
        return [self.vocabulary.words.decode(row[:length])[::-1] for row, length in rows]

    def _loss(self, rows: Ints, rng: np.random.Generator) -> Tensor:
        sentences = self._text.take(rows)
        return self._writing_loss(self.decoder, self.encode(sentences), sentences, rng, True)


class SkipThought(RecurrentEncoder):
    """One decoder writes the next sentence, and another the one before, backwards."""

    # The signal is weak, and at a higher rate its noise wears away what the LSTM remembers.
    rate, table_speed, words_a_step, unseen = 2e-3, 5.0, 1536, 0.3

    def __init__(self, corpus: ProbingCorpus, size: int, device: str) -> None:
        super().__init__(corpus, size, device)
        if not corpus.neighbours.training or not corpus.neighbours.development:
            raise InputError(
                "skip-thought needs neighbouring sentences. Give text with a whole paragraph on "
                "each line, or choose other models with --model."
            )
        self.following, self.preceding = (Decoder(size, _NEIGHBOURS_DECODER) for _ in range(2))
        self._training = _by_lengths(np.array(corpus.neighbours.training), self._text)
        self._development = np.random.default_rng(0).permutation(corpus.neighbours.development)

    def loss(self, rng: np.random.Generator, progress: float) -> Tensor:
        return self._loss(self._batch(self._training, rng), rng)

    def score(self) -> float:
        return -float(self._loss(self._development[:MOST_SCORED], np.random.default_rng(0)))

    def _loss(self, pairs: Ints, rng: np.random.Generator) -> Tensor:
        first, second = map(self._text.take, pairs.T)
        forwards = self._writing_loss(self.following, self.encode(first), second, rng, False)
        backwards = self._writing_loss(self.preceding, self.encode(second), first, rng, True)
        return (forwards + backwards) / 2


def _by_lengths(examples: Ints, text: WordBatch) -> Ints:
    """Each example is a few rows of the text. Those of the same lengths come together, shuffled."""
    examples = np.random.default_rng(0).permutation(examples)
    return examples[np.lexsort(text.lengths[examples].T)]
