"""How a word becomes input rows: the alphabet, start and end symbols, and padding."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import permutations
from typing import Any

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.containers import listing
from rnn2fsa.loading.files.vocabulary import Names, given_symbols, saved_symbols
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

_MARKER = re.compile(r"(?:<+|\[|__?)\|?(/?[a-z]+)\|?(?:>+|\]|__?)|([A-Z]{3,})", re.I)
_ROLES = {
    **dict.fromkeys(("s", "sos", "bos", "start", "cls", "go"), "start"),
    **dict.fromkeys(("/s", "eos", "end", "sep", "stop"), "end"),
    **dict.fromkeys(("pad", "padding"), "pad"),
    **dict.fromkeys(("unk", "unknown", "oov", "mask"), "unknown"),
}
_MOST_SPARE_ROWS = 4


@dataclass(frozen=True)
class Inputs:
    """What the model and its file tell about the input."""

    rows: int
    one_hot: bool
    padding_row: int | None = None
    beside: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Feeding:
    """Row `rows`, one past the last, stands for a vector of zeros."""

    alphabet: Alphabet
    rows: int
    symbol_rows: tuple[int, ...]
    start_rows: tuple[int, ...] = ()
    end_rows: tuple[int, ...] = ()
    pad_to: int = 0
    pad_left: bool = False
    pad_row: int = 0
    numbered: bool = False
    cut_to: int = 0  # the symbols of a word that are kept, before start, end and padding

    def fed(self, words: WordBatch) -> WordBatch:
        """The rows that the model reads for each word."""
        if self.cut_to:
            words = words.spans(words.offsets[:-1], np.minimum(words.lengths, self.cut_to))
        rows = WordBatch(np.array(self.symbol_rows, np.int32)[words.symbols], words.offsets)
        if self.start_rows:
            rows = WordBatch.of_rows(np.tile(self.start_rows, (len(words), 1))).followed_by(rows)
        if self.end_rows:
            rows = rows.followed_by(WordBatch.of_rows(np.tile(self.end_rows, (len(words), 1))))
        if not self.pad_to:
            return rows
        missing = np.maximum(self.pad_to - rows.lengths, 0)
        padding = WordBatch.of_lengths(np.full(missing.sum(), self.pad_row), missing)
        return padding.followed_by(rows) if self.pad_left else rows.followed_by(padding)


def choose_feeding(
    inputs: Inputs, options: ModelOptions, words: WordList | None
) -> tuple[Feeding, list[Assumption]]:
    assumptions: list[Assumption] = []
    names, origin = _names(inputs, options, words, assumptions)
    if isinstance(names, list) and len(names) == inputs.rows:
        names = dict(enumerate(names))
    by_row = names if isinstance(names, dict) else {}
    if by_row and not 0 <= min(by_row) <= max(by_row) < inputs.rows:
        raise InputError(
            f"it has input rows 0 to {inputs.rows - 1} but {origin} numbers its symbols "
            f"{min(by_row)} to {max(by_row)}. Give the model's own vocabulary with --alphabet."
        )

    def rows_of(name: str, *roles: str) -> list[int]:
        given = getattr(options, name)
        if given is None:
            return [row for row, symbol in by_row.items() if _role(symbol) in roles]
        items = listed(given) if name == "reserved" or given == NONE else [given]
        return [_row(item, by_row, inputs.rows, name) for item in items]

    start, end = rows_of("start", "start")[:1], rows_of("end", "end")[:1]
    pad = [inputs.rows] if options.pad == ZEROS else rows_of("pad", "pad")
    reserved = rows_of("reserved", *_ROLES.values())
    taken = {*start, *end, *reserved, *(pad if options.pad is not None else ())} - {inputs.rows}
    spare = set(taken)
    if inputs.padding_row is not None and not pad:
        pad = [inputs.padding_row]
    is_short = isinstance(names, list) and len(names) < inputs.rows - len(taken)
    if inputs.padding_row not in (None, *taken) and options.reserved is None:
        assert inputs.padding_row is not None
        if is_short or (names is None and not _uses(words, inputs.padding_row)):
            taken.add(inputs.padding_row)
            spare.add(inputs.padding_row)
            assumptions.append(Assumption(f"row {inputs.padding_row} is for padding (--reserved)"))

    free = [row for row in range(inputs.rows) if row not in taken]
    if names is None:
        symbols = {row: str(row) for row in free}
        spare |= {row for row in free if words and not _uses(words, row)}
        is_run = len(free) > 3 and free[-1] - free[0] == len(free) - 1
        numbers = f"{free[0]} to {free[-1]}" if is_run else listing(list(symbols.values()))
        text = f"the symbols are numbered {numbers}, as the input rows are"
        assumptions.insert(0, Assumption(f"{text} (--alphabet)"))
    elif isinstance(names, dict):
        symbols = {row: names[row] for row in free if names.get(row)}
        spare |= {row for row in free if row not in symbols}
        _check_gaps(len(free) - len(symbols), inputs, names, origin)
    elif len(names) == len(free):
        symbols = dict(zip(free, names, strict=True))
    else:
        raise _wrong_size(inputs, options, words, len(names), free, origin)

    if options.pad_to and not pad and not inputs.one_hot:
        raise InputError("it does not say which row is for padding. Give --pad.")
    if pad == [inputs.rows] and not inputs.one_hot:
        raise InputError("--pad zeros is for one-hot input. Give the padding's row or symbol.")
    feeding = Feeding(
        Alphabet(symbols.values()),
        inputs.rows,
        tuple(symbols),
        tuple(start),
        tuple(end),
        options.pad_to or 0,
        options.pad_side == "left",
        (pad or [inputs.rows])[0],
        numbered=names is None,
        cut_to=options.cut_to or 0,
    )
    alternatives = tuple(_uses_of_spare_rows(sorted(spare), by_row, inputs, options, words))
    if phrases := _assumed(feeding, options, by_row, reserved):
        assumptions.append(Assumption("; ".join(phrases), alternatives))
    return feeding, assumptions


def _names(
    inputs: Inputs, options: ModelOptions, words: WordList | None, assumptions: list[Assumption]
) -> tuple[Names | None, str]:
    """The symbols' names, or None to number them, and where they come from."""
    if options.alphabet is not None:
        return given_symbols(options.alphabet), "--alphabet"
    if saved := saved_symbols(inputs.beside, inputs.rows):
        return saved[1], f"its {saved[0]!r}"
    numbers = map(str, range(inputs.rows))
    if words is None or set(words.alphabet).issubset(numbers):
        return None, ""
    orders = permutations(words.alphabet) if len(words.alphabet) <= 4 else ()
    assumptions.append(
        Assumption(
            f"the symbols are those of --words, in the order {listing(list(words.alphabet))} "
            "(--alphabet)",
            tuple({"alphabet": order} for order in orders)[1:],
        )
    )
    return list(words.alphabet), "--words"


