"""A setting that was saved beside the weights, and changes the answers, is never passed over."""

from argparse import Namespace

import pytest
import torch
from safetensors.torch import save_file

import rnn2fsa
from rnn2fsa.errors import InputError
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.networks.protocol import Stepper
from tests.loading.models import SYMBOLS, Around, Net, Plan, assert_same, own_outputs
from tests.loading.test_open_choices import OTHER_WORDS, Owner, drawn, refusal

BACKWARDS = [word[::-1] for word in OTHER_WORDS]


def offered(source, **options):
    """The answers of each reading that the refusal offers."""
    choices = refusal(source, **options).choices
    return [load_model(source, **options | c.options).answer(OTHER_WORDS) for c in choices]


@pytest.mark.parametrize(
    "settings",
    [
        {"reverse": True},
        {"config": {"hidden": 6, "reverse_input": 1}},
        {"args": Namespace(go_backwards=True)},
        {"hyper_parameters": {"direction": "backward"}},
        {"config": {"isReversed": "True"}},
    ],
    ids=str,
)
def test_a_reversal_is_asked_about(settings):
    owner = Owner()
    assert offered(owner.saved | settings) == [owner.answers(OTHER_WORDS), owner.answers(BACKWARDS)]


def test_a_reversal_in_safetensors_or_in_a_part_of_a_pickled_module(tmp_path):
    owner, whole = Owner(), Around(None)
    save_file(owner.net.state_dict(), tmp_path / "m.safetensors", {"reverse": "true"})
    assert owner.answers(BACKWARDS) in offered(tmp_path / "m.safetensors", alphabet=SYMBOLS)
    whole.net, owner.net.reverse = owner.net, True
    torch.save(whole, tmp_path / "m.pt")
    assert owner.answers(BACKWARDS) in offered(tmp_path / "m.pt", alphabet=SYMBOLS)


@pytest.mark.parametrize("settings", [{"reverse": True}, {}])
def test_labels_show_a_reversal(tmp_path, settings):
    owner, words = Owner(), drawn(250, 1, 12, seed=2)
    labels = owner.answers([word[::-1] for word in words])
    rnn2fsa.write_words(tmp_path / "words.csv", SYMBOLS, words, labels)
    model = load_model(owner.saved | settings, words=tmp_path / "words.csv")
    assert model.answer(OTHER_WORDS) == owner.answers(BACKWARDS)


def test_a_word_is_cut_and_reversed_before_it_is_marked_and_padded():
    owner = Owner(["<pad>", "<s>", *SYMBOLS], before=["<s>"], pad=8)
    model = load_model(owner.saved, direction="backward", start="<s>", pad_to=8, cut_to=7)
    assert model.answer(OTHER_WORDS) == owner.answers([word[:7][::-1] for word in OTHER_WORDS])


def test_a_module_that_is_run_decides_for_itself():
    module = Around(lambda net, rows: net(rows), layers=2)
    module.reverse = module.residual = True
    assert isinstance(load_model(module, alphabet=SYMBOLS), Stepper)
    backward = load_model(module, alphabet=SYMBOLS, direction="backward")
    assert_same(backward, lambda rows: module(rows.flip(1)))


def test_a_backward_language_model_is_not_read_forwards():
    saved = Owner().saved | {"reverse": True}
    with pytest.raises(InputError, match=r"reverse=True.*--direction forward"):
        load_model(saved, classes="next")
    assert load_model(saved, classes="next", direction="forward").kind == "probabilistic"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("residual", True),
        ("use_attention", True),
        ("attn_type", "scaled_dot"),
        ("layer_norm", True),
        ("embed_scale", 2.0),
        ("zoneout", 0.1),
        ("cell_clip", 3),
        ("recurrent_activation", "hard_sigmoid"),
        ("init_hidden", "ones"),
    ],
)
def test_a_step_without_weights_is_refused_until_it_is_called_unused(name, value):
    owner = Owner(layers=2)
    saved = owner.saved | {"config": {name: value}}
    with pytest.raises(InputError, match=f"{name}={value!r}.*--from.*--unused {name}"):
        load_model(saved)
    assert load_model(saved, unused=name).answer(OTHER_WORDS) == owner.answers(OTHER_WORDS)


