"""The DFA of a grammar whose rules do not nest.

Whether a grammar's language is regular cannot be decided. It is regular where each group of rules
that use one another recurses on one side only, and then the rules can be written out as a
nondeterministic automaton.
"""

import networkx as nx
import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.determinise import Edge, determinised
from rnn2fsa.automata.machines import DFA
from rnn2fsa.automata.tables import number_rows
from rnn2fsa.errors import InputError
from rnn2fsa.languages.context_free.normal_form import NormalForm

MAX_EDGES = 100_000

_START, _END = 0, 1

Bodies = list[list[tuple[int, int]]]


def finite_automaton(form: NormalForm, alphabet: Alphabet) -> DFA | None:
    """The minimal DFA, or `None` if the rules nest. Raises `InputError` if it is too large."""
    bodies: Bodies = [[] for _ in form.leaves]
    for head, left, right in form.pairs.tolist():
        bodies[head].append((left, right))
    if (grows_left := _sides(bodies)) is None:
        return None
    columns = number_rows(form.leaves.T.astype(np.int8))
    firsts = np.unique(columns, return_index=True)[1]
    reads = [list(map(str, np.flatnonzero(row))) for row in form.leaves[:, firsts]]
    edges = _Edges(bodies, reads, grows_left).all() + [Edge(_START, None, _END)] * form.has_empty
    states = {_START, _END}.union(*((edge.source, edge.target) for edge in edges))
    names = Alphabet(map(str, range(len(firsts))))
    small = determinised(DFA, names, {state: state == _END for state in states}, [_START], edges)
    return DFA(alphabet, small.transitions[:, columns], small.outputs, small.initial).minimised()


def _sides(bodies: Bodies) -> list[bool] | None:
    """Whether each nonterminal recurses on the left, or else has its deeper parts there."""
    uses = nx.DiGraph()
    uses.add_nodes_from(range(len(bodies)))
    uses.add_edges_from((head, p) for head, own in enumerate(bodies) for b in own for p in b)
    groups = nx.condensation(uses)
    depths, grows_left = [0] * len(bodies), [False] * len(bodies)
    for group in reversed(list(nx.topological_sort(groups))):
        members = groups.nodes[group]["members"]
        lefts, rights = ({b[side] for head in members for b in bodies[head]} for side in (0, 1))
        if lefts & members and rights & members:
            return None
        left, right = (
            (bool(parts & members), max((depths[part] for part in parts), default=0))
            for parts in (lefts, rights)
        )
        for head in members:
            depths[head], grows_left[head] = 1 + max(left[1], right[1]), left > right
    return grows_left


class _Edges:
    """A state stands before a nonterminal that leads to a given state, or after one that left it.

    Sharing those states is what turns a recursion into a cycle.
    """

    def __init__(self, bodies: Bodies, reads: list[list[str]], grows_left: list[bool]) -> None:
        self._bodies, self._reads, self._grows_left = bodies, reads, grows_left
        self._states: dict[tuple[int, int, bool], int] = {}
        self._waiting: list[tuple[int, int, bool]] = []

    def all(self) -> list[Edge]:
        edges = [Edge(_START, None, self._before(0, _END))]
        for head, other, is_after in self._waiting:
            state = self._states[head, other, is_after]
            source, target = (other, state) if is_after else (state, other)
            edges += self._between(source, head, target, is_after)
            if len(edges) > MAX_EDGES:
                raise InputError(f"Its rules make over {MAX_EDGES:,} edges. Give a simpler one.")
        return edges

    def _between(self, source: int, head: int, target: int, is_after: bool) -> list[Edge]:
        if is_after != self._grows_left[head]:
            if is_after:
                return [Edge(source, None, self._before(head, target))]
            return [Edge(self._after(head, source), None, target)]
        return [Edge(source, symbol, target) for symbol in self._reads[head]] + [
            Edge(self._after(right, self._after(left, source)), None, target)
            if is_after
            else Edge(source, None, self._before(left, self._before(right, target)))
            for left, right in self._bodies[head]
        ]

    def _before(self, head: int, target: int) -> int:
        return self._state((head, target, False))

    def _after(self, head: int, source: int) -> int:
        return self._state((head, source, True))

    def _state(self, key: tuple[int, int, bool]) -> int:
        if key not in self._states:
            self._states[key] = len(self._states) + _END + 1
            self._waiting.append(key)
        return self._states[key]
