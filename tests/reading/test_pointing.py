"""The readers whose attention points at the answer."""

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
from rnn2fsa.networks.text import reading_networks as networks
from rnn2fsa.networks.text.entities import BLANK, is_entity
from rnn2fsa.networks.text.pairs import FixedText
from rnn2fsa.networks.text.pointing import PointingNetwork
from rnn2fsa.networks.text.readers import NO_ANSWER, Reader
from rnn2fsa.networks.training.trainer import seeded

SAMPLE = Path(__file__).parents[1] / "samples" / "pointing-reader-1.pt"
KINDS = ("uniform", "attentive", "impatient")
VOCABULARY = networks.vocabulary_of([BLANK, "saw", "the", "."], markers=4)
WORDS = ["Ann", "Bob", "Cy", "saw", "the", "unheard", BLANK]


def texts(fewest, most):
    return st.lists(st.sampled_from(WORDS), min_size=fewest, max_size=most).map(tuple)


@cache
def network(reader):
    shape = networks.ReaderShape(reader=reader, size=5, markers=4, copies=True)
    with seeded(0):
        return PointingNetwork(shape, len(VOCABULARY)).eval().requires_grad_(False)


def alone(reader, passage, query, choices):
    example = networks.encoded(VOCABULARY, passage, query, choices)
    scores, weights = network(reader)(networks.batched([example], "cpu"))
    return scores[0], weights[0]


@pytest.mark.parametrize("reader", KINDS)
@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(texts(0, 9), texts(1, 4), st.lists(texts(1, 2), min_size=1, max_size=3)),
        min_size=1,
        max_size=3,
    ),
    st.integers(0, 3),
)
def test_only_mentions_get_attention_and_padding_changes_nothing(reader, questions, extra):
    batch = networks.batched([networks.encoded(VOCABULARY, *each) for each in questions], "cpu")
    scores, weights = network(reader)(networks.Batch(*(pad(part, (0, extra)) for part in batch)))
    for row, (passage, query, choices) in enumerate(questions):
        own = alone(reader, passage, query, choices)[0]
        assert torch.allclose(scores[row, : len(own)], own, atol=1e-4)
        mentions = [place for place, word in enumerate(passage) if is_entity(word)]
        assert weights[row, -1].nonzero()[:, 0].tolist() == mentions
        assert weights[row, -1].sum().item() == pytest.approx(min(len(mentions), 1), abs=1e-5)


@pytest.mark.parametrize("reader", KINDS)
def test_a_score_is_the_papers_plus_the_log_of_the_weight_on_its_mentions(reader):
    passage, query = ("Ann", "saw", "yak", "Bob", "the", "Ann"), ("yak", BLANK, "saw", "Bob")
    module, core = network(reader), network(reader).core
    example = networks.encoded(VOCABULARY, passage, query, [("Ann",), ("Bob",)])

    def both_ways(lstms, vectors):
        return torch.cat([lstms.ahead(vectors)[0], lstms.back(vectors.flip(0))[0].flip(0)], 1)

    words, asked = (module.embedding.weight[rows] for rows in example[:2])
    words[[0, 3, 5]] += module.entity
    words[[1, 3]] += module.asked  # but not the unknown word
    words[3] += module.asked_entity
    asked[3] += module.entity
    y, q = both_ways(core.passage, words)[[0, 3, 5]], both_ways(core.query, asked)

    def look(wanted):
        gaps = core.attention.key(y) + core.attention.query(wanted)
        return (gaps.tanh() @ core.attention.score).softmax(0)

    if reader == "impatient":
        r = core.first_reading
        for word in [*q, q[1]]:
            s = look(torch.cat([word, r]))
            r = s @ y + core.carry(r).tanh()
    else:
        s = look(q[1]) if reader == "attentive" else torch.ones(3) / 3
        r = s @ y
    g = core.joint(torch.cat([r, q[1]])).tanh()
    markers = module.embedding.weight[example.passage[[0, 3]]]
    wanted = markers @ g + torch.stack([s[0] + s[2], s[1]]).log()
    assert torch.allclose(module(networks.batched([example], "cpu"))[0][0], wanted, atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
def test_a_fixed_question_gets_the_scores_of_each_passage_alone(kind):
    reader, symbols = Reader(network(kind), VOCABULARY, ()), Alphabet(["saw Bob", "the", "saw Ann"])
    teacher = FixedText(reader, "___ saw Ann , Cy", symbols)
    passages = [word for length in (3, 0, 1, 2) for word in product(symbols, repeat=length)]
    together = teacher.scores(WordBatch.encode(symbols, passages))
    for passage, scores in zip(passages, together, strict=True):
        words = tuple(" ".join(passage).split())
        choices = [(name,) * (name in words) for name in teacher.classes[:-1]]
        assert np.allclose(scores[:-1], alone(kind, words, teacher.fixed, choices)[0], atol=1e-4)
    assert teacher.answer([(), ("the",)]) == [NO_ANSWER] * 2


def test_the_impatient_readers_last_look_is_shown():
    reply = Reader(network("impatient"), VOCABULARY, ()).reply("___ saw", "the Ann saw Bob")
    assert reply.attention.rows == (BLANK, "saw", "(all)")
    assert reply.attention.weights.shape == (3, 4)


def test_the_sample_answers_as_when_it_was_saved():
    reply = rnn2fsa.load_model(SAMPLE).reply("___ saw Bob", "the Ann saw Bob . the Cy saw Ann")
    wanted = {"Ann": 0.5178, "Bob": 0.2310, "Cy": 0.2512, NO_ANSWER: 0}
    assert reply.probabilities == pytest.approx(wanted, abs=1e-3)


def test_the_study_trains_them_on_text(cli, tmp_path):
    rng, names = random.Random(0), ["Ann", "Bob", "Cy", "Dee"]
    lines = ["Then {} met {}.".format(*rng.sample(names, 2)) for _ in range(200)]
    (text := tmp_path / "story.txt").write_text(" ".join(lines))
    options = ["--preset", "smoke", "--data", text, "--model", "impatient", "-o", tmp_path / "out"]
    assert cli("experiment", "reading", *options).exit_code == 0
    reply = rnn2fsa.load_model(tmp_path / "out/cloze-impatient.pt").reply("then ___", "met Zed")
    assert reply.answer == "Zed"
    assert reply.attention.weights.tolist() == [[0, 1]] * 3
