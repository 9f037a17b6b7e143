"""Pushdown automata as JSON, and as grammars in Lark's syntax."""

import re
from collections.abc import Iterable
from typing import Any

from rnn2fsa.automata.machines import DFA, Automaton
from rnn2fsa.automata.pushdown import MAX_STACK_STATES, Move, Pushdown
from rnn2fsa.automata.pushdown_rules import Body, Name, Rules, rules_of
from rnn2fsa.automata.spelling import quoted, runs
from rnn2fsa.errors import InputError

_LINE_CHARACTERS = 90


def to_fields(automaton: Pushdown) -> dict[str, Any]:
    moves = [
        {key: value for key, value in move._asdict().items() if value is not None}
        for move in automaton.moves
    ]
    return {"outputs": list(automaton.outputs), "moves": moves}


def from_fields(content: dict[str, Any]) -> Pushdown:
    moves = map(_move, content["moves"])
    return Pushdown(content["alphabet"], moves, content["outputs"], content.get("initial", 0))


def _move(fields: Any) -> Move:
    try:
        return Move(**fields)
    except TypeError:
        raise InputError(
            f'{quoted(fields)} is no move. Give it "source", "symbol" and "target", and at most '
            'one of "push" and "pop".'
        ) from None


def write_lark(automaton: Pushdown) -> str:
    return "".join(f"{line}\n" for line in lark_lines(automaton))


def write_stackless_lark(automaton: Automaton) -> str:
    """A search for a stack may end in a DFA, which then goes to the same file."""
    if not isinstance(automaton, DFA) or automaton.size > MAX_STACK_STATES:
        raise InputError(
            f"A grammar needs an acceptor of up to {MAX_STACK_STATES:,} states. Write .json."
        )
    moves = [
        Move(source, symbol, target)
        for source, row in enumerate(automaton.transitions.tolist())
        for symbol, target in zip(automaton.alphabet, row, strict=True)
    ]
    outputs = map(bool, automaton.outputs)
    return write_lark(Pushdown(automaton.alphabet, moves, outputs, automaton.initial))


def lark_lines(automaton: Pushdown) -> list[str]:
    rules = rules_of(automaton)
    if not (start := next(iter(rules.values()))) or start == [()]:
        raise InputError("It accepts no word that has a symbol, so it has no grammar. Write .json.")
    _drop_empty(rules)
    names = {name: f"part{number}" if number else "start" for number, name in enumerate(rules)}

    def spelled(part: Name | tuple[str, ...]) -> str:
        return names[part] if isinstance(part, Name) else _choice(_terminals(part))

    lines = []
    for name, bodies in rules.items():
        heads_by_tail: dict[Body, list[str]] = {}
        for body in filter(None, bodies):
            cut = len(body) - (isinstance(body[-1], Name) and len(body) > 1)
            heads = _terminals(body[0]) if cut == 1 else [" ".join(map(spelled, body[:cut]))]
            heads_by_tail.setdefault(body[cut:], []).extend(heads)
        loop = heads_by_tail.pop((name,), [])
        ways = [
            " ".join([_choice(heads), *map(spelled, tail)]) if tail else " | ".join(heads)
            for tail, heads in heads_by_tail.items()
        ]
        if ways and () in bodies:
            ways = [f"({' | '.join(ways)})?"]
        if loop:
            ways = [" ".join([f"({' | '.join(loop)})*", *[_choice(ways)] * bool(ways)])]
        is_long = sum(map(len, ways)) > _LINE_CHARACTERS
        joint = "\n    | " if is_long else " | "
        lines += f"{names[name]}: {joint.join(ways)}".split("\n")
    return lines


def _drop_empty(rules: Rules) -> None:
    """Drop the rules that derive only the empty word."""
    empty = {name for name, bodies in rules.items() if bodies == [()]}
    for name in empty:
        del rules[name]
    for bodies in rules.values():
        bodies[:] = [tuple(part for part in body if part not in empty) for body in bodies]


def _choice(ways: list[str]) -> str:
    is_bare = len(ways) == 1 and (" | " not in ways[0] or ways[0].endswith(")?"))
    return ways[0] if is_bare else f"({' | '.join(ways)})"


def _terminals(symbols: Iterable[Any]) -> list[str]:
    found: list[str] = []
    for run in runs(list(symbols)):
        is_range = len(run) > 1 and len(run[0] + run[-1]) == 2
        found += [f'"{run[0]}".."{run[-1]}"'] if is_range else map(_literal, run)
    return found


def _literal(symbol: str) -> str:
    text = re.sub(r'(["\\])', r"\\\1", symbol)
    return '"' + "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in text) + '"'
