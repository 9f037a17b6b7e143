"""Our own checkpoint, and other people's files."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rnn2fsa.automata.formats import read_automaton
from rnn2fsa.errors import InputError
from rnn2fsa.languages.grammar import load_grammar
from rnn2fsa.languages.word_files import write_words
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.writing import write_like

CHECKPOINT = Path(__file__).parents[1] / "samples" / "checkpoint-1.pt"


def short_words(alphabet, count=200):
    rng = np.random.default_rng(0)
    return [tuple(rng.choice(alphabet, rng.integers(1, 9)).tolist()) for _ in range(count)]


def test_our_checkpoint_needs_no_assumption_and_is_written_back(tmp_path):
    opened = open_model(CHECKPOINT)
    assert opened.assumptions == ()
    words, weights = short_words(opened.model.alphabet), opened.model.weights
    opposite = [not answer for answer in opened.model.answer(words)]
    assert load_model(CHECKPOINT, accept=0).answer(words) == opposite
    (head,) = weights.head
    negated = replace(weights, head=(replace(head, weight=-head.weight, bias=-head.bias),))
    write_like(opened, negated, tmp_path / "new.pt")
    again = open_model(tmp_path / "new.pt")
    assert again.assumptions == () and again.model.answer(words) == opposite
    with pytest.raises(InputError, match="Leave out --start"):
        load_model(CHECKPOINT, start=0)


@pytest.mark.parametrize("name", ["1.2", "1.5", "1.6", "1.9", "1.10"])
def test_every_taysir_label_is_reproduced(shared, name):
    folder = shared / "networks" / "taysir"
    opened = open_model(folder / f"{name}.pth", words=folder / f"{name}.abbadingo")
    assert opened.model.answer(opened.words.words) == list(opened.words.labels)
    assert (opened.options.start, opened.options.end) == (
        size := len(opened.model.alphabet),
        size + 1,
    )


def test_a_network_saved_on_a_gpu(shared):
    folder = shared / "networks" / "zoo"
    model = load_model(folder / "q10a4n2-gru1x60.pt", alphabet=folder / "q10a4n2.json")
    words = short_words(model.alphabet)
    assert model.answer(words) == read_automaton(folder / "q10a4n2.json").answer(words)


def test_labels_reveal_a_relu_network(shared, tmp_path):
    grammar, words = load_grammar("tomita3"), short_words(["0", "1"])
    write_words(tmp_path / "words.txt", "01", words, grammar.answer(words))
    opened = open_model(
        shared / "networks/wild/formal_tomita3_relu.pt", words=tmp_path / "words.txt"
    )
    assert opened.options.nonlinearity == "relu"


@pytest.mark.parametrize("name", ["spam_bilstm.pt", "lightning_audio_lstm.ckpt"])
def test_input_that_may_not_be_symbols(shared, cli, name):
    with pytest.raises(InputError, match=r"--embedding FILE\.npy"):
        load_model(shared / "networks" / "wild" / name)
    facts = json.loads(cli("inspect", shared / "networks" / "wild" / name, "--json").stdout)
    assert facts["next"] is None and "--embedding" in facts["missing"]


def test_a_language_model_answers_with_the_next_symbol(shared):
    path = shared / "networks" / "wild" / "charlm_drugnames_lstm2.pt"
    model = load_model(path, alphabet="abcdefghijklmnopqrstuvwxyz ", classes="next")
    assert model.classes == model.alphabet
    assert "next symbols or classes" in open_model(path, doubtful=True).open_choice.reason
