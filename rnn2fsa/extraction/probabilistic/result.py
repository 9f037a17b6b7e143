"""What the extraction of a probabilistic automaton yields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.extraction.result import Result


@dataclass(frozen=True)
class Gap:
    """A prefix after which the two differ on a symbol's probability, replayed on the network."""

    word: Word
    symbol: str | None  # None is the end of the word
    network: float
    automaton: float
    sentence: Word = ()  # the real words, where `word` holds their classes


@dataclass(frozen=True, eq=False, kw_only=True)
class ProbabilisticRung:
    """Figures are over the prefixes of words that neither teach nor choose; `None` without any."""

    automaton: ProbabilisticDFA
    divergence: float | None  # Kullback-Leibler, from the network, in nats a symbol
    agreement: float | None  # the share of prefixes with the same likeliest next symbol
    tolerance: float | None  # after 95% of the prefixes, no probability is further off
    ngram_divergence: float | None  # of the best n-gram table with no more states
    ngram_agreement: float | None
    choosing_error: float = field(repr=False)
    by_length: Sequence[float] = field(
        default=(), repr=False
    )  # divergences, as `HeldOutPrefixes.lengths`

    @property
    def states(self) -> int:
        return self.automaton.size


@dataclass(frozen=True, kw_only=True)
class HeldOutPrefixes:
    """What the figures rest on."""

    words: int
    prefixes: int
    longest: int
    generated: bool  # by the network, rather than the user's
    lengths: Mapping[str, int] = field(default_factory=dict)  # prefixes, by range of lengths
    fixed_by_length: Sequence[float] = ()  # the divergences of one fixed distribution


@dataclass(frozen=True, eq=False, kw_only=True)
class ProbabilisticExtraction(Result[ProbabilisticRung]):
    faults: tuple[Gap, ...]  # of the rule: short prefixes on which it is far off
    evidence: HeldOutPrefixes = field(repr=False)
    # Where the symbols are classes of words: the words of each, commonest first.
    word_classes: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False)

    @property
    def measured_on(self) -> int:
        return self.evidence.prefixes
