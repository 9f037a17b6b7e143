"""No output replaces an input, or another output.

An output is an argument of the type `OUTPUT`. Whatever else was typed may name an input, so a new
flag is protected without being declared.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations, product
from pathlib import Path
from typing import NamedTuple

import click

from rnn2fsa.cli.options import FILE, OUTPUT
from rnn2fsa.errors import InputError
from rnn2fsa.files import is_same_file, refuse_overwriting

_KEPT_IN_A_RUN = ("extraction.npz", "job.json")


class Argument(NamedTuple):
    parameter: click.Parameter
    text: str

    @property
    def name(self) -> str:
        is_flag = isinstance(self.parameter, click.Option)
        return self.parameter.opts[0] if is_flag else self.parameter.human_readable_name


def inputs_among(arguments: Sequence[Argument]) -> list[str]:
    return [
        text
        for parameter, text in arguments
        if parameter.type is FILE or parameter.type is click.STRING
    ]


def check_outputs(arguments: Sequence[Argument]) -> None:
    """Refuse a clash before the work starts."""
    outputs = [each for each in arguments if each.parameter.type is OUTPUT]
    inputs = inputs_among(arguments)
    for output in outputs:
        if os.path.isfile(output.text):  # noqa: PTH113  (Path.is_file raises on a long name.)
            refuse_overwriting(output.text, *inputs, *_read_with(inputs))
        _refuse_file_of_a_run(output.text, inputs)
    paths = [each for each in arguments if each.parameter.type is FILE]  # such as a new run folder
    for first, second in (*combinations(outputs, 2), *product(outputs, paths)):
        is_folder = os.path.isdir(first.text)  # noqa: PTH112
        if first != second and not is_folder and is_same_file(first.text, second.text):
            raise InputError(
                f"{first.name} {first.text} and {second.name} {second.text} name the same file. "
                "Give each its own."
            )


def _read_with(inputs: Sequence[str]) -> Iterator[Path]:
    """The files that inputs bring along: ONNX's weights, and all that the user's code imports."""
    from rnn2fsa.sweeps.inputs import code_input, file_input, split_code

    for text in inputs:
        with suppress(InputError, ValueError):  # the command will say what is wrong with it
            is_code = split_code(text)[0] and not os.path.exists(text)  # noqa: PTH110
            found = code_input(text) if is_code else file_input(text)
            yield from (found.folder / name for name in found.files)


def _refuse_file_of_a_run(output: str, inputs: Sequence[str]) -> None:
    target = Path(os.path.realpath(output))
    if target.name in _KEPT_IN_A_RUN:
        for folder in inputs:
            if any(is_same_file(folder, parent) for parent in target.parents[:2]):
                raise InputError(f"{output} is part of the run in {folder}. Choose another name.")
