"""The stages that make closer automata: the ladder itself, growth and polish."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa import Meter
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.finite.ladder.grower import Grower
from rnn2fsa.extraction.finite.ladder.ladder import Ladder
from rnn2fsa.extraction.finite.ladder.polish import Polisher
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.prefixes import Prefixes
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.networks.protocol import ACCEPTOR
from tests.extraction.made import fading_vote

TOMITA3 = Table.of(rnn2fsa.load_grammar("tomita3").automaton.minimised(), ACCEPTOR)


def random_words(count, rng, longest=30):
    lengths = rng.integers(1, longest, count)
    return WordBatch.of_lengths(rng.integers(2, size=lengths.sum()), lengths)


def sample_of(teacher, rng, longest=30):
    words = random_words(2000, rng, longest)
    return Sample.of(words, teacher.classify(words))


def fading_box():
    def box(word):
        vote = -0.01
        for symbol in word:
            vote = math.tanh(0.95 * vote + (0.11 if symbol == "b" else -0.1))
        return [0.0, 9 * vote]

    return rnn2fsa.load_model(box, alphabet="ab")


@given(st.integers(0, 10_000))
def test_a_ladder_grows_in_size_and_falls_in_error(seed):
    rng = np.random.default_rng(seed)
    ladder, errors = Ladder(sample_of(TOMITA3, rng, 8), ignores_empty=False), []
    for size in rng.integers(1, 9, 8):
        transitions = rng.integers(size, size=(size, 2), dtype=np.int32)
        table = Table(transitions, rng.integers(2, size=size), np.arange(2))
        ladder = ladder.offered(table)
        errors.append(ladder.error_of(table))
    for lower, upper in itertools.pairwise(ladder.steps):
        assert lower.table.size < upper.table.size and lower.error > upper.error
    assert ladder.best().error == min(errors)


@pytest.mark.parametrize("model", [fading_vote, fading_box])
def test_growth_unrolls_a_drift_on_hidden_states_and_on_scores(model):
    rng, model = np.random.default_rng(0), model()
    sample, errors = sample_of(model, rng), []
    growth = Grower(model, lambda count: random_words(count, rng), Lengths(), rng).start(Meter())
    for _ in range(16):
        table, _ = growth.advance(random_words(500, rng), growth.size * 3 // 2 + 1, Meter(), rng)
        errors.append(sample.wrong(table).mean())
    assert errors[0] > 0.4 and errors[-1] < 0.04


@pytest.mark.parametrize("edge", range(10))
def test_a_sweep_mends_a_wrong_transition_and_leaves_its_input_alone(edge):
    rng, transitions = np.random.default_rng(0), TOMITA3.transitions.copy()
    transitions.ravel()[edge] = (transitions.ravel()[edge] + 3) % 5
    broken, before = Table(transitions, TOMITA3.labels, TOMITA3.groups), transitions.copy()
    sample = sample_of(TOMITA3, rng, 10)
    polisher = Polisher(broken, Prefixes.of(sample), rng)
    polisher.sweep(Meter())
    assert sample.wrong(polisher.table).sum() < sample.wrong(broken).sum()
    assert (transitions == before).all()


def test_polish_removes_the_states_that_it_added():
    rng = np.random.default_rng(0)
    polisher = Polisher(TOMITA3, Prefixes.of(sample_of(TOMITA3, rng, 10)), rng)
    for size in (9, 5):
        polisher.resize(size, Meter())
        assert polisher.table.size == size
    assert polisher.table.minimised().is_like(TOMITA3)
