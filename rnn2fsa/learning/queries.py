"""A teacher as learners and tests use it: numbers in, numbers out, within a budget.

A query is a remembered prefix and a suffix. Where the teacher can resume from a state, as automata
and steppers can, the prefix's state is kept and the query pays for its suffix only.
"""

from collections.abc import Sequence
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from rnn2fsa import clock
from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Output, number_outputs, plain_output
from rnn2fsa.budget import Meter
from rnn2fsa.errors import TeacherError
from rnn2fsa.learning.protocols import Teacher
from rnn2fsa.learning.scores import NO_ANSWER, TOO_SHORT_TO_OVERFLOW, NoAnswer, answers_of
from rnn2fsa.learning.teachers import checked_answers

MAX_OUTPUTS = 10_000
EMPTY = 0  # the empty prefix

_CHUNK_SECONDS = 0.04
_CHUNK_SYMBOLS = 1 << 17
_WORDS_WORTH_A_CALL, _LIKE_LENGTHS, _MOST_PADDING = 16, 8, 0.25


@runtime_checkable
class NumberingTeacher(Protocol):
    """A teacher that takes words as numbers."""

    classes: tuple[Output, ...]

    def classify(self, words: WordBatch) -> Ints: ...


@runtime_checkable
class Resumable(NumberingTeacher, Protocol):
    def initial_states(self, count: int) -> Floats: ...

    def advance(self, states: Floats, words: WordBatch) -> Floats: ...

    def read(self, states: Floats) -> Floats: ...


def check_output_count(count: int) -> None:
    if count > MAX_OUTPUTS:
        raise TeacherError(
            f"The teacher gave over {MAX_OUTPUTS:,} different outputs. "
            "Round them, or sort them into classes."
        )


def _of_like_lengths(lengths: Ints) -> int:
    """How many of these rising lengths go together, before padding costs more than a call."""
    symbols = np.cumsum(lengths)
    padding = np.arange(1, len(lengths) + 1) * lengths - symbols
    allowed = _WORDS_WORTH_A_CALL * (lengths + _LIKE_LENGTHS) + _MOST_PADDING * symbols
    return int(np.append(padding > allowed, True).argmax())


