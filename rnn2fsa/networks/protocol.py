"""What extraction and verification see of a network."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.learning.own_tests import own_test_of
from rnn2fsa.learning.protocols import EquivalenceTest
from rnn2fsa.learning.scores import NO_ANSWER, NoAnswer, answers_of

ACCEPTOR = (False, True)
Part = TypeVar("Part")

_FLOATS_AT_ONCE = 1 << 22
_NEAR_TIE = 1e-3


class Model(ABC):
    """A classifier of words, and so a teacher. One that is no `Stepper` is a black box."""

    alphabet: Alphabet
    classes: tuple[Output, ...]  # (False, True) for an acceptor
    class_names: tuple[str, ...] = ()  # for reject and accept, where the owner has their own
    assumptions: tuple[str, ...] = ()  # made in reading it
    is_mealy = False  # whether it was trained to write one output for each symbol
    reference: "Model | None" = None  # the user's own code, where this is a faster copy of it

    @property
    def kind(self) -> str:
        """The kind of automaton that suits it."""
        return "mealy" if self.is_mealy else "dfa" if self.classes == ACCEPTOR else "moore"

    @property
    def own_test(self) -> EquivalenceTest | None:
        """How it answers equivalence queries by itself, if it does."""
        return own_test_of(self)

    @abstractmethod
    def scores(self, words: WordBatch) -> Floats:
        """(words, classes). The first greatest score is the answer."""

    def classify(self, words: WordBatch) -> Ints:
        """Each word's answer, as a position in `classes`, or `NO_ANSWER` where a score is NaN."""
        return answers_of(self.scores(words))

    def answer(self, words: Sequence[Word]) -> list[Output]:
        """Raises `NoAnswer` where a score is NaN, as `run` and `replay` do."""
        return self._named(words, self.classify(WordBatch.encode(self.alphabet, words)))

    def _named(self, words: Sequence[Word], codes: Ints) -> list[Output]:
        if len(unanswered := np.flatnonzero(codes == NO_ANSWER)):
            raise NoAnswer.to(tuple(words[unanswered[0]]), self.alphabet)
        return [self.classes[code] for code in codes.tolist()]

    def run(self, word: str | Iterable[str]) -> Output:
        return self.answer([self.alphabet.word(word)])[0]

    def can_answer(self, word: Word) -> bool:
        """False where the answer is only a placeholder: most modules cannot take the empty word."""
        return True

    def replay(self, word: Word) -> Output:
        """Answer for one word alone, in the way that is closest to the user's own code."""
        return self.replay_all([word])[0]

    def replay_all(self, words: Sequence[Word]) -> list[Output]:
        if self.reference is None:
            return self.recomputed(words)
        theirs = [word for word in words if self.reference.can_answer(word)]
        answers = dict(zip(theirs, self.reference.replay_all(theirs), strict=True))
        ours = [word for word in words if word not in answers]
        answers |= zip(ours, self.recomputed(ours) if ours else [], strict=True)
        return [answers[word] for word in words]

    def recomputed(self, words: Sequence[Word]) -> list[Output]:
        """The answers that the words get alone, by other means than `scores` if there are any."""
        return [self.run(word) for word in words]

    def settled(self, words: Sequence[Word], scores: Callable[[WordBatch], Floats]) -> list[Output]:
        """Together, and then singly those that another batch could round the other way."""
        batch = WordBatch.encode(self.alphabet, words)
        together = scores(batch)
        for index in np.flatnonzero(is_near_tie(together)) if len(words) > 1 else ():
            together[index] = scores(batch.take(slice(index, index + 1)))[0]
        return self._named(words, answers_of(together))


class WordWriter(Model):
    """A model that writes a word for each word that it reads."""

    target_alphabet: Alphabet

    @abstractmethod
    def transduce_all(self, words: Sequence[str | Iterable[str]], *, beam: int = 1) -> list[Word]:
        """The word that it writes for each."""


@np.errstate(invalid="ignore", over="ignore")
def is_near_tie(scores: Floats) -> Bools:
    """Whether rounding could change a word's answer."""
    ranked = np.sort(scores, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2] < _NEAR_TIE)


class Stepper(Model):
    """An initial state, a step over a batch, and an output. States are float32 rows."""

    @property
    def reads_cheaply(self) -> bool:
        """Whether `read` is known to cost no more than about a step."""
        return False

    @property
    @abstractmethod
    def initial_state(self) -> Floats:
        """(width,)"""

    @abstractmethod
    def step(self, states: Floats, symbols: Ints) -> Floats:
        """The states after one symbol each: (n, width) and (n,) give (n, width)."""

    @abstractmethod
    def read(self, states: Floats) -> Floats:
        """The scores if the words end here: (n, width) gives (n, classes)."""

    def initial_states(self, count: int) -> Floats:
        return np.tile(self.initial_state, (count, 1))

    def spread(self, work: Callable[[Part], object], parts: Iterable[Part]) -> None:
        """Do work that uses this network on each part: on several cores, if it allows that."""
        for part in parts:
            work(part)

    def advance(self, states: Floats, words: WordBatch) -> Floats:
        """The states after one word each."""
        states = states.copy()
        for going, symbols in words.by_step():
            states[going] = self.step(states[going], symbols)
        return states

    def trace(self, states: Floats, words: WordBatch) -> Floats:
        """The state after every symbol, in the order of `words.symbols`."""
        states = states.copy()
        trace = np.empty((len(words.symbols), states.shape[1]), np.float32)
        for step, (going, symbols) in enumerate(words.by_step()):
            states[going] = trace[words.offsets[going] + step] = self.step(states[going], symbols)
        return trace

    def scores(self, words: WordBatch) -> Floats:
        scores = np.empty((len(words), len(self.classes)), np.float32)
        count = max(_FLOATS_AT_ONCE // len(self.initial_state), 1)
        for first in range(0, len(words), count):
            part = words.take(slice(first, first + count))
            states = self.advance(self.initial_states(len(part)), part)
            scores[first : first + count] = self.read(states)
        return scores
