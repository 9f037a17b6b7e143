"""Running a program beside its network, on ever longer sources."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.program.automaton import MemoryProgram
from rnn2fsa.extraction.program.result import Following, LengthCount
from rnn2fsa.languages.transduction.relations import ListedSources
from rnn2fsa.search.sources import (
    LONGEST_SHORT,
    SourceFault,
    SourceSearch,
    Writer,
    source_ranges,
)

_SOURCES, _LONG_SOURCES = 64, 16  # for each range of lengths
_LONG = 128
_FAILED_RANGES = 2  # in a row, after which no longer sources are tried
_PLAIN_LENGTH = 5  # up to here, a program could write the targets without its memory


class FollowingTest:
    def __init__(
        self, model: Writer, program: MemoryProgram, own: Sequence[Word], rng: Random, meter: Meter
    ) -> None:
        self._program, self._is_own = program, bool(own)
        self._rewriting = program.rewriting
        relation = ListedSources(self._rewriting, own) if own else self._rewriting
        self._search = SourceSearch(model, relation, rng, meter)

    def run(self, longest: int) -> None:
        search = self._search
        ranges = source_ranges(int(min(longest, search.relation.longest)))
        count = int(max(min(_SOURCES, search.meter.queries_left / (len(ranges) + 1)), 1))
        for lengths in ranges[:LONGEST_SHORT]:
            search.sample(lengths, count)
        search.ignored = self.following.left_out
        if self.following.even_only and not self._is_own:
            search.relation = replace(self._rewriting, unit=2)
        failed = 0
        for lengths in ranges[LONGEST_SHORT:]:
            search.sample(lengths, count if lengths[-1] <= _LONG else min(count, _LONG_SOURCES))
            rows = [row for row in self.following.lengths if row.length in lengths]
            failed = 0 if any(row.is_mostly_followed for row in rows) else failed + bool(rows)
            if failed == _FAILED_RANGES:
                break

    @property
    def following(self) -> Following:
        tested, wrong = self._search.tested, self._search.wrong
        rows = (LengthCount(n, tested[n], tested[n] - wrong[n]) for n in sorted(tested))
        return Following(tuple(rows), "your" if self._is_own else "random")

    @property
    def faults(self) -> tuple[SourceFault, ...]:
        """The shortest of all, and the shortest at the lengths that count."""
        found = (self._search.first_fault(ignored) for ignored in ((), self.following.left_out))
        return tuple(dict.fromkeys(filter(None, found)))

    @property
    def confirms(self) -> bool:
        """Whether the network follows it at two lengths that its states cannot have counted."""
        rows = self.following.counted
        plain = max(self._program.size, _PLAIN_LENGTH)
        return sum(row.is_mostly_followed and row.length > plain for row in rows) >= 2
