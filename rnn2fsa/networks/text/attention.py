"""Additive attention (Bahdanau et al. 2015), for the entailment models and the readers alike.

M = tanh(Wʸ Y + W q + b),   weights = softmax(wᵀM),   reading = Y weights
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Ints


class Attended(NamedTuple):
    """Texts that are ready for any number of queries."""

    values: Tensor  # (texts, length, value size)
    keys: Tensor  # (texts, length, size): twice Wʸ Y
    within: Tensor  # (texts, length): false at padding

    def take(self, which: Tensor | Ints) -> "Attended":
        return Attended(*(part[which] for part in self))


class AdditiveAttention(nn.Module):
    """For several vectors in a query, join them: W [q; r] is the sum of their projections."""

    def __init__(self, value_size: int, query_size: int, size: int) -> None:
        super().__init__()
        self.key = nn.Linear(value_size, size, bias=False)
        self.query = nn.Linear(query_size, size)
        bound = (3 / size) ** 0.5
        self.score = nn.Parameter(torch.empty(size).uniform_(-bound, bound))

    def over(self, values: Tensor, within: Tensor) -> Attended:
        return Attended(values, 2 * self.key(values), within)

    def forward(self, texts: Attended, queries: Tensor) -> tuple[Tensor, Tensor]:
        """A query for each text gives the readings and their weights, (texts, length).

        Padding has a weight of exactly zero, so an empty text reads as zeros.
        """
        # tanh(x) is 2 sigmoid(2x) - 1, which is faster, and the softmax ignores the constant.
        halves = texts.keys.add(self.query(queries)[:, None], alpha=2).sigmoid_()
        scores = halves @ (2 * self.score)
        scores = torch.where(texts.within, scores, torch.finfo(scores.dtype).min)
        weights = scores.softmax(dim=1) * texts.within
        return torch.bmm(weights[:, None], texts.values)[:, 0], weights
