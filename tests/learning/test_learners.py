"""One contract for every learner."""

import itertools
import random

import numpy as np
import pytest
from hypothesis import given

from rnn2fsa.automata.formats import read_automaton
from rnn2fsa.automata.machines import DFA, KINDS, Moore
from rnn2fsa.budget import Budget
from rnn2fsa.errors import InputError, TeacherError
from rnn2fsa.languages.strategies import automata
from rnn2fsa.learning.kearns_vazirani import KearnsVazirani
from rnn2fsa.learning.lstar import LStar
from rnn2fsa.learning.protocols import Counterexamples, NoneFound, Proved
from rnn2fsa.learning.symbol_groups import Grouped
from rnn2fsa.learning.teachers import FunctionTeacher
from rnn2fsa.networks.wrappers import Cached, Counted
from rnn2fsa.workflows.learn import learn

LEARNERS = {
    "kv": KearnsVazirani,
    "lstar": LStar,
    "angluin": lambda: LStar(all_prefixes=True),
    "grouped kv": lambda: Grouped(KearnsVazirani()),
    "grouped lstar": lambda: Grouped(LStar()),
}
every_learner = pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)
THIRDS = DFA("ab", [[1, 0], [2, 1], [0, 2]], [True, False, False])


class Says:
    def __init__(self, *words):
        self.words = tuple(map(tuple, words))

    def check(self, hypothesis, teacher, meter):
        return Counterexamples(self.words)


@every_learner
@pytest.mark.parametrize("kind", KINDS)
def test_an_exact_teacher_gives_the_minimal_machine(make, kind):
    @given(automata(kind=kind, max_states=12))
    def law(target):
        learned = learn(target, learner=make())
        assert learned.automaton == target.minimised()
        assert isinstance(learned.outcome, Proved)

    law()


@every_learner
def test_protocols_are_learned_exactly(make, shared):
    for folder in ("protocols", "radboud"):
        for path in (shared / "formats" / folder).glob("*.dot"):
            target = read_automaton(path)
            assert learn(target, learner=make()).automaton == target.minimised(), path.name


@every_learner
def test_a_function_is_a_teacher_and_sampling_proves_nothing(make):
    learned = learn(lambda word: word.count("a") % 3 == 0, alphabet="ab", learner=make())
    assert learned.automaton == THIRDS
    assert isinstance(learned.outcome, NoneFound)


def test_a_function_of_long_symbols_gets_tuples_and_may_give_classes():
    learned = learn(lambda word: word[-1] if word else "none", alphabet=["up", "down"])
    assert learned.automaton == Moore(["up", "down"], [[1, 2]] * 3, ["none", "up", "down"])


@every_learner
def test_refining_makes_the_hypothesis_right_on_every_word_given(make):
    learner = make()
    learner.start(FunctionTeacher(lambda word: len(word) in (5, 9), "ab"), "dfa")
    words = [tuple("ababa"), tuple("bbbbbbbbb")]
    learner.refine(words)
    assert learner.hypothesis().answer(words) == [True, True]


@every_learner
@pytest.mark.parametrize("words", [["bbb"], [""], []])
def test_a_word_that_is_no_counterexample_is_an_error(make, words):
    with pytest.raises(TeacherError, match="counterexample"):
        learn(lambda _: True, alphabet="ab", learner=make(), equivalence=Says(*words))


@every_learner
@pytest.mark.parametrize("noise", [0.5, 0.01])
@pytest.mark.parametrize("kind", ["dfa", "mealy"])
def test_a_teacher_that_contradicts_itself_is_an_error(make, noise, kind):
    rng = random.Random(0)
    with pytest.raises(TeacherError, match="contradict"):
        learn(lambda _: rng.random() < noise, alphabet="ab", learner=make(), kind=kind)


@every_learner
def test_a_teacher_that_never_repeats_itself_is_an_error(make):
    counter = itertools.count()
    with pytest.raises(TeacherError, match="contradict"):
        learn(lambda _: next(counter), alphabet="ab", learner=make())


def test_a_teacher_must_answer_every_word():
    class Lazy:
        alphabet = THIRDS.alphabet

        def answer(self, words):
            return [True]

    with pytest.raises(TeacherError, match="1 answers for"):
        learn(Lazy())


@every_learner
def test_a_language_that_is_not_regular_ends_with_the_budget(make):
    def even(word):
        return word.count("a") == word.count("b")

    learned = learn(even, alphabet="ab", learner=make(), budget=Budget(queries=3000))
    assert learned.queries <= 3000
    assert not isinstance(learned.outcome, Proved | NoneFound)


def test_thousands_of_symbols_cost_about_as_much_as_their_groups():
    moves = np.arange(5000) % 3
    table = (np.arange(20)[:, None] * 2 + moves) % 20
    target = DFA([f"w{n}" for n in range(5000)], table, np.arange(20) % 7 == 0)
    learned = learn(target)
    assert learned.automaton == target.minimised()
    assert learned.queries < table.size / 5


def test_a_teachers_alphabet_may_be_a_plain_tuple():
    class Even:
        alphabet = ("b", "a")

        def answer(self, words):
            return [word.count("a") % 2 == 0 for word in words]

    assert learn(Even()).automaton == DFA("ba", [[0, 1], [1, 0]], [True, False])


def test_a_function_needs_an_alphabet():
    with pytest.raises(InputError, match="alphabet"):
        learn(len)


def test_the_cache_asks_once_and_stays_within_its_bound():
    counted = Counted(THIRDS)
    cached = Cached(counted, max_words=2)
    words = [("a",), (), ("a",), ("a", "a", "a")]
    assert cached.answer(words) == [False, True, False, True]
    assert (counted.queries, counted.symbols) == (3, 4)
    cached.answer([("a",)])
    assert counted.queries == 3
    cached.answer([()])
    assert counted.queries == 4
