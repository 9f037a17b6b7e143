"""The rung that has a stack."""

from dataclasses import dataclass, fields

from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.extraction.finite.result import Rung


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class StackRung(Rung):
    """Its automaton is a `Pushdown`, and its table holds only the words without brackets."""

    stack: Pushdown

    @staticmethod
    def of(rung: Rung, stack: Pushdown) -> "StackRung":
        return StackRung(stack=stack, **{f.name: getattr(rung, f.name) for f in fields(Rung)})

    @property
    def automaton(self) -> Pushdown:  # type: ignore[override]
        return self.stack

    @property
    def states(self) -> int:
        return self.stack.size
