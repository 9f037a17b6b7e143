"""DOT, in the conventions of AALpy, LearnLib and the Radboud automata wiki.

An arrow from an invisible node marks the initial state. A DFA accepts in double circles, a Moore
state is labelled `name|output` or `name / output`, and a Mealy edge `input/output`.
"""

import html
import re

from rnn2fsa.automata.determinise import Edge
from rnn2fsa.automata.formats.dot_syntax import Arrow, Attributes, parse
from rnn2fsa.automata.formats.json_format import FLEXFRINGE
from rnn2fsa.automata.formats.labelled import READS_NOTHING, from_labels
from rnn2fsa.automata.formats.legend import Legend
from rnn2fsa.automata.formats.shorthands import spelled_out
from rnn2fsa.automata.graphs import dead_states
from rnn2fsa.automata.machines import DFA, KINDS, Automaton, Mealy, Moore, Output
from rnn2fsa.automata.spelling import SHORTEST_RANGE, quoted
from rnn2fsa.errors import InputError

_INVISIBLE_SHAPES = ("none", "point", "plaintext", "plain")
_PROBABILITY = re.compile(r".*:[01]\.[0-9]+")
_COUNTS = re.compile(r"(?s)\s*-?[0-9]+:? ?#[0-9]+(?!\w)|.*\b(fin|path): ?[0-9]+:[0-9]")
_START_LABEL = re.compile(r"|ε|λ|(start|init|begin|entry).*", re.IGNORECASE)
_NAME = re.compile(r"(?i)(?!accept|final|true|yes)[\w.-]*")
_RANGE = "|".join(rf"{kind}(?:-|–|\.\.\.?|…){kind}" for kind in ("[0-9]", "[a-z]", "[A-Z]"))
_HTML_BREAK = re.compile(r"<br\b[^<>]*/>", re.IGNORECASE)
_HTML_TAG = re.compile(r"<[^<>]*>")
_HTML_STYLE = re.compile(r"<(i|b|font)\b[^<>]*>([^<>]*)</\1>", re.IGNORECASE)
_MEALY_PAIRS = re.compile(r"[^/,()]+/[^/,()]+(,[^/,()]+/[^/,()]+)+")

# Written as character references, which Graphviz draws and which keep AALpy's reader on track.
_ALWAYS_RESERVED = r'["\\]|^ | $|&(?=#?\w+;)|(?<=-)>|_(?=_start)|(?i:<(?=br|table))'
_RESERVED_IN_SYMBOL = {DFA: r"^\{(?=.*\}$)", Moore: r"^\{(?=.*\}$)", Mealy: "/"}
_RESERVED_IN_OUTPUT = {DFA: '"', Moore: r"[|{}<>]", Mealy: r"\}$"}


def write(automaton: Automaton, *, hide_dead: bool = False) -> str:
    kind = KINDS[automaton.kind]
    legend = Legend.of(
        automaton,
        lambda symbol: _escaped(symbol, _RESERVED_IN_SYMBOL[kind]),
        lambda output: _escaped(output, _RESERVED_IN_OUTPUT[kind]),
    )
    hidden = dead_states(automaton) if hide_dead else set()
    nodes, edges = [], []
    for state, row in enumerate(automaton.transitions.tolist()):
        if state in hidden:
            continue
        output = automaton.outputs[state]
        if kind is Moore:
            look = f'label="s{state}|{legend.output_label(output)}", shape=record, style=rounded'
        else:
            shape = "doublecircle" if kind is DFA and output else "circle"
            look = f'label="s{state}", shape={shape}'
        nodes.append(f"s{state} [{look}];")
        for column, (label, target) in enumerate(zip(legend.symbols, row, strict=True)):
            if kind is Mealy:
                label = f"{label}/{legend.output_label(output[column])}"
            if target not in hidden:
                edges.append(f's{state} -> s{target} [label="{label}"];')
    start = ['__start0 [label="", shape=none];', f'__start0 -> s{automaton.initial} [label=""];']
    return "\n".join(["digraph g {", f"// {legend.comment()}", *nodes, *edges, *start, "}\n"])


