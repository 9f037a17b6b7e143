"""Live modules, functions and `--from`."""

import json
import sys
import warnings
from pathlib import Path

import pytest
import torch
from torch import nn

from rnn2fsa.errors import InputError
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.traced.network import TracedNetwork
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


class WithLengths(Net):
    def forward(self, rows, lengths):
        packed = nn.utils.rnn.pack_padded_sequence(self.emb(rows), lengths, batch_first=True)
        return {"logits": self.out(self.body[0](packed)[1][-1])}


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.positions, self.symbols = nn.Embedding(20, 8), nn.Embedding(3, 8)
        self.layer = nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)
        self.out = nn.Linear(8, 2)

    def forward(self, rows):
        placed = self.symbols(rows) + self.positions(torch.arange(rows.shape[1]))
        return self.out(self.layer(placed).mean(1))


@pytest.mark.parametrize(
    "forward",
    [
        lambda net, rows: net(rows.flip(1)),
        lambda net, rows: net(rows[:, :100]),
    ],
)
def test_a_forward_that_differs_from_the_weights_stays_a_black_box(forward):
    module = Around(forward)
    model = load_model(module, alphabet=SYMBOLS)
    assert not isinstance(model, Stepper)
    assert_same(model, module)


@pytest.mark.parametrize(
    "forward",
    [
        lambda net, rows: net(rows) + torch.tensor([0, 0.01]),
        lambda net, rows: net.out(net.body[0](net.emb(rows))[0][:, -1].abs()),
    ],
)
def test_a_forward_that_adds_to_the_weights_is_stepped_as_it_is(forward):
    module = Around(forward)
    model = load_model(module, alphabet=SYMBOLS)
    assert isinstance(model, TracedNetwork)
    assert_same(model, module)


@pytest.mark.parametrize(
    ("forward", "time_first"),
    [
        (lambda net, rows: net(rows.T), True),
        (lambda net, rows: net.out(net.body[0](net.emb(rows))[0]), False),
        (lambda net, rows: net.out(net.body[0](net.emb(rows.T))[0]).transpose(0, 1), True),
        (lambda net, rows: (net(rows).log_softmax(1).squeeze(), None), False),
        (lambda net, rows: net(rows.view(1, -1)).softmax(1), False),
    ],
)
def test_layouts_are_found_and_stepped(forward, time_first):
    module = Around(forward)
    opened = open_model(module, ModelOptions(alphabet=SYMBOLS))
    assert isinstance(opened.model, Stepper)
    assert ("time first" in opened.reading.found["called"]) == time_first
    assert_same(opened.model, module.net)


def test_packed_sequences():
    module = WithLengths(Plan(embedding=4))
    assert_same(load_model(module, alphabet=SYMBOLS), Net(module.plan))


def test_a_transformer_is_a_black_box_with_dropout_off():
    torch.manual_seed(0)
    module = Transformer()
    model = load_model(module, alphabet=SYMBOLS)
    assert module.training and not isinstance(model, Stepper)
    assert_same(model, module.eval())
    assert model.run("") is False
    with pytest.raises(InputError, match=r"30 symbols.*--max-length 20"):
        model.run("a" * 30)


def test_small_logits_are_not_taken_for_probabilities():
    module = Around(lambda net, rows: net(rows.flip(1)), outputs=1)
    module.net.out.weight.data *= 0.01
    module.net.out.bias.data[:] = 0.2
    assert all(load_model(module, alphabet=SYMBOLS).answer(WORDS))


def test_a_module_that_answers_at_random_is_refused():
    with pytest.raises(InputError, match="two answers for one word"):
        load_model(Around(lambda net, rows: net(rows) + torch.rand(2)))


def has_two_a(word):
    return "aa" in word


@pytest.mark.parametrize(
    ("function", "options", "answers"),
    [
        (has_two_a, {}, [False, True, False]),
        (lambda word: len(word) % 3, {}, [1, 2, 0]),
        (
            lambda word: "even" if len(word) % 2 == 0 else "odd",
            {"accept": "even"},
            [False, True, False],
        ),
        (lambda word: 1 / (len(word) + 1), {"threshold": 0.3}, [True, True, False]),
        (lambda word: len(word) - 2.5, {}, [False, False, True]),
        (lambda word: torch.tensor([[1.5, len(word)]]), {}, [False, True, True]),
    ],
)
def test_functions(function, options, answers):
    model = load_model(function, alphabet="ab", **options)
    assert [model.run(word) for word in ("a", "aa", "aba")] == answers


def test_functions_that_cannot_be_used():
    with pytest.raises(InputError, match="Give --alphabet"):
        load_model(has_two_a)
    with pytest.raises(InputError, match="returned None"):
        load_model(lambda word: None, alphabet="ab")
    with pytest.raises(InputError, match="--classes"):
        load_model(lambda word: min(len(word) // 6, 5), alphabet="ab").run("a" * 40)


USER_CODE = """
import torch
from tests.loading.models import Net, Plan

def build():
    return Net(Plan(cell="relu", seed=1))

def load(path):
    net = build()
    net.load_state_dict({k[7:]: v for k, v in torch.load(path, weights_only=True)["net"].items()})
    return net

def is_long(word):
    return len(word) > 2
"""


def test_from_runs_the_named_code(tmp_path, cli, monkeypatch):
    monkeypatch.setattr("sys.path", [*sys.path])
    monkeypatch.chdir(tmp_path)
    Path("owners_model.py").write_text(USER_CODE)
    net = balanced(Net(Plan(cell="relu")))
    torch.save({"net": nn.DataParallel(net).state_dict()}, "model.pt")
    for code in ("owners_model:build", "owners_model:load", "owners_model.py:load"):
        assert load_model("model.pt", alphabet=SYMBOLS, code=code).answer(WORDS) == own_answers(net)
    result = cli("inspect", "--from", "owners_model:is_long", "--alphabet", "ab", "--json")
    assert json.loads(result.stdout)["black_box"]
    for code, message in (("owners_model:absent", "absent"), ("owners_model", "MODULE:NAME")):
        result = cli("inspect", "model.pt", "--from", code)
        assert result.exit_code == 2 and message in result.stderr


def test_torchscript_is_code(tmp_path):
    net = Net(Plan(embedding=4))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.jit.trace(net, torch.zeros(1, 5, dtype=torch.long)).save(tmp_path / "model.pt")
        with pytest.raises(InputError, match=r"--from torch\.jit:load"):
            load_model(tmp_path / "model.pt")
        assert_same(load_model(tmp_path / "model.pt", alphabet=SYMBOLS, code="torch.jit:load"), net)
