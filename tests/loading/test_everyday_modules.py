"""Modules whose forward the weights do not show: we match, refuse, or say what we assumed."""

import warnings

import pytest
import torch
from torch import nn
from torch.nn.utils import parametrizations, prune
from torch.nn.utils.rnn import pack_padded_sequence

from rnn2fsa.errors import InputError
from rnn2fsa.loading.files import containers
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.loading.writing import write_like
from rnn2fsa.networks.protocol import Stepper
from tests.loading.models import SYMBOLS, Tutorial, as_rows, assert_same


class Classifier(nn.Module):
    def __init__(self, **parts):
        super().__init__()
        torch.manual_seed(0)
        usual = {"emb": nn.Embedding(3, 6), "fc": nn.Linear(6, 2)}
        usual["rnn"] = nn.LSTM(6, 6, 2, batch_first=True)
        for name, part in (usual | parts).items():
            setattr(self, name, part)

    def forward(self, rows):
        return self.fc(self.rnn(self.emb(rows))[0][:, -1])


class ReadsCell(Classifier):
    def forward(self, rows):
        return self.fc(self.rnn(self.emb(rows))[1][1][-1])


class ActivatesTwice(Classifier):
    def forward(self, rows):
        return self.out(super().forward(rows).relu())


class Packs(Classifier):
    def forward(self, rows):
        lengths = (rows != (self.emb.padding_idx or 0)).sum(1)
        packed = pack_padded_sequence(self.emb(rows), lengths, True, enforce_sorted=False)
        return self.fc(self.rnn(packed)[1][0][-1])


def assumed(source, **options):
    return "\n".join(open_model(source, ModelOptions(**options), doubtful=True).assumptions)


def test_a_head_on_the_cell_state(tmp_path):
    net = ReadsCell()
    assert "not the cell c (--pooling)" in assumed(net.state_dict())
    opened = open_model(net.state_dict(), ModelOptions(alphabet=SYMBOLS, pooling="cell"))
    assert_same(opened.model, net)
    write_like(opened, opened.model.weights, tmp_path / "new.pt")
    assert_same(load_model(tmp_path / "new.pt", alphabet=SYMBOLS, pooling="cell"), net)
    wider = ReadsCell(emb=nn.Embedding(4, 6))
    padded = load_model(wider.state_dict(), alphabet=SYMBOLS, pooling="cell", pad_to=13, pad=3)
    assert_same(padded, wider, lambda word: as_rows(word) + [3] * (13 - len(word)))
    live = load_model(net, alphabet=SYMBOLS)
    assert isinstance(live, Stepper)
    assert_same(live, net)
    with pytest.raises(InputError, match="one-way LSTM"):
        load_model(Classifier(rnn=nn.GRU(6, 6)).state_dict(), pooling="cell")


def test_what_leaves_no_trace_in_the_weights_is_printed():
    text = assumed(Classifier().state_dict())
    assert "forward only runs emb, rnn, fc in turn" in text
    assert "no activation before fc (--head-activation)" in text
    assert "single precision" not in text
    assert "single precision" in assumed(Classifier().bfloat16().state_dict())
    assert "i2h reads the input and then the state" in assumed(Tutorial(2, "tanh").state_dict())
    assert "forward" not in assumed(Classifier())


def test_an_activation_before_each_layer_of_the_head_is_found():
    net = ActivatesTwice(fc=nn.Linear(6, 5), out=nn.Linear(5, 2))
    net.fc.register_forward_pre_hook(lambda _, inputs: inputs[0].relu())
    assert "none before fc (--head-activation)" in assumed(net.state_dict())
    model = load_model(net, alphabet=SYMBOLS)
    assert isinstance(model, Stepper)
    assert_same(model, net)


def test_attention_is_not_taken_for_a_layer_of_the_head():
    saved = Classifier(attn=nn.Linear(6, 6)).state_dict()
    with pytest.raises(InputError, match=r"named as attention.*--order emb,rnn,attn,fc"):
        load_model(saved)
    assert "emb, rnn, attn, fc" in assumed(saved, order="emb,rnn,attn,fc")
    with pytest.raises(InputError, match=r"leave attn\.weight, attn\.bias unused"):
        load_model(Classifier(attn=nn.Linear(6, 1), fc=nn.Linear(6, 1)).state_dict())
    net = Classifier()
    assert_same(load_model(net.state_dict(prefix="attention_net."), alphabet=SYMBOLS), net)


def test_an_embedding_is_not_taken_for_the_head():
    with pytest.raises(InputError, match="named as an embedding"):
        load_model(Classifier(fc=None).state_dict())


def test_tied_weights_leave_no_order_to_choose():
    net = Classifier(fc=nn.Linear(6, 3, bias=False))

    def renamed():
        return {name.replace("emb", "table"): value for name, value in net.state_dict().items()}

    with pytest.raises(InputError, match="--order fc,rnn,table or --order table,rnn,fc"):
        load_model(renamed())
    net.fc.weight = net.emb.weight
    assert_same(load_model(renamed(), alphabet=SYMBOLS), net)


@pytest.mark.parametrize(
    "wrap",
    [
        parametrizations.weight_norm,
        nn.utils.spectral_norm,
        lambda layer: prune.l1_unstructured(layer, "weight", 0.5),
    ],
)
def test_a_computed_weight_is_named(wrap):
    net = Classifier(fc=wrap(nn.Linear(6, 2))).eval()
    with pytest.raises(InputError, match=r"computes a weight from fc\."):
        load_model(net.state_dict())
    assert_same(load_model(net, alphabet=SYMBOLS), net)


@pytest.mark.parametrize("padding", [0, 3, None])
def test_a_module_that_counts_its_padding(padding):
    net = Packs(emb=nn.Embedding(4, 6, padding_idx=padding))
    model = load_model(net, alphabet=SYMBOLS, reserved=0 if padding is None else None)
    assert isinstance(model, Stepper)
    assert_same(model, net, lambda word: [row + (not padding) for row in as_rows(word)])


def test_torchscript_shows_its_number_of_symbols(tmp_path):
    net, path = Classifier(), tmp_path / "model.pt"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.jit.trace(net, torch.zeros(1, 4, dtype=torch.long)).save(path)
        assert_same(load_model(path, code="torch.jit:load", alphabet=SYMBOLS), net)
        assert len(load_model(path, code="torch.jit:load").alphabet) == 3
        with pytest.raises(InputError, match="3 input symbols but --alphabet lists 2"):
            load_model(path, code="torch.jit:load", alphabet="ab")


def test_limits_hold_across_several_state_dicts(monkeypatch):
    saved = Classifier().state_dict() | {"fc.weight": torch.ones(1).expand(1 << 15, 1 << 15)}
    with pytest.raises(InputError, match=r"over [\d,]+ weights"):
        load_model({"model": saved, "ema": saved | {"emb.weight": torch.ones(3, 6)}})
    monkeypatch.setattr(containers, "MAX_TENSORS", 10)
    with pytest.raises(InputError, match="over 10 tensors"):
        load_model({f"part{n}": {"weight": torch.ones(2, 2)} for n in range(11)})


def test_the_users_module_keeps_the_files_vocabulary(tmp_path):
    net = Classifier()
    torch.save({"model": net.state_dict(), "stoi": {"c": 0, "b": 1, "a": 2}}, tmp_path / "model.pt")
    model = load_model(tmp_path / "model.pt", code=f"{__name__}:Classifier")
    assert_same(model, net, lambda word: [2 - row for row in as_rows(word)])
