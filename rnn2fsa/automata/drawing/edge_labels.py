"""Many symbols in one short label: `0-9, a-z`, `all but @`, `any`."""

import re
from collections.abc import Sequence

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.spelling import SHORTEST_RANGE, printable, runs

ANY, ALL_BUT = "any", "all but"

_PLAINLY_LISTED = 16  # characters
_SHOWN_CHARACTERS = 60


def summary(alphabet: Alphabet, symbols: Sequence[str]) -> tuple[str, list[str]]:
    """`ANY`, `ALL_BUT` or nothing, and the symbols and ranges that follow it."""
    listed = _items(symbols)
    if len(symbols) == len(alphabet) and len(listed) >= SHORTEST_RANGE:
        return ANY, []
    if len(listed) < SHORTEST_RANGE or _width(listed) <= _PLAINLY_LISTED:
        return "", listed
    others = _items(list(set(alphabet) - set(symbols)))
    return (ALL_BUT, others) if len(ALL_BUT) + _width(others) < _width(listed) else ("", listed)


def shown(text: str) -> str:
    """A symbol or an output in which nothing is invisible."""
    text = re.sub(r"^ | $", "␣", printable(text))
    return text if len(text) <= _SHOWN_CHARACTERS else f"{text[: _SHOWN_CHARACTERS - 1]}…"


def _items(symbols: Sequence[str]) -> list[str]:
    return [shown(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs(symbols)]


def _width(items: Sequence[str]) -> int:
    return sum(len(item) + 2 for item in items) - 2
