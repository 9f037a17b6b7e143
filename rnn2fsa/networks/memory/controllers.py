"""An LSTM that drives a memory, and a deep LSTM with the same interface to compare it with."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from rnn2fsa.errors import InputError
from rnn2fsa.networks.memory.memories import MEMORIES, MemoryState
from rnn2fsa.networks.recurrent.classifier import MAX_UNITS

MODELS = ("lstm", *MEMORIES)
MAX_LAYERS = 8

_POP_BIAS = -1.0
# At the top and at the bottom. With few pushes at the bottom, a deque grows into a queue.
_PUSH_BIASES = (1.0, -3.0)
_FORGETFUL_BIAS = -2.0  # of the forget gates


@dataclass(frozen=True, kw_only=True)
class ControllerShape:
    model: str
    embedding: int
    size: int
    width: int  # of the memory's vectors
    layers: int = 1  # of `lstm`

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise InputError(f"There is no model {self.model!r}. Use {', '.join(MODELS)}.")
        for name in ("embedding", "size", "width", "layers"):
            value, most = getattr(self, name), MAX_LAYERS if name == "layers" else MAX_UNITS
            if not isinstance(value, int) or not 1 <= value <= most:
                raise InputError(f"The network's {name} is {value!r}. Use 1 to {most:,}.")


@dataclass(frozen=True)
class State:
    seen: Tensor  # (batch, ...): the hidden vectors, and after them the last read
    cell: Tensor  # (batch, ...)
    memory: MemoryState | None = None

    def take(self, rows: Tensor) -> "State":
        return State(self.seen[rows], self.cell[rows], self.memory and self.memory.take(rows))


class MemoryLSTM(nn.Module):
    # In training, the deviation of noise before the sigmoids of push and pop. It drives them to 0
    # or 1, and only whole pushes and pops stay in step over words longer than those trained on.
    noise = 0.0

    def __init__(self, shape: ControllerShape) -> None:
        super().__init__()
        size, width = shape.size, shape.width
        self.memory = MEMORIES[shape.model]()
        self.size, self.ends = size, self.memory.ends
        self.read_size = self.ends * width
        self.start = nn.Parameter(torch.zeros(2, 1, size))
        self.feed = nn.Linear(shape.embedding, 4 * size)
        self.back = nn.Linear(size + self.read_size, 4 * size, bias=False)
        self.act = nn.Linear(size, self.ends * (2 + width))  # at each end: push, pop, value
        for biases, push in zip(
            self.act.bias.view(self.ends, -1).detach(), _PUSH_BIASES, strict=False
        ):
            biases[0], biases[1] = push, _POP_BIAS

    def start_as_stacks(self) -> None:
        """With equal pushes at both ends, a deque grows into two stacks instead."""
        self.act.bias.view(self.ends, -1).detach()[:, 0] = _PUSH_BIASES[0]

    def start_forgetful(self) -> None:
        """The cells hold little, so the memory pays off before they learn to do without it."""
        self.feed.bias.detach()[self.size : 2 * self.size] += _FORGETFUL_BIAS

    def start_shallow(self) -> None:
        """Pushes as weak as the pops leave a stack's older vectors in reach. A queue runs dry."""
        self.act.bias.view(self.ends, -1).detach()[:, 0] = _POP_BIAS

    def initial_state(self, batch: int) -> State:
        seen = nn.functional.pad(self.start[0], (0, self.read_size))
        return State(seen.expand(batch, -1), self.start[1].expand(batch, -1))

    def forward(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """(steps, batch, inputs) gives (steps, batch, size + read_size), as in `State.seen`."""
        seen, cell, memory = state.seen, state.cell, state.memory
        back, act, outputs = self.back.weight.T, self.act.weight.T, []
        for fed in self.feed(inputs):
            gates, new = torch.addmm(fed, seen, back).tensor_split([3 * self.size], dim=1)
            enter, keep, show = gates.sigmoid().chunk(3, dim=1)
            cell = torch.addcmul(keep * cell, enter, new.tanh())
            hidden = show * cell.tanh()
            value, push, pop = self.actions(torch.addmm(self.act.bias, hidden, act))
            read, memory = self.memory.step_unchecked(value, push, pop, memory)
            seen = torch.cat([hidden, read.flatten(1)], dim=1)
            outputs.append(seen)
        return torch.stack(outputs), State(seen, cell, memory)

    def actions(self, acted: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From the output of `act`: the value (batch, ends, width), the push and the pop."""
        ends = acted.view(len(acted), self.ends, -1)
        moves, value = ends.split_with_sizes([2, ends.shape[2] - 2], dim=2)
        if self.training and self.noise:
            moves = moves.add(torch.randn_like(moves), alpha=self.noise)
        push, pop = moves.sigmoid().chunk(2, dim=2)
        return value.tanh(), push, pop


class DeepLSTM(nn.Module):
    def __init__(self, shape: ControllerShape) -> None:
        super().__init__()
        self.start = nn.Parameter(torch.zeros(2, shape.layers, shape.size))
        self.lstm = nn.LSTM(shape.embedding, shape.size, shape.layers)

    def initial_state(self, batch: int) -> State:
        return State(self.start[0].expand(batch, -1, -1), self.start[1].expand(batch, -1, -1))

    def forward(self, inputs: Tensor, state: State) -> tuple[Tensor, State]:
        """(steps, batch, inputs) gives the top layer's (steps, batch, size)."""
        before = tuple(each.transpose(0, 1).contiguous() for each in (state.seen, state.cell))
        outputs, (hidden, cell) = self.lstm(inputs, before)
        return outputs, State(hidden.transpose(0, 1), cell.transpose(0, 1))
