"""The candidates that no smaller one matches."""

from dataclasses import dataclass

import numpy as np

from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample


@dataclass(frozen=True, eq=False)
class Candidate:
    table: Table
    error: float  # on the choosing words
    short_error: float


class Ladder:
    """`steps` grow in size and fall in error."""

    def __init__(self, choosing: Sample, ignore_empty: bool) -> None:
        self.steps: list[Candidate] = []
        self.choosing, self._ignore_empty = choosing, ignore_empty

    def scored(self, table: Table) -> Candidate:
        wrong = self.choosing.wrong(table)
        error = self.choosing.error(wrong)
        short_error = self.choosing.part_error(wrong, long=False)
        return Candidate(table, error, error if short_error is None else short_error)

    def error_of(self, table: Table) -> float:
        known = [step for step in self.steps if step.table is table]
        return (known[0] if known else self.scored(table)).error

    def offer(self, table: Table) -> Candidate:
        table = table.minimised()
        new = self.scored(table.cheapest_start() if self._ignore_empty else table)
        size = new.table.size
        if not any(step.table.size <= size and step.error <= new.error for step in self.steps):
            smaller = [step for step in self.steps if step.table.size < size]
            self.steps = [*smaller, new, *(step for step in self.steps if step.error < new.error)]
        return new

    def best(self, most_states: float = np.inf) -> Candidate:
        return [step for step in self.steps if step.table.size <= most_states][-1]
