"""What the picture of each kind of automaton shows, in Graphviz's HTML-like markup."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from html import escape
from itertools import cycle

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.drawing.edge_labels import listed, shown, summary
from rnn2fsa.automata.graphs import dead_states
from rnn2fsa.automata.kinds import AnyAutomaton, FurtherAutomaton
from rnn2fsa.automata.machines import DFA, Automaton, Mealy, Output
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.automata.spelling import printable
from rnn2fsa.errors import InputError

MAX_DRAWN_STATES = 500
MAX_DRAWN_EDGES = 2_500

MARK = "·"  # in a state's example: where the word is in that state, unless it ends there

INK, ARROW, FAINT_INK = "#1f2937", "#566274", "#76808f"

_LINE_CHARACTERS, _LOOP_CHARACTERS, _LABEL_LINES = 24, 14, 10
_LIVE_WEIGHT = 4  # keeps the edges that matter straight, where others lead to a dead state
_LIKELY, _NOTICEABLE = 0.05, 0.005  # for an edge, and for a symbol on it
_LIKELY_EDGES, _SYMBOLS_APART, _SHARED_LINE_CHARACTERS = 24, 3, 7
_SPARSE_EDGES = 12
_WORTH_OF_A_LATER_ARROW = 0.6  # for each step from the start, so that the picture stays compact
_TANGLED_EDGES, _TANGLED_EDGES_A_STATE, _MOST_UNTANGLED_STATES = 30, 4, 30
_EXAMPLE_CHARACTERS = 18

_FAINT, _OUTPUT_INK, _POP_INK = "#b9c0cb", "#1d5fb4", "#b4551d"
# Each is a fill and an outline.
_PLAIN, _ACCEPTING, _DEAD = ("#f4f6f9", ARROW), ("#d9f2e3", "#1f8150"), ("#ffffff", _FAINT)
_BY_OUTPUT = (
    ("#dbe9fb", "#2f6fc0"),
    ("#fde8cf", "#c26a12"),
    _ACCEPTING,
    ("#f9dde3", "#b93a56"),
    ("#e9e0f8", "#7450b5"),
    ("#fbf3c8", "#9a8210"),
    ("#d5f1f3", "#1c8089"),
    ("#e8e2da", "#7b6850"),
)
_BOXED = {"shape": "box", "style": "filled,rounded", "width": 0.6, "margin": "0.12,0.06"}
_ONLY_NAMED = {"shape": "box", "style": "rounded,dashed", "height": 0.25, "penwidth": 0.7}
_ONLY_NAMED |= {"color": FAINT_INK, "fontcolor": FAINT_INK, "fontsize": 10}

Look = dict[str, object]  # Graphviz's attributes
Ends = tuple[int, int]


@dataclass
class Sketch:
    initial: int
    states: dict[int, Look]
    labels: dict[Ends, list[str]] = field(default_factory=dict)  # each edge's lines
    edges: dict[Ends, Look] = field(default_factory=dict)
    caption: list[str] = field(default_factory=list)  # its lines
    dead: set[int] = field(default_factory=set)
    is_dense: bool = False  # so that fitting a screen counts for more than reading left to right


@dataclass(frozen=True)
class Notes:
    """What a picture of a DFA, Moore or Mealy machine may say beyond the automaton itself."""

    class_names: Mapping[Output, str] = field(default_factory=dict)  # by output
    examples: Mapping[int, Sequence[str]] = field(default_factory=dict)  # by state
    counts: Mapping[int, int] = field(default_factory=dict)

    def output_text(self, output: Output) -> str:
        named = self.class_names.get(output, output)
        return _markup("–" if named is None else shown(str(named)) or "ε")

    def lines(self, state: int) -> list[str]:
        count = self.counts.get(state, 0)
        words = (shown(word, _EXAMPLE_CHARACTERS) for word in self.examples.get(state, ()))
        return [f"{count:,} word{'s' * (count > 1)}"] * (count > 0) + [
            f"<i>{_markup(word or 'ε')}</i>" for word in words
        ]


def sketch_of(automaton: AnyAutomaton, hide_dead: bool, notes: Notes | None = None) -> Sketch:
    if isinstance(automaton, Automaton):
        return _of_machine(automaton, hide_dead, notes or Notes())
    _check_size(automaton.size, "states", MAX_DRAWN_STATES)
    sketch = (
        _of_chances(automaton) if isinstance(automaton, ProbabilisticDFA) else _whole(automaton)
    )
    _check_size(len(sketch.labels), "edges", MAX_DRAWN_EDGES)
    return sketch


def excerpt_of(
    automaton: AnyAutomaton,
    states: Sequence[int],
    edges: Sequence[Ends],
    notes: Notes | None = None,
) -> Sketch:
    """Some states, the initial among them, and edges from them. Other targets are only named."""
    if isinstance(automaton, Pushdown | FurtherAutomaton):
        whole = _whole(automaton)
        labels = {ends: whole.labels[ends] for ends in edges}
        sketch = replace(whole, states={s: whole.states[s] for s in states}, labels=labels)
    elif isinstance(automaton, ProbabilisticDFA):
        sketch = _with_chances(automaton, states, edges)
    else:
        sketch = _with_symbols(automaton, states, edges, dead_states(automaton), notes or Notes())
    for _, target in edges:
        sketch.states.setdefault(target, {"label": f"q{target}", **_ONLY_NAMED})
    return sketch


def edges_from(automaton: AnyAutomaton, states: Sequence[int]) -> list[Ends]:
    if isinstance(automaton, Pushdown):
        return sorted({(m.source, m.target) for m in automaton.moves if m.source in states})
    if isinstance(automaton, FurtherAutomaton):
        return [ends for ends in _whole(automaton).labels if ends[0] in states]
    rows = automaton.transitions
    return [(state, target) for state in states for target in dict.fromkeys(rows[state].tolist())]


def _check_size(count: int, what: str, limit: int) -> None:
    if count > limit:
        raise InputError(
            f"The picture would have {count:,} {what}, and the limit is {limit:,}. "
            "Write .json, or choose a smaller automaton with --max-states."
        )


def _of_machine(automaton: Automaton, hide_dead: bool, notes: Notes) -> Sketch:
    dead = dead_states(automaton)
    order = tables.breadth_first(automaton.transitions, automaton.initial).order.tolist()
    states = [
        s for s in dict.fromkeys([*order, *range(automaton.size)]) if not (hide_dead and s in dead)
    ]
    _check_size(len(states), "states", MAX_DRAWN_STATES)
    shown_states = set(states)
    edges = [ends for ends in edges_from(automaton, states) if ends[1] in shown_states]
    _check_size(len(edges), "edges", MAX_DRAWN_EDGES)
    sketch = _with_symbols(automaton, states, edges, dead, notes)
    if _is_tangled(automaton, edges, dead):
        _list_minor_edges(sketch, automaton)
    if any(MARK in word for words in notes.examples.values() for word in words):
        sketch.caption.append(f"A word passes through the state at its {MARK}, or else ends there.")
    if hide_dead and dead and isinstance(automaton, DFA) and False in notes.class_names:
        sketch.caption.append(f"A word that leaves the picture is {notes.output_text(False)}.")
    return sketch


def _is_tangled(automaton: Automaton, edges: Sequence[Ends], dead: set[int]) -> bool:
    live = automaton.size - len(dead)
    count = sum(source != target and target not in dead for source, target in edges)
    is_dense = count > max(_TANGLED_EDGES, _TANGLED_EDGES_A_STATE * live)
    return is_dense and live <= _MOST_UNTANGLED_STATES and not isinstance(automaton, Mealy)


def _list_minor_edges(sketch: Sketch, automaton: Automaton) -> None:
    """Keep as arrows a wide way into each state. The other edges become lines in a state."""
    size = automaton.size
    widths = np.array([np.bincount(row, minlength=size) for row in automaton.transitions])
    widths[:, [state not in sketch.states for state in range(size)]] = 0
    arrows, nearness = set[Ends](), 1.0 * (np.arange(size) == automaton.initial)
    while (ways := widths * np.outer(nearness, nearness == 0)).any():
        source, target = divmod(int(ways.argmax()), size)
        arrows.add((source, target))
        nearness[target] = _WORTH_OF_A_LATER_ARROW * nearness[source]
    for state, look in sketch.states.items():
        minor = sorted(ends for ends in sketch.labels if ends[0] == state and ends not in arrows)
        lines = "".join(
            f'<br/><font point-size="11">{" ".join(sketch.labels.pop(ends))} '
            f"{_inked(f'→ q{ends[1]}')}</font>"
            for ends in minor
        )
        title = str(look["label"]).removeprefix("<").removesuffix(">")
        look.update(label=f"<{title}{lines}>", **_BOXED)
        look.update(
            {"peripheries": 2} if isinstance(automaton, DFA) and automaton.outputs[state] else {}
        )
    sketch.is_dense = True
    sketch.caption.append("Arrows show one way into each state. A state lists its other edges.")


def _with_symbols(
    automaton: Automaton, states: Sequence[int], edges: Sequence[Ends], dead: set[int], notes: Notes
) -> Sketch:
    sketch = Sketch(
        automaton.initial, dict(_state_looks(automaton, states, dead, notes)), dead=dead
    )
    for source, target in edges:
        groups: dict[str, list[str]] = {}  # a Mealy edge has a line for each output
        for column in np.flatnonzero(automaton.transitions[source] == target).tolist():
            output = ""
            if isinstance(automaton, Mealy):
                output = f" / {_inked(notes.output_text(automaton.outputs[source][column]))}"
            groups.setdefault(output, []).append(automaton.alphabet[column])
        sketch.labels[source, target] = _label_lines(automaton.alphabet, groups, source == target)
        if target in dead:
            sketch.edges[source, target] = {"color": _FAINT, "fontcolor": FAINT_INK}
        else:
            sketch.edges[source, target] = {"weight": _LIVE_WEIGHT if dead else 1}
    return sketch


def _whole(automaton: Pushdown | FurtherAutomaton) -> Sketch:
    if isinstance(automaton, Pushdown):
        return _of_stack(automaton)
    sketch = Sketch(automaton.initial, {s: _round(s, False) for s in range(automaton.size)})
    for source, target, line in automaton.edges():
        sketch.labels.setdefault((source, target), []).append(_markup(printable(line)))
        if target == automaton.size:
            sketch.states[target] = _round(target, True) | {"label": "stop"}
    return sketch


def _of_stack(automaton: Pushdown) -> Sketch:
    looks = {state: _round(state, accepts) for state, accepts in enumerate(automaton.outputs)}
    sketch = Sketch(automaton.initial, looks)
    sketch.caption = ["A word must end in a double circle with the stack empty."]
    edges: dict[Ends, dict[str, list[str]]] = {}
    for source, symbol, target, push, pop in automaton.moves:
        action = ""
        if name := push or pop:
            text = f"{'push' if push else 'pop'} {_markup(shown(name))}"
            action = f"  {_inked(text, _OUTPUT_INK if push else _POP_INK)}"
        edges.setdefault((source, target), {}).setdefault(action, []).append(symbol)
    sketch.labels = {
        ends: _label_lines(automaton.alphabet, by, ends[0] == ends[1]) for ends, by in edges.items()
    }
    return sketch


def _of_chances(automaton: ProbabilisticDFA) -> Sketch:
    """The likely edges, and the likeliest way into each state."""
    size = automaton.size
    chances = np.zeros((size, size))
    np.add.at(chances, (np.arange(size)[:, None], automaton.transitions), automaton.probabilities)
    ranked = np.sort(chances, axis=None)[::-1]
    least = np.ceil(100 * ranked[min(max(_LIKELY_EDGES, 2 * size), len(ranked) - 1)]) / 100
    least = _NOTICEABLE if (chances >= _NOTICEABLE).sum() <= _LIKELY_EDGES else max(least, _LIKELY)
    drawn = chances >= least
    reached = np.arange(size) == automaton.initial
    while (ways := chances * np.outer(reached, ~reached)).any():
        source, target = np.unravel_index(ways.argmax(), ways.shape)
        drawn[source, target] = reached[target] = True
    sketch = _with_chances(automaton, range(size), [(a, b) for a, b in np.argwhere(drawn).tolist()])
    if (chances[~drawn] > 0).any():
        sketch.caption = [f"Edges with a probability below {least:g} are left out where possible."]
    return sketch


def _with_chances(
    automaton: ProbabilisticDFA, states: Sequence[int], edges: Sequence[Ends]
) -> Sketch:
    sketch = Sketch(automaton.initial, {}, is_dense=len(edges) > _SPARSE_EDGES)
    for state in states:
        sketch.states[state] = look = _round(state, False)
        if (end := automaton.ends[state]) >= _NOTICEABLE:
            look.update(_round(state, True), shape="box", style="filled,rounded", margin=0.05)
            look["label"] = f'<q{state}<br/><font point-size="11">end {end:.2f}</font>>'
    for source, target in edges:
        row = np.where(automaton.transitions[source] == target, automaton.probabilities[source], 0)
        sketch.labels[source, target] = _chance_lines(automaton.alphabet, row)
        sketch.edges[source, target] = {"penwidth": round(0.6 + 2.6 * row.sum(), 2)}
    return sketch


def _chance_lines(alphabet: Alphabet, row: Floats) -> list[str]:
    """The likeliest symbols have a line each, and the others share one."""
    ranked = np.argsort(-row, kind="stable")[: max((row >= _NOTICEABLE).sum(), 1)]
    apart = len(ranked)
    if apart > _SYMBOLS_APART:
        apart = min(int((row >= 2 * _LIKELY).sum()), _SYMBOLS_APART - 1)
    lines = []
    for group in filter(len, [*ranked[:apart, None], ranked[apart:]]):
        symbols = alphabet.decode(group)
        text = " ".join(listed(alphabet, symbols))
        if len(text) > _SHARED_LINE_CHARACTERS and len(group) > 1:
            fitting = max(_SHARED_LINE_CHARACTERS // (len(symbols[0]) + 1), 1)
            likeliest = symbols[: min(fitting, len(group) - 1)]
            text = f"{' '.join(listed(alphabet, likeliest))}…"
        lines.append(f"<b>{_markup(text)}</b> {_inked(f'{row[group].sum():.2f}')}")
    return lines


def _round(state: int, accepts: bool) -> Look:
    fill, outline = _ACCEPTING if accepts else _PLAIN
    look: Look = {"label": f"q{state}", "fillcolor": fill, "color": outline}
    return look | ({"shape": "doublecircle", "width": 0.42, "height": 0.42} if accepts else {})


def _state_looks(
    automaton: Automaton, states: Sequence[int], dead: set[int], notes: Notes
) -> Iterator[tuple[int, Look]]:
    colours = dict(zip(dict.fromkeys(automaton.outputs), cycle(_BY_OUTPUT), strict=False))
    is_moore = not isinstance(automaton, DFA | Mealy)
    shows_output = is_moore or (isinstance(automaton, DFA) and bool(notes.class_names))
    for state in states:
        output = automaton.outputs[state]
        accepts = isinstance(automaton, DFA) and output
        look = _round(state, accepts)
        lines = [f"<b>{notes.output_text(output)}</b>"] if shows_output else []
        lines += [f'<font point-size="11">{line}</font>' for line in notes.lines(state)]
        if lines:
            number = f'<font point-size="10" color="{ARROW}">q{state}</font>'
            look.update(label=f"<{'<br/>'.join([number, *lines])}>")
            look.update(_BOXED)
            look.update({"peripheries": 2} if accepts else {})
        if is_moore:
            look["fillcolor"], look["color"] = colours[output]
        if state in dead:
            look.update(fontcolor=FAINT_INK, fillcolor=_DEAD[0], color=_DEAD[1])
        yield state, look


def _label_lines(alphabet: Alphabet, groups: dict[str, list[str]], is_loop: bool) -> list[str]:
    """Each group of symbols, followed by its key. Graphviz keeps no room beside a loop."""
    width = _LOOP_CHARACTERS if is_loop else _LINE_CHARACTERS
    # Among punctuation, a comma would pass for a symbol.
    joint = ", " if all(s.isalnum() or len(s) > 1 for s in alphabet) else " "
    lines = []
    for ending, symbols in groups.items():
        opening, items = summary(alphabet, symbols)
        group = [f"<b>{_markup(line)}</b>" for line in _wrapped(items, joint, width)] or [""]
        if opening:
            group[0] = f"<i>{opening}</i> {group[0]}".rstrip()
        lines += [*group[:-1], group[-1] + ending]
    if len(lines) > _LABEL_LINES:
        lines[_LABEL_LINES - 1 :] = [f"<i>… {sum(map(len, groups.values())):,} symbols in all</i>"]
    return lines


def _wrapped(items: Sequence[str], joint: str, width: int) -> list[str]:
    lines = list(items[:1])
    for item in items[1:]:
        if len(lines[-1]) + len(item) < width:
            lines[-1] += joint + item
        else:
            lines[-1] += joint.rstrip()
            lines.append(item)
    return lines


def _inked(markup: str, ink: str = _OUTPUT_INK) -> str:
    return f'<font color="{ink}">{markup}</font>'


def _markup(text: str) -> str:
    """Graphviz would take `\\N` for a name, and stumbles over a lone `]`."""
    return escape(text).replace("\\", "\\\\").replace("]", "&#93;")
