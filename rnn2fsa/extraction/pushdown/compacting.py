"""From the learner's modules to a small pushdown automaton of the same language.

States of different modules can often be one, since a state never meets the stack symbols of
another module, and only the outermost module's states need to accept.
"""

from itertools import combinations

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.pushdown import Move, Pushdown
from rnn2fsa.extraction.pushdown.learner import TOP, Edge, Hypothesis, LearnedState

Leaders = dict[LearnedState, LearnedState]


def as_pushdown(
    hypothesis: Hypothesis, alphabet: Alphabet, *, merged: bool = False, flips_empty: bool = False
) -> Pushdown:
    """`flips_empty` changes the answer on the empty word, if no other word ends in its state."""
    useful = _Useful(hypothesis, flips_empty)
    leaders = {state: state for state in useful.states}
    for first, second in combinations(useful.states, 2) if merged else ():
        if leaders[first] != leaders[second] and useful.shapes[first] == useful.shapes[second]:
            leaders = useful.merged(leaders, first, second) or leaders
    numbers = {leader: n for n, leader in enumerate(dict.fromkeys(leaders.values()))}
    number = {state: numbers[leader] for state, leader in leaders.items()}

    moves: set[Move] = set()
    returns: dict[tuple[int, int], set[tuple[int, str, int]]] = {}
    for edge, target in useful.edges.items():
        if len(edge) == 2:
            moves.add(Move(number[edge[0]], alphabet[edge[1]], number[target]))
        else:
            way = (number[edge[1]], alphabet[edge[2]], number[target])
            returns.setdefault((edge[1].module, number[edge[0]]), set()).add(way)
    names: dict[tuple[int, frozenset[tuple[int, str, int]]], str] = {}
    for (module, opener), ways in sorted(returns.items()):
        name = alphabet[module]
        while (module, frozenset(ways)) not in names and name in names.values():
            name += "'"
        name = names.setdefault((module, frozenset(ways)), name)
        moves.add(Move(opener, alphabet[module], number[LearnedState(module, ())], push=name))
        moves.update(Move(*way, pop=name) for way in ways)
    accepting = {number[state] for state in useful.states if useful.outputs.get(state)}
    return Pushdown(alphabet, moves, [state in accepting for state in range(len(numbers))])


class _Useful:
    """The states and edges on the way of some accepted word, and the initial state."""

    def __init__(self, hypothesis: Hypothesis, flips_empty: bool) -> None:
        start = LearnedState(TOP, ())
        found = {state for state, accepts in hypothesis.outputs.items() if accepts}
        while True:
            self.edges = {edge: to for edge, to in hypothesis.targets.items() if to in found}
            sources = {
                part for edge in self.edges for part in edge if isinstance(part, LearnedState)
            }
            if sources <= found:
                break
            found |= sources
        self.states = [state for state in hypothesis.states if state in found | {start}]
        self.outputs = dict(hypothesis.outputs)
        if flips_empty and start not in self.edges.values():
            self.outputs[start] = not self.outputs[start]
        # The plain and the opening symbols that each state can read.
        self.shapes: dict[LearnedState, set[int]] = {state: set() for state in self.states}
        for edge in self.edges:
            self.shapes[edge[0]].add(edge[1] if len(edge) == 2 else edge[1].module)
        known = set(self.states)
        self._cases: dict[Edge, LearnedState | None] = {
            edge: self.edges.get(edge) for edge in hypothesis.targets if known.issuperset(edge[:-1])
        }

    def merged(self, leaders: Leaders, first: LearnedState, second: LearnedState) -> Leaders | None:
        """Merge the two, and whatever that forces. `None` if some word would change its answer."""
        pairs = [(first, second)]
        while pairs:
            for pair in pairs:
                kept, gone = sorted((leaders[state] for state in pair), key=self.states.index)
                leaders = {s: kept if leader == gone else leader for s, leader in leaders.items()}
            outputs = {(leaders[s], out) for s, out in self.outputs.items() if s in leaders}
            shapes = (
                self.shapes[state] == self.shapes[leader] for state, leader in leaders.items()
            )
            if len(outputs) > len(dict(outputs)) or not all(shapes):
                return None
            pairs = []
            seen: dict[tuple[object, ...], LearnedState | None] = {}
            for edge, target in self._cases.items():
                inside = (edge[1].module, leaders[edge[1]]) if len(edge) == 3 else ()
                other = seen.setdefault((leaders[edge[0]], *inside, edge[-1]), target)
                if (other is None) != (target is None):
                    return None
                if other and target and leaders[other] != leaders[target]:
                    pairs.append((other, target))
        return leaders
