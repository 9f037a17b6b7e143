"""A score that is NaN is no answer: it is never shown or counted as a class."""

import warnings

import numpy as np
import pytest
import torch
from torch import nn

import rnn2fsa
from rnn2fsa.budget import Budget
from rnn2fsa.errors import InputError

BUDGET = Budget(queries=20_000)


def exploding(**options):
    """Accepts every word, until its state overflows after 39 ones."""
    rnn, fc = nn.RNN(2, 2, nonlinearity="relu"), nn.Linear(2, 2)
    for weight in (*rnn.parameters(), *fc.parameters()):
        weight.data.zero_()
    rnn.weight_ih_l0.data[:, 1], rnn.weight_hh_l0.data = 1, 10 * torch.eye(2)
    fc.bias.data[1] = 1
    weights = nn.ModuleDict({"rnn": rnn, "fc": fc}).state_dict()
    return rnn2fsa.load_model(weights, nonlinearity="relu", **options)


@pytest.mark.parametrize("pooling", ["last", "mean", "sum", "max"])
def test_an_overflow_is_no_answer_and_no_warning(pooling):
    model = exploding(pooling=pooling)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert model.run("1" * 30) is True
        for ask in (model.run, model.replay):
            with pytest.raises(InputError, match=r"as NaN.*overflowed in 45 symbols"):
                ask(("1",) * 45)


def test_a_sum_of_finite_states_overflows_in_silence():
    model = exploding(pooling="mean")
    layer = model.levels[0][0]
    layer.hidden_weight[:], layer.input_weight[:, 1] = 0, 1e38
    with warnings.catch_warnings(), pytest.raises(InputError, match="as NaN"):
        warnings.simplefilter("error")
        model.run("1" * 20)


def test_words_that_overflow_are_left_out_and_that_is_said():
    model = exploding()
    found = rnn2fsa.extract(model, budget=BUDGET)
    assert found.rule.states == 1 and found.rule.automaton.run("1") and not found.faults
    assert [rung.states for rung in found.ladder] == [1] and not found.rule.long_error
    assert any("NaN" in warning for warning in found.warnings)
    checked = rnn2fsa.verify(model, "[01]*", budget=Budget(seconds=1))
    assert checked.verdict == "undecided" and "NaN" in checked.reason


@pytest.mark.parametrize("nan", [np.nan, [0.0, np.nan], [np.nan, 1.0]])
def test_nan_on_a_short_word_is_an_error(nan):
    def scores(word):
        return nan if word == "abba" else [0.0, 1.0] if isinstance(nan, list) else 2.0

    with pytest.raises(InputError, match="the word abba as NaN"):
        rnn2fsa.extract(scores, alphabet="ab", budget=BUDGET)
    with pytest.raises(InputError, match="the word abba as NaN"):
        rnn2fsa.verify(scores, "[ab]*", alphabet="ab")


def test_nan_on_the_empty_word_can_be_left_out():
    def share_of_a(word):
        return float(word[-1] == "a") * 0.8 + 0.1 if word else np.nan

    found = rnn2fsa.extract(share_of_a, alphabet="ab", ignore_empty=True, budget=BUDGET)
    assert rnn2fsa.compare(found.rule.automaton, "[ab]*a", ignore_empty=True)


def test_running_every_word_proves_nothing_where_one_has_no_answer():
    def verdict(model, **options):
        return rnn2fsa.verify(model, "[01]*", budget=Budget(seconds=0.5), **options).verdict

    def unless_empty(word):
        return 2.0 if word else np.nan

    found = rnn2fsa.verify(
        unless_empty, "[01]*", alphabet="01", max_length=3, budget=Budget(seconds=0.5)
    )
    assert found.verdict == "undecided" and "not every word has an answer" in found.reason
    assert verdict(unless_empty, alphabet="01", max_length=3, ignore_empty=True) == "proved"
    assert verdict(exploding(pooling="mean"), within="1*", max_length=50) == "undecided"
    assert verdict(exploding(pooling="mean"), within="1*", max_length=30) == "proved"
