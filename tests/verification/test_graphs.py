"""Bounds on a graph hold torch's own float32 results and the kernel's. Proofs and repair follow."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn import functional as F

import rnn2fsa
from rnn2fsa import Budget
from rnn2fsa.automata.specification import Specification
from rnn2fsa.networks.traced.torch_graph import FUNCTIONS
from rnn2fsa.verification.checker.bounds import fingerprint, obstacle
from rnn2fsa.verification.checker.set_graph import SetGraph
from rnn2fsa.verification.repair.tunable import TunableGraph
from rnn2fsa.verification.repair.tuning import Tuning
from tests import cells
from tests.cells import SIZE, SYMBOLS, Tagger, built, trace_of, traced
from tests.verification.test_sets import POINTS, region_and_points

MATRIX = torch.linspace(-3, 4, SIZE * SIZE).reshape(SIZE, SIZE).sin()
ROW, SCALE = MATRIX[0] * 30, MATRIX[1].exp()
SEEDS, SIZES = st.integers(0, 2**32), st.sampled_from([0, 1e-5, 0.02, 0.5, 5])

# Of a batch of rows x, and the same rows turned by one place.
OPERATIONS = {
    "add": lambda x, y: x + y,
    "sub": lambda x, y: x - y,
    "mul": lambda x, y: x * y,
    "div": lambda x, y: x / y,
    "maximum": torch.maximum,
    "minimum": torch.minimum,
    "where": lambda x, y: torch.where(x > y, x, y.exp()),
    "equal": lambda x, y: (x.relu() == y.relu()) * x,
    "lerp": lambda x, y: torch.lerp(x, y, (x * y).sigmoid()),
    "gate": lambda x, y: (share := y.sigmoid()) * x + (1 - share) * y,
    "log": lambda x, y: x.abs().log(),
    "log1p": lambda x, y: x.abs().log1p(),
    "sqrt": lambda x, y: x.abs().sqrt(),
    "rsqrt": lambda x, y: x.abs().rsqrt(),
    "powers": lambda x, y: x**3 + y**2 + x.abs() ** 0.3,
    "logaddexp": torch.logaddexp,
    "logsumexp": lambda x, y: x - x.logsumexp(dim=1, keepdim=True),
    "linear": lambda x, y: F.linear(x, MATRIX, ROW),
    "dot": lambda x, y: x * torch.einsum("bi,bi->b", x, y)[:, None],
    "std": lambda x, y: x * x.std(dim=1, keepdim=True),
    "softmax": lambda x, y: x.softmax(dim=1),
    "log_softmax": lambda x, y: x.log_softmax(dim=1),
    "layer_norm": lambda x, y: F.layer_norm(x, (SIZE,), SCALE, ROW),
    "layer_norm far from 0": lambda x, y: F.layer_norm(x, (SIZE,)),
    "rms_norm": lambda x, y: F.rms_norm(x, (SIZE,), SCALE),
    "group_norm": lambda x, y: F.group_norm(x, 2, SCALE, ROW),
    "batch_norm far from 0": lambda x, y: F.batch_norm(x, ROW / 30 + 300, SCALE, SCALE, ROW / 99),
} | {
    function.__name__: lambda x, y, function=function: function(x)
    for function in (
        *(torch.exp, torch.expm1, torch.tanh, torch.sigmoid, torch.erf, torch.sin, torch.cos),
        *(F.softplus, F.logsigmoid, F.silu, F.gelu, F.elu, F.mish, F.normalize, torch.sign),
    )
}


def applied(name, x):
    return OPERATIONS[name](x, x.roll(1, dims=1))


@cache
def reading_by(name):
    """A network whose scores are that operation on its state."""
    module = built(Tagger)
    module.forward = lambda words: applied(name, module.embed(words).cumsum(dim=1)[:, -1])
    network = trace_of(module)
    return network, SetGraph(network)


def assert_holds(image, results, noise):
    """A set with a NaN claims nothing. `noise` was solved for, and errs as float64 does."""
    ball, rest = image.generators[0, : image.ball], image.generators[0, image.ball :]
    is_bounded = np.isfinite(image.low + image.high)
    for values in results:
        off = abs(values - image.centre - noise[:, : image.ball] @ ball) - abs(rest).sum(axis=0)
        assert (((image.low <= values) & (values <= image.high)) | ~is_bounded).all()
        assert (~(off > image.error + 1e-13) | ~is_bounded).all()


@pytest.mark.parametrize("name", OPERATIONS)
@settings(max_examples=10)
@given(SEEDS, SIZES, st.sampled_from([2**-10, 1, 1, 8]), st.booleans())
def test_each_bound_holds_what_float32_gives(name, seed, size, scale, with_ellipsoid):
    network, sets = reading_by(name)
    rng, shift = np.random.default_rng(seed), 300 * name.endswith("far from 0")
    regions, points, noise = region_and_points(rng, SIZE, size, with_ellipsoid, scale, shift)
    image = sets.scores(regions.enclosure(np.array([0])))
    assert_holds(image, [applied(name, torch.tensor(points)).numpy(), network.read(points)], noise)
    if size == 0 and scale == 1 and name != "equal":
        assert (image.radius < (0.5 if shift else 0.01) * (1 + image.magnitude)).all()


def test_every_operation_of_a_graph_is_among_those_tested():
    graphs = [reading_by(name)[0].graph for name in OPERATIONS]
    assert {operation.name for graph in graphs for operation in graph.operations} == {*FUNCTIONS}


@pytest.mark.parametrize("name", ["exp", "log", "softplus", "sigmoid", "erf"])
def test_the_kernels_functions_are_right_over_the_whole_range(name):
    sizes = np.geomspace(1e-44, 3e38, 6000).tolist() + np.linspace(0, 110, 2997).tolist()
    points = np.float32([*sizes, np.inf, np.inf, np.nan]).reshape(-1, SIZE)
    for x in points, -points:
        exact = applied(name, torch.tensor(x).double()).float().numpy()
        floor = {"erf": 1e-6, "log": 1e-7}.get(name, 1e-37)
        np.testing.assert_allclose(reading_by(name)[0].read(x), exact, 1e-6, floor)


@pytest.mark.parametrize("cell", cells.RECURRENT)
@settings(max_examples=3)
@given(SEEDS, SIZES, st.booleans(), st.integers(0, SYMBOLS - 1))
def test_a_step_on_sets_holds_every_real_step(cell, seed, size, with_ellipsoid, symbol):
    network, rng = traced(cell), np.random.default_rng(seed)
    regions, points, noise = region_and_points(rng, network.width, size, with_ellipsoid)
    image = SetGraph(network).step(regions.enclosure(np.array([0])), np.array([symbol]))
    by_torch = network.in_torch().step(torch.tensor(points), torch.full((POINTS,), symbol))
    assert_holds(image, [network.step(points, np.full(POINTS, symbol)), by_torch.numpy()], noise)
    starts_at_infinity = cell in (cells.ScalarXLSTM, cells.RWKV)
    assert np.isfinite(image.low).mean() > 0.5 or size > 0.1 or starts_at_infinity


@pytest.mark.parametrize("cell", cells.RECURRENT)
def test_the_loss_of_repair_has_a_gradient(cell):
    tunable = TunableGraph(traced(cell))
    last_is_first_symbol = Specification(np.eye(SYMBOLS, dtype=int)[[0, 0]], np.arange(2))
    Tuning(tunable, last_is_first_symbol).loss(np.random.default_rng(0), 500).backward()
    assert tunable.tuned.grad.isfinite().all() and tunable.tuned.grad.any()


class FlipFlop(nn.Module):
    """It accepts where the last of a and b was b. `leak` is the logit of what an i forgets."""

    def __init__(self, leak=-3.0, target=-1.0):
        super().__init__()
        self.embed = nn.Embedding.from_pretrained(
            torch.tensor([[5, -1], [5, 1], [leak, target]]), freeze=False
        )
        self.norm, self.head = nn.LayerNorm(3), nn.Linear(3, 2)
        self.head.weight.data, self.head.bias.data = torch.eye(2, 3), torch.zeros(2)

    def forward(self, words):
        state = -torch.ones(len(words))
        for gate, new in self.embed(words).permute(1, 2, 0):
            state = torch.lerp(state, new, gate.sigmoid())
        return self.head(self.norm(torch.stack([-state, state, 0 * state + 1], dim=1)))


ENDS_IN_B, SECONDS = "[abi]*b", Budget(seconds=60)


def test_a_proof_is_tied_to_the_graph_and_its_weights(tmp_path):
    module = FlipFlop(leak=4.0)
    found = rnn2fsa.verify(module, ENDS_IN_B, alphabet="abi", budget=SECONDS)
    assert found.verdict == "proved"
    found.certificate.save(tmp_path / "proof")
    assert rnn2fsa.check(FlipFlop(leak=4.0), tmp_path / "proof", alphabet="abi")
    reordered = FlipFlop(leak=4.0)
    reordered.forward = lambda words: FlipFlop.forward(reordered, words).flip(1)
    for other in FlipFlop(), reordered:
        network = rnn2fsa.load_model(other, alphabet="abi")
        assert "other weights" in rnn2fsa.check(network, found.certificate).objection
        assert not rnn2fsa.check(network, replace(found.certificate, network=fingerprint(network)))


def test_a_slow_leak_is_found_and_not_proved():
    found = rnn2fsa.verify(FlipFlop(leak=-6.0), "[abi]*bi*", alphabet="abi", budget=SECONDS)
    assert found.verdict == "differs" and len(found.counterexamples[0]) > 250


def test_a_scan_in_log_space_is_not_proved():
    assert "log space" in obstacle(traced(cells.LogSpaceScan))
    assert obstacle(traced(cells.GatedAverage)) is None


def test_repair_writes_a_state_dict_that_the_class_loads(tmp_path):
    module, path = FlipFlop(leak=-0.5), tmp_path / "repaired.pt"
    before = {name: weight.clone() for name, weight in module.state_dict().items()}
    repaired = rnn2fsa.repair(module, ENDS_IN_B, alphabet="abi", output=path, budget=SECONDS)
    verdicts = repaired.before.verification.verdict, repaired.after.verification.verdict
    assert verdicts == ("differs", "proved")
    assert all(torch.equal(weight, before[name]) for name, weight in module.state_dict().items())
    fresh = FlipFlop()
    fresh.load_state_dict(torch.load(path, weights_only=True))
    assert rnn2fsa.check(fresh, repaired.after.verification.certificate, alphabet="abi")
    assert fresh(torch.tensor([[1, 2], [2, 1]])).argmax(dim=1).tolist() == [0, 1]
    assert repaired.network.replay(("b", "i")) is False
