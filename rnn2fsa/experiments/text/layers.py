"""Pieces of the networks that read sentences, and their batches."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch

_WORDS_AT_ONCE = 8000
_NOISE_WORDS = 192

Trait = Callable[[str], Hashable]


class WordVectors(nn.Module):
    """A word's vector is a sum of one for each trait, such as its ending, and its pretrained one.

    It depends on the word alone, so `table` is all that a saved network needs. A trait's value
    that training text has under `fewest` times is left out, as is `None`.
    """

    rows: Tensor
    pretrained: Tensor

    def __init__(
        self,
        vocabulary: Sequence[str],
        counts: Ints,
        traits: Sequence[Trait],
        vectors: Mapping[str, Floats],
        size: int,
        fewest: int = 3,
    ) -> None:
        super().__init__()
        values = [[(i, trait(word)) for i, trait in enumerate(traits)] for word in vocabulary]
        seen: Counter[Hashable] = Counter()
        for word in np.flatnonzero(counts):
            for value in values[word]:
                seen[value] += int(counts[word]) * (value[1] is not None)
        kept = {v: row for row, v in enumerate((v for v in seen if seen[v] >= fewest), 1)}
        rows = [[kept.get(value, 0) for value in word] for word in values]
        self.register_buffer("rows", torch.tensor(rows), persistent=False)
        self.learned = nn.Parameter(torch.randn(len(kept) + 1, size) * 0.05)
        nothing = np.zeros_like(next(iter(vectors.values()), np.zeros(1, np.float32)))
        table = np.stack([vectors.get(word, nothing) for word in vocabulary])
        self.register_buffer("pretrained", torch.tensor(table), persistent=False)
        self.projection = nn.Linear(len(nothing), size, bias=False)

    def forward(self, words: Tensor, forget: float = 0.0) -> Tensor:
        """`forget` is the chance that a trait is hidden in training, as for an unseen word."""
        rows = self.rows[words]
        if self.training and forget:
            rows = rows * (torch.rand(rows.shape, device=rows.device) >= forget)
        learned = nn.functional.embedding_bag(rows.flatten(0, -2), self.learned, mode="sum")
        projected: Tensor = self.projection(self.pretrained[words])
        return torch.unflatten(learned, 0, words.shape) + projected

    def table(self) -> Tensor:
        return self.forward(torch.arange(len(self.rows), device=self.rows.device)).detach()


class NoiseWords:
    """A softmax over the right word and a few drawn ones, which estimates that over all words."""

    def __init__(self, counts: Ints, device: str, drawn: int = _NOISE_WORDS) -> None:
        self._drawn = drawn
        odds = (counts + 0.1) ** 0.75
        self._cumulative = np.cumsum(odds / odds.sum())[:-1]
        self._log_odds = torch.tensor(np.log(odds / odds.sum()), dtype=torch.float32, device=device)

    def loss(
        self,
        states: Tensor,
        words: Tensor,
        vectors: Callable[[Tensor], Tensor],
        rng: np.random.Generator,
    ) -> Tensor:
        """A word's score is its vector times the state, plus `prior`."""
        drawn = np.searchsorted(self._cumulative, rng.random(self._drawn))
        noise = torch.as_tensor(drawn, device=words.device)
        right = (states * vectors(words)).sum(dim=1, keepdim=True)
        scores = torch.cat([right, states @ vectors(noise).T], dim=1)
        return cross_entropy(scores, torch.zeros_like(words))

    def prior(self, words: Tensor) -> Tensor:
        """The noise's log odds, which cancel in `loss` against the correction for sampling."""
        return self._log_odds[words]


class Batches:
    """Draws examples of about one length together, so that little of a batch is padding."""

    def __init__(self, lengths: Ints, weights: Floats | None = None) -> None:
        self._order = np.argsort(lengths, kind="stable")
        weights = np.ones(len(lengths)) if weights is None else weights
        self._cumulative = np.cumsum(weights[self._order] / weights.sum())[:-1]

    def draw(self, rng: np.random.Generator, size: int, bands: int = 8) -> Ints:
        shares = (rng.integers(bands) + rng.random(size)) / bands
        return self._order[np.searchsorted(self._cumulative, shares)]


def by_length(words: WordBatch) -> Iterator[Ints]:
    order = np.argsort(words.lengths, kind="stable")
    return (order[chunk] for chunk in words.take(order).chunks(_WORDS_AT_ONCE))


@torch.no_grad()
def for_each(words: WordBatch, compute: Callable[[WordBatch], Tensor]) -> Tensor:
    """A row for each sentence, computed in batches of about one length."""
    chunks = list(by_length(words))
    rows = torch.cat([compute(words.take(chunk)) for chunk in chunks])
    return rows[np.argsort(np.concatenate(chunks))]


def locked_dropout(values: Tensor, share: float, training: bool) -> Tensor:
    """One mask for all the words of a sentence, which is far cheaper to draw."""
    return values * dropout(torch.ones_like(values[:, :1]), share, training)
