"""Files of words, with or without labels. `docs/formats.md` describes the layouts."""

import gzip
import re
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np

from rnn2fsa import files
from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet, Word, composed
from rnn2fsa.automata.batch import PackedWords
from rnn2fsa.automata.machines import Output, plain_output
from rnn2fsa.automata.spelling import format_suffix, line_error, located, quoted, sorted_alphabet
from rnn2fsa.errors import InputError
from rnn2fsa.languages.spreadsheets import csv_text
from rnn2fsa.languages.word_formats import abbadingo, delimited, fasttext, json_lines
from rnn2fsa.languages.word_formats.bulk import read_in_bulk
from rnn2fsa.languages.word_formats.comments import without_comments
from rnn2fsa.languages.word_formats.labels import read_labels
from rnn2fsa.languages.word_formats.notations import (
    as_text,
    without_guards,
    without_notation,
    word_text,
)
from rnn2fsa.languages.word_formats.rows import Line, Row, WordList

__all__ = ["WordList", "read_words", "write_words"]

_JSON_LINES = (".jsonl", ".ndjson")
_TABLES = {".csv": ",", ".tsv": "\t"}
_ABBADINGO = ".abbadingo"
_ROUNDED_BY_SPREADSHEET = re.compile(r"[0-9][.,][0-9]+E\+[0-9]{2,3}")


def read_words(path: files.PathLike, alphabet: Iterable[str] | None = None) -> WordList:
    """Read a word file. Without `alphabet`, it is the symbols that occur, sorted."""
    known = None if alphabet is None else Alphabet(alphabet)
    text = files.read_text(path)
    with located(path):
        words = _parse(text, format_suffix(path), known)
        _refuse_two_labels(words)
    return words


def write_words(
    path: files.PathLike,
    alphabet: Iterable[str],
    words: Iterable[Iterable[str]],
    labels: Iterable[Output] | None = None,
) -> None:
    """Write the layout that the extension names, or refuse if it would not read back the same."""
    alphabet, suffix = Alphabet(alphabet), format_suffix(path)
    listed = tuple(map(alphabet.word, words))
    outputs = None if labels is None else tuple(map(plain_output, labels))
    if outputs is not None and len(outputs) != len(listed):
        raise InputError(f"There are {len(listed)} words but {len(outputs)} labels. Give one each.")
    text = _render(suffix, alphabet, listed, outputs)
    if listed and suffix not in _JSON_LINES and not _holds(text, suffix, alphabet, listed, outputs):
        raise InputError(f"{path} cannot hold these words and labels exactly. Write a .jsonl file.")
    zipped = Path(path).suffix.lower() == ".gz"
    files.write_atomically(path, gzip.compress(text.encode(), mtime=0) if zipped else text)


def _parse(text: str, suffix: str, alphabet: Alphabet | None) -> WordList:
    read = partial(_parse_lines, suffix=suffix, alphabet=alphabet)
    if (listed := read_in_bulk(text, read)) is not None:
        return listed
    return read([line for line in enumerate(text.split("\n"), 1) if line[1].strip()])


def _parse_lines(lines: list[Line], suffix: str, alphabet: Alphabet | None) -> WordList:
    lines = without_comments(lines, alphabet)
    abbadingo.refuse_attributes(lines)
    if not lines:
        rows = []
    elif suffix in (*_JSON_LINES, ".json"):
        rows = json_lines.read(lines)
    elif suffix == _ABBADINGO or abbadingo.looks_like(lines):
        rows, alphabet = abbadingo.read(lines, alphabet)
    elif fasttext.looks_like(lines):
        rows = fasttext.read(lines)
    else:
        rows = delimited.read(lines, alphabet, table=suffix in _TABLES)
        rows = without_guards(rows)
    if not rows:
        raise InputError(
            f"there are no words. Write one a line, and {EMPTY_WORD} for the empty one."
        )
    labels = read_labels(rows, typed=suffix in _JSON_LINES)
    if suffix not in _JSON_LINES:
        rows = without_notation(rows, alphabet)
    if alphabet is None:
        rows = _split_into_symbols(rows)
        if not any(row.word for row in rows):
            raise InputError("every word is empty, so the alphabet is unknown. Add a longer word.")
        alphabet = sorted_alphabet({symbol for row in rows for symbol in row.word})
    words = tuple(_word(row, alphabet) for row in rows)
    return WordList(alphabet, words, labels, tuple(row.line for row in rows))


