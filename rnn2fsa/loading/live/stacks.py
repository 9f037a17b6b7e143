"""A network whose file records its layers, so that nothing about them has to be guessed."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from rnn2fsa.arrays import Floats
from rnn2fsa.loading.inference.building import build_network
from rnn2fsa.loading.inference.decisions import decide
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.live.checking import CopyCheck
from rnn2fsa.loading.live.forwards import ForwardModel
from rnn2fsa.loading.live.stock_copies import checked_copy
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.recurrent.torch_cells import ACTIVATIONS
from rnn2fsa.networks.recurrent.weights import Activation, Dense, Layer


class NotStock(Exception):
    """Names what the compiled kernel cannot step."""


@dataclass(frozen=True, eq=False)
class Stack:
    """The layers met so far on the way from the input. Each method adds one."""

    table: Floats | None = None  # the vector of each input row; None for one-hot input
    layers: tuple[Layer, ...] = ()
    head: tuple[Dense, ...] = ()
    softmax: bool = False

    def dense(self, weight: Floats, bias: Floats) -> "Stack":
        if self.softmax:
            raise NotStock("a layer after the softmax")
        dense = Dense(np.array(weight, np.float32), np.array(bias, np.float32))
        return replace(self, head=(*self.head, dense))

    def shifted(self, bias: Floats) -> "Stack":
        if self._ends_in_linear and not self.head[-1].bias.any():
            return replace(self, head=self.head[:-1]).dense(self.head[-1].weight, bias)
        return self.dense(np.eye(len(bias)), bias)

    def activated(self, activation: Activation, width: int) -> "Stack":
        if activation == "linear":
            return self
        stack = self if self._ends_in_linear else self.dense(np.eye(width), np.zeros(width))
        *head, last = stack.head
        return replace(stack, head=(*head, replace(last, activation=activation)))

    def normalised(self) -> "Stack":
        if self.softmax:
            raise NotStock("a second softmax")
        return replace(self, softmax=True)

    def recurrent(self, layer: Layer) -> "Stack":
        """Dense layers before the first recurrent one become part of the table."""
        if self.softmax or (self.layers and self.head):
            raise NotStock("a layer between two recurrent ones")
        table = self.table
        for dense in self.head:
            columns = dense.weight.shape[1]
            table = np.eye(columns + 1, columns, dtype=np.float32) if table is None else table
            values = torch.tensor(table @ dense.weight.T + dense.bias)
            table = ACTIVATIONS[dense.activation](values).numpy()
        return Stack(table, (*self.layers, layer))

    @property
    def _ends_in_linear(self) -> bool:
        return bool(self.head) and self.head[-1].activation == "linear" and not self.softmax

    def checked(self, own: ForwardModel, feeding: Feeding, options: ModelOptions) -> Reading | str:
        """The stepped network with `own` as its reference, or how the two differ."""
        if not self.layers:
            return "it has no recurrent layer"
        size = self.layers[-1].size
        dense = self.head or Stack().dense(np.eye(size), np.zeros(size)).head
        head = [(replace(each, activation="linear"), str(each.activation)) for each in dense]
        gives_logits = self.softmax
        if own.width == 1 and head[-1][1] == "sigmoid":  # the threshold on its logit is more exact
            head[-1], gives_logits = (head[-1][0], "linear"), True
        probabilities = own.gives_probabilities and not gives_logits
        decision, _ = decide(own.width, probabilities, options, {}, own.feeding)
        if len(head[-1][0].bias) != own.width:
            return "its result is only a part of its last layer's"
        levels: list[tuple[Layer, ...]] = [(layer,) for layer in self.layers]
        model = build_network(feeding, decision, self.table, levels, "last", head, options.device)
        reading = Reading(model, [], decision, self._described(), feeding=own.feeding)
        return checked_copy(CopyCheck(own, brief=True), reading)

    def _described(self) -> dict[str, str]:
        cells = [
            f"{layer.cell.upper() if layer.gates > 1 else f'Elman ({layer.cell})'} of {layer.units}"
            for layer in self.layers
        ]
        sizes = [f"{len(d.bias)} {d.activation}".removesuffix(" linear") for d in self.head]
        return {"layers": ", ".join(cells), "head": " to ".join(["last state", *sizes])}
