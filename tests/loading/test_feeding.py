"""Alphabets, start and end symbols, padding, decisions, and choosing among them by labels."""

import argparse
import json

import numpy as np
import pytest
import torch

from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import write_words
from rnn2fsa.loading.files.vocabulary import given_symbols, in_order
from rnn2fsa.loading.opening import load_model, open_model
from rnn2fsa.loading.options import ModelOptions
from tests.loading.models import (
    SYMBOLS,
    WORDS,
    Net,
    Plan,
    as_rows,
    assert_same,
    balanced,
    own_answers,
    own_outputs,
)

VOCABULARY = ["<pad>", "<s>", "</s>", *SYMBOLS]


def marked(word):
    return [1, *(row + 3 for row in as_rows(word)), 2]


@pytest.mark.parametrize(
    ("typed", "symbols"),
    [
        ("01", ["0", "1"]),
        ("a,bb, c", ["a", "bb", "c"]),
        ("a b", ["a", "b"]),
        ("up down", ["up", "down"]),
        ('["x y", ","]', ["x y", ","]),
        ("[0, 1]", ["0", "1"]),
        ("([{)]}", list("([{)]}")),
        ("[]", ["[", "]"]),
        ("abc ", list("abc ")),
        ("ab .,;'", list("ab .,;'")),
        ("+-*/", list("+-*/")),
    ],
)
def test_a_typed_alphabet(typed, symbols):
    assert given_symbols(typed) == symbols


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("vocab.txt", "\ufeffb\r\na\r\n\r\nc \r\n"),
        ("vocab.txt", "bac\n"),
        ("vocab.tsv", "token\tid\na\t1\nb\t0\nc\t2\n"),
        ("vocab.csv", 'My symbols;\nname;row;note\n"b";0.0;\na;1;x\nc;2;\n;;\n'),
        ("vocab.json", '{"a": "1", "b": "0", "c": 2.0}'),
        ("vocab.csv", "0,b\n1,a\n2,c\n"),
        ("vocab.json", '{"a": 1, "b": 0, "c": 2}'),
        ("vocab.json", '{"1": "a", "0": "b", "2": "c"}'),
        ("tokenizer.json", '{"model": {"vocab": {"a": 1, "b": 0, "c": 2}}}'),
        ("rule.json", '{"kind": "dfa", "alphabet": ["b", "a", "c"], "initial": 0}'),
    ],
)
def test_an_alphabet_in_a_file(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert in_order(given_symbols(str(tmp_path / name))) == ["b", "a", "c"]


class Vocabulary:
    def __init__(self):
        self.itos = VOCABULARY


@pytest.mark.parametrize(
    "beside",
    [
        {"vocab": VOCABULARY},
        {"char_to_idx": {symbol: row for row, symbol in enumerate(VOCABULARY)}},
        {"text": Vocabulary()},
        {"args": argparse.Namespace(alphabet=VOCABULARY, vocab="data/vocab.txt")},
    ],
)
def test_a_saved_vocabulary_gives_symbols_and_markers(tmp_path, beside):
    net = Net(Plan(rows=6, embedding=4))
    torch.save({"model": net.state_dict(), **beside}, tmp_path / "model.pt")
    opened = open_model(tmp_path / "model.pt", doubtful=True)
    assert opened.model.alphabet == tuple(SYMBOLS)
    assert "<s> and </s>" in opened.open_choice.reason
    assert_same(opened.model, net, marked)
    bare = load_model(tmp_path / "model.pt", start="none", end="none", pad_to="none")
    assert_same(bare, net, lambda word: marked(word)[1:-1])


def test_rows_by_number_and_the_zero_row():
    net = Net(Plan(rows=6, embedding=4))
    assert_same(
        load_model(net.state_dict(), alphabet=SYMBOLS, start="1", end=2, reserved="0"), net, marked
    )
    net.emb.weight.data[0] = 0
    assert_same(
        load_model(net.state_dict(), alphabet=SYMBOLS, start=1, end=2, pad_to=0), net, marked
    )
    assert load_model(net.state_dict(), end=-1, pad_to=0).alphabet == ("1", "2", "3", "4")


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("plan", [{}, {"both_ways": True, "layers": 2}, {"pooling": "mean"}])
def test_padding(side, plan):
    net = Net(Plan(rows=6, embedding=4, **plan))

    def padded(word):
        padding = [0] * (9 - len(marked(word)))
        return padding + marked(word) if side == "left" else marked(word) + padding

    options = {"alphabet": VOCABULARY, "pad_to": 9, "pad_side": side, "start": "<s>", "end": "</s>"}
    model = load_model(net.state_dict(), pooling=net.plan.pooling, **options)
    assert_same(model, net, padded, [(), *WORDS])
    assert_same(load_model(net, **options), net, padded)


def test_one_hot_input_is_padded_with_zeros():
    net = Net(Plan())

    def forward(rows):
        vectors = torch.zeros(1, 15, 3)
        vectors[0, range(rows.shape[1]), rows[0]] = 1
        return net.out(net.body[0](vectors)[0][:, -1])

    assert_same(load_model(net.state_dict(), alphabet=SYMBOLS, pad_to=15), forward)


@pytest.mark.parametrize("outputs", [1, 2])
@pytest.mark.parametrize("accept", [0, 1])
@pytest.mark.parametrize("ending", ["none", "sigmoid"])
def test_threshold_and_accepting_class(tmp_path, outputs, accept, ending):
    net = Net(Plan(outputs=outputs))
    logits = torch.tensor(own_outputs(net))
    chances = logits.sigmoid() if outputs == 1 or ending == "sigmoid" else logits.softmax(1)
    chances = chances[:, accept] if outputs == 2 else (chances if accept else 1 - chances)[:, 0]
    threshold = float(chances.sort().values[20:22].mean())
    if ending == "sigmoid":
        net.out = torch.nn.Sequential(net.out, torch.nn.Sigmoid())
    torch.save(net, tmp_path / "model.pt")
    for source in (tmp_path / "model.pt", net):
        model = load_model(source, alphabet=SYMBOLS, threshold=threshold, accept=accept)
        assert model.answer(WORDS) == (chances >= threshold).tolist()
        assert [model.replay(word) for word in WORDS] == model.answer(WORDS)


def test_class_names():
    net = Net(Plan(outputs=4))
    codes = own_outputs(net).argmax(1)
    model = load_model({"model": net.state_dict(), "classes": list("wxyz")}, alphabet=SYMBOLS)
    assert model.answer(WORDS) == ["wxyz"[code] for code in codes]
    model = load_model(net.state_dict(), alphabet=SYMBOLS, classes="1,2,3,4")
    assert model.answer(WORDS) == (codes + 1).tolist()
    net = balanced(Net(Plan()))
    model = load_model(net.state_dict(), alphabet=SYMBOLS, classes="spam,ham", accept="spam")
    assert model.answer(WORDS) == [not answer for answer in own_answers(net)]


@pytest.mark.parametrize(
    ("plan", "rows", "chosen"),
    [
        (Plan(cell="relu"), as_rows, "--nonlinearity relu"),
        (Plan(pooling="max", between="tanh"), as_rows, "--pooling max --head-activation tanh"),
        (Plan(rows=6, embedding=4), marked, "--start 1 --end 2 --reserved 0"),
        (Plan(), lambda word: [2 - row for row in as_rows(word)], "--alphabet c,b,a"),
        (
            Plan(rows=4, embedding=4),
            lambda word: [0] * (13 - len(word)) + [row + 1 for row in as_rows(word)],
            "--pad-to 13 --pad-side left",
        ),
    ],
)
def test_labels_choose_the_reading(tmp_path, plan, rows, chosen):
    net = balanced(Net(plan), rows)
    write_words(tmp_path / "words.csv", SYMBOLS, WORDS, own_answers(net, rows))
    opened = open_model(net.state_dict(), words=tmp_path / "words.csv")
    assert chosen in opened.assumptions[-1]
    assert_same(opened.model, net, rows)
    assert opened.model.answer(opened.words.words) == list(opened.words.labels)


def test_labels_that_no_reading_reproduces_change_nothing(tmp_path):
    net = balanced(Net(Plan(cell="tanh")))
    labels = np.array(own_answers(net))
    labels[::9] ^= True
    write_words(tmp_path / "words.csv", SYMBOLS, WORDS, labels.tolist())
    opened = open_model(
        net.state_dict(), ModelOptions(alphabet=SYMBOLS), words=tmp_path / "words.csv"
    )
    assert_same(opened.model, net)
    assert "6 of 49 labels wrong" in opened.assumptions[-1]
    with pytest.raises(InputError, match="6 input symbols but --alphabet lists 3"):
        load_model(Net(Plan(rows=6)).state_dict(), alphabet=SYMBOLS, words=tmp_path / "words.csv")


def test_inspect_gives_a_command_that_reads_the_model_alike(tmp_path, cli):
    net = balanced(Net(Plan(cell="relu")))
    torch.save(net.state_dict(), tmp_path / "model.pt")
    write_words(tmp_path / "words.txt", SYMBOLS, WORDS, own_answers(net))
    arguments = ["inspect", tmp_path / "model.pt", "--words", tmp_path / "words.txt"]
    facts = json.loads(cli(*arguments, "--json").stdout)
    assert "--nonlinearity relu" in facts["next"]
    assert facts["labels"] == {"words": 49, "reproduced": 49, "commonest": 25}
    assert "Elman (relu) of 6" in cli(*arguments).stdout


def test_few_labels_do_not_overrule_the_usual_reading(tmp_path):
    net = balanced(Net(Plan()))
    answers = own_answers(net)
    chosen = [answers.index(True), answers.index(False)]
    write_words(tmp_path / "faults.txt", SYMBOLS, [WORDS[i] for i in chosen], [False, True])
    opened = open_model(
        net.state_dict(), ModelOptions(alphabet=SYMBOLS), words=tmp_path / "faults.txt"
    )
    assert opened.model.answer(WORDS) == answers
    assert "too few" in opened.assumptions[-1]


def test_labels_name_the_classes(tmp_path):
    net = balanced(Net(Plan()))
    labels = ["ham" if answer else "spam" for answer in own_answers(net)]
    write_words(tmp_path / "words.csv", SYMBOLS, WORDS, labels)
    opened = open_model(net.state_dict(), words=tmp_path / "words.csv")
    assert list(opened.words.labels) == opened.model.answer(WORDS) == own_answers(net)


def test_settings_saved_beside_the_weights():
    net = Net(Plan(cell="relu", pooling="max", outputs=1))
    beside = {"hparams": {"nonlinearity": "ReLU", "pooling": "max", "vocab_type": "abc"}}
    model = load_model({"model": net.state_dict(), "threshold": 0.99, **beside}, alphabet=SYMBOLS)
    chances = torch.tensor(own_outputs(net))[:, 0].sigmoid()
    assert model.answer(WORDS) == (chances >= 0.99).tolist()


def test_assumptions_stay_with_a_loaded_model():
    model = load_model(Net(Plan()).state_dict())
    assert "the head reads the last state (--pooling)" in model.assumptions
    assert open_model(model).assumptions == model.assumptions
