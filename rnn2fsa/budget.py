"""Limits on time and queries."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from rnn2fsa import clock
from rnn2fsa.errors import InputError, ModelFailure


@dataclass(frozen=True, kw_only=True)
class Budget:
    """How much work is allowed; `None` is no limit. Only a limit on queries is reproducible."""

    seconds: float | None = None
    queries: int | None = None

    def __post_init__(self) -> None:
        for name, limit in (("time", self.seconds), ("query", self.queries)):
            if limit is not None and not limit > 0:
                raise InputError(f"The {name} limit is {limit}. Give a number above 0.")


class BudgetSpent(Exception):
    """Unwinds the work in hand. Whoever set the budget catches it, and keeps what was finished."""


class Meter:
    """A budget that is being spent. The clock starts when the meter is made."""

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self.queries = self.batches = 0
        self.failure: ModelFailure | None = None  # of the model, if that is what interrupted
        self.shortest_unanswered = math.inf  # the length of a word that the model scored as NaN
        self.pace = math.inf  # queries a second, where the teacher is known to be slow
        self._interrupted = False
        self._began = clock.now()
        self._wholes: tuple[Meter, ...] = ()  # of which it is a part, the nearest first

    @property
    def _whole(self) -> "Meter | None":
        return self._wholes[0] if self._wholes else None

    def part(self, share: float, of_queries: float | None = None) -> "Meter":
        """A meter for a share of what is left. What it spends is spent here too."""
        of_queries = share if of_queries is None else of_queries
        part = Meter(
            Budget(
                seconds=self.budget.seconds and max(share * self.seconds_left, 1e-9),
                queries=self.budget.queries and max(int(of_queries * self.queries_left), 1),
            )
        )
        part._wholes, part.pace = (self, *self._wholes), self.pace
        return part

    def at_most(self, queries: int) -> "Meter":
        """A part that ends after that many queries, if this one has not ended before."""
        part = self.part(1)
        part.budget = replace(part.budget, queries=int(max(min(queries, self.queries_left), 1)))
        return part

    def spend(self, queries: int) -> None:
        """Count queries that are about to be asked, or raise `BudgetSpent`."""
        payers = (self, *self._wholes)
        if self.exhausted or any(queries > payer.queries_left for payer in payers):
            raise BudgetSpent
        for payer in payers:
            payer.queries += queries
            payer.batches += queries > 0

    def interrupt(self, failure: ModelFailure | None = None) -> None:
        """End all work: this meter's, and that of the whole budget of which it is a part."""
        self._interrupted, self.failure = True, self.failure or failure
        if self._whole:
            self._whole.interrupt(failure)

    def note_unanswered(self, length: int) -> None:
        self.shortest_unanswered = min(self.shortest_unanswered, length)
        if self._whole:
            self._whole.note_unanswered(length)

    @property
    def interrupted(self) -> bool:
        return self._interrupted or (self._whole is not None and self._whole.interrupted)

    @property
    def seconds(self) -> float:
        return clock.now() - self._began

    @property
    def seconds_left(self) -> float:
        return (self.budget.seconds or math.inf) - self.seconds

    @property
    def queries_left(self) -> float:
        return (self.budget.queries or math.inf) - self.queries

    @property
    def affordable(self) -> float:
        """How many more queries the limits leave room for, by which to size a batch."""
        return min(self.queries_left, self.pace * max(self.seconds_left, 1e-9))

    @property
    def share_used(self) -> float:
        """The spent share of whichever limit is nearest; all of it once interrupted."""
        of_time = self.seconds / self.budget.seconds if self.budget.seconds else 0
        of_queries = self.queries / (self.budget.queries or math.inf)
        stopped = self._interrupted or (self._whole is not None and self._whole.exhausted)
        return max(of_time, of_queries, float(stopped))

    @property
    def exhausted(self) -> bool:
        return self.share_used >= 1


_in_force: ContextVar[Meter | None] = ContextVar("in_force", default=None)


@contextmanager
def time_limit_of(meter: Meter) -> Iterator[None]:
    """In this block a large network raises `BudgetSpent`, even within a batch, once time is up."""
    token = _in_force.set(meter)
    try:
        yield
    finally:
        _in_force.reset(token)


def check_time_limit() -> None:
    if (meter := _in_force.get()) and meter.seconds_left <= 0:
        raise BudgetSpent
