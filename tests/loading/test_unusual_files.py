"""Checkpoints and vocabularies that are saved in less usual ways."""

import json
import pickle
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import nn
from torch.nn.functional import one_hot

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files.pickles import load_pickled
from rnn2fsa.loading.files.vocabulary import given_symbols, in_order
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.loading.writing import write_like
from tests.loading.models import SYMBOLS, Net, Plan, as_rows, assert_same
from tests.loading.test_refusals import Calls, leave_mark


@pytest.mark.parametrize("protocol", [3, 4, 5])
@pytest.mark.parametrize("zipped", [True, False])
def test_newer_pickle_protocols_run_no_code(tmp_path, protocol, zipped):
    net, mark = Net(Plan(embedding=4)), tmp_path / "mark"
    beside = {"vocab": list(SYMBOLS), "history": np.ones(3), "hook": Calls(leave_mark, str(mark))}
    for model in (net, net.state_dict()):
        how = {"pickle_protocol": protocol, "_use_new_zipfile_serialization": zipped}
        torch.save({"model": model, **beside}, tmp_path / "model.pt", **how)
        assert_same(load_model(tmp_path / "model.pt"), net)
    assert not mark.exists()


KEYS = st.text(max_size=300) | st.integers(-(2**70), 2**70) | st.binary()
VALUES = st.recursive(
    KEYS | st.none() | st.floats(allow_nan=False) | st.sets(KEYS) | st.frozensets(KEYS),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(KEYS, inner),
    max_leaves=8,
)


@settings(max_examples=25)
@given(value=VALUES, protocol=st.integers(4, 5))
def test_a_translated_pickle_holds_the_same_values(tmp_path_factory, value, protocol):
    path, content = tmp_path_factory.getbasetemp() / "value.pkl", [value, value, set(range(1100))]
    path.write_bytes(pickle.dumps(content, protocol))
    assert load_pickled(path, plain=True) == content


@pytest.mark.parametrize("layout", ["on the layer", "wrapped", "on the wrapper"])
def test_weight_drop(layout):
    net = Net(Plan(cell="lstm"))
    inside = "body.0." if layout == "on the layer" else "body.0.module."
    saved = {name.replace("body.0.", inside): value for name, value in net.state_dict().items()}
    raw = ("body.0." if layout == "on the wrapper" else inside) + "weight_hh_l0_raw"
    saved[raw] = saved.pop(inside + "weight_hh_l0")
    if layout == "on the wrapper":
        saved[inside + "weight_hh_l0"] = nn.functional.dropout(saved[raw])
    assert_same(load_model(saved, alphabet=SYMBOLS), net)


@pytest.mark.parametrize(
    ("names", "from_left"),
    [("W_xh W_hh b_h W_hq b_q", False), ("Wxh Whh bh Why by", True), ("U W b V c", True)],
)
def test_a_cell_of_bare_matrices(tmp_path, names, from_left):
    torch.manual_seed(0)
    of_input, of_state, bias, head, head_bias = tensors = [
        torch.randn(shape) / 2 for shape in ((3, 5), (5, 5), (5,), (5, 4), (4,))
    ]

    def forward(rows, scale=1):
        state = torch.zeros(5)
        for symbol in one_hot(rows[0], 3).float():
            state = torch.tanh(symbol @ of_input + state @ of_state * scale + bias)
        return state @ head + head_bias

    if from_left:
        tensors = [tensor.T if tensor.dim() == 2 else tensor[:, None] for tensor in tensors]
    options = ModelOptions(alphabet=SYMBOLS, nonlinearity="tanh")
    opened = open_model(dict(zip(names.split(), tensors, strict=True)), options)
    assert_same(opened.model, forward)
    (layer,) = opened.model.weights.layers
    halved = replace(layer, hidden_weight=layer.hidden_weight / 2)
    write_like(opened, replace(opened.model.weights, layers=(halved,)), tmp_path / "new.pt")
    assert_same(open_model(tmp_path / "new.pt", options).model, lambda rows: forward(rows, 0.5))


@pytest.mark.parametrize(
    "parts",
    [
        {"to_z": nn.Linear(4, 4), "to_h": nn.Linear(4, 4)},
        {"x2h": nn.Linear(4, 12), "h2h": nn.Linear(4, 12)},
        {gate: nn.Linear(8, 4) for gate in ("reset", "keep", "new")},
    ],
)
def test_a_gated_cell_is_sent_to_its_own_code(parts):
    net = nn.ModuleDict({"emb": nn.Embedding(3, 4), **parts, "head": nn.Linear(4, 2)})
    with pytest.raises(InputError, match=r"--from 'models\.py:Class") as caught:
        load_model(net.state_dict())
    assert "--recurrent" not in str(caught.value)


def test_spare_rows_of_an_embedding():
    net = Net(Plan(rows=40, embedding=4))
    by_row = {symbol: row for row, symbol in enumerate(SYMBOLS)}
    assert_same(load_model(net.state_dict(), alphabet=by_row), net)
    assert_same(load_model({"model": net.state_dict(), "itos": list(SYMBOLS)}), net)
    with pytest.raises(InputError, match=r"--reserved 3-39 if .* --reserved 0-36 if"):
        load_model(net.state_dict(), alphabet=SYMBOLS)
    assert_same(load_model(net.state_dict(), alphabet=SYMBOLS, reserved="3-39"), net)
    middle = load_model(net.state_dict(), alphabet=SYMBOLS, reserved="0-9,13..39")
    assert_same(middle, net, lambda word: [row + 10 for row in as_rows(word)])


