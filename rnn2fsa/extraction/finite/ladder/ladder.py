"""The tables that no smaller one matches."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample


class Step(NamedTuple):
    table: Table
    error: float  # on the choosing words


@dataclass(frozen=True)
class Ladder:
    choosing: Sample
    ignores_empty: bool
    steps: tuple[Step, ...] = ()  # they grow in size and fall in error

    def error_of(self, table: Table) -> float:
        known = [step.error for step in self.steps if step.table is table]
        return known[0] if known else self.choosing.error(self.choosing.wrong(table))

    def tidied(self, table: Table) -> Table:
        return table.minimised().cheapest_start() if self.ignores_empty else table.minimised()

    def offered(self, table: Table) -> "Ladder":
        table = self.tidied(table)
        new = Step(table, self.error_of(table))
        if any(step.table.size <= table.size and step.error <= new.error for step in self.steps):
            return self
        smaller = [step for step in self.steps if step.table.size < table.size]
        better = [step for step in self.steps if step.error < new.error]
        return replace(self, steps=(*smaller, new, *better))

    def best(self, most_states: float = np.inf) -> Step:
        return [step for step in self.steps if step.table.size <= most_states][-1]
