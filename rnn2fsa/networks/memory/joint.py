"""The network that transduces. It reads start, source, separator and target as one sequence."""

import torch
from torch import Tensor, nn

from rnn2fsa.networks.memory.controllers import ControllerShape, DeepLSTM, MemoryLSTM, State
from rnn2fsa.networks.memory.unrolling import unrolled
from rnn2fsa.networks.recurrent.classifier import embedding


class JointNetwork(nn.Module):
    """Each table has a row after its symbols: the start, the separator, and in `fc` the end."""

    def __init__(self, shape: ControllerShape, sources: int, targets: int) -> None:
        super().__init__()
        self.shape, self.start, self.separator, self.end = shape, sources, targets, targets
        self.source = embedding(sources + 1, shape.embedding)
        self.target = embedding(targets + 1, shape.embedding)
        self.controller = DeepLSTM(shape) if shape.model == "lstm" else MemoryLSTM(shape)
        self.output = nn.Linear(shape.size, shape.size)
        self.fc = nn.Linear(shape.size, targets + 1)

    def set_sides_apart(self) -> None:
        """Before training, shift each side's embeddings by one random vector.

        A controller can then tell reading from writing at once, and so when to push and to pop.
        """
        for table in (self.source, self.target):
            table.weight.detach().add_(torch.randn(table.embedding_dim))

    def forward(self, sources: Tensor, targets: Tensor) -> Tensor:
        """(words, m) and (words, n) give (words, n + 1, outputs): the target, then the end."""
        outputs = unrolled(self.controller, self.embedded(sources, targets))
        return self._scores(outputs[sources.shape[1] + 1 :]).transpose(0, 1)

    def embedded(self, sources: Tensor, targets: Tensor) -> Tensor:
        """The joint sequence: (m + n + 2, words, embedding)."""
        sources = nn.functional.pad(sources, (1, 0), value=self.start)
        targets = nn.functional.pad(targets, (1, 0), value=self.separator)
        return torch.cat([self.source(sources.T), self.target(targets.T)])

    def begin(self, sources: Tensor) -> tuple[Tensor, State]:
        """Read up to the separator, and score the first target symbol."""
        state = self.controller.initial_state(len(sources))
        outputs, state = self.controller(self.embedded(sources, sources[:, :0]), state)
        return self._scores(outputs[-1]), state

    def go_on(self, written: Tensor, state: State) -> tuple[Tensor, State]:
        """Read one target symbol for each word, and score the next."""
        outputs, state = self.controller(self.target(written)[None], state)
        return self._scores(outputs[0]), state

    def _scores(self, outputs: Tensor) -> Tensor:
        scores: Tensor = self.fc(self.output(outputs[..., : self.shape.size]).tanh())
        return scores
