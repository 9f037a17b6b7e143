"""The reading networks, saved readers, and the experiment."""

import json
import random
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn.functional import pad

import rnn2fsa
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.reading.study import MODELS
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.text import reading_networks as networks
from rnn2fsa.networks.text.pairs import FixedText
from rnn2fsa.networks.text.readers import NO_ANSWER, Reader
from rnn2fsa.networks.text.reading_networks import READERS, ReaderShape, ReadingNetwork
from rnn2fsa.networks.training.trainer import seeded

SAMPLE = Path(__file__).parents[1] / "samples" / "reader-1.pt"
VOCABULARY = networks.vocabulary_of(["saw", "the", "cat", "."], markers=4)
WORDS = ["Ann", "Bob", "Cy", "saw", "the", "unheard", "<pad>"]


def texts(fewest, most):
    return st.lists(st.sampled_from(WORDS), min_size=fewest, max_size=most).map(tuple)


examples = st.builds(
    networks.encoded,
    st.just(VOCABULARY),
    texts(0, 9),
    texts(1, 4),
    st.lists(texts(1, 2), min_size=1, max_size=3),
)


@cache
def network(reader, markers=4):
    shape = ReaderShape(reader=reader, size=5, markers=markers, copies=True)
    with seeded(0):
        return ReadingNetwork(shape, len(VOCABULARY)).eval().requires_grad_(False)


@pytest.mark.parametrize("reader", READERS)
@settings(max_examples=25)
@given(st.lists(examples, min_size=1, max_size=3), st.integers(0, 3))
def test_padding_changes_no_answer_and_gets_no_attention(reader, some, extra):
    batch = networks.Batch(*(pad(part, (0, extra)) for part in networks.batched(some, "cpu")))
    scores, weights = network(reader)(batch)
    for row, example in enumerate(some):
        (alone,), own = network(reader)(networks.batched([example], "cpu"))
        assert torch.allclose(scores[row, : len(alone)], alone, atol=1e-5)
        assert scores[row].argmax() < len(alone)
        if weights is not None:
            looks, length = own.shape[1], len(example.passage)
            assert not weights[row, :, length:].any() and not weights[row, looks:].any()
            assert torch.allclose(weights[row, :looks, :length], own[0, :, :length], atol=1e-5)
            assert own.sum().item() == pytest.approx(looks * (length > 0), abs=1e-4)


def test_the_impatient_reader_follows_the_papers_equations():
    reader = network("impatient")
    core, look = reader.core, reader.core.attention
    example = networks.encoded(VOCABULARY, ("Ann", "saw", "Bob"), ("the", "cat"), [("Bob",)])
    batch = networks.batched([example], "cpu")

    def both_ways(lstms, words):
        vectors = reader.embedding(words[0])
        return torch.cat([lstms.ahead(vectors)[0], lstms.back(vectors.flip(0))[0].flip(0)], 1)

    y, q = both_ways(core.passage, batch.passages), both_ways(core.query, batch.queries)
    r, seen = core.first_reading, 0
    for word in q:
        s = ((look.key(y) + look.query(torch.cat([word, r]))).tanh() @ look.score).softmax(0)
        r = s @ y + core.carry(r).tanh()
        seen += s @ reader.embedding(batch.passages[0]) / len(q)
    g = core.joint(torch.cat([r, q[-1, :5], q[0, 5:]])).tanh() + seen
    wanted = reader.embedding.weight[example.choices[0][0]] @ g
    assert reader(batch)[0].item() == pytest.approx(wanted.item(), abs=1e-5)


