"""The readings that a file allows, the least contrived first."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, combinations, islice, product

from rnn2fsa.errors import InputError
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.options import Assumption, Change, ModelOptions, Undecided

ReadWith = Callable[[Change], Reading]  # the user's options, and these

MOST_READINGS = 400


@dataclass(frozen=True)
class ReadingCandidate:
    change: Change
    unsigned: int = 0  # its departures from the usual reading of which the file shows no sign
    departures: int = 0

    def plus(self, other: "ReadingCandidate") -> "ReadingCandidate":
        return ReadingCandidate(
            {**self.change, **other.change},
            self.unsigned + other.unsigned,
            self.departures + other.departures,
        )


def candidates(
    read: Callable[[ModelOptions], Reading], options: ModelOptions, only: set[str]
) -> Iterator[tuple[Change, Reading]]:
    """The usual reading, if there is one, and then those that change `only` these options."""

    def read_with(change: Change) -> Reading:
        return read(replace(options, **change))

    starts = []
    for start in starting_points(read_with, only):
        starts.append(start)
        yield start
    for candidate in variations(starts, only):
        with suppress(InputError):
            if candidate.departures:
                yield candidate.change, read_with(candidate.change)


def starting_points(
    read: ReadWith, only: set[str] | None = None
) -> Iterator[tuple[Change, Reading]]:
    """The usual reading. If that is refused, the readings that the refusal offers."""
    pending: list[Change] = [{}]
    for change in islice(pending, MOST_READINGS):  # which grows as it is read
        try:
            yield change, read(change)
        except Undecided as refusal:
            more = (other for other in refusal.alternatives if _within(other, only))
            pending += [{**change, **other} for other in more if other.keys() - change]
        except InputError:
            continue


def variations(
    starts: Sequence[tuple[Change, Reading]], only: set[str] | None = None
) -> list[ReadingCandidate]:
    """The starting points, and what their assumptions offer in their place."""
    found = []
    for change, reading in starts:
        axes = [_alternatives(assumption, only) for assumption in reading.assumptions]
        signed = [[other for other in axis if not other.unsigned] for axis in axes]
        unsigned = (other for other in _combined(axes) if other.unsigned)
        count = MOST_READINGS if len(starts) == 1 else MOST_READINGS // 8
        others = chain(islice(_combined(signed), count), islice(unsigned, 8 * count))
        found += [ReadingCandidate(change).plus(other) for other in others]
    return sorted(found, key=lambda other: (other.unsigned, other.departures))[:MOST_READINGS]


def _alternatives(assumption: Assumption, only: set[str] | None) -> list[ReadingCandidate]:
    signed = assumption.question.answers if assumption.question else ()
    others = [*signed, *(other for other in assumption.alternatives if other not in signed)]
    return [ReadingCandidate(c, int(c not in signed), 1) for c in others if _within(c, only)]


def _combined(axes: Iterable[list[ReadingCandidate]]) -> Iterator[ReadingCandidate]:
    """One alternative from some of the axes, fewest first."""
    axes = [axis for axis in axes if axis]
    for count in range(len(axes) + 1):
        for chosen in combinations(axes, count):
            for parts in product(*chosen):
                change = {name: value for part in parts for name, value in part.change.items()}
                yield ReadingCandidate(change, sum(part.unsigned for part in parts), count)


def _within(change: Change, only: set[str] | None) -> bool:
    return bool(change) and (only is None or change.keys() <= only)
