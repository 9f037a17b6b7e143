"""Probabilistic automata, and networks that compute them exactly."""

import numpy as np
from hypothesis import strategies as st

from rnn2fsa import ProbabilisticDFA
from rnn2fsa.networks.language_models import SteppedLanguageModel
from rnn2fsa.networks.protocol import Stepper

# States 1 and 2 predict alike, and only what follows tells them apart.
FOUR = ProbabilisticDFA(
    "ab",
    [[1, 2], [0, 1], [3, 2], [3, 0]],
    [[0.6, 0.3], [0.45, 0.45], [0.45, 0.45], [0.1, 0.7]],
    [0.1, 0.1, 0.1, 0.2],
)


class _Exact(Stepper):
    def __init__(self, automaton):
        self.automaton, self.alphabet = automaton, automaton.alphabet
        self.classes = tuple(range(len(self.alphabet) + 1))

    @property
    def initial_state(self):
        return np.array([self.automaton.initial], np.float32)

    def step(self, states, symbols):
        return self.automaton.transitions[states[:, 0].astype(int), symbols][:, None].astype("f4")

    def read(self, states):
        rows = np.column_stack([self.automaton.probabilities, self.automaton.ends])
        return rows[states[:, 0].astype(int)].astype("f4")


def network_of(automaton):
    width = len(automaton.alphabet)
    return SteppedLanguageModel(_Exact(automaton), range(width), width, are_probabilities=True)


@st.composite
def weighted_automata(draw, alphabets=("ab", "abc", ("the", "a b", "@0@"))):
    alphabet, size = draw(st.sampled_from(alphabets)), draw(st.integers(1, 5))
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rows = rng.dirichlet(np.ones(len(alphabet) + 1), size) + 0.05
    rows[:, -1] *= draw(st.booleans())
    rows[0, 0] *= draw(st.booleans())
    rows /= rows.sum(axis=1, keepdims=True)
    table = rng.integers(size, size=(size, len(alphabet)))
    return ProbabilisticDFA(alphabet, table, rows[:, :-1], rows[:, -1], int(rng.integers(size)))
