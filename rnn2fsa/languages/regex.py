"""Regexes as DFAs, with the meaning of `re.fullmatch`.

This is the subset construction, widened for look-arounds and anchors. A thread is a node with the
look-aheads that it still waits on, and each of those is itself a set of threads. A look-behind is
a set of threads that is started afresh at every position.
"""

import re
from collections.abc import Iterable

import numpy as np

from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.machines import DFA
from rnn2fsa.languages.regex_syntax import MATCHED, SEEN, Fork, Look, Read, RegexGraph

MAX_REGEX_STATES = 50_000
MAX_REGEX_STEPS = 3_000_000

Condition = tuple[bool, "Threads"]  # Whether these threads must come to match.
Thread = tuple[int, frozenset[Condition]]
Threads = frozenset[Thread]
Behind = dict[int, Threads]
State = tuple[Threads, tuple[Threads, ...]]

_FREE: frozenset[Condition] = frozenset()


def regex_to_dfa(pattern: str | re.Pattern[str], alphabet: Iterable[str] | None = None) -> DFA:
    """The minimal DFA that accepts a word just where `re.fullmatch(pattern, "".join(word))`.

    The alphabet defaults to the characters that the pattern names, sorted.
    """
    alphabet = None if alphabet is None else Alphabet(alphabet)
    graph = RegexGraph(pattern, alphabet)
    if not (symbols := alphabet or sorted(graph.characters())):
        raise graph.refusal("names no symbol. Give --alphabet")
    return graph_to_dfa(graph, Alphabet(symbols))


def graph_to_dfa(graph: RegexGraph, alphabet: Alphabet) -> DFA:
    # Characters that pass the same tests share a column.
    columns: dict[tuple[bool, ...], int] = {}
    column_of = {}
    subsets = _Subsets(graph)
    spellings = list(map(graph.spelling, alphabet))
    for character in dict.fromkeys("".join(spellings)):
        subsets.spend(len(graph.tests) // 4)
        passes = tuple(bool(test.match(character)) for test in graph.tests)
        column_of[character] = columns.setdefault(passes, len(columns))
    rows, outputs = subsets.explore(list(columns))
    small = DFA(map(str, range(len(columns))), rows, outputs).minimised()
    subsets.spend(small.size * len(alphabet) // 8)
    table = np.tile(np.arange(small.size), (len(alphabet), 1))
    for states, symbol in zip(table, spellings, strict=True):
        for character in symbol:
            states[:] = small.transitions[states, column_of[character]]
    return DFA(alphabet, table.T, small.outputs).minimised()


class _Subsets:
    def __init__(self, graph: RegexGraph) -> None:
        self.graph = graph
        self.steps = 0

    def explore(self, columns: list[tuple[bool, ...]]) -> tuple[list[list[int]], list[bool]]:
        start = frozenset({(self.graph.start, _FREE)})
        states = [self._next((start, (frozenset(),) * len(self.graph.look_behinds)), None)]
        numbers, rows = {states[0]: 0}, []
        for state in states:
            row = []
            for passes in columns:
                target = self._next(state, passes)
                row.append(numbers.setdefault(target, len(states)))
                if row[-1] == len(states):
                    states.append(target)
            rows.append(row)
            if len(states) > MAX_REGEX_STATES:
                raise self.graph.refusal(f"needs over {MAX_REGEX_STATES:,} states. Simplify it")
        return rows, [self._matches(threads) for threads, _ in states]

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > MAX_REGEX_STEPS:
            raise self.graph.refusal(
                f"takes over {MAX_REGEX_STEPS:,} steps to turn into an automaton. Simplify it"
            )

    def _next(self, state: State, passes: tuple[bool, ...] | None) -> State:
        """The state after a character, or with `None` before the first."""
        behind: Behind = {}
        trackers = []
        for start, threads in zip(self.graph.look_behinds, state[1], strict=True):
            tracker = self._close([*self._read(threads, passes, behind), (start, _FREE)], behind)
            behind[start] = frozenset((SEEN, waits) for node, waits in tracker if node == MATCHED)
            trackers.append(tracker)
        return self._close(self._read(state[0], passes, behind), behind), tuple(trackers)

    def _read(
        self, threads: Threads, passes: tuple[bool, ...] | None, behind: Behind
    ) -> list[Thread]:
        if passes is None:
            return list(threads)
        self.spend(1 + len(threads) // 4)
        moved = []
        for number, waits in threads:
            node = self.graph.nodes[number]
            if isinstance(node, Read) and passes[node.test]:
                after = waits and _still_open(
                    (wanted, self._close(self._read(inner, passes, behind), behind))
                    for wanted, inner in waits
                )
                if after is not None:
                    moved.append((node.then, after))
        return moved

    def _close(self, waiting: list[Thread], behind: Behind) -> Threads:
        """Follow every move that reads nothing."""
        seen: set[Thread] = set()
        resting = []
        while waiting:
            if (thread := waiting.pop()) in seen:
                continue
            seen.add(thread)
            number, waits = thread
            node = self.graph.nodes[number]
            if isinstance(node, Look):
                self.spend(4 + len(waits))
                fresh = [(node.start, _FREE)]
                inner = behind[node.start] if node.behind else self._close(fresh, behind)
                if (added := _still_open([(node.wanted, inner)])) is not None:
                    waiting.append((node.then, waits | added))
            elif isinstance(node, Fork) and number != MATCHED:
                waiting += [(branch, waits) for branch in node.branches]
            else:
                resting.append(thread)
        self.spend(len(seen))
        return frozenset(resting)

    def _matches(self, threads: Threads) -> bool:
        """Whether a thread has matched, if the word ends here."""
        return any(
            node in (MATCHED, SEEN)
            and all(self._matches(inner) == wanted for wanted, inner in waits)
            for node, waits in threads
        )


def _still_open(conditions: Iterable[Condition]) -> frozenset[Condition] | None:
    """The conditions that later characters will decide, or `None` if one has failed."""
    undecided = []
    for wanted, threads in conditions:
        if threads and (SEEN, _FREE) not in threads:
            undecided.append((wanted, threads))
        elif bool(threads) != wanted:
            return None
    return frozenset(undecided)
