"""A recurrence that is given as its three parts."""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn


class Recurrence(nn.Module):
    """A module whose `forward` runs `step` along a batch of words. It opens as any other does.

    `initial(count)` gives the state of `count` words, `step(state, symbols)` the next state, and
    `output(state)` the scores. A state is any nest of tensors. `module` holds their parameters.
    """

    def __init__(
        self,
        module: nn.Module,
        *,
        initial: Callable[[int], Any],
        step: Callable[[Any, Tensor], Any],
        output: Callable[[Any], Tensor],
    ) -> None:
        super().__init__()
        self.module = module
        self._parts = initial, step, output  # a tuple, or a part that is a module would be adopted

    def forward(self, words: Tensor) -> Tensor:
        initial, step, output = self._parts
        state = initial(len(words))
        for symbols in words.unbind(1):
            state = step(state, symbols)
        return output(state)
