"""`--from MODULE:NAME`: the one place where the user's code is imported, because they named it."""

import importlib
import importlib.util
import sys
from functools import reduce
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import find_contents, listing, read_file
from rnn2fsa.loading.live.forwards import summary
from rnn2fsa.loading.live.module_calls import required_arguments
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.protocol import Model

Beside = dict[str, Any]

_WRAPPERS = ("module", "_orig_mod")


def run_user_code(name: str, path: Path | None, options: ModelOptions) -> tuple[Any, Beside]:
    """The model that `name` is or builds, and what the file holds beside the weights it got.

    A function of one argument is handed the path, if there is one, and otherwise is the model.
    A module that was built without the path gets the file's weights.
    """
    module, colon, member = name.rpartition(":")
    if not (module and colon and member):
        raise InputError(f"--from is {name!r}. Write MODULE:NAME, as in my_model:load.")
    try:
        model = reduce(getattr, member.split("."), _imported(module))
        if callable(model) and not isinstance(model, nn.Module):
            if not required_arguments(model):
                model = model()
            elif path is not None:
                model, path = model(str(path)), None
    except (Exception, SystemExit) as error:  # the user's code may raise anything
        raise InputError(
            f"Cannot run --from {name}: {summary(error)}. Name a function that takes the model's "
            "path, or nothing, and returns the model."
        ) from error
    if isinstance(model, type) or not (callable(model) or isinstance(model, Model)):
        raise InputError(
            f"--from {name} gives a {type(model).__name__}. Name a function that returns a "
            "module, or a function of a word."
        )
    beside: Beside = {}
    if path is not None:
        if not isinstance(model, nn.Module):
            raise InputError(f"--from {name} does not take it. Give the function a path argument.")
        contents = find_contents(*read_file(path), options.key)
        _load_weights(model, contents.tensors)
        beside = contents.beside
    return (model.to(options.device) if isinstance(model, nn.Module) else model), beside


def _imported(name: str) -> Any:
    """By name, from the current folder too, or by the path of a .py file."""
    folder = Path(name).resolve().parent if name.endswith(".py") else Path.cwd()
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    if not name.endswith(".py"):
        importlib.invalidate_caches()
        return importlib.import_module(name)
    spec = importlib.util.spec_from_file_location(f"_from_{Path(name).stem}", name)
    assert spec is not None and spec.loader is not None
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _load_weights(module: nn.Module, saved: dict[str, Tensor]) -> None:
    tensors = {_unwrapped(name): tensor for name, tensor in saved.items()}
    wanted = {_unwrapped(name): name for name in module.state_dict()}
    first = next(iter(wanted), "")
    prefixes = [name.removesuffix(first) for name in tensors if f".{name}".endswith(f".{first}")]
    prefix = min(prefixes, key=len, default="")
    tensors = {n.removeprefix(prefix): t for n, t in tensors.items() if n.startswith(prefix)}
    if odd := sorted(tensors.keys() ^ wanted.keys()):
        raise InputError(
            f"it and the module of --from differ in the weights {listing(odd)}. Build the module "
            "as in training, or give the function a path argument and load the file there."
        )
    try:
        module.load_state_dict({wanted[name]: tensor for name, tensor in tensors.items()})
    except RuntimeError:
        raise InputError(
            "its weights have other shapes than the module of --from. Build that as in training."
        ) from None


def _unwrapped(name: str) -> str:
    return ".".join(part for part in name.split(".") if part not in _WRAPPERS)
