"""From a graph whose labels are text, as in DOT and JFLAP, to an automaton."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rnn2fsa.automata.alphabet import Alphabet, composed
from rnn2fsa.automata.determinise import Edge, determinised
from rnn2fsa.automata.formats.legend import Legend
from rnn2fsa.automata.machines import DFA, Automaton, Output
from rnn2fsa.automata.spelling import sorted_alphabet, typed_outputs
from rnn2fsa.errors import InputError

READS_NOTHING = ("ε", "ϵ", "λ", "<eps>")

_LIST_OF_SYMBOLS = re.compile(r"(\w+|[^\s,])( *, *(\w+|[^\s,]))+")


def from_labels(
    kind: type[Automaton],
    outputs: Mapping[Any, Output],
    initials: Collection[str],
    edges: Sequence[Edge],
    legend: Legend | None,
) -> Automaton:
    symbols = legend.symbols if legend else {}
    texts = {out for out in (*outputs.values(), *(e.output for e in edges)) if isinstance(out, str)}
    meanings = typed_outputs(texts) | (legend.outputs if legend else {})

    def meaning(output: Output) -> Output:
        return meanings[output] if isinstance(output, str) else output

    edges = [
        Edge(source, label and symbols.get(label, composed(label)), target, meaning(output))
        for source, label, target, output in (edges if legend else one_symbol_each(edges, kind))
    ]
    added = {edge.symbol for edge in edges if edge.symbol} - {*symbols.values()}
    if not symbols and not added:
        raise InputError("No transition reads a symbol. Label the transitions.")
    alphabet = Alphabet([*symbols.values(), *(sorted_alphabet(added) if added else ())])
    return determinised(
        kind, alphabet, {s: meaning(o) for s, o in outputs.items()}, initials, edges
    )


def listed_symbols(labels: Collection[str]) -> dict[str, list[str]]:
    """The labels that list symbols, as `0, 1` does. `GET,200` and `0,0` may be one symbol."""
    lists = {
        label: [part.strip() for part in label.split(",")]
        for label in labels
        if _LIST_OF_SYMBOLS.fullmatch(label)
    }
    some_alone = any(part in labels for parts in lists.values() for part in parts)
    are_characters = all(
        max(map(len, parts)) == 1 and len(set(parts)) == len(parts) for parts in lists.values()
    )
    return lists if len(labels) == 1 or some_alone or are_characters else {}


def one_symbol_each(edges: Sequence[Edge], kind: type[Automaton]) -> list[Edge]:
    lists = listed_symbols({edge.symbol for edge in edges if edge.symbol})
    split = [edge._replace(symbol=s) for edge in edges for s in lists.get(edge.symbol or "", ())]
    return [
        edge._replace(symbol=None) if kind is DFA and edge.symbol in READS_NOTHING else edge
        for edge in [edge for edge in edges if edge.symbol not in lists] + split
    ]
