"""Sources on which a transducer writes another target than it should."""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from random import Random
from typing import Protocol

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.spelling import counted
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.languages.transduction.relations import Relation
from rnn2fsa.languages.transduction.tasks import Pair

LONGEST_SOURCE = 1024  # unless the user sets another limit
LONGEST_SHORT = 16  # up to here, every length is a range of its own

_TRIES_A_SOURCE = 20
_SYMBOLS_SHOWN, _SYMBOLS_BEFORE = 16, 4


class Writer(Protocol):
    """A transducer, or a program."""

    @property
    def alphabet(self) -> Alphabet: ...

    @property
    def target_alphabet(self) -> Alphabet: ...

    def transduce_all(self, words: Sequence[str | Iterable[str]]) -> list[Word]: ...


@dataclass(frozen=True)
class SourceFault:
    """A source that was run again alone, and got a wrong target."""

    word: Word
    network: Word
    expected: Word
    shortest: bool = False  # whether every shorter source was run, and was right

    def texts(self, sources: Alphabet, targets: Alphabet) -> tuple[str, str, str]:
        """The source and the two targets. Long ones are cut to where the targets part."""
        pairs = enumerate(zip((*self.network, None), (*self.expected, None), strict=False))
        parting = next(at for at, (written, expected) in pairs if written != expected)
        first = parting - _SYMBOLS_BEFORE if parting >= _SYMBOLS_SHOWN else 0
        written, expected = (_part(targets, each, first) for each in (self.network, self.expected))
        return _part(sources, self.word, 0), written, expected

    def lines(self, writer: Writer, names: tuple[str, str]) -> list[str]:
        """`names` are those of the two that wrote the targets."""
        texts = self.texts(writer.alphabet, writer.target_alphabet)
        width = max(map(len, names)) + 2
        return [
            f"{name:{width}}{text}" for name, text in zip(("source", *names), texts, strict=True)
        ]


def _part(alphabet: Alphabet, word: Word, first: int) -> str:
    last = first + _SYMBOLS_SHOWN
    before = f"({counted(first, 'symbol')}) " * (first > 0)
    after = f" … ({len(word) - last:,} more)" * (len(word) > last)
    return f"{before}{alphabet.format(word[first:last])}{after}"


def source_ranges(longest: int) -> list[range]:
    """Each short length, and then ranges that end at 24, 32, 48, 64 and so on."""
    doubling = (base << power for power in range(longest.bit_length()) for base in (24, 32))
    ends = [end for end in (*range(LONGEST_SHORT + 1), *doubling) if end < longest]
    return [range(low + 1, high + 1) for low, high in pairwise([*ends, longest])]


class SourceSearch:
    """Its counts and faults are by length. It raises `BudgetSpent`, and keeps what it found."""

    def __init__(self, writer: Writer, relation: Relation, rng: Random, meter: Meter) -> None:
        self.relation, self.meter = relation, meter
        self.tested, self.wrong = Counter[int](), Counter[int]()
        self.faults: dict[int, SourceFault] = {}
        self.ignored: Container[int] = ()  # lengths whose faults do not make longer ones needless
        self._writer, self._rng, self._drawn = writer, rng, set[Word]()
        self._last_sample = (1, 0.0)  # its greatest length, and its seconds

    def run(self, pairs: Iterable[Pair]) -> None:
        """Beyond a fault that counts, `wrong` counts every other target without a check."""
        new = [pair for pair in pairs if pair[0] not in self._drawn]
        self.meter.spend(len(new))
        targets = self._writer.transduce_all([source for source, _ in new])
        for (source, expected), target in zip(new, targets, strict=True):
            if target != expected and (
                self._has_fault_within(len(source)) or self._is_fault(source, target, expected)
            ):
                self.wrong[len(source)] += 1
            self.tested[len(source)] += 1

    def sample(self, lengths: range, count: int) -> None:
        """Up to that many sources that were not drawn before."""
        # A batch cannot be stopped, and the time to read a memory grows with the length squared.
        (length, seconds), began = self._last_sample, self.meter.seconds
        if lengths[-1] > length and seconds * (lengths[-1] / length) ** 2 > self.meter.seconds_left:
            raise BudgetSpent
        pairs: dict[Word, Word] = {}
        for pair in islice(self.relation.draws(lengths, self._rng), _TRIES_A_SOURCE * count):
            self.meter.spend(0)
            if pair and pair[0] not in self._drawn:
                pairs.setdefault(*pair)
            if len(pairs) == count:
                break
        self.run(pairs.items())
        self._drawn.update(pairs)
        if lengths[-1] > LONGEST_SHORT:
            self._last_sample = lengths[-1], self.meter.seconds - began

    def first_fault(self, ignored: Container[int] = ()) -> SourceFault | None:
        lengths = [length for length in self.faults if length not in ignored]
        return self.faults[min(lengths)] if lengths else None

    def narrow(self, count: int) -> None:
        """Bisect the untested lengths below the shortest fault."""
        if (fault := self.first_fault(self.ignored)) is None:
            return
        low = max((length for length in self.tested if length < len(fault.word)), default=0)
        while fault and len(fault.word) - low > 2:
            middle = (low + len(fault.word) + 1) // 2
            self.sample(range(low + 1, middle + 1), count)
            if (shortest := self.first_fault(self.ignored)) is fault:
                low = middle
            fault = shortest

    def _has_fault_within(self, length: int) -> bool:
        """Each short length gets a fault of its own, since it may be ignored later."""
        fault = self.first_fault(self.ignored) if length > LONGEST_SHORT else None
        return length in self.faults or (fault is not None and len(fault.word) < length)

    def _is_fault(self, source: Word, target: Word, expected: Word) -> bool:
        """A batch may round a near tie the other way, so the source's own run decides."""
        if self.relation.also_allows(source, target, self.meter):
            return False
        (alone,) = self._writer.transduce_all([source])
        if alone == expected or (
            alone != target and self.relation.also_allows(source, alone, self.meter)
        ):
            return False
        self.faults[len(source)] = SourceFault(source, alone, expected)
        return True
