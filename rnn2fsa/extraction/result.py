"""What the results of every kind of extraction have in common."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, Protocol, Self, TypeVar

from rnn2fsa.display import Displayed
from rnn2fsa.errors import InputError, ModelFailure

Stop = Literal[
    "proved",
    "none found",
    "time limit",
    "query limit",
    "state limit",
    "interrupted",
    "solved",
    "converged",
]
_OF_THE_BEST = ("proved", "none found")


class AnyRung(Protocol):
    @property
    def automaton(self) -> Any: ...

    @property
    def states(self) -> int: ...

    @property
    def choosing_error(self) -> float: ...


R = TypeVar("R", bound=AnyRung)


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Displayed, Generic[R]):
    kind: str  # of the rule's automaton
    ladder: tuple[R, ...] = field(repr=False)  # in growing size
    rule: R
    stopped: Stop  # "proved" and "none found" speak of `best`
    faults: tuple[Any, ...]  # of the rule, shortest first; each has a `word`
    evidence: Any = field(repr=False)  # what the figures rest on
    queries: int = 0
    seconds: float = 0
    max_states: int | None = None  # which `best` and `pick` keep to unless told otherwise
    notes: tuple[str, ...] = field(default=(), repr=False)
    warnings: tuple[str, ...] = field(default=(), repr=False)
    assumptions: tuple[str, ...] = field(default=(), repr=False)  # made in reading the model

    def _repr_svg_(self) -> str | None:
        picture: str | None = self.pick("rule").automaton._repr_svg_()
        return picture

    @property
    def measured_on(self) -> int:
        """How many held-out words or prefixes the figures rest on."""
        raise NotImplementedError

    @property
    def best(self) -> R:
        return self.pick("best")

    @property
    def is_placeholder(self) -> bool:
        """Whether the work ended so early that the rule says nothing yet."""
        is_settled = self.stopped in _OF_THE_BEST
        is_bare = self.stopped == "interrupted" and self.rule.states == 1
        return not is_settled and (is_bare or not self.measured_on)

    @property
    def is_premature(self) -> bool:
        """Whether an earlier output may well be better than this, and so must stay."""
        return self.is_placeholder

    def limited_to(self, max_states: int | None) -> Self:
        """What was proved or tested of a larger rung does not pass to the best one that is left."""
        limited, whole = replace(self, max_states=max_states), replace(self, max_states=None)
        is_cut = self.stopped in _OF_THE_BEST and whole.best.states > (max_states or math.inf)
        return replace(limited, stopped="state limit") if is_cut else limited

    def pick(self, name: str = "rule", max_states: int | None = None) -> R:
        """The rung of that name, or the best one within `max_states` if it is larger."""
        if name not in ("rule", "best"):
            raise InputError(f"There is no rung named {name!r}. Use 'rule' or 'best'.")
        max_states = self.max_states if max_states is None else max_states
        allowed = [rung for rung in self.ladder if max_states is None or rung.states <= max_states]
        if not allowed:
            raise InputError(f"No rung has at most {max_states} states. Allow more.")
        if name == "rule" and self.rule in allowed:
            return self.rule
        return min(allowed, key=lambda rung: (rung.choosing_error, rung is not self.rule))


class ExtractionCutShort(ModelFailure):
    """The model failed during an extraction. `result` is the work so far."""

    def __init__(self, message: str, result: Result[Any] | None = None) -> None:
        super().__init__(message)
        self.result = result
