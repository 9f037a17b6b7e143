"""Terminals as Lark matches them: where one begins, it takes the text that `re.match` takes.

So `NAME NAME` needs a gap between the names. A terminal that has ended stays *open* while the text
after it could still have made it longer, and a word in which that happens is no member. The open
terminals are the state of a finite automaton, and its product with the rules (Bar-Hillel, Perles
and Shamir 1961) is again a context-free grammar.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.graphs import dead_states
from rnn2fsa.automata.machines import DFA
from rnn2fsa.languages.context_free.normal_form import MAX_RULES, Body, Rules, too_large
from rnn2fsa.languages.regex import MAX_REGEX_STATES, graph_to_dfa
from rnn2fsa.languages.regex_syntax import MATCHED, Fork, Look, Read, RegexGraph

Place = tuple[int, int]  # a terminal's number, and a state of its DFA
Open = frozenset[Place]
Use = tuple[int, Open]  # a nonterminal, and what is open where it begins


def terminal_dfa(graph: RegexGraph, alphabet: Alphabet) -> DFA:
    """The texts of which `re.match` takes the whole. It prefers earlier choices to longer ones."""
    dfa = graph_to_dfa(graph, alphabet)
    if any(isinstance(node, Look) for node in graph.nodes) or not alphabet.is_characters:
        return _first_matches(dfa) if graph.is_lazy else dfa

    def waiting(numbers: list[int]) -> tuple[int, ...]:
        """The nodes that read next, most preferred first. A match ends those less preferred."""
        seen: dict[int, None] = {}
        numbers.reverse()
        while numbers and MATCHED not in seen:
            if (number := numbers.pop()) not in seen:
                seen[number] = None
                if isinstance(node := graph.nodes[number], Fork):
                    numbers += reversed(node.branches)
        return tuple(n for n in seen if n == MATCHED or isinstance(graph.nodes[n], Read))

    def step(state: tuple[int, ...], symbol: str) -> tuple[int, ...]:
        reads = (node for n in state if isinstance(node := graph.nodes[n], Read))
        return waiting([n.then for n in reads if graph.tests[n.test].match(graph.spelling(symbol))])

    start = waiting([graph.start])
    found = DFA.explore(alphabet, start, step, lambda s: MATCHED in s, max_states=MAX_REGEX_STATES)
    return found.minimised()


def _first_matches(dfa: DFA) -> DFA:
    """The members that no shorter member begins."""
    table = np.pad(dfa.transitions, ((0, 1), (0, 0)), constant_values=dfa.size)
    table[np.flatnonzero(dfa.outputs)] = dfa.size
    return DFA(dfa.alphabet, table, [*dfa.outputs, False], dfa.initial).minimised()


def with_whole_matches(
    rules: Rules, start: int, terminals: list[DFA], ends: dict[int, Place]
) -> tuple[Rules, int]:
    """The rules and their start, less the words in which a terminal stops short.

    `ends` are the nonterminals of the empty word that stand where a terminal ends in a state.
    """
    product = _Product(rules, terminals, ends)
    return product.rules(start) if product.ends else (rules, start)


class _Product:
    def __init__(self, source: Rules, terminals: list[DFA], ends: dict[int, Place]) -> None:
        self.source, self.terminals = source, terminals
        self.dead = [dead_states(dfa) for dfa in terminals]
        self.empty, self.first, follow = source.neighbours()
        self.ends = {end: place for end, place in ends.items() if self._goes_on(place, follow[end])}
        self.results: dict[Use, set[Open]] = {}
        self._users: dict[Use, set[Use]] = defaultdict(set)
        self._changed: set[Use] = set()

    def rules(self, start: int) -> tuple[Rules, int]:
        first = self._use(start, frozenset(), None)
        while self._changed:
            use = self._changed.pop()
            found = {after for _, after in self._ways(use)} | self._leaves(use).keys()
            if found != self.results[use]:
                self.results[use] = found
                self._changed |= self._users[use]
        built = Rules()
        heads = {
            (use, after): built.new()
            for use in sorted(self.results, key=lambda use: (use[0], sorted(use[1])))
            for after in sorted(self.results[use], key=sorted)
        }
        for use in dict.fromkeys(use for use, _ in heads):
            for parts, after in self._ways(use):
                built.add(heads[use, after], [heads[part] for part in parts])
            for after, symbols in self._leaves(use).items():
                built.add(heads[use, after], [built.leaf(symbols)])
        return built, built.new(*([heads[first, after]] for after in self.results[first]))

    def _goes_on(self, place: Place, symbols: set[int]) -> bool:
        row = self.terminals[place[0]].transitions[place[1]]
        return not self.dead[place[0]].issuperset(row[list(symbols)].tolist())

    def _use(self, head: int, before: Open, user: Use | None) -> Use:
        """A terminal that no first symbol of the part can continue is as good as closed."""
        if head not in self.empty:
            before = frozenset(place for place in before if self._goes_on(place, self.first[head]))
        if (use := (head, before)) not in self.results:
            self.results[use] = set()
            self._changed.add(use)
            if len(self.results) > MAX_RULES:
                raise too_large()
        if user is not None:
            self._users[use].add(user)
        return use

    def _ways(self, use: Use) -> Iterator[tuple[tuple[tuple[Use, Open], ...], Open]]:
        """Each way through a body: its parts with what is open after each, and after the last."""
        head, before = use
        opened = before | {self.ends[head]} if head in self.ends else before
        for body in self.source.bodies[head]:
            yield from self._through(body, opened, use)

    def _through(
        self, body: Body, before: Open, user: Use
    ) -> Iterator[tuple[tuple[tuple[Use, Open], ...], Open]]:
        if not body:
            yield (), before
            return
        part = self._use(body[0], before, user)
        for between in self.results[part]:
            for rest, after in self._through(body[1:], between, user):
                yield ((part, between), *rest), after

    def _leaves(self, use: Use) -> dict[Open, list[int]]:
        """The symbols that lengthen no open terminal to a match, by what is open after them."""
        groups = defaultdict(list)
        for symbol in self.source.symbols.get(use[0], ()):
            places = [(n, int(self.terminals[n].transitions[state, symbol])) for n, state in use[1]]
            if not any(self.terminals[n].outputs[state] for n, state in places):
                groups[frozenset(p for p in places if p[1] not in self.dead[p[0]])].append(symbol)
        return groups
