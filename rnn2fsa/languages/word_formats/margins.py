"""The rows around a table's words: titles, unknown headers, units and totals."""

import re
from collections import Counter
from collections.abc import Sequence

from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet
from rnn2fsa.automata.spelling import line_error, quoted
from rnn2fsa.errors import InputError
from rnn2fsa.languages.spreadsheets import TITLE_LINES
from rnn2fsa.languages.word_formats.headers import Columns, is_known_heading, is_usual_heading
from rnn2fsa.languages.word_formats.labels import is_truth, truth_values
from rnn2fsa.languages.word_formats.rows import Record, Row, is_word

_TOTAL = re.compile(r"(?i)((grand )?totals?( result)?|sum|count|average|mean):?")
_FIGURE = re.compile(r"[0-9.,]+ ?%?")
_NAME = re.compile(r"[^\W\d_][\w .()?-]*[\w)?]")
_LETTERS = re.compile(r"[^\W\d_]+([ _-][^\W\d_]+)*")
_ROWS_THAT_SHOW_A_SHAPE, _ROWS_OF_A_LONG_LIST = 3, 20
_ROWS_THAT_SHOW_A_STYLE, _RARE_STYLES = 8, 0.01
_DASHES = re.compile(r"[-=:\s]*")


def table_body(records: list[Record], columns: Columns) -> list[Record]:
    """Without empty rows, dashes under the header, and totals that the first column names."""
    records = [record for record in records if any(map(str.strip, record[1]))]
    if 0 not in columns:
        names = [cells[0] for _, cells in records]
        end = _before_totals(names)
        if set(names[end:]).isdisjoint(names[:end]):
            records = records[:end]
    if len(records) < 2 or len(first := records[0][1]) < 3:
        return records
    # A dash is a label beside `+`, but not beside `1` or `accept`.
    is_label = columns.label is not None and any(
        cell.strip() in ("+", "-")
        for _, cells in records[1:]
        for cell in cells[columns.label :][:1]
    )
    return records[1:] if all(map(_DASHES.fullmatch, first)) and not is_label else records


def without_totals(rows: list[Row], alphabet: Alphabet | None) -> list[Row]:
    """Drop last rows such as `Total,57`, unless they could well be words with their labels."""
    end = _before_totals([str(row.word) for row in rows])
    if end == len(rows):
        return rows
    labels = {str(row.label) for row in rows[:end]}
    characters = set().union(*(row.word for row in rows[:end]))

    def is_total(row: Row) -> bool:
        name = str(row.word).strip()
        if alphabet is not None:
            return not is_word(name, alphabet)
        if row.label is not None and not _FIGURE.fullmatch(str(row.label)):
            return False
        is_count = bool(truth_values(labels)) and not truth_values({*labels, str(row.label)})
        is_only_figure = row.label is not None and not any(map(_FIGURE.fullmatch, labels))
        is_count |= is_only_figure and not truth_values(labels) and len(str(row.label)) > 1
        return is_count or 2 * len(set(name) - characters) > len(set(name))

    return rows[:end] + [row for row in rows[end:] if not is_total(row)]


def without_heading(
    rows: list[Row], alphabet: Alphabet | None, *, may_have_header: bool
) -> list[Row]:
    """Drop a title or a header from labelled words, or refuse a first row that could be one."""
    counts = Counter(str(row.label).lower() for row in rows)
    for index, row in enumerate(rows[: min(TITLE_LINES, len(rows) - 1)]):
        if row.label is not None and (
            counts[str(row.label).lower()] > 1 or is_truth(str(row.label))
        ):
            break
        if is_usual_heading(str(row.word)) and is_usual_heading(str(row.label)):
            return rows[index + 1 :]
    below = _without_title(rows, counts, alphabet)
    first, *rest = below
    word, label = str(first.word).strip(), str(first.label)
    others = Counter(str(row.label).lower() for row in rest)
    is_odd = bool(rest) and label.lower() not in others and not is_truth(label)
    if len(below) < len(rows) or not (is_odd and _NAME.fullmatch(label)):
        return below
    if not (may_have_header and _NAME.fullmatch(word)):
        return below
    is_foreign = not set(word) <= _characters(rest, alphabet)
    if is_usual_heading(word) or is_usual_heading(label):
        if is_foreign or max(others.values()) > 1:
            return rest
    elif is_foreign and (alphabet is not None or all(map(_FIGURE.fullmatch, others))):
        return rest
    elif truth_values(others) and len(others) > 1:
        return below  # where the label is refused as a typo
    raise _header_or_word(first, f"{word},{label}", "word,label")


