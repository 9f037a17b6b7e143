"""What Keras's stock layers compute at inference, in torch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from rnn2fsa.loading.live.keras.files import KerasLayer, layer_of
from rnn2fsa.networks.recurrent.torch_cells import ACTIVATIONS

Function = Callable[[Tensor], Tensor]

RECURRENT = ("SimpleRNN", "GRU", "LSTM")
PASSIVE = (
    *("InputLayer", "Identity", "ActivityRegularization"),
    *("Dropout", "SpatialDropout1D", "GaussianNoise", "GaussianDropout", "AlphaDropout"),
)
_ENDS_MASKS = (3, 16, 0)  # this version passes no mask on from a layer that runs along time
_FUNCTIONS: dict[str, Function] = ACTIVATIONS | {
    "softmax": partial(torch.softmax, dim=-1),
    "log_softmax": partial(torch.log_softmax, dim=-1),
    "hard_sigmoid": functional.hardsigmoid,
    "elu": functional.elu,
    "selu": functional.selu,
    "gelu": functional.gelu,
    "silu": functional.silu,
    "swish": functional.silu,
    "softplus": functional.softplus,
    "softsign": functional.softsign,
    "relu6": functional.relu6,
    "leaky_relu": partial(functional.leaky_relu, negative_slope=0.2),
    "exponential": torch.exp,
}
_MERGES: dict[str, Callable[[list[Tensor]], Tensor]] = {
    "Add": partial(reduce, torch.add),
    "Multiply": partial(reduce, torch.mul),
    "Maximum": partial(reduce, torch.maximum),
    "Average": lambda parts: torch.stack(parts).mean(dim=0),
}


class Signal(NamedTuple):
    values: Tensor
    mask: Tensor | None = None  # (words, length); False at the steps that are skipped
    lookup: tuple[Tensor, Tensor] | None = (
        None  # the tokens and the table, straight from an Embedding
    )


def applied(layer: KerasLayer, inputs: list[Signal]) -> Signal:
    if layer.kind in (*_MERGES, "Concatenate"):
        return _merged(layer, inputs)
    if layer.kind not in _LAYERS:
        raise layer.refusal(f"is a {layer.kind}, which is custom or one that we do not run")
    if len(inputs) != 1:
        raise layer.refusal("is given a start state or a second input")
    if layer.config.get("time_major") or layer.config.get("data_format") == "channels_first":
        raise layer.refusal("has its axes in another order than (batch, time, features)")
    signal = _LAYERS[layer.kind](layer, inputs[0])
    if signal.mask is None or passes_mask_on(layer):
        return signal
    if layer.version > _ENDS_MASKS:
        raise layer.refusal("is given a mask, and we do not know if this Keras passes that on")
    return Signal(signal.values)


def passes_mask_on(layer: KerasLayer) -> bool:
    along_time = (*RECURRENT, "Bidirectional", "TimeDistributed")
    return layer.version < _ENDS_MASKS or layer.kind not in along_time


def inner(layer: KerasLayer, key: str = "layer") -> KerasLayer:
    """The layer that a wrapper holds."""
    return replace(layer_of(layer.config[key], layer.version), weights=layer.weights)


def activation_name(layer: KerasLayer, key: str = "activation") -> str:
    name = layer.config.get(key) or "linear"
    if not isinstance(name, str) or name not in _FUNCTIONS:
        shown = name.get("config", name) if isinstance(name, dict) else name
        raise layer.refusal(f"has the custom activation {str(shown)[:60]}")
    return name


def activation(layer: KerasLayer, key: str = "activation") -> Function:
    name = activation_name(layer, key)
    if name == "hard_sigmoid" and layer.version < (3,):  # Keras 3 changed its slope
        return lambda values: (0.2 * values + 0.5).clamp(0, 1)
    return _FUNCTIONS[name]


def kernel_and_bias(layer: KerasLayer) -> tuple[Tensor, Tensor]:
    """Of a dense or convolutional layer."""
    kernel, *bias = layer.weights
    if len(bias) != layer.config.get("use_bias", True):
        raise layer.refusal("has other weights than a kernel and a bias")
    return kernel, bias[0] if bias else kernel.new_zeros(kernel.shape[-1])


class KerasCell:
    """A state is the output, and for an LSTM then the cell. Gates are in Keras's order."""

    def __init__(self, layer: KerasLayer) -> None:
        self.kind, (self.of_input, self.of_state, *biases) = layer.kind, layer.weights
        self.units = len(self.of_state)
        self.resets_after = layer.kind == "GRU" and layer.config.get("reset_after", False)
        both = self.of_state.new_zeros(2, self.of_state.shape[1])
        if biases:
            both[: 1 + self.resets_after] = biases[0]
        self.input_bias, self.state_bias = both
        self._squash = activation(layer)
        self._gate = activation(layer, "recurrent_activation")
        self.is_torchs_lstm = (self.kind, self._squash, self._gate) == (
            "LSTM",
            torch.tanh,
            torch.sigmoid,
        )

    def whole(self, inputs: Tensor) -> Tensor:
        """The output at every step, from torch's own LSTM, which is several times faster."""
        weights = [self.of_input.T, self.of_state.T, self.input_bias, self.state_bias]
        weights = [part.contiguous() for part in weights]
        start = [part[None] for part in self.start(len(inputs))]
        steps: Tensor = torch.lstm(inputs, start, weights, True, 1, 0.0, False, False, True)[0]
        return steps

    def start(self, count: int) -> list[Tensor]:
        return [self.of_state.new_zeros(count, self.units)] * (1 + (self.kind == "LSTM"))

    def fed(self, inputs: Tensor) -> Tensor:
        fed: Tensor = inputs @ self.of_input + self.input_bias
        return fed

    def step(self, state: list[Tensor], fed: Tensor) -> list[Tensor]:
        hidden, split = state[0], 2 * self.units
        if self.kind == "SimpleRNN":
            return [self._squash(fed + hidden @ self.of_state)]
        if self.kind == "LSTM":
            enter, keep, new, show = torch.addmm(fed, hidden, self.of_state).chunk(4, dim=1)
            cell = self._gate(keep) * state[1] + self._gate(enter) * self._squash(new)
            return [self._gate(show) * self._squash(cell), cell]
        back = hidden @ self.of_state[:, :split] + self.state_bias[:split]
        keep, reset = self._gate(fed[:, :split] + back).chunk(2, dim=1)
        if self.resets_after:
            recalled = reset * (hidden @ self.of_state[:, split:] + self.state_bias[split:])
        else:
            recalled = (reset * hidden) @ self.of_state[:, split:]
        return [keep * hidden + (1 - keep) * self._squash(fed[:, split:] + recalled)]


