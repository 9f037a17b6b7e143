"""Putting an open choice to the user: as a question at a terminal, or else as commands."""

import shlex
import sys

import click

from rnn2fsa.loading.choices import OpenChoice
from rnn2fsa.loading.options import MAX_PAD_TO, Change, as_arguments, typed


def can_ask() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


def ask(choice: OpenChoice) -> Change:
    """There is no default, since a wrong guess gives wrong answers."""
    from rnn2fsa.automata.spelling import printable

    lines = f"{choice.name}: {choice.question}".split("\n")
    for number, each in enumerate(choice.choices, 1):
        lines.append(f"{number}. {typed(each.options)}: {', '.join(each.answers)}")
    click.echo("\n".join(map(printable, [*lines, *choice.notes])), err=True)
    number = click.prompt("Which is it", type=click.IntRange(1, len(choice.choices)), err=True)
    chosen = dict(choice.choices[number - 1].options)
    if guess := chosen.get("pad_to"):
        marks = guess - (chosen.get("cut_to") or guess)
        lengths = click.IntRange(marks + 1, MAX_PAD_TO)
        chosen["pad_to"] = click.prompt("Padded to what length", type=lengths, err=True)
        if chosen.get("cut_to"):
            chosen["cut_to"] = chosen["pad_to"] - marks
    click.echo(printable(f"Next time, add {typed(chosen)}"), err=True)
    return chosen


def with_flags(change: Change) -> str:
    """The command that is running, as it was typed, with more flags."""
    given = list(click.get_current_context().meta["arguments"])
    end = given.index("--") if "--" in given else len(given)
    return shlex.join(["rnn2fsa", *given[:end], *as_arguments(change), *given[end:]])
