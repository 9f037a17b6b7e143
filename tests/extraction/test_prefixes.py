"""Prefixes as labelled words, and the local search that counts them."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import rnn2fsa
from rnn2fsa import Budget, Meter
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.finite.ladder import geometry, growth
from rnn2fsa.extraction.finite.ladder.outputs import voted
from rnn2fsa.extraction.finite.ladder.redirecting import Paths
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words import prefix_answers
from rnn2fsa.extraction.words.lengths import Lengths
from rnn2fsa.extraction.words.prefixes import Prefixes
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sources import AroundLanguage
from rnn2fsa.learning.queries import Queries
from rnn2fsa.networks.threads import spread
from tests.extraction.made import fading_vote

SEEDS = st.integers(0, 1000)


def random_table(rng, size=7, classes=2):
    transitions = rng.integers(size, size=(size, 2)).astype(np.int32)
    return Table(transitions, rng.integers(classes, size=size), np.arange(2))


def random_words(rng, count=150):
    lengths = rng.integers(12, size=count)
    return WordBatch.of_lengths(rng.integers(2, size=lengths.sum()), lengths)


def all_prefixes(words):
    counts = words.lengths + 1
    lengths = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    return words.spans(np.repeat(words.offsets[:-1], counts), lengths)


def random_prefixes(rng, classes=2):
    words = random_words(rng)
    labels = random_table(rng, classes=classes).classify(all_prefixes(words))
    return Prefixes(words, labels.astype(np.int32), rng.random(len(labels), np.float32))


def error(table, sample):
    wrong = table.classify(all_prefixes(sample.words)) != sample.labels
    return sample.weights[wrong].sum(dtype=float)


@pytest.mark.parametrize("floats_at_once", [1, 2000, 1 << 19])
def test_prefixes_get_the_answers_that_they_get_as_words(floats_at_once, monkeypatch):
    monkeypatch.setattr(prefix_answers, "_FLOATS_AT_ONCE", floats_at_once)
    network, words, meter = fading_vote(), random_words(np.random.default_rng(0), 600), Meter()
    rows = prefix_answers.prefix_answers(network, words, meter)
    assert (rows.symbols == network.classify(all_prefixes(words))).all()
    assert meter.queries == len(words)


def test_weighed_prefixes_have_the_error_of_the_words():
    rule = Table.of(rnn2fsa.load_grammar("tomita5").automaton.minimised(), (False, True))
    source = AroundLanguage(rule, True, Lengths(longest=60), np.random.default_rng(0))
    sample = Sample.drawn(source, Queries(fading_vote()), 6000, with_prefixes=True)
    prefixes = Prefixes.weighed(sample, rule, source.longest_short)
    assert np.count_nonzero(prefixes.weights) > 10 * len(sample)
    for table in (rule, random_table(np.random.default_rng(1))):
        expected = sample.error(sample.wrong(table))
        assert error(table, prefixes) / 2 == pytest.approx(expected, abs=0.03)


@given(SEEDS)
def test_measured_gains_are_true_after_any_changes(seed):
    rng = np.random.default_rng(seed)
    sample = random_prefixes(rng)
    paths = Paths(random_table(rng), sample)
    before = error(paths.table, sample)
    paths.redirect(rng.integers(14, size=20), rng.integers(7, size=20))
    assert error(paths.table, sample) <= before
    for state, heir in ((1, 2), (3, 0), (2, 4)):
        before, gain = error(paths.table, sample), paths.merge_gain(state, heir)
        assert error(paths.table, sample) == before
        paths.merge(state, heir)
        assert before - error(paths.table, sample) == pytest.approx(gain, abs=1e-3)


@given(SEEDS, st.sampled_from([2, 5, 500]))
def test_no_other_class_for_a_state_beats_the_voted_one(seed, classes):
    rng = np.random.default_rng(seed)
    sample = random_prefixes(rng, classes)
    table = voted(random_table(rng, classes=classes), sample, prior=0)
    labels = table.labels.copy()
    labels[rng.integers(7)] = rng.choice(sample.labels)
    other = Table(table.transitions, labels, table.groups)
    assert error(table, sample) <= error(other, sample) + 1e-6


def test_places_are_the_projected_features_even_after_an_overflow():
    rng = np.random.default_rng(0)
    states = (10 * rng.standard_normal((20, 13))).astype(np.float32)
    states[0, :3] = np.nan, np.inf, -np.inf
    projection = rng.standard_normal((13, geometry.DIMENSIONS)).astype(np.float32)
    places = geometry.Geometry(projection, states).place(states)
    assert places == pytest.approx(geometry._features(states) @ projection, rel=1e-3, abs=1e-3)


def test_an_extraction_gives_the_same_ladder_on_any_number_of_cores(monkeypatch):
    monkeypatch.setattr(growth, "_STEPS_AT_ONCE", 16)
    ladders = []
    for cores in (1, 3):
        monkeypatch.setattr(torch, "get_num_threads", lambda cores=cores: cores)
        result = rnn2fsa.extract(fading_vote(), budget=Budget(queries=20_000))
        ladders.append([rung.automaton for rung in result.ladder])
    assert ladders[0] == ladders[1] and ladders[0][-1].size > 32


def test_spread_work_keeps_its_order_and_passes_on_a_failure(monkeypatch):
    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    assert spread(lambda n: spread(abs, [n, -n]), range(50)) == [[n, n] for n in range(50)]
    with pytest.raises(ZeroDivisionError):
        spread(lambda n: 1 / n, range(-50, 50))
