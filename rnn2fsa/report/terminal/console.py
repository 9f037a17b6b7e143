"""The terminal. Users' text is never read as markup or as control codes."""

from rich.console import Console

from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import printable

__all__ = ["counted", "output_text", "printable", "standard_error", "standard_output", "warn"]


def standard_output() -> Console:
    """For results. Lines are not wrapped, so that a word can be pasted."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True)


def standard_error() -> Console:
    """For progress and warnings."""
    return Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def warn(message: str) -> None:
    standard_error().print(f"Warning: {printable(message)}", style="yellow")


def output_text(output: Output) -> str:
    if isinstance(output, bool):
        return "accept" if output else "reject"
    return printable(str(output))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
