"""A controller's outputs over whole sequences, by the compiled loops where those apply."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.functional import pad

from rnn2fsa.arrays import Floats
from rnn2fsa.networks.memory.controllers import DeepLSTM, MemoryLSTM
from rnn2fsa.networks.memory.kernel import Sizes, backwards, fields, forwards
from rnn2fsa.networks.memory.memories import NeuralQueue
from rnn2fsa.networks.recurrent.kernel import PANEL, ROWS
from rnn2fsa.simd import LANES


def unrolled(controller: MemoryLSTM | DeepLSTM, inputs: Tensor) -> Tensor:
    """The outputs of `controller(inputs, initial state)`, and their gradients."""
    if isinstance(controller, DeepLSTM) or not inputs.is_cpu or inputs.dtype != torch.float32:
        outputs: Tensor = controller(inputs, controller.initial_state(inputs.shape[1]))[0]
        return outputs
    steps, words, features = inputs.shape
    size, ends = controller.size, controller.ends
    width = controller.read_size // ends
    is_queue = isinstance(controller.memory, NeuralQueue)
    sizes = (_whole(features), _whole(size), _whole(width), ends, int(is_queue))
    noise = torch.zeros(steps, words + -words % ROWS, LANES)
    if controller.training and controller.noise:
        noise[..., : 2 * ends] = controller.noise * torch.randn(*noise.shape[:2], 2 * ends)
    seen: Tensor = _Unroll.apply(  # type: ignore[no-untyped-call]
        sizes,
        noise,
        _widened(inputs, 2),
        _widened(controller.start, 2),
        _gate_matrix(controller),
        _action_matrix(controller),
    )
    if sizes[1:3] == (size, width):
        return seen
    reads = torch.unflatten(seen[..., sizes[1] :], 2, (ends, -1))[..., :width]
    return torch.cat([seen[..., :size], reads.flatten(2)], dim=2)


def _whole(count: int) -> int:
    return count + -count % PANEL


def _widened(tensor: Tensor, dim: int, parts: int = 1) -> Tensor:
    """Zeros fill each part up to whole panels. A unit whose weights are zero stays at zero."""
    if not (missing := -(tensor.shape[dim] // parts) % PANEL):
        return tensor
    padding = (0, 0) * (tensor.dim() - 1 - dim) + (0, missing)
    return pad(torch.unflatten(tensor, dim, (parts, -1)), padding).flatten(dim, dim + 1)


def _gate_matrix(controller: MemoryLSTM) -> Tensor:
    """A row for each gate of each unit: the bias, then the weights of input, hidden and read."""
    hidden, read = controller.back.weight.tensor_split([controller.size], dim=1)
    parts = [_widened(controller.feed.weight, 1), _widened(hidden, 1)]
    columns = [controller.feed.bias[:, None], *parts, _widened(read, 1, controller.ends)]
    return _widened(torch.cat(columns, dim=1), 0, 4)


def _action_matrix(controller: MemoryLSTM) -> Tensor:
    """The rows of the values, and then of each end's push and pop."""
    rows = torch.cat([controller.act.bias[:, None], _widened(controller.act.weight, 1)], dim=1)
    moves, values = rows.view(controller.ends, -1, rows.shape[1]).tensor_split([2], dim=1)
    return torch.cat([_widened(values, 1).flatten(0, 1), _widened(moves.flatten(0, 1), 0)])


def _packed(matrix: Tensor) -> Floats:
    """As `kernel.multiply` reads it."""
    return matrix.detach().reshape(-1, PANEL, matrix.shape[1]).mT.contiguous().view(-1).numpy()


def _transposed(matrix: Tensor) -> Floats:
    """Packed to carry gradients back, with a bias of zero."""
    return _packed(pad(matrix[:, 1:].T, (1, 0)))


def _matrix_gradient(slopes: Tensor, inputs: Tensor) -> Tensor:
    slopes = slopes.flatten(0, 1)
    return torch.cat([slopes.sum(dim=0)[:, None], slopes.T @ inputs.flatten(0, 1)], dim=1)


class _Unroll(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        sizes: Sizes,
        noise: Tensor,
        inputs: Tensor,
        start: Tensor,
        to_gates: Tensor,
        to_actions: Tensor,
    ) -> Tensor:
        hidden, read, cell, gates, _, _, stop = fields(sizes)
        (steps, words, _), rows = inputs.shape, noise.shape[1]
        tape = torch.zeros(steps + 1, rows, stop)
        tape[:-1, :words, :hidden] = inputs
        tape[0, :, hidden:read], tape[0, :, cell:gates] = start
        # A pop notes its beginning and one vector that it cuts, and a vector is used up once.
        notes = (rows, 1 + 3 * sizes[3] * steps)
        memory: tuple[Any, Any, Any] = (
            np.zeros((rows, 2 * steps), np.float32),
            np.zeros(notes, np.int64),
            np.zeros(notes, np.float32),
        )
        matrices = _packed(to_gates), _packed(to_actions)
        forwards(sizes, *matrices, tape.numpy(), noise.numpy(), *memory)
        context.save_for_backward(to_gates, to_actions)
        context.kept = sizes, tape, memory
        return tape[1:, :words, hidden:cell].clone()

    @staticmethod
    @once_differentiable
    def backward(context: Any, given: Tensor) -> Any:
        sizes, tape, memory = context.kept
        hidden, read, cell, gates, values, _, _ = fields(sizes)
        words, slopes = given.shape[1], torch.zeros_like(tape)
        given = pad(given, (0, 0, 0, tape.shape[1] - words)).contiguous()
        to_gates, to_actions = context.saved_tensors
        matrices = _transposed(to_gates), _transposed(to_actions[: sizes[3] * (sizes[2] + 2)])
        held, changed, old = (each.copy() for each in memory)
        backwards(sizes, *matrices, tape.numpy(), given.numpy(), held, changed, old, slopes.numpy())
        return (
            None,
            None,
            slopes[:-1, :words, :hidden],
            torch.stack([slopes[0, :, hidden:read], slopes[0, :, cell:gates]]).sum(1, keepdim=True),
            _matrix_gradient(slopes[:-1, :, gates:values], tape[:-1, :, :cell]),
            _matrix_gradient(slopes[1:, :, values:], tape[1:, :, hidden:read]),
        )
