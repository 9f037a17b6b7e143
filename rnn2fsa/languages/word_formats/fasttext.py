"""fastText's lines, such as `__label__spam buy it now`."""

from collections.abc import Sequence

from rnn2fsa.automata.spelling import line_error
from rnn2fsa.languages.word_formats.rows import Line, Row

_PREFIX = "__label__"


def looks_like(lines: Sequence[Line]) -> bool:
    return 2 * sum(_PREFIX in text and bool(_labels(text)) for _, text in lines) > len(lines)


def read(lines: Sequence[Line]) -> list[Row]:
    return [_row(*line) for line in lines]


def _labels(text: str) -> list[str]:
    """Not those in the cells of a table, as in `__label__spam,buy`."""
    labels = [token for token in text.split() if token.startswith(_PREFIX)]
    return [label for label in labels if not any(mark in label for mark in ',;"')]


def _row(number: int, text: str) -> Row:
    labels = _labels(text)
    if len(labels) > 1:
        raise line_error(number, f"there are {len(labels)} labels, and a word has one. Keep one.")
    word = " ".join(token for token in text.split() if token not in labels)
    return Row(number, word, labels[0].removeprefix(_PREFIX) if labels else None)