def read(text: str) -> Automaton:
    graph, legend = parse(text), Legend.find(text)
    if any(_COUNTS.match(node.label) for node in graph.nodes.values()) and not legend:
        raise InputError(FLEXFRINGE)
    unseen = {name for name, node in graph.nodes.items() if _is_unseen(name, node)}
    drawn = [turned for arrow in graph.arrows for turned in _as_drawn(*arrow, unseen)]
    markers = unseen - {target for _, target, _ in drawn}
    states = {
        name: node._replace(label=(node.label or r"\N").replace(r"\N", name))
        for name, node in graph.nodes.items()
        if name not in markers
    }
    accepts = any(map(_is_accepting, states.values()))
    arrows = [
        (source, label, target)
        for source, target, arrow in drawn
        if source not in markers and "invis" not in arrow.style
        for text in [_arrow_text(source, target, arrow)]
        for label in (_labels(text) if legend else _foreign_labels(text, accepts)) or [""]
    ]
    labels = [label for _, label, _ in arrows]
    initials = _initial_states([arrow for arrow in drawn if arrow[0] in markers])
    kind = KINDS[legend.kind] if legend else _kind(list(states.values()), labels)
    outputs = {name: _state_output(name, node, kind, legend) for name, node in states.items()}
    edges = [_edge(*arrow, kind, legend) for arrow in arrows]
    edges = edges if legend else spelled_out(edges, kind, accepts)
    return from_labels(kind, outputs, initials, edges, legend)


def _as_drawn(source: str, target: str, arrow: Attributes, unseen: set[str]) -> list[Arrow]:
    """The arrow in each direction in which it has a head."""
    direction = arrow.dir.lower() or "forward"
    forward = direction in ("forward", "both") and arrow.arrowhead != "none"
    back = direction in ("back", "both") and arrow.arrowtail != "none"
    if not (forward or back or source in unseen or "invis" in arrow.style):
        raise InputError(f"The edge {source} -> {target} is drawn with no arrowhead. Give it one.")
    return [(source, target, arrow)] * (forward or not back) + [(target, source, arrow)] * back


def _initial_states(arrows: list[Arrow]) -> list[str]:
    """Where the arrows from nowhere lead. Beside a visible one, invisible ones only lay out."""
    arrows = [arrow for arrow in arrows if "invis" not in arrow[2].style] or arrows
    if not arrows:
        raise InputError(
            "This graph marks no initial state, so it is not an automaton. "
            "If it is meant as one, add an arrow such as `__start0 -> s0`."
        )
    for source, target, arrow in arrows:
        if not _START_LABEL.fullmatch(arrow.label.strip()):
            raise InputError(
                f"The arrow into {target} marks it as initial, but has the label "
                f"{quoted(arrow.label)}. Remove the label, or give {source} a visible shape."
            )
    return [target for _, target, _ in arrows]


def _arrow_text(source: str, target: str, arrow: Attributes) -> str:
    texts = {arrow.label, arrow.xlabel, arrow.headlabel, arrow.taillabel} - {""}
    if len(texts) > 1:
        raise InputError(
            f"The edge {source} -> {target} has {len(texts)} labels. Put them all in `label`."
        )
    return "".join(texts)


def _escaped(text: str, reserved: str) -> str:
    text = re.sub(f"{_ALWAYS_RESERVED}|{reserved}", lambda found: f"&#{ord(found[0])};", text)
    return "".join(c if c.isprintable() else f"U+{ord(c):04X}" for c in text)


def _unescaped(text: str) -> str:
    return re.sub(r"\\([\\|{}<> ])|&#?\w+;", lambda m: m[1] or html.unescape(m[0]), text)


def _is_unseen(name: str, node: Attributes) -> bool:
    is_bare = node.shape.lower() in _INVISIBLE_SHAPES or "invis" in node.style
    return is_bare or not name or name.startswith("__start")


def _is_accepting(node: Attributes) -> bool:
    if node.peripheries.isdecimal():
        return int(node.peripheries) > 1
    return node.shape.lower().startswith(("double", "triple"))


def _labels(label: str) -> list[str]:
    """One label for each transition that an arrow stands for."""
    if label.lower().startswith("<table"):
        rows = re.split(r"(?i)</tr>", re.sub(r"(?i)</td>", " ", label))
        return [text for row in rows if (text := _HTML_TAG.sub("", row).strip())]
    if len(parts := _HTML_BREAK.split(label, 1)) == 2:
        return [f"{symbol} / {parts[1]}" for symbol in parts[0].split(" | ")]
    broken = re.sub(r"(\\\\)|\\[nlr]", lambda found: found[1] or "\n", label)
    return [line.strip() or line for line in broken.split("\n") if line]


