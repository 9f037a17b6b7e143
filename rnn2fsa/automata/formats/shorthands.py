"""Labels of a drawing that stand for several symbols, as `0|1` and `else` do.

Each could also be the name of one symbol, so the rest of the graph decides, or it is refused.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rnn2fsa.automata.determinise import Edge
from rnn2fsa.automata.formats.labelled import one_symbol_each
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.spelling import quoted
from rnn2fsa.errors import InputError

_Lists = dict[str, Sequence[str | None]]

_SYMBOL = r"(?:\w+|[^\s|,])"
_OPTIONS = re.compile(rf"{_SYMBOL}(?:(?: ?\| ?| or | ?\u2228 ?){_SYMBOL})+")
_FLAGS = re.compile(r"[A-Z]\w+(\|[A-Z][A-Z0-9_]+)+")  # as in SYN|ACK, which is one message
_CHARACTERS = re.compile(r"\w(?: ?([+;/ ]) ?\w)(?: ?\1 ?\w)*|\[\w\w+\]|\{\w(?:, ?\w)*\}")
_REGEX = re.compile(r"(\(.+\)|\[.+\]|\.|Σ)[*+]|\\[dws][*+]?")
_THE_REST = re.compile(
    r"[(\[<]?(else|otherwise|o/w|others?|default|any(thing)? (else|other))[)\]>]?", re.I
)
_EVERY = re.compile(r"[Σ∑*]|any(thing)?", re.I)
_ALL_BUT = re.compile(
    r"\[\^(\w+)\]|(?:not |[¬≠!~] ?|!= ?|[Σ∑] ?[-\\\u2216] ?)\{?(\w+(?:, ?\w+)*)\}?"
)
_WORDY_NEGATION = re.compile(r"[!~]\w+|not \w\w+")
_COULD_BE_A_SYMBOL = re.compile(rf"\*|others?|default|any|{_WORDY_NEGATION.pattern}", re.I)
# A name is a symbol like any other beside these.
_COMPANY = {
    "else": "if|then",
    "default": "case|switch",
    "*": r"[-+/()]",
    "Σ": r"[\u0391-\u03a9]",
    "!": r"\?\w+",
}


def spelled_out(edges: Sequence[Edge], kind: type[Automaton], accepts: bool) -> list[Edge]:
    """An edge for each symbol. `accepts` says whether any state is drawn as accepting."""
    labels = {edge.symbol for edge in edges if edge.symbol}
    if regex := next(filter(_REGEX.fullmatch, sorted(labels)), None):
        raise InputError(f"The label {quoted(regex)} is a regex. Give each edge its symbols.")
    lists = _lists(edges, labels)
    if kind.kind == "dfa" and not accepts and labels and all("|" in label for label in labels):
        raise InputError(
            f"The label {quoted(min(labels))} could be two symbols, or an input and its output. "
            "Write `input/output`, or give accepting states shape=doublecircle."
        )
    split = [e._replace(symbol=s) for e in edges for s in lists.get(e.symbol or "", [e.symbol])]
    return _without_wildcards(one_symbol_each(split, kind))


def _lists(edges: Sequence[Edge], labels: set[str]) -> _Lists:
    lists: _Lists = {}
    read, is_complete = _read_by_state(edges), _is_complete(edges)
    for label in sorted(labels):
        inner = label[1:-1] if label[0] + label[-1] == "()" else label
        if _OPTIONS.fullmatch(inner):
            parts = re.findall(_SYMBOL, re.sub(r"(?<=.)( or |\u2228)(?=.)", "|", inner))
            is_beside_a_part = any(
                label in own and own.intersection(parts) for own in read.values()
            )
            if max(map(len, parts)) == 1 or not (is_beside_a_part or _FLAGS.fullmatch(inner)):
                lists[label] = parts
            elif not is_complete:
                raise _ambiguous(label, "several symbols")
        elif _CHARACTERS.fullmatch(inner):
            parts = re.findall(r"\w", inner)
            is_sum = re.match(r"\w ?[+;]", inner)
            is_only_set = len(labels) == 1 and re.match(r"\{|\[[0-9]+\]", inner)
            if is_sum or is_only_set or labels & {*parts}:
                lists[label] = parts
    tuples = {_marks(label) for label in lists if _is_a_tuple(label, lists, read.values())}
    return {label: parts for label, parts in lists.items() if _marks(label) not in tuples}


def _is_a_tuple(label: str, lists: _Lists, read: Iterable[set[str]]) -> bool:
    """No list repeats a symbol, as `0|0` does, and no state reads both `0|1` and `1|0` as lists."""
    parts = list(lists[label])
    turned = {other for other, its in lists.items() if its == parts[::-1]}
    return len(set(parts)) < len(parts) or any(label in own and own & turned for own in read)


def _marks(label: str) -> frozenset[str]:
    return frozenset(re.sub(r"[\w ]", "", label))


def _without_wildcards(edges: list[Edge]) -> list[Edge]:
    """Where one covers no symbol that the graph names, it stays, as the symbol for all others."""
    labels = {edge.symbol for edge in edges if edge.symbol}
    wildcards = {label for label in labels if _is_wildcard(label, labels)}
    if _is_complete(edges):  # so `else` covers no other symbol
        wildcards &= {"Σ", "∑"}
    if doubtful := next(filter(_COULD_BE_A_SYMBOL.fullmatch, sorted(wildcards)), None):
        raise _ambiguous(doubtful, "other symbols")
    read = _read_by_state(edges)
    named = (labels - wildcards).union(*map(_excluded, wildcards))

    def covered(edge: Edge) -> set[str]:
        if not _THE_REST.fullmatch(label := edge.symbol or ""):
            return named - _excluded(label)
        return named - read[edge.source]

    wild = [edge for edge in edges if edge.symbol in wildcards]
    unnamed = {str(edge.symbol) for edge in wild if not covered(edge)}
    others = sorted(unnamed)[:1]
    return [edge for edge in edges if edge.symbol not in wildcards] + [
        edge._replace(symbol=symbol)
        for edge in wild
        for symbol in [*sorted(covered(edge)), *others]
    ]


def _is_wildcard(label: str, labels: set[str]) -> bool:
    company = _COMPANY.get(label.lower() if len(label) > 1 else label)
    company = _COMPANY["!"] if label[0] == "!" else company
    if company and any(re.fullmatch(company, other, re.I) for other in labels - {label}):
        return False
    if _WORDY_NEGATION.fullmatch(label):
        return bool(_excluded(label) & labels)
    return any(pattern.fullmatch(label) for pattern in (_THE_REST, _EVERY, _ALL_BUT))


def _excluded(label: str) -> set[str]:
    found = _ALL_BUT.fullmatch(label)
    return set(found[1] or re.findall(r"\w+", found[2])) if found else set()


def _read_by_state(edges: Sequence[Edge]) -> dict[object, set[str]]:
    read: dict[object, set[str]] = defaultdict(set)
    for edge in edges:
        read[edge.source].update(filter(None, [edge.symbol]))
    return read


def _is_complete(edges: Sequence[Edge]) -> bool:
    """Whether each state with edges has one for every label, as if all labels were symbols."""
    return len({frozenset(labels) for labels in _read_by_state(edges).values()}) == 1


def _ambiguous(label: str, meaning: str) -> InputError:
    return InputError(
        f"The label {quoted(label)} could be one symbol, or stand for {meaning}. List the symbols "
        "that it stands for. If it is one, give every state an edge for every symbol."
    )
