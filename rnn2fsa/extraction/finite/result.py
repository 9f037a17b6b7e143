"""What an extraction yields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.automata.spelling import output_text
from rnn2fsa.extraction.estimates import Estimate
from rnn2fsa.extraction.pushdown.nesting import Nesting
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.table import Table
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.search.equivalence import Tally
from rnn2fsa.search.families import Family


@dataclass(frozen=True)
class Fault:
    """A word on which the two differ, replayed on the network."""

    word: Word
    network: Output
    automaton: Output
    is_yours: bool = False  # one of the user's words


@dataclass(frozen=True, eq=False, kw_only=True)
class Rung:
    """Errors are on words drawn apart from those that teach or choose; `None` without any."""

    short_error: float | None
    long_error: float | None
    counterexample: Word | None  # the shortest known
    network_answer: Output = None  # on that word; runs of format 1 did not keep it
    length_errors: tuple[float, ...] = field(default=(), repr=False)  # by `Evidence.lengths`
    table: Table = field(repr=False)
    spelling: tuple[Alphabet, tuple[Output, ...], str] = field(repr=False)
    choosing_error: float = field(repr=False)  # -1 where a thorough search found no fault either

    @cached_property
    def automaton(self) -> Automaton:
        return self.table.automaton(*self.spelling)

    @property
    def states(self) -> int:
        return self.automaton.size if self.spelling[2] == "mealy" else self.table.size

    def __repr__(self) -> str:
        errors = f"short_error={self.short_error}, long_error={self.long_error}"
        return f"Rung(states={self.states}, {errors})"


@dataclass(frozen=True)
class LengthRange:
    name: str
    words: int
    constant: float  # the error of the best constant answer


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
    source: str = ""  # where the words came from, as it is printed
    effective_words: tuple[int, int] | None = None  # short and long; see `Estimate.words`
    lengths: tuple[LengthRange, ...] = ()

    def estimate(self, error: float | None, long: bool) -> Estimate | None:
        words = self.effective_words or (self.short_words, self.long_words)
        return None if error is None else Estimate(error, words[long])


@dataclass(frozen=True)
class AtLength:
    """Errors on uniformly random words of one length."""

    length: int
    error: Estimate
    constant: float


@dataclass(frozen=True)
class HeldOut:
    """Errors on the user's words that played no part, beside two trivial rivals."""

    error: Estimate
    constant: float
    table: float  # of the best table of a word's last symbols
    table_symbols: int
    table_rows: int


@dataclass(frozen=True, kw_only=True)
class Fidelity:
    """How well the rule describes the network. A figure is `None` where no word bore on it."""

    agreement: Estimate | None  # on words drawn from the rule; for an acceptor, its precision
    longest_drawn: int
    recall: Estimate | None  # on words that the network accepts
    is_recall_on_examples: bool  # or else near the words that the search found
    is_for_data: bool = False  # precision and recall are then on held-out words of the user alone
    uniform: tuple[AtLength, ...]
    held_out: HeldOut | None
    reliable: bool = False


@dataclass(frozen=True)
class Visitors:
    """The user's words that pass through a state of the rule."""

    count: int
    examples: tuple[str, ...]


@dataclass(frozen=True, eq=False, kw_only=True)
class Extraction(Result[Rung]):
    faults: tuple[Fault, ...]  # of the rule, shortest first, but the user's before all others
    evidence: Evidence = field(repr=False)
    fidelity: Fidelity | None = field(default=None, repr=False)
    families: tuple[Family, ...] = field(default=(), repr=False)
    learner: str = field(default="", repr=False)  # the name of the one that looked for the rule
    found_by: Mapping[str, Tally] = field(default_factory=dict, repr=False)
    class_names: tuple[str, ...] = field(default=(), repr=False)  # an acceptor's: reject, accept
    visitors: tuple[Visitors, ...] = field(default=(), repr=False)  # by state
    nesting: Nesting | None = field(default=None, repr=False)  # where the rule has a stack
    centres: Floats | None = field(default=None, repr=False)  # which a later run's growth starts on

    @property
    def measured_on(self) -> int:
        return self.evidence.short_words

    @property
    def precision(self) -> float | None:
        is_measured = self.fidelity and self.rule.spelling[1] == ACCEPTOR
        estimate = self.fidelity.agreement if self.fidelity and is_measured else None
        return estimate.value if estimate else None

    @property
    def recall(self) -> float | None:
        return self.fidelity.recall.value if self.fidelity and self.fidelity.recall else None

    @property
    def reliable(self) -> bool | None:
        """`None` where the rule was not measured."""
        if self.stopped == "proved" and self.rule is self.best:
            return True
        return self.fidelity.reliable if self.fidelity else None

    @property
    def is_premature(self) -> bool:
        return not self.reliable and (self.is_placeholder or self.stopped == "interrupted")

    def name_of(self, output: Output) -> str:
        return output_text(output, self.class_names)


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
