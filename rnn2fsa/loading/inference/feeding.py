"""How a word becomes input rows: the alphabet, start and end symbols, and padding."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise, product

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.containers import listing
from rnn2fsa.loading.files.name_lists import marker_role, may_pad
from rnn2fsa.loading.files.settings import saved_settings, switched_on
from rnn2fsa.loading.inference.input_rows import (
    MOST_MARKER_ROWS,
    InputRows,
    Inputs,
    assign_rows,
    marker_uses,
)
from rnn2fsa.loading.options import (
    MAX_PAD_TO,
    NONE,
    ZEROS,
    Ambiguity,
    Assumption,
    ModelOptions,
    Row,
    Undecided,
    flag,
    other_values,
)

__all__ = ["Feeding", "Inputs", "choose_feeding"]

_SAVED_LENGTH = re.compile(r"(max|seq|sequence|pad|fix|fixed|max_?seq)_?len(gth)?|pad_to", re.I)
_REVERSAL_KEYS = (
    r"((go|read)_)?(reversed?|backwards?|bwd|flip(ped)?|rtl|r2l|right[_-]to[_-]left)"
    r"(_(input|seq|sequence|word|text|token|string|char|source|src|order|time|data|x)s?)?"
    r"|(input|seq|sequence|source|src|time)_reversed?"
)
_DIRECTION_KEYS = r"(\w+_)?(direction|order)"
_MARKER_KEYS = {
    "start": r"(bos|sos|start_token)(_token)?(_(idx|id|index))?",
    "end": r"(eos|end_token)(_token)?(_(idx|id|index))?",
}
_ANCHORS = (("^", "$"), ("^", NONE), (NONE, "$"))
_LONGEST_GUESS = 4096
_EXAMPLE_LENGTHS = (16, 200)  # padding may show only when it is short, or only when it is long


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
    backward: bool = False  # whether those are then reversed
    # The rows that might be the padding, each as a flag names it.
    pad_choices: tuple[tuple[Row, int], ...] = field(default=(), compare=False)

    @property
    def marks(self) -> int:
        return len(self.start_rows + self.end_rows)

    def fed(self, words: WordBatch) -> WordBatch:
        """The rows that the model reads for each word."""
        if self.cut_to:
            words = words.spans(words.offsets[:-1], np.minimum(words.lengths, self.cut_to))
        if self.backward:
            words = WordBatch(words.symbols[mirrored(words)], words.offsets)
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


def mirrored(words: WordBatch) -> Ints:
    """The positions that read every word backwards."""
    ends = np.repeat(words.offsets[:-1] + words.offsets[1:] - 1, words.lengths)
    return np.asarray(ends - np.arange(len(ends)))


def choose_feeding(
    inputs: Inputs, options: ModelOptions, words: WordList | None
) -> tuple[Feeding, list[Assumption]]:
    rows, assumptions = assign_rows(inputs, options, words)
    pads = _rows_to_pad_with(rows, inputs, options)
    if options.pad_to and rows.pad is None and not inputs.one_hot:
        raise Undecided(
            "it does not say which row is for padding. Give --pad, as in --pad 0.",
            ({"pad": typed} for typed, _ in pads),
        )
    if rows.pad == inputs.rows and not inputs.one_hot:
        raise InputError("--pad zeros is for one-hot input. Give the padding's row or symbol.")
    feeding = Feeding(
        Alphabet(rows.symbols.values()),
        inputs.rows,
        tuple(rows.symbols),
        tuple(rows.start),
        tuple(rows.end),
        options.pad_to or 0,
        options.pad_side == "left",
        inputs.rows if rows.pad is None else rows.pad,
        numbered=rows.numbered,
        cut_to=options.cut_to or 0,
        backward=options.direction == "backward",
        pad_choices=pads,
    )
    assumptions += _reserved_markers(rows, options) + _markers(rows, inputs, options)
    if options.pad_to is None:
        assumptions.append(_no_padding(feeding, rows, inputs, options, words))
    elif options.pad_to:
        assumptions += _way_of_padding(feeding, rows, options)
    if options.direction is None and not inputs.has_forward:
        assumptions.append(_forwards(inputs))
    return feeding, assumptions


def _forwards(inputs: Inputs) -> Assumption:
    directions = saved_settings(inputs.beside, _DIRECTION_KEYS)
    setting = switched_on(inputs.beside, _REVERSAL_KEYS) or next(
        (each for each in directions if re.fullmatch(_REVERSAL_KEYS, str(each.value))), None
    )
    backward, question = ({"direction": "backward"},), None
    if setting:
        question = Ambiguity(f"whether it reads backwards, given its setting {setting}", backward)
    text = "words are read forwards (--direction)"
    return Assumption(text, backward, {"direction": "forward"}, question, brief="")


def _reserved_markers(rows: InputRows, options: ModelOptions) -> list[Assumption]:
    read = {*rows.symbols, *rows.start, *rows.end}
    names = [name for row, name in rows.names.items() if row not in read and marker_role(name)]
    if not names or options.reserved is not None:
        return []
    return [Assumption(f"no word holds {listing(names)} (--reserved)", brief="")]


def _markers(rows: InputRows, inputs: Inputs, options: ModelOptions) -> list[Assumption]:
    """What is read around a word. Markers, and a few rows with no name, leave that open."""
    ends = {"start": rows.start, "end": rows.end}
    unsaid = {name: found for name, found in ends.items() if name not in options.given()}
    if not unsaid:
        return []
    usual = {name: rows.as_typed(found[0]) if found else NONE for name, found in unsaid.items()}
    phrases = [f"words {name} with {row} (--{name})" for name, row in usual.items() if row != NONE]
    if absent := [name for name, row in usual.items() if row == NONE]:
        phrases.append(f"no {' or '.join(absent)} symbol ({', '.join(map(flag, absent))})")
    spare = sorted(rows.spare, key=lambda row: row in rows.names)[-MOST_MARKER_ROWS:]
    reserve = not rows.names and len(rows.spare) <= MOST_MARKER_ROWS
    uses = marker_uses([rows.as_typed(row) for row in spare], options, reserve=reserve)
    others = tuple(use for use in uses if any(use[name] != usual[name] for name in usual))

    question = None
    if marks := [str(row) for row in usual.values() if row != NONE]:
        answers = (use for use in others if all(use[k] in (v, NONE) for k, v in usual.items()))
        question = Ambiguity(
            f"whether {' and '.join(marks)} is read with each word", tuple(answers)
        )
    elif saved := _saved_markers(rows, inputs, usual):
        pairings = product(*(dict.fromkeys([saved.get(name, NONE), NONE]) for name in usual))
        ways = (dict(zip(usual, pairing, strict=True)) for pairing in pairings)
        answers = (way for way in ways if way != usual)
        text = f"whether its saved {' and '.join(saved)} row is read with each word"
        question = Ambiguity(text, tuple(answers))
    elif (unnamed := _unnamed_rows(rows)) and options.reserved is None and len(unsaid) == 2:
        pairs = [(row, NONE) for row in unnamed] + [(NONE, row) for row in unnamed]
        answers = ({"start": start, "end": end} for start, end in [*pairwise(unnamed), *pairs])
        text = f"whether an unnamed row ({listing(list(map(str, unnamed)))}) starts or ends a word"
        question = Ambiguity(text, tuple(answers))
    elif len(unsaid) == 2 and not inputs.has_forward and _has_anchors(rows):
        answers = (dict(zip(unsaid, pair, strict=True)) for pair in _ANCHORS)
        question = Ambiguity("whether ^ and $ start and end each word", tuple(answers))
    elif inputs.one_hot and rows.numbered and rows.spare == [inputs.rows - 2, inputs.rows - 1]:
        text = "whether its last two inputs, which no word holds, start and end each word"
        if options.reserved is None and len(unsaid) == 2:
            question = Ambiguity(text, (dict(zip(unsaid, rows.spare, strict=True)),))
    return [Assumption("; ".join(phrases), others, usual, question, None if marks else "")]


def _saved_markers(rows: InputRows, inputs: Inputs, names: Iterable[str]) -> dict[str, Row]:
    """The rows that settings such as `bos_idx` give."""
    return {
        name: rows.as_typed(row)
        for name in names
        for _, row in saved_settings(inputs.beside, _MARKER_KEYS[name])
        if type(row) is int and 0 <= row < inputs.rows and not inputs.has_forward
    }


def _has_anchors(rows: InputRows) -> bool:
    """`^` and `$` side by side at one end of a vocabulary, where markers are put."""
    names = list(rows.symbols.values())
    return len(names) > 2 and {"^", "$"} in ({*names[:2]}, {*names[-2:]}, {names[0], names[-1]})


def _unnamed_rows(rows: InputRows) -> list[Row]:
    """Gaps in the numbering of a vocabulary. Row 0 alone is taken to be for padding."""
    gaps = [row for row in range(max(rows.names, default=0)) if row not in rows.names]
    if gaps in ([0], [rows.pad]) or len(gaps) > MOST_MARKER_ROWS:
        return []
    return [rows.as_typed(row) for row in gaps if row != rows.pad]


def _rows_to_pad_with(
    rows: InputRows, inputs: Inputs, options: ModelOptions
) -> tuple[tuple[Row, int], ...]:
    """The likeliest first."""
    if rows.pad is not None and (options.pad is not None or not inputs.one_hot):
        return ((options.pad or rows.as_typed(rows.pad), rows.pad),)
    spare = [row for row in rows.spare if row not in rows.start + rows.end]
    if len(spare) > MOST_MARKER_ROWS:
        spare = [spare[0], spare[1], spare[-1]]
    found = [*_fillers(rows), *inputs.zero_rows[:1], *spare] or [0] * (not inputs.one_hot)
    choices = [(rows.as_typed(row), row) for row in dict.fromkeys(found)]
    return (*choices, *[(ZEROS, inputs.rows)] * inputs.one_hot)


def _fillers(rows: InputRows) -> list[int]:
    return [row for row, name in rows.names.items() if may_pad(name)][:MOST_MARKER_ROWS]


def _no_padding(
    feeding: Feeding, rows: InputRows, inputs: Inputs, options: ModelOptions, words: WordList | None
) -> Assumption:
    lengths = _likely_lengths(feeding, inputs, words)
    others = tuple(
        {"pad_to": length, "pad_side": side, "pad": pad}
        for pad, _ in feeding.pad_choices
        for side in ("right", "left")
        for length in lengths
    )
    is_used = 0 in {*rows.symbols, *rows.start, *rows.end} or options.reserved is not None
    first_is_idle = not is_used and marker_role(rows.names.get(0, "")) in (None, "unknown")
    question = None
    has_row = rows.pad is not None or inputs.zero_rows or first_is_idle or _fillers(rows)
    sides = saved_settings(inputs.beside, r"pad(ding)?(_(side|mode|type|direction))?")
    has_side = any(side in ("left", "right", "pre", "post") for _, side in sides)
    if not inputs.has_forward and (has_row or has_side):
        pad = rows.as_typed(rows.pad) if rows.pad is not None else feeding.pad_choices[0][0]
        text = f"whether words were padded with {'row ' * isinstance(pad, int)}{pad}"
        question = Ambiguity(text, tuple(change for change in others if change["pad"] == pad))
    elif not inputs.has_forward and options.cut_to is None and (saved := _saved_lengths(inputs)):
        cut: dict[str, Row] = {"pad_to": 0, "cut_to": saved[0]}
        question = Ambiguity(f"whether words were cut to its saved length of {saved[0]}", (cut,))
    return Assumption("no padding (--pad-to)", others, {"pad_to": 0}, question, "no padding")


def _saved_lengths(inputs: Inputs) -> list[int]:
    return [
        length
        for path, length in inputs.beside.items()
        if _SAVED_LENGTH.fullmatch(path.rpartition(".")[2])
        if type(length) is int and 1 < length <= _LONGEST_GUESS
    ]


def _likely_lengths(feeding: Feeding, inputs: Inputs, words: WordList | None) -> list[int]:
    """A saved length, that of the longest word, and one with room to spare."""
    saved = _saved_lengths(inputs)
    if words is None:
        return saved[:1] or list(_EXAMPLE_LENGTHS)
    longest = max(max(map(len, words.words), default=0), 1) + feeding.marks
    return [n for n in dict.fromkeys([*saved[:1], longest, 2 * longest]) if n <= MAX_PAD_TO]


def _way_of_padding(feeding: Feeding, rows: InputRows, options: ModelOptions) -> list[Assumption]:
    assumptions = []
    if options.pad_side is None:
        text = "padding is on the right (--pad-side)"
        assumptions.append(Assumption(text, ({"pad_side": "left"},), {"pad_side": "right"}))
    if options.pad is None:
        usual = ZEROS if feeding.pad_row == feeding.rows else rows.as_typed(feeding.pad_row)
        others = other_values("pad", [typed for typed, _ in feeding.pad_choices], usual)
        text = f"padding is {'row ' * isinstance(usual, int)}{usual} (--pad)"
        named = tuple({"pad": rows.as_typed(row)} for row in _fillers(rows) if rows.pad is None)
        question = Ambiguity("what it is padded with", named) if named else None
        assumptions.append(Assumption(text, others, {"pad": usual}, question))
    if options.cut_to is None and feeding.pad_to > feeding.marks:
        cut = {"cut_to": feeding.pad_to - feeding.marks}
        assumptions.append(Assumption("longer words are not cut (--cut-to)", (cut,), {"cut_to": 0}))
    return assumptions
