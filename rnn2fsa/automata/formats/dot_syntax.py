"""DOT text as nodes and arrows, by Graphviz's own parser."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from rnn2fsa.automata.drawing.graphviz_setup import caught_messages
from rnn2fsa.errors import InputError

# Graphviz stops without a word at the end of the first graph, so the last brace gets a mark.
_END_MARK = "rnn2fsa_end"
_STRICT = re.compile(r"\bstrict\b", re.IGNORECASE)


class Attributes(NamedTuple):
    """The attributes of a node or an arrow that bear on an automaton. Unset ones are empty."""

    label: str
    shape: str
    style: str
    peripheries: str
    xlabel: str
    headlabel: str
    taillabel: str
    dir: str
    arrowhead: str
    arrowtail: str
    color: str
    fillcolor: str


Arrow = tuple[str, str, Attributes]  # source and target


class DotGraph(NamedTuple):
    nodes: dict[str, Attributes]
    arrows: list[Arrow]


def parse(text: str) -> DotGraph:
    # The bindings are used directly because `AGraph` fails on a node whose name is empty.
    from pygraphviz import AGraph, graphviz

    def item(handle: Any) -> Attributes:
        values = (graphviz.agget(handle, name.encode()) or b"" for name in Attributes._fields)
        return Attributes(*(value.decode() for value in values))

    def name(node: Any) -> str:
        return str((graphviz.agnameof(node) or b"").decode())

    whole = text = text.rstrip()
    last_line = text.rpartition("\n")[2]
    if is_marked := last_line.endswith("}") and not re.search("//|^#", last_line):
        text = f"{text[:-1]} graph [{_END_MARK}=1] }}"
    with caught_messages() as messages:
        try:
            parsed = AGraph().from_string(text)
        except ValueError:
            messages.seek(0)
            found = re.search(rb"in line ([0-9]+)", messages.read())
            place = f" at line {found[1].decode()}" if found else ""
            raise InputError(
                f"This is not valid DOT{place}. Correct it, or copy it again."
            ) from None
    if is_marked and not graphviz.agget(parsed.handle, _END_MARK.encode()):
        raise InputError(
            "The graph ends before the text does. Give one graph, and check its braces."
        )
    if not parsed.is_directed():
        raise InputError("This graph's edges have no direction. Use `digraph` and `->`.")
    graph, root = DotGraph({}, []), parsed.handle
    for node in _chain(graphviz.agfstnode(root), partial(graphviz.agnxtnode, root)):
        graph.nodes[name(node)] = item(node)
        for arrow in _chain(graphviz.agfstout(root, node), partial(graphviz.agnxtout, root)):
            graph.arrows.append((name(node), name(graphviz.aghead(arrow)), item(arrow)))
    if parsed.is_strict() and len(parse(_STRICT.sub("", whole)).arrows) > len(graph.arrows):
        raise InputError(
            "This graph is `strict`, so Graphviz draws only one of its parallel edges. "
            "Remove that word."
        )
    return graph


def _chain(handle: Any, following: Callable[[Any], Any]) -> Iterator[Any]:
    while handle is not None:
        yield handle
        handle = following(handle)
