"""What an extraction yields."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.extraction.pushdown.nesting import Nesting
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.table import Table


@dataclass(frozen=True)
class Fault:
    """A word on which the two differ, replayed on the network."""

    word: Word
    network: Output
    automaton: Output


@dataclass(frozen=True, eq=False, kw_only=True)
class Rung:
    """Errors are on words drawn apart from those that teach or choose; `None` without any."""

    short_error: float | None
    long_error: float | None
    counterexample: Word | None  # the shortest known
    table: Table = field(repr=False)
    spelling: tuple[Alphabet, tuple[Output, ...], str] = field(repr=False)
    choosing_error: float = field(repr=False)  # -1 where a thorough search found no fault either

    @cached_property
    def automaton(self) -> Automaton:
        return self.table.automaton(*self.spelling)

    @property
    def states(self) -> int:
        return self.automaton.size if self.spelling[2] == "mealy" else self.table.size

    def classify(self, words: WordBatch) -> Ints:
        """Its answers, numbered like the network's."""
        return self.table.classify(words)

    def __repr__(self) -> str:
        errors = f"short_error={self.short_error}, long_error={self.long_error}"
        return f"Rung(states={self.states}, {errors})"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What the figures rest on."""

    exhaustive_length: int  # every word up to this length was tried
    short_words: int  # behind each rung's errors
    long_words: int
    longest_short: int  # longer words are long
    longest_long: int
    baseline_short_error: float | None  # of the best constant answer
    baseline_long_error: float | None
    words_tested: int  # on `best`, by the search that found nothing
    ignores_empty: bool
    error: str  # "balanced": the mean over the classes; "plain": the share of the words


@dataclass(frozen=True, eq=False, kw_only=True)
class Extraction(Result[Rung]):
    faults: tuple[Fault, ...]  # of the rule, shortest first
    evidence: Evidence = field(repr=False)
    nesting: Nesting | None = field(default=None, repr=False)  # where the rule has a stack
    centres: Floats | None = field(default=None, repr=False)  # which a later run's growth starts on

    @property
    def measured_on(self) -> int:
        return self.evidence.short_words


@dataclass(frozen=True, kw_only=True)
class Progress:
    """What an earlier run left to go on from."""

    tables: tuple[Table, ...] = ()
    rule: Table | None = None
    centres: Floats | None = None
    counterexamples: tuple[Word, ...] = ()
    runs: int = 0

    @staticmethod
    def of(earlier: Result[Any] | None, runs: int) -> "Progress":
        if not isinstance(earlier, Extraction):
            return Progress()
        words = [fault.word for fault in earlier.faults]
        return Progress(
            tables=tuple(rung.table for rung in earlier.ladder),
            rule=None if earlier.nesting else earlier.rule.table,
            centres=earlier.centres,
            counterexamples=tuple(
                filter(None, [*words, *(rung.counterexample for rung in earlier.ladder)])
            ),
            runs=runs,
        )
