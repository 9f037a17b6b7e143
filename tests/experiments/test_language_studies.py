import json
import math
from collections import Counter
from dataclasses import astuple, replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.agreement import study
from rnn2fsa.experiments.agreement.corpus import TREEBANK, load_corpus
from rnn2fsa.experiments.agreement.examples import Examples
from rnn2fsa.experiments.agreement.training import Recipe
from rnn2fsa.experiments.probing import questions
from rnn2fsa.experiments.probing.bleu import bleu
from rnn2fsa.experiments.probing.networks import Network
from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.experiments.runner import Case, Trial
from rnn2fsa.experiments.text.lexicon import Lexicon
from rnn2fsa.networks.batching import Padded, mirrored
from rnn2fsa.networks.text.sentence_network import as_model

SENTENCES = st.lists(st.lists(st.integers(0, 7), min_size=1, max_size=6), min_size=1, max_size=9)


@pytest.fixture
def smoke(cli, tmp_path):
    def run(name, *arguments):
        result = cli("experiment", name, "--preset", "smoke", "-o", tmp_path, *arguments)
        if result.exit_code:
            assert result.exit_code == 2
            return result.stderr
        return json.loads((tmp_path / "results.json").read_text()) | {"printed": result.stdout}

    return run


def test_agreement_is_learned_and_its_model_is_a_teacher(smoke, cli, tmp_path):
    run = smoke("agreement", "--task", "number", "--model", "lstm")
    assert "No --data was given" in run["printed"]
    assert run["accuracy"] > max(run["baseline"], run["last_noun"])
    assert run["interval"][0] < run["accuracy"] < run["interval"][1]
    by_relative = [row for row in run["breakdowns"] if row["by"] == "relative clause"]
    assert len(by_relative) == 3 and sum(row["count"] for row in by_relative) == run["count"]
    assert (tmp_path / "number-lstm-nouns.svg").exists()

    path = tmp_path / run["checkpoint"]
    found = json.loads(cli("extract", path, "--max-queries", 5000, "--json").stdout)
    assert {"noun-sg", "noun-pl", "preposition"} <= set(found["automaton"]["alphabet"])
    assert run["fidelity"] > run["constant_fidelity"] + 0.2


@pytest.mark.parametrize(
    ("name", "model"), [("number", "elman"), ("grammaticality", "gru"), ("language-model", "lstm")]
)
def test_the_saved_network_answers_as_the_trained_one(name, model, tmp_path):
    preset = replace(study.PRESETS["smoke"], steps=10, recipe=Recipe(batch=12))
    examples = Examples(corpus := load_corpus([], 300))
    vocabulary = examples.vocabulary
    setup = Setup(
        preset="smoke", tasks=(), models=(), data=(), folder=tmp_path, seed=0, device="cpu"
    )
    task = study.trained(examples, preset, Trial(Case(name, model, id), setup, "", str))
    items = corpus.tests[TREEBANK]
    if name == "language-model":
        usual = Counter(frozenset(task.forms(i)) for i in corpus.training).most_common(1)[0][0]
        items = [item for item in items if set(task.forms(item)) == usual]
    sentences, answers = task.questions(items)
    saved = as_model(task.saved(), vocabulary.words, task.outputs, "cpu")
    scores, rows = saved.scores(vocabulary.encode(sentences)), np.arange(len(items))
    with torch.no_grad():
        margins = task.margins(items)
    assert len(items) and np.allclose(
        scores[rows, answers] - scores[rows, 1 - answers], margins, atol=1e-3
    )
    if name == "grammaticality":
        for sentence, item, answer in zip(sentences, items, answers, strict=True):
            assert sentence[item.verb] in (item.words[item.verb], item.other_form, "VBZ", "VBP")
            assert answer == (
                sentence[item.verb] in (item.words[item.verb], ("VBZ", "VBP")[item.number])
            )


def test_a_task_that_the_data_cannot_serve_is_refused(smoke, tmp_path):
    (tmp_path / "numpred.val").write_text("".join(f"VBZ\tkey {n}\n" for n in range(99)))
    assert "both forms of the verb" in smoke("agreement", "--data", tmp_path / "numpred.val")
    assert "*.conllu" in smoke("tagging", "--data", tmp_path)
    assert "Cannot read" in smoke("probing", "--data", tmp_path / "absent")
    (tmp_path / "story.txt").write_text("This is all that there is.")
    assert "too few" in smoke("probing", "--data", tmp_path / "story.txt")
    assert "no glove" in smoke("probing", "--model", "glove")
    assert "no --beam" in smoke("tagging", "--beam", 2)


