"""Every sort of teacher goes through `extract`, `learn` and `rounds`."""

import copy
import pickle

import numpy as np
import pytest

import rnn2fsa
from rnn2fsa import DFA, Budget, Cached, Counted, InputError, LStar, Mealy, Stepper, TeacherError
from rnn2fsa.learning.queries import Queries
from tests.extraction.made import network_of

THIRDS = DFA("01", [[0, 1], [2, 0], [1, 2]], [True, False, False])
BUDGET = Budget(queries=4000)


class Multiples:
    alphabet = ("0", "1")

    def __init__(self):
        self.asked = []

    def answer(self, words):
        self.asked += words
        return [int("0" + "".join(word), 2) % 3 == 0 for word in words]


class Knowing(Multiples):
    tests = 0

    def equivalence(self, hypothesis):
        self.tests += 1
        return THIRDS.separating_word(hypothesis)


class Remainder(Stepper):
    alphabet, classes, initial_state = THIRDS.alphabet, (False, True), np.float32([0])

    def step(self, states, symbols):
        return np.float32((2 * states + symbols[:, None]) % 3)

    def read(self, states):
        return np.hstack([states, 0.5 - states])


TEACHERS = {
    "network": lambda: network_of(THIRDS),
    "wrapped network": lambda: Cached(Counted(network_of(THIRDS))),
    "stepper": Remainder,
    "grammar": lambda: rnn2fsa.load_grammar("(0|1(01*0)*1)*"),
    "automaton": lambda: THIRDS,
    "wrapped automaton": lambda: Counted(THIRDS),
    "function": lambda: rnn2fsa.FunctionTeacher(THIRDS.accepts, "01"),
    "object": Multiples,
    "wrapped object": lambda: Counted(Cached(Multiples())),
    "object with equivalence": Knowing,
}


@pytest.mark.parametrize("name", TEACHERS)
def test_every_teacher_gives_its_language(name, tmp_path):
    result = rnn2fsa.extract(TEACHERS[name](), budget=BUDGET, run=tmp_path)
    assert result.rule.automaton == THIRDS and not result.faults
    assert rnn2fsa.load_extraction(tmp_path).rule.automaton == THIRDS
    assert rnn2fsa.learn(TEACHERS[name]()).automaton == THIRDS


@pytest.mark.parametrize("teacher", [Multiples(), Counted(network_of(THIRDS))])
def test_verify_takes_a_teacher(teacher):
    result = rnn2fsa.verify(teacher, "[01]*", budget=Budget(seconds=0.5))
    assert result.faults[0].word == ("1",)


def test_outputs_may_be_anything_and_turn_up_late():
    def size(word):
        return None if not word else "long" if len(word) > 9 else 0.5

    result = rnn2fsa.extract(rnn2fsa.FunctionTeacher(size, "ab"), budget=BUDGET)
    assert result.best.automaton.answer([(), ("a",), ("b",) * 10]) == [None, 0.5, "long"]
    constant = rnn2fsa.extract(rnn2fsa.FunctionTeacher(lambda _: "x", "ab"), budget=BUDGET)
    assert constant.rule.automaton.outputs == ("x",)
    late = rnn2fsa.FunctionTeacher(lambda word: len(word) < 10 or "long", "ab")
    with pytest.raises(TeacherError, match="classes"):
        rnn2fsa.extract(late, budget=BUDGET)


@pytest.mark.parametrize("wrap", [lambda teacher: teacher, Counted])
def test_a_mealy_machine_and_a_probabilistic_automaton_are_teachers(wrap):
    delay = Mealy("ab", [[0, 1], [0, 1]], [["a", "a"], ["b", "b"]])
    assert rnn2fsa.extract(wrap(delay), budget=BUDGET).rule.automaton == delay
    odds = rnn2fsa.ProbabilisticDFA("ab", [[1, 0], [0, 1]], [[0.6, 0.2], [0.1, 0.7]], [0.2, 0.2])
    result = rnn2fsa.extract(wrap(rnn2fsa.load_model(odds)), budget=BUDGET)
    assert result.rule.automaton.transitions.tolist() == odds.transitions.tolist()


def test_a_teachers_own_method_answers_equivalence_queries():
    teacher = Knowing()
    *_, last = rnn2fsa.rounds(LStar(), Cached(teacher))
    assert last.hypothesis == THIRDS and isinstance(last.outcome, rnn2fsa.NoneFound)
    for use in (rnn2fsa.learn, lambda each: rnn2fsa.extract(each, budget=BUDGET)):
        use(teacher := Knowing())
        assert teacher.tests
    with pytest.raises(InputError, match="equivalence"):
        next(rnn2fsa.rounds(LStar(), Multiples()))


def test_wrappers_count_and_cache_through_an_extraction():
    counted = Counted(teacher := Multiples())
    rnn2fsa.extract(Cached(counted), budget=BUDGET)
    assert counted.queries == len(teacher.asked) == len(set(teacher.asked))
    assert counted.symbols == sum(map(len, teacher.asked))


def test_a_wrapped_network_can_be_stepped_refined_proved_and_copied():
    inner = Counted(network_of(THIRDS))
    outer = Counted(Cached(inner))
    assert isinstance(outer, Stepper) and not isinstance(Counted(THIRDS), Stepper)
    assert outer.answer([("1", "1")] * 3) == [True] * 3
    assert (outer.queries, outer.symbols, inner.queries, inner.symbols) == (3, 6, 1, 2)
    outer.read(outer.step(outer.initial_states(5), np.ones(5, int)))
    assert (outer.queries, outer.symbols, inner.queries, inner.symbols) == (8, 11, 6, 7)
    for twin in (copy.deepcopy(outer), pickle.loads(pickle.dumps(outer))):
        assert twin.run("11") and twin.queries == 9 and isinstance(twin, Counted)
    learned = rnn2fsa.learn(outer, equivalence=rnn2fsa.AbstractionRefinement())
    assert learned.automaton == THIRDS and inner.queries > 6


@pytest.mark.parametrize("learner", [LStar, rnn2fsa.KearnsVazirani])
def test_a_grouped_learner_keeps_its_states_when_a_group_is_split(learner):
    starts = []

    class Watched(learner):
        def start(self, teacher, kind):
            starts.append(kind)
            super().start(teacher, kind)

    target = rnn2fsa.load_grammar("[a-f]+@[g-k]+[.][x-z]{2}").automaton.minimised()
    assert rnn2fsa.learn(target, learner=rnn2fsa.Grouped(Watched())).automaton == target
    assert len(starts) == 1


def test_a_black_box_gets_words_of_like_lengths_together():
    spreads = []

    class Padding(Multiples):
        def answer(self, words):
            spreads.append(len(words) * max(map(len, words)))
            return super().answer(words)

    words = [("1",) * (300 if n % 50 == 0 else 4 + n % 2) for n in range(1000)]
    assert Queries(Padding()).answer(words) == THIRDS.answer(words)
    assert sum(spreads) < 1.5 * sum(map(len, words))


def test_the_observation_table_shows_itself():
    learner = LStar()
    assert "no table" in str(learner)
    rnn2fsa.learn(DFA(["<b>", "c"], [[1, 0], [0, 1]], [True, False]), learner=learner)
    assert str(learner).split("\n") == [
        "         ε  state",
        "-----------------",
        "ε        1  q0",
        "<b>      0  q1",
        "-----------------",
        "c        1  q0",
        "<b> <b>  1  q0",
        "<b> c    0  q1",
    ]
    assert "&lt;b&gt; c" in learner._repr_html_() and "<b>" not in learner._repr_html_()