def _split_into_symbols(rows: Sequence[Row]) -> list[Row]:
    """Symbols are characters, unless some word has a space in it."""
    spaced = _has_spaced_symbols([row for row in rows if isinstance(row.word, str)])

    def split(row: Row) -> Word:
        if not isinstance(row.word, str):
            return tuple(map(composed, row.word))
        text = composed(row.word.strip())
        if _ROUNDED_BY_SPREADSHEET.fullmatch(text):
            raise line_error(
                row.line,
                f"{text} is a word that a spreadsheet took for a number. "
                "Format the column as text and save it again, or give the alphabet.",
            )
        return () if text == EMPTY_WORD else tuple(text.split() if spaced else text)

    return [Row(row.line, split(row), row.label) for row in rows]


def _has_spaced_symbols(rows: Sequence[Row]) -> bool:
    """One stray space, or a title, must not turn every other word into a symbol."""
    spaced = [row for row in rows if len(str(row.word).split()) > 1]
    if not spaced:
        return False
    symbols = {symbol for row in spaced for symbol in str(row.word).split()}
    lone = {text for row in rows if len(text := str(row.word).strip()) > 1 and " " not in text}
    if len(lone - symbols) > 2 * len(spaced):
        raise line_error(
            spaced[0].line,
            f"{quoted(spaced[0].word)} has a space, but most words have none. "
            "Remove it, or give the alphabet.",
        )
    return True


def _word(row: Row, alphabet: Alphabet) -> Word:
    try:
        if isinstance(row.word, str):
            return alphabet.parse(row.word)
        return alphabet.decode(alphabet.encode(row.word))
    except InputError as error:
        raise line_error(row.line, str(error)) from None


def _refuse_two_labels(listed: WordList) -> None:
    if listed.labels is None:
        return
    first: dict[Word, int] = {}
    for index in _maybe_repeated(listed.words, listed.labels):
        earlier = first.setdefault(word := listed.words[index], index)
        if listed.labels[earlier] != listed.labels[index]:
            remedy = "Keep one."
            if len(set(listed.labels)) > max(len(set(listed.words)), 2):
                remedy = "If the labels come first, put a header with `label` and `word` on top."
            raise InputError(
                f"the word {quoted(listed.alphabet.format(word))} is labelled "
                f"{_label_text(listed.labels[earlier])} on line {listed.lines[earlier]} and "
                f"{_label_text(listed.labels[index])} on line {listed.lines[index]}. {remedy}"
            )


def _maybe_repeated(words: Sequence[Word], labels: Sequence[Output]) -> Iterable[int]:
    """In order, at least the rows whose word has two labels. A long file has too many to keep."""
    if not isinstance(words, PackedWords):
        return range(len(words))
    packed, ends = words.symbols.tobytes(), (words.offsets * words.symbols.itemsize).data
    hashes = np.fromiter((hash(packed[a:b]) for a, b in pairwise(ends)), np.int64, len(words))
    order = np.argsort(hashes)
    alike = np.flatnonzero(np.diff(hashes[order]) == 0)
    values = np.array(labels, object)
    clashes = order[alike[values[order[alike]] != values[order[alike + 1]]]]
    return map(int, np.flatnonzero(np.isin(hashes, hashes[clashes])))


def _label_text(label: Output) -> str:
    return ("accept" if label else "reject") if isinstance(label, bool) else str(label)


def _render(
    suffix: str, alphabet: Alphabet, words: Sequence[Word], labels: Sequence[Output] | None
) -> str:
    if suffix in _JSON_LINES:
        return "".join(f"{line}\n" for line in json_lines.write(words, labels))
    if suffix == _ABBADINGO:
        return "".join(f"{line}\n" for line in abbadingo.write(alphabet, words, labels))
    columns = [[word_text(alphabet, word) for word in words]]
    if labels is not None:
        columns.append(list(map(_label_text, labels)))
    if suffix not in _TABLES:
        return "".join(f"{':'.join(row)}\n" for row in zip(*columns, strict=True))
    cells: list[Sequence[Output]] = [list(map(as_text, column)) for column in columns]
    if labels is not None and all(type(label) in (int, float) for label in labels):
        cells[1] = labels
    return csv_text(
        ("word", "label")[: len(cells)],
        zip(*cells, strict=True),
        separator=_TABLES[suffix],
        quote_text=any(re.search("[,;\t]", "".join(column)) for column in columns),
    )


def _holds(
    text: str,
    suffix: str,
    alphabet: Alphabet,
    words: tuple[Word, ...],
    labels: tuple[Output, ...] | None,
) -> bool:
    """Whether the text gives back the words, with labels that tell the same words apart."""
    try:
        read = _parse(text.replace("\r", "\n"), suffix, alphabet)
    except InputError:
        return False
    if read.words != words or labels is None or read.labels is None:
        return read.words == words and labels == read.labels
    return len(set(zip(labels, read.labels, strict=True))) == len({*labels}) == len({*read.labels})
