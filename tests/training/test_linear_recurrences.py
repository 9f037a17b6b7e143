import numpy as np
import pytest
import torch

from rnn2fsa import Budget, InputError, load_model, repair, train
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.checkpoint import module_from_checkpoint
from rnn2fsa.networks.traced.classifier import CELLS, LinearClassifier, LinearShape, as_model
from rnn2fsa.networks.training.trainer import seeded


@pytest.mark.parametrize("cell", CELLS)
def test_only_a_negative_cell_can_flip_its_state(cell):
    with seeded(0):
        module = LinearClassifier(LinearShape(cell=cell, size=8, layers=1), 2, 2)
    network = as_model(module, ("a", "b"), (False, True), "cpu")
    states = np.outer([0, 1], np.ones(network.width)).astype(np.float32)
    eigenvalues = np.diff(network.step(states, np.zeros(2, int)), axis=0)[0, :-2]  # not the scores
    assert abs(eigenvalues).max() < 1 and (eigenvalues.min() < 0) == cell.endswith("negative")


def test_a_checkpoint_is_stepped_as_its_module_runs_and_can_be_repaired(tmp_path):
    path, fixed, short = tmp_path / "model.pt", tmp_path / "fixed.pt", Budget(seconds=2)
    train("parity", output=path, cell="ssm-negative", size=4, layers=2, max_length=5, steps=5)
    module = module_from_checkpoint(torch.load(path, weights_only=True))
    for rows in np.zeros((1, 0), int), np.random.default_rng(0).integers(2, size=(9, 40)):
        theirs = module(torch.tensor(rows))[:, -1].detach()
        ours = load_model(path).scores(WordBatch.of_rows(rows))
        np.testing.assert_allclose(ours, theirs, 1e-4, 1e-5)
    repaired = repair(path, "parity", output=fixed, budget=short)
    assert (load_model(fixed).graph.weights == repaired.network.graph.weights).all()


def test_a_size_beyond_the_limit_is_refused():
    with pytest.raises(InputError, match="1,024 units in all"):
        train("parity", cell="mingru", size=600, layers=2)
