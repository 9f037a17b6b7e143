"""Chomsky normal form, from which words are both recognised and drawn."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.errors import InputError

MAX_RULES = 100_000

Body = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class NormalForm:
    """Nonterminals are numbers, 0 is the start, and none derives the empty word."""

    pairs: Ints  # Rows (head, left, right), sorted.
    leaves: Bools  # By nonterminal and symbol: whether the one derives the other.
    shortest: Ints  # By nonterminal: the length of its shortest word.
    has_empty: bool

    def rows_by(self, column: int) -> tuple[Ints, Ints]:
        """The pairs sorted by a column, and where each nonterminal's rows begin."""
        rows = self.pairs[np.argsort(self.pairs[:, column], kind="stable")]
        return rows, np.searchsorted(rows[:, column], np.arange(len(self.leaves) + 1))


class Rules:
    """A grammar being built. A body has at most two nonterminals."""

    def __init__(self) -> None:
        self.bodies: list[list[Body]] = []
        self.symbols: dict[int, frozenset[int]] = {}
        self._made: dict[frozenset[int] | Body, int] = {}
        self._size = 0

    def new(self, *bodies: Sequence[int]) -> int:
        self.bodies.append([])
        head = len(self.bodies) - 1
        self._grow(1)
        for body in bodies:
            self.add(head, body)
        return head

    def add(self, head: int, body: Sequence[int]) -> None:
        self._grow(1)
        first = list(body[:1])
        for part in body[1:-1]:
            pair = (first[0], part)
            if pair not in self._made:
                self._made[pair] = self.new(pair)
            first = [self._made[pair]]
        self.bodies[head].append((*first, *body[1:][-1:]))

    def leaf(self, symbols: Iterable[int]) -> int:
        """A nonterminal for any one of the symbols."""
        key = frozenset(symbols)
        if key not in self._made:
            self._made[key] = self.new()
            self.symbols[self._made[key]] = key
        return self._made[key]

    def star(self, part: int) -> int:
        head = self.new(())
        self.add(head, (head, part))
        return head

    def neighbours(self) -> tuple[set[int], list[set[int]], list[set[int]]]:
        """The nonterminals of the empty word, and for each the symbols that begin and follow it."""
        empty = self._empty()
        first = [set(self.symbols.get(head, ())) for head in range(len(self.bodies))]
        follow: list[set[int]] = [set() for _ in first]
        flows: dict[int, list[set[int]]] = defaultdict(list)  # into these sets, by a set's id
        for head, bodies in enumerate(self.bodies):
            for body in filter(None, bodies):
                left, right = body[0], body[-1]
                flows[id(first[left])].append(first[head])
                flows[id(follow[head])].append(follow[right])
                if len(body) == 2:
                    flows[id(first[right])] += [follow[left], *[first[head]] * (left in empty)]
                    flows[id(follow[head])] += [follow[left]] * (right in empty)
        grown = list(filter(None, first))
        while grown:
            symbols = grown.pop()
            for target in flows[id(symbols)]:
                if not symbols <= target:
                    target |= symbols
                    grown.append(target)
        return empty, first, follow

    def _empty(self) -> set[int]:
        return {head for head, length in self._shortest(self.bodies).items() if length == 0}

    def normal_form(self, start: int, width: int) -> NormalForm:
        """Drop empty, single and useless rules. An unambiguous grammar stays unambiguous."""
        empty = self._empty()
        full = [[body for body in bodies if body] for bodies in self.bodies]
        for bodies in full:
            pairs = [body for body in bodies if len(body) == 2]
            bodies += [(left,) for left, right in pairs if right in empty]
            bodies += [(right,) for left, right in pairs if left in empty]
        shortest = self._shortest(full)
        order, numbers = [start], {start: 0}
        rows: set[tuple[int, int, int]] = set()
        leaves = []
        self._size = 0
        for head in order:
            leaves.append(np.zeros(width, bool))
            alike, seen = [head], {head}
            for other in alike:
                leaves[-1][list(self.symbols.get(other, ()))] = True
                self._grow(1 + len(full[other]))
                for body in full[other]:
                    if len(body) == 1 and body[0] not in seen:
                        seen.add(body[0])
                        alike.append(body[0])
                    elif len(body) == 2 and all(part in shortest for part in body):
                        for part in body:
                            if numbers.setdefault(part, len(order)) == len(order):
                                order.append(part)
                        rows.add((numbers[head], numbers[body[0]], numbers[body[1]]))
        endless = np.iinfo(np.int32).max
        return NormalForm(
            np.array(sorted(rows), np.int64).reshape(-1, 3),
            np.array(leaves),
            np.array([min(shortest.get(head, endless), endless) for head in order]),
            start in empty,
        )

    def _shortest(self, rules: list[list[Body]]) -> dict[int, int]:
        """The length of the shortest word of each nonterminal that has one (Knuth's algorithm)."""
        queue = [(1, head) for head in self.symbols]
        uses = defaultdict(list)
        for head, bodies in enumerate(rules):
            for body in bodies:
                if not body:
                    queue.append((0, head))
                for part in body:
                    uses[part].append((head, body))
        heapq.heapify(queue)
        lengths: dict[int, int] = {}
        while queue:
            length, known = heapq.heappop(queue)
            if known not in lengths:
                lengths[known] = length
                for head, body in uses[known]:
                    if all(part in lengths for part in body):
                        heapq.heappush(queue, (sum(lengths[part] for part in body), head))
        return lengths

    def _grow(self, rules: int) -> None:
        self._size += rules
        if self._size > MAX_RULES:
            raise too_large()


def too_large() -> InputError:
    return InputError(f"It needs over {MAX_RULES:,} rules once it is written out. Simplify it.")
