"""Long files, read in bulk.

Nearly every line of a long file looks like the lines before it. So the careful reader sees only
the first and last lines, each line with anything unusual, and the first line with each symbol and
each label. The rest are split by the plain rule that gives the same result on those. Where no rule
does, the careful reader takes the whole file.
"""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count, permutations
from typing import Any

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import PackedWords, WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_formats import abbadingo, json_lines
from rnn2fsa.languages.word_formats.rows import Line, WordList

LEAST_LINES = 50_000

_HEAD, _TAIL = 500, 20  # lines
_CHUNK_CHARACTERS = 1 << 20
_SEPARATORS = ":,\t;| "
_MOST_COLUMNS = 12
# The empty word, a comment, a notation, a combining accent, or a number that was rounded.
_UNUSUAL = r"""[ε\u0300-\u036f]|^(?:[#%']|//|\[")|E\+|(?:^| )(?:#|//|--|;) """
_UNUSUAL_IN_CHARACTERS, _UNUSUAL_IN_SYMBOLS = re.compile(rf"\s|{_UNUSUAL}"), re.compile(_UNUSUAL)

Cells = tuple[Sequence[Sequence[str]], Sequence[Hashable]]  # An empty word is an unusual line.
Rule = Callable[[list[str]], Cells]
Texts = tuple[Sequence[str], Sequence[Hashable]]  # whose words are still to be split
Cut = Callable[[list[str]], Texts]
CarefulReader = Callable[[list[Line]], WordList]


class _NoRule(Exception):
    """No plain rule reads this file as the careful reader does."""


@dataclass
class _Chunk:
    """Its usual lines, with their symbols and labels numbered as they first appear in the file."""

    lines: Ints
    symbols: Ints
    lengths: Ints
    labels: Ints


def read_in_bulk(text: str, read: CarefulReader) -> WordList | None:
    """`None` if the file is short, or needs the careful reader throughout."""
    if text.count("\n") < LEAST_LINES:
        return None
    try:
        return _Bulk(text, read).words()
    except (_NoRule, InputError, csv.Error):
        return None


