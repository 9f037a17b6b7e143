"""Run a forward pass, and note which expression each entry of each tensor is.

Each block of memory that depends on a weight or a symbol has a shadow, which holds an expression
for each of its entries. A view of the memory is the same view of the shadow, so views and writes in
place need no rules.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from rnn2fsa.arrays import Ints
from rnn2fsa.networks.traced.expressions import NEVER, Expressions, NotRecurrent
from rnn2fsa.networks.traced.lowering import Lowering

# These copy entries about. Their other tensors hold positions.
_MOVING = {
    *[
        "cat",
        "stack",
        "clone",
        "flip",
        "roll",
        "repeat",
        "index",
        "index_select",
        "gather",
        "embedding",
    ],
    *["replication_pad1d", "reflection_pad1d", "_pack_padded_sequence"],
}
_WRITING = {"index_put": 2, "slice_scatter": 1, "select_scatter": 1, "index_copy": 3}
_FILLING = {"constant_pad_nd": 2, "tril": None, "triu": None, "diag_embed": None}
_OF_SHAPE_ALONE = {
    *["zeros_like", "ones_like", "empty_like", "full_like"],
    *["new_zeros", "new_ones", "new_empty", "new_full", "new_empty_strided"],
}
_LOGICAL = {"bitwise_not": "logical_not", "bitwise_and": "minimum", "bitwise_or": "maximum"}
_LOGICAL |= {"logical_and": "minimum", "logical_or": "maximum"}
_LEAVING_TORCH = {"tolist": "tolist", "numpy": "numpy", "__array__": "numpy"}
_REFUSED = {
    "_local_scalar_dense": "its Python code looks at a number that depends on the word (`item`)",
    "scaled_dot_product_attention": "`scaled_dot_product_attention` reads every position",
    "_native_multi_head_attention": "`MultiheadAttention` reads every position",
    "_transformer_encoder_layer_fwd": "`TransformerEncoderLayer` reads every position",
}


def record(
    forward: Callable[[Tensor], Tensor],
    word: Tensor,
    parameters: Sequence[Tensor],
    expressions: Expressions,
) -> Ints:
    """The expressions of what `forward` gives for a batch of one word."""
    recorder, first = _Recorder(expressions, word.shape[1]), 0
    for parameter in parameters:
        recorder.bind(parameter, ~np.arange(first, first + parameter.numel()))
        first += parameter.numel()
    recorder.bind(word, np.array([expressions.leaf("symbol", t) for t in range(word.shape[1])]))
    # Without autograd, operations arrive whole. Without oneDNN, an LSTM is made of plain ones.
    was_enabled, torch.backends.mkldnn.enabled = torch.backends.mkldnn.enabled, False  # type: ignore[assignment]
    try:
        with torch.inference_mode(), recorder, _KeptInTorch(recorder):
            result = forward(word)
    finally:
        torch.backends.mkldnn.enabled = was_enabled
    return recorder.expressions_of(result)


class _KeptInTorch(TorchFunctionMode):
    """Numbers that leave torch pass no operation, so what Python made of them would seem fixed."""

    def __init__(self, recorder: "_Recorder") -> None:
        super().__init__()
        self._recorder = recorder

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if (way := _LEAVING_TORCH.get(func.__name__)) and self._recorder.follows(args[0]):
            raise NotRecurrent(
                f"its Python code looks at numbers that depend on the word (`{way}`)"
            )
        return func(*args, **(kwargs or {}))


class _Recorder(TorchDispatchMode):
    def __init__(self, expressions: Expressions, length: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._expressions, self._lowering = expressions, Lowering(expressions, length)
        self._shadows: dict[int, tuple[Tensor, Ints]] = {}  # the tensor keeps its address taken
        self._opaque: dict[int, tuple[Tensor, str]] = {}
        self._depth = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # torch would import its compiler, which takes seconds

    def bind(self, tensor: Tensor, expressions: Ints) -> None:
        if tensor.is_complex() or (tensor.is_floating_point() and tensor.dtype != torch.float32):
            raise NotRecurrent(f"it computes in {tensor.dtype}, and steps are in float32")
        if tensor.numel():
            self._shadow(tensor)[...] = np.reshape(expressions, tensor.shape)

    def expressions_of(self, tensor: Tensor) -> Ints:
        if opaque := self._opaque.get(_address(tensor)):
            raise NotRecurrent(f"it uses the positions that `{opaque[1]}` gives")
        if self._is_shadowed(tensor):
            return self._shadow(tensor).copy()
        return self._expressions.literals(tensor.detach().float().cpu().numpy())

    def follows(self, tensor: Tensor) -> bool:
        """Whether it depends on a weight or a symbol."""
        return self._is_shadowed(tensor) or _address(tensor) in self._opaque

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs, name = kwargs or {}, func.overloadpacket.__name__
        tensors = list(_tensors([args, list(kwargs.values())]))
        if not any(map(self.follows, tensors)):
            return func(*args, **kwargs)
        if name in _OF_SHAPE_ALONE or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        if name == "equal" and np.array_equal(self._terms(args[0]), self._terms(args[1])):
            return True
        if name in _REFUSED:
            raise NotRecurrent(_REFUSED[name])
        if not self._depth:
            self._expressions.origin = name
        self._depth += 1
        try:
            return self._run(func, name, args, kwargs)
        finally:
            self._depth -= 1

    def _run(self, func: Any, name: str, args: Any, kwargs: Any) -> Any:
        """In place or not, the result is what torch returns, and the shadow is written to it."""
        made = self._lowered(func, name.removesuffix("_"), args, kwargs)
        if made is not None:
            result = func(*args, **kwargs)
            first, *others = result if isinstance(result, tuple) else (result,)
            self.bind(first, made)
            if name in self._lowering.extremes:
                self._opaque |= {_address(other): (other, name) for other in others}
            return result
        with self:
            if (result := func.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        if not name.endswith("_") and "out" not in kwargs:
            result = func(*args, **kwargs)
            given = {_address(tensor) for tensor in _tensors(args)}
            views = list(_tensors([result]))
            if views and all(_address(view) in given or not view.numel() for view in views):
                if any(view.dtype != args[0].dtype for view in views):
                    raise NotRecurrent("it reads the bits of a number as another type")
                return result
        return self._decomposed(func, name, args, kwargs)

    def _decomposed(self, func: Any, name: str, args: Any, kwargs: Any) -> Any:
        from torch._decomp import decomposition_table

        if func not in decomposition_table or torch.Tag.nondeterministic_seeded in func.tags:
            raise NotRecurrent(f"it uses `{self._expressions.origin}`, which has no rule")
        with self:
            return decomposition_table[func](*args, **kwargs)

    def _lowered(self, func: Any, name: str, args: Any, kwargs: Any) -> Ints | None:
        """The expressions of the result, if a rule covers the call."""
        if name in ("_to_copy", "copy", "fill", "zero"):
            return self._copied(name, args, kwargs)
        if name in ("index", "index_select", "embedding") and self._varies(args[1:]):
            return self._looked_up(name, args)
        if name in _MOVING or name in _WRITING or name in _FILLING:
            return self._moved(func, name, args, kwargs)
        if all(tensor.dtype == torch.bool for tensor in _tensors(args)):
            name = _LOGICAL.get(name, "maximum" if name == "add" else name)
        if name in ("max", "min") and len(args) == 2 and isinstance(args[1], Tensor):
            name += "imum"
        rule = self._lowering.rules.get(name) or self._lowering.extremes.get(name)
        if rule is None or kwargs.get("rounding_mode"):
            return None
        named = {key: self._terms(value) for key, value in kwargs.items() if key != "out"}
        named.pop("rounding_mode", None)
        try:
            return np.asarray(rule(*self._terms(args), **named))
        except (TypeError, ValueError):
            raise NotRecurrent(f"it uses `{name}` in a form that has no rule") from None

    def _copied(self, name: str, args: Any, kwargs: Any) -> Ints:
        target = args[0]
        source = target if name == "_to_copy" else 0 if name == "zero" else args[1]
        terms, dtype = (
            self._expressions.of(self._terms(source)),
            kwargs.get("dtype") or target.dtype,
        )
        if isinstance(source, Tensor) and source.dtype != dtype:
            if dtype == torch.bool:
                terms = self._lowering.rules["ne"](terms, 0)
            elif source.is_floating_point() and not dtype.is_floating_point:
                raise NotRecurrent("it rounds numbers to integers")
        return np.broadcast_to(terms, target.shape)

    def _looked_up(self, name: str, args: Any) -> Ints:
        table, rows = args[0], args[2] if name == "index_select" else args[1]
        rows, *more = rows if name == "index" else [rows]
        if more or rows.dtype == torch.bool or (name == "index_select" and args[1] != 0):
            raise NotRecurrent(f"its `{name}` takes entries at places that depend on the word")
        return self._lowering.lookup(self.expressions_of(table), self.expressions_of(rows))

    def _moved(self, func: Any, name: str, args: Any, kwargs: Any) -> Ints:
        """Run it on the expressions, shifted so that the zeros which it fills in mean `filler`."""
        data = {0, _WRITING.get(name, 0)}
        if self._varies([arg for place, arg in enumerate(args) if place not in data]):
            raise NotRecurrent(f"its `{name}` takes entries at places that depend on the word")
        if name == "index_put" and any(args[3:]):
            raise NotRecurrent("its `index_put` adds entries up")
        at = _FILLING.get(name)
        filler = self._expressions.of(args[at] if at and len(args) > at else 0)

        def shifted(arg: Any) -> Any:
            if isinstance(arg, Tensor):
                return torch.from_numpy(np.asarray(self.expressions_of(arg) - filler))
            return [shifted(item) for item in arg]

        moved = [shifted(arg) if place in data else arg for place, arg in enumerate(args[:at])]
        result = next(_tensors([func(*moved, **{k: v for k, v in kwargs.items() if k != "out"})]))
        return np.asarray(result.numpy() + filler)

    def _varies(self, arguments: Any) -> bool:
        return any(
            self._expressions[term].position != NEVER
            for tensor in _tensors(arguments)
            for term in self.expressions_of(tensor).ravel().tolist()
        )

    def _terms(self, argument: Any) -> Any:
        if isinstance(argument, Tensor):
            return self.expressions_of(argument)
        return (
            [self._terms(a) for a in argument] if isinstance(argument, list | tuple) else argument
        )

    def _is_shadowed(self, tensor: Tensor) -> bool:
        return bool(tensor.numel()) and _address(tensor) in self._shadows

    def _shadow(self, tensor: Tensor) -> Ints:
        """A view that can be written to. A new shadow starts as the numbers that are there."""
        if _address(tensor) not in self._shadows:
            count = tensor.untyped_storage().nbytes() // tensor.element_size()
            if count == tensor.numel():  # all of it is about to be written
                whole = np.zeros(count, np.int64)
            else:
                whole = self.expressions_of(tensor.as_strided((count,), (1,), 0))
            self._shadows[_address(tensor)] = tensor, whole
        whole = self._shadows[_address(tensor)][1][tensor.storage_offset() :]
        strides = [stride * whole.itemsize for stride in tensor.stride()]
        return np.lib.stride_tricks.as_strided(whole, tensor.shape, strides)


def _address(tensor: Tensor) -> int:
    return int(tensor.untyped_storage().data_ptr())


def _tensors(arguments: Any) -> Iterator[Tensor]:
    for argument in arguments:
        if isinstance(argument, Tensor):
            yield argument
        elif isinstance(argument, list | tuple):
            yield from _tensors(argument)