class Queries:
    """An answer is a position in `outputs`, which grows as new ones turn up.

    With `symbols`, the alphabet is only those of the teacher's. Raises `BudgetSpent`.
    """

    def __init__(
        self, teacher: Teacher, meter: Meter | None = None, symbols: Ints | None = None
    ) -> None:
        self.meter = meter or Meter()
        self._payer = self  # whose meter is charged
        if isinstance(teacher, Queries):
            self._payer, teacher = self if meter else teacher, teacher.teacher
        self.teacher: Teacher = teacher
        self._symbols = np.arange(len(teacher.alphabet)) if symbols is None else symbols
        self._whole_alphabet = Alphabet(teacher.alphabet)
        self.alphabet = Alphabet(self._whole_alphabet.decode(self._symbols.tolist()))
        self._classifier = teacher if isinstance(teacher, NumberingTeacher) else None
        self._stepper = teacher if isinstance(teacher, Resumable) else None
        self.outputs: list[Output] = []
        self._codes: dict[Output, int] = {}
        self._classes = 0  # of a classifier's, that have been numbered
        self.codes([])
        self.prefixes = WordBatch.of([[]])
        self._states: NDArray[Any] = np.zeros(1, np.int32)
        if self._stepper:
            self._states = self._stepper.initial_states(1)
        elif isinstance(teacher, Automaton):
            self._states += teacher.initial
        self._chunk = 1024
        self._longest_chunk = min(_CHUNK_SYMBOLS, (1 << 24) // self._states[0].size)

    @staticmethod
    def of(teacher: Teacher) -> "Queries":
        return teacher if isinstance(teacher, Queries) else Queries(teacher)

    @property
    def symbols(self) -> Ints:
        """The teacher's number for each symbol of `alphabet`."""
        return self._symbols

    def add_symbols(self, symbols: Ints) -> None:
        """More of the teacher's. Those so far keep their numbers."""
        self._symbols = np.append(self._symbols, symbols)
        self.alphabet = Alphabet(self._whole_alphabet.decode(self._symbols.tolist()))

    def remember(self, prefixes: Ints, symbols: Ints) -> Ints:
        """Extend each prefix by a symbol, and number the results in turn."""
        known, steps = len(self.prefixes), WordBatch.of_rows(symbols[:, None])
        longer = self.prefixes.take(prefixes).followed_by(steps)
        self.prefixes = WordBatch.join([self.prefixes, longer])
        states, steps = self._states[prefixes], steps.mapped(self._symbols)
        if self._stepper:
            states = self._stepper.advance(states, steps)
        elif isinstance(self.teacher, Automaton):
            states = tables.walk(self.teacher.transitions, states, steps)
        if len(self.prefixes) > len(self._states):
            shape = (2 * len(self.prefixes), *self._states.shape[1:])
            self._states = np.resize(self._states, shape)
        self._states[known : len(self.prefixes)] = states
        return np.arange(known, len(self.prefixes))

    def ask(self, suffixes: WordBatch, prefixes: Ints | int = EMPTY) -> Ints:
        """A learner needs an answer to every word, so it gets the first class in a gap."""
        return np.maximum(self.ask_with_gaps(suffixes, prefixes), 0)

    def ask_with_gaps(self, suffixes: WordBatch, prefixes: Ints | int = EMPTY) -> Ints:
        """`NO_ANSWER` where the empty word or a long one gets NaN. Any other raises `NoAnswer`."""
        prefixes = np.broadcast_to(prefixes, len(suffixes))
        answers = self._in_order_of_length(prefixes, suffixes)
        if len(gaps := np.flatnonzero(answers == NO_ANSWER)):
            self.note_gaps(self.prefixes.take(prefixes[gaps]).followed_by(suffixes.take(gaps)))
        return answers

    def note_gaps(self, words: WordBatch) -> None:
        """Of words that got NaN."""
        if len(words):
            short = words.take((words.lengths > 0) & (words.lengths <= TOO_SHORT_TO_OVERFLOW))
            if len(short):
                raise NoAnswer.to(min(short.decode(self.alphabet), key=len), self.alphabet)
            self._payer.meter.note_unanswered(int(words.lengths.min()))

    def _in_order_of_length(self, prefixes: Ints, suffixes: WordBatch) -> Ints:
        self._payer.meter.spend(len(suffixes))
        if not self.pays_for_prefix:
            return self._in_chunks(prefixes, suffixes, suffixes.lengths)
        # A black box pads a batch to its longest word, so it gets words of like lengths together.
        lengths = suffixes.lengths + self.prefixes.lengths[prefixes]
        order, answers = np.argsort(lengths, kind="stable"), np.empty(len(suffixes), np.int32)
        answers[order] = self._in_chunks(prefixes[order], suffixes.take(order), lengths[order])
        return answers

    def _in_chunks(self, prefixes: Ints, suffixes: WordBatch, lengths: Ints) -> Ints:
        """Each takes a moment, so that a time limit is kept."""
        answers, done = np.empty(len(suffixes), np.int32), 0
        meter, weights = self._payer.meter, np.append(0, np.cumsum(lengths + 1))
        while done < len(suffixes):
            meter.spend(0)
            chunk = self._chunk if meter.budget.seconds else self._longest_chunk
            stop = int(np.searchsorted(weights, weights[done] + chunk))
            if self.pays_for_prefix and stop - done > _WORDS_WORTH_A_CALL:
                stop = done + _of_like_lengths(lengths[done:stop])
            part, began = slice(done, stop), clock.now()
            answers[part] = self._answers(prefixes[part], suffixes.take(part))
            is_slow = meter.budget.seconds and clock.now() - began > _CHUNK_SECONDS
            if not is_slow and stop < len(suffixes):
                self._chunk = min(2 * self._chunk, self._longest_chunk)
            done = stop
        return answers

    def answer(self, words: Sequence[Word]) -> list[Output]:
        return [self.outputs[code] for code in self.ask(WordBatch.encode(self.alphabet, words))]

    def predictions(self, hypothesis: Automaton, words: WordBatch) -> Ints:
        """A hypothesis's answers, numbered like the teacher's."""
        found, values = hypothesis.reordered(self.alphabet).classify_from(words, hypothesis.initial)
        return self.codes(values)[found]

    def disagrees(self, hypothesis: Automaton, words: WordBatch) -> Bools:
        """A Mealy machine says nothing of the empty word."""
        asked = words.lengths >= (hypothesis.kind == "mealy")
        words, differs = words.take(asked), np.zeros(len(words), bool)
        differs[asked] = self.ask(words) != self.predictions(hypothesis, words)
        return differs

    def codes(self, outputs: Sequence[Output]) -> Ints:
        new = self._classifier.classes[self._classes :] if self._classifier else ()
        self._classes += len(new)
        for output in (*new, *outputs):  # so that a classifier's own numbers hold
            if output not in self._codes:
                self._codes[output] = len(self.outputs)
                self.outputs.append(output)
        if not self._classifier:
            check_output_count(len(self.outputs))
        return np.array([self._codes[output] for output in outputs], np.int32)

    def confirm(self, suffixes: WordBatch, prefixes: Ints, answers: Ints) -> None:
        """Ask again for the answers on which a new state rests."""
        changed = np.flatnonzero(self.ask(suffixes, prefixes) != answers)
        if len(changed):
            raise self.contradiction(prefixes[changed[0]], suffixes[changed[0]])

    def contradiction(self, prefix: int, suffix: Ints) -> TeacherError:
        word = self.alphabet.format(self.alphabet.decode([*self.prefixes[prefix], *suffix]))
        return TeacherError(
            f"The teacher contradicted itself on the word {word}. "
            "It must give the same answer each time, so turn off dropout and other randomness."
        )

    @property
    def pays_for_prefix(self) -> bool:
        return not self._stepper and not isinstance(self.teacher, Automaton)

    def _answers(self, prefixes: Ints, suffixes: WordBatch) -> Ints:
        if self.pays_for_prefix and prefixes.any():
            suffixes = self.prefixes.take(prefixes).followed_by(suffixes)
        words = suffixes.mapped(self._symbols)
        if self._stepper and prefixes.any():
            scores = self._stepper.read(self._stepper.advance(self._states[prefixes], words))
            return answers_of(scores)
        if self._classifier:
            found = self._classifier.classify(words)
            self.codes([])  # its classes may have grown
            return found
        if isinstance(self.teacher, Automaton):
            found, values = self.teacher.classify_from(words, self._states[prefixes])
        else:
            answers = checked_answers(self.teacher, words.decode(self._whole_alphabet))
            found, values = number_outputs(map(plain_output, answers))
        return self.codes(values)[found]
