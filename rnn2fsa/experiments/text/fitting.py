"""How the studies of language train."""

import math
from collections.abc import Callable

from torch import nn

from rnn2fsa.experiments.runner import Trial
from rnn2fsa.networks.training.trainer import FUSED_ADAM, Fitted, Loss, Optimiser, Schedule

_CHECKS, _MOST_STEPS_APART = 5, 1000


def train(
    trial: Trial,
    module: nn.Module,
    loss: Loss,
    score: Callable[[], float],
    steps: int,
    rate: float,
    optimiser: Optimiser = FUSED_ADAM,
    *,
    label: str = "training",
    target: float = math.inf,
) -> Fitted:
    """The rate falls to a twentieth, and the best of a few checks is kept."""
    apart = min(math.ceil(steps / _CHECKS), _MOST_STEPS_APART)
    schedule = Schedule(
        steps=steps, rate=rate, final_rate=rate / 20, check_every=apart, target=target
    )
    return trial.fit(module, loss, score, schedule, optimiser, label)
