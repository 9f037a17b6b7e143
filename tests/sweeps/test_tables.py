import csv

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rnn2fsa import DFA, ProbabilisticDFA, Pushdown, compare
from rnn2fsa.sweeps.grouping import grouped
from rnn2fsa.sweeps.tables import rows_as_csv
from rnn2fsa.sweeps.timelines import timelines

_STATE = st.integers(0, 1)
_DFAS = st.builds(
    DFA,
    st.sampled_from(["ab", "ba"]),
    st.tuples(*[st.tuples(_STATE, _STATE)] * 2),
    st.tuples(st.booleans(), st.booleans()),
    _STATE,
)


@given(st.lists(_DFAS, min_size=6, max_size=6), st.booleans())
def test_a_group_is_exactly_the_automata_that_compare_equal(automata, ignore_empty):
    groups = grouped(automata, ignore_empty)
    assert list(map(len, groups)) == sorted(map(len, groups), reverse=True)
    assert sorted(member for group in groups for member in group) == list(range(6))
    for group in groups:
        equal = [compare(automata[group[0]], each, ignore_empty=ignore_empty) for each in automata]
        assert group == [position for position in range(6) if equal[position]]


def test_probabilistic_rules_are_grouped_within_a_tolerance():
    def coin(alphabet, second):
        rows = [[0.5, 0.4], [second, 0.9 - second]]
        rows = rows if alphabet == "ab" else [row[::-1] for row in rows]
        return ProbabilisticDFA(alphabet, [[1, 1], [1, 1]], rows, [0.1, 0.1])

    assert grouped([coin("ab", 0.2), coin("ab", 0.3), coin("ba", 0.22)], False) == [[0, 2], [1]]


def test_pushdown_rules_are_grouped_whatever_their_numbering():
    def anbn(up, down, accepting):
        moves = [(up, "a", up, "a"), (up, "b", down, None, "a"), (down, "b", down, None, "a")]
        return Pushdown("ab", moves, [state in accepting for state in (0, 1)], up)

    assert grouped([anbn(0, 1, {1}), anbn(0, 1, {0, 1}), anbn(1, 0, {0})], False) == [[0, 2], [1]]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-a", "@SUM(A1)", " =1", "\uff1d1"])
def test_a_formula_stays_text(text):
    assert rows_as_csv(["a", "b"], [{"a": text, "b": -1.5}]) == f'"a","b"\n"\'{text}",-1.5\n'


@given(st.text(st.sampled_from('=+-@\t\r\n ",;a\udc80')))
def test_no_text_starts_a_formula_or_another_cell(text):
    lines = rows_as_csv(["a"], [{"a": text}]).encode().decode().splitlines()
    _, (cell,) = csv.reader(lines)
    assert not cell.lstrip().startswith(tuple("=+-@"))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("r/step-10.pt r/step-9.pt r/best.pt", [("step", (9, 10))]),
        ("epoch=1-step=80.ckpt epoch=0-step=40.ckpt last.ckpt", [("step", (40, 80))]),
        ("m_Epoch2_loss0.1.pt m_Epoch1_loss0.7.pt", [("epoch", (1, 2))]),
        ("checkpoint-500/m.safetensors checkpoint-90/m.safetensors", [("checkpoint", (90, 500))]),
        ("a/ep1.pt b/ep1.pt a/ep2.pt b/ep3.pt", [("epoch", (1, 2)), ("epoch", (1, 3))]),
        ("ep1-seed1.pt ep1-seed2.pt ep2-seed1.pt", [("epoch", (1, 2))]),
        ("seed1.pt seed2.pt", []),
        ("deep1.pt deep2.pt", []),
    ],
)
def test_names_say_which_run_and_step(names, expected):
    rows = [{"model": name, "error": None} for name in names.split()]
    assert [(each.unit, each.times) for each in timelines(rows)] == expected


def test_a_plot_needs_no_steps_in_the_names():
    for names, times in ((["gru2_30.pt", "gru2_4.pt"], (4, 30)), (["b.pt", "a.pt"], (1, 2))):
        (found,) = timelines([{"model": name, "error": None} for name in names], insist=True)
        assert found.times == times
