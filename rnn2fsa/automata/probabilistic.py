"""A deterministic automaton whose states hold next-symbol distributions."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.exportable import Exportable
from rnn2fsa.automata.machines import DFA, Moore
from rnn2fsa.automata.predicting import END, UNUSED, Predictor, States
from rnn2fsa.errors import InputError

_ROUNDING = 0.011  # 0.33 three times passes for 1


@dataclass(frozen=True, eq=False, init=False, repr=False)
class ProbabilisticDFA(Predictor, Exportable):
    """In `state`, `alphabet[i]` has `probabilities[state][i]` and leads to `transitions[state][i]`.

    The word ends there with `ends[state]`. `unused[state]` is what a network gave to outputs that
    no word holds. The three add up to 1.
    """

    kind: ClassVar[str] = "probabilistic"

    alphabet: Alphabet
    transitions: Ints
    initial: int
    has_end: bool
    rows: Floats  # as `Predictor.predict` gives them

    def __init__(
        self,
        alphabet: Iterable[str],
        transitions: Sequence[Sequence[int]] | Ints,
        probabilities: Sequence[Sequence[float]] | Floats,
        ends: Sequence[float] | Floats | None = None,
        initial: int = 0,
        *,
        unused: Sequence[float] | Floats | None = None,
    ) -> None:
        shape = Moore(alphabet, transitions, [0] * len(transitions), initial)
        size, width = shape.transitions.shape
        rows = np.column_stack(
            [
                _numbers("probabilities", probabilities, (size, width)),
                _numbers("ends", ends, (size,)),
                _numbers("unused", unused, (size,)),
            ]
        )
        totals = rows.sum(axis=1)
        if len(odd := np.flatnonzero((np.abs(totals - 1) > _ROUNDING) | (rows[:, UNUSED] >= 1))):
            raise InputError(
                f"The probabilities of state {odd[0]} add up to {rows[odd[0], :UNUSED].sum():.4g}, "
                "its end included. Make them add up to 1."
            )
        rows /= np.where(np.abs(totals - 1) > 1e-9, totals, 1)[:, None]
        rows.flags.writeable = False
        vars(self).update(alphabet=shape.alphabet, transitions=shape.transitions, rows=rows)
        vars(self).update(initial=shape.initial, has_end=bool(rows[:, END].any()))

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.transitions)

    @property
    def probabilities(self) -> Floats:
        return self.rows[:, :END]

    @property
    def ends(self) -> Floats:
        return self.rows[:, END]

    @property
    def unused(self) -> Floats:
        return self.rows[:, UNUSED]

    def run(self, word: str | Iterable[str]) -> float:
        """The word's probability."""
        return self.probability(word)

    def to_dfa(self, threshold: float) -> DFA:
        """Accept the words in which each symbol, and the end, has at least this probability."""
        if not 0 < threshold < 1:
            raise InputError(f"The threshold is {threshold}. Give a number between 0 and 1.")
        kept = np.where(self.probabilities >= threshold, self.transitions, self.size)
        table = np.vstack([kept, np.full(len(self.alphabet), self.size)])
        accepting = (self.ends >= threshold) | (not self.has_end)
        return DFA(self.alphabet, table, [*accepting, False], self.initial).minimised()

    def begin(self, count: int) -> States:
        return np.full(count, self.initial)

    def follow(self, states: States, symbols: Ints) -> States:
        return self.transitions[states, symbols]

    def predict(self, states: States) -> Floats:
        return self.rows[states]

    def along(self, words: WordBatch) -> Floats:
        return self.rows[tables.paths(self.transitions, self.initial, words)[0]]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ProbabilisticDFA) and self._identity == other._identity

    def __hash__(self) -> int:
        return hash(self._identity)

    def __repr__(self) -> str:
        return f"<ProbabilisticDFA: {self.size} states over {self.alphabet.listing()}>"

    @cached_property
    def _identity(self) -> Hashable:
        return self.alphabet, self.transitions.tobytes(), self.rows.tobytes(), self.initial


def _numbers(name: str, values: Any, shape: tuple[int, ...]) -> Floats:
    try:
        array = np.zeros(shape) if values is None and len(shape) == 1 else np.array(values)
    except ValueError:
        array = np.zeros(0)
    is_numeric = array.shape == shape and array.dtype.kind in "iuf"
    if not is_numeric or not ((array >= 0) & (array <= 1)).all():
        wanted = f"a row of {shape[1]} numbers" if len(shape) > 1 else "a number"
        raise InputError(
            f'The list "{name}" does not fit. Give {wanted} from 0 to 1 for each of the '
            f"{shape[0]} states."
        )
    return array.astype(np.float64)
