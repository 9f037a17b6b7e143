"""Verdicts are about the user's own model, and no work is lost."""

import json
import re
import signal
from dataclasses import replace

import pytest
import torch
from torch import nn

from rnn2fsa import Counted
from rnn2fsa.automata.machines import DFA
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError, ModelFailure
from rnn2fsa.loading.opening import open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.loading.writing import tied_arrays
from rnn2fsa.verification.prover.prove import prove
from rnn2fsa.workflows.repair import repair
from rnn2fsa.workflows.verify import check, verify
from tests.verification.handmade import EVEN_ONES, EVERYTHING, NO_ZERO, copy_of, save_state_dict
from tests.verification.test_verify import BlackBox


@pytest.fixture(autouse=True)
def little_time_for_more_faults(monkeypatch):
    monkeypatch.setattr("rnn2fsa.verification.shares.SECONDS_FOR_MORE_FAULTS", 0.1)


SOON = Budget(seconds=20)


def with_own_code(accepts):
    return replace(copy_of(EVEN_ONES, "gru"), reference=BlackBox("01", accepts))


def test_code_that_cuts_long_words_is_not_proved_by_verify_check_or_extract():
    model = with_own_code(lambda text: EVEN_ONES.accepts(text[:500]))
    result = verify(model, EVEN_ONES, budget=SOON)
    assert (result.verdict, result.agrees_up_to) == ("differs", -1)
    assert all(len(word) > 500 for word in result.counterexamples)
    certificate = verify(copy_of(EVEN_ONES, "gru"), EVEN_ONES).certificate
    assert "own code gives the wrong answer" in check(model, certificate).objection
    assert prove(model, EVEN_ONES, Meter(Budget(queries=5000))) is None
    assert verify(model, EVEN_ONES, max_length=8).verdict == "proved"


def test_code_that_agrees_is_proved_and_a_wrapper_changes_nothing():
    model = with_own_code(EVEN_ONES.accepts)
    assert check(model, verify(Counted(model), EVEN_ONES).certificate)
    assert prove(model, EVEN_ONES, Meter(Budget(queries=5000)))


@pytest.mark.parametrize(
    ("only", "other"), [("false-accepts", "false-rejects"), ("false-rejects", "false-accepts")]
)
def test_one_direction_is_proved_with_a_certificate_that_says_so(only, other, tmp_path):
    language = {"false-accepts": EVEN_ONES | NO_ZERO, "false-rejects": EVEN_ONES & NO_ZERO}[only]
    network = copy_of(EVEN_ONES, "gru")
    certificate = verify(network, language, only=only).certificate
    certificate.save(tmp_path / "proof.npz")
    assert (checked := check(network, tmp_path / "proof.npz")) and checked.claim.only == only
    for claimed in (None, other):
        assert not check(
            network, replace(certificate, claim=replace(certificate.claim, only=claimed))
        )
    result = verify(network, language, only=other)
    assert {fault.network for fault in result.faults + result.families} == {
        other == "false-accepts"
    }


def test_a_direction_needs_an_acceptor_and_a_known_name():
    with pytest.raises(InputError, match="false-accepts or false-rejects"):
        verify(copy_of(EVEN_ONES), EVEN_ONES, only="accepts")


def test_running_every_word_proves_a_black_box_for_those_lengths():
    box = BlackBox("01", lambda text: text != "0110101")
    certificate = verify(box, EVERYTHING, max_length=6).certificate
    assert check(box, certificate)
    assert not check(BlackBox("01", lambda text: text != "011010"), certificate)
    assert not check(box, replace(certificate, claim=replace(certificate.claim, max_length=7)))
    assert verify(box, EVERYTHING, max_length=7).counterexamples == (tuple("0110101"),)


def failing(error, accepts):
    def answer(text):
        if len(text) > 9:
            raise error
        return accepts(text)

    return BlackBox("01", answer)


