"""Plain lists, `word:label`, CSV and TSV.

A separator may also be a symbol, as in `{S:F,S:0}`. A header settles the matter; without one, a
separator counts only if what follows its last use on each line reads as a label.
"""

import csv
import re
from collections.abc import Sequence

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.spelling import line_error, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.languages.spreadsheets import TITLE_LINES
from rnn2fsa.languages.word_formats.headers import VERDICT_NAMES, Columns, columns_named
from rnn2fsa.languages.word_formats.labels import is_truth, truth_values
from rnn2fsa.languages.word_formats.margins import (
    table_body,
    without_column_name,
    without_heading,
    without_totals,
)
from rnn2fsa.languages.word_formats.rows import Line, Record, Row, is_word

_SEPARATORS = "\t:,;|"
_JOINTS = ("->", "=>", "→", "=")
_CLASS_NAME = re.compile(r"[\w+-]([\w .+|-]|\([\w ,.]*\))*")
_VERDICTS = (*VERDICT_NAMES, "reject", "rejected", "invalid")
_WAY_OUT = "Put a header such as `word,label` on top, or use a .jsonl file."


def read(lines: Sequence[Line], alphabet: Alphabet | None, *, table: bool) -> list[Row]:
    """`table` says that the file's name promises CSV or TSV."""
    return without_totals(_rows(lines, alphabet, table), alphabet)


def _rows(lines: Sequence[Line], alphabet: Alphabet | None, table: bool) -> list[Row]:
    if (rows := _under_header(lines, alphabet, table)) is not None:
        return rows
    splits = {s: _split(lines, s, alphabet, table) for s in _SEPARATORS if _in_most(lines, s)}
    splits[" "] = _split_at_spaces(lines, alphabet)
    for separator, rows in splits.items():
        if _has_truth_labels(rows, lines, separator, alphabet):
            return without_heading(rows, alphabet, may_have_header=table or separator != ":")
    del splits[" "]
    for separator, rows in splits.items():
        if _has_class_labels(rows, lines, separator, alphabet, table):
            return without_heading(rows, alphabet, may_have_header=table or separator != ":")
    records = _records(lines, ",", table)
    if all(len(cells) == 1 for _, cells in records):
        lines = [(number, cells[0]) for number, cells in records]
    return without_column_name([Row(*line) for line in lines], alphabet, table=table)


def _in_most(lines: Sequence[Line], separator: str) -> bool:
    return 2 * sum(separator in text for _, text in lines) >= len(lines)


def _records(lines: Sequence[Line], separator: str, unquote: bool) -> list[Record]:
    """The cells of each row. Quotes are text unless all of them follow CSV's rules."""
    cell = rf'(?: *+"(?:[^"]++|"")*+" *+|[^"{separator}\n]*+)'
    whole = "\n".join(text for _, text in lines)
    if not (
        unquote and '"' in whole and re.fullmatch(rf"{cell}(?:[{separator}\n]{cell})*+", whole)
    ):
        return [(number, text.split(separator)) for number, text in lines]
    reader = csv.reader((f"{text}\n" for _, text in lines), delimiter=separator)
    try:
        return [(lines[reader.line_num - 1][0], list(map(_unpadded, cells))) for cells in reader]
    except csv.Error as error:
        raise line_error(lines[reader.line_num - 1][0], f"{error}. Use a .jsonl file.") from None


def _unpadded(cell: str) -> str:
    """The csv module leaves the quotes on a cell that a space precedes."""
    inner = cell.strip(" ")
    padded = cell.startswith(" ") and len(inner) > 1 and inner[0] == inner[-1] == '"'
    return inner[1:-1].replace('""', '"') if padded else cell


def _filled(records: list[Record]) -> list[Record]:
    """Without the empty rows and outer columns that spreadsheets leave."""
    records = [record for record in records if any(map(str.strip, record[1]))]
    if len(widths := {len(cells) for _, cells in records}) != 1 or (width := widths.pop()) <= 2:
        return records
    used = [c for c in range(width) if any(cells[c].strip() for _, cells in records)]
    return [(number, cells[used[0] : used[-1] + 1]) for number, cells in records]


def _quotes_are_syntax(alphabet: Alphabet | None, table: bool) -> bool:
    return table or (alphabet is not None and not any('"' in symbol for symbol in alphabet))


def _under_header(
    lines: Sequence[Line], alphabet: Alphabet | None, table: bool
) -> list[Row] | None:
    for index, (_, header) in enumerate(lines[:TITLE_LINES]):
        separator = max(_SEPARATORS, key=header.count)
        names = header.split(separator)
        if (columns := columns_named(tuple(names))) is None:
            continue
        if len(names) == 1 and not (table and index == 0):
            # In a plain list, `word` may well be a word.
            if not table and (alphabet is None or is_word(header, alphabet)):
                continue
            if any(s in text for s in _SEPARATORS for _, text in lines[:index]):
                continue
        body = [line for line in lines[index + 1 :] if line[1] != header]
        records = _records(body, separator, '"' in header or _quotes_are_syntax(alphabet, table))
        if len(names) == 1:
            return [Row(number, separator.join(cells)) for number, cells in records]
        if _is_data(names[-1], _records(lines[:index], separator, False), records):
            continue
        return [_named_row(r, columns, len(names), separator) for r in table_body(records, columns)]
    return None


