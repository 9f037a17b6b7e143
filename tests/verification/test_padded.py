"""Proofs and repair of networks whose words are padded or cut."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa import DFA, Budget, Meter
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import ANY, Specification
from rnn2fsa.networks.padded import PaddedNetwork, Padding
from rnn2fsa.verification.checker.padding import CutAlike, FedClaim
from rnn2fsa.verification.decide import decide
from rnn2fsa.verification.problem import VerificationProblem
from rnn2fsa.workflows.verify import scope_for
from tests.loading.models import Net, Plan, own_answers
from tests.networks.test_padding import PADDINGS, ROWS, as_fed, padded_network
from tests.verification.handmade import EVEN_ONES, copy_of

BUDGET = Budget(seconds=100)
TABLES = st.builds(
    Specification,
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=3, max_size=3).map(np.array),
    st.lists(st.sampled_from([ANY, 0, 1]), min_size=3, max_size=3).map(np.array),
)


@settings(max_examples=60)
@given(PADDINGS, ROWS, ROWS, TABLES, st.none() | st.integers(0, 9), st.booleans())
def test_the_table_wants_of_each_padded_word_what_the_claim_does(
    padding, start, end, claim, longest, exact
):
    padding, longest = (padding, longest) if exact else (replace(padding, cut_to=0), None)
    network = padded_network(padding, start, end)
    words = [
        word
        for n in range(10 if longest is None else longest + 1)
        for word in product((0, 1), repeat=n)
    ]
    wanted = {}
    for word, answer in zip(words, claim.wanted[claim.ends(WordBatch.of(words))], strict=True):
        rows = as_fed(word, padding, network.start.tolist(), network.end.tolist(), network.pad)
        wanted.setdefault(tuple(rows), set()).update({answer} - {ANY})
    try:
        table = FedClaim(network, claim, longest, exact=exact).table()
    except CutAlike:
        assert max(map(len, wanted.values())) > 1
        return
    given = table.wanted[table.ends(WordBatch.of(wanted))]
    assert [{answer} - {ANY} for answer in given] == list(wanted.values())


def with_padding(pad_moves, padding):
    """Even ones over 0 and 1, where the padding leads each state to `pad_moves[state]`."""
    machine = DFA("01p", np.column_stack([EVEN_ONES.transitions, pad_moves]), EVEN_ONES.outputs)
    network = copy_of(machine)
    weights = replace(network.weights, symbol_rows=(0, 1))
    return PaddedNetwork(type(network)(weights, "01"), padding)


def verdict(network, **limits):
    problem = VerificationProblem(network, scope_for(network, EVEN_ONES, **limits), Meter(BUDGET))
    return decide(problem, thorough=False).verdict


@pytest.mark.parametrize("left", [False, True])
def test_a_proof_holds_for_one_padding(left):
    padding = Padding(length=30, row=2, left=left)
    found = rnn2fsa.verify(with_padding([0, 1], padding), EVEN_ONES, budget=BUDGET)
    assert found.verdict == "proved"
    assert rnn2fsa.check(with_padding([0, 1], padding), found.certificate)
    cutting = with_padding([0, 1], replace(padding, cut_to=30))
    assert "other options" in rnn2fsa.check(cutting, found.certificate).objection


def test_padding_that_counts_is_followed_position_by_position():
    """Each pad flips the answer, so words of an even length are right."""
    network = with_padding([1, 0], Padding(length=6, row=2))
    assert verdict(network) == "differs"
    assert verdict(network, within="(..)*") == "proved"


def test_a_cut_is_proved_only_up_to_its_length():
    network = with_padding([0, 1], Padding(length=20, row=2, cut_to=20))
    assert verdict(network, max_length=20) == "proved"
    assert verdict(network, max_length=21) == "differs"


def test_repair_writes_weights_that_are_right_with_their_padding(tmp_path):
    net = Net(Plan(embedding=4))
    reading = {"alphabet": "ab", "pad": 2, "pad_to": 8, "pad_side": "right"}
    output = tmp_path / "new.pt"
    result = rnn2fsa.repair(net.state_dict(), "[ab]*a", output=output, budget=BUDGET, **reading)
    assert (result.before.verification.verdict, result.after.verification.verdict) == (
        "differs",
        "proved",
    )
    net.load_state_dict(torch.load(output))
    words, padding = (
        [*product((0, 1), repeat=3), (0, 1) * 9],
        Padding(length=8),
    )
    answers = own_answers(net, lambda word: as_fed(word, padding, (), (), 2), words)
    assert answers == [word[-1] == 0 for word in words]