def test_the_tagger_uses_the_word_that_follows(smoke, tmp_path):
    line = "{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_\n".format
    text = "".join(
        line(1, "ש", ("NOUN", "VERB")[n % 2])
        + line(2, "אב"[n % 2], "X")
        + "".join(line(3 + i, f"ג{n}", "X") for i in range(n % 3 + 1))
        + "\n"
        for n in range(200)
    )
    (tmp_path / "he.conllu").write_text(text)
    run = smoke("tagging", "--data", tmp_path / "he.conllu")
    assert run["accuracy"] == 1 and run["baseline"] < 0.95
    assert rnn2fsa.load_model(tmp_path / run["checkpoint"]).run("ש א") == "X"
    check_encoder(tmp_path / run["checkpoint"])


def test_probing_an_auto_encoder(smoke, tmp_path):
    runs = smoke("probing", "--model", "autoencoder", "--keep-sentences")["runs"]
    length, content, order, state = runs
    assert length["accuracy"] > length["baseline"] and len(length["sizes"]) == 2
    assert content["baseline"] == order["baseline"] == 0.5 and "words_alone" in order
    assert state["task"] == "state" and (tmp_path / "autoencoder-states.svg").exists()

    probe = rnn2fsa.load_model(tmp_path / length["checkpoint"])
    tests = [line.split() for line in probe.text.tests]
    right = [probe.run(words) == probe.classes[int(answer)] for answer, *words in tests]
    assert np.mean(right) == pytest.approx(length["accuracy"], abs=0.05)


def test_probing_a_function_and_a_checkpoint(smoke, tmp_path, request):
    code = tmp_path / "encoders.py"
    code.write_text(
        "def count(texts): return [[len(text.split())] for text in texts]\n"
        "def short(texts): return [[0.0]]\n"
    )
    run = smoke("probing", "--task", "length", "--model", f"{code}:count")
    assert run["accuracy"] > 0.7 > run["baseline"]
    assert "a row for each" in smoke("probing", "--model", f"{code}:short")
    assert "Cannot run --model" in smoke("probing", "--model", f"{code}:absent")

    checkpoint = request.config.rootpath / "tests/samples/checkpoint-1.pt"
    run = smoke("probing", "--task", "state", "--model", checkpoint)
    assert "random words" in run["printed"] and run["count"] > 1000
    run = smoke("probing", "--task", "length", "--model", checkpoint)
    assert run["untrained"] != run["accuracy"]


@pytest.mark.parametrize("name", ["memory-classifier", "transducer"])
def test_a_network_with_a_memory_is_an_encoder(name, request):
    check_encoder(request.config.rootpath / f"tests/samples/{name}-1.pt")


def check_encoder(path):
    """Each sentence has a vector of its own, whatever it is batched with."""
    encoder = Network(path, Lexicon([]))
    a, b = encoder.model.alphabet.decode([0, 1])
    sentences = [(a, b, b), (a,), (b, a), (b, b, b), (b,)]
    vectors = encoder.sentence_vectors(sentences)
    alone = np.vstack([encoder.sentence_vectors([sentence]) for sentence in sentences])
    assert np.allclose(vectors, alone, atol=1e-5) and len(np.unique(vectors, axis=0)) == 5


@given(SENTENCES, st.integers(0, 9))
def test_questions_are_true_and_balanced(sentences, seed):
    batch, askable, rng = WordBatch.of(sentences), np.arange(8) > 0, np.random.default_rng(seed)
    content, order = (ask(batch, askable, 3, rng) for ask in (questions.content, questions.order))
    for index, (word,), answer in zip(*astuple(content)[:3], strict=True):
        assert word and answer == (word in sentences[index])
    for index, (first, second), answer in zip(*astuple(order)[:3], strict=True):
        assert answer == (sentences[index].index(first) < sentences[index].index(second))
    for asked, keys in [
        (content, content.words[:, 0]),
        (content, content.sentences),
        (order, order.sentences),
    ]:
        assert not np.bincount(keys, 2 * asked.answers - 1).any()
        if len(asked):
            drawn = asked.drawn(rng, 8)
            assert not np.bincount(keys[drawn], 2 * asked.answers[drawn] - 1).any()


@given(SENTENCES)
def test_padding_backward_reverses_each_sentence(sentences):
    rows, within = Padded.of(WordBatch.of(sentences), "cpu")
    rows = mirrored(rows, within)
    assert [row[kept].tolist()[::-1] for row, kept in zip(rows, within, strict=True)] == sentences


def test_bleu():
    wanted = [tuple("abcdef")]
    assert bleu(wanted, wanted) == 1 and bleu([tuple("fedcba")], wanted) == 0
    assert bleu([tuple("abcd")], wanted) == pytest.approx(math.exp(-0.5))
    assert bleu([tuple("abcdea")], wanted) == pytest.approx((2 / 6) ** 0.25)
