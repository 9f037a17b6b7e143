"""The network that `train` makes: an embedding, a recurrent stack and a linear head."""

from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Cell, Dense, Layer, Weights

MAX_UNITS = 4096
MAX_LAYERS = 16

_STACKS = {
    "gru": nn.GRU,
    "lstm": nn.LSTM,
    "tanh": partial(nn.RNN, nonlinearity="tanh"),
    "relu": partial(nn.RNN, nonlinearity="relu"),
}


@dataclass(frozen=True, kw_only=True)
class Shape:
    cell: str  # "tanh" and "relu" are Elman cells
    size: int
    layers: int
    embedding: int

    def __post_init__(self) -> None:
        if self.cell not in list(_STACKS):
            raise InputError(f"There is no cell {self.cell!r}. Use {', '.join(_STACKS)}.")
        for name, most in (("size", MAX_UNITS), ("layers", MAX_LAYERS), ("embedding", MAX_UNITS)):
            value = getattr(self, name)
            if not isinstance(value, int) or not 1 <= value <= most:
                raise InputError(f"The network's {name} is {value!r}. Use 1 to {most:,}.")


def embedding(rows: int, size: int) -> nn.Embedding:
    """Uniform, of variance 1: on the meta device a normal draw costs seconds of imports."""
    return nn.Embedding(rows, size, _weight=torch.empty(rows, size).uniform_(-(3**0.5), 3**0.5))


class Classifier(nn.Module):
    """It starts from zeros, so the head's bias answers for the empty word."""

    def __init__(self, shape: Shape, symbols: int, classes: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = embedding(symbols, shape.embedding)
        stack = cast(type[nn.GRU], _STACKS[shape.cell])
        self.rnn = stack(shape.embedding, shape.size, shape.layers, batch_first=True)
        self.fc = nn.Linear(shape.size, classes)

    def forward(self, symbols: Tensor) -> Tensor:
        """(words, length) gives (words, length + 1, classes): the scores of every prefix."""
        outputs = self.fc.weight.new_zeros(len(symbols), 1, self.shape.size)
        if symbols.shape[1]:
            outputs = torch.cat([outputs, self.rnn(self.embedding(symbols))[0]], dim=1)
        scores: Tensor = self.fc(outputs)
        return scores

    def weights(self) -> Weights:
        arrays: dict[str, Floats] = {
            name: tensor.cpu().numpy().copy() for name, tensor in self.state_dict().items()
        }
        width = self.shape.size * (2 if self.shape.cell == "lstm" else 1)
        layers = tuple(
            Layer(
                cell=cast(Cell, self.shape.cell),
                input_weight=arrays[f"rnn.weight_ih_l{layer}"],
                hidden_weight=arrays[f"rnn.weight_hh_l{layer}"],
                input_bias=arrays[f"rnn.bias_ih_l{layer}"],
                hidden_bias=arrays[f"rnn.bias_hh_l{layer}"],
                start=np.zeros(width, np.float32),
            )
            for layer in range(self.shape.layers)
        )
        return Weights(
            embedding=arrays["embedding.weight"],
            symbol_rows=tuple(range(self.embedding.num_embeddings)),
            layers=layers,
            head=(Dense(arrays["fc.weight"], arrays["fc.bias"]),),
        )


def build(settings: dict[str, Any], symbols: int, outputs: int) -> Classifier:
    return Classifier(Shape(**settings), symbols, outputs)


def as_model(
    module: Classifier, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
) -> RecurrentNetwork:
    return RecurrentNetwork(module.weights(), alphabet, outputs, device=device)
