"""Deterministic, complete, immutable automata. A DFA is a Moore machine with two outputs."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.exportable import Exportable
from rnn2fsa.errors import InputError

Output = bool | int | float | str | None
State = TypeVar("State", bound=Hashable)

MAX_EXPLORED_TRANSITIONS = 20_000_000


@dataclass(frozen=True, eq=False, init=False, repr=False)
class Automaton(Exportable, ABC):
    """`transitions[state][i]` is the state that follows `alphabet[i]`.

    `==` compares tables. Minimised automata over one alphabet are equal just where they behave
    alike; for others, ask for a `separating_word`.
    """

    kind: ClassVar[str]

    alphabet: Alphabet
    transitions: Ints
    outputs: tuple[Any, ...]
    initial: int

    def __init__(
        self,
        alphabet: Iterable[str],
        transitions: Sequence[Sequence[int]] | Ints,
        outputs: Iterable[Any],
        initial: int = 0,
    ) -> None:
        alphabet = Alphabet(alphabet)
        table = _checked_table(transitions, len(alphabet))
        if not isinstance(initial, int | np.integer) or not 0 <= initial < len(table):
            raise InputError(f"The initial state is {initial!r}. Use 0 to {len(table) - 1}.")
        vars(self).update(alphabet=alphabet, transitions=table, initial=int(initial))
        vars(self)["outputs"] = tuple(map(self._checked_output, outputs))
        if len(self.outputs) != len(table):
            raise InputError(
                f"There are {len(table)} states but {len(self.outputs)} outputs. Give one a state."
            )

    @classmethod
    def explore(
        cls,
        alphabet: Iterable[str],
        initial: State,
        step: Callable[[State, str], State],
        output: Callable[[State], Any],
        *,
        max_states: int | None = None,
    ) -> Self:
        """Build what is reachable from `initial`. A Mealy state's output is one for each symbol."""
        alphabet = Alphabet(alphabet)
        limit = max_states or MAX_EXPLORED_TRANSITIONS // max(len(alphabet), 20)
        states, numbers, rows = [initial], {initial: 0}, []
        for state in states:
            row = []
            for symbol in alphabet:
                target = step(state, symbol)
                if target not in numbers:
                    numbers[target] = len(states)
                    states.append(target)
                row.append(numbers[target])
            rows.append(row)
            if len(states) > limit:
                raise InputError(f"The automaton needs over {limit:,} states. Use a simpler one.")
        return cls(alphabet, rows, map(output, states))

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.transitions)

    def step(self, state: int, symbol: str) -> int:
        return int(self.transitions[state, self.alphabet.encode([symbol])[0]])

    def run(self, word: str | Iterable[str]) -> Output:
        """The output after a word. A Mealy machine gives its last, or `None` on the empty word."""
        return self.answer([self.alphabet.word(word)])[0]

    def answer(self, words: Sequence[Word]) -> list[Output]:
        """Run many words, which makes an automaton a teacher."""
        codes, values = self.classify_from(WordBatch.encode(self.alphabet, words), self.initial)
        return [values[code] for code in codes.tolist()]

    def minimised(self) -> Self:
        """The smallest automaton that behaves alike, with its states numbered breadth first."""
        labels = self.labels[0]
        kept, table = tables.minimise(self.transitions, labels, self.initial)
        return type(self)(self.alphabet, table, [self.outputs[state] for state in kept])

    def reordered(self, alphabet: Iterable[str]) -> Self:
        """The same automaton over the same symbols in another order."""
        alphabet = Alphabet(alphabet)
        if alphabet == self.alphabet:
            return self
        spelled = list(map(self.alphabet.own_spelling, alphabet))
        if sorted(spelled) != sorted(self.alphabet):
            stray = sorted(set(spelled) ^ set(self.alphabet) or set(alphabet) - set(self.alphabet))
            raise InputError(
                f"Only one of the two alphabets has {Alphabet(stray).listing()}. "
                "Give both the same symbols."
            )
        columns = self.alphabet.encode(alphabet)
        table = self.transitions[:, columns]
        return type(self)(alphabet, table, self._reordered_outputs(columns), self.initial)

    def separating_word(self, other: "Automaton") -> Word | None:
        """A shortest word on which the two differ, or `None`, which proves them equivalent."""
        return next(iter(self.separating_words(other, 1)), None)

    def separating_words(self, other: "Automaton", limit: int) -> list[Word]:
        """Up to `limit` words on which the two differ, beginning with a shortest."""
        other = self._comparable(other)
        both = np.concatenate([self.transitions, other.transitions + self.size])
        labels = self._numbered(self.outputs + other.outputs)[0]
        found = tables.separating_words(
            both, labels, self.initial, other.initial + self.size, limit
        )
        return [self.alphabet.decode(word) for word in found]

    def _comparable(self, other: "Automaton") -> "Automaton":
        if isinstance(self, Mealy) != isinstance(other, Mealy):
            raise InputError(
                "A Mealy machine has outputs on transitions, and the other automaton on states. "
                "Give two of the same kind."
            )
        return other.reordered(self.alphabet)

    def _paired(
        self, other: "Automaton"
    ) -> tuple[tuple[int, int], Callable[[tuple[int, int], str], tuple[int, int]]]:
        """The start and the step of a product."""
        left, right = self.transitions.tolist(), other.transitions.tolist()
        positions = self.alphabet.positions

        def step(pair: tuple[int, int], symbol: str) -> tuple[int, int]:
            return left[pair[0]][positions[symbol]], right[pair[1]][positions[symbol]]

        return (self.initial, other.initial), step

    def to_networkx(self) -> Any:
        """A `MultiDiGraph` with an edge for each transition, keyed by its symbol.

        The graph has `kind`, `alphabet` and `initial`. Edges have `symbol`, nodes have `initial`,
        and `output` is on the nodes, or on the edges of a Mealy machine.
        """
        import networkx

        graph = networkx.MultiDiGraph(
            kind=self.kind, alphabet=list(self.alphabet), initial=self.initial
        )
        on_edges = isinstance(self, Mealy)
        for state, output in enumerate(self.outputs):
            graph.add_node(state, initial=state == self.initial)
            if not on_edges:
                graph.nodes[state]["output"] = output
        for state, row in enumerate(self.transitions.tolist()):
            for column, (symbol, target) in enumerate(zip(self.alphabet, row, strict=True)):
                output = {"output": self.outputs[state][column]} if on_edges else {}
                graph.add_edge(state, target, key=symbol, symbol=symbol, **output)
        return graph

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Automaton) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.size} states over {self.alphabet.listing()}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (tuple(self.alphabet), self.transitions, self.outputs, self.initial)

    @cached_property
    def _identity(self) -> Hashable:
        return self.kind, self.alphabet, self.transitions.tobytes(), self.outputs, self.initial

    @cached_property
    def labels(self) -> tuple[Ints, list[Output]]:
        """The outputs as numbers, and what each stands for."""
        return self._numbered(self.outputs)

    @abstractmethod
    def _checked_output(self, output: Any) -> Any: ...

    @abstractmethod
    def _numbered(self, outputs: Sequence[Any]) -> tuple[Ints, list[Output]]: ...

    @abstractmethod
    def classify_from(self, words: WordBatch, starts: Ints | int) -> tuple[Ints, list[Output]]:
        """Each word's output as a number, and what the numbers stand for."""

    @abstractmethod
    def _reordered_outputs(self, columns: list[int]) -> Iterable[Any]: ...


