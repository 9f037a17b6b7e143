"""Muon for a module's matrices and Adam for the rest, as one optimiser for the trainer.

Muon evens out a gradient's directions. So a controller learns the many weak signals that carry
symbols through its memory as fast as the few strong ones that only guess what comes next.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_QUINTIC, _ROUNDS = (3.4445, -4.7750, 2.0315), 5  # of Jordan et al. (2024)
_ADAM_STEP = 0.2  # the usual root mean square of Adam's step, which ours is scaled to match


class _Muon(torch.optim.Optimizer):
    """Torch's own works in bfloat16, which is up to 25 times slower on a processor without it."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            momentum = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 1 - _MOMENTUM)
            direction = _orthogonalised(weight.grad.lerp(momentum, _MOMENTUM))
            weight.sub_(direction, alpha=group["lr"] * _ADAM_STEP * max(weight.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Newton-Schulz rounds take every singular value to about 1."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / matrix.square().sum().sqrt().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        powers = torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrix = torch.addmm(matrix, powers, matrix, beta=linear)
    return matrix


class MuonWithAdam(torch.optim.Optimizer):
    """`tables` are matrices to leave to Adam, such as embeddings."""

    def __init__(self, weights: Iterable[nn.Parameter], tables: Iterable[Tensor] = ()) -> None:
        weights, apart = list(weights), set(tables)
        super().__init__(weights, {"lr": 0.0})
        matrices = [weight for weight in weights if weight.dim() == 2 and weight not in apart]
        others = [weight for weight in weights if weight.dim() != 2 or weight in apart]
        self._parts: dict[str, torch.optim.Optimizer] = {
            "muon": _Muon(matrices, {"lr": 0.0}),
            "adam": torch.optim.Adam(others, betas=(0.9, 0.99), fused=True),
        }

    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for part in self._parts.values():
            part.param_groups[0]["lr"] = self.param_groups[0]["lr"]
            part.step()

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts.items()}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(state_dict[name])
