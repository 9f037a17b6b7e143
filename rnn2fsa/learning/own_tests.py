"""Equivalence queries that a teacher answers by itself."""

from collections.abc import Iterable
from typing import Protocol, runtime_checkable

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Automaton, Moore
from rnn2fsa.budget import Meter
from rnn2fsa.errors import InputError, TeacherError
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.learning.protocols import (
    Counterexamples,
    EquivalenceTest,
    NoneFound,
    Outcome,
    Proved,
    Teacher,
)
from rnn2fsa.learning.queries import Queries
from rnn2fsa.learning.teachers import unwrapped

_WORDS_A_STATE, _TAIL = 4, 8


class Exact:
    """Compares with the teacher's own automaton, so that agreement is proved."""

    name = "exact"

    def __init__(self, target: Automaton | None = None) -> None:
        self._target = target

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        target = self._target or automaton_of(teacher)
        if target is None:
            raise InputError("This teacher is no automaton, so Exact cannot test it. Use another.")
        if not (words := hypothesis.separating_words(target, hypothesis.size)):
            return Proved(target)
        # The shortest words share a few faults, while random ones show many in one round.
        shape = (_WORDS_A_STATE * hypothesis.size, min(len(words[0]), _TAIL) + _TAIL)
        rng = np.random.default_rng(hypothesis.size)
        drawn = WordBatch.of_rows(rng.integers(len(target.alphabet), size=shape))
        wrong = drawn.take(Queries(target).disagrees(hypothesis, drawn))
        more = wrong.take(slice(hypothesis.size - len(words))).decode(target.alphabet)
        return Counterexamples(tuple(dict.fromkeys([*words, *more])))


@runtime_checkable
class _Answering(Teacher, Protocol):
    def equivalence(self, hypothesis: Automaton) -> Outcome | str | Iterable[str] | None: ...


class _TeachersMethod:
    name = "teacher"

    def __init__(self, teacher: _Answering) -> None:
        self._teacher = teacher

    def check(self, hypothesis: Automaton, teacher: Teacher, meter: Meter) -> Outcome:
        if type(hypothesis) is Moore and all(type(each) is bool for each in hypothesis.outputs):
            hypothesis = DFA(
                hypothesis.alphabet, hypothesis.transitions, hypothesis.outputs, hypothesis.initial
            )
        reply = self._teacher.equivalence(hypothesis)
        if isinstance(reply, Outcome):
            return reply
        if reply is None:
            return NoneFound(0, "the teacher knows no counterexample")
        if not isinstance(reply, Iterable):
            raise TeacherError(
                f"The teacher's `equivalence` gave {reply!r}. Return a word on which the "
                "hypothesis is wrong, or None."
            )
        return Counterexamples((hypothesis.alphabet.word(reply),))


def own_test_of(teacher: object) -> EquivalenceTest | None:
    """Its `equivalence` method, or else the exact test if it is an automaton."""
    if isinstance(inner := unwrapped(teacher), _Answering):
        return _TeachersMethod(inner)
    return Exact() if automaton_of(inner) else None


def automaton_of(teacher: object) -> Automaton | None:
    """The teacher itself, or a regular grammar's automaton."""
    teacher = unwrapped(teacher)
    target = teacher.automaton if isinstance(teacher, Grammar) else teacher
    return target if isinstance(target, Automaton) else None
