"""The differentiable stack, queue and deque of Grefenstette et al. 2015.

Lay the vectors end to end, each as long as it is strong. A pop cuts a length off one end, and a
read sums what lies within 1 of an end. The paper keeps the strengths and sums them at every step.
We keep the cumulative sums themselves, the edges between vectors, so a pop or a read is one clamp.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from rnn2fsa.errors import InputError
from rnn2fsa.networks.memory.growing import Growing


@dataclass(frozen=True)
class MemoryState:
    """What a memory holds, from the bottom to the top. Stepping it again leaves it as it is."""

    edges: Tensor  # (batch, 1, count + 1), rising
    vectors: Growing

    @property
    def strengths(self) -> Tensor:
        """(batch, count)"""
        return self.edges[:, 0].diff()

    @property
    def values(self) -> Tensor:
        """(batch, count, width)"""
        return self.vectors.rows

    def take(self, rows: Tensor) -> "MemoryState":
        """Those rows of the batch, as a beam search needs."""
        return MemoryState(self.edges[rows], Growing(self.values[rows]))

    def detach(self) -> "MemoryState":
        """Cut off from the past, for truncated backpropagation."""
        return MemoryState(self.edges.detach(), Growing(self.values.detach()))


class Memory(nn.Module):
    """It has no weights: a controller of yours gives the values, pushes and pops."""

    ends = 1

    def forward(
        self, value: Tensor, push: Tensor, pop: Tensor, state: MemoryState | None = None
    ) -> tuple[Tensor, MemoryState]:
        """Pop, push and read. `push` and `pop` are from 0 to 1, and no `state` is an empty memory.

        `value` and the read are (batch, width), and `push` and `pop` are (batch,). For a deque they
        are (batch, 2, width) and (batch, 2), with the top first.
        """
        ends = (2,) if self.ends == 2 else ()
        batch, width = (len(value), value.shape[-1]) if value.dim() else (0, 0)
        if value.shape != (batch, *ends, width) or not push.shape == pop.shape == (batch, *ends):
            shapes = ", ".join(str(tuple(each.shape)) for each in (value, push, pop))
            wanted = "(batch, 2, width) and (batch, 2)" if ends else "(batch, width) and (batch,)"
            raise InputError(f"The value, push and pop have the shapes {shapes}. Give {wanted}.")
        if state is not None and state.values.shape[::2] != (batch, width):
            raise InputError(
                f"The state has the batch and width {tuple(state.values.shape[::2])}, and the "
                f"value {batch, width}. Keep both the same from step to step."
            )
        push, pop = (each.reshape(batch, self.ends, 1) for each in (push, pop))
        read, state = self.step_unchecked(value.reshape(batch, self.ends, width), push, pop, state)
        return read.view(value.shape), state

    def step_unchecked(
        self, value: Tensor, push: Tensor, pop: Tensor, state: MemoryState | None
    ) -> tuple[Tensor, MemoryState]:
        """Unchecked, on (batch, ends, width) and (batch, ends, 1)."""
        if state is None:
            state = MemoryState(push.new_zeros(len(push), 1, 1), Growing(value[:, :0].detach()))
        edges, within_reach = self._moved(state.edges, push, pop)
        top, bottom = value.chunk(2, dim=1) if self.ends == 2 else (value, None)
        vectors = state.vectors.extended(bottom, top)
        return within_reach.diff().bmm(vectors.rows), MemoryState(edges, vectors)

    def _moved(self, edges: Tensor, push: Tensor, pop: Tensor) -> tuple[Tensor, Tensor]:
        """The new edges, and for each end that is read, those edges clamped to within 1 of it."""
        raise NotImplementedError


class NeuralStack(Memory):
    """Pops, pushes and reads at the top."""

    def _moved(self, edges: Tensor, push: Tensor, pop: Tensor) -> tuple[Tensor, Tensor]:
        # The top is at 0.
        edges = pad((edges + pop).clamp(max=0) - push, (0, 1))
        return edges, edges.clamp(min=-1)


class NeuralQueue(Memory):
    """Pushes at the top, and pops and reads at the bottom."""

    def _moved(self, edges: Tensor, push: Tensor, pop: Tensor) -> tuple[Tensor, Tensor]:
        # The bottom is at 0.
        edges = (edges - pop).relu()
        edges = torch.cat([edges, edges[..., -1:] + push], dim=2)
        return edges, edges.clamp(max=1)


class NeuralDeque(Memory):
    """Pops the top, pops the bottom, pushes at both ends and reads both."""

    ends = 2

    def _moved(self, edges: Tensor, push: Tensor, pop: Tensor) -> tuple[Tensor, Tensor]:
        # The top is at 0, but for the bottom's own pop and read.
        (push_top, push_bottom), (pop_top, pop_bottom) = push.chunk(2, 1), pop.chunk(2, 1)
        edges = (edges + pop_top).clamp(max=0)
        bottom = (edges[..., :1] + pop_bottom).clamp(max=0)
        edges = edges.clamp(min=bottom)
        edges = pad(torch.cat([bottom - push_bottom, edges], dim=2) - push_top, (0, 1))
        return edges, torch.cat([edges.clamp(min=-1), (edges - edges[..., :1]).clamp(max=1)], dim=1)


MEMORIES: dict[str, type[Memory]] = {
    "stack": NeuralStack,
    "queue": NeuralQueue,
    "deque": NeuralDeque,
}
