"""A network whose weights are open to autograd: a stack of stock cells, or a traced graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import torch
from torch import nn

from rnn2fsa.arrays import Floats
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.torch_cells import TorchCells
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights
from rnn2fsa.networks.traced.network import TracedNetwork
from rnn2fsa.verification.repair.boxes import BoxGraph, BoxStack, BoxStepper

Part = TypeVar("Part", Weights, Layer, Dense)


class TunableStack(nn.Module, TorchCells):
    """`free` are the arrays of the weights that may change, in groups that stay equal."""

    def __init__(self, network: RecurrentNetwork, free: Sequence[Sequence[Floats]]) -> None:
        nn.Module.__init__(self)
        TorchCells.__init__(self, network.weights, network.device)
        self.network, self.symbol_rows = network, network.symbol_rows
        self.tuned = nn.ParameterList(nn.Parameter(self.tensor(group[0])) for group in free)
        for group, parameter in zip(free, self.tuned, strict=True):
            self._tensors.update(dict.fromkeys(map(id, group), parameter))

    def on_boxes(self) -> BoxStepper:
        """For one step of training."""
        return BoxStack(self)

    def tuned_network(self) -> RecurrentNetwork:
        layers, head = map(self._now, self.weights.layers), map(self._now, self.weights.head)
        weights = replace(self._now(self.weights), layers=tuple(layers), head=tuple(head))
        return RecurrentNetwork(
            weights, self.network.alphabet, self.network.classes, device=self.device
        )

    def _now(self, part: Part) -> Part:
        arrays: dict[str, Any] = {
            name: self.tensor(value).detach().cpu().numpy().copy()
            for name, value in vars(part).items()
            if isinstance(value, np.ndarray)
        }
        return replace(part, **arrays)


class TunableGraph(nn.Module):
    """The parameters of the user's module may change, and the numbers in its code may not."""

    device = "cpu"

    def __init__(self, network: TracedNetwork) -> None:
        super().__init__()
        self.network, self.symbol_rows = network, network.symbol_rows
        free, fixed = np.split(network.graph.weights, [network.graph.parameter_count])
        self.tuned, self._fixed = nn.Parameter(torch.tensor(free)), torch.tensor(fixed)

    def on_boxes(self) -> BoxStepper:
        """For one step of training."""
        cells = self.network.in_torch(torch.cat([self.tuned, self._fixed]))
        return BoxGraph(cells, self.network.end_rows)

    def tuned_network(self) -> TracedNetwork:
        """The user's module still has the old weights, so it is no reference for this one."""
        graph = self.network.own_graph
        weights = torch.cat([self.tuned.detach(), self._fixed]).numpy()[: len(graph.weights)]
        return replace(self.network, own_graph=replace(graph, weights=weights), reference=None)


Tunable = TunableStack | TunableGraph