class _Bulk:
    def __init__(self, text: str, read: CarefulReader) -> None:
        self.text, self.read = text, read
        self.symbols: dict[str, int] = defaultdict(count().__next__)
        self.labels: dict[Hashable, int] = defaultdict(count().__next__)
        self.shown: list[Line] = []  # to the careful reader
        self.firsts: dict[int, tuple[Sequence[str], Hashable]] = {}  # by line, as split here

    def words(self) -> WordList:
        chunks = _chunks(self.text)
        head = next(chunks)[1]
        self._show(enumerate(head, 1))
        rule = _rule_for(head, self._read_shown())
        packed = []
        for first, lines in chunks:
            if len(lines) <= _TAIL:
                self._show(enumerate(lines, first))
            else:
                packed.append(self._packed(first, lines, rule))
        careful = self._read_shown()
        header = abbadingo.header(self.shown[0][1]) if abbadingo.looks_like(self.shown) else None
        listed = self._joined(packed, careful)
        if header and header[0] != len(listed.words):
            raise _NoRule
        return listed

    def _show(self, lines: Iterator[Line]) -> None:
        self.shown += [line for line in lines if line[1].strip()]

    def _read_shown(self) -> WordList:
        self.shown.sort()
        if self.shown and abbadingo.looks_like(self.shown):
            (number, header), *rest = self.shown
            return self.read([(number, f"{len(rest)} {header.split()[1]}"), *rest])
        return self.read(self.shown)

    def _packed(self, first: int, lines: list[str], rule: Rule) -> _Chunk:
        words, labels = rule(lines)
        lengths = np.fromiter(map(len, words), np.int32, len(words))
        usual = np.flatnonzero(lengths)
        self._show((first + row, lines[row]) for row in np.flatnonzero(lengths == 0).tolist())
        known_symbols, known_labels = len(self.symbols), len(self.labels)
        symbols = self._numbered(words)
        if len(usual) < len(lines):
            labels = [labels[row] for row in usual.tolist()]
        codes = np.fromiter(map(self.labels.__getitem__, labels), np.int32, len(usual))
        new_symbols = np.searchsorted(
            np.cumsum(lengths[usual]), _first_places(symbols, known_symbols), side="right"
        )
        for index in {*new_symbols.tolist(), *_first_places(codes, known_labels).tolist()}:
            row = int(usual[index])
            self.firsts[first + row] = words[row], labels[index]
            self.shown.append((first + row, lines[row]))
        small = symbols.astype(np.min_scalar_type(len(self.symbols)))
        return _Chunk(first + usual, small, lengths[usual], codes)

    def _numbered(self, words: Sequence[Sequence[str]]) -> Ints:
        if set(map(type, words)) != {str}:
            return np.fromiter(map(self.symbols.__getitem__, chain.from_iterable(words)), np.int32)
        points = np.frombuffer("".join(map(str, words)).encode("utf-32-le"), np.int32)
        numbers = np.bincount(points)
        for point in np.flatnonzero(numbers).tolist():
            numbers[point] = self.symbols[chr(point)]
        return numbers[points]

    def _meanings(self, careful: WordList) -> tuple[Ints, list[Output]]:
        """The position of each of our symbols in the alphabet, and the value of each label."""
        rows = {line: row for row, line in enumerate(careful.lines)}
        symbols: dict[str, str] = {}
        labels: dict[Hashable, Output] = {}
        for line, (word, label) in self.firsts.items():
            if line not in rows or not _extends(symbols, word, careful.words[rows[line]]):
                raise _NoRule
            if not _extends(labels, [label], [careful.labels and careful.labels[rows[line]]]):
                raise _NoRule
        positions = careful.alphabet.encode(symbols[symbol] for symbol in self.symbols)
        return np.array(positions, np.int32), [labels[label] for label in self.labels]

    def _joined(self, chunks: list[_Chunk], careful: WordList) -> WordList:
        """The usual words and the careful reader's others, in the file's order."""
        positions, values = self._meanings(careful)
        lines = np.array(careful.lines, np.int64)
        rows = np.flatnonzero(~np.isin(lines, list(self.firsts)))
        others = WordBatch.encode(careful.alphabet, (careful.words[row] for row in rows.tolist()))
        ends = np.searchsorted(lines[rows], [chunk.lines.max(initial=0) for chunk in chunks])
        ends[-1:] = len(rows)
        smallest, start, parts = np.min_scalar_type(len(careful.alphabet)), 0, []
        for end in np.maximum.accumulate(ends).tolist():
            chunk, extra = chunks.pop(0), rows[start:end]
            words = WordBatch.of_lengths(positions[chunk.symbols], chunk.lengths)
            numbers = np.append(chunk.lines, lines[extra])
            order = np.argsort(numbers, kind="stable")
            if len(extra):
                words = WordBatch.join([words, others.take(slice(start, end))]).take(order)
            labels = np.append(chunk.labels, len(values) + extra)[order]
            parts.append((numbers[order], words.symbols.astype(smallest), words.lengths, labels))
            start = end
        numbers, symbols, lengths, labels = map(np.concatenate, zip(*parts, strict=True))
        parts.clear()
        meanings = np.array([*values, *(careful.labels or [None] * len(lines))], object)
        return WordList(
            careful.alphabet,
            PackedWords(careful.alphabet, symbols, lengths),
            careful.labels and tuple(meanings[labels]),
            array("q", numbers.tobytes()),
        )


def _chunks(text: str) -> Iterator[tuple[int, list[str]]]:
    """The number of a first line, and the lines: the head, the body in pieces, and the tail."""
    start, tail = 0, len(text)
    for _ in range(_HEAD):
        start = text.index("\n", start) + 1
    for _ in range(_TAIL):
        tail = text.rindex("\n", 0, tail)
    yield 1, text[: start - 1].split("\n")
    number = _HEAD + 1
    while start <= tail:
        end = text.index("\n", min(start + _CHUNK_CHARACTERS, tail))
        yield number, (lines := text[start:end].split("\n"))
        start, number = end + 1, number + len(lines)
    yield number, text[tail + 1 :].split("\n")


def _first_places(numbers: Ints, known: int) -> Ints:
    """Where each number from `known` on first stands."""
    places = np.flatnonzero(numbers >= known)
    return places[np.unique(numbers[places], return_index=True)[1]]


def _extends(meanings: dict[Any, Any], keys: Sequence[Any], values: Sequence[Any]) -> bool:
    """Note what each key stands for. False if one has stood for something else."""
    return len(keys) == len(values) and all(
        meanings.setdefault(key, value) == value for key, value in zip(keys, values, strict=True)
    )