class Moore(Automaton):
    """An automaton with `outputs[state]`."""

    kind = "moore"

    def product(self, other: "Moore", combine: Callable[[Any, Any], Output]) -> Self:
        """Run both at once, and combine their outputs."""
        right = self._comparable(other)
        return self.explore(
            self.alphabet,
            *self._paired(right),
            lambda pair: combine(self.outputs[pair[0]], right.outputs[pair[1]]),
        )

    def _checked_output(self, output: Any) -> Any:
        return plain_output(output)

    def _numbered(self, outputs: Sequence[Any]) -> tuple[Ints, list[Output]]:
        return number_outputs(outputs)

    def classify_from(self, words: WordBatch, starts: Ints | int) -> tuple[Ints, list[Output]]:
        codes, values = self.labels
        return codes[tables.walk(self.transitions, starts, words)], values

    def _reordered_outputs(self, columns: list[int]) -> Iterable[Any]:
        return self.outputs


class DFA(Moore):
    """A Moore machine whose outputs say whether a state accepts. `& | - ^ ~` work on languages."""

    kind = "dfa"

    def accepts(self, word: str | Iterable[str]) -> bool:
        return bool(self.run(word))

    def __and__(self, other: "DFA") -> "DFA":
        return self.product(other, operator.and_)

    def __or__(self, other: "DFA") -> "DFA":
        return self.product(other, operator.or_)

    def __xor__(self, other: "DFA") -> "DFA":
        return self.product(other, operator.xor)

    def __sub__(self, other: "DFA") -> "DFA":
        return self.product(other, operator.gt)

    def __invert__(self) -> "DFA":
        return DFA(self.alphabet, self.transitions, map(operator.not_, self.outputs), self.initial)

    def _checked_output(self, output: Any) -> bool:
        if not isinstance(output, bool) and plain_output(output) not in (False, True):
            raise InputError(f"A DFA's output is {output!r}. Use true and false, or kind 'moore'.")
        return bool(output)


