"""Sorting tensors into recurrent blocks, matrices and the rest.

Only torch's own parameter names count here. The shapes say what kind of cell a block has.
"""

import re
from collections import defaultdict
from dataclasses import dataclass, field

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import Contents, join, listing
from rnn2fsa.loading.options import FROM
from rnn2fsa.networks.recurrent.weights import Cell, Layer

_RECURRENT = re.compile(r"weight_hh(_l\d+)?(_reverse)?")
_LOSS = re.compile(r"(^|\.)_?(\w+_)?(loss\w*|criteri\w+)\.(pos_)?weight$")
_COMPUTED = re.compile(r"(^|\.)(parametrizations\.|weight\w*_(g|orig)$)")
_DROPPED = re.compile(r"(weight\w*)_raw")
_CELLS: dict[int, Cell] = {1: "tanh", 3: "gru", 4: "lstm"}


@dataclass(frozen=True)
class Storage:
    """The names of the tensors that hold each array of a layer, side by side if several."""

    names: dict[tuple[str, ...], str] = field(default_factory=dict)  # by Layer's fields


@dataclass(frozen=True)
class Level:
    """One layer of a block: its forward direction, and then its reverse, if it has one."""

    directions: tuple[Layer, ...]
    storage: tuple[Storage, ...]
    # For an Elman cell whose nonlinearity the file does not give.
    assumed: Cell | None = None

    @property
    def inputs(self) -> int:
        return int(self.directions[0].input_weight.shape[1])

    @property
    def outputs(self) -> int:
        return sum(layer.size for layer in self.directions)


@dataclass(frozen=True)
class Block:
    """A recurrent module."""

    name: str
    levels: tuple[Level, ...]
    handwritten: bool = False

    @property
    def inputs(self) -> int:
        return self.levels[0].inputs

    @property
    def outputs(self) -> int:
        return self.levels[-1].outputs


@dataclass(frozen=True, eq=False)
class Matrix:
    """An embedding or a linear layer; `kind` is torch's class, where that is known."""

    name: str
    weight: Floats
    bias: Floats | None
    kind: str = ""
    weight_name: str = ""
    bias_name: str = ""

    @property
    def inputs(self) -> int:
        return int(self.weight.shape[1])

    @property
    def outputs(self) -> int:
        return len(self.weight)

    @property
    def seems_embedding(self) -> bool:
        is_named = "emb" in self.name.rpartition(".")[2].lower()
        return self.kind == "Embedding" or (not self.kind and self.bias is None and is_named)

    @property
    def bias_or_zeros(self) -> Floats:
        return np.zeros(self.outputs, np.float32) if self.bias is None else self.bias

    @property
    def tensor_names(self) -> list[str]:
        return [self.weight_name, *[self.bias_name] * (self.bias is not None)]


@dataclass
class Parts:
    blocks: list[Block]
    matrices: list[Matrix]
    rest: list[str]
    transposed: set[str] = field(
        default_factory=set
    )  # tensors that are stored as (inputs, outputs)


def sort_parts(contents: Contents, unused: list[str]) -> Parts:
    for prefix in unused:
        is_setting = any(path.rpartition(".")[2] == prefix for path in contents.beside)
        weights = (*contents.tensors, *contents.modules)
        if not (is_setting or any(is_under(name, prefix) for name in weights)):
            names = listing(list(contents.tensors))
            raise InputError(f"it has no weight {prefix!r} for --unused. Choose from {names}.")
    groups: dict[str, dict[str, str]] = defaultdict(dict)
    for name, tensor in contents.tensors.items():
        is_counter = tensor.dim() == 0 and not tensor.is_floating_point()
        is_loss = tensor.dim() <= 1 and _LOSS.search(name)
        if not (is_counter or is_loss or any(is_under(name, prefix) for prefix in unused)):
            module, _, leaf = name.rpartition(".")
            groups[module][leaf] = name
            if _COMPUTED.search(name):
                raise InputError(
                    f"it computes a weight from {name}, as weight_norm and pruning do. Remove "
                    "that wrapper before saving, or run the model with --from."
                )
    _undo_weight_drop(groups)
    parts = Parts([], [], [])
    for module, leaves in groups.items():
        if any(_RECURRENT.fullmatch(leaf) for leaf in leaves):
            parts.blocks.append(_take_block(contents, module, leaves))
        elif matrix := _take_matrix(contents, module, leaves):
            parts.matrices.append(matrix)
        for name in leaves.values():
            if contents.tensors[name].dim() == 2 and "emb" in name.rpartition(".")[2].lower():
                parts.matrices.append(Matrix(name, contents.array(name), None, "Embedding", name))
            else:
                parts.rest.append(name)
    return parts


