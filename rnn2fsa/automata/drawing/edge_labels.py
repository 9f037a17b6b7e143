"""Many symbols in one short label: `0-9, a-z`, `all but @`, `any`."""

import re
import string
from collections.abc import Sequence

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.spelling import SHORTEST_RANGE, printable, runs

ANY, ALL_BUT = "any", "all but"

_PLAINLY_LISTED = 16  # characters
_SHOWN_CHARACTERS = 60
_NEARLY_ALL_LETTERS = 20
_LIKE_A_RANGE = re.compile(r"\w-\w|[0-9]+-[0-9]+")


def summary(alphabet: Alphabet, symbols: Sequence[str]) -> tuple[str, list[str]]:
    """`ANY`, `ALL_BUT` or nothing, and the symbols and ranges that follow it."""
    items = listed(alphabet, symbols)
    if len(symbols) == len(alphabet) and len(items) >= SHORTEST_RANGE:
        return ANY, []
    if len(items) < SHORTEST_RANGE or _width(items) <= _PLAINLY_LISTED:
        return "", items
    others = listed(alphabet, list(set(alphabet) - set(symbols)))
    return (ALL_BUT, others) if len(ALL_BUT) + _width(others) < _width(items) else ("", items)


def listed(alphabet: Alphabet, symbols: Sequence[str]) -> list[str]:
    """Digits, letters and then signs. A range may pass over letters that the alphabet lacks."""
    lacking = [
        letter
        for letters in (string.ascii_lowercase, string.ascii_uppercase)
        if len(have := [c for c in letters if c in alphabet.positions]) >= _NEARLY_ALL_LETTERS
        and set(have) <= set(symbols)
        for letter in letters
    ]
    found = sorted(runs([*symbols, *lacking]), key=lambda run: not run[0].isalnum())
    return [
        f"{run[0]}-{run[-1]}" if len(run) > 1 else _unlike_a_range(run[0], len(found) > 1)
        for run in found
    ]


def shown(text: str, longest: int = _SHOWN_CHARACTERS) -> str:
    """A symbol or an output in which nothing is invisible."""
    text = re.sub(r"^ | $", "␣", printable(text))
    return text if len(text) <= longest else f"{text[: longest - 1]}…"


def _unlike_a_range(symbol: str, has_neighbours: bool) -> str:
    """`a - z` and a symbol named `a-z` would read as ranges, so such symbols stand in quotes."""
    misleads = has_neighbours if symbol == "-" else _LIKE_A_RANGE.fullmatch(symbol)
    return f"\u2018{symbol}\u2019" if misleads else shown(symbol)


def _width(items: Sequence[str]) -> int:
    return sum(len(item) + 2 for item in items) - 2
