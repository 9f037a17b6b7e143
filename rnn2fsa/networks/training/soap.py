"""Adam in the basis of each matrix's principal inputs: the one-sided SOAP of Vyas et al. (2024).

An LSTM's state has a few loud directions, which drown the rest in its gradients. In their own basis
each gets its own step size. A step costs three products with the matrix, where Muon's costs ten.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARES_KEPT, _GRAM_KEPT = 0.9, 0.99, 0.98
_STEPS_A_BASIS = 20
_WARM_UP = 20  # steps, while the basis rests on few gradients


class Soap(torch.optim.Optimizer):
    """Vectors, and the matrices in `tables`, such as embeddings, get plain Adam.

    The tables learn at `table_speed` times the rate.
    """

    def __init__(
        self, weights: Iterable[nn.Parameter], tables: Iterable[Tensor] = (), table_speed: float = 1
    ) -> None:
        super().__init__(weights, {"lr": 0.0})
        self._speeds = dict.fromkeys(tables, table_speed)

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        for weight in (weight for weight in group["params"] if weight.grad is not None):
            state, gradient = self.state[weight], weight.grad
            if not state:
                state.update(step=0, mean=torch.zeros_like(weight), square=torch.zeros_like(weight))
            step = state["step"] = state["step"] + 1
            is_rotated = weight.dim() == 2 and weight not in self._speeds
            if is_rotated:
                _follow_inputs(state, gradient, step)
                gradient = gradient @ state["basis"]
            state["mean"].lerp_(gradient, 1 - _MOMENTUM)
            state["square"].mul_(_SQUARES_KEPT).addcmul_(
                gradient, gradient, value=1 - _SQUARES_KEPT
            )
            spread = state["square"].add(1e-20).sqrt_()
            rate = group["lr"] * self._speeds.get(weight, 1) * min(1, step / _WARM_UP)
            rate *= (1 - _SQUARES_KEPT**step) ** 0.5 / (1 - _MOMENTUM**step)
            if is_rotated:
                weight.addmm_(state["mean"] / spread, state["basis"].T, alpha=-rate)
            else:
                weight.addcdiv_(state["mean"], spread, value=-rate)


def _follow_inputs(state: dict[str, Tensor], gradient: Tensor, step: int) -> None:
    """Keep the gradients' Gram matrix, and now and then turn the moments to its eigenvectors."""
    if step == 1:
        state["basis"] = torch.eye(gradient.shape[1], device=gradient.device)
        state["gram"] = torch.zeros_like(state["basis"])
    state["gram"].addmm_(gradient.T, gradient, beta=_GRAM_KEPT)
    if step % _STEPS_A_BASIS == 0 or step in (1, _WARM_UP // 4):
        # In single precision the solver can fail on a matrix of low rank.
        basis = torch.linalg.eigh(state["gram"].cpu().double()).eigenvectors.to(gradient)
        turn = state["basis"].T @ basis
        state.update(basis=basis, mean=state["mean"] @ turn, square=state["square"] @ turn.square())