def _role(symbol: str) -> str | None:
    marker = _MARKER.fullmatch(symbol)
    if not marker or (marker[2] and marker[2] not in ("PAD", "UNK", "SOS", "BOS", "EOS")):
        return None
    return _ROLES.get((marker[1] or marker[2]).lower())


def _row(given: Row, names: dict[int, str], rows: int, option: str) -> int:
    """A number is a row, unless it is a symbol's name and that row is another symbol's."""
    number = int(given) if re.fullmatch(r"-?[0-9]{1,9}", str(given)) else None
    named = [row for row, name in names.items() if name == given]
    if number is not None and -rows <= number < rows and not (named and number in names):
        return number % rows
    if not named:
        raise InputError(
            f"it has no input {given!r} for --{option}. Give a row from 0 to {rows - 1}, or a "
            f"symbol of an --alphabet that lists all {rows} rows."
        )
    return named[0]


def _uses(words: WordList | None, row: int) -> bool:
    return words is not None and str(row) in words.alphabet.positions


def _check_gaps(unnamed: int, inputs: Inputs, names: dict[int, str], origin: str) -> None:
    """Numbers from 0 that stop short may have been shifted past reserved rows."""
    if unnamed and max(names) == len(names) - 1:
        raise InputError(
            f"it has {inputs.rows} input symbols but {origin} numbers {len(names)}. Give all "
            f"{inputs.rows} with --alphabet, or name the other rows with --reserved, --start "
            "and --end."
        )


