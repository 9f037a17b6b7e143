"""Each abstract step holds the concrete one, in the kernel's arithmetic and in torch's."""

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.torch_cells import TorchCells
from rnn2fsa.networks.recurrent.weights import Dense, Layer, Weights
from rnn2fsa.verification.checker.enclosure import ACTIVATION_ERROR
from rnn2fsa.verification.checker.regions import Regions, covering, parts_of
from rnn2fsa.verification.checker.set_network import CELL_LIMIT, SetNetwork
from tests.verification.handmade import floats, one_layer, zero_counter

ACTIVATIONS = ["linear", "tanh", "relu", "sigmoid"]
POINTS = 100


@st.composite
def networks(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    scale = draw(st.sampled_from([0.3, 1, 6]))

    def random(*shape):
        return floats(scale * rng.standard_normal(shape))

    embedding = random(4, 3) if draw(st.booleans()) else None
    layers, inputs = [], 4 if embedding is None else 3
    for cell in draw(
        st.lists(st.sampled_from([*ACTIVATIONS, *["gru", "lstm"] * 3]), min_size=1, max_size=3)
    ):
        units = draw(st.integers(1, 5))
        projected = cell == "lstm" and draw(st.booleans())
        size, rows = 2 if projected else units, units * {"gru": 3, "lstm": 4}.get(cell, 1)
        layer = Layer(
            cell=cell,
            input_weight=random(rows, inputs),
            hidden_weight=random(rows, size),
            input_bias=random(rows),
            hidden_bias=random(rows),
            start=random(size + units * (cell == "lstm")),
            projection=random(size, units) if projected else None,
        )
        layers.append(layer)
        inputs = size
    head, whole = [], draw(st.booleans())
    inputs = sum(layer.width for layer in layers) if whole else inputs
    for activation in draw(st.lists(st.sampled_from(ACTIVATIONS), min_size=1, max_size=2)):
        head.append(Dense(random(3, inputs), random(3), activation))
        inputs = 3
    weights = Weights(
        embedding=embedding,
        symbol_rows=(3, 1),
        layers=tuple(layers),
        head=tuple(head),
        start_rows=draw(st.sampled_from([(), (0,)])),
        end_rows=draw(st.sampled_from([(), (2,), (2, 0)])),
        head_reads_state=whole,
    )
    return RecurrentNetwork(weights, "ab", "xyz"), rng


def region_and_points(rng, width, size, with_ellipsoid, scale=1, shift=0):
    """Float32 points, many on the region's surface, and their places in the ellipsoid."""
    centre, size = floats(scale * rng.standard_normal(width) + shift).astype(float), scale * size
    directions = rng.standard_normal((POINTS, width))
    if with_ellipsoid:
        directions /= np.linalg.norm(directions, axis=1, keepdims=True)
        axes = size * (np.eye(width) * 0.1 + np.outer(*rng.standard_normal((2, width))))
    else:
        directions, axes = np.sign(directions), size * np.diag(rng.random(width))
    points = floats(centre + directions * rng.choice([1, 1, 0.7, 0.2], (POINTS, 1)) @ axes)
    noise = np.zeros((POINTS, 0))
    if with_ellipsoid:
        axes += 1e-7 * np.eye(width)
        noise = np.linalg.solve(axes.T, (points - centre).T).T
        stretch = max(np.linalg.norm(noise, axis=1).max(), 1)
        axes, noise = axes * stretch, noise / stretch
    low, high = points.min(axis=0).astype(float), points.max(axis=0).astype(float)
    return (
        Regions(low[None], high[None], centre[None], axes[None, : width * with_ellipsoid]),
        points,
        noise,
    )


@settings(max_examples=200)
@given(networks(), st.sampled_from([0, 1e-5, 0.02, 0.5, 20]), st.booleans())
def test_a_step_on_sets_holds_every_real_step(drawn, size, with_ellipsoid):
    network, rng = drawn
    regions, points, noise = region_and_points(rng, network.weights.width, size, with_ellipsoid)
    image = SetNetwork(network.weights).step(regions.enclosure(np.array([0])), np.array([1]))
    by_torch = TorchCells(network.weights).step(torch.tensor(points), torch.full((POINTS,), 1))
    centre = image.centre + size * rng.standard_normal(image.centre.shape)
    matrix = covering(image, centre, rng.random((1, parts_of(image))) + 1e-3)[0]
    for after in network.step(points, np.ones(POINTS, int)), by_torch.numpy():
        assert (image.low <= after).all()
        assert (after <= image.high).all()
        ball, rest = image.generators[0, : image.ball], image.generators[0, image.ball :]
        assert (
            abs(after - image.centre - noise @ ball) <= image.error + abs(rest).sum(axis=0)
        ).all()
        scale = np.sqrt(matrix.diagonal())
        offsets = (after - centre) / scale
        spare = matrix / np.outer(scale, scale) - offsets[:, :, None] * offsets[:, None]
        assert np.linalg.eigvalsh(spare).min() > -1e-12


@settings(max_examples=100)
@given(networks(), st.sampled_from([0, 0.02, 0.5]), st.booleans(), st.integers(0, 2))
def test_the_start_and_the_margins_hold_the_real_ones(drawn, size, with_ellipsoid, wanted):
    network, rng = drawn
    sets = SetNetwork(network.weights)
    assert (sets.start().low <= network.initial_state).all()
    assert (network.initial_state <= sets.start().high).all()
    regions, points, _ = region_and_points(rng, network.weights.width, size, with_ellipsoid)
    scores = network.read(points).astype(float)
    margins = scores[:, wanted] - np.delete(scores, wanted, axis=1).max(axis=1)
    assert sets.margins(regions.enclosure(np.array([0])), wanted)[0] <= margins.min()


@pytest.mark.parametrize(("name", "floor"), [("tanh", -1), ("sigmoid", 0)])
def test_the_activations_are_as_exact_as_proofs_assume(name, floor):
    network = one_layer(name, [[0, 0]], [[1]], [0], [[0], [0]], [0, 0])
    values = floats(np.append(np.linspace(-20, 20, 400_001), [-1e12, 1e12]))[:, None]
    exact = getattr(torch, name)(torch.tensor(values, dtype=torch.float64)).numpy()
    by_torch = getattr(torch, name)(torch.tensor(values)).numpy()
    for results in network.step(values, np.zeros(len(values), int)), by_torch:
        assert abs(results - exact).max() < ACTIVATION_ERROR
        assert floor <= results.min() <= results.max() <= 1


def test_a_cell_stops_counting_at_the_limit():
    states = floats([[1, CELL_LIMIT], [1, CELL_LIMIT - 2], [1, 1000]])
    cells = zero_counter().step(states, np.zeros(3, int))[:, 1]
    assert cells.max() == CELL_LIMIT
    assert cells[2] == 1001
