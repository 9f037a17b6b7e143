"""Visibly pushdown automata (Alur and Madhusudan 2004): a symbol pushes, pops or does neither."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.exportable import Exportable
from rnn2fsa.automata.machines import DFA, Output
from rnn2fsa.automata.spelling import quoted
from rnn2fsa.errors import InputError

OPENS, NEITHER, CLOSES = 1, 0, -1  # a symbol's role is what it adds to the depth
REJECTED = -1

MAX_STACK_STATES = 1000
MAX_TABLE_CELLS = 20_000_000


class Move(NamedTuple):
    source: int
    symbol: str
    target: int
    push: str | None = None
    pop: str | None = None  # which must be on top of the stack


class StackTables(NamedTuple):
    """The top of the stack is 0 where it is empty, and for every symbol that does not pop."""

    roles: Ints  # by symbol
    targets: Ints  # by state, symbol and top of the stack
    pushes: Ints  # by state and symbol


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Pushdown(Exportable):
    """A word is accepted if it ends in an accepting state with an empty stack.

    `outputs[state]` says whether a state accepts. Where no move fits, the word is rejected.
    """

    kind: ClassVar[str] = "pushdown"

    alphabet: Alphabet
    moves: tuple[Move, ...]
    outputs: tuple[bool, ...]
    initial: int
    tables: StackTables

    def __init__(
        self,
        alphabet: Iterable[str],
        moves: Iterable[Sequence[Any]],
        outputs: Iterable[bool],
        initial: int = 0,
    ) -> None:
        alphabet, outputs = Alphabet(alphabet), tuple(outputs)
        if not 0 < len(outputs) <= MAX_STACK_STATES:
            raise InputError(f"There are {len(outputs):,} states. Use 1 to {MAX_STACK_STATES:,}.")
        states = DFA("a", [[0]] * len(outputs), outputs, initial)
        checked = {_checked(move, alphabet, len(outputs)) for move in moves}
        order = sorted(checked, key=lambda m: (m.source, alphabet.positions[m.symbol], m.pop or ""))
        vars(self).update(alphabet=alphabet, moves=tuple(order), outputs=states.outputs)
        vars(self).update(initial=states.initial)
        vars(self).update(tables=_tabulated(self))

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.outputs)

    @property
    def opening(self) -> Word:
        return self.alphabet.decode(np.flatnonzero(self.tables.roles == OPENS))

    @property
    def closing(self) -> Word:
        return self.alphabet.decode(np.flatnonzero(self.tables.roles == CLOSES))

    def accepts(self, word: str | Iterable[str]) -> bool:
        return bool(self.answer([self.alphabet.word(word)])[0])

    run = accepts

    def answer(self, words: Sequence[Word]) -> list[Output]:
        """Run many words, which makes it a teacher."""
        return list(self.contains(WordBatch.encode(self.alphabet, words)).tolist())

    def to_dfa(self, depth: int, *, max_states: int | None = None) -> DFA:
        """The minimal DFA of the accepted words that nest no deeper than `depth`."""
        if depth < 0:
            raise InputError(f"The depth is {depth}. Give 0 or more.")
        moves = {(move.source, move.symbol, move.pop): move for move in self.moves}

        def step(place: tuple[Any, ...], symbol: str) -> tuple[Any, ...]:
            """A place is the stack and then the state, or nothing once the word is rejected."""
            if not place:
                return ()
            *stack, state = place
            move = moves.get((state, symbol, None))
            if not move and stack:
                move = moves.get((state, symbol, stack.pop()))
            if not move or (move.push and len(stack) == depth):
                return ()
            return (*stack, *filter(None, [move.push]), move.target)

        def output(place: tuple[Any, ...]) -> bool:
            return len(place) == 1 and self.outputs[place[0]]

        start = (self.initial,)
        return DFA.explore(self.alphabet, start, step, output, max_states=max_states).minimised()

    def paths(self, words: WordBatch) -> Ints:
        """Word `i`'s state after `n` symbols is at `offsets[i] + i + n`, or else `REJECTED`."""
        from rnn2fsa.automata.stack_loops import paths

        return paths(*self.tables, self.initial, words.symbols, words.offsets)

    def contains(self, words: WordBatch) -> Bools:
        ends = self.paths(words)[words.offsets[1:] + np.arange(len(words))]
        levels = np.append(0, np.cumsum(self.tables.roles[words.symbols]))[words.offsets]
        return np.asarray(np.array([*self.outputs, False])[ends] & (np.diff(levels) == 0))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Pushdown) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<Pushdown: {self.size} states over {self.alphabet.listing()}>"

    @cached_property
    def _identity(self) -> Hashable:
        return self.alphabet, self.moves, self.outputs, self.initial


def _checked(given: Sequence[Any], alphabet: Alphabet, size: int) -> Move:
    if not isinstance(given, list | tuple) or not 3 <= len(given) <= 5:
        raise InputError(f"{quoted(given)} is no move. Give (source, symbol, target, push, pop).")
    move = Move(*given)
    for state in (move.source, move.target):
        if not isinstance(state, int | np.integer) or not 0 <= state < size:
            raise InputError(f"A move names the state {quoted(state)}. Use 0 to {size - 1}.")
    names = [name for name in (move.push, move.pop) if name is not None]
    if len(names) > 1 or not all(isinstance(name, str) and name for name in (move.symbol, *names)):
        raise InputError(
            f"The move from state {move.source} on {quoted(move.symbol)} does not fit. Let it "
            "read a symbol, and push one string, pop one string or do neither."
        )
    alphabet.encode([move.symbol])
    return move._replace(source=int(move.source), target=int(move.target))


def _tabulated(automaton: Pushdown) -> StackTables:
    names = dict.fromkeys([None, *(move.push or move.pop for move in automaton.moves)])
    numbers = {name: number for number, name in enumerate(names)}
    shape = (automaton.size, len(automaton.alphabet), len(numbers))
    if np.prod(shape) > MAX_TABLE_CELLS:
        raise InputError(
            f"The states, symbols and stack symbols make over {MAX_TABLE_CELLS:,} cases. Use fewer."
        )
    roles: dict[int, int] = {}
    targets, pushes = np.full(shape, REJECTED, np.int32), np.zeros(shape[:2], np.int32)
    for source, symbol, target, push, pop in automaton.moves:
        column, role = automaton.alphabet.positions[symbol], bool(push) - bool(pop)
        if roles.setdefault(column, role) != role:
            raise InputError(
                f"The symbol {symbol!r} treats the stack in two ways. Let it always push, "
                "always pop or never do either."
            )
        if targets[source, column, numbers[pop]] != REJECTED:
            raise InputError(f"State {source} has two moves on {symbol!r} that both fit. Keep one.")
        targets[source, column, numbers[pop]], pushes[source, column] = target, numbers[push]
    by_symbol = np.array([roles.get(column, NEITHER) for column in range(shape[1])], np.int32)
    return StackTables(by_symbol, targets, pushes)
