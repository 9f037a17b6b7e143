"""An automaton as the page's script takes it: its tables, its pictures, and replayed words."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.drawing.edge_labels import shown
from rnn2fsa.automata.drawing.sketches import Notes
from rnn2fsa.automata.kinds import AnyAutomaton, FurtherAutomaton
from rnn2fsa.automata.machines import Mealy, Output
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.extraction.presenting import Replayed
from rnn2fsa.report.html.views import views_of
from rnn2fsa.report.terminal.console import output_text
from rnn2fsa.search.families import Family

MAX_STEPPED_CELLS = 1_000_000

_MOST_CELLS_IN_PASSING = 100_000
_VISITORS_KEY = " A state also shows how many of your words pass through it, and a few of them."
_KEYS = {
    "dfa": "A word is accepted if it ends in a state with a double outline, and never once it has "
    "entered a pale state.",
    "moore": "A word gets the class that is written in the state where it ends.",
    "mealy": "An edge shows its symbols and, after the slash, its output.",
    "probabilistic": "An edge shows its symbols, and the probability that one of them comes next.",
    "pushdown": "An edge shows its symbols, and what it pushes on the stack or pops from it.",
    "program": "An edge shows its condition, and after the slash what it writes, pops and pushes.",
}


def exhibit(
    automaton: AnyAutomaton,
    title: str,
    *,
    words: WordBatch | None = None,
    notes: Notes | None = None,
    hide_dead: bool = False,
    is_main: bool = True,
) -> dict[str, Any]:
    """`title` completes "The answer of ...". Its tables are left out where they are too large."""
    limit = MAX_STEPPED_CELLS if is_main else _MOST_CELLS_IN_PASSING
    return {
        "title": title,
        "kind": automaton.kind,
        "key": f"The arrow from nowhere marks the start. {_KEYS.get(automaton.kind, '')}"
        + _VISITORS_KEY * bool(notes and notes.counts),
        "initial": automaton.initial,
        "tables": _tables(automaton, limit, notes.class_names if notes else {}),
        "views": views_of(automaton, words, hide_dead=hide_dead, is_main=is_main, notes=notes),
    }


def explorer(
    alphabet: Alphabet, exhibits: Sequence[dict[str, Any]], replayed: Sequence[Replayed] = ()
) -> dict[str, Any]:
    """Automata over one alphabet. Where two are the same word, the later `replayed` counts."""
    return {
        "symbols": alphabet,
        "shown": list(map(shown, alphabet)),
        "exhibits": exhibits,
        "replayed": [[each.text, each.network, each.next_symbol] for each in replayed],
    }


def with_examples(
    families: Sequence[Family], alphabet: Alphabet, notes: Notes | None = None
) -> list[tuple[Family, Replayed]]:
    names, found = notes.class_names if notes else {}, []
    for family in families:
        network, expected = (names.get(each, each) for each in (family.network, family.expected))
        found.append((family, Replayed.of(alphabet, family.example, network, expected)))
    return found


def _tables(
    automaton: AnyAutomaton, limit: int, names: Mapping[Output, str]
) -> dict[str, Any] | None:
    if isinstance(automaton, FurtherAutomaton):
        return None
    if isinstance(automaton, Pushdown):
        positions = automaton.alphabet.positions
        moves = [
            [source, positions[symbol], target, push, pop]
            for source, symbol, target, push, pop in automaton.moves
        ]
        return {"moves": moves, "outputs": automaton.outputs} if len(moves) <= limit else None
    by_symbol = {"targets": automaton.transitions}
    by_state: dict[str, Any] = {}
    if isinstance(automaton, ProbabilisticDFA):
        by_symbol["chances"] = automaton.probabilities  # type: ignore[assignment]
        by_state["ends"] = automaton.ends.tolist() if automaton.has_end else None
    else:
        codes, values = automaton.labels
        by_state["names"] = [output_text(names.get(value, value)) for value in values]
        if isinstance(automaton, Mealy):
            by_symbol["outputs"] = codes
        else:
            by_state["outputs"] = codes.tolist()
    groups = number_rows(np.vstack(list(by_symbol.values())).T)  # symbols that act alike
    leaders = np.unique(groups, return_index=True)[1]
    if automaton.size * len(leaders) * len(by_symbol) > limit:
        return None
    columns = {name: table[:, leaders].tolist() for name, table in by_symbol.items()}
    return {"groups": groups.tolist(), **columns, **by_state}
