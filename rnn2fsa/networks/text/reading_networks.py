"""The readers of Hermann et al. (2015), which answer a question about a passage.

Each makes one vector g of the two texts, and a choice scores g times its own vector. We depart
from the paper: that vector is the mean embedding of the choice's words, only the choices compete,
the LSTM cells have no peepholes, and the embeddings of the words attended to are added to g. That
shortcut lets a reader learn from a few thousand questions to copy a permuted marker.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.batching import Padded, at_ends, distinct_rows, mirrored
from rnn2fsa.networks.recurrent.classifier import MAX_UNITS, embedding
from rnn2fsa.networks.text.attention import AdditiveAttention
from rnn2fsa.networks.text.entities import UNKNOWN, entities_of

READERS = ("deep-lstm", "uniform", "attentive", "impatient")
RESERVED = ("<pad>", UNKNOWN, "|||")  # a vocabulary has these, its entity markers, and its words
PADDING, _UNKNOWN, DELIMITER, FIRST_MARKER = range(4)
IMPOSSIBLE = -1e9  # the score of a choice that is all padding

_DEPTH = 2
_SPREAD = 0.8  # of the first embeddings

Embed = Callable[[Tensor], Tensor]


@dataclass(frozen=True, kw_only=True)
class ReaderShape:
    reader: str
    size: int  # of an embedding, of each LSTM, and of the attention
    markers: int  # 0 if entities are plain words
    copies: bool  # whether an answer must occur in the passage

    def __post_init__(self) -> None:
        is_sized = 1 <= self.size <= MAX_UNITS and type(self.markers) is int and self.markers >= 0
        if self.reader not in READERS or not is_sized:
            raise ValueError(f"{self} is no reader")


class Example(NamedTuple):
    """Positions in a vocabulary."""

    passage: Ints
    query: Ints
    choices: list[list[int]]


class Batch(NamedTuple):
    """Filled up with `PADDING` at the ends."""

    passages: Tensor  # (questions, words)
    queries: Tensor  # (questions, words)
    choices: Tensor  # (questions, choices, words)


def vocabulary_of(words: Sequence[str], markers: int) -> Alphabet:
    return Alphabet(dict.fromkeys([*RESERVED, *(f"@entity{n}" for n in range(markers)), *words]))


def encoded(vocabulary: Alphabet, passage: Word, query: Word, choices: Sequence[Word]) -> Example:
    """Entities get markers in the order of their first mentions."""
    words = dict.fromkeys(chain(passage, query, *choices))
    codes = {word: vocabulary.positions.get(word) or _UNKNOWN for word in words}
    codes |= {entity: n for n, entity in enumerate(entities_of(list(words)), FIRST_MARKER)}
    first, second = (np.array([codes[w] for w in text], np.int32) for text in (passage, query))
    return Example(first, second, [[codes[word] for word in choice] for choice in choices])


def batched(examples: Sequence[Example], device: str | torch.device) -> Batch:
    most = max(len(example.choices) for example in examples)
    choices = [c for e in examples for c in [*e.choices, *[[]] * (most - len(e.choices))]]
    texts = [e.passage for e in examples], [e.query for e in examples], choices
    passages, queries, rows = (Padded.of(WordBatch.of(each), device).words for each in texts)
    return Batch(passages, queries, rows.view(len(examples), most, -1))


def permuted(batch: Batch, markers: int, rng: np.random.Generator) -> Batch:
    """Each question's markers are shuffled, so that none stands for any entity."""
    if not markers:
        return batch
    count, end = len(batch.passages), FIRST_MARKER + markers
    table = np.tile(np.arange(end), (count, 1))
    table[:, FIRST_MARKER:] = rng.permuted(table[:, FIRST_MARKER:], axis=1)
    renaming = torch.as_tensor(table, device=batch.passages.device)

    def renamed(words: Tensor) -> Tensor:
        new = renaming.gather(1, words.flatten(1).clamp(max=end - 1)).view_as(words)
        return torch.where(words < end, new, words)

    return Batch(*map(renamed, batch))


class ReadingNetwork(nn.Module):
    architecture = "reader"  # its name in a checkpoint

    def __init__(self, shape: ReaderShape, words: int, forgetting: float = 0.0) -> None:
        """`forgetting` is the dropout of embeddings in training."""
        super().__init__()
        self.shape, self.forgetting = shape, forgetting
        self.embedding = embedding(words, shape.size)
        nn.init.uniform_(self.embedding.weight, -_SPREAD, _SPREAD)
        is_deep = shape.reader == "deep-lstm"
        self.core = DeepLstm(shape.size) if is_deep else Attending(shape.reader, shape.size)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor | None]:
        """Scores, (questions, choices), and any attention, (questions, looks, passage words)."""
        joint, weights = self.core(batch, self._embedded)
        return self.choice_scores(joint, batch.choices), weights

    def choice_scores(self, joint: Tensor, choices: Tensor) -> Tensor:
        within = choices != PADDING
        totals = (self.embedding(choices) * within[..., None]).sum(dim=2)
        scores: Tensor = (totals @ joint[..., None])[..., 0] / within.sum(dim=2).clamp(min=1)
        return scores.masked_fill(~within.any(dim=2), IMPOSSIBLE)

    def _embedded(self, words: Tensor) -> Tensor:
        vectors: Tensor = self.embedding(words)
        if not (self.training and self.forgetting):
            return vectors
        return vectors * dropout(torch.ones_like(vectors[:, :1]), self.forgetting)


