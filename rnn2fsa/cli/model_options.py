"""The flags that say how to read a model, for every command that opens one."""

import functools
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rnn2fsa.budget import Meter
from rnn2fsa.cli.questions import ask, can_ask, with_flags
from rnn2fsa.errors import InputError
from rnn2fsa.loading.choices import OpenChoice
from rnn2fsa.loading.options import CHOICES, FIXED_TEXTS, ModelOptions, flag

if TYPE_CHECKING:
    from rnn2fsa.loading.opening import OpenedModel

# Each flag's placeholder and help.
_FLAGS = {
    "alphabet": ("SYMBOLS", "The model's symbols in order: 01, a,b,c, a JSON list or a file."),
    "nonlinearity": (None, "An Elman cell's activation."),
    "start": ("SYMBOL", "The symbol or input row that is read before every word, or none."),
    "end": ("SYMBOL", "The symbol or input row that is read after every word, or none."),
    "threshold": (
        "P",
        "The probability from which a two-class model accepts, or a language model's symbol.",
    ),
    "premise": ("TEXT", "For an entailment model: the premise. A word is then a hypothesis."),
    "question": ("TEXT", "For a reader: the question. A word is then a passage."),
    "code": ("MODULE:NAME", "Run your own code to build the model, or to answer."),
    "device": ("DEVICE", "Where torch runs (default cpu)."),
    "accept": ("CLASS", "The accepting class of two (default 1)."),
    "classes": (
        "NAMES",
        "The classes' names, in the order of the outputs; numbers; or next, for a language model.",
    ),
    "scores": (None, "What the model's outputs are, for the threshold."),
    "reserved": ("SYMBOLS", "Symbols, input rows or ranges (6-254) that no word holds; or none."),
    "pad_to": ("N", "Pad shorter words to N inputs, start and end included; or none."),
    "cut_to": ("N", "Keep only the first N symbols of a word; or none."),
    "pad_side": (None, "Where the padding goes (default right)."),
    "pad": ("SYMBOL", "The symbol or input row to pad with, or zeros."),
    "direction": (None, "In which order a word's symbols are fed (default forward)."),
    "embedding": ("FILE", "A .npy table with each symbol's input vector, or one-hot."),
    "pooling": (None, "What the head reads of the top layer (default last); cell is an LSTM's c."),
    "head_activation": (
        "NAMES",
        "Between the head's layers, or before each: relu, linear, tanh, gelu, ...",
    ),
    "key": ("KEY", "Which state dict to read, where the file has several."),
    "order": ("NAMES", "The modules from input to output, where several orders fit."),
    "recurrent": ("NAMES", "The linear layers of a hand-written Elman cell."),
    "initial": ("NAMES", "The weights that are the start state: h, then c."),
    "unused": ("NAMES", "Weights, modules or saved settings that forward does not use."),
}
_TYPES: dict[str, Any] = {"threshold": float} | {
    name: click.Choice(choices, case_sensitive=False)
    for name, choices in CHOICES.items()
    if _FLAGS[name][0] is None
}
_EVERYDAY = (
    "alphabet",
    "nonlinearity",
    "start",
    "end",
    "threshold",
    *FIXED_TEXTS,
    "code",
    "device",
)


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the flags, and pass them as one `options`. Only `inspect --help` lists the rare ones."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **named: Any) -> Any:
        given = {field.name: named.pop(f"model_{field.name}") for field in fields(ModelOptions)}
        options = ModelOptions(**{k: value for k, value in given.items() if value is not None})
        while True:
            try:
                return command(*arguments, options=options, **named)
            except OpenChoice as choice:
                if not can_ask():
                    raise InputError(choice.message(with_flags)) from None
                options = replace(options, **ask(choice))

    lists_all = command.__module__.endswith(".inspect")
    for name, (metavar, text) in reversed(_FLAGS.items()):
        if name == _EVERYDAY[-1] and not lists_all:
            text += " `rnn2fsa inspect --help` lists more flags for reading a model."
        click.option(
            flag(name),
            f"model_{name}",
            type=_TYPES.get(name),
            metavar=metavar,
            help=text,
            hidden=name not in _EVERYDAY and not lists_all,
        )(gathered)
    return gathered


def open_for_command(
    path: Path | None,
    options: ModelOptions,
    words: Path | None = None,
    *,
    kind: str | None = None,
    meter: Meter | None = None,
) -> "OpenedModel":
    """Open a model, and print what was assumed on standard error."""
    from rnn2fsa.loading.opening import open_model
    from rnn2fsa.report.terminal.inspection import print_assumptions

    opened = open_model(path, options, words=words, kind=kind, meter=meter)
    if (kind or opened.model.kind) != "program":  # for which the whole target is the answer
        print_assumptions(opened.summary)
    return opened
