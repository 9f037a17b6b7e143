"""A tensor of rows that grows at either end without being copied, and is open to autograd.

Each version is a window on one buffer, and new rows are written just outside the newest window.
Extending an older version, or a full buffer, starts a new buffer, so no version ever changes.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

_LEAST_ROOM = 32


@dataclass
class _Buffer:
    rows: Tensor  # (batch, capacity, width)
    first: int  # of the newest window
    last: int


@dataclass(frozen=True)
class Growing:
    rows: Tensor  # (batch, count, width)
    _buffer: _Buffer | None = None

    def extended(self, before: Tensor | None, after: Tensor) -> "Growing":
        """With a row (batch, 1, width) after the last, and perhaps one before the first."""
        buffer, ahead = self._buffer, int(before is not None)
        if (
            buffer is None
            or buffer.last - buffer.first != self.rows.shape[1]
            or not ahead <= buffer.first <= buffer.last < buffer.rows.shape[1]
            or buffer.rows.is_inference() != torch.is_inference_mode_enabled()
        ):
            buffer = self._with_room(ahead)
        buffer.first -= ahead
        buffer.last += 1
        # `data` has a version counter of its own, so autograd sees no change to older windows.
        window = buffer.rows[:, buffer.first : buffer.last].data
        rows = _Extend.apply(self.rows, before, after, [window])  # type: ignore[no-untyped-call]
        return Growing(rows, buffer)

    def _with_room(self, ahead: int) -> _Buffer:
        batch, count, width = self.rows.shape
        room = max(count, _LEAST_ROOM)
        first = ahead * room
        rows = self.rows.new_empty(batch, first + count + room, width)
        rows[:, first : first + count] = self.rows.detach()
        return _Buffer(rows, first, first + count)


class _Extend(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, _old: Tensor, before: Tensor | None, after: Tensor, windows: list[Tensor]
    ) -> Tensor:
        window = windows[0]  # in a list, so that autograd does not take it for an input
        context.at_both_ends = before is not None
        if before is not None:
            window[:, :1] = before
        window[:, -1:] = after
        return window

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Any:
        if context.at_both_ends:
            return gradient[:, 1:-1], gradient[:, :1], gradient[:, -1:], None
        return gradient[:, :-1], None, gradient[:, -1:], None
