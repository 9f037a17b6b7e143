"""Which columns hold the words and the labels, by their names."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

# The likeliest names come first.
_WORD_NAMES = ("word", "string", "sequence", "seq", "symbols", "tokens", "trace", "text", "input")
_LABEL_NAMES = (
    *("label", "class", "target", "output", "answer", "result", "verdict", "category"),
    "member",
)
# These are labels too, so they name a column only beside a named column of words.
VERDICT_NAMES = ("accept", "accepted", "valid")
# Columns that hold neither.
_NO_DATA = (
    *("", "id", "index", "idx", "row", "unnamed: 0", "length", "len", "count", "n", "freq"),
    *("frequency", "weight", "split", "source", "note", "notes", "comment", "comments"),
)
# These often head a column, but are too common as words to be taken for a header on their own.
_USUAL_HEADINGS = (
    *("name", "surname", "email", "e-mail", "address", "domain", "url", "password", "code"),
    *("value", "token", "sentence", "example", "sample", "pattern", "date", "time", "data"),
    *("language", "lang", "tag", "type", "kind", "group", "gender", "sentiment", "status"),
)
# Above one column these are asked about, and never dropped.
_RARER_HEADINGS = (
    *("firstname", "lastname", "username", "term", "item", "entry", "lemma", "form", "query"),
    *("wort", "vorname", "nachname", "mot", "nom", "prénom", "palabra", "nombre", "apellido"),
    *("parola", "palavra", "nome", "woord", "naam", "слово", "имя"),
)


class Columns(NamedTuple):
    word: int
    label: int | None


@lru_cache(maxsize=64)
def columns_named(names: tuple[str, ...]) -> Columns | None:
    """`None` if the names are no header. Of two columns, one name is enough to go by."""
    keys = [name.strip(' \t\xa0"#').lower().removeprefix("is_") for name in names]
    if sorted(filter(None, keys)) == ["x", "y"]:
        return Columns(keys.index("x"), keys.index("y"))
    word, label = _find(keys, _WORD_NAMES), _find(keys, _LABEL_NAMES)
    if word is not None and label is None:
        label = _find(keys, VERDICT_NAMES)
    others = [
        column
        for column, key in enumerate(keys)
        if column not in (word, label) and key not in _NO_DATA
    ]
    if len(others) == 1 and (word is None) != (label is None):
        word, label = (others[0], label) if word is None else (word, others[0])
    return None if word is None else Columns(word, label)


def is_known_heading(text: str) -> bool:
    return is_usual_heading(text) or text.lower() in _RARER_HEADINGS


def is_usual_heading(text: str) -> bool:
    last = re.split(r"[ _]", text.strip().lower())[-1]
    names = (*_USUAL_HEADINGS, *_WORD_NAMES, *_LABEL_NAMES)
    return any(last in (name, f"{name}s", f"{name}es") for name in names)


def _find(keys: Sequence[str], names: Sequence[str]) -> int | None:
    spellings = (spelling for name in names for spelling in (name, f"{name}s"))
    return next((keys.index(spelling) for spelling in spellings if spelling in keys), None)
