"""A network's step in torch's own operations, on any device and open to autograd."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import linear

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.recurrent.weights import Layer, Weights

ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "linear": lambda values: values,
    "tanh": torch.tanh,
    "relu": torch.relu,
    "sigmoid": torch.sigmoid,
}


class TorchCells:
    def __init__(self, weights: Weights, device: str = "cpu") -> None:
        self.weights = weights
        self.device = device
        self._tensors: dict[int, Tensor] = {}

    def tensor(self, array: Floats) -> Tensor:
        """The device's copy of one of the weights' arrays."""
        if id(array) not in self._tensors:
            self._tensors[id(array)] = torch.tensor(array, dtype=torch.float32, device=self.device)
        return self._tensors[id(array)]

    def start(self) -> Tensor:
        """(1, width): the state before a word's first symbol."""
        state = torch.cat([self.tensor(layer.start) for layer in self.weights.layers])[None]
        return self.feed(state, self.weights.start_rows)

    def feed(self, states: Tensor, rows: tuple[int, ...]) -> Tensor:
        """Let every state read the same input rows."""
        for row in rows:
            states = self.step(states, torch.full((len(states),), row, device=self.device))
        return states

    def step(self, states: Tensor, rows: Tensor) -> Tensor:
        """(n, width) and input rows (n,) give (n, width)."""
        layers, embedding = self.weights.layers, self.weights.embedding
        inputs = None if embedding is None else self.tensor(embedding)[rows]
        parts = []
        widths = [layer.width for layer in layers]
        for layer, state in zip(layers, torch.split(states, widths, dim=1), strict=True):
            weight, bias = self.tensor(layer.input_weight), self.tensor(layer.input_bias)
            fed = weight.T[rows] + bias if inputs is None else linear(inputs, weight, bias)
            parts.append(self._cell(layer, fed, state))
            inputs = parts[-1][:, : layer.size]
        return torch.cat(parts, dim=1)

    def read(self, states: Tensor) -> Tensor:
        values = self.feed(states, self.weights.end_rows)[:, self.weights.head_columns]
        for dense in self.weights.head:
            values = linear(values, self.tensor(dense.weight), self.tensor(dense.bias))
            values = ACTIVATIONS[dense.activation](values)
        return values

    @torch.no_grad()
    def scores(self, words: WordBatch) -> Floats:
        """(words, classes)"""
        rows = np.array(self.weights.symbol_rows)
        states = self.start().repeat(len(words), 1)
        for going, symbols in words.by_step():
            which = torch.as_tensor(going, device=self.device)
            inputs = torch.as_tensor(rows[symbols], device=self.device)
            states[which] = self.step(states[which], inputs)
        return self.read(states).cpu().numpy()

    def _cell(self, layer: Layer, fed: Tensor, state: Tensor) -> Tensor:
        hidden = state[:, : layer.size]
        back = linear(hidden, self.tensor(layer.hidden_weight), self.tensor(layer.hidden_bias))
        if layer.cell == "gru":
            split = 2 * layer.units
            reset, keep = torch.sigmoid(fed[:, :split] + back[:, :split]).chunk(2, dim=1)
            new = torch.tanh(fed[:, split:] + reset * back[:, split:])
            return new + keep * (hidden - new)
        if layer.cell == "lstm":
            enter, keep, new, show = (fed + back).chunk(4, dim=1)
            cell = keep.sigmoid() * state[:, layer.size :] + enter.sigmoid() * new.tanh()
            hidden = show.sigmoid() * cell.tanh()
            if layer.projection is not None:
                hidden = linear(hidden, self.tensor(layer.projection))
            return torch.cat([hidden, cell], dim=1)
        return ACTIVATIONS[layer.cell](fed + back)
