"""Find the step in a forward pass, by comparing its answers for the prefixes of a word.

What only the whole word's answer needs is the step. What the step takes from the work on shorter
prefixes is the state. Laying each answer's expression over the one before pairs each number
with the same number one symbol earlier. That tells what each part of the state becomes, and how it
began.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

from rnn2fsa.networks.traced.expressions import NEVER, Expressions, NotRecurrent


@dataclass(frozen=True)
class StepExpressions:
    """Expressions in the weights, the leaves "state" and the symbol at position 0."""

    initial: list[int]
    following: list[int]
    scores: list[int]


def possible_steps(
    expressions: Expressions, answer: Callable[[int], list[int]], length: int, takes_empty: bool
) -> Iterator[StepExpressions]:
    """Simplest first, and still untested. `answer(n)` gives the outputs after `n` symbols."""
    cut = _Cut(expressions, [answer(n) for n in range(length, 0, -1)], length)
    zero, one = expressions.literals(0).item(), expressions.literals(1).item()
    beginnings, firsts = cut.state_before(length - 1), cut.state_before(length - 2)
    empty = answer(0) if takes_empty else [zero] * len(cut.outputs)
    # The outputs are kept in the state if the rest of it does not determine them.
    for step, is_kept in cut.steps():
        if beginnings is not None:
            yield replace(step, initial=beginnings + empty * is_kept)
        if firsts is not None:  # the first symbol is treated apart, and a last column tells when
            started = expressions.leaf("state", len(step.following))
            pairs = zip(step.following, firsts + (answer(1) if is_kept else []), strict=True)
            following = [expressions.make("where", started, *pair) for pair in pairs]
            initial = [zero] * len(firsts) + empty * is_kept
            yield StepExpressions([*initial, zero], [*following, one], step.scores)


class _Cut:
    def __init__(self, expressions: Expressions, answers: list[list[int]], length: int) -> None:
        """The answers are for `length` symbols, for one less, and so on."""
        outputs, before = answers[0], list(chain(*answers[1:]))
        self._expressions, self.outputs, self._length = expressions, outputs, length
        self._earlier: dict[int, int] = {}
        self._later: dict[int, int] = {}
        self._overlay(list(zip(chain(*answers), before, strict=False)))
        self._old = {
            number
            for number in expressions.below(before, self._is_constant)
            if expressions[number].name != "vector" and not self._is_constant(number)
        }
        reached = expressions.below(outputs, lambda n: n in self._old or self._is_constant(n))
        for number in sorted(reached - self._old):
            if not self._is_constant(number):
                self._check_repeats(number)
        self._state = self._with_delays(sorted(reached & self._old))

    def steps(self) -> Iterator[tuple[StepExpressions, bool]]:
        """With no initial state yet, and whether the outputs are kept as its last columns."""
        expressions = self._expressions
        following = [self._later[number] for number in self._state]
        count = len(following)
        columns = [expressions.leaf("state", c) for c in range(count + len(self.outputs))]
        symbol = {expressions.leaf("symbol", self._length - 1): expressions.leaf("symbol", 0)}
        inputs = dict(zip(self._state, columns, strict=False)) | symbol
        step = expressions.substituted(following + self.outputs, inputs)
        read = dict(zip(following, columns, strict=False))
        reached = expressions.below(self.outputs, lambda n: n in read or n in inputs)
        if count and not (reached - read.keys()) & inputs.keys():
            yield (
                StepExpressions([], step[:count], expressions.substituted(self.outputs, read)),
                False,
            )
        yield StepExpressions([], step, columns[count:]), True

    def state_before(self, symbols: int) -> list[int] | None:
        """The state so many symbols earlier, if all of it can be followed back."""
        state = self._state
        for _ in range(symbols):
            if not all(self._is_constant(n) or n in self._earlier for n in state):
                return None
            state = [self._earlier.get(number, number) for number in state]
        is_early = all(self._expressions[n].position < self._length - 1 - symbols for n in state)
        return state if is_early else None

    def _overlay(self, pairs: list[tuple[int, int]]) -> None:
        for late, early in pairs:  # the list grows, so that this is breadth first
            if self._is_constant(late) or late in self._earlier:
                continue
            self._earlier[late] = early
            if self._are_alike(late, early):
                self._later.setdefault(early, late)
                arguments = self._expressions[late].arguments, self._expressions[early].arguments
                pairs += zip(*arguments, strict=True)

    def _are_alike(self, late: int, early: int) -> bool:
        first, second = self._expressions[late], self._expressions[early]
        if first.name != second.name or len(first.arguments) != len(second.arguments):
            return False
        return first.position == second.position + 1

    def _check_repeats(self, number: int) -> None:
        """A part of the step must have been the same one symbol earlier."""
        expressions, early = self._expressions, self._earlier.get(number)
        if early is None:
            return  # it lies under a part that differs, which is the one to name
        origin = expressions[number].origin
        if not self._are_alike(number, early):
            raise NotRecurrent(f"its `{origin}` reads more of a longer word, or reads it backwards")
        for late, old in zip(
            expressions[number].arguments, expressions[early].arguments, strict=True
        ):
            if self._is_constant(late) and late != old:
                raise NotRecurrent(f"its `{origin}` takes other numbers at each position")
        if expressions[number].name == "symbol" and expressions[number].position < self._length - 1:
            raise NotRecurrent("it reads a symbol only once later ones have come")

    def _with_delays(self, state: list[int]) -> list[int]:
        """A number that is needed some steps later waits in the state, as in a convolution."""
        taken = set(state)
        for number in state:
            if number not in self._later:
                origin = self._expressions[number].origin
                raise NotRecurrent(f"it goes back to what `{origin}` gave for the first symbols")
            if (later := self._later[number]) in self._old and later not in taken:
                taken.add(later)
                state.append(later)
        return state

    def _is_constant(self, number: int) -> bool:
        return self._expressions[number].position == NEVER
