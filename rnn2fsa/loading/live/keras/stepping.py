"""Keras layers as layers of the compiled kernel, where that computes just the same."""

from typing import cast

import numpy as np
import torch
from torch import Tensor

from rnn2fsa.arrays import Floats
from rnn2fsa.loading.live.keras.files import KerasLayer
from rnn2fsa.loading.live.keras.layers import (
    PASSIVE,
    RECURRENT,
    KerasCell,
    activation_name,
    inner,
    kernel_and_bias,
    passes_mask_on,
)
from rnn2fsa.loading.live.stacks import NotStock, Stack
from rnn2fsa.networks.recurrent.torch_cells import ACTIVATIONS
from rnn2fsa.networks.recurrent.weights import Activation, Cell, Layer

# Where each of torch's gates stands among Keras's.
_GATES = {"SimpleRNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 1, 2, 3]}
_AT_ONE_STEP = (
    "Embedding",
    "Masking",
    "Dense",
    "Activation",
    "ReLU",
    "LeakyReLU",
    "Softmax",
    "BatchNormalization",
    "LayerNormalization",
)


def is_one_way(layers: list[KerasLayer]) -> bool:
    """Whether a step could be cut from them, though the kernel does not have their cells."""
    try:
        return any(layer.kind in RECURRENT for layer in _chain(layers))
    except NotStock:
        return False


def skipped_rows(layers: list[KerasLayer], rows: int) -> set[int]:
    """The input rows that change nothing, wherever they stand, since a mask hides them.

    For one-hot input, the row past the last is a vector of zeros.
    """
    try:
        return _masked_rows(_chain(layers), rows)
    except NotStock:
        return set()


def _masked_rows(chain: list[KerasLayer], rows: int) -> set[int]:
    table, masked = None, set()
    for place, layer in enumerate(chain):
        if layer.kind == "Embedding":
            table, masked = layer.weights[0], {0} if layer.config.get("mask_zero") else set()
        elif layer.kind == "Masking" and place == 0 and layer.config["mask_value"] == 0:
            masked = {rows}
        elif layer.kind == "Masking" and chain[place - 1].kind == "Embedding" and table is not None:
            is_masked = (table == layer.config["mask_value"]).all(dim=1)
            masked = set(is_masked.nonzero().flatten().tolist())
        elif layer.kind == "Masking" or layer.config.get("zero_output_for_mask"):
            raise NotStock(f"a mask of an unusual kind in {layer.name!r}")
    return masked


def stack_of(layers: list[KerasLayer], rows: int) -> Stack:
    """What the layers do to rows that no mask hides."""
    chain, stack, width = _chain(layers), Stack(), rows
    _masked_rows(chain, rows)
    for layer in chain:
        if layer.kind == "Embedding":
            stack, width = Stack(layer.weights[0].numpy()), layer.weights[0].shape[1]
        elif layer.kind in RECURRENT:
            stack = stack.recurrent(_recurrent(layer))
            width = stack.layers[-1].size
        elif layer.kind == "Dense":
            kernel, bias = kernel_and_bias(layer)
            stack, width = stack.dense(kernel.T.numpy(), bias.numpy()), len(bias)
            stack = _activated(stack, activation_name(layer), width)
        elif layer.kind != "Masking":
            stack = _activated(stack, _lone_activation(layer), width)
    return stack


def _chain(layers: list[KerasLayer]) -> list[KerasLayer]:
    """The layers that compute, if each reads the one before, and only what came earlier in time."""
    by_name, chain = {layer.name: layer for layer in layers}, list[KerasLayer]()
    layer = layers[-1]
    while layer.inputs:
        held = inner(layer) if layer.kind == "TimeDistributed" else layer
        if held.kind not in (*PASSIVE, *RECURRENT, *_AT_ONE_STEP):
            raise NotStock(f"a {held.kind} layer")
        if held.config.get("go_backwards"):
            raise NotStock("a layer that reads backwards")
        if layer.mask is not None and not _is_usual_mask(by_name[layer.mask], by_name):
            raise NotStock(f"a mask of an unusual kind in {layer.name!r}")
        is_masked = any(each.config.get("mask_zero") or each.kind == "Masking" for each in layers)
        if is_masked and not passes_mask_on(layer) and any(x.kind in RECURRENT for x in chain):
            raise NotStock(f"a mask that ends at {layer.name!r}")
        chain += [held] * (held.kind not in PASSIVE)
        layer = by_name[layer.inputs[0]]
    return chain[::-1]


def _is_usual_mask(mask: KerasLayer, by_name: dict[str, KerasLayer]) -> bool:
    """Whether it only spells out what an Embedding or a Masking layer would pass on."""
    test = by_name[mask.inputs[0]] if mask.kind == "Any" else mask
    return test.kind == "NotEqual" and any(
        layer.inputs == test.inputs
        and (layer.config.get("mask_zero") or layer.kind == "Masking")
        and test.operands == [layer.config.get("mask_value", 0)]
        for layer in by_name.values()
    )


def _recurrent(layer: KerasLayer) -> Layer:
    cell, squash = KerasCell(layer), activation_name(layer)
    if layer.kind == "GRU" and not cell.resets_after:
        raise NotStock("a GRU that resets before its product")
    is_elman = layer.kind == "SimpleRNN"
    gate = "sigmoid" if is_elman else activation_name(layer, "recurrent_activation")
    if gate != "sigmoid" or squash not in (ACTIVATIONS if is_elman else ["tanh"]):
        raise NotStock(f"{squash if gate == 'sigmoid' else gate} in its {layer.kind}")

    def in_torch_order(columns: Tensor) -> Floats:
        gates = columns.chunk(len(_GATES[layer.kind]), dim=-1)
        return torch.cat([gates[gate] for gate in _GATES[layer.kind]], dim=-1).numpy().T.copy()

    return Layer(
        cell=cast(Cell, squash if is_elman else layer.kind.lower()),
        input_weight=in_torch_order(cell.of_input),
        hidden_weight=in_torch_order(cell.of_state),
        input_bias=in_torch_order(cell.input_bias),
        hidden_bias=in_torch_order(cell.state_bias),
        start=np.zeros(cell.units * len(cell.start(1)), np.float32),
    )


def _lone_activation(layer: KerasLayer) -> str:
    config = layer.config
    if layer.kind == "Activation":
        return activation_name(layer)
    if layer.kind == "Softmax" and config["axis"] in (-1, [-1]):
        return "softmax"
    is_plain = not (config.get("negative_slope") or config.get("threshold"))
    if layer.kind == "ReLU" and is_plain and config["max_value"] is None:
        return "relu"
    raise NotStock(f"a {layer.kind} layer")


def _activated(stack: Stack, name: str, width: int) -> Stack:
    if name in ("softmax", "log_softmax"):
        return stack.normalised()
    if name not in ACTIVATIONS:
        raise NotStock(f"the activation {name}")
    return stack.activated(cast(Activation, name), width)
