"""Any teacher as a model: an automaton, a grammar, or the user's own object."""

from typing import Protocol, runtime_checkable

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Mealy, Moore, Output, number_outputs, plain_output
from rnn2fsa.automata.probabilistic import ProbabilisticDFA
from rnn2fsa.errors import ModelFailure, TeacherError
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.learning.own_tests import Exact, automaton_of, own_test_of
from rnn2fsa.learning.protocols import EquivalenceTest, Teacher
from rnn2fsa.learning.queries import check_output_count
from rnn2fsa.learning.teachers import checked_answers, unwrapped
from rnn2fsa.loading.live.guard import running_user_code
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import ACCEPTOR, Model

_PROBE_LENGTHS = np.append(0, np.repeat(np.arange(1, 9), 16))


def as_model(teacher: Teacher | ProbabilisticDFA) -> Model:
    if isinstance(teacher, ProbabilisticDFA):
        width = len(teacher.alphabet)
        end = width if teacher.has_end else None
        return LanguageModel(_Distributions(teacher), range(width), end, are_probabilities=True)
    return teacher if isinstance(teacher, Model) else TeacherModel(teacher)


@runtime_checkable
class _Listing(Protocol):
    classes: tuple[Output, ...]


class TeacherModel(Model):
    """Its `classes` begin as the outputs on some short words, and grow as others turn up."""

    def __init__(self, teacher: Teacher) -> None:
        self.wrapped, self.alphabet = teacher, Alphabet(teacher.alphabet)
        target = automaton_of(teacher)
        self.is_mealy = isinstance(target, Mealy)
        self._target = _as_moore(target) if isinstance(target, Mealy) else target
        if self._target:
            outputs = self._target.labels[1]
        elif isinstance(inner := unwrapped(teacher), _Listing):
            outputs = list(map(plain_output, inner.classes))
        else:
            symbols = np.random.default_rng(0).integers(
                len(self.alphabet), size=_PROBE_LENGTHS.sum()
            )
            outputs = self._asked(WordBatch.of_lengths(symbols, _PROBE_LENGTHS))[1]
        self._is_acceptor = all(type(output) is bool for output in outputs)
        self.classes = ACCEPTOR if self._is_acceptor else tuple(outputs)

    @property
    def own_test(self) -> EquivalenceTest | None:
        return Exact(self._target) if self._target else own_test_of(self)

    def scores(self, words: WordBatch) -> Floats:
        codes = self.classify(words)
        return np.asarray(codes[:, None] == np.arange(len(self.classes)), np.float32)

    def classify(self, words: WordBatch) -> Ints:
        found, outputs = self._asked(words)
        known = {output: code for code, output in enumerate(self.classes)}
        if new := [output for output in outputs if output not in known]:
            if self._is_acceptor:
                raise TeacherError(
                    f"The teacher gave {new[0]!r}, after only True and False. "
                    "List all its outputs in an attribute `classes`."
                )
            check_output_count(len(self.classes) + len(new))
            known |= {output: len(known) + code for code, output in enumerate(new)}
            self.classes = tuple(known)
        return np.array([known[output] for output in outputs], np.int32)[found]

    def _asked(self, words: WordBatch) -> tuple[Ints, list[Output]]:
        if self._target and isinstance(self.wrapped, Automaton | Grammar):
            return self._target.classify_from(words, self._target.initial)
        spelled = words.decode(self.alphabet)
        try:
            with running_user_code():
                answers = checked_answers(self.wrapped, spelled)
        except ModelFailure as error:
            raise ModelFailure(f"The teacher failed: {error}.") from error.__cause__
        if self._target and self.is_mealy:  # which has no answer for the empty word
            start = self._target.run(())
            answers = [
                answer if word else start for word, answer in zip(spelled, answers, strict=True)
            ]
        return number_outputs(map(plain_output, answers))


class _Distributions(Model):
    def __init__(self, automaton: ProbabilisticDFA) -> None:
        self.alphabet, self._automaton = automaton.alphabet, automaton
        self.classes = tuple(range(len(self.alphabet) + 2))

    def scores(self, words: WordBatch) -> Floats:
        return self._automaton.after(words)


def _as_moore(machine: Mealy) -> Moore:
    """A state for each pair of a state and the output that led there."""
    columns = machine.alphabet.positions

    def step(pair: tuple[int, Output], symbol: str) -> tuple[int, Output]:
        return machine.step(pair[0], symbol), machine.outputs[pair[0]][columns[symbol]]

    start = machine.initial, machine.outputs[machine.initial][0]
    return Moore.explore(machine.alphabet, start, step, lambda pair: pair[1])
