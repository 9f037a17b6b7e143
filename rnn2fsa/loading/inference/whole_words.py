"""Recurrent networks that answer only for whole words: bidirectional or pooled ones."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.loading.inference.decisions import Decision
from rnn2fsa.loading.inference.feeding import Feeding, mirrored
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.torch_cells import ACTIVATIONS
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights

HeadLayer = tuple[Dense, str]  # with the activation that follows it

OF_LAST_STATE = ("last", "last-step", "cell")  # the poolings that read nothing earlier

_FLOATS_AT_ONCE = 1 << 24
_HEAD_FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = ACTIVATIONS | {
    "gelu": functional.gelu,
    "leaky-relu": functional.leaky_relu,
    "elu": functional.elu,
    "silu": functional.silu,
}


class BlackBox(Model):
    """Gives raw outputs for input rows; the feeding and the decision are added here."""

    floats_per_symbol = 256

    def __init__(self, feeding: Feeding, decision: Decision) -> None:
        self.alphabet, self.classes = feeding.alphabet, decision.classes
        self.feeding, self.decision = feeding, decision

    @abstractmethod
    def outputs(self, rows: WordBatch) -> Floats:
        """(words, outputs), for words in order of length."""

    @np.errstate(over="ignore", invalid="ignore")  # as in torch; NaN is then no answer
    def scores(self, words: WordBatch) -> Floats:
        scores = np.empty((len(words), len(self.classes)), np.float32)
        sizes = np.maximum(words.lengths + 2, self.feeding.pad_to)
        for part in _parts(sizes, _FLOATS_AT_ONCE // self.floats_per_symbol):
            scores[part] = self.decided(self.outputs(self.feeding.fed(words.take(part))))
        return scores

    def decided(self, outputs: Floats) -> Floats:
        if (fold := self.decision.fold) is None:
            return outputs
        largest = np.finfo(np.float32).max / 4  # log-probabilities may be infinite
        return np.asarray(outputs.clip(-largest, largest) @ fold.weight.T + fold.bias)


@dataclass(eq=False, repr=False)
class WholeWordNetwork(BlackBox):
    feeding: Feeding
    decision: Decision
    _: KW_ONLY
    embedding: Floats | None
    levels: Sequence[Sequence[Layer]]
    pooling: str
    head: Sequence[HeadLayer]
    reference: Model | None = None

    def __post_init__(self) -> None:
        super().__init__(self.feeding, self.decision)
        embedding, levels, pooling = self.embedding, self.levels, self.pooling
        if embedding is None and self.feeding.pad_to:
            embedding = np.eye(self.feeding.rows + 1, self.feeding.rows, dtype=np.float32)
        self._embedding = embedding
        # Where only the ends matter and no layer reads both directions, each is one stack.
        self._stacks = []
        is_stacked = len(levels) == 1 or all(len(level) == 1 for level in levels)
        if is_stacked and pooling in OF_LAST_STATE:
            self._stacks = [_stack(layers, embedding) for layers in zip(*levels, strict=True)]
        widest = max(sum(layer.width for layer in level) for level in levels)
        self.floats_per_symbol = 16 + widest * (1 if self._stacks else 8)

    def outputs(self, rows: WordBatch) -> Floats:
        if self._stacks:
            features = np.hstack([self._end(rows, way == 1) for way in range(len(self._stacks))])
        else:
            features = self._pool(self._top_outputs(rows), rows)
        values = torch.from_numpy(features)
        for dense, activation in self.head:
            values = functional.linear(values, torch.tensor(dense.weight), torch.tensor(dense.bias))
            values = _HEAD_FUNCTIONS[activation](values)
        return values.numpy()

    def _end(self, rows: WordBatch, reverse: bool) -> Floats:
        stack = self._stacks[reverse]
        if reverse and self.pooling == "last-step":
            read = np.minimum(rows.lengths, 1)
            rows = rows.spans(rows.offsets[1:] - read, read)
        elif reverse:
            rows = WordBatch(rows.symbols[mirrored(rows)], rows.offsets)
        states = stack.advance(stack.initial_states(len(rows)), rows)
        return states if self.pooling == "cell" else states[:, stack.weights.head_columns]

    def _top_outputs(self, rows: WordBatch) -> Floats:
        """(symbols, outputs): the top layer's output at every symbol."""
        orders = [np.arange(len(rows.symbols)), mirrored(rows)]
        table, symbols = self._embedding, rows.symbols
        if not len(symbols):
            return np.zeros((0, sum(layer.size for layer in self.levels[-1])), np.float32)
        for level in self.levels:
            outputs = []
            for layer, order in zip(level, orders, strict=False):
                stack, read = _stack((layer,), table), WordBatch(symbols[order], rows.offsets)
                trace = stack.trace(stack.initial_states(len(rows)), read)
                outputs.append(trace[order, : layer.size])
            # The next layer reads positions as its symbols, with these outputs as its embedding.
            table, symbols = np.hstack(outputs), np.arange(len(symbols), dtype=np.int32)
        assert table is not None
        return table

    def _pool(self, outputs: Floats, rows: WordBatch) -> Floats:
        """The empty word has the start state for its last, and pools to zeros."""
        top, filled = self.levels[-1], rows.lengths > 0
        firsts, lasts = rows.offsets[:-1][filled], rows.offsets[1:][filled] - 1
        pooled = np.zeros((len(rows), outputs.shape[1]), np.float32)
        if self.pooling in ("last", "last-step"):
            pooled[:] = np.concatenate([layer.start[: layer.size] for layer in top])
            pooled[filled] = outputs[lasts]
            if self.pooling == "last":
                pooled[filled, top[0].size :] = outputs[firsts, top[0].size :]
        elif len(firsts):
            reduction = np.maximum if self.pooling == "max" else np.add
            pooled[filled] = reduction.reduceat(outputs, firsts)
        if self.pooling == "mean":
            pooled /= np.maximum(rows.lengths, 1)[:, None]
        return pooled


def _stack(layers: tuple[Layer, ...], embedding: Floats | None) -> RecurrentNetwork:
    """Layers whose symbols are the input rows, for their states alone."""
    rows = range(layers[0].input_weight.shape[1] if embedding is None else len(embedding))
    no_head = Dense(np.zeros((2, layers[-1].size), np.float32), np.zeros(2, np.float32))
    weights = Weights(embedding=embedding, symbol_rows=tuple(rows), layers=layers, head=(no_head,))
    return RecurrentNetwork(weights, map(str, rows))


def _parts(sizes: Ints, most: int) -> Iterator[Ints]:
    """Indices in order of size, in parts whose sizes add up to about `most`."""
    order = np.argsort(sizes, kind="stable")
    groups = np.cumsum(sizes[order]) // max(most, 1)
    yield from filter(len, np.split(order, np.flatnonzero(np.diff(groups)) + 1))
