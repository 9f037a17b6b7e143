"""The sizes of each preset, and the figures of the paper."""

import math
from dataclasses import dataclass, replace
from functools import partial

import torch

from rnn2fsa.languages.transduction.tasks import REORDERINGS, SourceLengths
from rnn2fsa.networks.training.optimisers import MuonWithAdam
from rnn2fsa.networks.training.trainer import Optimiser, Schedule


@dataclass(frozen=True)
class Stage:
    schedule: Schedule
    longest: float = math.inf  # of the sources that it trains on and is scored on


@dataclass(frozen=True, kw_only=True)
class Preset:
    symbols: int  # of copy, reversal and bigram
    lengths: SourceLengths
    sum_digits: int
    program_digits: int
    nesting: int
    training: int  # pairs drawn
    development: int
    test: int
    embedding: int
    size: int
    width: int
    layers: int  # of lstm
    noise: float  # on pushes and pops
    favours_memory: bool = False  # in the first weights; needed where no source is short
    batch: int
    optimiser: Optimiser
    stages: tuple[Stage, ...]


_FALLING = Schedule(steps=2500, rate=0.025, final_rate=0.0005, decay=0.03, target=-5e-5)
# A controller finds the use of its memory all at once, and soonest on short sources.
_OPENING = Stage(Schedule(steps=600, rate=0.025, decay=0.03, check_every=50, target=-0.05), 12)

_QUICK = Preset(
    symbols=32,
    lengths=SourceLengths(1, 16),
    sum_digits=3,
    program_digits=2,
    nesting=2,
    training=40_000,
    development=500,
    test=1000,
    embedding=32,
    size=64,
    width=32,
    layers=2,
    noise=0.7,
    batch=48,
    optimiser=MuonWithAdam,
    stages=(Stage(_FALLING),),
)

PRESETS = {
    "smoke": replace(
        _QUICK,
        symbols=4,
        lengths=SourceLengths(1, 6),
        sum_digits=2,
        program_digits=1,
        nesting=1,
        training=500,
        development=20,
        test=20,
        embedding=8,
        size=16,
        width=8,
        layers=1,
        batch=16,
        stages=(Stage(Schedule(steps=20, rate=0.03, check_every=10)),),
    ),
    "quick": _QUICK,
    "standard": replace(
        _QUICK,
        symbols=128,
        lengths=SourceLengths(8, 64),
        training=80_000,
        development=200,
        favours_memory=True,
        batch=32,
        stages=(
            _OPENING,
            Stage(replace(_FALLING, steps=400, final_rate=0.01), 24),
            Stage(replace(_FALLING, steps=400, rate=0.01, target=-1e-5)),
        ),
    ),
    "paper": Preset(
        symbols=128,
        lengths=SourceLengths(8, 64),
        sum_digits=9,
        program_digits=4,
        nesting=3,
        training=500_000,
        development=200,
        test=1000,
        embedding=64,
        size=256,
        width=256,
        layers=4,
        noise=0,
        batch=10,
        optimiser=partial(torch.optim.RMSprop, alpha=0.95),
        stages=(
            Stage(Schedule(steps=100_000, rate=1e-3, check_every=500, patience=40, target=-1e-4)),
        ),
    ),
}


def preset_for(name: str, task: str) -> Preset:
    preset = PRESETS[name]
    if name in ("quick", "standard") and task in ("addition", "program"):
        # Arithmetic takes more examples, and has no longer words for a lower loss to help with.
        stage = Stage(replace(_FALLING, rate=0.02, target=-5e-3))
        return replace(_QUICK, training=150_000, size=96, layers=1, batch=128, stages=(stage,))
    if name == "standard" and task not in REORDERINGS:
        # A grammar has more to learn, and most of its sources are short.
        stage = Stage(replace(_FALLING, steps=1500, rate=0.02))
        return replace(preset, training=20_000, stages=(_OPENING, stage))
    return preset


# Coarse and fine on the test set in Grefenstette et al. 2015, for lstm, stack, queue and deque.
PAPER = {
    "copy": ((0.01, 0.50), (0.00, 0.22), (1, 1), (1, 1)),
    "reversal": ((0.04, 0.13), (1, 1), (0.00, 0.01), (1, 1)),
    "bigram": ((0.02, 0.52), (0.00, 0.48), (0.55, 0.98), (0.53, 0.98)),
    "svo": ((0.98, 0.99), (1, 1), (1, 1), (1, 1)),
    "gender": ((0.99, 0.99), (0.93, 0.97), (1, 1), (1, 1)),
}
