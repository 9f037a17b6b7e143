"""Attention readers for cloze questions about entities, which can learn from little text.

They depart further from Hermann et al. than `reading_networks` does:

- Attention is spread over the mentions of entities only, and a choice's score gains the logarithm
  of the weight on its mentions, as in an attention-sum reader.
- A word's input says whether it is an entity, and in the passage whether the question has it too.
- The question is encoded by its state at the blank. The impatient reader ends with a look for that.

The uniform reader has all of this, with equal weights. This module is their `Architecture`.
"""

from typing import Any

import torch
from torch import Tensor, nn

from rnn2fsa.networks.batching import at_places
from rnn2fsa.networks.text import readers
from rnn2fsa.networks.text.reading_networks import (
    FIRST_MARKER,
    PADDING,
    Attending,
    Batch,
    ReaderShape,
    ReadingNetwork,
)

_LEAST_WEIGHT = 1e-9  # for a choice that is not mentioned
_SPREAD, _FLAG_SPREAD = 0.3, 0.5  # of the first embeddings, and of what is added to them


class PointingNetwork(ReadingNetwork):
    """The first word of its vocabulary, after the markers, is the blank."""

    architecture = "pointing reader"
    core: Attending

    def __init__(self, shape: ReaderShape, words: int, forgetting: float = 0.0) -> None:
        super().__init__(shape, words, forgetting)
        self._blank = FIRST_MARKER + shape.markers
        if shape.reader == "deep-lstm" or not FIRST_MARKER < self._blank < words:
            raise ValueError("pointing needs attention, markers and the blank")
        nn.init.uniform_(self.embedding.weight, -_SPREAD, _SPREAD)
        self.entity, self.asked, self.asked_entity = (
            nn.Parameter(torch.empty(shape.size).uniform_(-_FLAG_SPREAD, _FLAG_SPREAD))
            for _ in range(3)
        )

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        core, passages, asked = self.core, batch.passages, batch.queries != PADDING
        is_mention = self._is_marker(passages)
        most = max(int(is_mention.sum(dim=1).max()), 1)
        places = is_mention.logical_not().byte().argsort(dim=1, stable=True)[:, :most]
        within = is_mention.gather(1, places)
        mentions = at_places(core.passage(self._inputs(batch), passages != PADDING), places)
        query = core.encoded_queries(batch.queries, self._embedded)
        gap = at_places(query, self._blanks(batch.queries))[:, 0]
        if core.reader == "impatient":
            words = torch.cat([query, gap[:, None]], dim=1)
            are_words = torch.cat([asked, torch.ones_like(asked[:, :1])], dim=1)
            reading, weights = core.reread(mentions, within, words, are_words)
        else:
            reading, weights = core.read(mentions, within, gap)
        is_named = (batch.choices[..., None] == passages.gather(1, places)[:, None, None]).any(2)
        pointed = (is_named * weights[:, -1:]).sum(dim=2)
        joint = core.joint(torch.cat([reading, gap], dim=1)).tanh()
        scores = self.choice_scores(joint, batch.choices) + (pointed + _LEAST_WEIGHT).log()
        by_word = weights.new_zeros(*weights.shape[:2], passages.shape[1])
        return scores, by_word.scatter_(2, places[:, None].expand_as(weights), weights.detach())

    def _inputs(self, batch: Batch) -> Tensor:
        """Of the passages. Unknown words match none."""
        words = batch.passages
        is_asked = (words[..., None] == batch.queries[:, None]).any(dim=2) & (words >= FIRST_MARKER)
        flags = torch.stack([is_asked, is_asked & self._is_marker(words)], dim=2)
        return self._embedded(words) + flags.float() @ torch.stack([self.asked, self.asked_entity])

    def _embedded(self, words: Tensor) -> Tensor:
        return super()._embedded(words) + self._is_marker(words)[..., None] * self.entity

    def _is_marker(self, words: Tensor) -> Tensor:
        return (words >= FIRST_MARKER) & (words < self._blank)

    def _blanks(self, queries: Tensor) -> Tensor:
        """(questions, 1): where each has its first blank, or else its last word."""
        before = (queries == self._blank).cumsum(dim=1) == 0
        return before.sum(dim=1).minimum((queries != PADDING).sum(dim=1) - 1)[:, None]


def build(settings: dict[str, Any], symbols: int, outputs: int) -> PointingNetwork:
    return PointingNetwork(ReaderShape(**settings), symbols)


as_model = readers.as_model
