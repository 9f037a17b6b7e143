"""The kinds of automaton that can be extracted. This module imports nothing heavy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from rnn2fsa.errors import InputError

if TYPE_CHECKING:
    from rnn2fsa.extraction.kind import Kind

# Each name's folder has a `kind.py`, which lists its objects in `KINDS`.
FOLDERS = {
    "dfa": "rnn2fsa.extraction.finite",
    "moore": "rnn2fsa.extraction.finite",
    "mealy": "rnn2fsa.extraction.finite",
    "probabilistic": "rnn2fsa.extraction.probabilistic",
    "pushdown": "rnn2fsa.extraction.pushdown",
    "program": "rnn2fsa.extraction.program",
}


def kind_named(name: str) -> "Kind[Any]":
    if name not in FOLDERS:
        raise InputError(f"The kind {name!r} cannot be extracted. Use {', '.join(FOLDERS)}.")
    kinds: list[Kind[Any]] = import_module(f"{FOLDERS[name]}.kind").KINDS
    return next(kind for kind in kinds if kind.name == name)
