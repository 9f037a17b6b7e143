"""A file that cannot be read as it is gets one message that names the way out."""

import os
import pickle
import zipfile
from pathlib import Path

import pytest
import torch
from torch import nn

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files import containers, pickles
from rnn2fsa.loading.opening import load_model
from tests.loading.models import SYMBOLS, Net, Plan, assert_same

NET = Net(Plan())


def saved(**more):
    return dict(NET.state_dict()) | more


class Calls:
    def __init__(self, function, *arguments):
        self.call = (function, arguments)

    def __reduce__(self):
        return self.call


def leave_mark(path):
    Path(path).touch()


@pytest.mark.parametrize("zipped", [True, False])
@pytest.mark.parametrize("function", [leave_mark, os.mkdir])
def test_a_function_in_the_pickle_never_runs(tmp_path, zipped, function):
    path, mark = tmp_path / "model.pt", tmp_path / "mark"
    content = {"model": saved(), "extra": Calls(function, str(mark))}
    torch.save(content, path, _use_new_zipfile_serialization=zipped)
    if function is leave_mark:
        assert_same(load_model(path, alphabet=SYMBOLS), NET)
    else:
        with pytest.raises(InputError, match="without running code"):
            load_model(path)
    assert not mark.exists()
    torch.load(path, weights_only=False)
    assert mark.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (
            nn.Sequential(nn.Linear(9, 4), nn.Linear(4, 2)).state_dict(),
            "none of torch's recurrent layers",
        ),
        (nn.GRU(2, 3).state_dict(), "no linear layer"),
        ({"epoch": 3}, "no weights"),
        (torch.ones(3), "no weights"),
        (saved(**{"out.bias": torch.tensor([0, torch.nan])}), "out.bias holds NaN"),
        (saved(**{"conv.weight": torch.ones(3, 3, 2)}), "conv.weight unused"),
        (saved(**{"norm.weight": torch.ones(6), "norm.bias": torch.ones(6)}), "norm.weight"),
        (saved(attention=torch.ones(6)), "attention unused"),
        (saved(**{"attention.weight": torch.ones(1, 6)}), "unused"),
        (saved(h0=torch.ones(5)), "size of the start state"),
        (saved(**{"body.0.weight_ih_l0": torch.ones(17, 3)}), "not shaped as"),
        (saved(**{"out.weight": torch.ones(2, 7)}), "one chain"),
        (saved(**{"out.weight": torch.ones(2, 6, dtype=torch.int8)}), "quantised"),
        ({"model": saved(), "ema": Net(Plan(seed=1)).state_dict()}, "--key model"),
    ],
)
def test_what_is_wrong_is_named(tmp_path, cli, content, message):
    torch.save(content, tmp_path / "model.pt")
    result = cli("inspect", tmp_path / "model.pt")
    assert result.exit_code == 2
    assert message in result.stderr and "model.pt" in result.stderr


def test_the_ways_out_work():
    other = Net(Plan(seed=1))
    assert_same(
        load_model({"model": saved(), "ema": other.state_dict()}, alphabet=SYMBOLS, key="ema"),
        other,
    )
    assert_same(
        load_model(saved(attention=torch.ones(6)), alphabet=SYMBOLS, unused="attention"), NET
    )
    learned = Net(Plan(learned_start=True))
    renamed = {name.replace("h0", "seed"): value for name, value in learned.state_dict().items()}
    assert_same(load_model(renamed, alphabet=SYMBOLS, initial="seed"), learned)


def test_a_module_without_weights_that_we_cannot_follow(tmp_path):
    net = Net(Plan())
    net.out = nn.Sequential(nn.LayerNorm(6, elementwise_affine=False), net.out)
    torch.save(net, tmp_path / "model.pt")
    with pytest.raises(InputError, match=r"out\.0 \(LayerNorm\)"):
        load_model(tmp_path / "model.pt")


