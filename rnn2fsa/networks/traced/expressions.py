"""Every number that a forward pass computes, as an expression in the weights and the symbols.

An expression is known by an integer, and equal expressions get the same one. So a tensor is an
array of integers, which views and copies rearrange just as they do the numbers, and two passes over
words with a common prefix share all that they compute from it.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Floats, Ints

MAX_EXPRESSIONS = 2_000_000
NEVER = -1  # the position of what depends on no symbol

Term = Ints | float


class NotRecurrent(Exception):
    """Why no step can be cut from a forward pass. It completes "It is a black box, since ..."."""


class Expression(NamedTuple):
    name: str  # an operation of the graph, "vector", "symbol" or "state"
    arguments: Sequence[int]
    position: int  # of the last symbol that it depends on
    origin: str  # the torch operation that made it


class Expressions:
    """Weight `i` is the expression `~i`. The others count from 0, after their arguments."""

    def __init__(self, parameters: Floats) -> None:
        self.parameters = parameters
        self.origin = ""  # of the expressions that are made next
        self.reach = 0  # how many positions the convolutions of a pass span together
        self.rounds_alike = True  # as the forward pass does, operation by operation
        self._all: list[Expression] = []
        self._known: dict[Hashable, int] = {}
        self._literals: dict[int, int] = {}  # by their bits
        self._of_weights: set[int] = set()  # vectors that hold nothing else

    def __getitem__(self, number: int) -> Expression:
        return self._all[number] if number >= 0 else _WEIGHT

    @property
    def weights(self) -> Floats:
        literals = np.array(list(self._literals), np.int32).view(np.float32)
        return np.concatenate([self.parameters, literals])

    def literals(self, numbers: Floats | float) -> Ints:
        distinct, places = np.unique(
            np.asarray(numbers, np.float32).view(np.int32), return_inverse=True
        )
        known, first = self._literals, len(self.parameters)
        found = [known.setdefault(bits, ~(first + len(known))) for bits in distinct.tolist()]
        return np.asarray(np.array(found, np.int64)[places]).reshape(np.shape(numbers))

    def leaf(self, name: str, place: int) -> int:
        """The symbol at a position, or a column of the state."""
        if (name, place, None) not in self._known:
            self._known[name, place, None] = len(self._all)
            self._all.append(Expression(name, (), place, "its input"))
        return self._known[name, place, None]

    def apply(self, name: str, *terms: Term) -> Ints:
        """Entry by entry, with broadcasting."""
        arrays = np.broadcast_arrays(*map(self.of, terms))
        made = [
            self.make(name, *row) for row in zip(*(a.ravel().tolist() for a in arrays), strict=True)
        ]
        return np.array(made, np.int64).reshape(arrays[0].shape)

    def of(self, term: Term) -> Ints:
        return self.literals(term) if isinstance(term, int | float) else np.asarray(term)

    def make(self, name: str, *arguments: int) -> int:
        key = (name, *arguments)
        if (number := self._known.get(key)) is None:
            number = self._add(key, name, arguments, arguments)
        return number

    def vectors(self, entries: Ints) -> Ints:
        """One expression for each row along the last axis."""
        made = []
        for row in entries.reshape(-1, entries.shape[-1]):
            key = row.tobytes()
            if (number := self._known.get(key)) is None:
                inner = row[row >= 0].tolist()
                number = self._add(key, "vector", memoryview(key).cast("q"), inner)
                if not inner:
                    self._of_weights.add(number)
            made.append(number)
        return np.array(made, np.int64).reshape(entries.shape[:-1])

    def dot(self, left: Ints, right: Ints, bias: Term = 0.0) -> Ints:
        """The sum of products along the last axis."""
        return self.apply("dot", self.vectors(left), self.vectors(right), bias)

    def inner(self, number: int) -> list[int]:
        """The arguments that are no weights."""
        if number in self._of_weights:
            return []
        return [argument for argument in self[number].arguments if argument >= 0]

    def below(self, roots: Iterable[int], stop: Callable[[int], bool] | None = None) -> set[int]:
        """The roots and all that they are made from. What `stop` picks is not taken apart."""
        waiting = [root for root in roots if root >= 0]
        found = set(waiting)
        while waiting:
            number = waiting.pop()
            if stop is None or not stop(number):
                fresh = set(self.inner(number)) - found
                found |= fresh
                waiting += fresh
        return found

    def substituted(self, roots: Sequence[int], changes: dict[int, int]) -> list[int]:
        done = dict(changes)
        for number in sorted(self.below(roots, changes.__contains__) - changes.keys()):
            name, arguments, position, self.origin = self[number]
            if position != NEVER and arguments:
                new = [done.get(argument, argument) for argument in arguments]
                is_vector = name == "vector"
                done[number] = (
                    int(self.vectors(np.array(new))) if is_vector else self.make(name, *new)
                )
        return [done.get(root, root) for root in roots]

    def _add(self, key: Hashable, name: str, arguments: Sequence[int], inner: Sequence[int]) -> int:
        if len(self._all) >= MAX_EXPRESSIONS:
            raise NotRecurrent(f"a few steps of it compute over {MAX_EXPRESSIONS:,} numbers")
        position = max([self._all[a].position for a in inner if a >= 0], default=NEVER)
        number = self._known[key] = len(self._all)
        self._all.append(Expression(name, arguments, position, self.origin))
        return number


_WEIGHT = Expression("weight", (), NEVER, "")
