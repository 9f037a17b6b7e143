"""CSV and TSV: the one reader of tables with named columns, and the one writer."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from typing import Literal

from rnn2fsa.automata.spelling import line_error, printable, quoted
from rnn2fsa.errors import InputError

TITLE_LINES = 20  # that may stand above a header

_SEPARATORS = "\t,;"
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')
# The full-width signs start a formula too.
FORMULA_START = re.compile(r"\s*[-=+@\uff0b\uff0d\uff1d\uff20]")


def read_table(
    lines: Iterable[tuple[int, str]], columns: Sequence[str | Sequence[str]]
) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows under the first line that names all of `columns`, each with its line number.

    A column is a lower-case name, or several names of which any will do. A row has every cell,
    stripped, under its lower-case heading, and each of `columns` also under its first name.
    """
    wanted = [[names] if isinstance(names, str) else names for names in columns]
    filled = (line for line in lines if line[1].strip(f" \r\n{_SEPARATORS}"))
    for _, text in islice(filled, TITLE_LINES):
        separator = max(_SEPARATORS, key=text.count)
        header = [cell.lower() for cell in _trimmed(_cells(text, separator))]
        if all(set(names) & set(header) for names in wanted):
            break
    else:
        listed = ", ".join(names[0] for names in wanted)
        raise InputError(f"no line names the columns. Begin with a header that has {listed}.")
    found = {names[0]: next(name for name in names if name in header) for names in wanted}
    needed = 1 + max(map(header.index, found.values()))
    for number, text in filled:
        cells = _cells(text, separator)
        if len(cells) < needed or any(cells[len(header) :]):
            raise line_error(
                number,
                f"{quoted(text)} has {len(cells)} cells, and the header {len(header)}. "
                "Correct the line.",
            )
        row = dict(zip_longest(header, cells[: len(header)], fillvalue=""))
        yield number, row | {first: row[name] for first, name in found.items()}


def csv_text(
    header: Sequence[str],
    rows: Iterable[Iterable[object]],
    *,
    separator: str = ",",
    quote_text: bool = True,
) -> str:
    """A table that a spreadsheet opens without running any of it.

    Text is quoted, so that it starts no new cell where a spreadsheet expects another separator.
    """
    text = io.StringIO()
    quoting: Literal[0, 2] = csv.QUOTE_NONNUMERIC if quote_text else csv.QUOTE_MINIMAL
    writer = csv.writer(text, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = printable(str(value))
    return f"'{text}" if FORMULA_START.match(text) else text


def _cells(text: str, separator: str) -> list[str]:
    """Published TSV files leave quotation marks unescaped, so only whole cells are unquoted."""
    if separator != "\t":
        try:
            cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
            return [cell.strip() for cell in cells]
        except csv.Error:
            pass
    return [
        cell[1:-1].replace('""', '"').strip() if _QUOTED_CELL.fullmatch(cell) else cell
        for cell in map(str.strip, text.split(separator))
    ]


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max((index + 1 for index, cell in enumerate(cells) if cell), default=0)]
