import json

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from torch import nn

from rnn2fsa.automata.specification import Specification
from rnn2fsa.budget import Budget
from rnn2fsa.errors import InputError
from rnn2fsa.verification.prover.partition import by_transition
from rnn2fsa.verification.repair.boxes import Box
from rnn2fsa.verification.repair.tunable import TunableStack
from rnn2fsa.workflows.repair import repair
from rnn2fsa.workflows.verify import verify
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
from tests.verification.test_proofs import dfas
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
    boxes = Box(torch.zeros(2, 1), torch.ones(2, 1))
    _, latching = module.on_boxes().step(boxes, torch.arange(2))
    latching.backward()
    assert module.tuned[0].grad[1] > 1


@settings(max_examples=30)
@given(networks())
def test_the_boxes_that_steer_a_repair_hold_every_real_step_and_score(drawn):
    network, rng = drawn
    module = TunableStack(network, [[layer.hidden_weight] for layer in network.weights.layers])
    middle, offsets = torch.tensor(floats(rng.uniform(-1, 1, (2, 40, network.width))))
    boxes, rows = Box(middle, 0.1 * offsets.abs()), torch.arange(40) % 4
    points, real = middle + 0.1 * offsets, network.in_torch()
    images, _ = module.on_boxes().step(boxes, rows)
    scores = module.on_boxes().read(boxes)
    for box, values in (images, real.step(points, rows)), (scores, real.read(points)):
        assert ((values - box.middle).abs() <= box.radius + 1e-3 * (1 + values.abs())).all()
    images.radius.sum().backward()
    assert all(weight.grad.isfinite().all() for weight in module.tuned)


@given(dfas())
def test_a_table_with_a_state_for_each_transition_wants_the_same_answers(dfa):
    table = Specification(dfa.transitions, np.array(dfa.outputs, int))
    finer, stands_for = by_transition(table)
    assert stands_for[0] == 0
    assert (stands_for[finer.transitions] == table.transitions[stands_for]).all()
    assert (finer.wanted == table.wanted[stands_for]).all()


def test_an_elman_network_is_repaired_for_a_format_and_verify_then_proves_the_file(tmp_path):
    torch.manual_seed(0)
    old = nn.ModuleDict({"rnn": nn.RNN(12, 24), "fc": nn.Linear(24, 2)}).state_dict()
    new, hours = tmp_path / "new.pt", "([01][0-9]|2[0-3])(:0)?h"
    reading = {"alphabet": "0123456789:h", "nonlinearity": "tanh"}
    result = repair(old, hours, output=new, **reading)
    assert result.after.verification.verdict == "proved"
    assert not verify(new, hours, **reading).certificate.invariant.regions.has_ellipsoids


@pytest.mark.parametrize("command", ["verify", "repair"])
def test_the_output_and_the_certificate_must_be_two_files(cli, tmp_path, command):
    model, both = save_state_dict(copy_of(NO_ZERO), tmp_path / "old.pt"), tmp_path / "both.html"
    result = cli(command, model, "--regex", "1*", "-o", both, "--certificate", both)
    assert result.exit_code == 2
    assert "the same file" in result.stderr
