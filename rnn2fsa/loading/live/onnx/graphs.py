"""An ONNX file as a model that onnxruntime runs."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.files.containers import MAX_NUMBERS
from rnn2fsa.loading.files.pickles import MAX_FILE_BYTES
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.live.forwards import Call, ForwardModel
from rnn2fsa.loading.live.guard import summary
from rnn2fsa.loading.live.onnx.following import (
    ANY_LENGTH,
    FEATURES,
    TIME,
    UNIT,
    WORDS,
    Flow,
    follow,
)
from rnn2fsa.loading.live.runnable import Runnable
from rnn2fsa.loading.live.stacks import NotStock, Stack
from rnn2fsa.loading.options import ModelOptions

_LAYOUTS = {"batch first": (WORDS, TIME), "time first": (TIME, WORDS), "unbatched": (TIME,)}
_RESHAPING = {"Squeeze", "Unsqueeze", "Reshape", "Gather", "Slice", "Identity", "Flatten", "Cast"}
_SQUASHING = {"Sigmoid", "Tanh", "Softmax", "LogSoftmax"}
_TYPES = {"float": "float32", "double": "float64"}


class OnnxGraph(Runnable):
    holds = "ONNX graph"
    remedy = "Export it with a dynamic length, or give its fixed length as --pad-to."

    def __init__(self, path: Path) -> None:
        super().__init__()
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is over {MAX_FILE_BYTES >> 30} GiB. Run the model with --from.")
        try:
            self._model = model = onnx.load(path, format="protobuf", load_external_data=False)
            if sum(math.prod(tensor.dims) for tensor in model.graph.initializer) > MAX_NUMBERS:
                raise ValueError(f"over {MAX_NUMBERS:,} weights")
            onnx.load_external_data_for_model(model, str(path.parent))
            self._arrays = {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}
            self._session = _Session(model.SerializeToString())
        except Exception as error:  # onnx has no one error for a damaged file
            raise InputError(
                f"it is not usable ONNX ({summary(error)}). Export it again."
            ) from None
        if not self._session.inputs:
            raise InputError("its graph has no input. Export it again.")
        for name, array in self._arrays.items():
            if array.dtype.kind == "f" and np.isnan(array).any():
                raise InputError(f"{name} holds NaN. Use a checkpoint from before that.")
        self._embedding_rows = [
            len(self._arrays[node.input[0]])
            for node in model.graph.node
            if node.op_type == "Gather" and np.ndim(self._arrays.get(node.input[0], 0)) == 2
        ]
        first = self._session.inputs[0]
        # Keras and TensorFlow give token numbers as floats.
        is_cast = any(n.op_type == "Cast" and first.name in n.input for n in model.graph.node)
        are_tokens = len(first.shape) < 3 and (is_cast or bool(self._embedding_rows))
        self._one_hot = "int" not in first.type and not are_tokens
        self._layouts: dict[str, tuple[str, ...]] = {}

    def sizes(self, options: ModelOptions) -> list[int]:
        if self._one_hot:
            return [size for size in self._session.inputs[0].shape[-1:] if isinstance(size, int)]
        return self._embedding_rows or self._one_hot_depths()

    def _one_hot_depths(self) -> list[int]:
        nodes = self._model.graph.node
        arrays = self._arrays | {
            node.output[0]: onnx.numpy_helper.to_array(node.attribute[0].t)
            for node in nodes
            if node.op_type == "Constant" and node.attribute[0].name == "value"
        }
        depths = (arrays.get(node.input[1]) for node in nodes if node.op_type == "OneHot")
        return [int(depth.item()) for depth in depths if depth is not None]

    def calls(self, sizes: list[int]) -> Iterator[Call]:
        probabilities = _gives_probabilities(list(self._model.graph.node), self._session.output)
        to_logits = _without_ending(self._model, self._session.output)
        for rows, batched, (name, layout) in product(sizes, (True, False), _LAYOUTS.items()):
            if batched and WORDS not in layout:
                continue
            text = f"{'one-hot vectors' if self._one_hot else 'indices'}, {name}"
            self._layouts[text] = layout
            given = (rows if self._one_hot else 0, layout)
            yield Call(
                text,
                partial(self._session.run, *given),
                rows,
                self._one_hot,
                batched,
                takes_empty=False,
                gives_probabilities=lambda block: probabilities,
                run_to_logits=partial(to_logits.run, *given) if to_logits else None,
                batch_size=self._session.fixed_size(layout, WORDS),
            )

    def fixed_length(self) -> int | None:
        """An example's batch is seldom larger than its length."""
        shape = self._session.inputs[0].shape
        sizes = shape[: len(shape) - self._one_hot]
        return max((size for size in sizes if isinstance(size, int) and size > 1), default=None)

    def copy(
        self, own: ForwardModel, options: ModelOptions, words: WordList | None
    ) -> Reading | str:
        call, session = own.forward.call, self._session
        layout = self._layouts[call.text]
        sizes = {WORDS: call.batch_size or 1, TIME: session.fixed_size(layout, TIME) or ANY_LENGTH}
        axes = tuple((role if sizes[role] > 1 else UNIT, sizes[role]) for role in layout)
        first, *others = session.inputs
        word = Flow(axes, (Stack(np.arange(call.rows).astype(_dtype(first))),))
        if call.one_hot:
            word = Flow((*axes, (FEATURES, call.rows)), (Stack(),))
        inputs = {other.name: _further(other, sizes[WORDS], sizes[TIME]) for other in others}
        try:
            stack = follow(self._model, self._arrays | inputs | {first.name: word}, session.output)
        except NotStock as obstacle:
            return f"it has {obstacle}"
        return stack.checked(own, own.feeding, options)