def _recurrent(layer: KerasLayer, signal: Signal) -> Signal:
    cell, config, mask = KerasCell(layer), layer.config, signal.mask
    if cell.is_torchs_lstm and mask is None and signal.values.shape[1]:
        steps = cell.whole(signal.values.flip(1) if config.get("go_backwards") else signal.values)
        return Signal(steps if config.get("return_sequences") else steps[:, -1])
    fed, outputs = cell.fed(signal.values), []
    state = cell.start(len(fed))
    for time in range(fed.shape[1])[:: -1 if config.get("go_backwards") else 1]:
        after = cell.step(state, fed[:, time])
        if mask is not None:
            read = mask[:, time, None]
            after = [torch.where(read, new, old) for new, old in zip(after, state, strict=True)]
        state = after
        is_zeroed = mask is not None and config.get("zero_output_for_mask")
        outputs.append(state[0] * read if is_zeroed else state[0])
    if config.get("return_sequences"):
        return Signal(torch.stack(outputs, dim=1), mask)
    return Signal(outputs[-1] if outputs else state[0])


def _bidirectional(layer: KerasLayer, signal: Signal) -> Signal:
    ahead, half = inner(layer), len(layer.weights) // 2
    back = replace(ahead, config=ahead.config | {"go_backwards": not ahead.config["go_backwards"]})
    if layer.config.get("backward_layer"):
        back = inner(layer, "backward_layer")
    every_step = ahead.config.get("return_sequences", False)
    results = []
    for way, weights in ((ahead, layer.weights[:half]), (back, layer.weights[half:])):
        config = way.config | {"zero_output_for_mask": every_step}
        results.append(applied(replace(way, config=config, weights=weights), [signal]))
    parts = [results[0].values, results[1].values.flip(1) if every_step else results[1].values]
    kinds = {"concat": "Concatenate", "sum": "Add", "mul": "Multiply", "ave": "Average"}
    merge = replace(layer, kind=kinds.get(layer.config["merge_mode"], "pair of outputs"))
    return Signal(applied(merge, [*map(Signal, parts)]).values, results[0].mask)


