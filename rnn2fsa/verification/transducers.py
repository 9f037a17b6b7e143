"""A transducer against a task: all the shortest sources and drawn longer ones take turns."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from random import Random

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.spelling import counted
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.display import Displayed
from rnn2fsa.errors import InputError
from rnn2fsa.languages.transduction.relations import Relation
from rnn2fsa.search.sources import LONGEST_SOURCE, SourceFault, SourceSearch, Writer, source_ranges
from rnn2fsa.verification.decide import Verdict

_FIRST_DRAWN, _MOST_DRAWN = 32, 256  # of each range of lengths, in one turn
_LISTED_FOR_EACH_DRAWN = 512
_SYMBOLS_AT_ONCE = 1 << 15
_SHARE_AFTER_A_FAULT = 0.15  # of the time that is left, to look for a shorter one


@dataclass(frozen=True, kw_only=True)
class TransducerVerification(Displayed):
    """What is known of a transducer against a task. The empty source never counts."""

    verdict: Verdict
    faults: tuple[SourceFault, ...]  # the shortest that was found, if any
    agrees_up_to: int  # every source up to this length gets a right target; 0 if there is none
    by_shape: bool  # whether that follows from one run of a program for each length
    tested: int
    longest_tested: int
    max_length: int | None
    reason: str  # why it is undecided
    seconds: float
    writer: Writer = field(repr=False, compare=False)

    @property
    def counterexamples(self) -> tuple[Word, ...]:
        return tuple(fault.word for fault in self.faults)


def decide_transducer(
    writer: Writer,
    relation: Relation,
    meter: Meter,
    *,
    max_length: int | None = None,
    seed: int = 0,
    is_right_at: Callable[[int], bool] | None = None,
) -> TransducerVerification:
    """`is_right_at` may prove a length that has sources, without running them."""
    search = SourceSearch(writer, relation, Random(seed), meter)
    all_lengths = min(relation.longest, float("inf") if max_length is None else max_length)
    longest = int(min(all_lengths, max_length or LONGEST_SOURCE))
    turns = _Turns(search, longest, is_right_at)
    try:
        turns.run()
        reason = f"sources of more than {counted(longest, 'symbol')} were not tried"
    except BudgetSpent:
        reason = "the time ran out"
    except KeyboardInterrupt:
        meter.interrupt()
        reason = "it was interrupted"
    faults = [search.faults[min(search.faults)]] if search.faults else []
    is_proved = turns.agrees_up_to >= all_lengths
    if is_proved and not turns.has_sources:
        raise InputError(
            f"The task has no source of up to {counted(longest, 'symbol')}, so there is nothing "
            "to verify. Allow a greater length."
        )
    verdict: Verdict = "differs" if faults else "proved" if is_proved else "undecided"
    return TransducerVerification(
        verdict=verdict,
        faults=tuple(
            replace(fault, shortest=len(fault.word) == turns.agrees_up_to + 1) for fault in faults
        ),
        agrees_up_to=turns.agrees_up_to if turns.has_sources else 0,
        by_shape=turns.by_shape,
        tested=search.tested.total(),
        longest_tested=max(search.tested, default=0),
        max_length=max_length,
        reason=reason if verdict == "undecided" else "",
        seconds=meter.seconds,
        writer=writer,
    )


class _Turns:
    def __init__(
        self, search: SourceSearch, longest: int, is_right_at: Callable[[int], bool] | None
    ) -> None:
        self._search, self._longest, self._is_right_at = search, longest, is_right_at
        self.agrees_up_to, self.by_shape = 0, False

    @property
    def has_sources(self) -> bool:
        """Whether the task has any at the lengths that are settled."""
        tested = self._search.tested
        return self.by_shape or any(length <= self.agrees_up_to for length in tested)

    @property
    def _open_up_to(self) -> int:
        """Longer sources no longer matter."""
        return min(self._search.faults, default=self._longest + 1) - 1

    def run(self) -> None:
        search, whole, listing, count = self._search, self._search.meter, self._list(), _FIRST_DRAWN
        while True:
            listed = 0
            while listed < _LISTED_FOR_EACH_DRAWN * count and (more := next(listing, None)):
                listed += more
            if self.agrees_up_to >= self._open_up_to:
                return
            for lengths in source_ranges(self._open_up_to):
                if self.agrees_up_to < lengths[-1] <= self._open_up_to:
                    search.sample(lengths, count)
            search.narrow(count)
            if search.faults and search.meter is whole:
                search.meter = whole.part(_SHARE_AFTER_A_FAULT)
            count = min(2 * count, _MOST_DRAWN)

    def _list(self) -> Iterator[int]:
        """Run all sources in order of length, and yield how many after each batch."""
        search = self._search
        while (length := self.agrees_up_to + 1) <= self._open_up_to:
            search.meter.spend(0)
            if self._is_right_at and self._is_right_at(length):
                self.agrees_up_to, self.by_shape = length, True
                continue
            if self._is_right_at:  # the listed sources begin with too few different symbols
                search.sample(range(length, length + 1), _FIRST_DRAWN)
                if length > self._open_up_to:
                    return
            if (every := search.relation.every(length, search.meter)) is None:
                return
            pairs = iter(every)
            while batch := list(islice(pairs, _SYMBOLS_AT_ONCE // length + 1)):
                search.run(batch)
                if length > self._open_up_to:
                    return
                yield len(batch)
            self.agrees_up_to = length
