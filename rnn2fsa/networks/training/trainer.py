"""The one training loop. A caller brings a module, the loss of a batch and a score.

All that is random in a step follows from the seed and the step's number. So a run that is
resumed from its last check ends just as an unbroken one does.
"""

import hashlib
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa import clock
from rnn2fsa.errors import InputError
from rnn2fsa.networks.torch_files import check_format, load_file, save_file

RESUME_FORMAT = 1

Stop = Literal["target", "patience", "steps", "time"]
Loss = Callable[[np.random.Generator, int], Tensor]
Optimiser = Callable[[Iterable[nn.Parameter]], torch.optim.Optimizer]
FUSED_ADAM: Optimiser = partial(torch.optim.Adam, fused=True)


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    rate: float = 1e-3
    final_rate: float | None = None  # the rate falls to this in a straight line
    decay: float = 0.0  # each step shrinks the weights by this times the rate
    decay_fades_below: float = 0.0  # a loss, under which the decay falls with its square
    clip: float = 1.0  # the greatest norm of the gradient
    check_every: int = 100  # steps between scores
    patience: int | None = None  # stop after this many checks with no better score
    target: float = math.inf  # stop at this score
    seconds: float | None = None

    def rate_at(self, step: int) -> float:
        final = self.rate if self.final_rate is None else self.final_rate
        return self.rate + (final - self.rate) * step / self.steps

    def decay_at(self, loss: float) -> float:
        fades = 0 <= loss < self.decay_fades_below
        return self.decay * (loss / self.decay_fades_below) ** 2 if fades else self.decay


@dataclass(frozen=True)
class Check:
    step: int
    loss: float  # the mean since the check before
    score: float


@dataclass(frozen=True)
class Fitted:
    history: tuple[Check, ...]
    best: Check  # whose weights the module now has
    stop: Stop
    resumed_at: int  # 0 for a fresh run


@dataclass
class _Run:
    history: list[Check] = field(default_factory=list)
    best_weights: dict[str, Tensor] = field(default_factory=dict)

    @property
    def step(self) -> int:
        return self.history[-1].step if self.history else 0

    @property
    def best(self) -> Check:
        return max(self.history, key=lambda check: check.score)

    def stop(self, schedule: Schedule) -> Stop | None:
        if not self.history:
            return None
        if self.best.score >= schedule.target:
            return "target"
        if len(self.history) - 1 - self.history.index(self.best) >= (schedule.patience or math.inf):
            return "patience"
        return "steps" if self.step >= schedule.steps else None


def check_device(device: str) -> None:
    try:
        torch.zeros(1, device=device).cpu()
    except Exception:  # each backend has its own error
        raise InputError(
            f"The device {device!r} is not available to this build of torch. Use --device cpu."
        ) from None


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seed torch inside the block only. Build modules in one."""
    with torch.random.fork_rng(devices=range(torch.cuda.device_count())):
        _seed_torch(seed)
        yield


def fit(
    module: nn.Module,
    loss: Loss,
    score: Callable[[], float],
    schedule: Schedule,
    *,
    seed: int = 0,
    optimiser: Optimiser = torch.optim.Adam,
    resume: Path | None = None,
    data_id: str = "",
    progress: Callable[[Check], None] | None = None,
) -> Fitted:
    """Train `module` in place, and leave it in eval mode with the weights that scored best.

    `loss(rng, step)` draws a batch with `rng` and returns its loss. `score()` judges the module on
    development data, higher being better. The run is saved in `resume` at every check, and goes
    on from there if the first weights, schedule, seed and `data_id` are the same. The caller
    removes that file once the result is stored.
    """
    deadline = clock.now() + (schedule.seconds or math.inf)
    stepper = optimiser([weight for weight in module.parameters() if weight.requires_grad])
    identity = _identity(module, (replace(schedule, seconds=None), seed, data_id))
    run = _resumed(resume, identity, module, stepper) if resume and resume.exists() else _Run()
    resumed_at = step = run.step
    with seeded(seed):
        while not (stop := run.stop(schedule)):
            module.train()
            losses: list[float] = []
            last = min(step + schedule.check_every, schedule.steps)
            while step < last and not (losses and clock.now() > deadline):
                losses.append(_step(module, loss, stepper, schedule, seed, step))
                step += 1
            module.eval()
            with torch.no_grad():
                check = Check(step, float(np.mean(losses)), float(score()))
            if not math.isfinite(check.loss) or math.isnan(check.score):
                raise InputError(f"Training diverged by step {step:,}. Lower the learning rate.")
            run.history.append(check)
            if run.best is check:
                run.best_weights = {k: v.clone() for k, v in module.state_dict().items()}
            if resume and step == last:
                _save(resume, identity, run, module, stepper)
            if progress:
                progress(check)
            if clock.now() > deadline:
                stop = run.stop(schedule) or "time"
                break
    module.load_state_dict(run.best_weights)
    module.eval()
    return Fitted(tuple(run.history), run.best, stop, resumed_at)


def _step(
    module: nn.Module,
    loss: Loss,
    stepper: torch.optim.Optimizer,
    schedule: Schedule,
    seed: int,
    step: int,
) -> float:
    rng = np.random.default_rng([seed, step])
    _seed_torch(int(rng.integers(1 << 62)))
    for group in stepper.param_groups:
        group["lr"] = schedule.rate_at(step)
    stepper.zero_grad()
    with torch.enable_grad():
        value = loss(rng, step)
        torch.autograd.backward(value)
    # A step whose gradient overflowed is skipped.
    if nn.utils.clip_grad_norm_(module.parameters(), schedule.clip, foreach=True).isfinite():
        stepper.step()
        if shrinkage := schedule.rate_at(step) * schedule.decay_at(value.item()):
            for weight in module.parameters():
                if weight.grad is not None:
                    weight.detach().mul_(1 - shrinkage)
    return value.item()


def _seed_torch(seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    if torch.cuda.is_available():
        torch.cuda.manual_seed_all(seed)


def _identity(module: nn.Module, settings: object) -> str:
    digest = hashlib.sha256(repr((module, settings)).encode())
    for weight in module.state_dict().values():
        digest.update(weight.cpu().numpy().tobytes())
    return digest.hexdigest()


def _save(
    path: Path, identity: str, run: _Run, module: nn.Module, stepper: torch.optim.Optimizer
) -> None:
    content = {
        "format": RESUME_FORMAT,
        "unfinished_run": identity,
        "history": [[check.step, check.loss, check.score] for check in run.history],
        "weights": module.state_dict(),
        "best_weights": run.best_weights,
        "optimiser": stepper.state_dict(),
    }
    save_file(path, content)


def _resumed(path: Path, identity: str, module: nn.Module, stepper: torch.optim.Optimizer) -> _Run:
    saved = load_file(path)
    if not isinstance(saved, dict) or "unfinished_run" not in saved:
        raise InputError(f"{path} is not an unfinished training run. Move or delete it.")
    check_format(saved, RESUME_FORMAT, str(path))
    if saved["unfinished_run"] != identity:
        return _Run()
    module.load_state_dict(saved["weights"])
    stepper.load_state_dict(saved["optimiser"])
    return _Run([Check(*check) for check in saved["history"]], saved["best_weights"])
