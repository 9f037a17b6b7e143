"""From expressions of single numbers back to operations on vectors."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.networks.traced.cutting import StepExpressions
from rnn2fsa.networks.traced.expressions import NEVER, Expressions, NotRecurrent
from rnn2fsa.networks.traced.graph import INPUTS, STATE, SYMBOL, WEIGHTS, Graph, Operand, Operation

_FEWEST_ROWS = 2  # of a matrix; a product with fewer is a `dot`


def as_graph(
    expressions: Expressions, step: StepExpressions, parameters: dict[str, tuple[int, ...]]
) -> Graph:
    grouping = _Grouping(expressions, step)
    operations = tuple(grouping.operation(members) for members in grouping.groups)
    return Graph(
        weights=expressions.weights[grouping.weights],
        parameters=parameters,
        operations=operations,
        initial=grouping.operand(step.initial),
        following=grouping.operand(step.following),
        scores=grouping.operand(step.scores),
        rounds_alike=expressions.rounds_alike,
    )


class _Grouping:
    """Expressions of one kind, depth and stage that serve the same results make one operation."""

    def __init__(self, expressions: Expressions, step: StepExpressions) -> None:
        self._expressions = expressions
        uses = [expressions.below(roots) for roots in (step.initial, step.following, step.scores)]
        numbers = sorted(set().union(*uses))
        self._places = np.zeros((max(numbers, default=0) + 1, 2), np.int64)  # value and column
        self.weights = _weights_used(expressions, numbers, step)
        products = [n for n in numbers if expressions[n].name == "dot"]
        self._shared = Counter(factors[1] for n in products if (factors := self._factors(n)))
        depths: dict[int, int] = {}
        stages: dict[int, int] = {}
        groups: dict[tuple[int, Hashable], list[int]] = defaultdict(list)
        for number in numbers:
            name, arguments, position, origin = expressions[number]
            inner = expressions.inner(number)
            depths[number] = max((depths[n] for n in inner), default=0) + (name != "vector")
            stages[number] = max((stages[n] for n in inner), default=WEIGHTS)
            if name in ("symbol", "state"):
                stages[number] = SYMBOL if name == "symbol" else STATE
                self._places[number] = stages[number], position
            elif name == "lookup" and stages[number] == STATE:
                raise NotRecurrent(f"its `{origin}` takes a row that depends on earlier symbols")
            elif name == "lookup" and stages[arguments[0]] != WEIGHTS:
                raise NotRecurrent(f"its `{origin}` reads a table that depends on the symbol")
            elif name != "vector":
                kind = self._kind(number), stages[number], *(number in use for use in uses)
                groups[depths[number], kind].append(number)
        self.groups = [groups[key] for key in sorted(groups, key=lambda key: key[0])]
        for value, members in enumerate(self.groups, INPUTS):
            self._places[members, 0], self._places[members, 1] = value, range(len(members))

    def operation(self, members: list[int]) -> Operation:
        name = self._kind(members[0])[0]
        rows = [self._expressions[number].arguments for number in members]
        if name == "linear":
            pairs = [factors for number in members if (factors := self._factors(number))]
            matrix = [self._entries(weights) for weights, _ in pairs]
            operands = matrix, self._entries(pairs[0][1]), [row[2] for row in rows]
            return Operation(name, tuple(map(self.operand, operands)))
        columns = ([self._entries(n) for n in column] for column in zip(*rows, strict=True))
        return Operation(name, tuple(map(self.operand, columns)))

    def operand(self, entries: Sequence[int] | Sequence[Sequence[int] | int] | int) -> Operand:
        numbers = np.array(entries, np.int64)
        values, columns = np.full_like(numbers, WEIGHTS), ~numbers
        is_literal = columns >= len(self._expressions.parameters)
        columns[is_literal] = np.searchsorted(self.weights, columns[is_literal])
        made = numbers >= 0
        values[made], columns[made] = self._places[numbers[made]].T
        return Operand(values, columns)

    def _entries(self, number: int) -> Sequence[int] | int:
        expression = self._expressions[number]
        return expression.arguments if expression.name == "vector" else number

    def _factors(self, number: int) -> tuple[int, int] | None:
        """The constant vector of a product and the other one, if its bias is constant too."""
        left, right, bias = self._expressions[number].arguments
        constant = [self._expressions[n].position == NEVER for n in (left, right, bias)]
        if not constant[2] or constant[0] == constant[1]:
            return None
        return (left, right) if constant[0] else (right, left)

    def _kind(self, number: int) -> tuple[str, int]:
        name, arguments, *_ = self._expressions[number]
        factors = self._factors(number) if name == "dot" else None
        if factors and self._shared[factors[1]] >= _FEWEST_ROWS:
            return "linear", factors[1]
        is_on_vectors = name in ("dot", "lookup")
        return name, len(self._expressions[arguments[0]].arguments) if is_on_vectors else 0


def _weights_used(expressions: Expressions, numbers: list[int], step: StepExpressions) -> Ints:
    """Every parameter, but not the numbers that merely lay in memory, as after `torch.empty`."""
    is_used = np.arange(len(expressions.weights)) < len(expressions.parameters)
    roots = step.initial + step.following + step.scores
    for arguments in (roots, *(expressions[number].arguments for number in numbers)):
        is_used[[~argument for argument in arguments if argument < 0]] = True
    return np.flatnonzero(is_used)
