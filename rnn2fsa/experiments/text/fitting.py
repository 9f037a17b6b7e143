"""How the studies of language train."""

import math
from collections.abc import Callable

import torch
from llvmlite import binding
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
    decay: float = 0.0,
) -> Fitted:
    """The rate falls to a twentieth, and the best of a few checks is kept.

    `standard` multiplies in bfloat16 where that is faster. Weights and scores stay in float32.
    """
    apart = min(math.ceil(steps / _CHECKS), _MOST_STEPS_APART)
    schedule = Schedule(
        steps=steps, rate=rate, final_rate=rate / 20, decay=decay, check_every=apart, target=target
    )
    if trial.setup.preset == "standard" and trial.setup.device == "cpu" and has_bfloat16():
        loss = torch.autocast("cpu", torch.bfloat16)(loss)
    return trial.fit(module, loss, score, schedule, optimiser, label)


def has_bfloat16() -> bool:
    """Whether the processor multiplies it natively. Emulated, it is slower than float32."""
    features = binding.get_host_cpu_features()
    return bool(features.get("avx512bf16") or features.get("amx-bf16"))
