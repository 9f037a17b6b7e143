"""The pictures of an automaton in a report: its most visited states, and the whole if it fits."""

from collections import Counter
from contextlib import suppress
from typing import TypedDict
from xml.etree import ElementTree

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.drawing import drawn, is_layered
from rnn2fsa.automata.drawing.sketches import (
    MAX_DRAWN_STATES,
    Ends,
    Notes,
    Sketch,
    edges_from,
    excerpt_of,
    sketch_of,
)
from rnn2fsa.automata.graphs import dead_states
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.errors import InputError
from rnn2fsa.report.html.walks import state_paths, usual_words

_MOST_LEGIBLE_STATES = 30
_BUSY_STATES, _BUSY_EDGES, _EXITS_A_STATE = 12, 36, 2
_MOST_STATES_IN_PASSING = 100


class View(TypedDict):
    name: str
    note: str
    svg: str
    states: list[int] | None  # those that it shows in full, if that is not all


def views_of(
    automaton: AnyAutomaton,
    words: WordBatch | None,
    *,
    hide_dead: bool,
    is_main: bool,
    notes: Notes | None = None,
) -> list[View]:
    """`words` count the visits. Only a main automaton is worth a layout of hundreds of states."""
    limit = MAX_DRAWN_STATES if is_main else _MOST_STATES_IN_PASSING
    whole = None
    if automaton.size <= limit:
        with suppress(InputError):  # too many edges
            whole = sketch_of(automaton, hide_dead, notes)
    if whole and is_layered(whole) and automaton.size <= _MOST_LEGIBLE_STATES:
        return [View(name="Whole", note="", svg=_inline(whole), states=None)]
    busiest = _busiest(automaton, words or usual_words(automaton), hide_dead, notes)
    if whole and (is_main or is_layered(whole)):
        return [
            busiest,
            View(name="Whole", note="Zoom in to read it.", svg=_inline(whole), states=None),
        ]
    busiest["note"] += " The whole is too large to draw here."
    return [busiest]


def _busiest(
    automaton: AnyAutomaton, words: WordBatch, hide_dead: bool, notes: Notes | None
) -> View:
    hidden = dead_states(automaton) if hide_dead and isinstance(automaton, Automaton) else set()
    path = state_paths(automaton, words)
    # Every word weighs the same, or the long ones would decide.
    weights = np.repeat(1 / (words.lengths + 1), words.lengths + 1)
    visits = np.bincount(path[path >= 0], weights[path >= 0], automaton.size)
    ranked = (s for s in np.argsort(-visits, kind="stable").tolist() if s not in hidden)
    states = list(dict.fromkeys([automaton.initial, *ranked]))[:_BUSY_STATES]

    steps = np.delete(np.arange(len(path)), words.offsets[1:] + np.arange(len(words)))
    steps = steps[np.isin(path[steps], states)]
    taken = Counter(zip(path[steps].tolist(), path[steps + 1].tolist(), strict=True))
    edges = [ends for ends in edges_from(automaton, states) if ends[1] not in hidden]
    kept: list[Ends] = []
    exits: Counter[int] = Counter()
    for source, target in sorted(edges, key=lambda ends: -taken[ends]):
        exits[source] += target not in states
        if len(kept) < _BUSY_EDGES and (target in states or exits[source] <= _EXITS_A_STATE):
            kept.append((source, target))

    sketch = excerpt_of(automaton, states, kept, notes)
    note = f"The start and the most visited states: {len(states)} of {automaton.size:,}."
    if len(words):
        note += f" They get {visits[states].sum() / len(words):.0%} of a typical word's visits."
    if len(sketch.states) > len(states):
        note += " Dashed states are only named."
    if len(kept) < len(edges):
        note += f" Of their {len(edges):,} edges, {len(kept)} much used ones are drawn."
    return View(name="Most visited", note=note, svg=_inline(sketch), states=[*states, *hidden])


def _inline(sketch: Sketch) -> str:
    """SVG that can stand in a page beside others: its ids become `data-part`."""
    root = ElementTree.fromstring(drawn(sketch, "svg"))
    dead = set(map(str, sketch.dead))
    for element in list(root.iter()):
        element.tag = element.tag.rpartition("}")[2]
        element[:] = [child for child in element if not child.tag.endswith("}title")]
        if name := element.attrib.pop("id", None):
            element.set("data-part", name)
            if name.rpartition("-")[2] in dead:  # a dead state, or an edge into one
                element.set("class", f"{element.get('class')} dead")
    return ElementTree.tostring(root, encoding="unicode")
