"""What L* and the discrimination-tree learner have in common.

Both keep an access word for each state, and both find the fault behind a counterexample by Rivest
and Schapire's search (1993). Here the search runs for many counterexamples at once, and it gallops
from the end of the word, so that the suffixes that it finds are short.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import KINDS, Automaton
from rnn2fsa.errors import InputError, TeacherError
from rnn2fsa.learning.protocols import Teacher
from rnn2fsa.learning.queries import Queries


class Breakpoints(NamedTuple):
    """Transitions that are wrong: `suffixes` tell where they lead from where they should."""

    states: Ints
    symbols: Ints
    suffixes: WordBatch
    own_answers: Ints  # for the state's access word, the symbol and the suffix
    target_answers: Ints  # for the target's access word and the suffix


class ActiveLearner(ABC):
    _queries: Queries
    _access: Ints  # each state's prefix in `_queries`
    _transitions: Ints
    _labels: Ints  # by state, or for a Mealy machine by transition

    def start(self, teacher: Teacher, kind: str = "dfa") -> None:
        if kind not in KINDS:
            raise InputError(f"The kind {kind!r} is unknown. Use {', '.join(KINDS)}.")
        self._queries = Queries.of(teacher)
        self._kind = kind
        self._width = len(teacher.alphabet)
        self._begin()

    def hypothesis(self) -> Automaton:
        order, table = tables.renumber(self._transitions, 0)
        outputs = np.array(self._queries.outputs, object)[self._labels[order]].tolist()
        return KINDS[self._kind](self._queries.alphabet, table, outputs)

    def refine(self, counterexamples: Sequence[Word]) -> None:
        words = WordBatch.encode(self._queries.alphabet, counterexamples)
        truth = self._queries.ask(words)
        wrong = self._wrong(words, truth)
        if not len(words) or len(wrong) < len(words):
            raise no_counterexample(self._queries, counterexamples, wrong)
        while len(wrong):
            words, truth, size = words.take(wrong), truth[wrong], len(self._transitions)
            self._correct(words, truth)
            if len(self._transitions) <= size:
                raise self._queries.contradiction(0, words[0])
            wrong = self._wrong(words, truth)

    def correct_once(self, words: WordBatch) -> None:
        """Mend one transition for each wrong word, though the word may stay wrong."""
        self._correct(words, self._queries.ask(words))

    def take_new_symbols(self) -> None:
        """Go on with the states so far, after `Queries.add_symbols`. Not for a Mealy machine."""
        known, self._width = self._width, len(self._queries.alphabet)
        self._widen(np.arange(known, self._width))

    @abstractmethod
    def _widen(self, symbols: Ints) -> None:
        """Find where these symbols lead from every state."""

    @abstractmethod
    def _begin(self) -> None:
        """Build the first hypothesis."""

    @abstractmethod
    def _correct(self, words: WordBatch, truth: Ints) -> None:
        """Gain at least one state from words on which the hypothesis is wrong."""

    @property
    def _is_mealy(self) -> bool:
        return self._kind == "mealy"

    def _wrong(self, words: WordBatch, truth: Ints) -> Ints:
        wrong = self._predictions(words) != truth
        return np.flatnonzero(wrong & (words.lengths >= self._is_mealy))

    def _predictions(self, words: WordBatch) -> Ints:
        states, starts = tables.paths(self._transitions, 0, words)
        if not self._is_mealy:
            return np.asarray(self._labels[states[starts + words.lengths]])
        last = np.append(0, words.symbols)[words.offsets[1:]]
        return np.asarray(self._labels[states[starts + words.lengths - 1], last])

    def _breakpoints(self, words: WordBatch, truth: Ints) -> Breakpoints:
        """Swap ever shorter prefixes for their access words, until the answer changes."""
        states, starts = tables.paths(self._transitions, 0, words)
        predicted, at_low = self._predictions(words), truth.copy()
        low, high = np.zeros(len(words), np.int64), words.lengths - self._is_mealy
        if len(short := np.flatnonzero(high == 0)):
            raise self._queries.contradiction(0, words[short[0]])
        stride = 1
        while len(open_ := np.flatnonzero(high - low > 1)):
            middle = np.maximum(high[open_] - stride, (low[open_] + high[open_]) // 2)
            rest = words.spans(words.offsets[open_] + middle, words.lengths[open_] - middle)
            answers = self._queries.ask(rest, self._access[states[starts[open_] + middle]])
            same = answers == predicted[open_]
            high[open_[same]], low[open_[~same]] = middle[same], middle[~same]
            at_low[open_[~same]] = answers[~same]
            stride = min(2 * stride, 1 << 30)
        sources, cut = states[starts + low], words.offsets[:-1] + low
        suffixes = words.spans(cut + 1, words.lengths - high)
        self._queries.confirm(
            WordBatch.join([words.spans(cut, words.lengths - low), suffixes]),
            self._access[np.append(sources, states[starts + high])],
            np.append(at_low, predicted),
        )
        return Breakpoints(sources, words.symbols[cut], suffixes, at_low, predicted)


def no_counterexample(queries: Queries, words: Sequence[Word], wrong: Ints) -> TeacherError:
    if not words:
        return TeacherError("The list of counterexamples is empty. Give one, or `NoneFound`.")
    word = queries.alphabet.format(words[min(set(range(len(words))) - set(wrong.tolist()))])
    return TeacherError(
        f"The word {word} is no counterexample: the hypothesis already gives the teacher's answer. "
        "Either the equivalence test is wrong, or the teacher contradicts itself."
    )
