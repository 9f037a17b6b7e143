"""The user's own code is the truth: a copy is held to it and keeps it, whatever it does."""

import copy
import json
import pickle
import sys
from pathlib import Path

import pytest
import torch

from rnn2fsa import load_model
from rnn2fsa.errors import InputError, ModelFailure
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.recurrent import packing
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from tests.loading.models import (
    SYMBOLS,
    WORDS,
    Around,
    Net,
    Plan,
    assert_same,
    balanced,
    own_answers,
)


def saturated(forward):
    """Its sigmoid gives 1.0 for every word."""
    module = Around(lambda net, rows: torch.sigmoid(forward(net, rows)).squeeze(), outputs=1)
    module.net.out.bias.data[:] = 30
    return module


def test_outputs_are_compared_before_they_saturate():
    same, other = saturated(lambda net, rows: net(rows)), saturated(lambda net, rows: net(rows) + 1)
    assert isinstance(load_model(same, alphabet=SYMBOLS), RecurrentNetwork)
    assert not isinstance(load_model(other, alphabet=SYMBOLS), RecurrentNetwork)


def wrong_on_runs(net, rows):
    """Only the two long words of one symbol show it."""
    is_run = (rows == rows[:, :1]).all(dim=1, keepdim=True)
    return net(rows) * torch.where(is_run, -1, 1) if rows.shape[1] > 2000 else net(rows)


@pytest.mark.parametrize(
    "forward",
    [
        lambda net, rows: net(rows[:, :5000]),
        lambda net, rows: net(rows[..., -5000:]),
        wrong_on_runs,
    ],
)
def test_a_forward_that_differs_only_on_long_words_is_a_black_box(forward):
    assert not isinstance(load_model(Around(forward), alphabet=SYMBOLS), Stepper)


def test_a_cut_that_the_user_names_is_stepped():
    module = Around(lambda net, rows: net(rows[:, :7]))
    model = load_model(module, alphabet=SYMBOLS, cut_to=7)
    assert isinstance(model, Stepper)
    assert_same(model, module)


def test_sigmoids_of_two_outputs_tie_as_the_modules_do():
    module = Around(lambda net, rows: net(rows).sigmoid())
    model = load_model(module, alphabet=SYMBOLS)
    assert isinstance(model, RecurrentNetwork)
    assert_same(model, module)


class Switched(Net):
    """Its answers can be turned over after it has been opened."""

    sign = 1

    def forward(self, rows):
        scores = super().forward(rows)
        return (scores if Switched.sign > 0 else -scores).softmax(dim=1)


@pytest.mark.parametrize("padding", [{}, {"pad_to": 6, "pad": 3, "pad_side": "left"}])
@pytest.mark.parametrize(
    "again",
    [
        copy.copy,
        copy.deepcopy,
        lambda model: pickle.loads(pickle.dumps(model)),
        lambda model: load_model(model, threshold=0.5),
    ],
)
def test_every_copy_replays_on_the_module(again, padding, monkeypatch):
    module = Switched(Plan(embedding=4, rows=4))
    model = again(load_model(module, alphabet=SYMBOLS, reserved=3, **{"pad_to": "none"} | padding))
    assert isinstance(model, Stepper)
    monkeypatch.setattr(Switched, "sign", -1)
    assert model.replay_all(WORDS) == [not answer for answer in model.answer(WORDS)]
    assert model.replay(WORDS[0]) != model.run(WORDS[0])


@pytest.mark.parametrize("first", [{}, {"threshold": 0.9}, {"accept": 0}])
@pytest.mark.parametrize("outputs", [1, 2])
def test_opening_again_is_like_opening_with_both_options(first, outputs):
    squash = torch.sigmoid if outputs == 1 else lambda scores: scores.softmax(dim=1)
    module = Around(lambda net, rows: squash(net(rows)), outputs=outputs)
    balanced(module.net)
    again = load_model(
        load_model(module, alphabet=SYMBOLS, **first), threshold=0.55, alphabet="xyz"
    )
    expected = load_model(module, alphabet=SYMBOLS, **first | {"threshold": 0.55}).answer(WORDS)
    renamed = [tuple("xyz"[SYMBOLS.index(symbol)] for symbol in word) for word in WORDS]
    assert len(set(expected)) == 2
    assert again.answer(renamed) == again.replay_all(renamed) == expected


