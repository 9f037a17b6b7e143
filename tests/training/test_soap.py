import pytest
import torch
from torch import nn

from rnn2fsa.networks.training.soap import Soap
from rnn2fsa.networks.training.trainer import Schedule, fit, seeded


def regression(optimiser, **options):
    """The inputs are so alike that what tells them apart is faint. Returns the error left."""
    with seeded(0):
        module, wanted = nn.Linear(8, 16, bias=False), torch.randn(16, 8)
        inputs = torch.randn(64, 1) + 0.02 * torch.randn(64, 8)

    def loss(*_):
        return (module(inputs) - inputs @ wanted.T).square().mean()

    schedule = Schedule(steps=100, rate=0.1, final_rate=0, check_every=50)
    fit(module, loss, lambda: -loss(), schedule, optimiser=optimiser, **options)
    return (module.weight - wanted).square().mean().item()


def test_it_learns_faint_directions_that_adam_misses():
    assert regression(Soap) < 0.1 * regression(torch.optim.Adam)


def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path):
    def interrupt(check):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        regression(Soap, resume=tmp_path / "run", progress=interrupt)
    assert regression(Soap, resume=tmp_path / "run") == regression(Soap)


def test_a_table_learns_at_its_speed_and_its_unused_rows_stay():
    table, vector = nn.Parameter(torch.zeros(2, 3)), nn.Parameter(torch.zeros(3))
    stepper = Soap([table, vector], tables=[table], table_speed=4)
    stepper.param_groups[0]["lr"] = 0.1
    (table[0] + vector).sum().backward()
    stepper.step()
    assert torch.allclose(table[0], 4 * vector) and (vector < 0).all() and not table[1].any()
