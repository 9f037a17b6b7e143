"""Pictures, by the Graphviz inside pygraphviz's wheel."""

from typing import Any

from rnn2fsa.automata.drawing.graphviz_setup import caught_messages, load_fonts
from rnn2fsa.automata.drawing.layout import digraph, laid_out
from rnn2fsa.automata.drawing.layout import is_layered as is_layered
from rnn2fsa.automata.drawing.sketches import MAX_DRAWN_STATES as MAX_DRAWN_STATES
from rnn2fsa.automata.drawing.sketches import Notes, Sketch, sketch_of
from rnn2fsa.automata.drawing.tikz import tikz_document, tikz_picture
from rnn2fsa.automata.kinds import AnyAutomaton

_PNG_DPI, _PNG_PIXELS = 192, 4_000  # the longer side is scaled down to fit
_TIKZ = {"tikz": tikz_picture, "tex": tikz_document}


def svg(automaton: AnyAutomaton, *, hide_dead: bool = False, notes: Notes | None = None) -> str:
    """State `n` has the id `state-n`, and the edge from `m` to `n` has `edge-m-n`."""
    return drawn(sketch_of(automaton, hide_dead, notes), "svg").decode()


def to_graphviz(automaton: AnyAutomaton, *, hide_dead: bool = False) -> Any:
    return digraph(sketch_of(automaton, hide_dead))


def drawn(sketch: Sketch, extension: str) -> bytes:
    """The content of an `svg`, `png`, `pdf`, `tikz` or `tex` file."""
    with caught_messages():
        load_fonts()
        graph = laid_out(sketch)
        if extension in _TIKZ:
            return _TIKZ[extension](sketch, graph).encode()
        if extension == "png":
            graph.graph_attr.update(dpi=_PNG_DPI, size=_PNG_PIXELS / _PNG_DPI)
        content: bytes = graph.draw(format=extension)
    return content
