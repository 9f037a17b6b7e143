"""Time is counted here in the symbols that a network reads, so that load plays no part."""

import numpy as np
import pytest

from rnn2fsa import clock
from rnn2fsa.verification.problem import VerificationProblem
from rnn2fsa.verification.repair.measuring import LONG, SHORT, affordable_words
from rnn2fsa.workflows.verify import scope_for
from tests.verification.handmade import EVEN_ONES, time_bomb


@pytest.mark.parametrize("seconds", [0, 1, 20])
def test_a_slow_network_gets_as_many_words_as_it_has_time_for(seconds, monkeypatch):
    network, spent = time_bomb("relu", 60), [0]
    problem, scores = VerificationProblem(network, scope_for(network, EVEN_ONES)), network.scores
    network.scores = lambda words: spent.append(len(words.symbols) / 1000) or scores(words)
    monkeypatch.setattr(clock, "now", lambda: sum(spent))
    sets = affordable_words(problem, {SHORT: 1000, LONG: 200}, seconds, np.random.default_rng(0))
    needed = sum(len(words.symbols) for words in sets) / 1000
    assert all(map(len, sets)) and seconds / 2 < needed < 1.5 * seconds + 0.3