def _merged(layer: KerasLayer, inputs: list[Signal]) -> Signal:
    if any(signal.mask is not None for signal in inputs):
        raise layer.refusal("merges masked sequences, on which versions of Keras differ")
    parts = [signal.values for signal in inputs]
    if layer.kind == "Concatenate":
        return Signal(torch.cat(parts, dim=layer.config.get("axis", -1)))
    if len(parts) < 2 or layer.operands or len({part.dim() for part in parts}) > 1:
        raise layer.refusal("merges values of different ranks")
    return Signal(_MERGES[layer.kind](parts))


def _embedding(layer: KerasLayer, signal: Signal) -> Signal:
    tokens, (table,) = signal.values.long(), layer.weights
    mask = tokens != 0 if layer.config.get("mask_zero") else None
    return Signal(functional.embedding(tokens, table), mask, (tokens, table))


def _masking(layer: KerasLayer, signal: Signal) -> Signal:
    mask = (signal.values != layer.config["mask_value"]).any(dim=-1)
    return Signal(signal.values * mask[..., None], mask)


def _dense(layer: KerasLayer, values: Tensor) -> Tensor:
    kernel, bias = kernel_and_bias(layer)
    return activation(layer)(functional.linear(values, kernel.T, bias))


def _relu(layer: KerasLayer, values: Tensor) -> Tensor:
    config = layer.config
    slope, threshold = config.get("negative_slope", config.get("alpha")), config.get("threshold", 0)
    values = torch.where(values > threshold, values, slope * (values - threshold))
    return values if config.get("max_value") is None else values.clamp(max=config["max_value"])


def _softmax(layer: KerasLayer, signal: Signal) -> Signal:
    if signal.mask is not None:
        raise layer.refusal("is given a mask, on which versions of Keras differ")
    return Signal(signal.values.softmax(dim=_single(layer.config["axis"])))


def _normalised(layer: KerasLayer, values: Tensor) -> Tensor:
    config, weights = layer.config, list(layer.weights)
    if _single(config["axis"]) not in (-1, values.dim() - 1) or config.get("rms_scaling"):
        raise layer.refusal("normalises in another way than along the features")
    scale = weights.pop(0) if config["scale"] else 1
    shift = weights.pop(0) if config["center"] else 0
    if layer.kind == "LayerNormalization":
        return (
            functional.layer_norm(values, values.shape[-1:], eps=config["epsilon"]) * scale + shift
        )
    mean, variance = weights[:2]
    return (values - mean) * torch.rsqrt(variance + config["epsilon"]) * scale + shift


