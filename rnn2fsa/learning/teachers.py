"""A function as a teacher, and what every teacher can be asked."""

from collections.abc import Callable, Iterable, Sequence
from typing import Protocol, runtime_checkable

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import TeacherError
from rnn2fsa.learning.protocols import Teacher


class FunctionTeacher:
    """The function gets one word: a string where every symbol is one character, else a tuple."""

    def __init__(self, function: Callable[..., Output], alphabet: Iterable[str]) -> None:
        self.alphabet = Alphabet(alphabet)
        self._function = function

    def answer(self, words: Sequence[Word]) -> list[Output]:
        spell = "".join if self.alphabet.is_characters else tuple
        return [self._function(spell(word)) for word in words]


@runtime_checkable
class _Wrapping(Protocol):
    wrapped: Teacher


def unwrapped(teacher: object) -> object:
    """The teacher inside all wrappers: the one to prove, or to ask for its own test."""
    while isinstance(teacher, _Wrapping):
        teacher = teacher.wrapped
    return teacher


def checked_answers(teacher: Teacher, words: Sequence[Word]) -> Sequence[Output]:
    answers = list(teacher.answer(words))
    if len(answers) != len(words):
        raise TeacherError(
            f"The teacher gave {len(answers)} answers for {len(words)} words. Give one a word."
        )
    return answers
