"""Alphabets, and words as people type and read them."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import Self

from rnn2fsa.errors import InputError

Word = tuple[str, ...]

EMPTY_WORD = "ε"
_SYMBOLS_LISTED = 12


class Alphabet(tuple[str, ...]):
    """Distinct string symbols in a fixed order."""

    def __new__(cls, symbols: Iterable[str]) -> Self:
        if type(symbols) is cls:
            return symbols
        self = super().__new__(cls, symbols)
        if not self:
            raise InputError("The alphabet is empty. Give at least one symbol.")
        for symbol in self:
            if not isinstance(symbol, str) or not symbol:
                raise InputError(f"The symbol {symbol!r} is not a non-empty string. Rename it.")
        if len(set(self)) < len(self):
            repeated = Counter(self).most_common(1)[0][0]
            raise InputError(f"The alphabet has {repeated!r} twice. List each symbol once.")
        return self

    @cached_property
    def positions(self) -> dict[str, int]:
        return {symbol: position for position, symbol in enumerate(self)}

    @cached_property
    def is_characters(self) -> bool:
        """Whether words are written without spaces."""
        return all(len(symbol) == 1 for symbol in self)

    @cached_property
    def has_bare_accents(self) -> bool:
        """Whether a combining mark is a symbol, so that `e` and its accent are two."""
        return any(unicodedata.category(symbol[0]).startswith("M") for symbol in self)

    @cached_property
    def _by_composed(self) -> dict[str, str]:
        return {composed(symbol): symbol for symbol in self}

    def own_spelling(self, symbol: str) -> str:
        """The symbol with its accents composed or not, as the alphabet has it."""
        if not isinstance(symbol, str) or symbol in self.positions:
            return symbol
        return self._by_composed.get(composed(symbol), symbol)

    def encode(self, word: Iterable[str]) -> list[int]:
        positions, word = self.positions, tuple(word)
        try:
            return [positions[symbol] for symbol in word]
        except KeyError:
            word = tuple(map(self.own_spelling, word))
        for stray in (symbol for symbol in word if symbol not in positions):
            raise InputError(
                f"The symbol {stray!r} is not in the alphabet. Use only {self.listing()}."
            )
        return [positions[symbol] for symbol in word]

    def decode(self, positions: Iterable[int]) -> Word:
        return tuple([self[position] for position in positions])

    def parse(self, text: str) -> Word:
        """Read a typed word: characters together, longer symbols between spaces, or `ε`.

        Text that is no word in that way may be a JSON list, as `format` writes awkward words.
        """
        word = self._split(text)
        if awkward_word(text) or not self.positions.keys() >= set(word):
            with suppress(ValueError, RecursionError):
                listed = json.loads(text)
                if isinstance(listed, list) and all(isinstance(each, str) for each in listed):
                    word = tuple(listed)
        return self.decode(self.encode(word))

    def _split(self, text: str) -> Word:
        word = self._split_as_typed(text)
        if (text.isascii() and self.is_characters) or self.positions.keys() >= set(word):
            return word
        if any(len(symbol) > 1 for symbol in self._by_composed):
            return tuple(map(self.own_spelling, word))
        characters = (c for c in composed(text) if c in self.positions or not c.isspace())
        return tuple(symbol for character in characters for symbol in self._spelled(character))

    def _spelled(self, character: str) -> Iterable[str]:
        """An accented letter as one symbol, or else as its letter and its marks."""
        if (symbol := self.own_spelling(character)) in self.positions:
            return [symbol]
        parts = unicodedata.normalize("NFD", character)
        return parts if self.positions.keys() >= set(parts) else [character]

    def _split_as_typed(self, text: str) -> Word:
        if text.strip() == EMPTY_WORD and EMPTY_WORD not in self.positions:
            return ()
        if self.is_characters:
            return tuple(c for c in text if c in self.positions or not c.isspace())
        return (text,) if text in self.positions else tuple(text.split())

    def word(self, word: str | Iterable[str]) -> Word:
        """Take a word as typed text, or as its symbols."""
        return self.parse(word) if isinstance(word, str) else tuple(map(self.own_spelling, word))

    def format(self, word: Iterable[str]) -> str:
        """Write a word for `parse`, or as a JSON list where plain text would hide something."""
        word = tuple(word)
        text = ("" if self.is_characters else " ").join(word)
        if not text.isprintable():
            return json.dumps(word)
        if text != text.strip() or self._split(text or EMPTY_WORD) != word or awkward_word(text):
            return json.dumps(word, ensure_ascii=False)
        return text or EMPTY_WORD

    def listing(self) -> str:
        """The first symbols, for a message."""
        listed = ", ".join(map(repr, self[:_SYMBOLS_LISTED]))
        rest = len(self) - _SYMBOLS_LISTED
        return f"{listed} and {rest:,} more" if rest > 0 else listed


def composed(text: str) -> str:
    """The text with each accent joined to its letter, where Unicode has such a character."""
    return unicodedata.normalize("NFC", text)


def awkward_word(text: str) -> Word | None:
    """The JSON list that `Alphabet.format` prints where plain text would hide a symbol."""
    if not text.startswith('["'):
        return None
    try:
        word = tuple(json.loads(text))
    except (ValueError, RecursionError):
        return None
    if not all(isinstance(symbol, str) and symbol for symbol in word):
        return None
    return word if any(" " in symbol or not symbol.isprintable() for symbol in word) else None
