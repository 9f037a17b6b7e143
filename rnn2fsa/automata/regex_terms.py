"""Regexes as trees that simplify themselves as they are built, and know their own text."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from rnn2fsa.automata.spelling import printable, runs

_SPECIAL, _SPECIAL_IN_CLASS = r"\.^$*+?{}[]()|", r"\^-[]&~|"
_QUANTIFIERS = {(0, 1): "?", (0, None): "*", (1, None): "+"}


class Operator(Enum):
    SYMBOLS = auto()
    SEQUENCE = auto()
    EITHER = auto()
    REPEAT = auto()


@dataclass(frozen=True)
class Term:
    """Terms with the same text are equal."""

    text: str
    kind: Operator = field(compare=False)
    parts: tuple["Term", ...] = field(default=(), compare=False)
    symbols: frozenset[str] = field(default=frozenset(), compare=False)
    bounds: tuple[int, int | None] = field(default=(1, 1), compare=False)


EMPTY = Term("()", Operator.SEQUENCE)


def one_of(symbols: Iterable[str]) -> Term:
    distinct = frozenset(symbols)
    if len(distinct) == 1:
        (symbol,) = distinct
        text = "[ ]" if symbol == " " else _escaped(symbol, _SPECIAL)
    else:
        items = (
            f"{run[0]}-{run[-1]}" if len(run) > 3 else _escaped("".join(run), _SPECIAL_IN_CLASS)
            for run in runs(list(distinct))
        )
        text = f"[{''.join(items)}]"
    return Term(text, Operator.SYMBOLS, symbols=distinct)


def repeated(term: Term, least: int, most: int | None) -> Term:
    if term == EMPTY or (least, most) == (1, 1):
        return term
    if (least, most) == (0, None) and term.kind is Operator.EITHER:
        term = either(_base(part) if part.bounds[0] <= 1 else part for part in term.parts)
    if term.kind is Operator.REPEAT and term.bounds[0] <= 1:
        inner_least, inner_most = term.bounds
        product = None if most is None or inner_most is None else most * inner_most
        return repeated(term.parts[0], least * inner_least, product)
    count = f"{least}" if least == most else f"{least},{most or ''}"
    atom = term.text if term.kind is Operator.SYMBOLS else f"({term.text})"
    text = atom + _QUANTIFIERS.get((least, most), f"{{{count}}}")
    if least > 1 and most in (least, None):
        written_out = _factor(term) * (least - 1) + (f"{atom}+" if most is None else _factor(term))
        text = min(written_out, text, key=len)
    return Term(text, Operator.REPEAT, (term,), bounds=(least, most))


def sequence(terms: Iterable[Term]) -> Term:
    """Neighbours with one base are joined: `aa*` is `a+`, and `(ab)*ab` is `(ab)+`."""
    parts: list[Term] = []
    for term in terms:
        for part in _factors(term):
            parts.append(part)
            while _join_last(parts):
                pass
    if len(parts) <= 1:
        return parts[0] if parts else EMPTY
    return Term("".join(map(_factor, parts)), Operator.SEQUENCE, tuple(parts))


def either(terms: Iterable[Term]) -> Term:
    """Common beginnings and ends are factored out where that is no longer."""
    options: list[Term] = []
    optional = False
    for term in terms:
        if term.bounds == (0, 1):
            optional, term = True, term.parts[0]
        for option in term.parts if term.kind is Operator.EITHER else (term,):
            optional |= option == EMPTY
            if option != EMPTY:
                _add_option(options, option)
    if not options:
        return EMPTY
    options.sort(key=lambda option: (len(option.text), option.text))
    text = "|".join(option.text for option in options)
    whole = options[0] if len(options) == 1 else Term(text, Operator.EITHER, tuple(options))
    if optional and whole.kind is Operator.EITHER:
        for index, option in enumerate(options):
            if option.bounds == (1, None):
                options[index] = repeated(option, 0, 1)
                return either(options)
    return repeated(whole, 0, 1) if optional else whole


def mirrored(term: Term) -> Term:
    """The term for the reversed words."""
    parts = list(map(mirrored, term.parts))
    if term.kind is Operator.SEQUENCE:
        return sequence(reversed(parts))
    if term.kind is Operator.REPEAT:
        return repeated(parts[0], *term.bounds)
    return either(parts) if term.kind is Operator.EITHER else term


def _escaped(text: str, special: str) -> str:
    return "".join(f"\\{c}" if c in special else printable(c) for c in text)


def _factor(term: Term) -> str:
    return f"({term.text})" if term.kind is Operator.EITHER else term.text


def _factors(term: Term) -> tuple[Term, ...]:
    return term.parts if term.kind is Operator.SEQUENCE else (term,)


def _base(term: Term) -> Term:
    return term.parts[0] if term.kind is Operator.REPEAT else term


def _added(term: Term, least: int, most: int | None) -> Term:
    total = None if most is None or term.bounds[1] is None else most + term.bounds[1]
    return repeated(_base(term), term.bounds[0] + least, total)


def _join_last(parts: list[Term]) -> bool:
    last = parts[-1]
    if len(parts) > 1 and _base(parts[-2]) == _base(last):
        parts[-2:] = [_added(parts[-2], *last.bounds)]
        return True
    for start in range(max(len(parts) - 8, 0), len(parts)):
        if (repeat := parts[start]).kind is not Operator.REPEAT:
            continue
        body = list(_factors(repeat.parts[0]))
        if repeat is last and parts[-len(body) - 1 : -1] == body:
            parts[-len(body) - 1 :] = [_added(repeat, 1, 1)]
            return True
        if parts[start + 1 :] == body:
            parts[start:] = [_added(repeat, 1, 1)]
            return True
    return False


def _add_option(options: list[Term], new: Term) -> None:
    for index, old in enumerate(options):
        if (merged := _merged(old, new)) is not None:
            options[index] = merged
            return
    options.append(new)


def _merged(one: Term, other: Term) -> Term | None:
    if one == other:
        return one
    if one.kind is other.kind is Operator.SYMBOLS:
        return one_of(one.symbols | other.symbols)
    if _base(one) == _base(other):
        (least, most), (next_least, next_most) = sorted(
            (one.bounds, other.bounds), key=lambda b: b[0]
        )
        if most is None or next_least <= most + 1:
            top = None if most is None or next_most is None else max(most, next_most)
            return repeated(_base(one), least, top)
    left, right = _unrolled(one), _unrolled(other)
    head = _shared(left, right)
    tail = _shared(left[head:][::-1], right[head:][::-1])
    if not head and not tail:
        return None
    middle = either(sequence(side[head : len(side) - tail]) for side in (left, right))
    merged = sequence([*left[:head], middle, *left[len(left) - tail :]])
    return merged if len(merged.text) <= len(one.text) + len(other.text) + 1 else None


def _unrolled(term: Term) -> list[Term]:
    """The factors, with `a{2}` as two, so that one of them can be shared."""
    return [
        piece
        for part in _factors(term)
        for piece in ([_base(part)] * part.bounds[0] if len({*part.bounds}) == 1 else [part])
    ]


def _shared(left: Sequence[Term], right: Sequence[Term]) -> int:
    pairs = enumerate(zip(left, right, strict=False))
    return next((index for index, (a, b) in pairs if a != b), min(len(left), len(right)))
