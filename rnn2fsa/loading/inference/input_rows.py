"""What each input row is: a symbol, a start or end symbol, padding, or spare."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import permutations
from typing import Any

from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.containers import listing
from rnn2fsa.loading.files.name_lists import marker_role
from rnn2fsa.loading.files.vocabulary import Names, given_symbols, in_order, saved_symbols
from rnn2fsa.loading.options import (
    NONE,
    ZEROS,
    Assumption,
    Change,
    ModelOptions,
    Row,
    Undecided,
    listed,
)

MOST_MARKER_ROWS = 4  # more unnamed rows than this are only room to spare

_NUMBER = re.compile(r"(?P<explicit>row:)?(?P<row>-?[0-9]{1,9})")
_RANGE = re.compile(r"([0-9]{1,9})(?:-|\.\.)([0-9]{1,9})")
_MOST_SYMBOLS_PERMUTED = 4


@dataclass(frozen=True)
class Inputs:
    """What the model and its file tell about the input."""

    rows: int
    one_hot: bool
    padding_row: int | None = None
    beside: Mapping[str, Any] = field(default_factory=dict)
    zero_rows: tuple[int, ...] = ()
    has_forward: bool = True  # and so shows what it makes of a word without padding


@dataclass(frozen=True)
class InputRows:
    symbols: dict[int, str]
    names: dict[int, str]  # of markers too, where the vocabulary says which row each has
    start: list[int]
    end: list[int]
    pad: int | None  # one past the last row, for a vector of zeros
    spare: list[int]  # the rows that no word is seen to hold
    numbered: bool

    def as_typed(self, row: int) -> Row:
        """How a flag names the row."""
        name = self.names.get(row, "")
        if marker_role(name):
            return name
        return f"row:{row}" if str(row) in self.names.values() and name != str(row) else row


def assign_rows(
    inputs: Inputs, options: ModelOptions, words: WordList | None
) -> tuple[InputRows, list[Assumption]]:
    names, origin, assumptions = _names(inputs, options, words)
    by_row = _by_row(names, inputs, options, origin)
    start, end, pad, reserved = (
        _rows_of(option, options.given().get(option), by_row, inputs.rows)
        for option in ("start", "end", "pad", "reserved")
    )
    taken = {*start[:1], *end[:1], *reserved}
    if options.pad is not None and not _is_also_a_symbol(
        str(pad[0]) if names is None else by_row.get(pad[0]), options, words
    ):
        taken |= set(pad) - {inputs.rows}
    padding_row = inputs.padding_row
    if padding_row is not None and padding_row not in taken and options.reserved is None:
        # A table that gives the padding row to a symbol may or may not have been shifted past it.
        is_clear = isinstance(names, list) or padding_row not in (names or ())
        is_short = names and not by_row and is_clear and len(names) < inputs.rows - len(taken)
        if is_short or (names is None and not _holds(words, str(padding_row))):
            taken.add(padding_row)
            text = f"no word holds row {padding_row}, which is for padding (--reserved)"
            assumptions.append(Assumption(text, brief=""))

    free = [row for row in range(inputs.rows) if row not in taken]
    if names is None:
        symbols = {row: str(row) for row in free}
        assumptions.insert(0, _numbered(free))
    elif by_row:
        symbols = {row: by_row[row] for row in free if by_row.get(row)}
    elif len(names) == len(free):
        symbols = dict(zip(free, in_order(names), strict=True))
    else:
        kept = listed(options.reserved) or [row for row in [padding_row] if row in taken]
        raise _wrong_size(inputs, replace(options, reserved=kept), len(names), free, origin)
    spare = [
        row
        for row in range(inputs.rows)
        if row not in symbols or (names is None and words and not _holds(words, str(row)))
    ]
    pad_row = pad[0] if pad else padding_row
    rows = InputRows(symbols, by_row, start[:1], end[:1], pad_row, spare, numbered=names is None)
    return rows, assumptions


def marker_uses(rows: list[Row], options: ModelOptions, *, reserve: bool) -> Iterator[Change]:
    """Each way to use some rows as start and end. With `reserve`, the others are reserved."""
    given = options.given()
    pairs = [*permutations(rows, 2), *permutations([NONE, *rows], 2), (NONE, NONE)]
    for start, end in dict.fromkeys([*pairs, *((row, row) for row in rows)]):
        ends = {"start": start, "end": end}
        if any(name in given and row != NONE for name, row in ends.items()):
            continue
        change: dict[str, Any] = {name: row for name, row in ends.items() if name not in given}
        if reserve and (others := [row for row in rows if row not in (start, end)]):
            change["reserved"] = (*listed(options.reserved), *others)
        yield change


def _names(
    inputs: Inputs, options: ModelOptions, words: WordList | None
) -> tuple[Names | None, str, list[Assumption]]:
    """The symbols' names, or None to number them, and where they come from."""
    if options.alphabet is not None:
        return given_symbols(options.alphabet), "--alphabet", []
    if saved := saved_symbols(inputs.beside, inputs.rows):
        return saved[1], f"its {saved[0]!r}", []
    if words is None or set(words.alphabet).issubset(map(str, range(inputs.rows))):
        return None, "", []
    symbols = words.alphabet
    orders = permutations(symbols) if len(symbols) <= _MOST_SYMBOLS_PERMUTED else ()
    text = f"the symbols are those of --words, in the order {listing(list(symbols))} (--alphabet)"
    others = tuple({"alphabet": order} for order in orders)[1:]
    return list(symbols), "--words", [Assumption(text, others, {"alphabet": tuple(symbols)})]


