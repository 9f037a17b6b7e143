"""The layers of a `.h5` or `.keras` file. Both hold JSON and HDF5, which are only data."""

import io
import json
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import torch
from torch import Tensor

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import MAX_NUMBERS
from rnn2fsa.loading.files.pickles import MAX_FILE_BYTES
from rnn2fsa.loading.live.guard import summary

Version = tuple[int, ...]  # of the Keras that saved the file

EXPORT = "Export the model to ONNX, or run it in a function of your own with --from."

_MAX_LAYERS = 1000
_MAX_CONFIG_BYTES = 1 << 24
_SAVE_WHOLE = "Save the whole model with model.save('model.keras')."
# Keras 2.12 and 2.13 had another name for the layers, and wrote backslashes on Windows.
_FOLDER = re.compile(r"((?:layers|_layer_checkpoint_dependencies)[/\\](\w+?)(?:_(\d+))?)\b")
_WITHIN = ("cell", "layer", "forward_layer", "backward_layer")  # where a layer's weights may lie


@dataclass
class KerasLayer:
    kind: str
    name: str
    config: dict[str, Any]
    version: Version
    inputs: list[str] = field(default_factory=list)  # the layers whose outputs it reads
    mask: str | None = None  # the layer whose output is its mask, where that is spelled out
    operands: list[Any] = field(default_factory=list)  # plain arguments, as in `x != 0`
    weights: list[Tensor] = field(default_factory=list)

    def refusal(self, what: str) -> InputError:
        return InputError(f"its layer {self.name!r} {what}. {EXPORT}")


@dataclass(frozen=True)
class KerasFile:
    layers: list[
        KerasLayer
    ]  # each after its inputs; the first is the input and the last the output
    input_shape: tuple[int | None, ...]  # without the batch


def read_keras(path: Path) -> KerasFile:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is over {MAX_FILE_BYTES >> 30} GiB. Run the model with --from.")
    try:
        return _read_hdf5(path) if h5py.is_hdf5(path) else _read_archive(path)
    except InputError:
        raise
    except Exception as error:  # a damaged file fails in h5py, zipfile, json or our own look-ups
        raise InputError(
            f"it is not a usable Keras file ({summary(error)}). {_SAVE_WHOLE}"
        ) from None


def layer_of(entry: dict[str, Any], version: Version) -> KerasLayer:
    config, kind = entry["config"], entry["class_name"]
    layer = KerasLayer(kind, config.get("name") or entry["name"], config, version)
    if kind in ("Lambda", "TFOpLambda"):
        raise layer.refusal(f"is a {kind}, which holds code, and opening a file runs none")
    module = entry.get("module", "keras") or ""
    if module.split(".")[0] not in ("keras", "tf_keras") or ">" in kind:
        raise layer.refusal(f"is a custom {kind}, whose code is not in the file")
    return layer


def _read_hdf5(path: Path) -> KerasFile:
    with h5py.File(path, "r") as file:
        if "model_config" not in file.attrs:
            raise InputError(f"it holds no Keras architecture, at most weights. {_SAVE_WHOLE}")
        version = file.attrs.get("keras_version", "2")
        layers = _layers(json.loads(file.attrs["model_config"]), _text(version))
        stored = _Stored(file)
        for layer in layers:
            group = stored.at(f"model_weights/{layer.name}")
            names = [] if group is None else group.attrs["weight_names"]
            layer.weights = [stored.tensor(f"{group.name}/{_text(name)}") for name in names]
    return _connected(layers)


def _read_archive(path: Path) -> KerasFile:
    with zipfile.ZipFile(path) as archive:

        def member(name: str, most: int) -> bytes:
            if archive.getinfo(name).file_size > most:
                raise InputError(f"its {name} unpacks to over {most >> 20:,} MiB. {EXPORT}")
            return archive.read(name)

        version = json.loads(member("metadata.json", _MAX_CONFIG_BYTES))["keras_version"]
        layers = _layers(json.loads(member("config.json", _MAX_CONFIG_BYTES)), version)
        weights = io.BytesIO(member("model.weights.h5", MAX_FILE_BYTES))
    with h5py.File(weights, "r") as file:
        stored, folders = _Stored(file), _folders_by_class(file)
        for layer in layers:
            if waiting := folders[layer.kind.lower()]:
                layer.weights = list(stored.variables(waiting.pop(0)))
    return _connected(layers)


def _folders_by_class(file: Any) -> dict[str, list[str]]:
    """Weights are filed under a layer's class, numbered in the order of the layers."""
    paths: list[str] = []
    file.visit(paths.append)
    found = {match.groups() for path in paths if (match := _FOLDER.match(path))}
    folders = defaultdict(list)
    for path, kind, _ in sorted(found, key=lambda parts: int(parts[2] or 0)):
        folders[kind.replace("_", "")].append(path)
    return folders


