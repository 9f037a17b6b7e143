"""Wrappers that each add one thing to a teacher, and pass on all that it can do.

A wrapped model is a `Model`, a wrapped stepper a `Stepper`, and a wrapped language model a
`LanguageModel`: each wrapper is made as a subclass of what its teacher is.
"""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.predicting import States
from rnn2fsa.learning.protocols import Teacher
from rnn2fsa.learning.teachers import checked_answers
from rnn2fsa.networks.language_models import LanguageModel, SteppedLanguageModel
from rnn2fsa.networks.protocol import Model, Stepper

_MOST_CACHED_SCORES = 1 << 26


class Wrapper:
    def __new__(cls, teacher: Teacher, **_: Any) -> Self:
        ability = next((ours for theirs, ours in _ABILITIES if isinstance(teacher, theirs)), None)
        plain: type = cls
        return object.__new__(_able(plain, ability) if ability else cls)

    def __init__(self, teacher: Teacher) -> None:
        self.wrapped: Any = teacher
        self.alphabet: Any = teacher.alphabet

    def answer(self, words: Sequence[Word]) -> list[Output]:
        self._note(len(words), sum(map(len, words)))
        return list(self.wrapped.answer(words))

    def _note(self, queries: int, symbols: int) -> None:
        """Hears of all work that is about to reach the teacher."""

    def _scores(self, words: WordBatch) -> Floats:
        self._note(len(words), len(words.symbols))
        return np.asarray(self.wrapped.scores(words))


class Counted(Wrapper):
    """Counts the `queries` and `symbols` that reach the teacher.

    Where a network is stepped, each step is a symbol, and each output that is read is a query.
    """

    queries = symbols = 0

    def _note(self, queries: int, symbols: int) -> None:
        self.queries += queries
        self.symbols += symbols


class Cached(Wrapper):
    """Asks for each word once, as long as it is among the `max_words` most recently used.

    Steps of a network pass through, since they start from a state and not from a word.
    """

    def __init__(self, teacher: Teacher, *, max_words: int = 1_000_000) -> None:
        super().__init__(teacher)
        width = len(teacher.classes) if isinstance(teacher, Model) else 1
        self._max_words = min(max_words, _MOST_CACHED_SCORES // width)
        self._known: OrderedDict[Hashable, Any] = OrderedDict()

    def answer(self, words: Sequence[Word]) -> list[Output]:
        keys = [tuple(word) for word in words]
        return self._recalled(
            keys, lambda new: checked_answers(self.wrapped, [keys[n] for n in new])
        )

    def _scores(self, words: WordBatch) -> Floats:
        def ask(new: list[int]) -> list[Floats]:
            return [row.copy() for row in self.wrapped.scores(words.take(np.array(new)))]

        rows = self._recalled([word.tobytes() for word in words], ask)
        return np.array(rows, np.float32).reshape(len(words), len(self.wrapped.classes))

    def _recalled(
        self, keys: Sequence[Hashable], ask: Callable[[list[int]], Sequence[Any]]
    ) -> list[Any]:
        if new := {key: index for index, key in enumerate(keys) if key not in self._known}:
            self._known.update(zip(new, ask([*new.values()]), strict=True))
        found = [self._known[key] for key in keys]
        for key in keys:
            self._known.move_to_end(key)
        while len(self._known) > self._max_words:
            self._known.popitem(last=False)
        return found


class _AsModel(Model, Wrapper):
    _plain: ClassVar[type[Wrapper]]  # `Counted` or `Cached`, which a pickle can name

    def __init__(self, teacher: Model, **options: Any) -> None:
        self._plain.__init__(self, teacher, **options)
        self.classes, self.is_mealy = teacher.classes, teacher.is_mealy
        self.assumptions, self.reference = teacher.assumptions, teacher.reference

    def __reduce__(self) -> tuple[Any, ...]:
        return Wrapper.__new__, (self._plain, self.wrapped), vars(self)

    def scores(self, words: WordBatch) -> Floats:
        return self._scores(words)

    def can_answer(self, word: Word) -> bool:
        return bool(self.wrapped.can_answer(word))

    def replay_all(self, words: Sequence[Word]) -> list[Output]:
        """No cache stands between a replay and the model."""
        self._note(len(words), sum(map(len, words)))
        return list(self.wrapped.replay_all(words))


class _AsStepper(_AsModel, Stepper):
    @property
    def reads_cheaply(self) -> bool:
        return bool(self.wrapped.reads_cheaply)

    @property
    def initial_state(self) -> Floats:
        return np.asarray(self.wrapped.initial_state)

    def step(self, states: Floats, symbols: Ints) -> Floats:
        self._note(0, len(symbols))
        return np.asarray(self.wrapped.step(states, symbols))

    def advance(self, states: Floats, words: WordBatch) -> Floats:
        self._note(0, len(words.symbols))
        return np.asarray(self.wrapped.advance(states, words))

    def trace(self, states: Floats, words: WordBatch) -> Floats:
        self._note(0, len(words.symbols))
        return np.asarray(self.wrapped.trace(states, words))

    def read(self, states: Floats) -> Floats:
        self._note(len(states), 0)
        return np.asarray(self.wrapped.read(states))


class _AsLanguageModel(_AsModel, LanguageModel):
    def __init__(self, teacher: LanguageModel, **options: Any) -> None:
        super().__init__(teacher, **options)
        self.has_end = teacher.has_end

    def begin(self, count: int) -> States:
        return np.asarray(self.wrapped.begin(count))

    def follow(self, states: States, symbols: Ints) -> States:
        self._note(0, len(symbols))
        return np.asarray(self.wrapped.follow(states, symbols))

    def predict(self, states: States) -> Floats:
        self._note(len(states), 0)
        return np.asarray(self.wrapped.predict(states))

    def odds(self, states: States) -> Floats:
        self._note(len(states), 0)
        return np.asarray(self.wrapped.odds(states))

    def after(self, words: WordBatch) -> Floats:
        self._note(len(words), len(words.symbols))
        return np.asarray(self.wrapped.after(words))


class _AsSteppedLanguageModel(_AsStepper, _AsLanguageModel, SteppedLanguageModel):
    pass


_ABILITIES: list[tuple[type, type]] = [
    (SteppedLanguageModel, _AsSteppedLanguageModel),
    (LanguageModel, _AsLanguageModel),
    (Stepper, _AsStepper),
    (Model, _AsModel),
]


@cache
def _able(wrapper: type, ability: type) -> type:
    return type(wrapper.__name__, (ability, wrapper), {"_plain": wrapper})
