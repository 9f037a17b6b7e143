"""A classifier with a stack, queue or deque. Its state grows, so it is a black box."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.networks.batching import padded
from rnn2fsa.networks.memory.controllers import ControllerShape, MemoryLSTM
from rnn2fsa.networks.memory.unrolling import unrolled
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent.classifier import embedding

_FLOATS_AT_ONCE = 1 << 18


class MemoryClassifier(nn.Module):
    """The head sees the newest read too, since a word's last pop may be what empties the stack."""

    def __init__(self, shape: ControllerShape, symbols: int, classes: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = embedding(symbols, shape.embedding)
        self.controller = MemoryLSTM(shape)
        self.fc = nn.Linear(shape.size + self.controller.read_size, classes)

    def forward(self, symbols: Tensor) -> Tensor:
        """(words, length) gives (words, length + 1, classes): the scores of every prefix."""
        seen = self.controller.initial_state(len(symbols)).seen[None]
        if symbols.shape[1]:
            seen = torch.cat([seen, unrolled(self.controller, self.embedding(symbols.T))])
        scores: Tensor = self.fc(seen).transpose(0, 1)
        return scores


class MemoryNetwork(Model):
    def __init__(
        self, module: MemoryClassifier, alphabet: Alphabet, classes: tuple[Output, ...]
    ) -> None:
        self._module, self.alphabet, self.classes = module, alphabet, classes

    @torch.no_grad()
    def scores(self, words: WordBatch) -> Floats:
        """Words of like length run together, the longest first."""
        scores = np.empty((len(words), len(self.classes)), np.float32)
        waiting = np.argsort(-words.lengths, kind="stable")
        while len(waiting):
            floats = (int(words.lengths[waiting[0]]) + 1) * self._module.fc.in_features
            which, waiting = np.split(waiting, [max(_FLOATS_AT_ONCE // floats, 1)])
            part = words.take(which)
            symbols = torch.as_tensor(padded(part), device=self._module.fc.weight.device)
            scores[which] = self._module(symbols).cpu().numpy()[np.arange(len(part)), part.lengths]
        return scores


def build(settings: dict[str, Any], symbols: int, outputs: int) -> MemoryClassifier:
    return MemoryClassifier(ControllerShape(**settings), symbols, outputs)


def as_model(
    module: MemoryClassifier, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
) -> MemoryNetwork:
    return MemoryNetwork(module.to(device), alphabet, outputs)
