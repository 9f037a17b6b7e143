"""However a module is built and saved, our scores are those of its forward."""

import argparse
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from safetensors.torch import save_file
from torch import nn

from rnn2fsa.errors import InputError
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.loading.writing import stored_arrays, write_like
from rnn2fsa.networks.protocol import Stepper
from tests.loading.models import FUNCTIONS, SYMBOLS, Net, Plan, Tutorial, assert_same

POOLINGS = ("last", "last", "last-step", "mean", "max", "sum")


@st.composite
def plans(draw, steppable=False):
    cell = draw(st.sampled_from(["gru", "lstm", "tanh", "relu"]))
    build = draw(st.sampled_from(["stack", "separate", "cells"]))
    return Plan(
        cell=cell,
        build=build,
        layers=draw(st.integers(1, 3)),
        embedding=draw(st.sampled_from([0, 4, 6])),
        bias=draw(st.booleans()),
        projection=draw(st.sampled_from([0, 4])) * (cell == "lstm" and build != "cells"),
        learned_start=draw(st.booleans()),
        both_ways=not steppable and build != "cells" and draw(st.booleans()),
        pooling="last" if steppable else draw(st.sampled_from(POOLINGS)),
        between=draw(
            st.sampled_from([None, *(f for f in FUNCTIONS if f != "gelu" or not steppable)])
        ),
        outputs=draw(st.sampled_from([1, 2, 4])),
        seed=draw(st.integers(0, 1000)),
    )


def prefixed(net, prefix):
    return {prefix + name: tensor for name, tensor in net.state_dict().items()}


def training_state(net):
    moments = {i: {"exp_avg": p.detach() * 0} for i, p in enumerate(net.parameters())}
    return {
        "optimiser": {"state": moments, "param_groups": [{"lr": 0.1}]},
        "args": argparse.Namespace(lr=0.1, kind=torch.optim.Adam),
        "best": np.float64(0.9),
        "losses": torch.ones(5),
        "counts": defaultdict(int, a=1),
        "anything": net.state_dict(),
    }


SAVERS = {
    "bare": lambda net, path: torch.save(net.state_dict(), path),
    "nested": lambda net, path: torch.save(training_state(net), path),
    "lightning": lambda net, path: torch.save(
        {"pytorch-lightning_version": "2", "state_dict": prefixed(net, "model.")}, path
    ),
    "wrapped": lambda net, path: torch.save(prefixed(net, "_orig_mod.module."), path),
    "half": lambda net, path: torch.save({k: v.half() for k, v in prefixed(net, "").items()}, path),
    "safetensors": lambda net, path: save_file(net.state_dict(), path),
    "older": lambda net, path: torch.save(
        net.state_dict(), path, _use_new_zipfile_serialization=False
    ),
    "module": lambda net, path: torch.save(net, path),
    "module in a dict": lambda net, path: torch.save(
        {"net": nn.DataParallel(net), "epoch": 3}, path
    ),
    "older module": lambda net, path: torch.save(net, path, _use_new_zipfile_serialization=False),
}


def unrecorded(plan, saver):
    """What the user has to say. A pickled module records more than a state dict."""
    options = {"alphabet": SYMBOLS, "pooling": plan.pooling}
    if "module" not in saver:
        options |= {"head_activation": plan.between}
        options |= {"nonlinearity": plan.cell} if plan.cell in ("relu", "tanh") else {}
    return options


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("models") / "model.pt"


@pytest.mark.parametrize("saver", SAVERS)
@settings(max_examples=10)
@given(plan=plans())
def test_a_saved_model_answers_as_its_forward(path, saver, plan):
    net = Net(plan).half().float()
    SAVERS[saver](net, path)
    model = load_model(path, **unrecorded(plan, saver))
    assert_same(model, net)
    plain = not plan.both_ways and plan.pooling.startswith("last") and plan.between != "gelu"
    assert isinstance(model, Stepper) == plain


@settings(max_examples=12)
@given(plan=plans())
def test_a_live_module_needs_no_options(plan):
    net = Net(plan)
    assert_same(load_model(net, alphabet=SYMBOLS), net)


