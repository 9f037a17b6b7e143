"""ONNX graphs are stepped only where every node, attribute and optional input is understood."""

import pickle
import warnings

import numpy as np
import pytest
import torch

from rnn2fsa.errors import InputError
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.networks.protocol import Stepper
from tests.loading.models import SYMBOLS, WORDS, Around, Net, Plan, assert_same

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
node = onnx.helper.make_node


def export(net, path, batch=1, **axes):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        example = (torch.zeros(batch, 5, dtype=torch.long),)
        torch.onnx.export(net, example, path, input_names=["rows"], dynamic_axes=axes, dynamo=False)
    return path


@pytest.mark.parametrize(
    ("plan", "stepped"),
    [
        (Plan(embedding=4, layers=2), True),
        (Plan(embedding=4, cell="lstm", outputs=1, between="tanh"), True),
        (Plan(embedding=4, cell="relu", bias=False), True),
        (Plan(cell="tanh"), True),
        (Plan(embedding=4, cell="lstm", both_ways=True), False),
        (Plan(embedding=4, learned_start=True), True),
    ],
)
def test_what_torch_exports(tmp_path, plan, stepped):
    net = Net(plan)
    model = load_model(export(net, tmp_path / "m.onnx", rows={0: "n", 1: "t"}), alphabet=SYMBOLS)
    assert isinstance(model, Stepper) == stepped
    assert_same(model, net)


@pytest.mark.parametrize("layer", [-1, 0])
def test_a_head_on_one_layers_last_state(tmp_path, layer):
    net = Around(lambda net, rows: net.out(net.body[0](net.emb(rows))[1][layer]), layers=2)
    model = load_model(export(net, tmp_path / "m.onnx", rows={0: "n", 1: "t"}), alphabet=SYMBOLS)
    assert isinstance(model, Stepper)
    assert_same(model, net)


@pytest.mark.parametrize("batch", [1, 2])
def test_a_fixed_length_and_batch(tmp_path, batch):
    net = Net(Plan(embedding=4, rows=4))
    path = export(net, tmp_path / "m.onnx", batch)
    with pytest.raises(InputError, match="--pad-to 5"):
        load_model(path)
    model = load_model(path, alphabet=SYMBOLS, pad_to=5, pad=3, pad_side="right")
    assert isinstance(model, Stepper)
    assert_same(model, net, lambda w: [*map(SYMBOLS.index, w), 3, 3, 3, 3][:5])
    assert model.replay_all(WORDS) == model.answer(WORDS)


def graph(path, cell="RNN", *, tokens="int64", before=(), inputs=(), after=(), head=None, **named):
    """An embedding, a cell and a Gemm. `before` and `after` rewrite the cell's x and h."""
    rng, gates = np.random.default_rng(0), {"RNN": 1, "GRU": 3, "LSTM": 4}[cell]
    shapes = {"E": (3, 4), "W": (1, 4 * gates, 4), "R": (1, 4 * gates, 4), "B": (1, 8 * gates)}
    shapes |= {"H": (4, 4), "b": (4,), "start": (1, 1, 4), "P": (1, 12)}
    arrays = {name: rng.normal(0, 0.3, shape).astype("f4") for name, shape in shapes.items()}
    arrays |= {str(n): np.array([n]) for n in (0, 1, 2, 5000, -5000, 2**62)}
    arrays |= {"last": np.array(-1), "huge": np.array(1e6, "f4"), "most": np.array([5000], "i4")}
    nodes = [
        node("Cast", ["tokens"], ["rows"], to=onnx.TensorProto.INT64),
        node("Gather", ["E", "rows"], ["x"]),
        *(before or [node("Identity", ["x"], ["x2"])]),
        node(cell, ["x2", "W", "R", "B", *inputs], ["y"], hidden_size=4, **named),
        node("Squeeze", ["y", "1"], ["steps"]),
        node("Gather", ["steps", "last"], ["h"]),
        *(after or [node("Identity", ["h"], ["h2"])]),
        node("Gemm", ["h2", "H", "b"], ["out"], **head or {}),
    ]
    kind = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(tokens))
    whole = onnx.helper.make_graph(
        nodes,
        "graph",
        [onnx.helper.make_tensor_value_info("tokens", kind, ["t", 1])],
        [onnx.helper.make_tensor_value_info("out", onnx.TensorProto.FLOAT, [1, 4])],
        [onnx.numpy_helper.from_array(array, name) for name, array in arrays.items()],
    )
    versions = [onnx.helper.make_opsetid("", 17)]
    onnx.save(onnx.helper.make_model(whole, opset_imports=versions, ir_version=9), path)
    session = onnxruntime.InferenceSession(path)
    return lambda rows: torch.tensor(
        session.run(None, {"tokens": rows.numpy().T.astype(tokens)})[0]
    )


