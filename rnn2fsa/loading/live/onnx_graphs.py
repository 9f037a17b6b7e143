"""ONNX graphs: run by onnxruntime, with their recurrent and linear weights offered as a reading."""

import math
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.containers import MAX_NUMBERS, find_contents
from rnn2fsa.loading.files.pickles import MAX_FILE_BYTES
from rnn2fsa.loading.live.forwards import Call, summary
from rnn2fsa.loading.live.modules import Runnable

# Where each of torch's gates stands among ONNX's.
_GATES = {"RNN": [0], "GRU": [1, 0, 2], "LSTM": [0, 2, 3, 1]}
_RESHAPING = {"Squeeze", "Unsqueeze", "Reshape", "Gather", "Slice", "Identity", "Flatten", "Cast"}
_TYPES = {"float": "float32", "double": "float64"}


def runnable_graph(path: Path) -> Runnable:
    try:
        import onnx
        import onnxruntime
    except ImportError:
        raise InputError("it is ONNX, an extra. Run: pip install 'rnn2fsa[onnx]'") from None
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is over {MAX_FILE_BYTES >> 30} GiB. Run the model with --from.")
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 4
    settings.intra_op_num_threads = torch.get_num_threads()
    try:
        model = onnx.load(path, format="protobuf", load_external_data=False)
        if sum(math.prod(tensor.dims) for tensor in model.graph.initializer) > MAX_NUMBERS:
            raise ValueError(f"over {MAX_NUMBERS:,} weights")
        onnx.load_external_data_for_model(model, str(path.parent))
        arrays = {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}
        session = onnxruntime.InferenceSession(
            model.SerializeToString(), settings, providers=["CPUExecutionProvider"]
        )
    except Exception as error:  # onnx has no one error for a damaged file
        raise InputError(f"it is not usable ONNX ({summary(error)}). Export it again.") from None
    if not session.get_inputs():
        raise InputError("its graph has no input. Export it again.")
    for name, array in arrays.items():
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise InputError(f"{name} holds NaN. Use a checkpoint from before that.")

    nodes = list(model.graph.node)
    for node in nodes:
        if node.op_type == "Identity" and node.input[0] in arrays:
            arrays[node.output[0]] = arrays[node.input[0]]
    try:
        contents = find_contents(_state_dict(nodes, arrays), "ONNX")
    except (InputError, KeyError, ValueError, IndexError, TypeError):
        contents = None
    first = session.get_inputs()[0]
    sizes = [len(arrays[n.input[0]]) for n in nodes if _is_embedding(n, arrays)]
    if "int" not in first.type:
        sizes = [size for size in first.shape[-1:] if isinstance(size, int)]
    probabilities = _gives_probabilities(nodes, session.get_outputs()[0].name)
    remedy = "Export it with a dynamic length, or give its fixed length as --pad-to."
    return Runnable("ONNX graph", partial(_calls, session, probabilities), sizes, contents, remedy)


def _calls(session: Any, probabilities: bool | None, sizes: list[int]) -> Iterator[Call]:
    one_hot = "int" not in session.get_inputs()[0].type
    layouts = ("batch first", "time first", "unbatched")
    for rows, batched, layout in product(sizes, (True, False), layouts):
        if not (batched and layout == "unbatched"):
            text = f"{'one-hot vectors' if one_hot else 'indices'}, {layout}"
            run = partial(_run, session, rows if one_hot else 0, layout)
            yield Call(text, run, rows, one_hot, batched, False, lambda block: probabilities)


def _run(session: Any, columns: int, layout: str, block: Ints) -> Floats:
    """Further inputs are lengths, if they are integers, or else start states of zeros."""
    first, *others = session.get_inputs()
    inputs = block[..., None] == np.arange(columns) if columns else block
    inputs = {"time first": inputs.swapaxes(0, 1), "unbatched": inputs[0]}.get(layout, inputs)
    feed = {first.name: np.ascontiguousarray(inputs, _dtype(first))}
    for other in others:
        shape = [size if isinstance(size, int) else len(block) for size in other.shape]
        is_lengths = "int" in other.type and len(shape) == 1
        if not is_lengths and (len(shape) != 3 or "int" in other.type):
            raise ValueError(f"its input {other.name} is neither lengths nor a start state")
        feed[other.name] = np.full(shape, block.shape[1] * is_lengths, _dtype(other))
    result = np.asarray(session.run([session.get_outputs()[0].name], feed)[0])
    return result if result.dtype == np.float16 else result.astype(np.float32)


def _dtype(value: Any) -> str:
    name: str = value.type.removeprefix("tensor(").removesuffix(")")
    return _TYPES.get(name, name)


def _gives_probabilities(nodes: list[Any], name: str) -> bool | None:
    for node in reversed(nodes):
        if name in node.output and node.op_type in _RESHAPING:
            name = node.input[0]
        elif name in node.output:
            kinds = dict.fromkeys(("Gemm", "MatMul", "Add", "LogSoftmax"), False)
            return (kinds | {"Sigmoid": True, "Softmax": True}).get(node.op_type)
    return None


def _is_embedding(node: Any, arrays: dict[str, Any]) -> bool:
    return bool(node.op_type == "Gather" and np.ndim(arrays.get(node.input[0], 0)) == 2)


def _state_dict(nodes: list[Any], arrays: dict[str, Any]) -> dict[str, torch.Tensor]:
    """A guess in torch's layout, which counts only if it reproduces the graph's outputs."""
    found: dict[str, Any] = {}
    products: dict[str, str] = {}
    for number, node in enumerate(nodes):
        stored = [arrays.get(name) for name in node.input]
        name = f"linear{number}"
        if node.op_type in _GATES:
            found |= _recurrent(f"rnn{number}", _GATES[node.op_type], *stored[1:4])
        elif _is_embedding(node, arrays):
            found[f"embedding{number}.weight"] = stored[0]
        elif node.op_type in ("Gemm", "MatMul") and stored[1] is not None:
            transposed = any(a.name == "transB" and a.i for a in node.attribute)
            found[f"{name}.weight"] = stored[1] if transposed else stored[1].T
            found |= {f"{name}.bias": bias for bias in stored[2:] if bias is not None}
            products[node.output[0]] = name
        elif node.op_type == "Add":
            for source, bias in zip(node.input, reversed(stored), strict=True):
                if source in products and bias is not None:
                    found[f"{products[source]}.bias"] = bias
    return {name: torch.tensor(np.array(array, np.float32)) for name, array in found.items()}


def _recurrent(
    name: str, gates: list[int], of_input: Any, of_state: Any, biases: Any = None
) -> dict[str, Any]:
    found = {}
    for direction, suffix in enumerate(("_l0", "_l0_reverse")[: len(of_input)]):
        parts = {"weight_ih": of_input[direction], "weight_hh": of_state[direction]}
        if biases is not None:
            parts["bias_ih"], parts["bias_hh"] = np.split(biases[direction], 2)
        for leaf, array in parts.items():
            pieces = np.split(array, len(gates))
            found[f"{name}.{leaf}{suffix}"] = np.concatenate([pieces[gate] for gate in gates])
    return found
