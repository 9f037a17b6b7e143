"""A rule as a table of its states, which can be read where its picture is a tangle."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnn2fsa.automata.drawing.edge_labels import summary
from rnn2fsa.automata.drawing.sketches import Notes
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.automata.machines import Moore
from rnn2fsa.automata.spelling import output_text

_MOST_STATES, _MOST_LEGIBLE_EDGES, _MOST_SYMBOLS_LISTED = 50, 40, 20


@dataclass(frozen=True)
class StateRow:
    answer: str
    count: int  # of the user's words that pass through it
    examples: Sequence[str]
    exits: dict[int, str]  # by target, the symbols that lead there


def state_rows(automaton: AnyAutomaton, notes: Notes) -> list[StateRow]:
    """None where the picture says as much."""
    if not isinstance(automaton, Moore) or automaton.size > _MOST_STATES:
        return []
    edges = sum(len(np.unique(targets)) for targets in automaton.transitions)
    if not notes.counts and edges <= _MOST_LEGIBLE_EDGES:
        return []
    return [
        StateRow(
            answer=output_text(notes.class_names.get(output, output)),
            count=notes.counts.get(state, 0),
            examples=notes.examples.get(state, ()),
            exits=_exits(automaton, state),
        )
        for state, output in enumerate(automaton.outputs)
    ]


def _exits(automaton: Moore, state: int) -> dict[int, str]:
    alphabet, targets, exits = automaton.alphabet, automaton.transitions[state], {}
    for target in np.unique(targets).tolist():
        opening, items = summary(alphabet, alphabet.decode(np.flatnonzero(targets == target)))
        more = ["…"] * (len(items) > _MOST_SYMBOLS_LISTED)
        exits[target] = " ".join([opening, *items[:_MOST_SYMBOLS_LISTED], *more]).strip()
    return exits
