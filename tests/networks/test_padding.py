"""A padded network steps through a word, and answers as if it had been given the padded whole."""

from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.networks.padded import PaddedNetwork, Padding
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from tests.networks.test_stepping import build

PLAIN = build("lstm", 5, 2)[0]
ROWS = st.lists(st.integers(0, 2), max_size=2).map(tuple)
WORDS = st.lists(st.integers(0, 1), max_size=9)
PADDINGS = st.builds(
    Padding, length=st.integers(0, 8), row=st.just(2), left=st.booleans(), cut_to=st.integers(0, 7)
)


def padded_network(padding, start, end):
    weights = replace(PLAIN.weights, symbol_rows=(0, 1), start_rows=start, end_rows=end)
    return PaddedNetwork(RecurrentNetwork(weights, "ab", "xyz"), padding)


def as_fed(word, padding, start, end, pad):
    rows = [*start, *word[: padding.cut_to or None], *end]
    pads = [pad] * (padding.length - len(rows))
    return pads + rows if padding.left else rows + pads


@given(PADDINGS, ROWS, ROWS, st.lists(st.tuples(WORDS, WORDS), min_size=1, max_size=8))
def test_a_word_read_in_any_pieces_gets_the_scores_of_its_padded_form(padding, start, end, pairs):
    network = padded_network(padding, start, end)
    firsts, seconds = map(WordBatch.of, zip(*pairs, strict=True))
    fed = WordBatch.of(as_fed(first + second, padding, start, end, 2) for first, second in pairs)
    halfway = network.advance(network.initial_states(len(pairs)), firsts)
    states = network.advance(halfway, seconds)
    assert (network.read(states) == PLAIN.scores(fed)).all()
    assert (network.scores(firsts.followed_by(seconds)) == PLAIN.scores(fed)).all()
    moved = seconds.lengths > 0
    assert np.array_equal(
        network.trace(halfway, seconds)[seconds.offsets[1:][moved] - 1], states[moved]
    )