def test_a_model_that_fails_keeps_its_faults_or_says_how_far_it_agreed():
    result = verify(failing(ModelFailure("It broke."), lambda text: text != "0110"), EVERYTHING)
    assert (result.counterexamples, result.cut_short) == ((tuple("0110"),), "It broke.")
    with pytest.raises(ModelFailure, match=r"It broke\. .* up to 9 symbols agreed"):
        verify(failing(ModelFailure("It broke."), lambda _: True), EVERYTHING)


def test_ctrl_c_keeps_what_is_known():
    result = verify(failing(KeyboardInterrupt(), lambda text: text != ""), EVERYTHING)
    assert (result.verdict, result.counterexamples) == ("differs", ((),))
    result = verify(failing(KeyboardInterrupt(), lambda _: True), EVERYTHING)
    assert (result.verdict, result.reason) == ("undecided", "it was interrupted")


def test_several_models_give_one_table(cli, tmp_path):
    right = save_state_dict(copy_of(NO_ZERO, "gru"), tmp_path / "right.pt")
    wrong = save_state_dict(
        copy_of(DFA("01", [[1, 0], [1, 0]], [1, 0]), "gru"), tmp_path / "wrong.pt"
    )
    arguments = "verify", right, wrong, "--alphabet", "01", "--regex", "1*"
    result = cli(*arguments)
    assert result.exit_code == 1
    assert re.search(
        r"right.pt +proved( +100%){4}\n.*wrong.pt +differs +2 .*false accept", result.stdout
    ), result.stdout
    first, second = json.loads(cli(*arguments, "--json").stdout)["models"]
    assert (first["first_failing_length"], second["first_failing_length"]) == (None, 2)
    assert all(
        each["baseline"] <= each["accuracy"] < 1 for each in second["accuracy_by_length"][1:]
    )
    assert re.fullmatch(second["families"][0]["regex"], "".join(second["families"][0]["example"]))
    assert cli(*arguments, "--certificate", tmp_path / "proof.npz").exit_code == 2


class Tied(nn.Module):
    def __init__(self):
        super().__init__()
        self.embed, self.memory, self.out = nn.Embedding(2, 8), nn.GRU(8, 8), nn.Linear(8, 2)
        self.out.weight = self.embed.weight

    def forward(self, symbols):
        return self.out(self.memory(self.embed(symbols.T))[0][-1])


def test_repair_keeps_tied_weights_tied(tmp_path):
    torch.manual_seed(0)
    module, old, new = Tied(), tmp_path / "old.pt", tmp_path / "new.pt"
    torch.save({name: tensor.clone() for name, tensor in module.state_dict().items()}, old)
    result = repair(module, NO_ZERO, output=new, alphabet="01", ignore_empty=True)
    assert result.after.verification.verdict == "proved"
    assert result.network.reference is not None
    assert torch.equal(torch.load(old)["embed.weight"], module.embed.weight)
    module.load_state_dict(torch.load(new))
    words = torch.cartesian_prod(*[torch.arange(2)] * 6)
    assert torch.equal(module(words).argmax(dim=1).bool(), words.all(dim=1))


def test_a_tensor_that_is_tied_in_another_order_is_not_tuned():
    state = Tied().state_dict()
    state["memory.weight_hh_l0"] = state["memory.weight_ih_l0"].flip(0)
    opened = open_model(state, ModelOptions(alphabet="01"))
    assert sorted(map(len, tied_arrays(opened))) == [1, 1, 1, 2]


def test_ctrl_c_in_a_repair_writes_the_best_network_so_far(tmp_path):
    torch.manual_seed(0)
    new = tmp_path / "new.pt"
    result = repair(
        {name: tensor.clone() for name, tensor in Tied().state_dict().items()},
        "tomita4",
        output=new,
        alphabet="01",
        progress=lambda _: signal.raise_signal(signal.SIGINT),
    )
    assert (result.interrupted, result.steps) == (True, 250)
    assert torch.equal(torch.load(new)["out.weight"], torch.load(new)["embed.weight"])
    assert result.after.long_error < result.before.long_error
    assert torch.equal(
        torch.load(new)["out.bias"], torch.tensor(result.network.weights.head[0].bias)
    )