class DeepLstm(nn.Module):
    """Reads question, delimiter and passage. Every layer sees the words and feeds the answer."""

    def __init__(self, size: int) -> None:
        super().__init__()
        widths = [size] + [2 * size] * (_DEPTH - 1)
        self.layers = nn.ModuleList(nn.LSTM(width, size, batch_first=True) for width in widths)
        self.joint = nn.Linear(_DEPTH * size, size)

    def forward(self, batch: Batch, embed: Embed) -> tuple[Tensor, None]:
        delimiters = torch.full_like(batch.queries[:, :1], DELIMITER)
        words = torch.cat([batch.queries, delimiters, batch.passages], dim=1)
        words = words.gather(1, (words == PADDING).byte().argsort(dim=1, stable=True))
        inputs = vectors = embed(words)
        ends = []
        for layer in self.layers:
            outputs = layer(inputs)[0]
            ends.append(at_ends(outputs, words != PADDING))
            inputs = torch.cat([vectors, outputs], dim=2)
        return self.joint(torch.cat(ends, dim=1)), None


class Attending(nn.Module):
    """g = tanh(W [r; u]) + the words seen. u encodes the question; r is read from the passage."""

    def __init__(self, reader: str, size: int) -> None:
        super().__init__()
        self.reader, width = reader, 2 * size
        self.passage, self.query = _Bidirectional(size), _Bidirectional(size)
        self.joint = nn.Linear(2 * width, size)
        if reader != "uniform":
            self.attention = AdditiveAttention(width, width * (1 + (reader == "impatient")), size)
        if reader == "impatient":
            self.first_reading = nn.Parameter(torch.zeros(width))
            self.carry = nn.Linear(width, width, bias=False)

    def forward(self, batch: Batch, embed: Embed) -> tuple[Tensor, Tensor]:
        within, asked = batch.passages != PADDING, batch.queries != PADDING
        vectors = embed(batch.passages)
        passage, query = self.passage(vectors, within), self.encoded_queries(batch.queries, embed)
        ahead, back = query.chunk(2, dim=2)
        whole = torch.cat([at_ends(ahead, asked), back[:, 0]], dim=1)
        if self.reader == "impatient":
            reading, weights = self.reread(passage, within, query, asked)
        else:
            reading, weights = self.read(passage, within, whole)
        seen = (weights @ vectors).sum(dim=1) / weights.sum(dim=(1, 2)).clamp(min=1)[:, None]
        return self.joint(torch.cat([reading, whole], dim=1)).tanh() + seen, weights

    def encoded_queries(self, queries: Tensor, embed: Embed) -> Tensor:
        """A fixed question is encoded once for each way in which its entities get markers."""
        distinct, which = (queries, slice(None)) if self.training else distinct_rows(queries)
        states: Tensor = self.query(embed(distinct), distinct != PADDING)
        return states[which]

    def read(self, passage: Tensor, within: Tensor, query: Tensor) -> tuple[Tensor, Tensor]:
        """r = Y weights, in one look."""
        if self.reader == "uniform":
            weights = (within / within.sum(dim=1, keepdim=True).clamp(min=1))[:, None]
            return (weights @ passage)[:, 0], weights
        reading, weights = self.attention(self.attention.over(passage, within), query)
        return reading, weights[:, None]

    def reread(
        self, passage: Tensor, within: Tensor, query: Tensor, asked: Tensor
    ) -> tuple[Tensor, Tensor]:
        """r = Y weights + tanh(W r), at each word of the question."""
        attended = self.attention.over(passage, within)
        reading, looks = self.first_reading.expand(len(query), -1), []
        for word, is_word in zip(query.unbind(1), asked[..., None].unbind(1), strict=True):
            found, weights = self.attention(attended, torch.cat([word, reading], dim=1))
            reading = torch.where(is_word, found + self.carry(reading).tanh(), reading)
            looks.append(weights)
        return reading, torch.stack(looks, dim=1) * asked[..., None]


class _Bidirectional(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.ahead, self.back = (nn.LSTM(size, size, batch_first=True) for _ in range(2))

    def forward(self, vectors: Tensor, within: Tensor) -> Tensor:
        back = mirrored(self.back(mirrored(vectors, within))[0], within)
        return torch.cat([self.ahead(vectors)[0], back], dim=2)
