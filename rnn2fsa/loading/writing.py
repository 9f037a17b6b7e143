"""Saving changed weights in the layout, and under the keys, that they were read from."""

import argparse
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rnn2fsa.arrays import Floats
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike, check_writable, write_atomically
from rnn2fsa.loading.files.containers import Contents, attributes, is_module, join
from rnn2fsa.loading.files.pickles import StandIn
from rnn2fsa.loading.inference.wiring import Wiring
from rnn2fsa.loading.live.traced_copies import state_dict_of
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Weights
from rnn2fsa.networks.torch_files import save_file
from rnn2fsa.networks.traced.network import TracedNetwork


def stored_arrays(opened: OpenedModel) -> list[Floats]:
    """The arrays of `opened.model.weights` that the file has a place for. Only these may change.

    That leaves out absent biases, start states of zeros, and the layer that holds a threshold.
    """
    _, wiring, weights = _layout(opened)
    arrays = [array for _, parts in _placed(wiring, weights, weights) for array in parts]
    if (states := wiring.start_states) and _has_own_places(states.places):
        arrays += [layer.start for layer in weights.layers]
    return arrays


def write_like(opened: OpenedModel, weights: Weights, path: PathLike) -> None:
    """A pickled or live module becomes its state dict. Half precision becomes single."""
    check_writable(path)
    contents, wiring, original = _layout(opened)
    stored = {id(array) for array in stored_arrays(opened)}
    for before, after in zip(_arrays(original), _arrays(weights), strict=True):
        if id(before) not in stored and not np.array_equal(before, after):
            raise InputError(
                "A bias, start state or threshold has changed that the model's file has no place "
                "for. Change only its stored_arrays."
            )
    changed = {name: np.hstack(parts) for name, parts in _placed(wiring, weights, original)}
    changed |= {name: changed[name].T for name in wiring.transposed}
    if (states := wiring.start_states) and _has_own_places(states.places):
        sizes = [contents.tensors[name].numel() for name in states.names]
        numbers = np.split(weights.start[np.argsort(states.places)], np.cumsum(sizes)[:-1])
        changed |= zip(states.names, numbers, strict=True)
    tensors = {}
    for name, array in changed.items():
        old = contents.tensors[name]
        holder, key = contents.holders[name]
        dtype = torch.promote_types(old.dtype, torch.float32)
        tensors[id(holder), key] = torch.tensor(array, dtype=dtype).reshape(old.shape)
    _save(_rebuilt(contents.tree, tensors, {}), Path(path))


def write_traced(opened: OpenedModel, tuned: TracedNetwork, path: PathLike) -> None:
    """As the state dict of the user's module, or as our checkpoint if that is what was read."""
    original, contents = opened.model, opened.reading.contents
    assert isinstance(original, TracedNetwork)
    if contents is not None:
        arrays = tuned.own_graph.parameter_arrays()
        places = ((contents.holders[name], array) for name, array in arrays.items())
        tensors = {(id(holder), key): torch.tensor(array) for (holder, key), array in places}
        _save(_rebuilt(contents.tree, tensors, {}), check_writable(path))
    elif state_dict := state_dict_of(tuned, original):
        _save(state_dict, check_writable(path))
    else:
        raise InputError("This network has no module to save. Give the model's file or module.")


def _layout(opened: OpenedModel) -> tuple[Contents, Wiring, Weights]:
    contents, wiring, model = opened.reading.contents, opened.reading.wiring, opened.model
    if not isinstance(model, RecurrentNetwork) or contents is None or wiring is None:
        raise InputError(
            "Only a one-way recurrent network that was read from its weights can be saved again."
        )
    if wiring.head_is_beside:
        raise InputError(
            "A head that reads the state before the last cannot be saved again. Let it read the "
            "new state."
        )
    return contents, wiring, model.weights


def _placed(
    wiring: Wiring, weights: Weights, original: Weights
) -> Iterator[tuple[str, list[Floats]]]:
    """Each tensor's name, with the arrays that it holds side by side."""
    if wiring.entry and not wiring.entry_is_linear and weights.embedding is not None:
        yield wiring.entry.weight_name, [weights.embedding]
    for level, layer in zip(wiring.levels, weights.layers, strict=True):
        for fields, name in level.storage[0].names.items():
            yield name, [getattr(layer, field) for field in fields]
    # An activation before the head is a first layer of its own.
    skipped = not np.array_equal(original.head[0].weight, wiring.head[0].weight)
    for matrix, dense in zip(wiring.head, weights.head[skipped:], strict=False):
        for name, array in zip(matrix.tensor_names, (dense.weight, dense.bias), strict=False):
            yield name, [array]


def _has_own_places(places: Any) -> bool:
    return bool(np.array_equal(np.sort(places), np.arange(len(places))))


def _arrays(weights: Weights) -> Iterator[Floats]:
    for part in (weights, *weights.layers, *weights.head):
        yield from (value for value in vars(part).values() if isinstance(value, np.ndarray))


def _rebuilt(node: Any, tensors: dict[tuple[int, str], Tensor], done: dict[int, Any]) -> Any:
    """A copy with the new tensors. An object whose class we lack becomes a dict of attributes."""
    if id(node) in done:
        return done[id(node)]
    done[id(node)] = None  # cuts a cycle
    copy: Any = node
    if is_module(node):
        copy = dict(_state_dict(node, "", tensors))
    elif isinstance(node, dict | StandIn):
        copy = type(node)() if type(node) in (dict, OrderedDict) else {}
        for key, value in attributes(node).items():
            new = tensors.get((id(node), str(key)))
            copy[_rebuilt(key, tensors, done)] = (
                _rebuilt(value, tensors, done) if new is None else new
            )
        if getattr(type(node), "origin", "") == "argparse.Namespace":
            copy = argparse.Namespace(**copy)
    elif type(node) in (list, tuple, set):
        copy = type(node)(_rebuilt(item, tensors, done) for item in node)
    elif isinstance(node, type) and issubclass(node, StandIn):
        copy = node.origin
    done[id(node)] = copy
    return copy


def _state_dict(
    module: Any, path: str, tensors: dict[tuple[int, str], Tensor]
) -> Iterator[tuple[str, Tensor]]:
    members = attributes(module)
    passing = members.get("_non_persistent_buffers_set", ())
    for holder in (members["_parameters"], attributes(members.get("_buffers"))):
        for name, tensor in holder.items():
            if isinstance(tensor, Tensor) and name not in passing:
                yield join(path, name), tensors.get((id(holder), name), tensor.detach())
    for name, child in members["_modules"].items():
        if is_module(child):
            yield from _state_dict(child, join(path, name), tensors)


def _save(tree: dict[str, Any], path: Path) -> None:
    """The extension chooses between safetensors and torch's format."""
    metadata = tree.pop("__metadata__", None)
    if path.suffix.lower() != ".safetensors":
        save_file(path, {"state_dict": tree, **metadata} if metadata else tree)
        return
    if not all(isinstance(value, Tensor) for value in tree.values()):
        raise InputError(f"{path} cannot hold what is saved beside the weights. Write a .pt file.")
    from safetensors.torch import save

    tensors = {name: tensor.contiguous().clone() for name, tensor in tree.items()}
    write_atomically(path, save(tensors, metadata or None))
