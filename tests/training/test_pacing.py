"""Time is counted here in the symbols that a network reads, so that load plays no part."""

import pytest
from torch import nn

from rnn2fsa import Budget, clock, train, train_language_model
from rnn2fsa.networks.recurrent.network import RecurrentNetwork

SECONDS_A_SYMBOL = 2e-4


@pytest.mark.parametrize("trainer", [train, train_language_model])
def test_a_slow_network_keeps_to_the_limit_beyond_one_batch(trainer, monkeypatch):
    spent, batches, forward, advance = [0], [], nn.GRU.forward, RecurrentNetwork.advance_in_kernel

    def slow_forward(self, inputs):
        spent.append(inputs.shape[0] * inputs.shape[1] * SECONDS_A_SYMBOL)
        batches.extend(spent[-1:] * inputs.requires_grad)
        return forward(self, inputs)

    def slow_advance(self, states, symbols, *rest):
        spent.append(len(symbols) * SECONDS_A_SYMBOL)
        advance(self, states, symbols, *rest)

    monkeypatch.setattr(nn.GRU, "forward", slow_forward)
    monkeypatch.setattr(RecurrentNetwork, "advance_in_kernel", slow_advance)
    monkeypatch.setattr(clock, "now", lambda: sum(spent))
    trained = trainer("tomita3", size=4, budget=Budget(seconds=3))
    assert trained.stop == "time" and trained.tested >= 8
    assert sum(batches) > 2 and sum(spent) < 3.3 + sum(batches[-4:])
