"""The entailment models of Rocktäschel et al. (2016), and the baselines of Bowman et al. (2015).

A word is a row of the vocabulary. Row 0 is for unknown words, which come as numbers past the last
row, so that they still match themselves and no other.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding

from rnn2fsa.networks.batching import Padded, distinct_rows
from rnn2fsa.networks.text.attention import AdditiveAttention

BASELINES = ("lexical", "hypothesis-only", "independent")
CONDITIONAL = ("conditional", "conditional-shared")
ATTENTIVE = ("attention", "attention-two-way", "word-by-word", "word-by-word-two-way")
MODELS = (*BASELINES, *CONDITIONAL, *ATTENTIVE)

_BUCKETS = 1 << 18  # for the lexical classifier's hashed features


@dataclass(frozen=True, kw_only=True)
class EntailmentShape:
    model: str
    size: int
    embedding: int  # the width of the pretrained vectors
    corrected: int  # the first rows, whose vectors have a learned correction
    matches: bool  # whether a word is told that the other text has it too

    def __post_init__(self) -> None:
        if self.model not in MODELS or min(self.size, self.embedding, self.corrected) < 1:
            raise ValueError("There is no such entailment model.")


class EntailmentNetwork(nn.Module):
    """Every model but the lexical one.

    A reader's biases are its weights on an input that is 1 at every word. Its zero state so stays
    zero through padding that comes first, and one fused call gives each text's last state.
    """

    def __init__(self, shape: EntailmentShape, words: int, classes: int) -> None:
        super().__init__()
        self.shape, size, model = shape, shape.size, shape.model
        self.dropout = self.word_dropout = 0.0  # the chances, in training
        self.vectors = nn.Parameter(torch.zeros(words, shape.embedding), requires_grad=False)
        self.table = nn.Parameter(torch.zeros(shape.corrected, shape.embedding))
        self.projection = nn.Linear(shape.embedding, size, bias=False)
        self.delimiter = nn.Parameter(torch.empty(size).uniform_(-0.2, 0.2))
        self.matched = (
            nn.Parameter(torch.empty(size).uniform_(-0.5, 0.5)) if shape.matches else None
        )
        is_shared = model in ("conditional-shared", *BASELINES)
        self.readers = nn.ModuleList(_reader(size) for _ in range(2 - is_shared))
        self.is_stepwise, self.is_two_way = model.startswith("word-by"), model.endswith("two-way")
        self.is_conditional = model not in BASELINES
        query = size * (1 + self.is_stepwise)
        self.attention = AdditiveAttention(size, query, size) if model in ATTENTIVE else None
        self.carry = nn.Linear(size, size, bias=False) if self.is_stepwise else None
        self.hidden = nn.Linear(size * (1 + (model in ("independent", *ATTENTIVE))), size)
        self.fc = nn.Linear(size * (1 + self.is_two_way), classes)

    @torch.no_grad()
    def start_aligned(self) -> None:
        """First weights with which a word attends to those that resemble it.

        The readers start alike, and quick to forget. Pairs of attention units then give
        tanh(1 + d) + tanh(1 - d), which is greatest where two outputs differ by d = 0.
        """
        assert self.attention
        size, inputs = self.shape.size, next(self.readers[0].parameters())
        inputs.mul_(4)[:, -1] = 0
        inputs[size : 2 * size, -1] = -1
        self.readers[1].load_state_dict(self.readers[0].state_dict())
        half = torch.randn(size // 2, size) * 5 / size**0.5
        self.attention.key.weight.copy_(torch.cat([half, -half]))
        self.attention.query.weight[:, :size] = -self.attention.key.weight
        self.attention.query.bias.fill_(1)
        self.attention.score.fill_(24 / size)

    def forward(
        self, premises: Padded, hypotheses: Padded, one_premise: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """The scores, and any attention over the premises: (pairs, looks, length).

        Word by word, there is a look at the delimiter and then at each word. Else there is one.
        With `one_premise` all are the same, and it is read once for each set of shared words.
        """
        found, which, weights = _found_in(premises, hypotheses), None, None
        second = self.inputs(hypotheses, _found_in(hypotheses, premises))
        distinct = premises
        if one_premise:
            found, which = distinct_rows(found & self.shape.matches)
            distinct = Padded(premises.words[: len(found)], premises.within[: len(found)])
        first = self.inputs(distinct, found)
        if self.is_conditional:
            pair, weights = self._read_pair(
                first, distinct.within, second, hypotheses.within, which
            )
        else:
            pair = self.read_first(second, hypotheses.within)[1][0][0]
        if self.shape.model == "independent":
            own = self.read_first(first, distinct.within)[1][0][0]
            pair = torch.cat([own if which is None else own[which], pair], dim=1)
        hidden = self.hidden(pair).tanh()
        if self.is_two_way:
            first = first if which is None else first[which]
            swapped, _ = self._read_pair(second, hypotheses.within, first, premises.within)
            hidden = torch.cat([hidden, self.hidden(swapped).tanh()], dim=1)
        return self.fc(dropout(hidden, self.dropout, self.training)), weights

    def inputs(self, texts: Padded, found: Tensor) -> Tensor:
        """`found` marks the words that the other text has too."""
        rows = texts.words * (texts.words < len(self.vectors))
        if self.training and self.word_dropout:
            rows = rows * (torch.rand(rows.shape, device=rows.device) >= self.word_dropout)
        is_corrected = rows < len(self.table)
        corrections = embedding(rows * is_corrected, self.table) * is_corrected[..., None]
        inputs: Tensor = self.projection(embedding(rows, self.vectors) + corrections)
        inputs = inputs * dropout(torch.ones_like(inputs[:, :1]), self.dropout, self.training)
        if self.matched is None:
            return inputs
        return inputs + found[..., None] * self.matched

    def read_first(self, inputs: Tensor, within: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        """The outputs, which have their padding first, and the last state."""
        order = within.long().argsort(dim=1, stable=True)
        rows = order + within.shape[1] * torch.arange(len(order), device=order.device)[:, None]
        inputs = embedding(rows, (with_ones(inputs) * within[..., None]).flatten(0, 1))
        outputs, state = self.readers[0](inputs)
        return outputs, state

    def _read_pair(
        self,
        first: Tensor,
        first_within: Tensor,
        second: Tensor,
        second_within: Tensor,
        which: Tensor | None = None,
    ) -> tuple[Tensor, Tensor | None]:
        """`which` gives each second text's first one, where they share them."""
        values, state = self.read_first(first, first_within)
        if which is not None:
            state = state[0][:, which], state[1][:, which]
        second = torch.cat([self.delimiter.expand(len(second), 1, -1), second], dim=1)
        outputs = self.readers[-1](with_ones(second), state)[0]
        pairs, ends = torch.arange(len(second), device=second.device), second_within.sum(dim=1)
        last = outputs[pairs, ends]
        if self.attention is None:
            return last, None
        attended = self.attention.over(values, first_within.flip(1))
        attended = attended if which is None else attended.take(which)
        if self.carry is None:
            reading, look = self.attention(attended, last)
            looks = [look]
        else:
            readings, looks = [torch.zeros_like(last)], []
            for output in outputs.unbind(dim=1):
                seen, look = self.attention(attended, torch.cat([output, readings[-1]], dim=1))
                readings.append(seen + self.carry(readings[-1]).tanh())
                looks.append(look)
            reading = torch.stack(readings[1:], dim=1)[pairs, ends]
        # Back from padding first to padding last.
        order = attended.within.logical_not().long().argsort(dim=1, stable=True)
        weights = torch.stack(looks, dim=1).detach().take_along_dim(order[:, None], dim=2)
        return torch.cat([reading, last], dim=1), weights


