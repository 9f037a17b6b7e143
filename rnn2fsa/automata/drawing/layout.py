"""Where everything goes. Graphviz places states and edges, and we keep the labels clear of both.

Small automata are laid out in layers from left to right. That is slow with hundreds of edges, so
larger ones are laid out by springs.
"""

from typing import Any

import numpy as np

from rnn2fsa.automata.drawing.clearing import LABEL_POINTS, clear_labels, point
from rnn2fsa.automata.drawing.sketches import ARROW, FAINT_INK, INK, Sketch

MAX_LAYERED_EDGES = 150
ONLY_A_PICTURE = "rnn2fsa: a picture, which is not read back"

_FONT, _SYMBOL_FONT = "DejaVu Sans,Verdana,sans-serif", "DejaVu Sans Mono,Menlo,monospace"
_SCREEN = np.array([1000, 620])  # in points
_SPREADS = (1, 1.5, 2.2)  # of the gaps between states, tried in turn
_MOST_EDGES_CLEARED, _MOST_EDGES_TRIED_AGAIN = 100, 50


def is_layered(sketch: Sketch) -> bool:
    return len(sketch.labels) <= MAX_LAYERED_EDGES


def digraph(sketch: Sketch, direction: str = "LR", spread: float = 1) -> Any:
    """The sketch as a `graphviz.Digraph`, not yet laid out."""
    import graphviz

    graph = graphviz.Digraph(
        "automaton", comment=ONLY_A_PICTURE, engine="dot" if is_layered(sketch) else "neato"
    )
    graph.graph_attr.update(_texts(bgcolor="white", pad=0.25))
    graph.node_attr.update(_texts(fontname=_FONT, fontsize=12, fontcolor=INK, penwidth=1.4))
    graph.node_attr.update(
        _texts(shape="circle", style="filled", width=0.5, height=0.5, margin=0.03)
    )
    graph.edge_attr.update(_texts(fontname=_SYMBOL_FONT, fontsize=LABEL_POINTS, fontcolor=INK))
    graph.edge_attr.update(_texts(color=ARROW, arrowsize=0.7, penwidth=1.1))
    if is_layered(sketch):
        gaps = np.round(spread * np.array([0.15, 0.2] if sketch.is_dense else [0.5, 0.4]), 2)
        graph.graph_attr.update(
            _texts(rankdir=direction, ranksep=gaps[0], nodesep=gaps[1], nslimit=20)
        )
    else:
        length = 2 + len(sketch.states) ** 0.5 / 3
        graph.graph_attr.update(_texts(outputorder="edgesfirst", maxiter=100))
        graph.edge_attr.update(_texts(len=length, fontsize=11, penwidth=0.6))
    if sketch.caption:
        # Graphviz leaves an empty line's memory uninitialised, and may then crash. So, a space.
        caption = "<br/>".join([" ", *sketch.caption])
        graph.graph_attr.update(_texts(label=f"<{caption}>", fontname=_FONT, fontsize=12))
        graph.graph_attr.update(fontcolor=FAINT_INK)
    graph.node("start", **_texts(shape="point", width=0.01, style="invis"))
    for state, look in sketch.states.items():
        graph.node(str(state), id=f"state-{state}", **_texts(**look))
    graph.edge(
        "start", str(sketch.initial), **_texts(id="edge-start", penwidth=1.6, weight=10, len=1)
    )
    for (source, target), lines in sketch.labels.items():
        text = (
            f'<<table border="0" cellspacing="0"><tr><td>{"<br/>".join(lines)}</td></tr></table>>'
        )
        style = _texts(id=f"edge-{source}-{target}", **sketch.edges.get((source, target), {}))
        graph.edge(str(source), str(target), text, **style)
    return graph


def laid_out(sketch: Sketch) -> Any:
    """A `pygraphviz.AGraph` in which every state, edge and label has its place."""
    graph = _placed(sketch, "LR", 1)
    if len(sketch.labels) > _MOST_EDGES_CLEARED:
        return graph
    direction = "LR"
    if sketch.is_dense and _shrinkage(upright := _placed(sketch, "TB", 1)) < _shrinkage(graph):
        graph, direction = upright, "TB"
    best, fewest = graph, clear_labels(graph, sketch)
    for spread in _SPREADS[1:] if len(sketch.labels) <= _MOST_EDGES_TRIED_AGAIN else ():
        if (
            fewest
            and (count := clear_labels(graph := _placed(sketch, direction, spread), sketch))
            < fewest
        ):
            best, fewest = graph, count
    return best


def _texts(**attributes: object) -> dict[str, str]:
    return {name: str(value) for name, value in attributes.items()}


def _placed(sketch: Sketch, direction: str, spread: float) -> Any:
    import pygraphviz

    source = digraph(sketch, direction, spread)
    graph = pygraphviz.AGraph(string=source.source)
    graph.layout(prog=source.engine)
    return graph


def _shrinkage(graph: Any) -> float:
    return max(float((point(graph.graph_attr["bb"])[2:] / _SCREEN).max()), 1)
