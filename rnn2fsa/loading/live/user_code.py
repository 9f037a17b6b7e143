"""`--from MODULE:NAME`: the one place where the user's code is imported, because they named it."""

import ast
import importlib
import importlib.util
import re
import sys
from functools import reduce
from pathlib import Path
from typing import Any

import cloudpickle
from torch import Tensor, nn

from rnn2fsa.errors import InputError, ModelFailure
from rnn2fsa.loading.files.containers import find_contents, listing, read_file
from rnn2fsa.loading.live.guard import running_user_code
from rnn2fsa.loading.live.module_calls import required_arguments
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.protocol import Model

Beside = dict[str, Any]
Arguments = tuple[list[Any], dict[str, Any]]

_NAME = re.compile(r"(.+?):\s*([\w.]+)\s*(\(.*\))?", re.DOTALL)
_WRAPPERS = ("module", "_orig_mod")


def run_user_code(name: str, path: Path | None, options: ModelOptions) -> tuple[Any, Beside]:
    """The model that `name` is or builds, and what the file holds beside the weights it got.

    A function of one argument is handed the path, if there is one, and otherwise is the model.
    A module that was built without the path gets the file's weights.
    """
    source, member, arguments = _parsed(name)
    remedy = "Check the file and the name."
    try:
        with running_user_code():
            model = reduce(getattr, member.split("."), _imported(source))
            remedy = _remedy(model, f"{source}:{member}")
            if arguments is not None:
                model = model(*arguments[0], **arguments[1])
            elif callable(model) and not isinstance(model, nn.Module):
                if not required_arguments(model):
                    model = model()
                elif path is not None:
                    model, path = model(str(path)), None
                elif isinstance(model, type):
                    model = model()
    except ModelFailure as error:
        raise InputError(f"Cannot run --from {name}: {error}. {remedy}") from error.__cause__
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


def _parsed(name: str) -> tuple[str, str, Arguments | None]:
    """The module or file, the name in it, and the arguments in brackets if there are any."""
    parts = _NAME.fullmatch(name.strip())
    if not parts:
        raise InputError(
            f"--from is {name!r}. Write MODULE:NAME, as in my_model:load or 'models.py:Net(2, 16)'."
        )
    source, member, brackets = parts.groups()
    if brackets is None:
        return source, member, None
    try:
        call = ast.parse(f"f{brackets}", mode="eval").body
        if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Name)) or any(
            word.arg is None for word in call.keywords
        ):
            raise ValueError
        named = {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
        return source, member, ([*map(ast.literal_eval, call.args)], named)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise InputError(
            f"The arguments {brackets} of --from are not literals. Give only numbers, quoted "
            "strings, True, False, None and lists, or name a function that builds the model."
        ) from None


def _remedy(member: Any, name: str) -> str:
    if not (isinstance(member, type) and issubclass(member, nn.Module)):
        return "Name a function that takes the model's path, or nothing, and returns the model."
    needed = ", ".join(f"{argument}=..." for argument in required_arguments(member))
    return f"Give the class the arguments of its training: --from '{name}({needed})'."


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
    cloudpickle.register_pickle_by_value(module)  # no other process can import it by that name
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
