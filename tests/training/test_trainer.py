import numpy as np
import pytest
import torch
from torch import nn

from rnn2fsa.errors import InputError
from rnn2fsa.networks.training.trainer import Schedule, fit, seeded

SCHEDULE = Schedule(steps=40, rate=0.05, final_rate=0.01, check_every=10)


class Regression:
    """Not a classifier of words, and with dropout, so that torch's own randomness matters."""

    def __init__(self):
        with seeded(0):
            self.module = nn.Sequential(nn.Linear(3, 8), nn.Dropout(0.2), nn.Linear(8, 1))

    def loss(self, rng, step):
        inputs = torch.tensor(rng.normal(size=(16, 3)), dtype=torch.float32)
        return (self.module(inputs)[:, 0] - inputs.sum(dim=1)).square().mean()

    def score(self):
        return -float(self.loss(np.random.default_rng(0), 0))

    def fit(self, schedule=SCHEDULE, **options):
        return fit(self.module, self.loss, self.score, schedule, **options)

    def weights(self):
        return nn.utils.parameters_to_vector(self.module.parameters()).detach()


def interrupt_at(step):
    def progress(check):
        if check.step == step:
            raise KeyboardInterrupt

    return progress


def test_it_learns_and_the_seed_decides():
    first, again, other = Regression(), Regression(), Regression()
    assert first.fit(seed=1).best.score > -0.1
    again.fit(seed=1)
    other.fit(seed=2)
    assert torch.equal(first.weights(), again.weights())
    assert not torch.equal(first.weights(), other.weights())


def test_global_random_state_is_left_alone():
    before = torch.get_rng_state()
    Regression().fit()
    assert torch.equal(before, torch.get_rng_state())


@pytest.mark.parametrize("step", [10, 30, 40])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, step):
    unbroken, resumed = Regression(), Regression()
    expected = unbroken.fit()
    with pytest.raises(KeyboardInterrupt):
        Regression().fit(resume=tmp_path / "run", progress=interrupt_at(step))
    fitted = resumed.fit(resume=tmp_path / "run")
    assert (fitted.resumed_at, fitted.history) == (step, expected.history)
    assert torch.equal(resumed.weights(), unbroken.weights())


@pytest.mark.parametrize("change", [{"seed": 1}, {"data_id": "other"}])
def test_another_run_is_not_resumed(tmp_path, change):
    Regression().fit(resume=tmp_path / "run")
    assert Regression().fit(resume=tmp_path / "run", **change).resumed_at == 0


def test_a_strange_or_newer_file_is_refused_and_kept(tmp_path):
    path = tmp_path / "run"
    path.write_text("notes")
    with pytest.raises(InputError, match="Move or delete"):
        Regression().fit(resume=path)
    assert path.read_text() == "notes"
    torch.save({"format": 2, "unfinished_run": ""}, path)
    with pytest.raises(InputError, match="Upgrade"):
        Regression().fit(resume=path)


def test_patience_stops_and_the_best_weights_come_back():
    task, scores, seen = Regression(), iter([1, 3, 2, 3, 9]), []
    task.score = lambda: (seen.append(task.weights()), next(scores))[1]
    fitted = task.fit(Schedule(steps=100, check_every=2, patience=2))
    assert (fitted.stop, fitted.best.step, len(fitted.history)) == ("patience", 4, 4)
    assert torch.equal(task.weights(), seen[1])


def test_the_other_stops():
    assert Regression().fit().stop == "steps"
    assert Regression().fit(Schedule(steps=900, check_every=5, target=-99)).history[-1].step == 5
    hurried = Regression().fit(Schedule(steps=900, seconds=1e-9))
    assert (hurried.stop, hurried.best.step) == ("time", 1)


def test_the_gradient_is_clipped():
    task = Regression()
    before = task.weights()
    task.fit(Schedule(steps=1, rate=1, clip=0.01), optimiser=torch.optim.SGD)
    assert float((task.weights() - before).norm()) == pytest.approx(0.01, rel=1e-3)


def test_divergence_is_an_error():
    task = Regression()
    with pytest.raises(InputError, match="diverged"):
        task.fit(Schedule(steps=20, rate=1e30), optimiser=torch.optim.SGD)


@pytest.mark.parametrize(("loss", "kept"), [(2.0, 0.9), (0.5, 0.975)])
def test_decay_fades_with_the_loss(loss, kept):
    task = Regression()
    task.loss = lambda rng, step: loss + 0 * task.module(torch.ones(3)).sum()
    before = task.weights()
    task.fit(Schedule(steps=1, rate=0.5, decay=0.2, decay_fades_below=1))
    assert torch.allclose(task.weights(), kept * before)
