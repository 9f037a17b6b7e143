"""Muon for a module's matrices and Adam for the rest, as one optimiser for the trainer.

Muon evens out a gradient's directions. So a controller learns the many weak signals that carry
symbols through its memory as fast as the few strong ones that only guess what comes next.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn


class MuonWithAdam(torch.optim.Optimizer):
    """`tables` are matrices to leave to Adam, such as embeddings."""

    def __init__(self, weights: Iterable[nn.Parameter], tables: Iterable[Tensor] = ()) -> None:
        weights, apart = list(weights), set(tables)
        super().__init__(weights, {"lr": 0.0})
        matrices = [weight for weight in weights if weight.dim() == 2 and weight not in apart]
        others = [weight for weight in weights if weight.dim() != 2 or weight in apart]
        self._parts: dict[str, torch.optim.Optimizer] = {
            "muon": torch.optim.Muon(
                matrices, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"
            ),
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
