import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch import nn

from rnn2fsa.budget import Budget
from rnn2fsa.errors import InputError
from rnn2fsa.verification.repair.contraction import expansion_loss
from rnn2fsa.verification.repair.tunable import TunableStack
from rnn2fsa.workflows.repair import repair
from tests.verification.handmade import (
    EVEN_ONES,
    EVERYTHING,
    NO_ZERO,
    copy_of,
    floats,
    one_layer,
    save_state_dict,
    time_bomb,
)
from tests.verification.test_sets import networks


class Users(nn.Module):
    """It has no recurrent biases and one logit, so repair must add neither."""

    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(2, 4)
        self.memory = nn.GRU(4, 8, bias=False)
        self.out = nn.Linear(8, 1)

    def forward(self, symbols):
        return self.out(self.memory(self.embed(symbols))[0])[:, 0] > 0


def test_the_users_own_code_loads_the_repaired_model_and_is_right(cli, tmp_path):
    torch.manual_seed(0)
    old, new, proof = tmp_path / "old.pt", tmp_path / "new.pt", tmp_path / "proof.npz"
    torch.save(Users().state_dict(), old)
    unchanged = old.read_bytes()
    flags = "--against", "tomita4", "--alphabet", "01", "--certificate", proof, "--json"
    result = cli("repair", old, "-o", new, *flags)
    content = json.loads(result.stdout)
    assert result.exit_code == 0
    assert (content["before"]["verdict"], content["after"]["verdict"]) == ("differs", "proved")
    assert content["before"]["long_error"] > 0.2
    assert content["after"]["long_error"] == 0
    assert content["baseline_long_error"] == 0.5
    assert old.read_bytes() == unchanged
    assert cli("check", new, proof, "--alphabet", "01").exit_code == 0

    module = Users()
    module.load_state_dict(torch.load(new, weights_only=True))
    text = "".join(np.random.default_rng(0).choice(["1", "01", "001"], 500)) + "000101"
    answers = module(torch.tensor([int(symbol) for symbol in text])).tolist()
    assert answers == ["000" not in text[: end + 1] for end in range(len(text))]


def test_a_network_that_is_proved_already_is_left_as_it_is(cli, tmp_path):
    old, new = save_state_dict(copy_of(NO_ZERO, "gru"), tmp_path / "old.pt"), tmp_path / "new.pt"
    result = cli("repair", old, "--regex", "1*", "--alphabet", "01", "-o", new)
    assert "needs no repair" in result.stdout
    before, after = (torch.load(path, weights_only=True) for path in (old, new))
    assert list(before) == list(after)
    assert all(torch.equal(before[name], after[name]) for name in before)


def test_a_repair_that_runs_out_of_time_says_that_the_network_still_differs():
    result = repair(copy_of(NO_ZERO, "lstm"), EVEN_ONES, budget=Budget(seconds=0.01))
    assert (result.steps, result.after.verification.verdict) == (0, "differs")


def test_the_input_is_never_overwritten(cli, tmp_path):
    old = save_state_dict(copy_of(NO_ZERO, "gru"), tmp_path / "old.pt")
    (tmp_path / "link.pt").symlink_to(old)
    for output in old, tmp_path / "link.pt":
        assert "also the input" in cli("repair", old, "--regex", "1*", "-o", output).stderr
        with pytest.raises(InputError, match="also the input"):
            repair(old, NO_ZERO, output=output)


def test_a_context_free_grammar_is_refused():
    network = copy_of(type(NO_ZERO)("ab", NO_ZERO.transitions, NO_ZERO.outputs))
    with pytest.raises(InputError, match="context-free"):
        repair(network, "anbn")


def test_wrong_test_words_make_the_verdict_where_the_search_finds_none(monkeypatch):
    monkeypatch.setattr("rnn2fsa.verification.decide.searches", lambda *_: [])
    monkeypatch.setattr("rnn2fsa.verification.repair.loop.RepairLoop.run", lambda *_: None)
    result = repair(time_bomb("relu", 60), EVERYTHING, budget=Budget(seconds=2))
    assert result.after.long_error > result.baseline_long_error == 0
    assert result.before.verification.verdict == "undecided"
    assert result.after.verification.verdict == "differs"


def test_a_gate_that_never_forgets_is_pushed_open():
    """It is saturated, so that the widths alone would give it no slope."""
    network = one_layer("gru", [[0, 0]] * 3, [[0]] * 3, [0, 30, 0], [[1], [0]], [0, 0])
    module = TunableStack(network, [[network.weights.layers[0].input_bias]])
    expansion_loss(module, torch.zeros(2, 1), torch.arange(2)).backward()
    assert module.tuned[0].grad[1] > 1


@settings(max_examples=30)
@given(networks())
def test_the_loss_for_contraction_has_a_gradient_for_every_kind_of_stack(drawn):
    network, rng = drawn
    weights = network.weights
    module = TunableStack(network, [[layer.hidden_weight] for layer in weights.layers])
    states = torch.tensor(floats(rng.standard_normal((4, weights.width))))
    expansion_loss(module, states, torch.arange(4)).backward()
    assert all(weight.grad.isfinite().all() for weight in module.tuned)


@pytest.mark.parametrize("command", ["verify", "repair"])
def test_the_output_and_the_certificate_must_be_two_files(cli, tmp_path, command):
    model, both = save_state_dict(copy_of(NO_ZERO), tmp_path / "old.pt"), tmp_path / "both.html"
    result = cli(command, model, "--regex", "1*", "-o", both, "--certificate", both)
    assert result.exit_code == 2
    assert "the same file" in result.stderr
