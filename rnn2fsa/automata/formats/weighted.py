"""Probabilistic automata as JSON, and as AT&T text whose weights are −ln of the probabilities."""

import math
from typing import Any

import numpy as np

from rnn2fsa.automata.formats import att
from rnn2fsa.automata.predicting import END
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.spelling import is_integer, sorted_alphabet
from rnn2fsa.errors import InputError

_MOST_CELLS = 20_000_000
_LEAST_TOTAL = 0.5  # of a state, whose rest is taken as unused


def to_fields(automaton: ProbabilisticDFA) -> dict[str, Any]:
    fields = {
        "transitions": automaton.transitions.tolist(),
        "probabilities": automaton.probabilities.tolist(),
        "ends": automaton.ends.tolist(),
    }
    return fields | ({"unused": automaton.unused.tolist()} if automaton.unused.any() else {})


def from_fields(content: dict[str, Any]) -> ProbabilisticDFA:
    return ProbabilisticDFA(
        content["alphabet"],
        content["transitions"],
        content["probabilities"],
        content.get("ends"),
        content.get("initial", 0),
        unused=content.get("unused"),
    )


def write_att(automaton: ProbabilisticDFA) -> str:
    """Where words never end, every state is final at no cost."""
    symbols, arcs, finals = list(map(att.escaped, automaton.alphabet)), [], []
    for state in sorted(range(automaton.size), key=lambda state: state != automaton.initial):
        row = zip(
            symbols, automaton.transitions[state], automaton.probabilities[state], strict=True
        )
        arcs += [f"{state}\t{to}\t{s}\t{s}\t{_weight(p)}\n" for s, to, p in row]
        if end := automaton.ends[state] if automaton.has_end else 1:
            finals.append(f"{state}\t{_weight(end)}\n")
    return "".join(arcs + finals)


def read_att(text: str) -> ProbabilisticDFA | None:
    """`None` unless it is a deterministic acceptor with weights."""
    lines = [line.split() for line in text.split("\n") if line.strip()[:1] not in ("", "#")]
    arcs = [[*line, "0"][:5] for line in lines if len(line) in (4, 5) and line[2] == line[3]]
    finals = [[*line, "0"][:2] for line in lines if len(line) <= 2]
    names = [name for line in lines for name in line[: 1 + (len(line) > 2)]]
    is_deterministic = len({(arc[0], arc[2]) for arc in arcs}) == len(arcs) > 0
    if len(arcs + finals) < len(lines) or not is_deterministic or not all(map(is_integer, names)):
        return None
    try:
        chances = [math.exp(-float(line[-1])) for line in arcs + finals]
    except (ValueError, OverflowError):
        return None
    states = {name: number for number, name in enumerate(sorted(set(names), key=int))}
    alphabet = sorted_alphabet(att.unescaped(arc[2]) for arc in arcs)
    # `fstprint` leaves out a weight of 0, and gives `Infinity` to a dead end.
    is_unweighted = set(chances) == {1} or (
        set(chances) <= {0, 1} and any(len(line) == 4 for line in lines)
    )
    has_epsilon = any(arc[2] in att.NOTHING for arc in arcs)
    if is_unweighted or has_epsilon or len(states) * len(alphabet) > _MOST_CELLS:
        return None
    table = np.tile(np.arange(len(states))[:, None], len(alphabet))
    rows = np.zeros((len(states), len(alphabet) + 2))
    for (source, *rest), chance in zip(arcs + finals, chances, strict=True):
        column = alphabet.positions[att.unescaped(rest[1])] if len(rest) > 1 else END
        rows[states[source], column] = chance
        if len(rest) > 1:
            table[states[source], column] = states[rest[0]]
    if (rows[:, END] == 1).all():
        rows[:, END] = 0
    totals = rows.sum(axis=1)
    if len(odd := np.flatnonzero(~((totals >= _LEAST_TOTAL) & (totals < 1.01)))):
        raise InputError(
            f"It has weights, but as −ln of probabilities those of state {[*states][odd[0]]} add "
            f"up to {totals[odd[0]]:.3g}. Make them add up to 1, or give no weights."
        )
    unused = np.where(totals < 0.999, 1 - totals, 0)
    initial = states[names[0]]
    return ProbabilisticDFA(alphabet, table, rows[:, :END], rows[:, END], initial, unused=unused)


def _weight(probability: float) -> str:
    return f"{abs(math.log(probability)):.12g}" if probability else "Infinity"