def test_a_vocabulary_that_may_have_been_shifted():
    net = Net(Plan(rows=4, embedding=4))
    saved = {"model": net.state_dict(), "stoi": {"a": 0, "b": 1, "c": 2}}
    with pytest.raises(InputError, match=r"--reserved 3 if .* --reserved 0 if"):
        load_model(saved)
    assert_same(load_model(saved, reserved="0"), net, lambda w: [row + 1 for row in as_rows(w)])
    net.emb.weight.data[0] = 0
    with pytest.raises(InputError, match="--reserved 3 if"):
        load_model(saved, pad_to="none")


def test_a_number_that_is_a_row_and_a_symbol():
    net = Net(Plan(rows=5, embedding=4))

    def padded_with(row):
        return lambda word: [*(symbol + 1 for symbol in as_rows(word)), *[row] * 13][:13]

    def opened(first, pad):
        return load_model(net.state_dict(), alphabet=[first, *SYMBOLS, "0"], pad_to=13, pad=pad)

    assert_same(opened("<unk>", "0"), net, padded_with(0))
    with pytest.raises(InputError, match=r"--pad row:0 for the first, or --pad row:4"):
        opened("-", "0")
    assert_same(opened("-", "row:4"), net, padded_with(4))


@pytest.mark.parametrize(
    ("name", "text", "symbols"),
    [
        ("v.txt", "# the symbols\nb\n#\n// more below\n##a\n", ["b", "#", "##a"]),
        ("v.txt", "#version: 2\nb 0\n# 1\n# skipped 3\na 2\n", ["b", "#", "a"]),
        ("v.txt", "a\n\t\n \nb\n", ["a", "\t", " ", "b"]),
        ("v.txt", "a\n\\t\nb\n", ["a", "\t", "b"]),
        ("v.tsv", "a\t0\n\t\t1\n \t2\n", ["a", "\t", " "]),
        ("v.tsv", "0\ta\n1\t\t\n2\tb\n", ["a", "\t", "b"]),
        ("v.txt", "a,\t,b\n", ["a", "\t", "b"]),
        ("v.json", '{"size": 2, "itos": ["a", "b"]}', ["a", "b"]),
        ("v.json", '{"the": 0, "size": 1}', ["the", "size"]),
        ("v.json", json.dumps({"config": {"word_index": '{"b": 2, "a": 1}'}}), ["a", "b"]),
    ],
)
def test_what_in_a_vocabulary_file_is_a_symbol(tmp_path, name, text, symbols):
    (tmp_path / name).write_text(text)
    assert in_order(given_symbols(tmp_path / name)) == symbols


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("v.json", b'{"a": 0, "b": 1, "vocab_size": 2}', "'vocab_size'"),
        ("v.json", b'{"a": 0, "b": 1, "version": 2}', "'version'"),
        ("v.json", b'{"mapping": {"a": 0, "b": 1}}', "the keys mapping"),
        ("v.json", b'{"vocab": "vocab.txt"}', "the keys vocab"),
        ("v.txt", b"letters\na\nb\n", "'letters'"),
        ("v.txt", b"my words\nthe\ncat\n", "'my words'"),
        ("v.txt", b"a\n#digits\n1\n", "'#digits'"),
        ("v.csv", b"token,id\n", "the header"),
        ("v.npy", b"\x93NUMPY\1\0", "JSON list"),
        ("v.pkl", pickle.dumps({"a", "b"}), "JSON list"),
        ("v.pkl", pickle.dumps(Counter("aabb")), "JSON list"),
        ("v.pkl", pickle.dumps(["a", "b"])[:-3], "damaged"),
    ],
    ids=lambda value: "bytes" if isinstance(value, bytes) else None,  # a set has no fixed pickle
)
def test_what_is_no_vocabulary_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        given_symbols(tmp_path / name)


class Vocabulary:
    def __init__(self):
        self.word2idx, self.idx = defaultdict(int, b=0, a=1), 2


@pytest.mark.parametrize("content", [["b", "a"], {"a": 1, "b": 0}, Vocabulary()])
def test_a_pickled_vocabulary(tmp_path, content):
    (tmp_path / "vocab.pkl").write_bytes(pickle.dumps(content))
    torch.save(content, tmp_path / "vocab.pt")
    for name in ("vocab.pkl", "vocab.pt"):
        assert in_order(given_symbols(str(tmp_path / name))) == ["b", "a"]


def test_a_given_alphabet_is_not_asked_for_again(tmp_path):
    (tmp_path / "words.txt").write_text("ab:1\nab\u200bd:0\n", encoding="utf-8")
    for rows, message in ((3, "not in the alphabet"), (9, "Say which rows are no symbols")):
        saved = Net(Plan(rows=rows)).state_dict()
        with pytest.raises(InputError, match=message):
            load_model(saved, alphabet=SYMBOLS, words=tmp_path / "words.txt")
