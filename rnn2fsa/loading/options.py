"""What a user can say about a model that its file does not."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike

Symbols = PathLike | Iterable[str] | Mapping[str, int]
Row = str | int  # a symbol's name, or the number of its input row
Change = Mapping[str, Any]  # some options, by name

NONE = "none"
NEXT = "next"  # as --classes, says that the outputs are next symbols
NUMBERS = "numbers"  # as --classes, says that they are classes without names
ZEROS = "zeros"
ONE_HOT = "one-hot"
FROM = "--from 'models.py:Class(arguments)'"  # the advice for what only its own code can run
MAX_PAD_TO = 100_000
FIXED_TEXTS = ("premise", "question")  # the options that fix one of a model's two texts

CELL_ACTIVATIONS = ("tanh", "relu", "sigmoid", "linear")
HEAD_ACTIVATIONS = ("relu", "linear", "tanh", "sigmoid", "gelu", "leaky-relu", "elu", "silu")
POOLINGS = ("last", "last-step", "mean", "max", "sum", "cell")
CHOICES = {
    "nonlinearity": CELL_ACTIVATIONS,
    "head_activation": HEAD_ACTIVATIONS,
    "pooling": POOLINGS,
    "pad_side": ("left", "right"),
    "direction": ("forward", "backward"),
    "scores": ("logits", "probabilities"),
}
_LENGTHS = ("pad_to", "cut_to")
_LISTS = ("head_activation", "order", "recurrent", "initial", "unused")


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    """Each field is the flag of that name; `None` leaves it to the file, or to an assumption.

    A list may be given as one string with commas.
    """

    alphabet: Symbols | None = None
    start: Row | None = None
    end: Row | None = None
    reserved: Row | Sequence[Row] | None = None
    pad_to: int | None = None  # 0, or the text `none`, says that there is no padding
    cut_to: int | None = None  # likewise
    pad_side: str | None = None
    pad: Row | None = None
    direction: str | None = None
    embedding: PathLike | None = None

    nonlinearity: str | None = None
    pooling: str | None = None
    head_activation: str | Sequence[str] | None = None

    threshold: float | None = None
    accept: Row | None = None
    classes: Symbols | Iterable[Output] | None = None
    scores: str | None = None

    key: str | None = None
    order: str | Sequence[str] | None = None
    recurrent: str | Sequence[str] | None = None
    initial: str | Sequence[str] | None = None
    unused: str | Sequence[str] | None = None

    premise: str | None = None
    question: str | None = None

    code: str | None = None  # --from
    device: str = "cpu"

    def __post_init__(self) -> None:
        for name, allowed in CHOICES.items():
            value = getattr(self, name)
            for choice in listed(value) if name in _LISTS else [value]:
                if choice is not None and choice not in allowed:
                    raise InputError(f"{flag(name)} is {choice!r}. Use {', '.join(allowed)}.")
        if self.threshold is not None and not 0 < self.threshold < 1:
            raise InputError(f"--threshold is {self.threshold}. Give a number between 0 and 1.")
        for name in _LENGTHS:
            object.__setattr__(self, name, _length(name, getattr(self, name)))
        for name in FIXED_TEXTS:
            if not isinstance(getattr(self, name), str | None):
                raise InputError(f"The {name} is no string. Give its words in one.")
        if not self.pad_to and (self.pad_side or self.pad is not None):
            raise InputError("Padding needs a length. Give --pad-to.")

    def given(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        values = ((option, getattr(self, option.name)) for option in fields(self))
        return {
            option.name: value
            for option, value in values
            if value is not None and (option.default is None or value != option.default)
        }


def _length(name: str, given: object) -> int | None:
    if given is None:
        return None
    text = "0" if str(given).lower() == NONE else str(given)
    if not re.fullmatch("[0-9]{1,9}", text) or int(text) > MAX_PAD_TO:
        raise InputError(f"{flag(name)} is {given}. Give 1 to {MAX_PAD_TO:,}, or {NONE}.")
    return int(text)


@dataclass(frozen=True)
class Ambiguity:
    """A choice of which the file shows a sign. Evidence or the user has to settle it."""

    text: str  # completes "it does not say"
    answers: tuple[Change, ...]  # besides the usual one


@dataclass(frozen=True)
class Assumption:
    """Something that the file does not say, and the other options that labels could favour."""

    text: str
    alternatives: tuple[Change, ...] = ()
    flags: Change = field(default_factory=dict)  # the options that would say the same
    question: Ambiguity | None = None
    brief: str | None = None  # for what holds of nearly every model: its words in a summary line


class Undecided(InputError):
    """A refusal that any of `alternatives` would lift, so labelled words can settle it."""

    def __init__(self, message: str, alternatives: Iterable[Change] = ()) -> None:
        super().__init__(message)
        self.alternatives = tuple(alternatives)


def other_values(name: str, values: Iterable[object], assumed: object) -> tuple[Change, ...]:
    return tuple({name: value} for value in values if value != assumed)


def listed(value: Any) -> list[Any]:
    """The items of an option that holds a list."""
    if value is None or value == NONE:
        return []
    if isinstance(value, str) and len(value) != 1:
        return [item.strip() for item in value.split(",") if item.strip()]
    return list(value) if isinstance(value, Iterable) else [value]


def flag(name: str) -> str:
    return "--from" if name == "code" else "--" + name.replace("_", "-")


def typed(change: Change) -> str:
    return shlex.join(as_arguments(change))


def as_arguments(change: Change) -> list[str]:
    """Options as they are typed."""
    arguments = []
    for name, value in change.items():
        text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        is_none = not text or (name in _LENGTHS and not value)
        arguments += [flag(name), NONE if is_none else text]
    return arguments