def _is_data(name: str, above: list[Record], below: list[Record]) -> bool:
    """Whether a row that could be a header, such as `word:accept`, ends in a label."""
    before, after = (
        {cells[-1].strip().lower() for _, cells in records if len(cells) > 1} - {""}
        for records in (above, below)
    )
    name = name.strip().lower()
    if name in VERDICT_NAMES:
        return not after or not (before | after).isdisjoint(_VERDICTS)
    return is_truth(name) or name in after or any(is_truth(c) or c in after for c in before)


def _named_row(record: Record, columns: Columns, width: int, separator: str) -> Row:
    number, cells = record
    while len(cells) > width and not cells[-1].strip() and columns.word < width - 1:
        cells.pop()
    if (extra := len(cells) - width) > 0:
        if width > 2:
            raise line_error(
                number, f"there are {len(cells)} cells under {width} headings. Quote the word."
            )
        span = slice(columns.word, columns.word + extra + 1)
        cells[span] = [separator.join(cells[span])]
    cells += [""] * (width - len(cells))
    label = None if columns.label is None else cells[columns.label].strip() or None
    return Row(number, cells[columns.word], label)


def _split(
    lines: Sequence[Line], separator: str, alphabet: Alphabet | None, table: bool
) -> list[Row]:
    records = _filled(_records(lines, separator, _quotes_are_syntax(alphabet, table)))
    widths = {len(cells) for _, cells in records}
    has_columns = table and len(records) > 2 and len(widths) == 1 and min(widths) > 2
    if has_columns and separator not in (":", *(alphabet or ())):
        raise InputError(f"its {min(widths)} columns have no names that we know. {_WAY_OUT}")
    firsts, lasts = ({cells[end].strip() for _, cells in records} for end in (0, -1))
    if truth_values(firsts) and len(lasts) > max(len(firsts), 2):
        return [Row(n, separator.join(cells[1:]), cells[0].strip()) for n, cells in records]
    return [
        Row(n, separator.join(cells[:-1]), cells[-1].strip() or None)
        if len(cells) > 1
        else Row(n, cells[0])
        for n, cells in records
    ]


def _split_at_spaces(lines: Sequence[Line], alphabet: Alphabet | None) -> list[Row]:
    """`0110 1` has a label, but `0 1 1 0` is a word. No rows if labels could be symbols."""
    fields = [(number, text.split()) for number, text in lines]
    joint = "".join(fields[-1][1][-2:-1])
    is_joint = joint in _JOINTS and joint not in (alphabet or ())
    if is_joint and all(parts[-2:-1] == [joint] for _, parts in fields):
        fields = [(number, [*parts[:-2], parts[-1]]) for number, parts in fields]
        if joint != "=":  # `1 + 0 = 1` may be a word.
            return [Row(number, " ".join(parts[:-1]), parts[-1]) for number, parts in fields]
    if all(is_truth(parts[0]) for _, parts in fields) and not all(
        is_truth(p[-1]) for _, p in fields[1:]
    ):
        fields = [(number, [*parts[1:], parts[0]]) for number, parts in fields]
    if not is_truth(fields[-1][1][-1]) or all(len(parts) == 1 for _, parts in fields):
        return []
    rows = [Row(number, " ".join(parts[:-1]), parts[-1]) for number, parts in fields]
    symbols = set(alphabet or {part for _, parts in fields for part in parts[:-1]})
    run_together = all(len(parts) <= 2 for _, parts in fields) and any(
        len(row.word) > 1 and (alphabet is None or row.word not in symbols) for row in rows
    )
    return rows if run_together or not any(row.label in symbols for row in rows) else []


def _has_truth_labels(
    rows: Sequence[Row], lines: Sequence[Line], separator: str, alphabet: Alphabet | None
) -> bool:
    labels = [str(row.label) for row in rows if row.label is not None]
    truths = sum(map(is_truth, labels))
    if 2 * truths <= len(rows):
        return False
    if separator == " ":
        return truths >= len(rows) - 1
    if not _could_be_plain(rows, lines, separator, alphabet):
        return True
    if truths == len(rows) and len(set(labels)) > 1:
        raise InputError(
            f"{separator!r} could be a symbol, or what sets off the labels, "
            f"as in {quoted(lines[0][1])}. {_WAY_OUT}"
        )
    return False


def _has_class_labels(
    rows: Sequence[Row],
    lines: Sequence[Line],
    separator: str,
    alphabet: Alphabet | None,
    table: bool,
) -> bool:
    labels = {str(row.label) for row in rows if row.label is not None}
    if not labels or _could_be_plain(rows, lines, separator, alphabet):
        return False
    if alphabet is not None and not any(separator in symbol for symbol in alphabet):
        return True
    in_words = any(separator in row.word for row in rows)
    if not in_words and (separator == "\t" or (table and separator != ":")):
        return True
    if not all(map(_CLASS_NAME.fullmatch, labels)):
        return False
    if alphabet is not None or all(row.label is not None for row in rows):
        return True
    # Some lines have no label. The rest have one only if it is spelled unlike the words.
    return not in_words and not set("".join(labels)) <= {c for row in rows for c in row.word}


def _could_be_plain(
    rows: Sequence[Row], lines: Sequence[Line], separator: str, alphabet: Alphabet | None
) -> bool:
    if alphabet is not None:
        return separator != "\t" and all(is_word(text, alphabet) for _, text in lines)
    inner = {
        cell for row in rows if separator in row.word for cell in str(row.word).split(separator)
    }
    return all(row.label in inner for row in rows if row.label is not None)
