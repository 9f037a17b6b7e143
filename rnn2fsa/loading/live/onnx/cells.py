"""ONNX's RNN, GRU and LSTM operators as layers, where the kernel computes just the same."""

from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.loading.live.stacks import NotStock
from rnn2fsa.networks.recurrent.weights import Cell, Layer

# Where each of torch's gates stands among ONNX's.
GATES = {"RNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 2, 3, 1]}

_CELLS: dict[tuple[str, ...], Cell] = {
    ("RNN", "tanh"): "tanh",
    ("RNN", "relu"): "relu",
    ("RNN", "sigmoid"): "sigmoid",
    ("GRU", "sigmoid", "tanh"): "gru",
    ("LSTM", "sigmoid", "tanh", "tanh"): "lstm",
}
_USUAL_ACTIVATIONS = {
    "RNN": ["tanh"],
    "GRU": ["sigmoid", "tanh"],
    "LSTM": ["sigmoid", "tanh", "tanh"],
}
# None of the activations above has a parameter, and the caller follows the layout.
_HARMLESS = {"activation_alpha", "activation_beta", "hidden_size", "layout"}
_NEEDED = {"direction": b"forward", "input_forget": 0, "linear_before_reset": 1}


def layer_of(operator: str, attributes: dict[str, Any], inputs: list[Any], length: int) -> Layer:
    """`inputs` are those after the first, with None for any that is left out."""
    attributes = {"linear_before_reset": 0} | attributes if operator == "GRU" else dict(attributes)
    given = [name.decode().lower() for name in attributes.pop("activations", [])]
    activations = given or _USUAL_ACTIVATIONS[operator]
    if (operator, *activations) not in _CELLS:
        raise NotStock(f"the activations {', '.join(activations)}")
    for name, value in attributes.items():
        if name not in _HARMLESS and value != _NEEDED.get(name):
            raise NotStock(f"{name}={value.decode() if isinstance(value, bytes) else value}")

    of_input, of_state = inputs[:2]
    biases, lengths, hidden, cell, peepholes = [*inputs[2:], *[None] * 5][:5]
    if lengths is not None and (lengths != length).any():
        raise NotStock("sequence_lens other than the word's length")
    if peepholes is not None and peepholes.any():
        raise NotStock("peepholes")
    if of_state.dtype.itemsize < 4:
        raise NotStock("half precision")
    rows, units = of_state.shape[1:]
    biases = np.zeros((2, rows)) if biases is None else biases.reshape(2, rows)
    starts = [_start(state, units) for state in (hidden, cell)[: 1 + (operator == "LSTM")]]

    def in_torch_order(array: Floats) -> Floats:
        pieces = np.split(array, len(GATES[operator]))
        return np.concatenate([pieces[gate] for gate in GATES[operator]], dtype=np.float32)

    return Layer(
        cell=_CELLS[operator, *activations],
        input_weight=in_torch_order(of_input[0]),
        hidden_weight=in_torch_order(of_state[0]),
        input_bias=in_torch_order(biases[0]),
        hidden_bias=in_torch_order(biases[1]),
        start=np.concatenate(starts, dtype=np.float32),
    )


def _start(state: Floats | None, units: int) -> Floats:
    by_word = np.zeros((1, units)) if state is None else state.reshape(-1, units)
    if (by_word != by_word[0]).any():
        raise NotStock("a start state for each word of a batch")
    return np.asarray(by_word[0])