def _rule_for(head: list[str], careful: WordList) -> Rule:
    """The first rule that reads most of the head, and none of it otherwise than `careful`."""
    lines = [head[number - 1] for number in careful.lines]
    wanted = careful.labels or [None] * len(lines)
    for rule in _rules(lines[-1], is_labelled=careful.labels is not None):
        try:
            words, labels = rule(lines)
        except (InputError, _NoRule, csv.Error):
            continue
        usual = [row for row, word in enumerate(words) if word]
        symbols: dict[str, str] = {}
        values: dict[Hashable, Output] = {}
        fits = 2 * len(usual) > len(lines) and all(
            _extends(symbols, words[row], careful.words[row])
            and _extends(values, [labels[row]], [wanted[row]])
            for row in usual
        )
        # A column of row numbers would stand for the labels too, but tell us nothing.
        if fits and len(values) <= 4 * len(set(wanted)):
            return rule
    raise _NoRule


def _rules(line: str, is_labelled: bool) -> Iterator[Rule]:
    yield _of_json
    cuts: list[Cut] = []
    if not is_labelled:
        cuts.append(lambda lines: (lines, [None] * len(lines)))
    for separator in (separator for separator in _SEPARATORS if separator in line):
        width = len(next(csv.reader([line], delimiter=separator)))
        if is_labelled:
            cuts.append(partial(_at_last, separator))
        if separator in ",;\t" and width <= _MOST_COLUMNS:
            pairs = permutations(range(width), 2) if is_labelled else zip(range(width))
            cuts += [partial(_in_columns, separator, width, pair) for pair in pairs]
    cuts.append(partial(_after_length, int(is_labelled)))
    for cut in cuts:
        yield partial(_as_characters, cut)
        yield partial(_as_symbols, cut)


def _as_characters(cut: Cut, lines: list[str]) -> Cells:
    texts, labels = cut(lines)
    is_unusual = _UNUSUAL_IN_CHARACTERS.search
    if re.search(r"[\s#%'/\[+ε\u0300-\u036f]", "".join(texts)):
        texts = ["" if is_unusual(text) else text for text in texts]
    return texts, labels


def _as_symbols(cut: Cut, lines: list[str]) -> Cells:
    texts, labels = cut(lines)
    is_unusual = _UNUSUAL_IN_SYMBOLS.search
    if re.search(r"[-#%'/\[+;ε\u0300-\u036f]", "".join(texts)):
        texts = ["" if is_unusual(text) else text for text in texts]
    spaced = " ".join(filter(None, texts))
    if spaced[1::2] == " " * spaced.count(" ") and spaced.isprintable():
        return [text[::2] for text in texts], labels  # Every symbol is one character.
    return list(map(str.split, texts)), labels


def _at_last(separator: str, lines: list[str]) -> Texts:
    cells = [line.rpartition(separator) for line in lines]
    return ["" if row[0][:1] == '"' else row[0] for row in cells], [row[2] for row in cells]


def _in_columns(separator: str, width: int, columns: tuple[int, ...], lines: list[str]) -> Texts:
    rows = list(csv.reader(lines, delimiter=separator, strict=True))
    if len(rows) != len(lines):
        raise _NoRule
    rows = [row if len(row) == width else [""] * width for row in rows]
    labels = [row[columns[1]] for row in rows] if columns[1:] else [None] * len(rows)
    return [row[columns[0]] for row in rows], labels


def _after_length(at: int, lines: list[str]) -> Texts:
    """Abbadingo: a label or none, the length, and the symbols."""
    rows = [line.rstrip().split(" ", at + 1) for line in lines]
    texts = [
        row[-1] if len(row) == at + 2 and row[at] == str(row[-1].count(" ") + 1) else ""
        for row in rows
    ]
    return ["" if "  " in text else text for text in texts], [at and row[0] for row in rows]


def _of_json(lines: list[str]) -> Cells:
    words: list[Sequence[str]] = [()] * len(lines)
    labels: list[Hashable] = [None] * len(lines)
    for row in json_lines.read([line for line in enumerate(lines) if line[1][:1] in ("[", "{")]):
        if isinstance(row.word, tuple) or not _UNUSUAL_IN_CHARACTERS.search(row.word):
            words[row.line], labels[row.line] = row.word, repr(row.label)
    return words, labels