REORDERED = [  # as torch's default exporter leaves the weights of a large layer
    node("Identity", ["x"], ["x2"]),
    node("Slice", ["start", "2", str(2**62), "2"], ["back"]),
    node("Slice", ["start", "0", "2", "2"], ["front"]),
    node("Concat", ["back", "front"], ["h0"], axis=2),
]
AT_MOST_5000 = [
    node("Identity", ["x"], ["x2"]),
    node("Shape", ["x"], ["length"], end=1),
    node("Cast", ["length"], ["narrow"], to=onnx.TensorProto.INT32),
    node("Min", ["narrow", "most"], ["lengths"]),
]


@pytest.mark.parametrize(
    "settings",
    [
        {"activations": ["Relu"]},
        {"activations": ["Sigmoid"], "tokens": "float32"},
        {"cell": "GRU", "linear_before_reset": 1, "before": REORDERED, "inputs": ["", "h0"]},
        {"cell": "LSTM", "inputs": ["", "", "start"]},
        {"head": {"alpha": 2.0, "beta": -1.0, "transB": 1}},
        {"after": [node("Mul", ["b", "h"], ["m"]), node("Relu", ["m"], ["h2"])]},
    ],
)
def test_attributes_and_optional_inputs_are_honoured(tmp_path, settings):
    forward = graph(tmp_path / "m.onnx", **settings)
    model = pickle.loads(pickle.dumps(load_model(tmp_path / "m.onnx", alphabet=SYMBOLS)))
    assert isinstance(model, Stepper)
    assert_same(model, forward)
    assert_same(model.reference, forward)


@pytest.mark.parametrize(
    ("settings", "obstacle"),
    [
        # No test on words would show these five.
        ({"clip": 50.0}, "clip=50"),
        ({"after": [node("Clip", ["h", "", "huge"], ["h2"])]}, "Clip"),
        ({"before": [node("Slice", ["x", "0", "5000", "0"], ["x2"])]}, "part of the word"),
        ({"before": [node("Slice", ["x", "-5000", str(2**62), "0"], ["x2"])]}, "part of the word"),
        ({"before": AT_MOST_5000, "inputs": ["lengths"]}, "Min"),
        ({"direction": "reverse"}, "direction=reverse"),
        ({"activations": ["LeakyRelu"], "activation_alpha": [0.1]}, "leakyrelu"),
        ({"cell": "GRU"}, "linear_before_reset=0"),
        ({"cell": "LSTM", "input_forget": 1}, "input_forget=1"),
        ({"cell": "LSTM", "inputs": ["", "", "", "P"]}, "peepholes"),
    ],
)
def test_anything_else_makes_a_black_box(tmp_path, settings, obstacle):
    forward = graph(tmp_path / "m.onnx", **settings)
    opened = open_model(tmp_path / "m.onnx", ModelOptions(alphabet=SYMBOLS))
    assert not isinstance(opened.model, Stepper)
    assert obstacle in opened.reading.found["obstacle"]
    assert_same(opened.model, forward)


def test_what_the_default_exporter_writes(tmp_path):
    pytest.importorskip("onnxscript")
    net = Net(Plan(embedding=4, cell="lstm")).eval()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        example, shapes = (torch.zeros(1, 5, dtype=torch.long),), ({1: torch.export.Dim.AUTO},)
        torch.onnx.export(net, example, tmp_path / "m.onnx", dynamic_shapes=shapes, verbose=False)
    model = load_model(tmp_path / "m.onnx", alphabet=SYMBOLS)
    assert isinstance(model, Stepper)
    assert_same(model, net)