def _windows(layer: KerasLayer, values: Tensor, reach: int, filler: float) -> tuple[Tensor, int]:
    """(words, features, length), padded as the layer says, and the stride."""
    stride, length = _single(layer.config["strides"]), values.shape[1]
    missing = max(reach - (length % stride or stride), 0)
    sides = {"valid": (0, 0), "causal": (reach - 1, 0), "same": (missing // 2, -(-missing // 2))}
    padded = functional.pad(values.transpose(1, 2), sides[layer.config["padding"]], value=filler)
    return padded, stride


def _convolution(layer: KerasLayer, signal: Signal) -> Signal:
    (kernel, bias), dilation = kernel_and_bias(layer), _single(layer.config["dilation_rate"])
    reach, groups = (len(kernel) - 1) * dilation + 1, layer.config.get("groups", 1)
    if signal.lookup and groups == 1 and len(signal.lookup[1]) < signal.lookup[0].numel():
        # Each token's product with each place of the kernel is made once, and then looked up.
        tokens, table = signal.lookup
        products = functional.pad(table, (0, 0, 0, 1)) @ kernel
        tokens, stride = _windows(layer, tokens[..., None], reach, len(table))
        windows = tokens[:, 0].unfold(1, reach, stride)[..., ::dilation]
        rows = windows + products.shape[1] * torch.arange(len(kernel), device=kernel.device)
        sums = functional.embedding_bag(rows.flatten(0, 1), products.flatten(0, 1), mode="sum")
        return Signal(activation(layer)(sums.add_(bias).view(*rows.shape[:2], -1)))
    values, stride = _windows(layer, signal.values, reach, 0)
    values = functional.conv1d(values, kernel.permute(2, 1, 0), bias, stride, 0, dilation, groups)
    return Signal(activation(layer)(values.transpose(1, 2)))


def _pooling(layer: KerasLayer, signal: Signal) -> Signal:
    size, is_max = _single(layer.config["pool_size"]), layer.kind == "MaxPooling1D"
    values, stride = _windows(layer, signal.values, size, -torch.inf if is_max else 0)
    if is_max:
        return Signal(functional.max_pool1d(values, size, stride).transpose(1, 2))
    inside, _ = _windows(layer, torch.ones_like(signal.values[:1, :, :1]), size, 0)
    sums, counts = (functional.avg_pool1d(each, size, stride) for each in (values, inside))
    return Signal((sums / counts).transpose(1, 2))


def _global_pooling(layer: KerasLayer, signal: Signal) -> Signal:
    values, mask, keep = signal.values, signal.mask, layer.config.get("keepdims", False)
    if layer.kind == "GlobalMaxPooling1D":
        return Signal(values.amax(dim=1, keepdim=keep))
    weights = torch.ones_like(values[..., :1]) if mask is None else mask[..., None]
    return Signal((values * weights).sum(1, keepdim=keep) / weights.sum(1, keepdim=keep))


def _at_each_step(layer: KerasLayer, signal: Signal) -> Signal:
    shape = signal.values.shape[:2]
    values = applied(inner(layer), [Signal(signal.values.flatten(0, 1))]).values
    return Signal(values.reshape(*shape, *values.shape[1:]), signal.mask)


def _single(value: Any) -> int:
    (number,) = value if isinstance(value, list) else [value]
    return int(number)


def _keeping_mask(
    function: Callable[[KerasLayer, Tensor], Tensor],
) -> Callable[[KerasLayer, Signal], Signal]:
    return lambda layer, signal: Signal(function(layer, signal.values), signal.mask)


_LAYERS: dict[str, Callable[[KerasLayer, Signal], Signal]] = {
    **dict.fromkeys(PASSIVE, lambda layer, signal: signal),
    **dict.fromkeys(RECURRENT, _recurrent),
    **dict.fromkeys(("ReLU", "LeakyReLU"), _keeping_mask(_relu)),
    **dict.fromkeys(("BatchNormalization", "LayerNormalization"), _keeping_mask(_normalised)),
    **dict.fromkeys(("MaxPooling1D", "AveragePooling1D"), _pooling),
    **dict.fromkeys(("GlobalMaxPooling1D", "GlobalAveragePooling1D"), _global_pooling),
    "Embedding": _embedding,
    "Masking": _masking,
    "Dense": _keeping_mask(_dense),
    "Activation": _keeping_mask(lambda layer, values: activation(layer)(values)),
    "Softmax": _softmax,
    "Bidirectional": _bidirectional,
    "TimeDistributed": _at_each_step,
    "Conv1D": _convolution,
    "Flatten": lambda layer, signal: Signal(signal.values.flatten(1)),
    # Keras 3 spells its masks out with these two.
    "NotEqual": lambda layer, signal: Signal(signal.values != layer.operands[0]),
    "Any": lambda layer, signal: Signal(signal.values.any(dim=_single(layer.config["axis"]))),
}
