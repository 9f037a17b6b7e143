import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa.automata.machines import DFA, KINDS
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.languages.strategies import automata
from rnn2fsa.learning.protocols import Counterexamples, NoneFound, OutOfBudget
from rnn2fsa.learning.teachers import FunctionTeacher
from rnn2fsa.search.conformance import (
    RandomWMethod,
    RandomWpMethod,
    WMethod,
    WpMethod,
)
from rnn2fsa.search.equivalence import InTurn, Limited, Tally
from rnn2fsa.search.pac import PacSampling
from rnn2fsa.search.short_words import ShortWords
from rnn2fsa.search.walks import GuidedSampling

TESTS = [ShortWords, WMethod, WpMethod, RandomWMethod, RandomWpMethod, PacSampling, GuidedSampling]
EVEN = DFA("ab", [[1, 0], [0, 1]], [True, False])


@st.composite
def mutants(draw, kind):
    """A minimal machine, and one with a chain of copied states and one changed transition."""
    original = draw(automata(kind=kind, max_states=6)).minimised()
    rows, outputs = original.transitions.tolist(), list(original.outputs)
    symbols = st.integers(0, len(original.alphabet) - 1)
    extra, state = draw(st.integers(0, 3)), draw(st.integers(0, original.size - 1))
    for _ in range(extra):
        symbol = draw(symbols)
        copied, rows[state][symbol], state = rows[state][symbol], len(rows), len(rows)
        rows.append(list(rows[copied]))
        outputs.append(outputs[copied])
    rows[state][draw(symbols)] = draw(st.integers(0, len(rows) - 1))
    return original, type(original)(original.alphabet, rows, outputs), extra


@pytest.mark.parametrize("method", [WMethod, WpMethod])
@pytest.mark.parametrize("kind", KINDS)
def test_w_and_wp_find_every_mutant_within_their_bound(method, kind):
    @settings(max_examples=200)
    @given(mutants(kind))
    def law(drawn):
        original, mutant, extra = drawn
        outcome = method(extra_states=extra).check(original, mutant, Meter())
        assert isinstance(outcome, NoneFound) == (original.separating_word(mutant) is None)

    law()


def test_w_misses_a_fault_beyond_its_bound_and_says_what_it_assumed():
    nothing = DFA("ab", [[0, 0]], [False])
    third = DFA("ab", [[1, 0], [2, 0], [3, 0], [3, 3]], [False, False, False, True])
    assert "at most 2 states" in WMethod(extra_states=1).check(nothing, third, Meter()).guarantee
    assert WMethod(extra_states=3).check(nothing, third, Meter()).words == (tuple("aaa"),)


def test_wp_needs_fewer_words_than_w():
    cycle = DFA("ab", [[(n + 1) % 6, n] for n in range(6)], [n == 0 for n in range(6)])
    w, wp = (method().check(cycle, cycle, Meter()).tested for method in (WMethod, WpMethod))
    assert wp < w


@pytest.mark.parametrize("make", TESTS)
def test_each_test_gives_real_counterexamples_or_says_what_it_tried(make):
    other = DFA("ab", [[1, 0], [2, 1], [0, 2]], [True, False, True])
    words = make().check(EVEN, other, Meter()).words
    assert words and all(EVEN.run(word) != other.run(word) for word in words)
    assert make().check(EVEN, EVEN, Meter()).tested > 0
    assert make().check(EVEN, EVEN, Meter(Budget(queries=2))) == OutOfBudget()


def test_pac_draws_more_words_at_each_check():
    test = PacSampling(epsilon=0.01, delta=0.05)
    counts = [test.check(EVEN, EVEN, Meter()).tested for _ in range(2)]
    assert counts == [math.ceil(100 * math.log(20 * 2**check)) for check in (1, 2)]


def test_guided_sampling_finds_a_long_run_that_uniform_words_miss():
    teacher = FunctionTeacher(lambda word: EVEN.accepts(word) and "b" * 60 not in word, "ab")
    uniform = InTurn(ShortWords(), PacSampling(epsilon=0.01, max_length=128))
    assert isinstance(uniform.check(EVEN, teacher, Meter()), NoneFound)
    assert isinstance(GuidedSampling().check(EVEN, teacher, Meter()), Counterexamples)


def test_in_turn_counts_rounds_and_counterexamples_by_name():
    class Mine:
        def check(self, hypothesis, teacher, meter):
            return NoneFound(0)

    teacher = FunctionTeacher(lambda word: EVEN.accepts(word) and len(word) < 20, "ab")
    tests = InTurn(InTurn(ShortWords(), Mine()), Limited(WMethod(), max_states=1), PacSampling())
    assert len(tests.check(EVEN, teacher, Meter()).words) == 2
    assert tests.check(~EVEN, teacher, Meter()).words == ((),)
    assert tests.found_by == {
        "short": Tally(2, 1),
        "Mine": Tally(1, 0),
        "w": Tally(0, 0),
        "pac": Tally(1, 2),
    }


def test_a_limited_test_leaves_budget_for_the_next():
    meter = Meter(Budget(queries=20_000))
    tests = InTurn(Limited(RandomWMethod(words=10**9), share=0.5), ShortWords())
    assert "12 symbols" in tests.check(EVEN, EVEN, meter).guarantee
