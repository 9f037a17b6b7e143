"""Proofs speak of the user's own module, however it is read."""

import itertools

import numpy as np
import pytest
import torch
from torch import nn

import rnn2fsa
from rnn2fsa import Budget, Meter
from rnn2fsa.verification.checker.enclosure import Enclosure
from rnn2fsa.verification.checker.set_network import SetNetwork
from rnn2fsa.verification.prover.prove import prove
from tests.verification.handmade import EVERYTHING

STACKS = {
    "tanh": lambda: nn.RNN(3, 4, 2),
    "relu": lambda: nn.RNN(3, 4, 2, nonlinearity="relu"),
    "gru": lambda: nn.GRU(3, 4, 2),
    "lstm": lambda: nn.LSTM(3, 4, 2),
}
MARKERS = {"alphabet": ["0", "1", "^", "$"], "start": "^", "end": "$"}


class Users(nn.Module):
    def __init__(self, cell):
        super().__init__()
        torch.manual_seed(1)
        self.embed, self.memory, self.out = nn.Embedding(4, 3), STACKS[cell](), nn.Linear(4, 1)

    def forward(self, symbols, pooling="last"):
        outputs, last = self.memory(self.embed(symbols.T))
        return self.out(last[1][-1] if pooling == "cell" else outputs[-1]).sigmoid()


@pytest.mark.parametrize(
    ("cell", "pooling"), [*itertools.product(STACKS, ["last"]), ("lstm", "cell")]
)
def test_a_threshold_is_proved_only_if_no_word_of_the_module_falls_below_it(cell, pooling):
    module = Users(cell)
    with torch.no_grad():
        chances = torch.cat(
            [
                module(
                    torch.tensor([[2, *w, 3] for w in itertools.product((0, 1), repeat=n)]), pooling
                )
                for n in range(11)
            ]
        )
    least, spread = chances.min().item(), (chances.max() - chances.min()).item()

    def attempt(threshold):
        options = {"nonlinearity": cell} if cell in ("tanh", "relu") else {}
        network = rnn2fsa.load_model(
            module.state_dict(), threshold=threshold, pooling=pooling, **MARKERS, **options
        )
        return prove(network, EVERYTHING, Meter(Budget(queries=1000)))

    assert attempt(least - spread / 2)
    assert attempt(least + 1e-6) is None


@pytest.mark.parametrize("cell", STACKS)
def test_a_step_on_sets_holds_torchs_fused_step(cell):
    module, rng = Users(cell), np.random.default_rng(0)
    for weight in module.memory.parameters():
        weight.data *= 8
    options = {"nonlinearity": cell} if cell in ("tanh", "relu") else {}
    network = rnn2fsa.load_model(module.state_dict(), alphabet="abcd", **options)
    states = rng.uniform(-1, 1, (2000, network.weights.width)).astype(np.float32)
    symbols = rng.integers(4, size=len(states))
    parts = tuple(
        torch.tensor(states).reshape(len(states), 2, -1, 4).permute(2, 1, 0, 3).contiguous()
    )
    with torch.no_grad():
        inputs = module.embed(torch.tensor(symbols)[None])
        last = module.memory(inputs, parts if cell == "lstm" else parts[0])[1]
    after = torch.stack(last if cell == "lstm" else [last]).permute(2, 1, 0, 3).flatten(1).numpy()
    points = states.astype(float)
    image = SetNetwork(network.weights).step(Enclosure.box(points, points), symbols)
    assert ((image.low <= after) & (after <= image.high)).all()
    assert np.median(image.radius) < 1e-4


def test_padding_gets_a_proof_and_pooling_none():
    state, options = Users("gru").state_dict(), {"threshold": 1e-3, **MARKERS}
    padded = {"pad_to": 9, "pad": "$", **options}
    assert rnn2fsa.check(state, rnn2fsa.verify(state, EVERYTHING, **padded).certificate, **padded)
    pooled = rnn2fsa.verify(
        state, EVERYTHING, budget=Budget(seconds=0.3), pooling="mean", **options
    )
    assert pooled.verdict == "undecided"
    assert "only recurrences that are stepped and read one way" in pooled.reason


def test_a_proof_of_a_live_module_says_that_it_trusts_forward():
    module, options = Users("gru"), {"threshold": 1e-3, **MARKERS}
    for source, trusts in (module, True), (module.state_dict(), False):
        result = rnn2fsa.verify(source, EVERYTHING, **options)
        assert any("its forward" in text for text in result.assumptions) == trusts
        assert rnn2fsa.check(source, result.certificate, **options)
    assert not rnn2fsa.check(source, result.certificate, **options | {"threshold": 0.999})
