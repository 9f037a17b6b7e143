"""Watching a forward pass for two things that its outputs hide."""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode

_SQUASHING = {"sigmoid", "special_expit", "log_sigmoid", "tanh", "softmax", "log_softmax"}
_NO_BOUND = 2**31 - 1


class Squashings(TorchFunctionMode):
    """A sigmoid makes 20 and 300 alike, so what went into the last few is kept."""

    def __init__(self) -> None:
        super().__init__()
        self._recent: deque[tuple[Tensor, Tensor, Tensor]] = deque(maxlen=2)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = func(*args, **(kwargs or {}))
        if func.__name__ in _SQUASHING and args:
            self._recent.append((args[0], result, result.clone()))
        return result

    def undone(self, result: Tensor) -> Tensor:
        """`result` as it would be without the squashings that come last."""
        if not self._recent:
            return result
        before, after, as_returned = self._recent.pop()
        is_view = result.untyped_storage().data_ptr() == after.untyped_storage().data_ptr()
        if not (is_view and torch.equal(after, as_returned)):
            return result
        logits = torch.empty_like(after).copy_(self.undone(before))
        return logits.as_strided(result.shape, result.stride(), result.storage_offset())


class IdleCuts(TorchFunctionMode):
    """Slices such as `x[:, :5000]` that keep all of this input, and would cut a longer one."""

    def __init__(self) -> None:
        super().__init__()
        self.lengths: list[int] = []

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        if func.__name__ == "__getitem__":
            for part, size in _slices(*args):
                kept = part.stop if part.start is None else part.stop is None and -part.start
                if isinstance(kept, int) and size < kept < _NO_BOUND:
                    self.lengths.append(kept)
        return func(*args, **(kwargs or {}))


def _slices(tensor: Tensor, index: Any) -> Iterator[tuple[slice, int]]:
    """Each slice of an index, with the size of the dimension that it cuts."""
    parts = [part for part in (index if isinstance(index, tuple) else [index]) if part is not None]
    skipped = 0
    for place, part in enumerate(parts):
        if part is Ellipsis:
            skipped = tensor.dim() - len(parts)
        elif isinstance(part, slice) and place + skipped < tensor.dim():
            yield part, tensor.shape[place + skipped]
