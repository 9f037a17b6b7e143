"""Elman cells made of linear layers, as in the editions of PyTorch's tutorial on names.

Their shapes are also those of a feed-forward network, so a name has to say that they recur.
"""

import re

import numpy as np

from rnn2fsa.errors import InputError
from rnn2fsa.loading.inference.parts import Block, Level, Matrix, Parts, Storage
from rnn2fsa.loading.options import FROM
from rnn2fsa.networks.recurrent.weights import Layer

_TO_HIDDEN = r"_?(2|to)_?(h|hid|hidden)"
_FROM_INPUT = re.compile(rf"(i|x|in|input){_TO_HIDDEN}|w_?[ix]h", re.I)
_FROM_HIDDEN = re.compile(rf"(h|hid|hidden){_TO_HIDDEN}|w_?hh", re.I)


def take_handwritten_cell(parts: Parts, named: list[str]) -> None:
    """Turn the matrices of a cell into a block, if there is one."""
    by_name = {matrix.name: matrix for matrix in parts.matrices}
    is_given = bool(named)
    if not named:
        named = [
            name
            for pattern in (_FROM_INPUT, _FROM_HIDDEN)
            for name in by_name
            if pattern.fullmatch(name.rpartition(".")[2])
        ]
        if not named or parts.blocks:
            return
    matrices = [by_name[name] for name in named if name in by_name]
    level = None
    if len(matrices) == len(named) == 1:
        level = _joined(*matrices)
    elif len(matrices) == len(named) == 2:
        level = _summed(*matrices)
    if level is None:
        how = "Give --recurrent the one linear layer that reads input and state together, or the "
        how += "two that read each, or run"
        raise InputError(
            f"no Elman cell can be made of {', '.join(named)}. {how if is_given else 'Run'} the "
            f"model with {FROM}."
        )
    parts.blocks.append(Block(named[0], (level,), handwritten=True))
    parts.matrices = [matrix for matrix in parts.matrices if matrix not in matrices]


def with_output_beside(cell: Layer, output: Matrix) -> tuple[Layer, ...]:
    """Layers whose last units hold `output` of the input and the state before it.

    The first edition computes its answer so, and not from the new state.
    """
    inputs, size, count = cell.input_weight.shape[1], cell.size, output.outputs
    of_input, of_state = np.split(output.weight, [inputs], axis=1)
    hidden = np.zeros((size + count, size + count), np.float32)
    hidden[size:, :size] = of_state
    start = np.concatenate([cell.start, output.bias_or_zeros])
    if cell.cell == "linear":
        hidden[:size, :size] = cell.hidden_weight
        weight = np.vstack([cell.input_weight, of_input])
        bias = np.concatenate([cell.input_bias, output.bias_or_zeros])
        return (_elman(cell, weight, hidden, bias, start),)
    # The lower layer also passes on the one-hot symbol, as `low` and `high`. The upper one is
    # linear, and remembers the lower one's state for a step.
    low, high = {"tanh": (0, np.tanh(1)), "relu": (0, 1)}.get(
        cell.cell, (0.5, 1 / (1 + np.exp(-1)))
    )
    lower = _elman(
        cell,
        np.vstack([cell.input_weight, np.eye(inputs)]),
        np.pad(cell.hidden_weight, (0, inputs)),
        np.pad(cell.input_bias, (0, inputs)),
        np.pad(cell.start, (0, inputs)),
    )
    weight = np.zeros((size + count, size + inputs))
    weight[:size, :size] = np.eye(size)
    weight[size:, size:] = of_input / (high - low)
    bias = np.pad(output.bias_or_zeros - low * weight[size:].sum(axis=1), (size, 0))
    return lower, _elman(None, weight, hidden, bias, start)


def _elman(like: Layer | None, *arrays: np.ndarray) -> Layer:
    input_weight, hidden_weight, bias, start = (array.astype(np.float32) for array in arrays)
    return Layer(
        cell=like.cell if like else "linear",
        input_weight=input_weight,
        hidden_weight=hidden_weight,
        input_bias=bias,
        hidden_bias=np.zeros_like(bias),
        start=start,
    )


def _joined(matrix: Matrix) -> Level | None:
    """hidden = i2h(cat(input, hidden))"""
    if matrix.inputs <= matrix.outputs:
        return None
    of_input, of_state = np.split(matrix.weight, [matrix.inputs - matrix.outputs], axis=1)
    layer = _elman(None, of_input, of_state, matrix.bias_or_zeros, np.zeros(matrix.outputs))
    fields = [("input_weight", "hidden_weight"), ("input_bias",)]
    return Level(
        (layer,), (Storage(dict(zip(fields, matrix.tensor_names, strict=False))),), "linear"
    )


def _summed(of_input: Matrix, of_state: Matrix) -> Level | None:
    """hidden = tanh(i2h(input) + h2h(hidden))"""
    if not of_input.outputs == of_state.inputs == of_state.outputs:
        return None
    layer = Layer(
        cell="tanh",
        input_weight=of_input.weight,
        hidden_weight=of_state.weight,
        input_bias=of_input.bias_or_zeros,
        hidden_bias=of_state.bias_or_zeros,
        start=np.zeros(of_state.outputs, np.float32),
    )
    names: dict[tuple[str, ...], str] = {}
    for side, matrix in (("input", of_input), ("hidden", of_state)):
        names |= zip([(f"{side}_weight",), (f"{side}_bias",)], matrix.tensor_names, strict=False)
    return Level((layer,), (Storage(names),), "tanh")