@pytest.mark.parametrize("edition", [1, 2, 3])
@pytest.mark.parametrize("activation", ["linear", "tanh", "relu", "sigmoid"])
def test_handwritten_cells(path, edition, activation):
    net = Tutorial(edition, activation)
    torch.save(net.state_dict(), path)
    saved = load_model(path, alphabet=SYMBOLS, nonlinearity=activation)
    for model in (saved, load_model(net, alphabet=SYMBOLS)):
        assert isinstance(model, Stepper)
        assert_same(model, net.whole)


def test_a_cell_under_another_name_is_named_by_a_flag():
    net = Tutorial(2, "tanh")
    saved = {name.replace("i2h", "mix"): tensor for name, tensor in net.state_dict().items()}
    with pytest.raises(InputError, match=r"--from.*--recurrent mix"):
        load_model(saved)
    assert_same(
        load_model(saved, alphabet=SYMBOLS, recurrent="mix", nonlinearity="tanh"), net.whole
    )


def test_layers_that_fit_in_several_orders_are_not_guessed():
    net = Net(Plan(build="separate", layers=3))
    names = {"body.0": "first", "body.1": "middle", "body.2": "last", "out": "out"}
    saved = {
        f"{names[name.rpartition('.')[0]]}.{name.rpartition('.')[2]}": tensor
        for name, tensor in net.state_dict().items()
    }
    with pytest.raises(InputError, match=r"several orders.*--order"):
        load_model(saved)
    assert_same(load_model(saved, alphabet=SYMBOLS, order="middle,last"), net)


def test_parts_saved_under_separate_keys():
    net = Net(Plan(embedding=4, learned_start=True))
    parts = {name: part.state_dict() for name, part in net.named_children()}
    assert_same(load_model(parts | {"h0": net.h0.data}, alphabet=SYMBOLS), net)


def test_a_linear_layer_on_one_hot_input():
    net = Net(Plan(embedding=4))
    saved = net.state_dict()
    saved |= {"enter.weight": saved.pop("emb.weight").T - 1, "enter.bias": torch.ones(4)}
    assert_same(load_model(saved, alphabet=SYMBOLS), net)


def test_an_embedding_kept_elsewhere(tmp_path):
    net = Net(Plan(embedding=50))
    saved = net.state_dict()
    np.save(tmp_path / "vectors.npy", saved.pop("emb.weight").numpy())
    with pytest.raises(InputError, match=r"vectors of 50 numbers.*--embedding"):
        load_model(saved)
    assert len(load_model(saved, embedding="one-hot").alphabet) == 50
    assert_same(load_model(saved, alphabet=SYMBOLS, embedding=tmp_path / "vectors.npy"), net)


def test_activations_around_a_pickled_head(path):
    net = Net(Plan())
    net.out = nn.Sequential(nn.Tanh(), nn.Sequential(net.out, nn.Dropout(), nn.Sigmoid())).eval()
    torch.save(net, path)
    assert_same(load_model(path, alphabet=SYMBOLS), net)


@settings(max_examples=30)
@given(plan=plans(steppable=True), saver=st.sampled_from(list(SAVERS)))
def test_changed_weights_are_written_back_under_their_keys(path, plan, saver):
    net = Net(plan)
    SAVERS[saver](net, path)
    opened = open_model(path, ModelOptions(**unrecorded(plan, saver)))
    stored = {id(array) for array in stored_arrays(opened)}

    def halved(part):
        return replace(part, **{k: v / 2 for k, v in vars(part).items() if id(v) in stored})

    old = opened.model.weights
    new = replace(
        halved(old), layers=tuple(map(halved, old.layers)), head=tuple(map(halved, old.head))
    )
    output = path.with_name("new.safetensors" if saver == "safetensors" else "new.pt")
    write_like(opened, new, output)
    reopened = open_model(output, ModelOptions(**unrecorded(plan, "bare")))
    before, after = opened.reading.contents.tensors, reopened.reading.contents.tensors
    assert before.keys() == after.keys()
    for name, tensor in before.items():
        assert torch.equal(tensor.float() / 2, after[name]), name


def test_a_change_that_the_file_cannot_hold_is_refused(path):
    opened = open_model(Net(Plan()).state_dict())
    weights = opened.model.weights
    layer = replace(weights.layers[0], start=weights.layers[0].start + 1)
    with pytest.raises(InputError, match="no place"):
        write_like(opened, replace(weights, layers=(layer,)), path)
