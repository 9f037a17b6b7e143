import json

import pytest
import torch

import rnn2fsa
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_classes import word_classes_from
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.text.corpus_summary import CorpusSummary
from rnn2fsa.networks.text.sentence_network import SentenceModule

BUDGET = rnn2fsa.Budget(queries=20_000)
WORDS = {"key": -1, "town": -1, "keys": 1, "towns": 1, "sheep": -1, "the": 0, "of": 0}


def save_last_noun_network(path):
    """It answers by the last noun. To it "sheep" is singular, and to its classes plural."""
    module = SentenceModule(Shape(cell="tanh", size=1, layers=1, embedding=1), len(WORDS), 2)
    with torch.no_grad():
        for weight in module.parameters():
            weight.zero_()
        module.embedding.weight[:, 0] = torch.tensor([*WORDS.values()])
        module.rnn.weight_ih_l0 += 20
        module.rnn.weight_hh_l0 += 10
        module.fc.weight[1] = 1
    module.text = CorpusSummary(
        word_classes=["noun-sg key town", "noun-pl keys towns sheep", "other the of"],
        sentences=["the key", "the keys of the town", "the key of towns"],
        held_out=["the town", "the towns", "the key of the sheep", "the keys of the key"],
        tests=["1 the keys of the town", "0 the key of towns", "1 the keys"],
    )
    outputs = ["singular", "plural"]
    save_checkpoint(path, module, architecture=module.architecture, alphabet=WORDS, outputs=outputs)


@pytest.fixture
def model(request):
    """Made by `save_last_noun_network`, and kept so that the format stays readable."""
    return request.config.rootpath / "tests/samples/sentence-1.pt"


def test_a_saved_model_is_extracted_over_its_own_classes(model):
    found = rnn2fsa.extract(model, budget=BUDGET)
    rule = found.rule.automaton
    assert (rule.size, rule.alphabet) == (2, ("noun-sg", "noun-pl", "other"))
    assert rule.run("noun-sg other noun-pl other") == "plural"
    notes = "\n".join(found.notes)
    assert "4 held-out sentences, in their own words: 75.00% for the rule" in notes
    assert "wrong on 2 of 3" in notes
    assert found.notes[-2:] == (
        "  the key of towns  (it wrongly says plural)",
        "  the keys of the town  (it wrongly says singular)",
    )


def test_the_users_classes_and_sentences(cli, tmp_path):
    save_last_noun_network(model := tmp_path / "model.pt")
    (classes := tmp_path / "classes.txt").write_text(
        "one thing: Key, sheep, town\nmany: keys towns"
    )
    arguments = ("extract", model, "--word-classes", classes, "--max-queries", 20_000, "--json")
    found = json.loads(cli(*arguments).stdout)
    assert found["automaton"]["alphabet"] == ["one-thing", "many", "other"]
    assert "100.00% for the rule" in found["notes"][1]

    words = ["the key", "the keys", "the town", "of the sheep"]
    notes = rnn2fsa.extract(model, words=words, budget=BUDGET).notes
    assert "1 held-out sentences, in their own words: 0.00% for the rule" in "\n".join(notes)
    with pytest.raises(InputError, match="knows no word of the class 'animal'"):
        rnn2fsa.extract(model, word_classes={"animal": ["cat"]}, budget=BUDGET)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "\ufeff# nouns\r\nnoun: ключ\r\n\r\nstop: : .\r\nnoun: key\r\n"),
        ("a.tsv", "noun\tключ\tkey\nstop\t:\t.\n"),
        ("a.JSON", '{"noun": ["ключ", "key"], "stop": ": ."}'),
    ],
)
def test_files_of_classes(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert word_classes_from(tmp_path / name) == {"noun": ["ключ", "key"], "stop": [":", "."]}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "noun: key\nverb\n", "a.txt, line 2"),
        ("a.txt", "noun: key\nverb: key\n", "Keep it in one"),
        ("a.json", "[1]", "no JSON object"),
        ("a.json", '{"noun": 3}', "List its words"),
    ],
)
def test_bad_files_of_classes(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        word_classes_from(tmp_path / name)
