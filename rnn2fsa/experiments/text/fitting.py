"""How these experiments call the trainer."""

from collections.abc import Callable

from torch import nn

from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.networks.training.trainer import FUSED_ADAM, Loss, Optimiser, Schedule, fit

_CHECKS = 5


def train(
    module: nn.Module,
    loss: Loss,
    score: Callable[[], float],
    steps: int,
    rate: float,
    setup: Setup,
    show: Callable[[str], None],
    optimiser: Optimiser = FUSED_ADAM,
) -> None:
    """The rate falls to a twentieth, and the best of a few checks is kept."""
    schedule = Schedule(
        steps=steps, rate=rate, final_rate=rate / 20, check_every=min(-(-steps // _CHECKS), 1000)
    )
    fit(
        module.to(setup.device),
        loss,
        score,
        schedule,
        seed=setup.seed,
        optimiser=optimiser,
        progress=lambda check: show(f"step {check.step:,} of {steps:,}"),
    )
