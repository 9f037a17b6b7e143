import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa.automata.machines import DFA, Mealy, Moore
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.search.short_words import ShortWords
from rnn2fsa.verification.checker.claim import Claim
from rnn2fsa.verification.checker.set_network import CELL_LIMIT
from rnn2fsa.verification.prover.prove import Prover, prove
from rnn2fsa.workflows.extract import extract
from tests.verification.handmade import (
    EVEN_ONES,
    EVERYTHING,
    NO_ZERO,
    copy_of,
    one_layer,
    time_bomb,
    zero_counter,
)


def attempt(network, automaton, steps=3000, **options):
    return prove(network, automaton, Meter(Budget(queries=steps)), **options)


@st.composite
def dfas(draw):
    size = draw(st.integers(1, 4))
    row = st.lists(st.integers(0, size - 1), min_size=2, max_size=2)
    rows = draw(st.lists(row, min_size=size, max_size=size))
    return DFA("01", rows, draw(st.lists(st.booleans(), min_size=size, max_size=size)))


@settings(max_examples=25)
@given(dfas(), dfas(), st.sampled_from(["tanh", "gru", "lstm"]))
def test_a_copy_of_an_automaton_is_proved_equal_to_it_and_to_no_other(dfa, other, cell):
    network = copy_of(dfa, cell)
    assert attempt(network, dfa)
    if dfa.separating_word(other) is not None:
        assert attempt(network, other, 200) is None


@pytest.mark.parametrize("cell", ["relu", "gru", "lstm"])
@pytest.mark.parametrize("after", [300, 300_000])
def test_a_network_that_goes_wrong_late_is_not_proved(cell, after):
    network = time_bomb(cell, after)
    assert network.run("1" * int(0.9 * after)) is True
    assert network.run("1" * int(1.1 * after)) is False
    assert attempt(network, EVERYTHING) is None


def test_a_network_that_only_rounding_breaks_is_not_proved():
    """In real numbers the two units keep pace. In float32 the large one falls behind."""
    network = one_layer(
        "linear",
        [[0, 0.25], [0, 0.25]],
        np.eye(2),
        [0, 0],
        [[1, -1], [0, 0]],
        [0, 1 - 2**23],
        [0, 2**23],
    )
    assert network.run("1") is True
    assert network.run("1" * 20) is False
    assert attempt(network, EVERYTHING) is None


def test_ellipsoids_prove_a_rotation_that_boxes_cannot():
    turn = 0.9 * np.array([[1, -1], [1, 1]]) / np.sqrt(2)
    network = one_layer("tanh", [[0.01, -0.01], [0, 0]], turn, [0, 0], [[1, 0], [0, 0]], [0, 0.3])
    assert attempt(network, EVERYTHING).invariant.regions.has_ellipsoids


def test_a_cell_may_count_without_bound():
    network = zero_counter()
    certificate = attempt(network, NO_ZERO, 20_000)
    assert certificate.invariant.regions.high.max() == CELL_LIMIT


def test_the_empty_word_counts_unless_it_is_left_out():
    network = copy_of(DFA("01", [[1, 1], [1, 1]], [False, True]))
    assert attempt(network, EVERYTHING, 200) is None
    assert attempt(network, EVERYTHING, ignore_empty=True)


def test_moore_and_mealy_machines_are_proved():
    moore = Moore("01", [[0, 1], [1, 2], [2, 0]], ["x", "y", "z"])
    network = copy_of(moore, "gru", ("z", "x", "y"))
    assert attempt(network, moore)
    assert attempt(network, Mealy("01", moore.transitions, [["x", "y"], ["y", "z"], ["z", "x"]]))
    assert attempt(network, Moore("01", moore.transitions, ["x", "z", "y"]), 200) is None


def test_symbols_are_matched_by_name():
    network = copy_of(EVEN_ONES)
    assert attempt(network, EVEN_ONES.reordered("10"))
    assert attempt(network, DFA("10", EVEN_ONES.transitions, EVEN_ONES.outputs), 200) is None


@pytest.mark.parametrize("value", [np.nan, np.inf, 1e30])
def test_weights_that_the_allowance_does_not_cover_get_a_reason(value):
    network = one_layer("tanh", [[0, value]], [[0]], [0], [[0], [0]], [0, 1])
    prover = Prover(network, Claim(automaton=EVERYTHING), Meter())
    list(prover.run())
    assert prover.certificate is None
    assert "a weight is not a number" in prover.reason


def test_a_lead_that_a_sigmoid_would_round_away_is_not_proved():
    """The score is below 0, and yet `sigmoid(score) >= 0.5` accepts."""
    network = one_layer("tanh", [[0, 0]], [[0]], [0], [[0], [0]], [0, -1e-8])
    assert torch.tensor(-1e-8).sigmoid() >= 0.5
    assert attempt(network, ~EVERYTHING, 200) is None


@pytest.mark.parametrize("cell", ["linear", "relu"])
@pytest.mark.parametrize("gain", [1.5, 1e4, 1e9])
def test_a_network_that_overflows_is_not_proved(cell, gain):
    """The head ignores the state, until infinity times zero gives NaN."""
    network = one_layer(cell, [[0, 1]] * 2, gain * np.eye(2), [0, 0], np.zeros((2, 2)), [0, 1])
    with pytest.raises(InputError, match="NaN"):
        network.replay(("1",) * 300)
    assert attempt(network, EVERYTHING, 1000) is None


def test_extract_proves_only_what_holds():
    budget = Budget(seconds=20)
    result = extract(copy_of(EVEN_ONES, "gru"), budget=budget, equivalence=ShortWords())
    assert (result.stopped, result.best.automaton) == ("proved", EVEN_ONES)
    result = extract(time_bomb("relu", 300_000), budget=Budget(seconds=2), equivalence=ShortWords())
    assert result.stopped != "proved"