def test_markers_are_permuted_alike_in_a_question_and_anew_for_each():
    example = networks.encoded(VOCABULARY, ("Ann", "saw", "Bob"), ("Bob",), [("Ann",), ("Bob",)])
    batch = networks.permuted(networks.batched([example] * 200, "cpu"), 4, np.random.default_rng(0))
    ann, saw, bob = batch.passages.T
    assert (saw == VOCABULARY.index("saw")).all() and (batch.queries[:, 0] == bob).all()
    assert (batch.choices[..., 0] == torch.stack([ann, bob], dim=1)).all()
    markers = range(networks.FIRST_MARKER, networks.FIRST_MARKER + 4)
    pairs = set(zip(ann.tolist(), bob.tolist(), strict=True))
    assert pairs == {(a, b) for a in markers for b in markers if a != b}


@pytest.mark.parametrize("kind", READERS)
def test_names_make_no_difference(kind):
    reader = Reader(network(kind), VOCABULARY, ())
    one = reader.reply("___ saw Bob", "The cat saw Ann Lee. Bob saw the cat.")
    other = reader.reply("___ saw Rome", "The cat saw Zed. Rome saw the cat.")
    assert list(one.probabilities) == ["Ann Lee", "Bob", NO_ANSWER]
    assert list(one.probabilities.values()) == list(other.probabilities.values())
    assert reader.reply("___ saw Bob", "the cat").answer == NO_ANSWER


def test_which_first_words_are_names():
    words = Reader(network("uniform"), VOCABULARY, ()).split(
        "Ann Lee saw Bob. Then Bob saw. The Cy"
    )
    assert words == ("Ann Lee", "saw", "Bob", ".", "then", "Bob", "saw", ".", "the", "Cy")


@settings(max_examples=15)
@given(st.lists(st.lists(st.sampled_from(["saw Ann .", "saw Bob .", "the"]), max_size=4)))
def test_the_teacher_answers_as_the_reader_does(passages):
    reader = Reader(network("attentive"), VOCABULARY, ())
    teacher = FixedText(reader, "___ saw", Alphabet(["saw Bob .", "the", "saw Ann ."]))
    replies = [reader.reply("___ saw", " ".join(passage)).answer for passage in passages]
    assert teacher.answer(passages) == replies


@pytest.mark.parametrize("kind", READERS)
def test_a_fixed_question_gets_the_scores_of_each_passage_alone(kind):
    reader, symbols = Reader(network(kind), VOCABULARY, ()), Alphabet(["saw Bob", "the", "saw Ann"])
    teacher = FixedText(reader, "___ saw Ann , Cy", symbols)
    passages = [word for length in (3, 1, 2) for word in product(symbols, repeat=length)]
    together = teacher.scores(WordBatch.encode(symbols, passages))
    for passage, scores in zip(passages, together, strict=True):
        words = tuple(" ".join(passage).split())
        choices = [(name,) * (name in words) for name in teacher.classes[:-1]]
        example = networks.encoded(VOCABULARY, words, teacher.fixed, choices)
        alone = network(kind)(networks.batched([example], "cpu"))[0][0].detach()
        assert np.allclose(scores[:-1], alone, atol=1e-4)


@pytest.mark.parametrize("question", ["saw the", "saw | the cat | saw"])
def test_the_deep_lstm_is_stepped(question):
    reader = Reader(network("deep-lstm", markers=0), VOCABULARY, ("cat", "saw"))
    symbols = Alphabet(["the cat", "saw", "zebu"])
    teacher = reader.fastest(FixedText(reader, question, symbols))
    words = WordBatch.encode(symbols, [w for n in range(4) for w in product(symbols, repeat=n)])
    assert np.allclose(Stepper.scores(teacher, words), teacher.scores(words), atol=1e-4)
    prefixes = WordBatch.of([[2], [2, 0], [2, 0, 1]])
    states = teacher.trace(teacher.initial_states(1), prefixes.take(slice(2, 3)))
    assert np.allclose(teacher.read(states), teacher.scores(prefixes), atol=1e-4)


