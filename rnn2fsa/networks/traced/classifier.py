"""The linear recurrences that `train` makes. They are plain torch, and are traced as any module is.

Their gates see only the input. With `negative`, a step may also flip the state's sign, which parity
needs (Grazzi et al. 2025).
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu, softplus

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.recurrent.classifier import embedding
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.networks.traced.tracing import trace_step

NAME = "linear recurrence"
CELLS = ("mingru", "mingru-negative", "ssm", "ssm-negative")
MAX_UNITS = 1024  # in all layers together

_STATES_A_UNIT = 4


@dataclass(frozen=True, kw_only=True)
class LinearShape:
    cell: str
    size: int
    layers: int

    def __post_init__(self) -> None:
        if self.cell not in CELLS:
            raise InputError(f"There is no cell {self.cell!r}. Use {', '.join(CELLS)}.")
        if min(self.size, self.layers) < 1 or self.size * self.layers > MAX_UNITS:
            raise InputError(
                f"The network has {self.layers} layers of {self.size} units. With the cell "
                f"{self.cell}, use 1 to {MAX_UNITS:,} units in all."
            )


class MinGRU(nn.Module):
    """Feng et al. 2024, with a hidden layer to read the state."""

    def __init__(self, size: int, negative: bool) -> None:
        super().__init__()
        self.negative, self.gate, self.new = negative, nn.Linear(size, size), nn.Linear(size, size)
        self.out = nn.Sequential(nn.Linear(size, size), nn.ReLU(), nn.Linear(size, size))

    def forward(self, inputs: Tensor) -> Tensor:
        share = self.gate(inputs).sigmoid()
        kept = 1 - 2 * share if self.negative else 1 - share
        outputs: Tensor = self.out(_scan(kept, share * self.new(inputs)))
        return outputs


class SelectiveStateSpace(nn.Module):
    """The layer of Gu and Dao 2023, without its convolution."""

    def __init__(self, size: int, negative: bool) -> None:
        super().__init__()
        self.negative, self.sizes = negative, [size] * 3 + [_STATES_A_UNIT] * 2
        self.parts, self.out = nn.Linear(size, sum(self.sizes)), nn.Linear(size, size)
        self.log_rates = nn.Parameter(torch.empty(size, _STATES_A_UNIT).uniform_(-1, 1))

    def forward(self, inputs: Tensor) -> Tensor:
        values, gate, interval, write, read = self.parts(inputs).split(self.sizes, dim=2)
        interval = softplus(interval)
        kept = torch.exp(-interval[..., None] * self.log_rates.exp())
        entering = (interval * values)[..., None] * write[:, :, None]
        states = _scan(2 * kept - 1 if self.negative else kept, entering)
        outputs: Tensor = self.out((states * read[:, :, None]).sum(dim=3) * silu(gate))
        return outputs


def _scan(kept: Tensor, entering: Tensor) -> Tensor:
    """Each state is `kept * state + entering`, along the second axis and from zeros."""
    states = [torch.zeros_like(kept[:, 0])]
    for factor, term in zip(kept.unbind(1), entering.unbind(1), strict=True):
        states.append(factor * states[-1] + term)
    return torch.stack(states[1:], dim=1)


class LinearClassifier(nn.Module):
    """Each layer adds to what went into it. The head's bias answers for the empty word."""

    def __init__(self, shape: LinearShape, symbols: int, classes: int) -> None:
        super().__init__()
        self.shape, self.embedding = shape, embedding(symbols, shape.size)
        layer = MinGRU if shape.cell.startswith("mingru") else SelectiveStateSpace
        negative = shape.cell.endswith("negative")
        self.layers = nn.ModuleList(layer(shape.size, negative) for _ in range(shape.layers))
        self.fc = nn.Linear(shape.size, classes)

    def forward(self, symbols: Tensor) -> Tensor:
        """(words, length) gives (words, length + 1, classes): the scores of every prefix."""
        values = self.embedding(symbols)
        for layer in self.layers if symbols.shape[1] else ():
            values = values + layer(values)
        scores: Tensor = self.fc(nn.functional.pad(values, (0, 0, 1, 0)))
        return scores


def build(settings: dict[str, Any], symbols: int, outputs: int) -> LinearClassifier:
    return LinearClassifier(LinearShape(**settings), symbols, outputs)


def as_model(
    module: LinearClassifier, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
) -> TracedNetwork:
    """A graph is stepped on the CPU, whatever the device."""
    module, rows = module.cpu(), np.arange(len(alphabet))
    graph = trace_step(module, lambda word: module(word)[0, -1], rows, takes_empty=True)
    return TracedNetwork(graph, alphabet, outputs, tuple(rows.tolist()))
