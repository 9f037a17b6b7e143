import itertools
from threading import Barrier, current_thread

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn

from rnn2fsa import InputError, clock
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Budget, BudgetSpent, Meter, time_limit_of
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks import compiled
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights

CELLS = ["tanh", "relu", "gru", "lstm", "projected lstm"]


def build(cell, size, depth, device="cpu"):
    """A network of ours, and torch's own forward over the same weights."""
    torch.manual_seed(size)
    shown = max(size // 2, 1) if cell == "projected lstm" and size > 1 else 0
    if cell in ("tanh", "relu"):
        rnn = nn.RNN(4, size, depth, nonlinearity=cell)
    else:
        rnn = nn.GRU(4, size, depth) if cell == "gru" else nn.LSTM(4, size, depth, proj_size=shown)
    embedding, head = nn.Embedding(3, 4), nn.Linear(shown or size, 3)
    start = [torch.randn(depth, shown or size), torch.randn(depth, size)][: 1 + ("lstm" in cell)]

    @torch.no_grad()
    def forward(word):
        if not len(word):
            return head(start[0][-1]).numpy()
        state = tuple(start) if "lstm" in cell else start[0]
        return head(rnn(embedding(torch.tensor(word)), state)[0][-1]).numpy()

    arrays = {name: value.numpy() for name, value in rnn.state_dict().items()}
    layers = tuple(
        Layer(
            cell=cell.split()[-1],
            input_weight=arrays[f"weight_ih_l{n}"],
            hidden_weight=arrays[f"weight_hh_l{n}"],
            input_bias=arrays[f"bias_ih_l{n}"],
            hidden_bias=arrays[f"bias_hh_l{n}"],
            projection=arrays.get(f"weight_hr_l{n}"),
            start=torch.cat([part[n] for part in start]).numpy(),
        )
        for n in range(depth)
    )
    weights = Weights(
        embedding=embedding.weight.detach().numpy(),
        symbol_rows=(0, 1, 2),
        layers=layers,
        head=(Dense(head.weight.detach().numpy(), head.bias.detach().numpy()),),
    )
    return RecurrentNetwork(weights, "abc", "xyz", device=device), forward


def random_words(count, longest):
    rng = np.random.default_rng(0)
    lengths = rng.integers(longest + 1, size=count)
    return WordBatch.of_lengths(rng.integers(3, size=lengths.sum()), lengths)


@pytest.mark.filterwarnings("ignore:LSTM with projections")
@pytest.mark.parametrize("cell", CELLS)
def test_stepping_agrees_with_forward(cell):
    @settings(max_examples=25)
    @given(
        st.integers(1, 40), st.integers(1, 3), st.lists(st.lists(st.integers(0, 2)), max_size=14)
    )
    def law(size, depth, words):
        network, forward = build(cell, size, depth)
        words = [*words, [], [0, 1, 2] * 40]
        expected = np.array([forward(word) for word in words])
        assert network.scores(WordBatch.of(words)) == pytest.approx(expected, abs=2e-5)
        assert network._torch.scores(WordBatch.of(words)) == pytest.approx(expected, abs=2e-5)

    law()


@pytest.mark.parametrize("cell", CELLS)
def test_a_word_gets_the_same_bits_in_any_batch_and_on_any_number_of_threads(cell, monkeypatch):
    network, words = build(cell, 19, 2)[0], random_words(100, 60)
    alone = np.vstack([network.scores(words.take(slice(n, n + 1))) for n in range(len(words))])
    assert (network.scores(words) == alone).all()
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    monkeypatch.setattr(compiled, "_PRODUCTS_WORTH_A_THREAD", 1)
    assert (network.scores(words) == alone).all()
    starts = network.initial_states(len(words))
    assert (network.trace(starts, words) == Stepper.trace(network, starts, words)).all()


def test_threads_are_kept_between_calls(monkeypatch):
    network, words, seen = build("gru", 19, 1)[0], random_words(100, 60), set()
    advance = network.advance_in_kernel
    monkeypatch.setattr(torch, "get_num_threads", lambda: 2)
    monkeypatch.setattr(compiled, "_PRODUCTS_WORTH_A_THREAD", 1)
    network.scores(words)  # the initial state is a batch of one
    meet = Barrier(2, timeout=60).wait
    network.advance_in_kernel = lambda *given: (seen.add(current_thread()), meet(), advance(*given))
    for _ in range(5):
        network.scores(words)
    assert len(seen) == 2


def test_a_large_network_gives_the_same_bits_and_stops_within_a_batch(monkeypatch):
    network, words = build("lstm", 19, 2)[0], random_words(100, 60)
    starts = network.initial_states(len(words))
    scores, trace = network.scores(words), network.trace(starts, words)
    monkeypatch.setattr(compiled, "_LARGE", 1)
    monkeypatch.setattr(compiled, "_PRODUCTS_AT_ONCE", 20 * network.products)
    assert (network.scores(words) == scores).all()
    assert (network.trace(starts, words) == trace).all()
    monkeypatch.setattr(clock, "now", itertools.count().__next__)
    with time_limit_of(Meter(Budget(seconds=10))), pytest.raises(BudgetSpent):
        network.scores(words)
    assert (network.scores(words) == scores).all()


def test_another_device_gives_the_same_answers_and_leaves_near_ones_to_the_kernel(monkeypatch):
    on_cpu, elsewhere = build("gru", 9, 2)[0], build("gru", 9, 2, device="cpu:0")[0]
    words = random_words(200, 20)
    assert (elsewhere.classify(words) == on_cpu.classify(words)).all()
    assert (elsewhere.scores(words) != on_cpu.scores(words)).any()
    monkeypatch.setattr("rnn2fsa.networks.protocol._NEAR_TIE", np.inf)
    assert (elsewhere.scores(words) == on_cpu.scores(words)).all()


def test_the_kernels_activations_are_as_close_as_proofs_assume():
    values = np.linspace(-40, 40, 400_001, dtype=np.float32)[:, None]
    one, zero = np.ones((1, 1), np.float32), np.zeros(1, np.float32)
    exact = values.astype(np.float64)
    for cell, expected in (("tanh", np.tanh(exact)), ("sigmoid", 1 / (1 + np.exp(-exact)))):
        arrays = {"input_bias": zero, "hidden_bias": zero, "start": zero}
        layer = Layer(cell=cell, input_weight=0 * one, hidden_weight=one, **arrays)
        head = (Dense(np.ones((2, 1), np.float32), np.zeros(2, np.float32)),)
        weights = Weights(embedding=None, symbol_rows=(0,), layers=(layer,), head=head)
        stepped = RecurrentNetwork(weights, "a").step(values, np.zeros(len(values), int))
        assert np.abs(stepped - expected).max() < 5e-7


def test_a_query_pays_for_its_suffix_only(monkeypatch):
    network = build("lstm", 8, 1)[0]
    queries, prefix = Queries(network), np.array([0])
    for _ in range(50):
        prefix = queries.remember(prefix, np.array([1]))
    expected, stepped, advance = network.run("b" * 50 + "ac"), [], network.advance
    monkeypatch.setattr(
        network, "advance", lambda s, w: stepped.append(len(w.symbols)) or advance(s, w)
    )
    assert queries.outputs[queries.ask(WordBatch.of([[0, 2]]), prefix)[0]] == expected
    assert stepped == [2]


def test_what_would_take_the_kernel_out_of_bounds_is_refused():
    network = build("gru", 4, 1)[0]
    for symbol in (-1, 3):
        with pytest.raises(InputError, match="out of range"):
            network.classify(WordBatch.of([[symbol]]))
    with pytest.raises(InputError, match="states"):
        network.read(np.zeros((1, 3), np.float32))
    with pytest.raises(InputError, match="do not fit"):
        RecurrentNetwork(network.weights, "ab", "xyz")
