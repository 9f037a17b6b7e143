"""A recurrent network as plain arrays, whatever file or module it came from.

Matrices and gate orders are torch's. All arrays are float32.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rnn2fsa.arrays import Floats

Activation = Literal["linear", "tanh", "relu", "sigmoid"]
Cell = Activation | Literal["gru", "lstm"]  # an activation names an Elman cell


@dataclass(frozen=True, eq=False, kw_only=True)
class Layer:
    cell: Cell
    input_weight: Floats  # (gates × units, inputs)
    hidden_weight: Floats  # (gates × units, size)
    input_bias: Floats  # (gates × units,)
    hidden_bias: Floats  # (gates × units,)
    start: Floats  # (width,): the output h, and for an LSTM then the cell c
    projection: Floats | None = None  # (size, units), for an LSTM

    @property
    def gates(self) -> int:
        return {"gru": 3, "lstm": 4}.get(self.cell, 1)

    @property
    def units(self) -> int:
        return len(self.hidden_weight) // self.gates

    @property
    def size(self) -> int:
        """The width of the output h."""
        return int(self.hidden_weight.shape[1])

    @property
    def width(self) -> int:
        """The width of the layer's whole state."""
        return self.size + (self.units if self.cell == "lstm" else 0)


@dataclass(frozen=True, eq=False)
class Dense:
    weight: Floats  # (outputs, inputs)
    bias: Floats
    activation: Activation = "linear"


@dataclass(frozen=True, eq=False, kw_only=True)
class DecisionLayer(Dense):
    """Not the user's, but ours: it turns their outputs into scores for reject and accept."""

    accept: int  # the accepting class
    threshold: float | None = None  # None where the greater output wins
    on_probabilities: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Weights:
    """A state is the layers' states side by side, lowest first.

    The head gives one score a class, and the first greatest score wins. A single logit, a
    threshold or another accepting class is folded into the head.
    """

    embedding: Floats | None  # (rows, inputs); None for one-hot input
    symbol_rows: tuple[int, ...]  # the input row of each symbol of the alphabet
    layers: tuple[Layer, ...]
    head: tuple[Dense, ...]
    start_rows: tuple[int, ...] = ()  # read before every word
    end_rows: tuple[int, ...] = ()  # read after every word
    head_reads_state: bool = False  # the whole state, rather than the top layer's output

    @property
    def width(self) -> int:
        return sum(layer.width for layer in self.layers)

    @property
    def start(self) -> Floats:
        """The state before `start_rows` are read."""
        return np.concatenate([layer.start for layer in self.layers])

    @property
    def decision(self) -> DecisionLayer | None:
        return self.head[-1] if isinstance(self.head[-1], DecisionLayer) else None

    def deciding_by(self, decision: DecisionLayer | None) -> "Weights":
        """The user's own head, followed by this decision in place of any earlier one."""
        own = self.head[:-1] if self.decision else self.head
        return replace(self, head=(*own, decision) if decision else own)

    @property
    def head_columns(self) -> slice:
        """The part of the state that the head reads."""
        top = self.width - self.layers[-1].width
        return (
            slice(0, self.width)
            if self.head_reads_state
            else slice(top, top + self.layers[-1].size)
        )
