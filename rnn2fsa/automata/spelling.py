"""Symbols and outputs as text, and the errors that readers of text raise."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike

SHORTEST_RANGE = 3

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_QUOTED_CHARACTERS = 60


def format_suffix(path: PathLike) -> str:
    """The extension that names a file's format: in lower case, and without `.gz`."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_integer(text: str) -> bool:
    """Whether the text is an integer as Python prints it, so `007` is not."""
    return _INTEGER.fullmatch(text) is not None


def sorted_alphabet(symbols: Iterable[str]) -> Alphabet:
    """The symbols in an order that depends on no file's layout: numeric if they are integers."""
    distinct = set(symbols)
    return Alphabet(sorted(distinct, key=int if all(map(is_integer, distinct)) else str))


def numbered_alphabet(size: int) -> Alphabet:
    return Alphabet(map(str, range(size)))


def runs(symbols: Sequence[str]) -> Iterator[list[str]]:
    """The symbols in order. Three or more consecutive letters or integers come as one run."""
    found: list[list[str]] = []
    for symbol in sorted_alphabet(symbols):
        if found and _follows(found[-1][-1], symbol):
            found[-1].append(symbol)
        else:
            found.append([symbol])
    for run in found:
        yield from [run] if len(run) >= SHORTEST_RANGE else ([symbol] for symbol in run)


def _follows(first: str, second: str) -> bool:
    if is_integer(first) and is_integer(second):
        return int(second) == int(first) + 1 > 0
    both = first + second
    return len(both) == 2 and both.isalpha() and ord(second) == ord(first) + 1


def typed_outputs(texts: Iterable[str]) -> dict[str, Output]:
    """What each text stands for: an integer if all of them are integers, else itself."""
    distinct = set(texts)
    integers = all(map(is_integer, distinct))
    return {text: int(text) if integers else text for text in distinct}


def printable(text: str) -> str:
    """The text with its unprintable characters as Python's escapes."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def output_text(output: Output, class_names: tuple[str, ...] = ()) -> str:
    """`class_names` are an acceptor's own words for reject and accept."""
    if isinstance(output, bool):
        return printable((class_names or ("reject", "accept"))[output])
    return printable(str(output))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(value: object) -> str:
    """A value for a message, cut short."""
    shown = repr(value)
    return shown if len(shown) <= _QUOTED_CHARACTERS else f"{shown[:_QUOTED_CHARACTERS]}…"


def line_error(line: int, message: str) -> InputError:
    return InputError(f"line {line}: {message}")


@contextmanager
def located(path: PathLike) -> Iterator[None]:
    """Put the file's name before the errors of a reader, which sees only text."""
    try:
        yield
    except InputError as error:
        joint = ", " if str(error).startswith("line ") else ": "
        raise InputError(f"{path}{joint}{error}") from None