@pytest.mark.parametrize("name", ["zip.pt", "older.pt", "model.safetensors"])
def test_a_cut_file(tmp_path, name):
    from safetensors.torch import save_file

    path = tmp_path / name
    if name.endswith(".pt"):
        torch.save(NET, path, _use_new_zipfile_serialization=name == "zip.pt")
    else:
        save_file(saved(), path)
    whole = path.read_bytes()
    for length in (0, 3, 40, len(whole) // 2, len(whole) - 30):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=r"empty|cut short|not a file of torch"):
            load_model(path)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("model.pt", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("model.pkl", pickle.dumps({"a": 1}), "not a file of torch.save"),
        ("model.onnx", b"no graph", "ONNX"),
        ("missing.pt", None, "Check the path"),
    ],
)
def test_other_files(tmp_path, name, content, message):
    if content:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / name)


def test_limits(tmp_path, monkeypatch):
    path, nested = tmp_path / "model.pt", saved()
    for _ in range(containers.MAX_NESTING + 1):
        nested = {"inner": nested}
    torch.save(nested, path)
    with pytest.raises(InputError, match="nested over 100 deep"):
        load_model(path)

    torch.save(saved(**{"out.weight": torch.ones(1).expand(1 << 20, 1 << 20)}), path)
    with pytest.raises(InputError, match=r"over [\d,]+ weights"):
        load_model(path)

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model/data.pkl", bytes(1 << 20))
    monkeypatch.setattr(pickles, "MAX_FILE_BYTES", 1 << 19)
    with pytest.raises(InputError, match="unpacks to over"):
        load_model(path)

    os.truncate(path, containers.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="over 2 GiB"):
        load_model(path)


def test_shared_and_circular_containers_are_walked_once(tmp_path):
    shared = []
    for _ in range(60):
        shared = [shared, shared]
    content = {"model": saved(), "shared": shared}
    content["self"] = content
    torch.save(content, tmp_path / "model.pt")
    assert_same(load_model(tmp_path / "model.pt", alphabet=SYMBOLS), NET)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alphabet": "ab"}, "3 input symbols but --alphabet lists 2"),
        ({"alphabet": "abcd"}, "3 input symbols but --alphabet lists 4"),
        ({"alphabet": "aab"}, "twice"),
        ({"alphabet": "absent.json"}, "Cannot read absent.json"),
        ({"start": "<s>"}, "no input '<s>'"),
        ({"threshold": 1.5}, "between 0 and 1"),
        ({"accept": "spam"}, "no class 'spam'"),
        ({"classes": "x,y,z"}, "2 classes but --classes lists 3"),
        ({"pad_side": "left"}, "--pad-to"),
        ({"nonlinearity": "swish"}, "Use tanh, relu"),
        ({"device": "cuda:99"}, "not available"),
        ({"device": "meta"}, "not available"),
    ],
)
def test_options_that_do_not_fit(options, message):
    with pytest.raises(InputError, match=message):
        load_model(saved(), **options)


def test_an_activation_after_the_embedding_is_not_dropped(tmp_path):
    net = Net(Plan(embedding=4))
    net.emb = nn.Sequential(net.emb, nn.ReLU())
    torch.save(net, tmp_path / "model.pt")
    with pytest.raises(InputError, match=r"emb\.1 \(ReLU\)"):
        load_model(tmp_path / "model.pt")
    assert_same(load_model(net, alphabet=SYMBOLS), net)


class Settings(dict):
    pass


class History(list):
    pass


@pytest.mark.parametrize("zipped", [True, False])
def test_containers_of_the_owners_classes(tmp_path, zipped):
    content = Settings(model=saved(), losses=History([1, 2]), more=Settings(alphabet=list(SYMBOLS)))
    torch.save(content, tmp_path / "model.pt", _use_new_zipfile_serialization=zipped)
    assert_same(load_model(tmp_path / "model.pt"), NET)
