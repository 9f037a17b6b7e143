from pathlib import Path

import numpy as np
import pytest
import torch
from torch import nn

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.networks.checkpoint import (
    is_checkpoint,
    network_from_checkpoint,
    save_checkpoint,
)
from rnn2fsa.networks.recurrent.classifier import Classifier, Shape
from rnn2fsa.networks.training.trainer import seeded

SAMPLES = Path(__file__).parents[1] / "samples"


def sample():
    return torch.load(SAMPLES / "checkpoint-1.pt", weights_only=True)


@pytest.mark.parametrize("cell", ["gru", "lstm", "tanh", "relu"])
@pytest.mark.parametrize("length", [0, 1, 7])
def test_the_saved_network_scores_as_the_module(tmp_path, cell, length):
    with seeded(0):
        module = Classifier(Shape(cell=cell, size=5, layers=2, embedding=3), 2, 3)
    architecture = {"name": "classifier", **vars(module.shape)}
    path = tmp_path / "model.pt"
    save_checkpoint(path, module, architecture=architecture, alphabet="ba", outputs=["x", 2, None])
    network = network_from_checkpoint(torch.load(path, weights_only=True))
    rows = np.random.default_rng(0).integers(2, size=(4, length))
    expected = module(torch.tensor(rows))[:, -1].detach()
    assert (network.alphabet, network.classes) == (("b", "a"), ("x", 2, None))
    assert np.allclose(network.scores(WordBatch.of_rows(rows)), expected, atol=1e-5)


def test_format_1_opens():
    assert is_checkpoint(sample()) and not is_checkpoint(sample()["state_dict"])
    words = [tuple(word) for word in ["", "0", "10", "100", "101", "1010", "1110"]]
    assert network_from_checkpoint(sample()).answer(words) == load_grammar("tomita2").answer(words)


def test_a_plain_torch_module_loads_it():
    parts = {"embedding": nn.Embedding(2, 32), "rnn": nn.GRU(32, 4), "fc": nn.Linear(4, 2)}
    plain = nn.ModuleDict(parts)
    plain.load_state_dict(sample()["state_dict"])
    outputs, _ = plain.rnn(plain.embedding(torch.tensor([1, 0, 1, 0])))
    assert plain.fc(outputs).argmax(dim=1).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda saved: saved.update(format=99), "Upgrade"),
        (lambda saved: saved["architecture"].update(name="abacus"), "Upgrade"),
        (lambda saved: saved["architecture"].update(size=4096, layers=16), "do not fit"),
        (lambda saved: saved["alphabet"].append("2"), "do not fit"),
        (lambda saved: saved.pop("outputs"), "do not fit"),
        (lambda saved: saved["state_dict"]["fc.bias"].fill_(float("nan")), "NaN"),
    ],
)
def test_damage_is_named(damage, message):
    saved = sample()
    damage(saved)
    with pytest.raises(InputError, match=message):
        network_from_checkpoint(saved)
