"""What is asked of an extraction, and how it reports while it works."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.result import Result
from rnn2fsa.extraction.word_classes import ClassTeacher
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.learning.protocols import Counterexamples, EquivalenceTest, Learner, Outcome
from rnn2fsa.networks.protocol import Model


@dataclass(frozen=True)
class Status:
    """The best rung so far, with its error on the choosing words."""

    share_used: float
    states: int
    error: float
    in_nats: bool = False  # a divergence, rather than a share


@dataclass(frozen=True)
class RoundReport:
    """One equivalence query, as `--verbose` prints it."""

    test: str  # the name of the test that gave the counterexample, or else of the last one tried
    states: int  # of the hypothesis
    counterexample: Word | None
    alphabet: Alphabet

    @staticmethod
    def of(test: str, states: int, outcome: Outcome, alphabet: Alphabet) -> "RoundReport":
        word = outcome.words[0] if isinstance(outcome, Counterexamples) else None
        return RoundReport(test, states, word, alphabet)


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True, kw_only=True)
class Request:
    model: Model
    words: WordBatch | None = None  # the user's own
    word_classes: ClassTeacher | None = None  # where the model's symbols are classes of words
    max_states: int | None = None
    max_length: int | None = None
    ignore_empty: bool = False
    error: str | None = None  # "balanced" or "plain"; by default the kind chooses
    learner: Learner | None = None  # likewise
    equivalence: EquivalenceTest | None = None
    z3: bool = False
    seed: int = 0
    earlier: Result[Any] | None = None  # what the run folder held
    earlier_runs: int = 0

    on_status: Callable[[Status], None] = _ignore
    on_round: Callable[[RoundReport], None] = _ignore
    # Takes a function that makes the result so far, and calls it only when one is due to be saved.
    on_result: Callable[[Callable[[], Result[Any]]], None] = _ignore
    # Whether the model was proved equal to a DFA or Moore machine before the meter ran out.
    prove: Callable[[Automaton, Meter], bool] = lambda automaton, meter: False

    def __post_init__(self) -> None:
        for name, value, protocol, method in (
            ("learner", self.learner, Learner, "refine"),
            ("equivalence", self.equivalence, EquivalenceTest, "check"),
        ):
            if value is not None and (isinstance(value, type) or not isinstance(value, protocol)):
                raise InputError(
                    f"The {name} is {value!r}. Give an object with a `{method}` method."
                )
        if self.seed < 0:
            raise InputError(f"The seed is {self.seed}. Give a seed from 0.")
        for name, most in (("most states", self.max_states), ("greatest length", self.max_length)):
            if most is not None and most < 1:
                raise InputError(f"The {name} allowed is {most}. Give 1 or more.")
        if self.error not in (None, "balanced", "plain"):
            raise InputError(f"The error {self.error!r} is unknown. Use 'balanced' or 'plain'.")
        if self.z3 and self.equivalence:
            raise InputError("z3 asks no equivalence queries. Choose one of the two.")

    @property
    def lengths(self) -> Lengths:
        return Lengths(int(self.ignore_empty), self.max_length)

    def refuse_learner(self, kind: str) -> None:
        if self.learner or self.equivalence or self.z3:
            raise InputError(f"The kind {kind} has its own learner. Choose no learner, test or z3.")
