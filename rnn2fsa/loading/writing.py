"""Saving changed weights in the layout, and under the keys, that they were read from."""

import argparse
from collections import Counter, OrderedDict
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rnn2fsa.arrays import Floats
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike, check_writable, write_atomically
from rnn2fsa.loading.files.containers import (
    Contents,
    attributes,
    find_contents,
    is_module,
    join,
    read_file,
)
from rnn2fsa.loading.files.pickles import StandIn
from rnn2fsa.loading.inference.wiring import Wiring
from rnn2fsa.loading.live.traced_copies import module_holding, state_dict_of
from rnn2fsa.loading.opening import OpenedModel, open_model
from rnn2fsa.networks.padded import unpadded
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Weights
from rnn2fsa.networks.torch_files import save_file
from rnn2fsa.networks.traced.network import TracedNetwork


def stored_arrays(opened: OpenedModel) -> list[Floats]:
    """The arrays of `opened.model.weights` that the file has a place for. Only these may change.

    That leaves out absent biases, start states of zeros, and the layer that holds a threshold.
    """
    return [array for group in tied_arrays(opened) for array in group]


def tied_arrays(opened: OpenedModel) -> list[list[Floats]]:
    """The stored arrays in groups that must stay equal. Those tied in other ways are left out."""
    contents, wiring, weights = _layout(opened)
    placed, groups = dict(_placed(wiring, weights, weights)), list[list[Floats]]()
    starts = wiring.start_states.names if wiring.start_states else ()
    is_start_free = bool(wiring.start_states and _has_own_places(wiring.start_states.places))
    for names in _ties(contents):
        used = [name for name in names if name in placed]
        shapes = {(len(placed[name]), name in wiring.transposed) for name in used}
        if len(names) > 1 and not {*names}.isdisjoint(starts):
            is_start_free = False
        elif len(shapes) == 1 and all(_are_equal(contents, names[0], name) for name in names):
            groups += map(list, zip(*(placed[name] for name in used), strict=True))
    return groups + [[layer.start] for layer in weights.layers if is_start_free]


def has_layout(opened: OpenedModel) -> bool:
    """Whether changed weights could be saved."""
    wiring = opened.reading.wiring
    return bool(opened.reading.contents and wiring and not wiring.head_is_beside)


def read_back(
    opened: OpenedModel, tuned: RecurrentNetwork | TracedNetwork, path: Path
) -> RecurrentNetwork | TracedNetwork:
    """The network in a file that was written like `opened`, as the user's class would load it.

    Its reference is the user's module, if there is one, with the file's tensors.
    """
    if isinstance(tuned, TracedNetwork) and opened.reading.contents:
        checkpoint = open_model(path, opened.options).model
        assert isinstance(checkpoint, TracedNetwork)
        return checkpoint
    written = find_contents(*read_file(path), opened.options.key)
    arrays = {
        name: written.array(name)
        for name, tensor in written.tensors.items()
        if tensor.is_floating_point()
    }
    if isinstance(tuned, RecurrentNetwork):
        for names in _ties(_layout(opened)[0]):  # the last to be loaded overwrites the others
            if len(names) > 1 and _are_equal(_layout(opened)[0], names[0], names[-1]):
                arrays |= dict.fromkeys(names, arrays[names[-1]])
        tuned = replace(tuned, weights=_with_arrays(opened, tuned.weights, arrays))
    return replace(tuned, reference=module_holding(opened.model.reference, arrays))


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
    for names in _ties(contents):
        for first in (name for name in names if name in changed):
            equal = (name for name in names if _are_equal(contents, first, name))
            changed = dict.fromkeys(equal, changed[first]) | changed
    tensors = {}
    for name, array in changed.items():
        old = contents.tensors[name]
        holder, key = contents.holders[name]
        dtype = torch.promote_types(old.dtype, torch.float32)
        tensors[id(holder), key] = torch.tensor(array, dtype=dtype).reshape(old.shape)
    _save(_rebuilt(contents.tree, tensors, {}), Path(path))


def write_traced(opened: OpenedModel, tuned: TracedNetwork, path: PathLike) -> None:
    """As the state dict of the user's module, or as our checkpoint if that is what was read."""
    original, contents = unpadded(opened.model), opened.reading.contents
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
    contents, wiring, model = opened.reading.contents, opened.reading.wiring, unpadded(opened.model)
    if not isinstance(model, RecurrentNetwork) or contents is None or wiring is None:
        raise InputError(
            "Only a one-way recurrent network that was read from PyTorch weights can be saved "
            "again. Give its state dict or its module."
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


def _with_arrays(opened: OpenedModel, weights: Weights, arrays: dict[str, Floats]) -> Weights:
    """A copy in which all that the file has a place for comes from these tensors."""
    _, wiring, original = _layout(opened)
    weights = deepcopy(weights)
    for name, parts in _placed(wiring, weights, original):
        ends = np.cumsum([part.shape[-1] for part in parts])
        whole = arrays[name].T if name in wiring.transposed else arrays[name]
        whole = whole.reshape(*parts[0].shape[:-1], ends[-1])
        for part, piece in zip(parts, np.split(whole, ends[:-1], axis=-1), strict=True):
            part[...] = piece
    if states := wiring.start_states:
        numbers = np.concatenate([arrays[name].ravel() for name in states.names])
        ends = np.cumsum([layer.width for layer in weights.layers])
        if _has_own_places(states.places):
            pieces = np.split(numbers[states.places], ends[:-1])
            for layer, piece in zip(weights.layers, pieces, strict=True):
                layer.start[...] = piece
    return weights


def _ties(contents: Contents) -> list[list[str]]:
    """Names whose tensors are one: they share memory, or hold the same varied numbers.

    Some formats store a tied tensor twice, and trained weights are never equal by chance.
    """
    outlines = {  # sorting is slow, so it is kept for tensors that these do not tell apart
        name: (tensor.numel(), int(tensor.detach().float().view(torch.int32).sum()))
        for name, tensor in contents.tensors.items()
        if tensor.is_floating_point() and tensor.layout == torch.strided and not tensor.is_meta
    }
    counts, groups = Counter(outlines.values()), dict[object, list[str]]()
    for name, tensor in contents.tensors.items():
        key: object = name
        if name in outlines and counts[outlines[name]] > 1:
            key = tensor.data_ptr(), tensor.numel()
            numbers = np.sort(tensor.detach().cpu().double().numpy(), axis=None)
            if np.count_nonzero(np.diff(numbers)) + 1 > 3:
                key = numbers.tobytes()
        groups.setdefault(key, []).append(name)
    return list(groups.values())


def _are_equal(contents: Contents, first: str, second: str) -> bool:
    return first == second or torch.equal(contents.tensors[first], contents.tensors[second])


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
