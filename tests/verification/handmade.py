"""Small networks whose behaviour is known by construction."""

import numpy as np
import torch

from rnn2fsa.automata.machines import DFA
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights

EVERYTHING = DFA("01", [[0, 0]], [True])
EVEN_ONES = DFA("01", [[0, 1], [1, 0]], [True, False])
NO_ZERO = DFA("01", [[1, 0], [1, 1]], [True, False])


def floats(values):
    return np.array(values, np.float32)


def one_layer(
    cell, inputs, hidden, bias, head, head_bias, start=None, alphabet="01", classes=(False, True)
):
    width = len(hidden[0]) * (2 if cell == "lstm" else 1)
    layer = Layer(
        cell=cell,
        input_weight=floats(inputs),
        hidden_weight=floats(hidden),
        input_bias=floats(bias),
        hidden_bias=floats(np.zeros(len(bias))),
        start=floats(np.zeros(width) if start is None else start),
    )
    weights = Weights(
        embedding=None,
        symbol_rows=tuple(range(len(alphabet))),
        layers=(layer,),
        head=(Dense(floats(head), floats(head_bias)),),
    )
    return RecurrentNetwork(weights, alphabet, classes)


def copy_of(machine, cell="tanh", classes=(False, True)):
    """One unit for each transition, which is on just after it, and one for the start."""
    symbols = len(machine.alphabet)
    arrivals = np.append(machine.transitions.ravel(), machine.initial)
    count = len(arrivals)
    on = 0.76 if cell == "lstm" else 1  # tanh(1)
    follows = np.append(np.arange(count - 1) // symbols, -1)[:, None] == arrivals
    reads = np.append(np.arange(count - 1) % symbols, -1)[:, None] == np.arange(symbols)
    shown = np.array([[machine.outputs[state] == name for state in arrivals] for name in classes])
    inputs, hidden, bias = 16 * reads, 8 * follows / on, 8 * follows.sum(axis=1) - 24
    gates = {"tanh": [None], "gru": [9, -9, None], "lstm": [9, -9, None, 9]}[cell]
    start = np.where(np.arange(count) == count - 1, on, -on)
    return one_layer(
        cell,
        np.concatenate([inputs * (gate is None) for gate in gates]),
        np.concatenate([hidden * (gate is None) for gate in gates]),
        np.concatenate([bias if gate is None else np.full(count, gate) for gate in gates]),
        shown / on,
        shown.sum(axis=1),
        np.tile(start, 2 if cell == "lstm" else 1),
        machine.alphabet,
        classes,
    )


def time_bomb(cell, after):
    """It accepts every word until it has read about `after` ones."""
    if cell == "relu":
        return one_layer(cell, [[0, 1]], [[1]], [0], [[1], [0]], [0, after - 0.5])
    if cell == "lstm":
        inputs, threshold = [[0, 0], [0, 0], [0, 1 / after], [0, 0]], np.tanh(1)
        return one_layer(cell, inputs, [[0]] * 4, [20, 20, 0, 20], [[1], [0]], [0, threshold])
    inputs = [[0, 0], [30, np.log(after)], [5, 5]]
    return one_layer(cell, inputs, [[0]] * 3, [0, 0, 0], [[1], [0]], [0, 1 - np.exp(-1)])


def zero_counter():
    """An LSTM that accepts the words with no zero. Its cell counts on for ever after the first."""
    inputs, hidden = [[0, 0], [0, 0], [80, 0], [0, 0]], [[0], [60], [40], [0]]
    return one_layer("lstm", inputs, hidden, [20, -10, -5, 20], [[1], [0]], [0, 0.2])


def save_state_dict(network, path):
    """As `nn.RNN`, `nn.GRU` or `nn.LSTM` and `nn.Linear` would, with a learned start."""
    (layer,), (head,) = network.weights.layers, network.weights.head
    arrays = {
        "rnn.weight_ih_l0": layer.input_weight,
        "rnn.weight_hh_l0": layer.hidden_weight,
        "rnn.bias_ih_l0": layer.input_bias,
        "rnn.bias_hh_l0": layer.hidden_bias,
        "fc.weight": head.weight,
        "fc.bias": head.bias,
    }
    if layer.start.any():
        arrays |= dict(zip(("h0", "c0"), layer.start.reshape(-1, 1, layer.size), strict=False))
    torch.save({name: torch.tensor(array) for name, array in arrays.items()}, path)
    return path