def _undo_weight_drop(groups: dict[str, dict[str, str]]) -> None:
    """WeightDrop keeps a weight as `_raw`, on its layer or on the wrapper around it.

    That is the one used in evaluation. A copy under the usual name has had dropout.
    """
    for module, leaves in groups.items():
        layer = groups.get(join(module, "module"), leaves)
        for dropped in filter(None, [_DROPPED.fullmatch(leaf) for leaf in leaves]):
            layer[dropped[1]] = leaves.pop(dropped[0])


def is_under(name: str, prefix: str) -> bool:
    return f"{name}.".startswith(f"{prefix}.")


def natural(name: str) -> list[tuple[int, str]]:
    """A key that sorts `rnn2` before `rnn10`."""
    return [(len(p) if p.isdecimal() else 0, p) for p in re.split(r"(\d+)", name)]


def _take_matrix(contents: Contents, module: str, leaves: dict[str, str]) -> Matrix | None:
    kind = contents.modules[module].kind if module in contents.modules else ""
    shape = contents.tensors[leaves["weight"]].shape if "weight" in leaves else ()
    if len(shape) != 2 or 0 in shape or kind not in ("", "Linear", "Embedding"):
        return None
    has_bias = "bias" in leaves and contents.tensors[leaves["bias"]].shape == shape[:1]
    bias = contents.array(leaves.pop("bias")) if has_bias else None
    name = leaves.pop("weight")
    return Matrix(module, contents.array(name), bias, kind, name, join(module, "bias"))


def _take_block(contents: Contents, module: str, leaves: dict[str, str]) -> Block:
    settings = contents.modules[module].attributes if module in contents.modules else {}
    known = {"RNN_TANH": "tanh", "RNN_RELU": "relu"}.get(str(settings.get("mode")))
    known = known or str(settings.get("nonlinearity"))
    elman: Cell = "relu" if known == "relu" else "tanh"
    levels: list[Level] = []
    suffix = "" if "weight_hh" in leaves else "_l0"
    while f"weight_hh{suffix}" in leaves:
        suffixes = [s for s in (suffix, f"{suffix}_reverse") if f"weight_hh{s}" in leaves]
        layers, storage = zip(
            *(_take_layer(contents, module, leaves, s, elman) for s in suffixes), strict=True
        )
        is_open = layers[0].gates == 1 and known not in ("tanh", "relu")
        level = Level(layers, storage, elman if is_open else None)
        inputs = levels[-1].outputs if levels else level.inputs
        if any(layer.input_weight.shape[1] != inputs for layer in layers):
            raise _misfit(module)
        levels.append(level)
        suffix = f"_l{len(levels)}"
    if not levels:
        raise _misfit(module)
    return Block(module, tuple(levels))


def _take_layer(
    contents: Contents, module: str, leaves: dict[str, str], suffix: str, elman: Cell
) -> tuple[Layer, Storage]:
    fields = {
        "input_weight": "weight_ih",
        "hidden_weight": "weight_hh",
        "input_bias": "bias_ih",
        "hidden_bias": "bias_hh",
        "projection": "weight_hr",
    }
    names = {f: leaves.pop(leaf + suffix) for f, leaf in fields.items() if leaf + suffix in leaves}
    arrays = {f: contents.array(name) for f, name in names.items()}
    hidden, projection = arrays["hidden_weight"], arrays.get("projection")
    if "input_weight" not in arrays or any(
        array.ndim != (1 if "bias" in f else 2) or not array.size for f, array in arrays.items()
    ):
        raise _misfit(module)
    if ("input_bias" in arrays) != ("hidden_bias" in arrays):
        raise _misfit(module)
    size = hidden.shape[1]
    units = size if projection is None else projection.shape[1]
    gates, remainder = divmod(len(hidden), units)
    fits = all(len(array) == len(hidden) for f, array in arrays.items() if f != "projection")
    if projection is not None:
        fits &= gates == 4 and len(projection) == size
    if remainder or gates not in _CELLS or not fits:
        raise _misfit(module)
    layer = Layer(
        cell=elman if gates == 1 else _CELLS[gates],
        input_weight=arrays["input_weight"],
        hidden_weight=hidden,
        input_bias=arrays.get("input_bias", np.zeros(len(hidden), np.float32)),
        hidden_bias=arrays.get("hidden_bias", np.zeros(len(hidden), np.float32)),
        start=np.zeros(size + (units if gates == 4 else 0), np.float32),
        projection=projection,
    )
    return layer, Storage({(f,): name for f, name in names.items()})


def _misfit(module: str) -> InputError:
    return InputError(
        f"the weights of {module or 'its recurrent layer'} are incomplete, or not shaped as those "
        f"of torch's RNN, GRU or LSTM. Run the model with {FROM}."
    )
