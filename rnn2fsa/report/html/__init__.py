"""Reports to explore in a browser. Each is one file, which loads nothing from anywhere.

This module holds what a command needs before its work starts, and imports nothing heavy.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from rnn2fsa.files import check_writable

if TYPE_CHECKING:
    from rnn2fsa.loading.opening import OpenedModel

_SUFFIXES = (".html", ".htm")


@dataclass(frozen=True)
class Subject:
    """What an extraction was made from. Without the model, there are no hidden states to show."""

    name: str
    opened: "OpenedModel | None" = None
    word_classes: Path | None = None
    seed: int = 0


def is_report(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def check_output(path: Path) -> Path:
    """Refuse what is neither a report nor an automaton's file, or cannot be written."""
    from rnn2fsa.automata import formats

    return check_writable(path) if is_report(path) else formats.check_output(path, _SUFFIXES[0])
