"""What a controller does with its memory at each step."""

from typing import NamedTuple

import torch
from torch import Tensor

from rnn2fsa.arrays import Floats
from rnn2fsa.networks.memory.controllers import MemoryLSTM
from rnn2fsa.networks.memory.joint import JointNetwork


class ControllerMoves(NamedTuple):
    """The steps are the start, the source, the separator and the target. The top end is first."""

    values: Floats  # (steps, words, ends, width)
    pushes: Floats  # (steps, words, ends)
    pops: Floats


@torch.no_grad()
def moves_along(network: JointNetwork, sources: Tensor, targets: Tensor) -> ControllerMoves:
    """On sources (words, m), with the targets (words, n) fed in."""
    controller, inputs = network.controller, network.embedded(sources, targets)
    assert isinstance(controller, MemoryLSTM)
    seen, _ = controller(inputs, controller.initial_state(len(sources)))
    actions = controller.actions(controller.act(seen[..., : controller.size].flatten(0, 1)))
    values, pushes, pops = (
        torch.unflatten(each, 0, inputs.shape[:2]).cpu().numpy() for each in actions
    )
    return ControllerMoves(values, pushes[..., 0], pops[..., 0])
