import itertools

import numpy as np
import pytest

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import DFA, Mealy
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.learning.protocols import Counterexamples, NoneFound
from rnn2fsa.learning.teachers import FunctionTeacher
from rnn2fsa.networks.protocol import ACCEPTOR, Stepper
from rnn2fsa.search import short_words
from rnn2fsa.search.beams import BeamSearch, beam
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.refinement import Abstraction, AbstractionRefinement
from rnn2fsa.search.short_words import Exhaustive, ShortAnswers, ShortWords
from rnn2fsa.search.shrinking import shrunk
from rnn2fsa.search.walks import Guide, GuidedSampling, pumps, walks
from tests.verification.handmade import EVEN_ONES, EVERYTHING, copy_of, time_bomb

FEW_ONES = [time_bomb("relu", 9), FunctionTeacher(lambda word: word.count("1") < 9, "01")]


class OnALine(Stepper):
    """Its one unit holds the number of an automaton's state, so one cut separates few of them."""

    classes = ACCEPTOR
    initial_state = np.zeros(1, np.float32)

    def __init__(self, automaton):
        self.automaton, self.alphabet = automaton, automaton.alphabet

    def step(self, states, symbols):
        targets = self.automaton.transitions[states[:, 0].astype(int), symbols]
        return targets[:, None].astype(np.float32)

    def read(self, states):
        return np.eye(2, dtype=np.float32)[
            np.array(self.automaton.outputs, int)[states[:, 0].astype(int)]
        ]


def cycle(size, accepting=(0,)):
    rows = [[state, (state + 1) % size] for state in range(size)]
    return DFA("01", rows, [state in accepting for state in range(size)])


def test_refinement_splits_cells_until_each_holds_one_state():
    test = AbstractionRefinement()
    assert isinstance(test.check(cycle(7), OnALine(cycle(7)), Meter()), NoneFound)
    assert test.abstraction.splits == 6
    assert len(set(test.abstraction.cells(np.arange(7, dtype=np.float32)[:, None]))) == 7


def test_refinement_finds_a_fault_that_only_later_splits_uncover():
    test, truth = AbstractionRefinement(), cycle(14, accepting=(0, 7, 13))
    (word,) = test.check(cycle(7), OnALine(truth), Meter()).words
    assert truth.run(word) != cycle(7).run(word)
    assert test.abstraction.splits > 1


def test_a_later_split_separates_the_new_vector_and_leaves_other_cells_alone():
    points, abstraction = np.random.default_rng(0).normal(size=(200, 3)), Abstraction()
    abstraction.split(0, points[0], points[1:])
    before = abstraction.cells(points)
    first, *others = np.flatnonzero(before == np.bincount(before).argmax())
    abstraction.split(int(before[first]), points[first], points[others])
    after = abstraction.cells(points)
    assert after[first] not in np.delete(after, first)
    assert (after == before)[before != before[first]].all()


@pytest.mark.parametrize("test", [AbstractionRefinement, BeamSearch, GuidedSampling])
def test_a_mealy_machine_can_be_tested_against_a_network(test):
    right = Mealy("01", [[0, 1], [1, 0]], [[True, False], [False, True]])
    assert isinstance(test().check(right, copy_of(EVEN_ONES), Meter()), NoneFound)
    wrong = Mealy("01", [[0, 1], [1, 0]], [[True, False], [True, True]])
    words = test().check(wrong, copy_of(EVEN_ONES), Meter()).words
    assert all(word and wrong.run(word) != EVEN_ONES.run(word) for word in words)


@pytest.mark.parametrize("name", ["walks", "pumps", "beam"])
def test_each_search_finds_a_fault_that_needs_forty_ones(name):
    comparison = Comparison.of(EVERYTHING, time_bomb("relu", 40), Meter())
    guide, rng = Guide(EVERYTHING.transitions), np.random.default_rng(0)
    search = {
        "walks": walks(comparison, guide, rng),
        "pumps": pumps(comparison, guide, lambda: 1000, rng),
        "beam": beam(comparison, 100, rng),
    }[name]
    words = next(filter(len, itertools.islice(search, 500)))
    assert all(word.sum() >= 40 for word in words)


@pytest.mark.parametrize("kept", [50, 1 << 20])
@pytest.mark.parametrize("teacher", FEW_ONES)
def test_the_exhaustive_search_misses_no_word(teacher, kept, monkeypatch):
    monkeypatch.setattr(short_words, "_NUMBERS_KEPT", kept)
    comparison = Comparison.of(EVERYTHING, teacher, Meter())
    search = Exhaustive(comparison)
    assert [word.tolist() for found in search.run() for word in found] == [[1] * 9]
    assert (search.agrees_up_to, comparison.tested) == (8, 2**10 - 1)


@pytest.mark.parametrize("teacher", FEW_ONES)
def test_stored_answers_test_any_hypothesis_without_more_queries(teacher):
    meter = Meter(Budget(queries=600))
    store = ShortAnswers(teacher, shortest=1).fill(meter)
    assert (store.length, len(store), meter.queries) == (8, 511, 511)
    assert store.check(EVERYTHING, teacher, meter) == NoneFound(511)
    assert store.check(~EVERYTHING, teacher, meter) == Counterexamples((("0",),))
    assert meter.queries == 511
    assert store.fill(Meter(), 512).check(EVERYTHING, teacher, meter).words == (("1",) * 9,)


@pytest.mark.parametrize("teacher", FEW_ONES)
def test_shrinking_leaves_only_what_the_fault_needs(teacher):
    rng = np.random.default_rng(0)
    word = rng.integers(2, size=300)
    assert shrunk(Comparison.of(EVERYTHING, teacher, Meter()), word, rng).tolist() == [1] * 9
    cut_short = shrunk(Comparison.of(EVERYTHING, teacher, Meter(Budget(queries=20))), word, rng)
    assert 9 < len(cut_short) < 300
    assert len(Comparison.of(EVERYTHING, teacher, Meter()).wrong(WordBatch.of([cut_short]))) == 1


@pytest.mark.parametrize("test", [AbstractionRefinement, BeamSearch, GuidedSampling, ShortWords])
def test_a_test_keeps_within_the_lengths_given(test):
    hypothesis = DFA("01", [[1, 1], [1, 1]], [False, True])
    outcome = test().within(1, 8).check(hypothesis, time_bomb("relu", 9), Meter())
    assert isinstance(outcome, NoneFound)
