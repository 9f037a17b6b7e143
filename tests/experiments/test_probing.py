"""The probing study's own encoders and probes."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from rnn2fsa.experiments.probing import probes, study
from rnn2fsa.experiments.probing.corpus import load_corpus
from rnn2fsa.experiments.probing.probes import Exam, Probe, Whitening
from rnn2fsa.experiments.probing.questions import Questions
from rnn2fsa.experiments.probing.recurrent import AutoEncoder, SkipThought
from rnn2fsa.experiments.protocol import Setup
from rnn2fsa.experiments.runner import run_study
from rnn2fsa.networks.training.trainer import Schedule, fit, seeded

TINY = replace(study.PRESETS["smoke"], steps=5, probe_steps=2, made_sentences=400)


def correlated(count, width):
    rng = np.random.default_rng(0)
    mixing = (np.eye(width) + 0.5) * np.logspace(-2, 2, width)
    return np.float32(rng.normal(3, 1, (count, width)) @ mixing)


def test_whitening_leaves_each_block_uncorrelated(monkeypatch):
    monkeypatch.setattr(probes, "_WIDEST_BLOCK", 4)
    sample = correlated(2000, 6)
    white = Whitening(sample)(sample)
    for block in np.hsplit(white, [4]):
        assert np.allclose(block.T @ block / len(block), np.eye(block.shape[1]), atol=0.02)


def test_whitening_does_not_blow_up_what_the_sample_lacks():
    sample = np.hstack([correlated(5, 20), np.ones((5, 1), np.float32)])
    assert np.abs(Whitening(sample)(sample + sample.std(axis=0))).max() < 10


def test_a_probe_with_its_words_fixed_answers_alike():
    sentences, words = correlated(50, 3), correlated(9, 2)
    asked = np.random.default_rng(0).integers(9, size=(50, 2))
    exam = Exam(Questions(np.arange(50), asked, np.zeros(50, np.int64)), sentences, words)
    with seeded(0):
        probe = Probe(exam, 8, 2)
    fixed = replace(exam, questions=replace(exam.questions, words=np.tile([4, 7], (50, 1))))
    layer = probe.first_layer(words[[4, 7]])
    hidden = torch.tensor(sentences) @ layer["weight"].T + layer["bias"]
    expected = probe(probe.whitened(fixed).inputs(slice(None)))
    assert torch.allclose(probe.fc(hidden.relu()), expected, atol=1e-3)


def test_neighbours_follow_one_another_and_hold_out_what_they_should(tmp_path):
    lines = (f"This is line w{n} here. That was line w{n} here.\n" for n in range(600))
    (tmp_path / "story.txt").write_text("".join(lines))
    corpus = load_corpus([tmp_path], TINY)
    sentences, training = corpus.sentences.training + corpus.sentences.development, corpus.rows[0]
    for part in ("training", "development"):
        assert corpus.neighbours[part]
        for first, second in corpus.neighbours[part]:
            assert sentences[second] == ("that", "was", *sentences[first][2:])
            assert (max(first, second) in training) == (part == "training")


def test_an_auto_encoder_writes_back_what_it_learned(monkeypatch):
    monkeypatch.setattr(AutoEncoder, "noise_words", 32)
    corpus = load_corpus([], TINY)
    few = [*{len(s): s for s in corpus.sentences.training if len(s) < 9}.values()]
    corpus = replace(corpus, sentences=replace(corpus.sentences, training=few, development=few))
    with seeded(0):
        encoder = AutoEncoder(corpus, 24, "cpu")
    schedule = Schedule(steps=120, rate=0.02, final_rate=0, check_every=120)
    fit(
        encoder,
        lambda rng, step: encoder.loss(rng, 1),
        encoder.score,
        schedule,
        optimiser=encoder.optimiser,
    )
    assert len(few) > 2 and encoder.reconstructed(few) == encoder.spelled(few)


def test_an_interrupted_study_trains_no_step_twice(tmp_path, monkeypatch):
    monkeypatch.setitem(study.PRESETS, "smoke", replace(TINY, steps=12))
    steps, loss = [], SkipThought.loss

    def counted(encoder, rng, progress):
        steps.append((encoder.shape.size, progress))
        return loss(encoder, rng, progress)

    def run(folder, progress=lambda *_: None):
        folder.mkdir(exist_ok=True)
        setup = Setup(preset="smoke", tasks=("content",), models=("skip-thought",), folder=folder)
        return run_study(study.STUDY, setup, progress).runs[0]

    def interrupt(*shown):
        if shown[-1].startswith("size 16, step 6"):
            raise KeyboardInterrupt

    monkeypatch.setattr(SkipThought, "loss", counted)
    with pytest.raises(KeyboardInterrupt):
        run(tmp_path / "broken", interrupt)
    resumed, resumed_steps = run(tmp_path / "broken"), steps.copy()
    steps.clear()
    assert run(tmp_path / "whole")["sizes"] == resumed["sizes"] and steps == resumed_steps
