"""Following a word through an ONNX graph, node by node, to the layers that it meets.

Tests on words cannot show what a graph does to rare or very long ones, so every node that the
output depends on must be understood here, with all its attributes. A value is either a known array,
or a `Flow` that depends on the word. The word's length stands in as a number so large that no real
bound lies past it: a slice that would cut some word cuts this one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from rnn2fsa.loading.files.containers import MAX_NUMBERS
from rnn2fsa.loading.live.onnx.cells import GATES, layer_of
from rnn2fsa.loading.live.stacks import NotStock, Stack
from rnn2fsa.networks.recurrent.weights import Activation

ANY_LENGTH = 2_000_000_011
WORDS, TIME, FEATURES, LAYERS, UNIT = "words", "time", "features", "layers", "unit"

_MOVING = {"Identity", "Squeeze", "Unsqueeze", "Reshape", "Flatten", "Transpose", "Slice", "Gather"}
# What these make of one length, they make of every length.
_OF_LENGTHS = {*_MOVING, "Concat", "Cast", "Add", "Sub", "Mul", "Neg"}
_ELEMENTWISE = {"Cast", "Add", "Sub", "Mul", "Div", "Equal", "Less", "Greater", "Where", "Clip"}
_FOLDED = {
    *_OF_LENGTHS,
    *_ELEMENTWISE,
    "Constant",
    "ConstantOfShape",
    "Expand",
    "Split",
    "CastLike",
}
_ACTIVATIONS: dict[str, Activation] = {"Relu": "relu", "Tanh": "tanh", "Sigmoid": "sigmoid"}


@dataclass(frozen=True)
class Flow:
    axes: tuple[tuple[str, int], ...]  # the role and the size of each
    stacks: tuple[Stack, ...]  # one, or one for each place along the axis of layers

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(size for _, size in self.axes)

    @property
    def roles(self) -> list[str]:
        return [role for role, _ in self.axes]

    @property
    def are_tokens(self) -> bool:
        """Then the table holds a number for each input row."""
        table = self.stacks[0].table
        return table is not None and table.ndim == 1

    def then(self, add: Callable[[Stack], Stack]) -> "Flow":
        return replace(self, stacks=tuple(map(add, self.stacks)))

    def reshaped(self, shape: list[int]) -> "Flow":
        """Only axes of size 1 may come and go."""
        kept = [axis for axis in self.axes if axis[1] != 1]
        if [size for size in shape if size != 1] != [size for _, size in kept]:
            raise NotStock("axes merged or split")
        return replace(self, axes=tuple((UNIT, 1) if size == 1 else kept.pop(0) for size in shape))

    def with_features(self) -> "Flow":
        """For a node that works along the last axis."""
        has_none = FEATURES not in self.roles and not self.are_tokens
        role, size = self.axes[-1] if self.axes else (UNIT, 0)
        if role != FEATURES and not (has_none and size == 1):
            raise NotStock("a last axis that holds no features")
        return replace(self, axes=(*self.axes[:-1], (FEATURES, size)))

    @property
    def width(self) -> int:
        return dict(self.axes).get(FEATURES, 1)


def follow(model: onnx.ModelProto, values: dict[str, Any], output: str) -> Stack:
    """`values` holds the stored arrays and the inputs."""
    versions = {entry.domain: entry.version for entry in model.opset_import}
    values = {"": None, **values}
    for node in _needed(list(model.graph.node), output):
        try:
            inputs = [values[name] for name in node.input]
            values |= zip(node.output, _Node(node, inputs, versions).results(), strict=False)
        except NotStock as obstacle:
            raise NotStock(
                f"a {node.op_type} node" + f" with {obstacle}" * bool(obstacle.args)
            ) from None
        except (KeyError, IndexError, ValueError, TypeError, RuntimeError):
            raise NotStock(f"a {node.op_type} node of an unusual form") from None
    result = values.get(output)
    if not isinstance(result, Flow) or len(result.stacks) > 1:
        raise NotStock("an output that is not one layer's")
    return result.stacks[0]


def _needed(nodes: list[onnx.NodeProto], output: str) -> list[onnx.NodeProto]:
    names, needed = {output}, []
    for node in reversed(nodes):
        if names.intersection(node.output) - {""}:
            needed.append(node)
            names.update(node.input)
    return needed[::-1]


class _Node:
    def __init__(self, node: onnx.NodeProto, inputs: list[Any], versions: dict[str, int]) -> None:
        self._node, self._inputs, self._versions = node, inputs, versions
        self._operator = node.op_type if node.domain in ("", "ai.onnx") else ""
        self._attributes = {a.name: onnx.helper.get_attribute_value(a) for a in node.attribute}
        self._flows = [value for value in inputs if isinstance(value, Flow)]

    def results(self) -> list[Any]:
        operator, flows = self._operator, self._flows
        if operator == "Shape":
            bounds = slice(self._attributes.get("start"), self._attributes.get("end"))
            return [np.array(self._inputs[0].shape[bounds], np.int64)]
        if not flows:
            return self._folded()
        if operator == "Concat":
            return [self._stacked()]
        if flows[0].are_tokens and (operator in _ELEMENTWISE or operator == "OneHot"):
            return [self._of_tokens()]
        if len(flows) > 1:
            raise NotStock("two inputs that depend on the word")
        if operator == "Gather" and flows[0] is self._inputs[1]:
            return [self._embedded(flows[0])]
        if operator in ("Add", "Sub", "Mul", "Div"):
            return [self._scaled(flows[0])]
        if flows[0] is not self._inputs[0]:
            raise NotStock("weights that depend on the word")
        if operator in GATES:
            return self._recurrent(flows[0])
        return [self._moved(flows[0]) if operator in _MOVING else self._computed(flows[0])]

    def _setting(self, name: str, place: int, default: Any = None) -> Any:
        """An attribute of older operator sets is an input in newer ones."""
        given = self._inputs[place] if place < len(self._inputs) else None
        return self._attributes.get(name, default) if given is None else given.tolist()

    def _evaluated(self, inputs: list[Any]) -> list[Any]:
        feeds = dict(zip(self._node.input, inputs, strict=True))
        names = [name for name in feeds if name]
        function = onnx.helper.make_function(
            "rnn2fsa",
            "node",
            names,
            self._node.output,
            [self._node],
            [onnx.helper.make_opsetid(*entry) for entry in self._versions.items()],
        )
        return [np.asarray(result) for result in ReferenceEvaluator(function).run(None, feeds, {})]

    def _folded(self) -> list[Any]:
        operator, given = self._operator, [value for value in self._inputs if value is not None]
        if operator not in _FOLDED:
            raise NotStock
        holds_length = any(
            value.dtype.kind == "i" and (np.abs(value) > ANY_LENGTH // 2).any() for value in given
        )
        sizes = given[-1].tolist() if operator in ("Expand", "ConstantOfShape") else []
        if math.prod(sizes) > MAX_NUMBERS or sum(value.size for value in given) > MAX_NUMBERS:
            raise NotStock("a result that grows with the word")
        results = self._evaluated(self._inputs)
        is_cast = operator == "Cast" and (results[0].dtype.kind != "i" or results[0].itemsize < 4)
        if holds_length and (operator not in _OF_LENGTHS or is_cast):
            raise NotStock("a result that depends on the word's length")
        return results

    def _of_tokens(self) -> Flow:
        """Whatever is done to each token alone is done to the table."""
        flow, is_one_hot = self._flows[0], self._operator == "OneHot"
        others = [value for value in self._inputs if not isinstance(value, Flow | None)]
        if any(other.axes != flow.axes or not other.are_tokens for other in self._flows):
            raise NotStock("two inputs that depend on the word")
        if is_one_hot and self._attributes.get("axis", -1) not in (-1, len(flow.axes)):
            raise NotStock("its vectors along another axis than the last")
        if any(abs(value).max() > ANY_LENGTH // 2 for value in others if value.dtype.kind == "i"):
            raise NotStock("a result that depends on the word's length")
        if is_one_hot:
            depth, (off, on) = int(others[0].item()), others[1]
            if depth > math.isqrt(MAX_NUMBERS):
                raise NotStock(f"{depth:,} columns")
            return self._looked_up(flow, np.where(np.eye(depth, dtype=bool), on, off))
        if any(value.size > 1 or value.ndim > len(flow.axes) for value in others):
            raise NotStock("a number for each position")
        tables = [v.stacks[0].table if isinstance(v, Flow) else v for v in self._inputs]
        return replace(flow, stacks=(Stack(self._evaluated(tables)[0].reshape(-1)),))

    def _embedded(self, flow: Flow) -> Flow:
        vectors = self._inputs[0]
        if not flow.are_tokens or vectors.ndim != 2 or self._attributes.get("axis", 0) % 2:
            raise NotStock("indices that are no symbols of an embedding")
        return self._looked_up(flow, vectors)

    @staticmethod
    def _looked_up(flow: Flow, vectors: Any) -> Flow:
        table = vectors[np.asarray(flow.stacks[0].table, np.int64)].astype(np.float32)
        return Flow((*flow.axes, (FEATURES, table.shape[1])), (Stack(table),))

    def _moved(self, flow: Flow) -> Flow:
        shape, rank = list(flow.shape), len(flow.axes)
        match self._operator:
            case "Transpose":
                order = self._attributes.get("perm", range(rank)[::-1])
                return replace(flow, axes=tuple(flow.axes[axis] for axis in order))
            case "Gather":
                return self._picked(flow)
            case "Slice":
                return self._sliced(flow)
            case "Squeeze":
                ones = [axis for axis, size in enumerate(shape) if size == 1]
                gone = {axis % rank for axis in self._setting("axes", 1, ones)}
                shape = [size for axis, size in enumerate(shape) if axis not in gone]
            case "Unsqueeze":
                added = np.atleast_1d(self._setting("axes", 1))
                for axis in np.sort(added % (rank + len(added))):
                    shape.insert(axis, 1)
            case "Flatten":
                axis = self._attributes.get("axis", 1)
                shape = [math.prod(shape[:axis]), math.prod(shape[axis:])]
            case "Reshape":
                wanted = [size or shape[at] for at, size in enumerate(self._setting("shape", 1))]
                rest = math.prod(shape) // abs(math.prod(wanted))
                shape = [rest if size == -1 else size for size in wanted]
        return flow.reshaped(shape)

    def _picked(self, flow: Flow) -> Flow:
        axis, index = self._attributes.get("axis", 0) % len(flow.axes), self._inputs[1]
        place = range(flow.shape[axis])[index.item()]
        shape = [*flow.shape[:axis], *index.shape, *flow.shape[axis + 1 :]]
        return _part(flow, axis, range(place, place + 1)).reshaped(shape)

    def _sliced(self, flow: Flow) -> Flow:
        starts, ends = self._setting("starts", 1), self._setting("ends", 2)
        axes = self._setting("axes", 3, range(len(starts)))
        steps = self._setting("steps", 4, [1] * len(starts))
        for axis, *bounds in zip(axes, starts, ends, steps, strict=True):
            if bounds[2] != 1:
                raise NotStock("steps other than 1")
            flow = _part(flow, axis % len(flow.axes), range(flow.shape[axis])[slice(*bounds)])
        return flow

    def _stacked(self) -> Flow:
        """The last states of several layers, of which one is picked later."""
        first, axis = self._flows[0], self._attributes["axis"]
        if len(self._inputs) == 1:
            return first
        if len(self._flows) < len(self._inputs) or first.shape[axis] != 1 or LAYERS in first.roles:
            raise NotStock("parts that are not the last states of layers")
        if any(flow.axes != first.axes for flow in self._flows):
            raise NotStock("parts of different shapes")
        axes = list(first.axes)
        axes[axis] = (LAYERS, len(self._flows))
        return Flow(tuple(axes), tuple(flow.stacks[0] for flow in self._flows))

    def _recurrent(self, flow: Flow) -> list[Flow]:
        flow, batch_first = flow.with_features(), self._attributes.get("layout", 0)
        time, words = flow.axes[:2][:: -1 if batch_first else 1]
        if time[0] != TIME or len(flow.stacks) > 1:
            raise NotStock("an input that does not run along the word")
        layer = layer_of(self._operator, self._attributes, self._inputs[1:], time[1])
        stacks, units, way = (flow.stacks[0].recurrent(layer),), (FEATURES, layer.size), (UNIT, 1)
        if batch_first:
            return [Flow((words, time, way, units), stacks), Flow((words, way, units), stacks)]
        return [Flow((time, way, words, units), stacks), Flow((way, words, units), stacks)]

    def _scaled(self, flow: Flow) -> Flow:
        is_first = flow is self._inputs[0]
        numbers = self._inputs[is_first]
        if numbers.size > 1:
            flow = flow.with_features()
        if numbers.size != [1, *numbers.shape][-1] or numbers.ndim > len(flow.axes):
            raise NotStock("a number for each position")
        if numbers.dtype.kind != "f" or (self._operator in ("Sub", "Div") and not is_first):
            raise NotStock
        vector = np.broadcast_to(numbers.reshape(-1), flow.width)
        if self._operator in ("Add", "Sub"):
            return flow.then(lambda s: s.shifted(vector if self._operator == "Add" else -vector))
        weight = np.diag(vector if self._operator == "Mul" else 1 / vector)
        return flow.then(lambda stack: stack.dense(weight, np.zeros(flow.width)))

    def _computed(self, flow: Flow) -> Flow:
        operator, attributes = self._operator, self._attributes
        if flow.are_tokens:
            raise NotStock("token numbers as its input")
        if operator in _ACTIVATIONS:
            return flow.then(lambda stack: stack.activated(_ACTIVATIONS[operator], flow.width))
        if operator == "Dropout" and not self._setting("training_mode", 2):
            return flow
        if operator == "Cast" and attributes["to"] in (
            onnx.TensorProto.FLOAT,
            onnx.TensorProto.DOUBLE,
        ):
            return flow
        if operator in ("Softmax", "LogSoftmax"):
            usual = -1 if self._versions.get("", 13) >= 13 else 1
            if attributes.get("axis", usual) not in (-1, len(flow.axes) - 1) or flow.width < 2:
                raise NotStock("another axis than the classes")
            return flow.with_features().then(Stack.normalised)
        if operator in ("Gemm", "MatMul") and not attributes.get("transA"):
            return self._multiplied(flow.with_features())
        raise NotStock

    def _multiplied(self, flow: Flow) -> Flow:
        attributes, matrix, bias = self._attributes, self._inputs[1], [*self._inputs, None][2]
        if matrix.ndim != 2:
            raise NotStock("weights that are no matrix")
        weight = attributes.get("alpha", 1) * (matrix if attributes.get("transB") else matrix.T)
        bias = attributes.get("beta", 1) * np.broadcast_to(
            0 if bias is None else bias, (1, len(weight))
        )
        flow = replace(flow, axes=(*flow.axes[:-1], (FEATURES, len(weight))))
        return flow.then(lambda stack: stack.dense(weight, bias[0]))


def _part(flow: Flow, axis: int, kept: range) -> Flow:
    """All of an axis, the last step, or one layer's state."""
    role, size = flow.axes[axis]
    if len(kept) == size:
        return flow
    axes = (*flow.axes[:axis], (UNIT, 1), *flow.axes[axis + 1 :])
    if role == LAYERS and len(kept) == 1:
        return Flow(axes, (flow.stacks[kept[0]],))
    if role == TIME and kept == range(size - 1, size):
        return Flow(axes, flow.stacks)
    raise NotStock(f"only a part of the {'word' if role == TIME else role}")
