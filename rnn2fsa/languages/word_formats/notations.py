"""Words that are not written as bare text: lists, quoted strings, and names of the empty word."""

import ast
import json
import warnings
from collections.abc import Sequence
from typing import Any

from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet, Word, awkward_word
from rnn2fsa.languages.spreadsheets import FORMULA_START
from rnn2fsa.languages.word_formats.rows import Row, is_word

_EMPTY_NAMES = ("λ", "Λ", "ϵ", "<eps>", "eps", "epsilon")
# A lone apostrophe may be a symbol, but no word is written with two spaces in a row.
_GUARD = "'  "


def as_text(cell: str) -> str:
    """A cell that a spreadsheet shows, and does not run as a formula."""
    return _GUARD + cell if FORMULA_START.match(cell) else cell


def without_guards(rows: list[Row]) -> list[Row]:
    """Undo `as_text`."""

    def bare(cell: Any) -> Any:
        is_guarded = isinstance(cell, str) and cell.startswith(_GUARD)
        return cell[len(_GUARD) :] if is_guarded and FORMULA_START.match(cell, 1) else cell

    return [Row(line, bare(word), bare(label)) for line, word, label in rows]


def without_notation(rows: list[Row], alphabet: Alphabet | None) -> list[Row]:
    texts = [row.word.strip() for row in rows if isinstance(row.word, str)]
    if len(texts) < len(rows):
        return rows
    if lists := _all_lists(texts, alphabet):
        return [row._replace(word=word) for row, word in zip(rows, lists, strict=True)]
    if _all_quoted(texts, alphabet) and (alphabet or len({row.label for row in rows}) > 1):
        return [row._replace(word=text[1:-1]) for row, text in zip(rows, texts, strict=True)]
    empty = _name_of_empty_word(texts, alphabet)

    def read(row: Row, text: str) -> Row:
        word = () if text == empty else awkward_word(text)
        if word and alphabet and not all(symbol in alphabet.positions for symbol in word):
            return row
        return row if word is None else row._replace(word=word)

    return list(map(read, rows, texts))


def word_text(alphabet: Alphabet, word: Word) -> str:
    """A word for a file, where a bare space would pass for a gap between symbols."""
    text = alphabet.format(word)
    return json.dumps(word, ensure_ascii=False) if " " in word and text == "".join(word) else text


def _all_lists(texts: Sequence[str], alphabet: Alphabet | None) -> list[Word] | None:
    """As Python prints lists and tuples, and so as pandas saves a column of them."""
    if not all(text[:1] + text[-1:] in ("[]", "()") for text in texts):
        return None
    if alphabet is None and not any(", " in text for text in texts):
        return None
    if alphabet is not None and all(is_word(text, alphabet) for text in texts):
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            lists = [list(ast.literal_eval(text)) for text in texts]
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    if all(type(s) is int or (type(s) is str and s) for symbols in lists for s in symbols):
        return [tuple(map(str, symbols)) for symbols in lists]
    return None


def _all_quoted(texts: Sequence[str], alphabet: Alphabet | None) -> bool:
    return any(
        all(text[:1] == text[-1:] == quote and text.count(quote) == 2 for text in texts)
        for quote in {'"', "'"} - set("".join(alphabet or ()))
    )


def _name_of_empty_word(texts: Sequence[str], alphabet: Alphabet | None) -> str | None:
    """A name such as `λ`, if no other word has any of its characters or is empty."""
    distinct = set(texts)
    for name in _EMPTY_NAMES:
        if name in distinct and distinct.isdisjoint(("", EMPTY_WORD)):
            characters = set("".join(alphabet or distinct - {name}))
            return name if characters.isdisjoint(name) else None
    return None
