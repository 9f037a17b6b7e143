"""Finding a model's tensors, and what was saved beside them, in whatever holds them."""

import re
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats
from rnn2fsa.errors import InputError
from rnn2fsa.files import check_readable
from rnn2fsa.loading.files.pickles import MAX_FILE_BYTES, SAVE_AGAIN, StandIn, load_pickled

MAX_NESTING = 100
MAX_TENSORS = 10_000
MAX_NUMBERS = 1 << 29

START_STATE = re.compile(
    r"(^|[._])_?([hc]x?_?0|init\w*|start\w*|(hidden|cell|state)_?(0|state|init)?\d*)([._]|$)", re.I
)
_RECORDS = re.compile(r"(^|[._])(loss(es)?|history|confusion|metrics|predictions)([._]|$)", re.I)
_MOST_SETTINGS = 1000  # a larger dict is data, such as a vocabulary
_HOLDERS = (dict, list, tuple, StandIn, nn.Module)
_NAMES_LISTED = 6


@dataclass(frozen=True)
class Module:
    """A pickled or live module, without its code."""

    kind: str  # the name of its class, if that is torch's own
    attributes: dict[str, Any]
    children: tuple[str, ...]


@dataclass
class Contents:
    """Tensors and modules by their dotted names."""

    tree: Any
    container: str = ""
    tensors: dict[str, Tensor] = field(default_factory=dict)
    modules: dict[str, Module] = field(default_factory=dict)
    holders: dict[str, tuple[Any, str]] = field(default_factory=dict)  # a tensor's dict, and key
    beside: dict[str, Any] = field(default_factory=dict)  # vocabularies, settings and the like

    def setting(self, name: str, allowed: tuple[str, ...]) -> str | None:
        """A choice that was saved beside the weights, as among hyperparameters."""
        saved = (v for path, v in self.beside.items() if path.rpartition(".")[2] == name)
        return next((v.lower() for v in saved if isinstance(v, str) and v.lower() in allowed), None)

    def array(self, name: str) -> Floats:
        tensor = self.tensors[name]
        if tensor.is_meta or tensor.layout != torch.strided or not tensor.is_floating_point():
            raise InputError(
                f"{name} is not a plain tensor of real numbers. Save the model before it is "
                "quantised or made sparse, or run it with --from."
            )
        array = tensor.detach().to("cpu", torch.float32).numpy().copy()
        if not np.isfinite(array).all():
            raise InputError(f"{name} holds NaN or infinity. Use a checkpoint from before that.")
        return array


def read_file(path: Path) -> tuple[Any, str]:
    """What a file holds, and the name of its format."""
    if check_readable(path).stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is over {MAX_FILE_BYTES >> 30} GiB. Run the model with --from.")
    with path.open("rb") as file:
        head = file.read(64)
    if head.startswith(b"version https://git-lfs"):
        raise InputError("it is a Git LFS pointer, not the model. Run `git lfs pull`.")
    if head[8:9] != b"{" or head.startswith(b"PK\3\4"):
        return load_pickled(path), "torch"
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, "pt") as stored:
            tensors = {name: stored.get_tensor(name).clone() for name in stored.keys()}  # noqa: SIM118
            return tensors | {"__metadata__": stored.metadata() or {}}, "safetensors"
    except SafetensorError:
        raise InputError("it is cut short or damaged. Copy or save it again.") from None


def find_contents(tree: Any, file_format: str, key: str | None = None) -> Contents:
    """Several state dicts are parts of one model, unless they are versions of it."""
    contents = Contents(tree)
    models: dict[str, Contents] = {}
    for path, node in _walk(tree, "", 0, set()):
        if is_module(node) or _is_state_dict(node):
            models[path] = _collect(node, path, Contents(node), 0)
        if not isinstance(node, Tensor):
            contents.beside[path] = node
    models = {path: model for path, model in models.items() if _has_matrix(model)}
    if not models:
        raise InputError(f"it holds no weights. {SAVE_AGAIN}.")
    for model in models.values():  # before versions are compared
        _check_size(model)
    chosen = _choose(models, key)
    for model in chosen.values():
        contents.tensors |= model.tensors
        contents.modules |= model.modules
        contents.holders |= model.holders
    if key is None and isinstance(tree, dict) and "" not in chosen:
        _add_start_states(tree, contents)
    _check_size(contents)
    for path, module in contents.modules.items():
        for name, value in () if module.kind else module.attributes.items():
            if isinstance(value, str | int | float):  # a setting of one of the owner's classes
                contents.beside.setdefault(join(path, name), value)
    contents.container = _describe(tree, file_format, contents, list(chosen))
    if len(chosen) == 1 and (prefix := next(iter(chosen))):
        for table in (contents.tensors, contents.modules, contents.holders):
            _remove_prefix(table, prefix)
    return contents


def attributes(node: object) -> dict[Any, Any]:
    if isinstance(node, dict):
        return node
    return vars(node) if isinstance(node, StandIn | nn.Module) else {}


def join(prefix: str, name: object) -> str:
    return f"{prefix}.{name}" if prefix else str(name)


def listing(names: list[str]) -> str:
    rest = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