class LexicalClassifier(nn.Module):
    """Linear in the overlap, the lengths, the hypothesis's n-grams, and pairs of unshared words."""

    def __init__(self, shape: EntailmentShape, words: int, classes: int) -> None:
        super().__init__()
        self.shape, self.words = shape, words
        self.table = nn.Parameter(torch.zeros(_BUCKETS, classes))

    def forward(
        self, premises: Padded, hypotheses: Padded, one_premise: bool = False
    ) -> tuple[Tensor, None]:
        first, second = (text.words * (text.words < self.words) for text in (premises, hypotheses))
        shared = _found_in(hypotheses, premises)
        added = hypotheses.within & ~shared
        dropped = premises.within & ~_found_in(premises, hypotheses)
        bigrams = _bigrams(hypotheses)
        counts = [
            10 * _count(shared) // _count(hypotheses.within).clamp(min=1),
            10
            * _count(_found_in(bigrams, _bigrams(premises)))
            // _count(bigrams.within).clamp(min=1),
            10 * _count(dropped) // _count(premises.within).clamp(min=1),
            (_count(premises.within) - _count(hypotheses.within)) // 2,
            _count(added),
        ]
        features = [
            *((count, torch.ones_like(count, dtype=torch.bool)) for count in counts),
            (2 * second + shared, hypotheses.within),
            (first, dropped),
            (_bigrams(Padded(second, hypotheses.within)).words, bigrams.within),
            (_joined(first[:, :, None], second[:, None]), dropped[:, :, None] & added[:, None]),
        ]
        buckets = torch.cat(
            [_joined(values, kind).flatten(1) for kind, (values, _) in enumerate(features)], dim=1
        )
        present = torch.cat([mask.flatten(1) for _, mask in features], dim=1)
        sizes = present.sum(dim=1)
        scores = nn.functional.embedding_bag(
            buckets[present] % _BUCKETS, self.table, sizes.cumsum(dim=0) - sizes, mode="sum"
        )
        return scores, None


EntailmentModule = EntailmentNetwork | LexicalClassifier


def entailment_module(shape: EntailmentShape, words: int, classes: int) -> EntailmentModule:
    kind = LexicalClassifier if shape.model == "lexical" else EntailmentNetwork
    return kind(shape, words, classes)


def _reader(size: int) -> nn.LSTM:
    reader = nn.LSTM(size + 1, size, bias=False, batch_first=True)
    nn.init.ones_(next(reader.parameters())[size : 2 * size, -1])  # the forget gate's bias
    return reader


def _found_in(texts: Padded, others: Padded) -> Tensor:
    same = (texts.words[:, :, None] == others.words[:, None]) & others.within[:, None]
    return same.any(dim=2) & texts.within


def with_ones(inputs: Tensor) -> Tensor:
    return torch.cat([inputs, torch.ones_like(inputs[..., :1])], dim=2)


def _count(mask: Tensor) -> Tensor:
    return mask.sum(dim=1, keepdim=True)


def _joined(first: Tensor, second: Tensor | int) -> Tensor:
    """A hash of two numbers."""
    return (first * 1_000_003 + second) * 7919 % (2**31 - 1)


def _bigrams(texts: Padded) -> Padded:
    return Padded(_joined(texts.words[:, :-1], texts.words[:, 1:]), texts.within[:, 1:])