def _wrong_size(
    inputs: Inputs,
    options: ModelOptions,
    words: WordList | None,
    count: int,
    free: list[int],
    origin: str,
) -> Undecided:
    besides = " besides start, end and reserved rows" if len(free) < inputs.rows else ""
    order = "the one-hot columns" if inputs.one_hot else "the embedding's rows"
    message = (
        f"it has {len(free)} input symbols{besides} but {origin} lists {count}. "
        f"Give all {len(free)} with --alphabet, in the order of {order}"
    )
    extra = len(free) - count
    if not 0 < extra <= _MOST_SPARE_ROWS:
        return Undecided(f"{message}.")
    spares = [free[:before] + free[before + count :] for before in (extra, 0, *range(1, extra))]
    return Undecided(
        f"{message}, or name the other rows with --reserved, --start and --end.",
        (use for rows in spares for use in _uses_of_spare_rows(rows, {}, inputs, options, words)),
    )


def _uses_of_spare_rows(
    spare: list[int],
    names: dict[int, str],
    inputs: Inputs,
    options: ModelOptions,
    words: WordList | None,
) -> Iterator[Change]:
    """Each way to use the rows that are no symbols as start, end and padding."""
    rows: list[Row] = [names.get(row, row) for row in spare[-_MOST_SPARE_ROWS:]]
    given = options.given()
    pairs = [*permutations(rows, 2), *permutations([NONE, *rows], 2), (NONE, NONE)]
    for start, end in dict.fromkeys([*pairs, *((row, row) for row in rows)]):
        ends = {"start": start, "end": end}
        if any(name in given and row != NONE for name, row in ends.items()):
            continue
        others = [row for row in rows if row not in (start, end)]
        change: dict[str, Any] = {
            name: row for name, row in ends.items() if name not in given and (names or row != NONE)
        }
        if others and not names and len(spare) <= _MOST_SPARE_ROWS:
            change["reserved"] = (*listed(options.reserved), *others)
        yield change
        if words is None or options.pad is not None:
            continue
        marks = sum(row != NONE for row in (given.get("start", start), given.get("end", end)))
        length = options.pad_to or max(map(len, words.words)) + marks
        for pad in [*others, *[ZEROS] * inputs.one_hot] if length else ():
            for side in [options.pad_side] if options.pad_side else ("right", "left"):
                yield change | {"pad_to": length, "pad_side": side, "pad": pad}


def _assumed(
    feeding: Feeding, options: ModelOptions, names: dict[int, str], reserved: list[int]
) -> list[str]:
    phrases, absent = [], {}
    for name, rows in (("start", feeding.start_rows), ("end", feeding.end_rows)):
        if getattr(options, name) is None and rows:
            phrases.append(f"words {name} with {names[rows[0]]} (--{name})")
        elif getattr(options, name) is None:
            absent[f"{name} symbol"] = f"--{name}"
    if not feeding.pad_to:
        absent["padding"] = "--pad-to"
    elif options.pad_side is None:
        phrases.append("padding is on the right (--pad-side)")
    if feeding.pad_to and options.pad is None:
        padding = names.get(feeding.pad_row, f"row {feeding.pad_row}")
        phrases.append(
            f"padding is {ZEROS if feeding.pad_row == feeding.rows else padding} (--pad)"
        )
    left_out = [row for row in reserved if row not in feeding.start_rows + feeding.end_rows]
    if left_out and options.reserved is None:
        phrases.append(f"no word holds {listing([names[row] for row in left_out])} (--reserved)")
    if absent:
        what = " or ".join(", ".join(absent).rsplit(", ", 1))
        phrases.append(f"no {what} ({', '.join(absent.values())})")
    return phrases