def test_a_language_model_replays_on_the_module_too():
    calls = []
    module = Around(lambda net, rows: calls.append(1) or net(rows), rows=5, outputs=5)
    settings = {"alphabet": SYMBOLS, "start": 3, "end": 4, "classes": "next"}
    for model in (load_model(module, **settings), load_model(module, threshold=0.05, **settings)):
        calls.clear()
        answers = model.answer(WORDS[:12])
        assert not calls
        assert model.replay_all(WORDS[:12]) == answers and calls


def test_a_pickle_holds_nothing_laid_out_for_this_processor(monkeypatch):
    net = balanced(Net(Plan(embedding=4)))
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(packing, "PANEL", 2 * packing.PANEL)
        pickled = pickle.dumps(load_model(net.state_dict(), alphabet=SYMBOLS))
    model = pickle.loads(pickled)
    assert model.answer(WORDS) == model.replay_all(WORDS) == own_answers(net)


NOISY = """
import os, sys, torch
print("imported")

def noisy(word):
    print("asked")
    os.write(1, b"from below")
    return "aa" in word

def exits(word):
    return len(word) < 6 or sys.exit(0)

class Exits(torch.nn.Module):
    def __init__(self, rows, longest=8):
        super().__init__()
        self.table, self.longest = torch.nn.Embedding(rows, 2), longest

    def forward(self, rows):
        print("run")
        if rows.shape[1] > self.longest:
            sys.exit()
        return self.table(rows).amax(dim=1)
"""


@pytest.fixture
def code(tmp_path, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    monkeypatch.chdir(tmp_path)
    Path("box.py").write_text(NOISY)


def test_what_the_code_prints_goes_to_standard_error(code, cli, capfd):
    result = cli("inspect", "--from", "box.py:noisy", "--alphabet", "ab", "--json")
    assert json.loads(result.stdout)["black_box"]
    assert "imported" in result.stderr and "asked" in result.stderr
    streams = capfd.readouterr()
    assert not streams.out and "from below" in streams.err


@pytest.mark.parametrize("name", ["exits", "Exits(2)"])
def test_an_exit_is_an_error(code, cli, name):
    result = cli("run", "--from", f"box.py:{name}", "--alphabet", "ab", "a" * 20)
    assert result.exit_code == 2 and not result.stdout
    assert "sys.exit" in result.stderr and "--max-length" in result.stderr


def test_a_model_of_few_positions_opens_and_names_its_limit(code):
    model = load_model(None, code="box.py:Exits(2, longest=4)", alphabet="ab")
    assert model.run("abab") in (False, True)
    with pytest.raises(ModelFailure, match=r"--max-length 4\."):
        model.run("ab" * 50)


def test_a_class_is_built_from_literals_and_its_pickle_needs_no_file(code):
    table = torch.tensor([[0.0, -1], [-1, 1]])
    torch.save({"table.weight": table}, "weights.pt")
    pickled = pickle.dumps(load_model("weights.pt", code="box.py:Exits(2)", alphabet="ab"))
    Path("box.py").unlink()
    del sys.modules["_from_box"]
    assert pickle.loads(pickled).answer(["aa", "ab"]) == [False, True]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("Exits(len('ab'))", "not literals"),
        ("Exits(2)(3)", "not literals"),
        ("Exits(**{'rows': 2})", "not literals"),
        ("Exits", r"box\.py:Exits\(rows=\.\.\.\)"),
        ("Exits(3)", "other shapes"),
    ],
)
def test_arguments_that_do_not_build_the_module(code, name, message):
    torch.save({"table.weight": torch.zeros(2, 2)}, "weights.pt")
    with pytest.raises(InputError, match=message):
        load_model("weights.pt", code=f"box.py:{name}", alphabet="ab")
