"""The ways in which people's modules expect to be called."""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.errors import ModelFailure
from rnn2fsa.loading.live.forwards import Call
from rnn2fsa.loading.live.guard import running_user_code
from rnn2fsa.loading.live.watching import IdleCuts, Squashings

_RESHAPING = re.compile(
    r"(Unsafe)?View|Squeeze|Unsqueeze|Select|Slice|Reshape"
    r"|Index|Transpose|Permute|Clone|ToCopy"
)
_INITIALISERS = ("init_hidden", "initHidden", "init_state", "initial_state", "begin_state")


@dataclass(frozen=True)
class _Convention:
    module: nn.Module
    rows: int
    one_hot: bool
    layout: str
    second: str  # the argument after the words

    def result(self, block: Ints | Tensor) -> Tensor:
        example = next(
            (p for p in self.module.parameters() if p.is_floating_point()), torch.ones(1)
        )
        inputs = torch.asarray(block, dtype=torch.long, device=example.device, copy=True)
        if self.one_hot:  # the row past the last is zeros
            inputs = (inputs[..., None] == torch.arange(self.rows).to(inputs)).to(example.dtype)
        more = self._second(*block.shape)
        with _evaluating(self.module):
            if self.layout != "a symbol at a time":
                arranged = {"time first": inputs.transpose(0, 1), "unbatched": inputs[0]}
                return _scores(self.module(arranged.get(self.layout, inputs).contiguous(), *more))
            for step in inputs.transpose(0, 1):
                output, *more = self.module(step, *more)
            return _scores(output)

    def run(self, block: Ints) -> Floats:
        with torch.no_grad():
            return _array(self.result(block))

    def run_to_logits(self, block: Ints) -> Floats:
        with torch.no_grad():
            return _array(self.logits(block))

    def logits(self, block: Ints | Tensor) -> Tensor:
        squashings = Squashings()
        with squashings:
            result = self.result(block)
        return squashings.undone(result)

    def cut_length(self, block: Ints) -> int | None:
        with running_user_code(), torch.no_grad(), IdleCuts() as cuts:
            self.result(block)
        return min(cuts.lengths, default=None)

    def gives_probabilities(self, block: Ints) -> bool | None:
        """Autograd names the last operation."""
        try:
            with running_user_code(), torch.enable_grad():
                step = self.result(block).grad_fn
        except ModelFailure:  # as when it calls `numpy`, which works only without gradients
            return None
        while step is not None and _RESHAPING.match(step.name()):
            step = step.next_functions[0][0]
        name = step.name() if step else ""
        if name.startswith(("Sigmoid", "Softmax")):
            return True
        return False if name.startswith(("Addmm", "Mm", "Mv", "LogSoftmax")) else None

    def _second(self, count: int, length: int) -> list[Any]:
        if self.second == "lengths":
            return [torch.full((count,), length)]
        if self.second not in _INITIALISERS:
            return [None] * bool(self.second)
        make = getattr(self.module, self.second)
        if required_arguments(make):
            return [make(count)]
        state = make()
        is_row = isinstance(state, Tensor) and state.dim() == 2
        return [state.expand(count, -1) if is_row and len(state) == 1 else state]


def module_calls(module: nn.Module, sizes: list[int]) -> Iterator[Call]:
    """`sizes` are guesses at the number of input rows, likeliest first."""
    inner = getattr(module, "_orig_mod", module)
    inner = inner.module if isinstance(inner, nn.DataParallel) else inner
    seconds = [""]
    if len(required := required_arguments(inner.forward)) > 1:
        states = [name for name in _INITIALISERS if callable(getattr(inner, name, None))]
        seconds = [*states, "None", "lengths"]
        if "len" in required[1].lower():
            seconds = ["lengths"]
    embeds = bool(_embedding_rows(inner))
    padding = next(filter(None, (getattr(p, "padding_idx", 0) for p in inner.modules())), 0)
    layouts = [(layout, True) for layout in ("batch first", "time first", "a symbol at a time")]
    layouts += [(layout, False) for layout, _ in layouts] + [("unbatched", False)]
    for rows, (layout, batched), one_hot, second in product(
        sizes, layouts, (False,) if embeds else (True, False), seconds
    ):
        if layout == "a symbol at a time" and second in ("", "lengths"):
            continue
        convention = _Convention(inner, rows, one_hot, layout, second)
        text = f"{'one-hot vectors' if one_hot else 'indices'}, {layout}"
        text += f", with {second}" * bool(second)
        yield Call(
            text,
            convention.run,
            rows,
            one_hot,
            batched,
            gives_probabilities=convention.gives_probabilities,
            padding_row=padding,
            run_to_logits=convention.run_to_logits,
            cut_length=convention.cut_length,
            module=inner,
            result=convention.result,
            logits=convention.logits,
        )


def input_sizes(module: nn.Module) -> list[int]:
    """The sizes of a module's embeddings, or else of its first layer's input."""
    if rows := _embedding_rows(module):
        return rows
    sizes = (
        getattr(part, name, None)
        for part in module.modules()
        for name in ("input_size", "in_features", "in_channels")
    )
    return [size for size in sizes if isinstance(size, int) and size > 0][:2]


def _embedding_rows(module: nn.Module) -> list[int]:
    """Those of positions come last. TorchScript keeps only the name of a class."""
    parts = sorted(module.named_modules(), key=lambda named: "pos" in named[0])
    return [
        len(part.weight)
        for _, part in parts
        if isinstance(part, nn.Embedding) or getattr(part, "original_name", "") == "Embedding"
    ]


def required_arguments(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # built in, or TorchScript
        return ["input"]
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [p.name for p in parameters if p.default is p.empty and p.kind in kinds]


@contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    """Turn dropout off, and leave the module as it was."""
    training = [part for part in module.modules() if part.training]
    for part in training:
        part.training = False
    try:
        yield
    finally:
        for part in training:
            part.training = True


def _array(result: Tensor) -> Floats:
    is_coarse = result.dtype in (torch.float16, torch.bfloat16)
    return result.to("cpu", torch.float16 if is_coarse else torch.float32).numpy()


def _scores(result: Any) -> Tensor:
    result = getattr(result, "logits", result)
    if isinstance(result, Mapping):
        result = result["logits"] if len(result) > 1 else next(iter(result.values()))
    if isinstance(result, tuple | list):
        result = result[0]
    return result if isinstance(result, Tensor) else torch.as_tensor(np.asarray(result))
