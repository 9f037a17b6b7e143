"""Pictures, by the Graphviz inside pygraphviz's wheel.

Small automata are laid out in layers from left to right. That is slow with hundreds of
edges, so larger ones are laid out by springs.
"""

import re
from html import unescape
from typing import Any

from rnn2fsa.automata.drawing.graphviz_setup import caught_messages, load_fonts
from rnn2fsa.automata.drawing.sketches import ARROW, FAINT_INK, INK, Sketch, sketch_of
from rnn2fsa.automata.drawing.sketches import MAX_DRAWN_STATES as MAX_DRAWN_STATES
from rnn2fsa.automata.kinds import AnyAutomaton

_MAX_LAYERED_EDGES = 150
_PNG_DPI, _PNG_PIXELS = 192, 4_000  # the longer side is scaled down to fit
_WIDE_LOOP_CHARACTERS = 16

_FONT, _SYMBOL_FONT = "DejaVu Sans,Verdana,sans-serif", "DejaVu Sans Mono,Menlo,monospace"


def svg(automaton: AnyAutomaton, *, hide_dead: bool = False) -> str:
    """State `n` has the id `state-n`, and the edge from `m` to `n` has `edge-m-n`."""
    return picture(automaton, "svg", hide_dead=hide_dead).decode()


def picture(automaton: AnyAutomaton, extension: str, *, hide_dead: bool = False) -> bytes:
    """An `svg`, `png` or `pdf` file's content, or as `dot` the picture's source."""
    return drawn(sketch_of(automaton, hide_dead), extension)


def is_layered(sketch: Sketch) -> bool:
    return len(sketch.labels) <= _MAX_LAYERED_EDGES


def drawn(sketch: Sketch, extension: str) -> bytes:
    layered = is_layered(sketch)
    graph = _graph(sketch, layered)
    if extension == "dot":
        return str(graph.string()).encode()
    if extension == "png":
        graph.graph_attr.update(dpi=_PNG_DPI, size=_PNG_PIXELS / _PNG_DPI)
    with caught_messages():
        load_fonts()
        content: bytes = graph.draw(format=extension, prog="dot" if layered else "neato")
    return content


def _graph(sketch: Sketch, layered: bool) -> Any:
    graph = _blank_graph()
    if layered:
        # From left to right, Graphviz keeps no room for the width of a loop's label.
        loops = (
            line for ends, label in sketch.labels.items() for line in label if len({*ends}) < 2
        )
        is_wide = any(_width(line) > _WIDE_LOOP_CHARACTERS for line in loops)
        graph.graph_attr.update(rankdir="TB" if is_wide else "LR", ranksep=0.5, nodesep=0.4)
        graph.graph_attr.update(nslimit=20)
    else:
        graph.graph_attr.update(outputorder="edgesfirst", maxiter=100)
        graph.edge_attr.update(len=2 + len(sketch.states) ** 0.5 / 3, fontsize=11, penwidth=0.6)
    if sketch.caption:
        # Graphviz leaves an empty line's memory uninitialised, and may then crash. So, a space.
        graph.graph_attr.update(label=f" \\n{sketch.caption}", fontname=_FONT, fontsize=9)
        graph.graph_attr.update(fontcolor=FAINT_INK)
    graph.add_node("start", shape="point", width=0.01, style="invis")
    for state, look in sketch.states.items():
        graph.add_node(state, id=f"state-{state}", **look)
    graph.add_edge("start", sketch.initial, id="edge-start", penwidth=1.6, weight=10, len=1)
    for (source, target), label in sketch.labels.items():
        text = (
            f'<<table border="0" cellspacing="0"><tr><td>{"<br/>".join(label)}</td></tr></table>>'
        )
        look = sketch.edges.get((source, target), {})
        graph.add_edge(source, target, id=f"edge-{source}-{target}", label=text, **look)
    return graph


def _blank_graph() -> Any:
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, strict=False, name="automaton")
    graph.graph_attr.update(bgcolor="white", pad=0.25)
    graph.node_attr.update(fontname=_FONT, fontsize=12, fontcolor=INK, penwidth=1.4)
    graph.node_attr.update(shape="circle", style="filled", width=0.5, height=0.5, margin=0.03)
    graph.edge_attr.update(fontname=_SYMBOL_FONT, fontsize=14, fontcolor=INK, color=ARROW)
    graph.edge_attr.update(arrowsize=0.7, penwidth=1.1)
    return graph


def _width(markup: str) -> int:
    return len(unescape(re.sub("<[^>]*>", "", markup)))