class Mealy(Automaton):
    """An automaton with `outputs[state][i]` on the transition that follows `alphabet[i]`."""

    kind = "mealy"

    def transduce(self, word: str | Iterable[str]) -> tuple[Output, ...]:
        """One output for each symbol."""
        state, outputs = self.initial, []
        for symbol in self.alphabet.encode(self.alphabet.word(word)):
            outputs.append(self.outputs[state][symbol])
            state = int(self.transitions[state, symbol])
        return tuple(outputs)

    def product(self, other: "Mealy", combine: Callable[[Any, Any], Output]) -> Self:
        """Run both at once, and combine their outputs."""
        right = self._comparable(other)
        return self.explore(
            self.alphabet,
            *self._paired(right),
            lambda pair: list(map(combine, self.outputs[pair[0]], right.outputs[pair[1]])),
        )

    def _checked_output(self, output: Any) -> tuple[Output, ...]:
        if not isinstance(output, list | tuple | np.ndarray) or len(output) != len(self.alphabet):
            raise InputError(
                f"A Mealy state has the outputs {output!r}. "
                f"Give a list of {len(self.alphabet)}, one for each symbol."
            )
        return tuple(map(plain_output, output))

    def _numbered(self, outputs: Sequence[Any]) -> tuple[Ints, list[Output]]:
        codes, values = number_outputs(output for row in outputs for output in row)
        return codes.reshape(len(outputs), -1), values

    def classify_from(self, words: WordBatch, starts: Ints | int) -> tuple[Ints, list[Output]]:
        codes, values = self.labels
        heads = words.spans(words.offsets[:-1], np.maximum(words.lengths - 1, 0))
        states, filled = tables.walk(self.transitions, starts, heads), words.lengths > 0
        found = np.full(len(words), len(values))
        found[filled] = codes[states[filled], words.symbols[words.offsets[1:][filled] - 1]]
        return found, [*values, None]

    def _reordered_outputs(self, columns: list[int]) -> Iterable[Any]:
        return ([row[column] for column in columns] for row in self.outputs)


KINDS: dict[str, type[Automaton]] = {kind.kind: kind for kind in (DFA, Moore, Mealy)}


def number_outputs(outputs: Iterable[Output]) -> tuple[Ints, list[Output]]:
    """Number outputs in order of appearance. Returns the numbers, and what each stands for."""
    numbers: dict[Output, int] = {}
    codes = np.array([numbers.setdefault(output, len(numbers)) for output in outputs], np.int32)
    return codes, list(numbers)


def plain_output(output: Any) -> Output:
    """An output as a value that JSON can hold."""
    value = output.item() if isinstance(output, np.generic) else output
    if not isinstance(value, Output) or (isinstance(value, float) and not np.isfinite(value)):
        raise InputError(f"{output!r} cannot be an output. Use a string, number or boolean.")
    return value


def _checked_table(transitions: Sequence[Sequence[int]] | Ints, width: int) -> Ints:
    try:
        table = np.array(transitions)
    except ValueError:
        table = np.zeros(0)
    if table.ndim != 2 or table.shape[1] != width or table.dtype.kind not in "iu" or not table.size:
        raise InputError(
            f"The transitions are not a table. Give each state a row of {width} state numbers, "
            "one for each symbol."
        )
    if len(stray := table[(table < 0) | (table >= len(table))]):
        raise InputError(f"A transition leads to state {stray[0]}. Use 0 to {len(table) - 1}.")
    table = np.ascontiguousarray(table, np.int32)
    table.flags.writeable = False
    return table