class _Stored:
    """HDF5 can point into other files, and can claim arrays far larger than itself."""

    def __init__(self, file: Any) -> None:
        self._file, self._numbers = file, 0

    def at(self, path: str) -> Any:
        found = self._file
        for name in path.strip("/").split("/"):
            link = found.get(name, getlink=True)
            if link is None:
                return None
            if not isinstance(link, h5py.HardLink):
                raise InputError(f"its {path} is only a link. {_SAVE_WHOLE}")
            found = found[name]
        return found

    def tensor(self, path: str) -> Tensor:
        dataset = self.at(path)
        self._numbers += dataset.size
        if dataset.external or dataset.is_virtual:
            raise InputError(f"its {path} is only a link. {_SAVE_WHOLE}")
        if self._numbers > MAX_NUMBERS:
            raise InputError(f"it has over {MAX_NUMBERS:,} weights. Run the model with --from.")
        if dataset.dtype.kind != "f":
            raise InputError(f"its {path} is quantised, or holds no weights. {EXPORT}")
        array = np.asarray(dataset, np.float32)
        if np.isnan(array).any():
            raise InputError(f"its {path} holds NaN. Use a checkpoint from before that.")
        return torch.from_numpy(array)

    def variables(self, folder: str, depth: int = 2) -> Iterator[Tensor]:
        for number in range(len(self.at(f"{folder}/vars") or ())):
            yield self.tensor(f"{folder}/vars/{number}")
        for part in _WITHIN if depth else ():
            for separator in "/\\":
                yield from self.variables(f"{folder}{separator}{part}", depth - 1)


def _layers(model: dict[str, Any], saved_by: str) -> list[KerasLayer]:
    kind, config = model["class_name"], model["config"]
    version = tuple(map(int, re.findall("[0-9]+", saved_by)[:3]))
    entries = config if isinstance(config, list) else config.get("layers")
    if kind not in ("Sequential", "Functional", "Model") or not entries:
        raise InputError(f"it is a custom {kind}, whose code is not in the file. {EXPORT}")
    if len(entries) > _MAX_LAYERS:
        raise InputError(f"it has over {_MAX_LAYERS:,} layers. {EXPORT}")
    layers = [layer_of(entry, version) for entry in entries]
    if kind == "Sequential":
        if layers[0].kind != "InputLayer":
            layers.insert(0, KerasLayer("InputLayer", "<input>", layers[0].config, version))
        for before, layer in pairwise(layers):
            layer.inputs = [before.name]
        return layers
    for layer, entry in zip(layers, entries, strict=True):
        if len(entry["inbound_nodes"]) > 1:
            raise layer.refusal("is used more than once")
        for node in entry["inbound_nodes"]:
            _wire(layer, node)
    outputs = list(_sources(layers[-1], config["output_layers"]))
    return [*layers, KerasLayer("Identity", "<output>", {}, version, outputs[:1])]


def _wire(layer: KerasLayer, node: Any) -> None:
    if isinstance(node, dict):
        arguments, named = node["args"], dict(node["kwargs"])
        layer.operands = [value for value in arguments if isinstance(value, int | float)]
    else:  # Keras 2 lists (layer, call, output, named arguments) for each input
        arguments, named = [each[:3] for each in node], dict(*node[0][3:])
    layer.inputs = list(_sources(layer, arguments))
    masks = list(_sources(layer, named.pop("mask", None)))
    layer.mask = masks[0] if masks else None
    for name, value in named.items():
        if value:
            raise layer.refusal(f"is called with {name}")


def _sources(layer: KerasLayer, value: Any) -> Iterator[str]:
    """The layers that a nest of Keras's references to tensors names."""
    if isinstance(value, list) and len(value) == 3 and isinstance(value[0], str):
        if value[2]:
            raise layer.refusal(f"reads a state that {value[0]!r} returns")
        yield value[0]
    elif isinstance(value, dict) and value.get("class_name") == "__keras_tensor__":
        yield from _sources(layer, value["config"]["keras_history"])
    elif isinstance(value, list | dict):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _sources(layer, part)


def _connected(layers: list[KerasLayer]) -> KerasFile:
    """Only what the output depends on."""
    needed, kept = {layers[-1].name}, list[KerasLayer]()
    for layer in reversed(layers):
        if layer.name in needed:
            kept.insert(0, layer)
            needed.update(layer.inputs, [layer.mask] if layer.mask else [])
    entries = [layer for layer in kept if layer.kind == "InputLayer"]
    if len(entries) != 1:
        raise InputError(f"it has {len(entries)} inputs, and a word is one. {EXPORT}")
    config = entries[0].config
    shape = config.get("batch_shape") or config.get("batch_input_shape") or [None, None]
    return KerasFile(kept, tuple(shape[1:]))


def _text(value: bytes | str) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)
