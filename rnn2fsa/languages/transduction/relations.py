"""What a transducer should write: the sources that count, and the right targets of each."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from pathlib import Path
from random import Random

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.languages.transduction.grammar import Rule, TransductionGrammar
from rnn2fsa.languages.transduction.itg_syntax import NAMED, named_rules, read_rules
from rnn2fsa.languages.transduction.parsing import Enumeration, derives, longest_source
from rnn2fsa.languages.transduction.programs import Addition, ProgramTask
from rnn2fsa.languages.transduction.tasks import REORDERINGS, Pair, SourceLengths

TASKS = (*REORDERINGS, *NAMED, "addition", "program")

_LONGEST_ODD = 64  # beyond it, sources are drawn at even lengths only, which halves the batches
_LENGTHS_OF_A_RANGE = 4  # for a grammar; a network runs each length as a batch of its own
_MOST_DIGITS, _DEEPEST_NESTING = 4, 3  # of the task `program`, as in the paper


class Relation(ABC):
    sources: Alphabet
    targets: Alphabet
    longest: float = math.inf  # of its sources

    @abstractmethod
    def draws(self, lengths: range, rng: Random) -> Iterator[Pair | None]:
        """Sources of these lengths, each with a right target. None is a try that failed."""

    def every(self, length: int, meter: Meter) -> Iterable[Pair] | None:
        """All the sources of a length, or None if they cannot be listed."""
        return None

    def also_allows(self, source: Word, target: Word, meter: Meter) -> bool:
        """Whether this is right too, where a source has several targets."""
        return False


@dataclass(frozen=True)
class Rewriting(Relation):
    """A function of every word whose length `unit` divides."""

    sources: Alphabet
    targets: Alphabet
    function: Callable[[Word], Word]
    unit: int = 1

    def draws(self, lengths: range, rng: Random) -> Iterator[Pair]:
        unit = self.unit if lengths[-1] <= _LONGEST_ODD or len(lengths) == 1 else 2
        last = [length for length in lengths[-2:] if length % unit == 0]
        while last:
            word = tuple(rng.choices(self.sources, k=rng.choice(last)))
            yield word, self.function(word)

    def every(self, length: int, meter: Meter) -> Iterable[Pair]:
        words = () if length % self.unit else product(self.sources, repeat=length)
        return ((word, self.function(word)) for word in words)


class ListedSources(Relation):
    """A function of some words."""

    def __init__(self, rewriting: Rewriting, words: Sequence[Word]) -> None:
        self.sources, self.targets = rewriting.sources, rewriting.targets
        self.longest = max(map(len, words), default=0)
        self._function, self._words = rewriting.function, words

    def draws(self, lengths: range, rng: Random) -> Iterator[Pair]:
        return ((word, self._function(word)) for word in self._words if len(word) in lengths)


class GrammarRelation(Relation):
    def __init__(self, rules: Sequence[Rule]) -> None:
        grammar = TransductionGrammar(rules, SourceLengths(1, 1))
        self.sources, self.targets = grammar.sources, grammar.targets
        self.longest = longest_source(rules)
        self._rules, self._enumeration = rules, Enumeration(rules)
        self._sampler = cache(partial(TransductionGrammar, rules))

    def draws(self, lengths: range, rng: Random) -> Iterator[Pair | None]:
        grammar = self._sampler(SourceLengths(lengths[-_LENGTHS_OF_A_RANGE:][0], lengths[-1]))
        while True:
            yield grammar.draw(rng, for_test=False)

    def every(self, length: int, meter: Meter) -> Iterable[Pair] | None:
        return self._enumeration.pairs(length, meter)

    def also_allows(self, source: Word, target: Word, meter: Meter) -> bool:
        return derives(self._rules, source, target, meter)


class Sums(Relation):
    """Of two numbers with equally many digits."""

    sources, targets = Addition.sources, Addition.targets

    def draws(self, lengths: range, rng: Random) -> Iterator[Pair]:
        for length in lengths[-2:]:
            while length % 2 and length > 1:
                yield Addition(length // 2).draw(rng, for_test=True)

    def every(self, length: int, meter: Meter) -> Iterable[Pair]:
        digits = length // 2
        numbers = range(10 ** (digits - 1), 10**digits) if digits and length % 2 else ()
        return ((tuple(f"{a}+{b}"), tuple(str(a + b))) for a in numbers for b in numbers)


class Executions(Relation):
    sources, targets = ProgramTask.sources, ProgramTask.targets

    def draws(self, lengths: range, rng: Random) -> Iterator[Pair | None]:
        while True:
            task = ProgramTask(rng.randint(1, _MOST_DIGITS), rng.randint(1, _DEEPEST_NESTING))
            pair = task.draw(rng, for_test=True)
            yield pair if len(pair[0]) in lengths else None


def names_relation(against: object) -> bool:
    """Whether it is a task's name, or is named like a transduction grammar."""
    if not isinstance(against, str | os.PathLike):
        return False
    return str(against).lower() in TASKS or Path(against).suffix.lower() == ".itg"


def named_relation(name: str, alphabet: Alphabet) -> Relation:
    """`alphabet` is that of copy, reversal and bigram, which take any."""
    match task := name.lower():
        case "addition":
            return Sums()
        case "program":
            return Executions()
    if task in REORDERINGS:
        return Rewriting(alphabet, alphabet, REORDERINGS[task], 2 if task == "bigram" else 1)
    rules = named_rules(task) if task in NAMED else read_rules(name)
    if (relation := GrammarRelation(rules)).longest < 1:
        raise InputError(f"{name} derives no source. Give {rules[0].name} a rule that can end.")
    return relation