def _by_row(
    names: Names | None, inputs: Inputs, options: ModelOptions, origin: str
) -> dict[int, str]:
    """The names by row, or nothing if they only name, in order, the rows that flags leave.

    Numbers from 0 that stop a little short may have been shifted past some markers.
    """
    if names is None:
        return {}
    by_row, rows = names if isinstance(names, dict) else dict(enumerate(names)), inputs.rows
    if len(names) == rows and max(by_row) == rows - 1:
        return by_row
    if isinstance(names, dict) and not 0 <= min(by_row) <= max(by_row) < rows:
        raise InputError(
            f"it has input rows 0 to {rows - 1} but {origin} numbers its symbols {min(by_row)} to "
            f"{max(by_row)}. Use the vocabulary that this model was trained with."
        )
    if max(by_row) >= len(by_row):  # it has gaps
        return by_row
    if len(names) > rows or (isinstance(names, list) and options.reserved is not None):
        return {}
    if any(map(marker_role, by_row.values())):
        at_padding = by_row.get(-1 if inputs.padding_row is None else inputs.padding_row, "<pad>")
        return by_row if marker_role(at_padding) in ("pad", "unknown") else {}
    is_the_models = isinstance(names, dict) or options.alphabet is None
    has_room = is_the_models and rows - len(names) > MOST_MARKER_ROWS and origin != "--words"
    return by_row if has_room and inputs.padding_row not in by_row else {}


def _rows_of(option: str, given: Any, names: dict[int, str], rows: int) -> list[int]:
    """The rows that a flag names, or else the markers of its kind."""
    if given is None:
        roles = {row: role for row, name in names.items() if (role := marker_role(name))}
        return [row for row, role in roles.items() if option in (role, "reserved")]
    if option == "pad":
        return [rows if given == ZEROS else _row(given, names, rows, option)]
    found: list[int] = []
    for item in listed(given) if option == "reserved" or given == NONE else [given]:
        span = _RANGE.fullmatch(str(item))
        if span and option == "reserved" and item not in names.values():
            first, last = sorted(_row(int(end), names, rows, option) for end in span.groups())
            found += range(first, last + 1)
        else:
            found.append(_row(item, names, rows, option))
    return found


def _row(given: Row, names: dict[int, str], rows: int, option: str) -> int:
    """A number is a row. If it is also a symbol's name, that row must be no symbol's."""
    number = _NUMBER.fullmatch(str(given))
    row = int(number["row"]) % rows if number and -rows <= int(number["row"]) < rows else None
    named = next((row for row, name in names.items() if name == given), None)
    if named is None or row is None:
        if named is None and row is None:
            raise InputError(
                f"it has no input {given!r} for --{option}. Give a row from 0 to {rows - 1}, or "
                f"a symbol of an --alphabet that lists all {rows} rows."
            )
        return named or row or 0
    if named != row and row in names and not marker_role(names[row]):
        raise InputError(
            f"--{option} {given} could be row {row} ({names[row]!r}) or the symbol {given!r}. "
            f"Give --{option} row:{row} for the first, or --{option} row:{named} for the second."
        )
    return row


def _is_also_a_symbol(pad: str | None, options: ModelOptions, words: WordList | None) -> bool:
    return pad is not None and (options.reserved == NONE or _holds(words, pad))


def _holds(words: WordList | None, symbol: str) -> bool:
    return words is not None and symbol in words.alphabet.positions


def _numbered(rows: list[int]) -> Assumption:
    is_run = len(rows) > 3 and rows[-1] - rows[0] == len(rows) - 1
    numbers = f"{rows[0]} to {rows[-1]}" if is_run else listing(list(map(str, rows)))
    text = f"the symbols are numbered {numbers}, as the input rows are (--alphabet)"
    return Assumption(text, brief="numbered symbols")


def _wrong_size(
    inputs: Inputs, options: ModelOptions, count: int, free: list[int], origin: str
) -> Undecided:
    besides = " besides start, end and reserved rows" if len(free) < inputs.rows else ""
    order = "the one-hot columns" if inputs.one_hot else "the embedding's rows"
    message = f"it has {len(free)} input symbols{besides} but {origin} lists {count}. "
    extra = len(free) - count
    if extra < 0:
        remedy = "Give the model's own --alphabet"
        if origin == "--alphabet":
            remedy = f"List only the {len(free)} that it was trained on"
        return Undecided(f"{message}{remedy}, in the order of {order}.")
    earlier = "".join(f"{item}," for item in listed(options.reserved))
    last, first = (_as_range(rows) for rows in (free[count:], free[:extra]))
    message += (
        f"Say which rows are no symbols: --reserved {earlier}{last} if the symbols come first, "
        f"--reserved {earlier}{first} if they come last, and --start and --end for rows that are "
        f"read around every word. Or list all {len(free)} with --alphabet, in the order of {order}."
    )
    if extra > MOST_MARKER_ROWS:
        return Undecided(message, ({"reserved": earlier + rows} for rows in (last, first)))
    spares = [free[:before] + free[before + count :] for before in (extra, 0, *range(1, extra))]
    return Undecided(
        message, (use for rows in spares for use in marker_uses([*rows], options, reserve=True))
    )


def _as_range(rows: list[int]) -> str:
    return f"{rows[0]}-{rows[-1]}" if len(rows) > 1 else str(rows[0])
