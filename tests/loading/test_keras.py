"""Keras files, against outputs that Keras itself gave: see tools/keras_samples.py."""

import csv
import json
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pytest

from rnn2fsa import InputError, load_model
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.protocol import Stepper

h5py = pytest.importorskip("h5py")

SAMPLES = Path(__file__).parent / "keras"
OUTPUTS = json.loads((SAMPLES / "outputs.json").read_text())
BLACK_BOXES = {"bidirectional.keras", "convolution.keras", "branches.h5", "mask-ends.keras"}


def own_outputs(model, words):
    own = model.reference or model
    return own.outputs(own.feeding.fed(WordBatch.encode(model.alphabet, words)))


@pytest.mark.parametrize("name", OUTPUTS)
@pytest.mark.parametrize("side", ["left", "right"])
def test_outputs_are_those_of_keras(name, side):
    padding = {} if name == "gru.keras" else {"pad_to": 9, "pad_side": side}
    model = load_model(SAMPLES / name, alphabet="abc", **padding)
    words, theirs = list(OUTPUTS[name][side]), np.array([*OUTPUTS[name][side].values()])
    assert isinstance(model, Stepper) == (name not in BLACK_BOXES)
    assert own_outputs(model, words) == pytest.approx(theirs, abs=1e-5)
    answers = theirs.argmax(axis=1) if theirs.shape[1] > 1 else theirs[:, 0] > 0.5
    assert model.answer(words) == answers.tolist()


def test_only_padding_that_is_not_masked_has_to_be_described():
    masked = load_model(SAMPLES / "masked-stack.h5", alphabet="abc")
    words, theirs = zip(*OUTPUTS["masked-stack.h5"]["right"].items(), strict=True)
    assert own_outputs(masked, words) == pytest.approx(np.array(theirs), abs=1e-5)
    with pytest.raises(InputError, match="--pad-to 9"):
        load_model(SAMPLES / "branches.h5", alphabet="abc")


def keras_2_file(path, *layers):
    """As Keras 2.1 wrote it: a bare list of layers, and no input layer."""
    config = [{"class_name": kind, "config": {"name": kind} | more} for kind, more, _ in layers]
    with h5py.File(path, "w") as file:
        file.attrs["keras_version"] = b"2.1.6"
        file.attrs["model_config"] = json.dumps({"class_name": "Sequential", "config": config})
        for kind, _, weights in layers:
            group = file.create_group(f"model_weights/{kind}")
            group.attrs["weight_names"] = [f"{n}:0".encode() for n in range(len(weights))]
            for number, array in enumerate(weights):
                group[f"{number}:0"] = np.array(array, np.float32)
    return path


EMBEDDING = ("Embedding", {"batch_input_shape": [None, None]}, [[[0], [1], [-1]]])


def test_the_hard_sigmoid_of_keras_2_has_its_own_slope(tmp_path):
    settings = {"activation": "tanh", "recurrent_activation": "hard_sigmoid", "use_bias": False}
    gru = ("GRU", settings, [[[1, 0, 1]], [[0, 0, 0]]])
    model = load_model(keras_2_file(tmp_path / "old.h5", EMBEDDING, gru), alphabet="ab")
    assert isinstance(model, Stepper)
    assert own_outputs(model, ["a", "b"])[:, 0] == pytest.approx(np.tanh(1) * np.array([0.3, -0.7]))


def test_a_convolution_is_the_same_straight_after_an_embedding_as_later(tmp_path):
    settings = {"strides": [2], "dilation_rate": [1], "padding": "same"}
    rest = (
        ("Conv1D", settings, [np.arange(6).reshape(3, 1, 2), [1, 2]]),
        ("GlobalMaxPooling1D", {}, []),
    )
    words, outputs = ["abbab", "babbba"], []
    for between in ([], [("Activation", {}, [])]):
        path = keras_2_file(tmp_path / "m.h5", EMBEDDING, *between, *rest)
        outputs.append(own_outputs(load_model(path, alphabet="ab"), words))
    assert outputs[0] == pytest.approx(outputs[1]) and outputs[0].std() > 0


def test_normalisation_between_layers_is_stepped(tmp_path):
    rng = np.random.default_rng(0)
    usual = {"activation": "tanh", "recurrent_activation": "sigmoid", "use_bias": False}
    lstm = ("LSTM", usual, [rng.normal(size=(1, 12)), rng.normal(0, 0.3, (3, 12))])
    settings = {"axis": [1], "epsilon": 1e-3, "scale": False, "center": False}
    path = keras_2_file(tmp_path / "m.h5", EMBEDDING, lstm, ("LayerNormalization", settings, []))
    assert isinstance(load_model(path, alphabet="ab"), Stepper)


@pytest.mark.parametrize(
    ("layer", "message"),
    [
        (("Lambda", {"function": ["4wEA", None, None]}, []), "'Lambda' is a Lambda"),
        (("Mine", {}, []), "'Mine' is a Mine"),
        (("Custom>Dense", {}, []), "custom Custom>Dense"),
        (("Activation", {"activation": "mine"}, []), "custom activation mine"),
        (("SimpleRNN", {"time_major": True}, [[[1]], [[1]]]), "another order"),
        (("Dense", {}, [[[np.nan]], [0]]), "NaN"),
        (("Dense", {}, [[[1], [1]], [0]]), "do not run"),
    ],
)
def test_what_cannot_be_run_is_refused_by_name(tmp_path, layer, message):
    with pytest.raises(InputError, match=message):
        load_model(keras_2_file(tmp_path / "model.h5", EMBEDDING, layer), alphabet="ab")


def test_a_custom_class_with_a_stock_name_is_refused(tmp_path):
    with (
        zipfile.ZipFile(SAMPLES / "gru.keras") as old,
        zipfile.ZipFile(tmp_path / "m.keras", "w") as new,
    ):
        for name in old.namelist():
            stock, mine = b'"keras.layers", "class_name": "GRU"', b'"mine", "class_name": "GRU"'
            new.writestr(name, old.read(name).replace(stock, mine))
    with pytest.raises(InputError, match="custom GRU"):
        load_model(tmp_path / "m.keras", alphabet="abc")


def test_files_that_hold_no_whole_model(tmp_path):
    (tmp_path / "cut.keras").write_bytes((SAMPLES / "gru.keras").read_bytes()[:9000])
    h5py.File(tmp_path / "weights.h5", "w").close()
    with h5py.File(shutil.copy(SAMPLES / "branches.h5", tmp_path / "link.h5"), "r+") as file:
        del file["model_weights"]
        file["model_weights"] = h5py.ExternalLink(SAMPLES / "branches.h5", "model_weights")
    for name, cause in (
        ("cut.keras", "usable"),
        ("weights.h5", "at most weights"),
        ("link.h5", "link"),
    ):
        with pytest.raises(InputError, match=f"{cause}.*model.save"):
            load_model(tmp_path / name)


def test_a_published_model_gives_the_answers_of_keras(shared):
    folder = shared / "networks/keras"
    rows = list(csv.DictReader((folder / "domains.csv").read_text().splitlines()))[:300]
    alphabet = "-.0123456789_abcdefghijklmnopqrstuvwxyz"
    model = load_model(
        folder / "domains-conv-lstm.h5", alphabet=alphabet, pad_to=82, pad_side="right"
    )
    assert model.answer([row["word"] for row in rows]) == [row["label"] == "1" for row in rows]
