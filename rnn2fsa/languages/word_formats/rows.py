"""What every layout yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError

Line = tuple[int, str]  # number from 1, and text
Record = tuple[int, list[str]]  # line number, and cells


class Row(NamedTuple):
    line: int
    word: str | Word  # text that is still to be split, or symbols
    label: Output = None


@dataclass(frozen=True)
class WordList:
    """The words of a file in its order, repeats included, and the line that each stands on."""

    alphabet: Alphabet
    words: Sequence[Word]
    labels: tuple[Output, ...] | None
    lines: Sequence[int]


def is_word(text: str, alphabet: Alphabet) -> bool:
    try:
        alphabet.parse(text)
    except InputError:
        return False
    return True