@pytest.mark.parametrize(
    "settings",
    [
        {"config": {"reverse": False, "direction": "forward", "zoneout": 0.0, "attention": "none"}},
        {"config": {"residual": True, "activation": "tanh", "embed_scale": 1.0, "pad_idx": -100}},
        {"config": {"dropout": 0.5, "batch_first": True, "clip": 5, "normalize": True}},
        {"scheduler": {"threshold": 0.1}, "label2id": {"reverse": 1, "attention": 1}},
        {"word2count": {"the": 9, "attention": 1}, "move_to_idx": {"forward": 0, "backward": 1}},
        {"seen": {"flip": 1, "attention": 1} | {f"w{n}": n for n in range(40)}},
        {"config": {"use_attention": False, "attn_type": "dot", "gate_activation": "nn.Sigmoid()"}},
    ],
    ids=lambda settings: str(settings)[:60],
)
def test_settings_that_change_nothing_are_passed_over(settings):
    owner = Owner(outputs=2)
    assert load_model(owner.saved | settings).answer(OTHER_WORDS) == owner.answers(OTHER_WORDS)


@pytest.mark.parametrize(
    "config",
    [{"attention": False, "self_attention": True}, {"self_attention": False, "attn_type": "dot"}],
    ids=str,
)
def test_a_switch_that_is_off_hides_no_other_attention(config):
    with pytest.raises(InputError, match="speaks of attention"):
        load_model(Owner().saved | {"config": config})


def test_saved_rows_for_markers_and_padding_are_asked_about():
    vocabulary = ["#", *SYMBOLS]
    marked, padded = Owner(vocabulary, before=["#"]), Owner(vocabulary, pad=16)
    assert marked.answers(OTHER_WORDS) in offered(marked.saved | {"args": {"bos_idx": 0}})
    for settings in ({"pad_token_id": 0}, {"padding": "post"}):
        assert padded.answers(OTHER_WORDS) in offered(padded.saved | {"args": settings})


def test_a_saved_activation_or_threshold_is_asked_about():
    owner = Owner(between="gelu")
    assert owner.answers(OTHER_WORDS) in offered(owner.saved | {"args": {"activation": "GELU"}})
    owner = Owner(outputs=1)
    chances = torch.tensor(own_outputs(owner.net, words=OTHER_WORDS)).sigmoid()[:, 0]
    assert (chances >= 0.6).tolist() in offered(owner.saved | {"args": {"threshold": 0.6}})
    before_the_head = refusal(owner.saved | {"args": {"activation": "relu"}})
    assert "relu comes before out" in str(before_the_head)


@pytest.mark.parametrize("name", ["<mask>", "[MASK]", "<MASK_TOKEN>", "<fill>"])
@pytest.mark.parametrize("embedding", [0, 4])
def test_a_mask_in_any_row_may_be_the_padding(name, embedding):
    owner = Owner([*SYMBOLS, name], embedding=embedding)

    def answers(length):
        rows = lambda word: owner.rows(word) + [3] * (length - len(word))  # noqa: E731
        return own_outputs(owner.net, rows, OTHER_WORDS).argmax(axis=1).tolist()

    readings = offered(owner.saved)
    assert answers(0) in readings and answers(16) in readings
    if not embedding:
        assert answers(12) in offered(owner.saved, pad_to=12)


def test_a_mask_is_no_padding_beside_a_pad():
    owner = Owner(["<pad>", "<mask>", *SYMBOLS], pad=12)
    assert load_model(owner.saved, pad_to=12).answer(OTHER_WORDS) == owner.answers(OTHER_WORDS)


def test_every_result_says_that_no_pooling_was_assumed():
    weights, budget = Net(Plan(pooling="mean")).state_dict(), rnn2fsa.Budget(queries=500)
    model, text = load_model(weights), "the head reads the last state (--pooling)"
    assert "no pooling" in open_model(weights).summary[0]
    assert text in rnn2fsa.extract(model, budget=budget).assumptions
    assert (
        text in rnn2fsa.verify(weights, "[012]*1", budget=rnn2fsa.Budget(seconds=0.2)).assumptions
    )