class _Session:
    def __init__(self, graph: bytes) -> None:
        settings = onnxruntime.SessionOptions()
        settings.log_severity_level = 4
        settings.intra_op_num_threads = torch.get_num_threads()
        self._graph = graph
        self._runner = onnxruntime.InferenceSession(graph, settings, ["CPUExecutionProvider"])
        self.inputs: list[Any] = self._runner.get_inputs()
        self.output: str = self._runner.get_outputs()[0].name

    def __reduce__(self) -> tuple[type["_Session"], tuple[bytes]]:
        return _Session, (self._graph,)

    def fixed_size(self, layout: tuple[str, ...], role: str) -> int | None:
        size = dict(zip(layout, self.inputs[0].shape, strict=False)).get(role)
        return size if isinstance(size, int) and size > 0 else None

    def run(self, columns: int, layout: tuple[str, ...], block: Ints) -> Floats:
        first, *others = self.inputs
        inputs = block[..., None] == np.arange(columns) if columns else block
        inputs = inputs.swapaxes(0, layout.index(WORDS)) if WORDS in layout else inputs[0]
        feed = {other.name: _further(other, *block.shape) for other in others}
        feed[first.name] = np.ascontiguousarray(inputs, _dtype(first))
        result = np.asarray(self._runner.run([self.output], feed)[0])
        return result if result.dtype == np.float16 else result.astype(np.float32)


def _further(value: Any, words: int, length: int) -> Any:
    """An input after the first is lengths, if it holds integers, or else a start state of zeros."""
    shape = [size if isinstance(size, int) else words for size in value.shape]
    is_lengths = "int" in value.type and len(shape) == 1
    if not is_lengths and (len(shape) != 3 or "int" in value.type):
        raise ValueError(f"its input {value.name} is neither lengths nor a start state")
    return np.full(shape, length * is_lengths, _dtype(value))


def _dtype(value: Any) -> str:
    name: str = value.type.removeprefix("tensor(").removesuffix(")")
    return _TYPES.get(name, name)


def _last_computing(nodes: list[Any], name: str) -> Iterator[Any]:
    """The nodes that lead to a value, last first, without those that only rearrange."""
    for node in reversed(nodes):
        if name in node.output and node.input:
            name = node.input[0]
            if node.op_type not in _RESHAPING:
                yield node


def _gives_probabilities(nodes: list[Any], output: str) -> bool | None:
    kinds = dict.fromkeys(("Gemm", "MatMul", "Add", "LogSoftmax"), False)
    last = next(_last_computing(nodes, output), None)
    return (kinds | {"Sigmoid": True, "Softmax": True}).get(last.op_type if last else "")


def _without_ending(model: onnx.ModelProto, output: str) -> _Session | None:
    """The graph without its last sigmoid or softmax, which would hide differences in a check."""
    changed = onnx.ModelProto()
    changed.CopyFrom(model)
    nodes = _last_computing(list(changed.graph.node), output)
    endings = list(takewhile(lambda node: node.op_type in _SQUASHING, nodes))
    for node in endings:
        node.op_type = "Identity"
        del node.attribute[:]
    return _Session(changed.SerializeToString()) if endings else None