def without_column_name(rows: list[Row], alphabet: Alphabet | None, *, table: bool) -> list[Row]:
    """Drop a name above a list of words, or refuse a first word that is unlike all the others."""
    first, *rest = rows
    name, texts = str(first.word).strip(), [str(row.word).strip() for row in rest]
    if not rest or not (_NAME.fullmatch(name) or (table and name == "0")) or name in texts:
        return rows
    letters, usual = set(name.lower()) - {" "}, set("".join(texts).lower())
    is_spelled_apart = 2 * len(letters - usual) > len(letters)
    has_own_shape = (
        len(rest) >= _ROWS_THAT_SHOW_A_SHAPE
        and _LETTERS.fullmatch(name) is not None
        and not any(_LETTERS.fullmatch(text) for text in texts)
    )
    if is_usual_heading(name) and (table or has_own_shape):
        return rest
    if alphabet is not None and not is_word(name, alphabet):
        return rows  # which refuses it
    is_long = len(rest) >= _ROWS_OF_A_LONG_LIST
    is_apart = has_own_shape or (is_spelled_apart and name != "0")
    if table and (is_apart or _stands_out(name, texts)):
        raise _header_or_word(first, name, "word")
    if alphabet is None and is_long and letters.isdisjoint(usual):
        raise line_error(
            first.line,
            f"{quoted(name)} shares no letter with the words below it. "
            "Put `# ` before a title, or give the alphabet.",
        )
    if is_long and _stands_out(name, texts):
        raise line_error(
            first.line,
            f"{quoted(name)} could be a heading or a word. "
            "Put `# ` before a heading, or move a word further down.",
        )
    return rows


def _stands_out(name: str, texts: Sequence[str]) -> bool:
    """Whether it alone is a known heading, or is written in its own way where all others agree."""
    if is_known_heading(name):
        return not any(map(is_known_heading, texts))
    styles = Counter(map(_style, texts))
    lone = sum(count == 1 for count in styles.values())
    is_uniform = len(texts) >= _ROWS_THAT_SHOW_A_STYLE and lone <= _RARE_STYLES * len(texts)
    return is_uniform and _style(name) not in styles


def _style(text: str) -> tuple[bool, ...]:
    """Its letter case, and the kinds of character in it."""
    rest = text[1:]
    kinds = (any(map(test, text)) for test in (str.isalpha, str.isdigit, "_".__eq__))
    return text[:1].isupper(), rest != rest.lower(), *kinds


def _header_or_word(row: Row, text: str, header: str) -> InputError:
    return line_error(
        row.line,
        f"{quoted(text)} could be a header or a word. Write `{header}` in place of a header, "
        "or above a word.",
    )


def _characters(rows: Sequence[Row], alphabet: Alphabet | None) -> set[str]:
    return set("".join(alphabet or (str(row.word) for row in rows))) | {" ", EMPTY_WORD}


def _without_title(rows: list[Row], counts: Counter[str], alphabet: Alphabet | None) -> list[Row]:
    """Drop first rows, such as `email,ok`, whose label and spelling fit no other row."""
    if rows[0][1:] == ("0", "1") and counts["1"] == 1 and {"true", "false"} <= counts.keys():
        return rows[1:]  # pandas numbers the columns that have no names.

    def is_labelled(row: Row) -> bool:
        label = str(row.label).lower()
        return row.label is not None and (is_truth(label) or counts[label] > 1 or len(label) == 1)

    start = next((index for index, row in enumerate(rows[:TITLE_LINES]) if is_labelled(row)), 0)
    rest = rows[start:]
    labels = {str(row.label) for row in rest}
    if not start or not (truth_values(labels) or 2 * len(labels) < len(rest)):
        return rows
    characters = _characters(rest, alphabet)
    is_heading = not any(set(row.word) <= characters for row in rows[:start])
    return rest if is_heading else rows


def _before_totals(names: Sequence[str]) -> int:
    """How many names come before the `Total` and `Average` at the end."""
    ends = range(len(names), 0, -1)
    return next((end for end in ends if not _TOTAL.fullmatch(names[end - 1].strip())), len(names))
