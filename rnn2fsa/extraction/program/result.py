"""A program, and how far the network follows it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.extraction.result import Result

_LONGEST_LEFT_OUT = 7  # training often leaves out the shortest sources
FOLLOWED_SHARE = 0.9
_BEYOND_CHANCE = 8  # sources, on top of two standard deviations


class LengthCount(NamedTuple):
    length: int
    sources: int
    agreed: int  # those for which the network wrote the program's whole target

    @property
    def is_mostly_followed(self) -> bool:
        return 2 * self.agreed > self.sources


def is_worse_at_odd(rows: Iterable[LengthCount]) -> bool:
    """Whether clearly more sources differ at odd lengths than at the worse of their neighbours."""
    by_length, found, expected = {row.length: row for row in rows}, 0, 0.0
    for length, row in by_length.items():
        neighbours = [by_length.get(length - 1), by_length.get(length + 1)]
        if length % 2 and all(neighbours):
            found += row.sources - row.agreed
            worse = min(each.agreed / each.sources for each in neighbours if each)
            expected += row.sources * (1 - worse)
    return found >= expected + 2 * math.sqrt(expected) + _BEYOND_CHANCE


@dataclass(frozen=True)
class Following:
    """On sources that played no part in finding the program."""

    lengths: tuple[LengthCount, ...]
    source: str  # "random", or "your"

    @cached_property
    def even_only(self) -> bool:
        return is_worse_at_odd(self.lengths)

    @property
    def mostly_up_to(self) -> int:
        """The greatest length at which the network follows the program on most sources."""
        return max((row.length for row in self.counted if row.is_mostly_followed), default=0)

    @property
    def left_out(self) -> list[int]:
        """Odd lengths if it is for even ones, and the shortest at which it is not yet followed."""
        followed = max((row.length for row in self.lengths if row.is_mostly_followed), default=0)
        return [
            row.length
            for row in self.lengths
            if (self.even_only and row.length % 2)
            or (row.length <= min(followed, _LONGEST_LEFT_OUT) and not row.is_mostly_followed)
        ]

    @property
    def counted(self) -> list[LengthCount]:
        left_out = self.left_out
        return [row for row in self.lengths if row.length not in left_out]

    @property
    def follows_up_to(self) -> int:
        """It is followed on nine sources in ten at this length, and each counted one below."""
        rows = takewhile(lambda row: row.agreed >= FOLLOWED_SHARE * row.sources, self.counted)
        return max((row.length for row in rows), default=0)


@dataclass(frozen=True, eq=False)
class ProgramRung:
    automaton: MemoryProgram
    choosing_error: float  # the share of the observed shapes for which it writes another target

    @property
    def states(self) -> int:
        return self.automaton.size


@dataclass(frozen=True, eq=False, kw_only=True)
class ProgramExtraction(Result[ProgramRung]):
    """Its ladder is the rule alone."""

    evidence: Following = field(repr=False)

    @property
    def measured_on(self) -> int:
        return sum(row.sources for row in self.evidence.lengths)