def _foreign_labels(label: str, is_acceptor: bool) -> list[str]:
    """Others may style a label, or write `a/0, b/1` or `0-9`. In our own files, that is text."""
    label = _HTML_STYLE.sub(r"\2", label)
    lines = _HTML_BREAK.split(label)
    # Two lines of an HTML label are an input and its output, unless they cannot be.
    if is_acceptor or len(lines) > 2 or all("/" in line[1:] for line in lines):
        label = "\n".join(lines)
    return [
        part.strip() or part
        for line in _labels(label)
        for part in (line.split(",") if _MEALY_PAIRS.fullmatch(line) else _ranges(line))
    ]


def _ranges(label: str) -> list[str]:
    """The symbols of `a-z, 0-9, _` or `[a-z0-9_]`, or else the label as it is."""
    inner = label[1:-1] if label[0] + label[-1] == "[]" else label
    is_class = inner != label
    inner = inner if is_class else re.sub(r"(?<=\w) ?\| ?(?=\w)", ",", inner)
    items = re.findall(rf"{_RANGE}|[^\s,]", inner)
    spans = [range(ord(item[0]), ord(item[-1]) + 1) for item in items]
    stands_alone = is_class or all(
        re.fullmatch(rf"({_RANGE})+|.", part) for part in inner.replace(",", " ").split()
    )
    if not stands_alone or not all(spans) or max(map(len, spans), default=0) < SHORTEST_RANGE:
        return [label]
    if is_class and re.search(r"^\^|\\", inner):
        raise InputError(f"The label {quoted(label)} is a regex. List its symbols.")
    return [chr(code) for span in spans for code in span]


def _kind(states: list[Attributes], labels: list[str]) -> type[Automaton]:
    if any(map(_is_accepting, states)):
        return DFA
    if labels and all(map(_PROBABILITY.fullmatch, labels)):
        raise InputError("The edges carry probabilities. Give a DFA, Moore or Mealy machine.")
    if 2 * sum(_moore_label(node) is not None for node in states) > len(states):
        return Moore
    if 2 * sum("/" in label[1:] for label in labels) > len(labels):
        return Mealy
    looks = {(node.shape, node.style, node.color, node.fillcolor) for node in states}
    if len(looks) > 1 or any(node.xlabel or not _NAME.fullmatch(node.label) for node in states):
        raise InputError(
            "No state is a double circle, so no word would be accepted, and we cannot tell what "
            "the states' colours, shapes or labels mean. Give accepting states shape=doublecircle."
        )
    return DFA


def _moore_label(node: Attributes) -> str | None:
    label = node.label.strip()
    if label.startswith("{") and label.endswith("}"):
        label = label[1:-1]
    parts = label.split("|" if "|" in label else "/", 1)
    return parts[1].strip() if len(parts) == 2 else None


def _state_output(
    name: str, node: Attributes, kind: type[Automaton], legend: Legend | None
) -> Output:
    if kind is not Moore:
        return _is_accepting(node)
    if (output := _moore_label(node)) is None:
        raise InputError(f'The state {name} has no output. Label it "{name}|output".')
    return output if legend else _unescaped(output)


def _edge(
    source: str, label: str, target: str, kind: type[Automaton], legend: Legend | None
) -> Edge:
    if not label:
        raise InputError(f"The edge {source} -> {target} has no label. Give it a symbol, or ε.")
    symbol, output = label, None
    if kind is Mealy:
        # LearnLib puts spaces around the slash, which leaves a bare one free to be a symbol.
        slash = label.find(" / ") + 1 if " / " in label and not legend else label.find("/", 1)
        if slash < 0:
            raise InputError(
                f'The edge {source} -> {target} has no output. Label it "{label}/output".'
            )
        symbol, output = label[:slash].strip(), label[slash + 1 :].strip()
    if legend and symbol in legend.symbols:
        return Edge(source, symbol, target, output)
    symbol = _unescaped(symbol)
    reads_nothing = kind is DFA and symbol in READS_NOTHING
    return Edge(source, None if reads_nothing else symbol, target, output and _unescaped(output))
