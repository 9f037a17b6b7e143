"""Shortest words that separate probabilistic automata, and visibly pushdown automata."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.machines import DFA, MAX_EXPLORED_TRANSITIONS
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.automata.pushdown import CLOSES, NEITHER, OPENS, REJECTED, Pushdown
from rnn2fsa.errors import InputError

TOLERANCE = 1e-9  # above the rounding of the weights in our AT&T files
MAX_STACK_STEPS = 20_000_000  # symbols of the words that are tried

Pair = tuple[int, int]


class Divergence(NamedTuple):
    """The two probabilities that a word is `word`, or else that it begins so."""

    word: Word
    is_whole: bool
    probabilities: tuple[float, float]


def first_divergence(left: ProbabilisticDFA, right: ProbabilisticDFA) -> Divergence | None:
    """`None` proves that they predict alike after every prefix. A missing symbol has chance 0."""
    alphabet = tuple(dict.fromkeys(left.alphabet + right.alphabet))
    sides = []
    for automaton in (left, right):
        columns = [automaton.alphabet.positions.get(symbol, -1) for symbol in alphabet]
        known = np.pad(automaton.probabilities, ((0, 0), (0, 1)))[:, columns]
        sides.append((np.column_stack([automaton.ends, known]), automaton.transitions[:, columns]))
    (own, own_targets), (other, other_targets) = sides
    pairs: list[Pair] = [(left.initial, right.initial)]
    ways: dict[Pair, tuple[Pair, int] | None] = {pairs[0]: None}
    for pair in pairs:
        rows = own[pair[0]], other[pair[1]]
        if len(apart := np.flatnonzero(np.abs(rows[0] - rows[1]) > TOLERANCE)):
            word, mass, column = [], 1.0, int(apart[0])
            while (way := ways[pair]) is not None:
                pair, symbol = way
                word.append(alphabet[symbol])
                mass *= own[pair[0], symbol + 1]
            chances = float(mass * rows[0][column]), float(mass * rows[1][column])
            last = alphabet[column - 1 : column] if column else ()
            return Divergence((*word[::-1], *last), column == 0, chances)
        for symbol in np.flatnonzero(np.minimum(*rows)[1:] > 0).tolist():
            target = int(own_targets[pair[0], symbol]), int(other_targets[pair[1], symbol])
            if target not in ways:
                ways[target] = pair, symbol
                pairs.append(target)
        if len(pairs) * len(alphabet) > MAX_EXPLORED_TRANSITIONS:
            raise _too_large()
    return None


def separating_nested_word(
    left: Pushdown | DFA, right: Pushdown | DFA, *, ignore_empty: bool = False
) -> Word | None:
    """A shortest word that just one accepts, or `None`. They have one alphabet, in one order.

    Where both push and pop on the same symbols, their stacks rise and fall together, and the pairs
    of states that balanced words connect can be listed (Alur and Madhusudan 2004).
    """
    return _NestedSearch(left, right).separating_word(ignore_empty)


class _Level(NamedTuple):
    """Where a word stands: inside brackets that will close, or outside all such."""

    entry: Pair | None  # the states just after the opening symbol
    left_open: bool = False  # whether some bracket will never close


class _NestedSearch:
    def __init__(self, left: Pushdown | DFA, right: Pushdown | DFA) -> None:
        self.sides, self.roles = (left, right), _shared_roles(left, right)
        self.queue: list[tuple[int, tuple[int, ...], int, _Level, Pair]] = []
        self.steps = 0
        self.inside: dict[Pair, list[tuple[Pair, tuple[int, ...]]]] = defaultdict(list)
        self.callers: dict[Pair, list[tuple[_Level, Pair, tuple[int, ...]]]] = defaultdict(list)

    def separating_word(self, ignore_empty: bool) -> Word | None:
        (left, right), seen = self.sides, set()
        self._add(_Level(None), (left.initial, right.initial), ())
        while self.queue:
            _, word, _, level, pair = heapq.heappop(self.queue)
            is_skipped = ignore_empty and not word and level.entry is None
            if (level, pair, is_skipped) in seen:
                continue
            seen.add((level, pair, is_skipped))
            if level.entry is None and not is_skipped and len({*self._verdicts(level, pair)}) > 1:
                return left.alphabet.decode(word)
            if level.entry is not None:
                self.inside[level.entry].append((pair, word))
                for caller in self.callers[level.entry]:
                    self._close(*caller, pair, word)
            self._extend(level, pair, word)
        return None

    def _verdicts(self, level: _Level, pair: Pair) -> Iterator[bool]:
        for side, state in zip(self.sides, pair, strict=True):
            has_stack_left = level.left_open and isinstance(side, Pushdown)
            yield state != REJECTED and side.outputs[state] and not has_stack_left

    def _extend(self, level: _Level, pair: Pair, word: tuple[int, ...]) -> None:
        for symbol, role in enumerate(self.roles):
            target, longer = self._step(pair, symbol), (*word, symbol)
            if role == NEITHER or (role == CLOSES and level == _Level(None)):
                self._add(level, target, longer)
            elif role == OPENS:
                if level.entry is None:
                    self._add(_Level(None, left_open=True), target, longer)
                self._add(_Level(target), target, ())
                self.callers[target].append((level, pair, longer))
                for end, inner in self.inside[target]:
                    self._close(level, pair, longer, end, inner)

    def _close(
        self,
        level: _Level,
        caller: Pair,
        before: tuple[int, ...],
        end: Pair,
        inner: tuple[int, ...],
    ) -> None:
        """`before` ends in the opening symbol, which was read in the states `caller`."""
        tops = [
            int(side.tables.pushes[state, before[-1]]) if isinstance(side, Pushdown) else 0
            for side, state in zip(self.sides, caller, strict=True)
        ]
        for symbol, role in enumerate(self.roles):
            if role == CLOSES:
                self._add(level, self._step(end, symbol, *tops), (*before, *inner, symbol))

    def _step(self, pair: Pair, symbol: int, left_top: int = 0, right_top: int = 0) -> Pair:
        def step(side: Pushdown | DFA, state: int, top: int) -> int:
            if isinstance(side, DFA):
                return int(side.transitions[state, symbol])
            return state if state == REJECTED else int(side.tables.targets[state, symbol, top])

        return step(self.sides[0], pair[0], left_top), step(self.sides[1], pair[1], right_top)

    def _add(self, level: _Level, pair: Pair, word: tuple[int, ...]) -> None:
        self.steps += len(word) + 10
        if self.steps > MAX_STACK_STEPS:
            raise _too_large()
        if pair != (REJECTED, REJECTED):
            heapq.heappush(self.queue, (len(word), word, self.steps, level, pair))


def _shared_roles(left: Pushdown | DFA, right: Pushdown | DFA) -> list[int]:
    roles: dict[str, int] = {}
    for side in (left, right):
        for move in side.moves if isinstance(side, Pushdown) else ():
            role = bool(move.push) - bool(move.pop)
            if roles.setdefault(move.symbol, role) != role:
                raise InputError(
                    f"The two use the stack differently on {move.symbol!r}, so we cannot decide "
                    "whether they agree. To test them on many words, use rnn2fsa.assert_agrees."
                )
    return [roles.get(symbol, NEITHER) for symbol in left.alphabet]


def _too_large() -> InputError:
    return InputError("Together the two have too many states to compare. Give smaller ones.")