def _walk(node: Any, path: str, depth: int, seen: set[int]) -> Iterator[tuple[str, Any]]:
    """Every value, save an optimiser's state, a module's parts and the items of plain lists."""
    _check_depth(depth)
    items = vars(node) if isinstance(node, Namespace | SimpleNamespace) else attributes(node)
    if id(node) in seen or "param_groups" in items:
        return
    yield path, node
    if isinstance(node, list | tuple):
        items = dict(enumerate(node))
    if items:
        seen.add(id(node))
    named = not isinstance(node, list | tuple) and len(items) <= _MOST_SETTINGS
    for name, value in items.items():
        if is_module(node) and (str(name).startswith("_") or _holds_modules(value)):
            continue
        if isinstance(name, str | int) and (named or isinstance(value, _HOLDERS)):
            yield from _walk(value, join(path, name), depth + 1, seen)


def _holds_modules(value: object) -> bool:
    return any(map(is_module, value if isinstance(value, list | tuple) else [value]))


def is_module(node: object) -> bool:
    parts = (attributes(node).get(name) for name in ("_modules", "_parameters"))
    return not isinstance(node, dict) and all(isinstance(part, dict) for part in parts)


def _is_state_dict(node: object) -> bool:
    return isinstance(node, dict) and any(isinstance(value, Tensor) for value in node.values())


def _has_matrix(model: Contents) -> bool:
    """Losses, confusion matrices and random states are saved as tensors too."""
    return any(
        tensor.dim() >= 2
        and (tensor.is_floating_point() or name.endswith("weight"))
        and not _RECORDS.search(name)
        for name, tensor in model.tensors.items()
    )


def _collect(node: Any, path: str, into: Contents, depth: int) -> Contents:
    _check_depth(depth)
    holders = [node]
    if is_module(node):
        members = attributes(node)
        holders = [members["_parameters"], attributes(members.get("_buffers"))]
        children = {name: child for name, child in members["_modules"].items() if is_module(child)}
        into.modules[path] = Module(_kind(node), members, tuple(map(str, children)))
        for name, child in children.items():
            _collect(child, join(path, name), into, depth + 1)
    for holder in holders:
        for name, value in holder.items():
            if isinstance(value, Tensor) and isinstance(name, str | int):
                into.tensors[join(path, name)] = value
                into.holders[join(path, name)] = (holder, str(name))
    _check_count(into)
    return into


def _kind(node: object) -> str:
    origin = f"{type(node).__module__}.{type(node).__name__}"
    if isinstance(node, StandIn):
        origin = type(node).origin
    return origin.rpartition(".")[2] if origin.startswith("torch.nn.") else ""


def _choose(models: dict[str, Contents], key: str | None) -> dict[str, Contents]:
    if key is not None:
        chosen = {path: model for path, model in models.items() if f"{path}.".startswith(f"{key}.")}
        if not chosen:
            held = listing([path for path in models if path]) or "the top level; leave out --key"
            raise InputError(f"it has no weights under {key!r}. They are under {held}.")
        models = chosen
    versions: dict[object, tuple[str, list[Tensor]]] = {}
    for path, model in models.items():
        named = sorted((name[len(path) :].lstrip("."), t) for name, t in model.tensors.items())
        recurs = {"_hh" in name for name, _ in named if re.search(r"weight(_hh|$)", name)}
        if recurs != {True, False}:  # a part: it lacks either the cell or the head
            versions[path] = (path, [])
            continue
        shapes = tuple((name.removeprefix("module."), tensor.shape) for name, tensor in named)
        tensors = [tensor for _, tensor in named]
        first, others = versions.setdefault(shapes, (path, tensors))
        if first != path and not all(map(torch.equal, tensors, others)):
            raise InputError(
                f"it holds several versions of the model, under {first} and {path}. "
                f"Choose one, as in --key {first}."
            )
    return {path: models[path] for path, _ in versions.values()}


def _add_start_states(tree: dict[Any, Any], contents: Contents) -> None:
    for name, value in tree.items():
        is_vector = isinstance(value, Tensor) and value.is_floating_point() and value.numel() > 1
        if is_vector and isinstance(name, str) and START_STATE.search(name):
            contents.tensors[name] = value
            contents.holders[name] = (tree, name)


def _describe(tree: Any, file_format: str, contents: Contents, paths: list[str]) -> str:
    if file_format != "torch":
        return file_format
    what = "pickled module" if contents.modules else "state dict"
    if isinstance(tree, dict) and "pytorch-lightning_version" in tree:
        what = f"Lightning checkpoint, {what}"
    return f"{what} under {listing(paths)}" if all(paths) else what


def _remove_prefix(table: dict[str, Any], prefix: str) -> None:
    def shortened(name: str) -> str:
        return "" if name == prefix else name.removeprefix(f"{prefix}.")

    renamed = {shortened(name): value for name, value in table.items()}
    table.clear()
    table.update(renamed)


def _check_count(contents: Contents) -> None:
    if len(contents.tensors) + len(contents.modules) > MAX_TENSORS:
        raise InputError(f"it has over {MAX_TENSORS:,} tensors. Run the model with --from.")


def _check_size(contents: Contents) -> None:
    _check_count(contents)
    if sum(tensor.numel() for tensor in contents.tensors.values()) > MAX_NUMBERS:
        raise InputError(f"it has over {MAX_NUMBERS:,} weights. Run the model with --from.")


def _check_depth(depth: int) -> None:
    if depth > MAX_NESTING:
        raise InputError(f"it is nested over {MAX_NESTING} deep. {SAVE_AGAIN}.")