@pytest.mark.parametrize(
    ("markers", "question", "passage", "message"),
    [
        (4, "who saw Ann", "saw Ann", "no blank"),
        (4, "___ saw", "saw A , B , C , D , E", "5 entities"),
        (4, "| Ann | Bob", "saw Ann", "then its choices"),
        (0, "who saw", "the cat", "then its choices"),
    ],
)
def test_bad_questions(markers, question, passage, message):
    with pytest.raises(InputError, match=message):
        Reader(network("uniform", markers), VOCABULARY, ()).reply(question, passage)


def test_the_sample_answers():
    reader = rnn2fsa.load_model(SAMPLE)
    passage = "Mary went to the office. John went to the garden. Mary moved to the kitchen."
    assert reader.reply("Where is John?", passage).answer == "garden"
    assert reader.reply("Where is Mary?", passage).answer == "kitchen"
    chosen = reader.reply("Where is Mary? | the hallway | the kitchen", passage)
    assert list(chosen.probabilities) == ["the hallway", "the kitchen"]
    assert chosen.answer == "the kitchen"


def test_the_sample_teaches_the_last_place(cli, tmp_path):
    phrases = json.dumps(["Mary went to the garden.", "Mary went to the office."])
    options = ["--question", "Where is Mary?", "--alphabet", phrases, "--max-queries", 300]
    assert cli("extract", SAMPLE, *options, "-o", tmp_path / "rule.json").exit_code == 0
    rule = json.loads((tmp_path / "rule.json").read_text())
    assert rule["outputs"] == [NO_ANSWER, "garden", "office"]
    assert rule["transitions"] == [[1, 2]] * 3


def experiment(cli, folder, *options):
    result = cli("experiment", "reading", "--preset", "smoke", "-o", folder, "--json", *options)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def test_without_data_every_model_runs_on_generated_stories(cli, tmp_path):
    figures = experiment(cli, tmp_path, "--task", "babi1")
    assert [run["model"] for run in figures["runs"]] == [m for m in MODELS if m != "triples"]
    assert "generated" in figures["notes"][0]
    assert "mary" in (tmp_path / "babi1-impatient-attention.svg").read_text()
    question = ["--question", "Where is Mary?"]
    result = cli("run", tmp_path / "babi1-deep-lstm.pt", *question, "Mary went to the garden.")
    assert result.stdout == "garden\n"


def test_the_tasks_are_those_of_the_data(cli, tmp_path):
    rng = random.Random(0)
    for part in ("training", "validation", "test"):
        (folder := tmp_path / "data" / part).mkdir(parents=True)
        for number in range(5):
            a, b = (f"@entity{n}" for n in rng.sample(range(500), 2))
            text = f"url\n\n{a} beat {b}\n\n@placeholder beat {b}\n\n{a}\n"
            (folder / f"{number}.question").write_text(text)
    for part in ("train", "dev", "test"):
        cells = ["id", "author", f"Tom has a {part} cat."]
        cells += ["one: What has Tom?", "a dog", "a cat", "fish", "a hat"] * 4
        (tmp_path / "data" / f"mc160.{part}.tsv").write_text("\t".join(cells))
        (tmp_path / "data" / f"mc160.{part}.ans").write_text("B\tB\tB\tB")
    options = ["--data", tmp_path / "data", "--model", "exclusive", "--model", "uniform"]
    runs = experiment(cli, tmp_path, *options)["runs"]
    assert [(r["task"], r["count"], r["baseline"]) for r in runs[::2]] == [
        ("news", 5, 0.5),
        ("mctest", 4, 0.25),
    ]
    assert [run["accuracy"] for run in runs[::2]] == [1, 1]
    reader = rnn2fsa.load_model(tmp_path / "news-uniform.pt")
    assert reader.reply("___ beat Bob", "Ann beat Bob").answer in ("Ann", "Bob")


@pytest.mark.parametrize(
    ("options", "message"),
    [(["--task", "news"], "*.question"), (["--model", "triples"], "needs parses")],
)
def test_what_needs_data_says_so(cli, tmp_path, options, message):
    result = cli("experiment", "reading", "-o", tmp_path, *options)
    assert result.exit_code == 2 and message in result.output
