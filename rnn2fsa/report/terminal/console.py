"""The terminal. Users' text is never read as markup or as control codes."""

import os

from rich.console import Console

from rnn2fsa.automata.spelling import counted, output_text, printable

__all__ = ["counted", "output_text", "printable", "standard_error", "standard_output", "warn"]


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit with status 1. Work goes on without a reader of its progress."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())
        if not self.stderr:
            raise BrokenPipeError


def standard_output() -> Console:
    """For results. Lines are not wrapped, so that a word can be pasted."""
    return _Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def standard_error() -> Console:
    """For progress and warnings."""
    return _Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def warn(message: str) -> None:
    standard_error().print(f"Warning: {printable(message)}", style="yellow")
