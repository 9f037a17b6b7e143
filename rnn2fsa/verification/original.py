"""A proof speaks of our copy of a model. Before it counts, the user's own code gets a say."""

from collections.abc import Iterator

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import ANY
from rnn2fsa.automata.tables import breadth_first
from rnn2fsa.networks.protocol import Model
from rnn2fsa.search.comparison import Comparison, WrongWords
from rnn2fsa.search.walks import Guide, pumped_words, transition_cover, walked_words

# How long the walks and the pumped words are, and how many rounds of each.
_ROUNDS = {12: 8, 60: 8, 300: 6, 1200: 4}
_SYMBOLS_A_ROUND = 400


def faults_of_original(comparison: Comparison, model: Model) -> WrongWords:
    """Words that `model.reference` gets wrong, among one for each transition and some long ones."""
    if model.reference is None:
        return
    for words in _words(comparison, np.random.default_rng(0)):
        wanted = comparison.wanted(words)
        words, wanted = words.take(wanted != ANY), wanted[wanted != ANY]
        answers = comparison.queries.codes(model.replay_all(words.decode(model.alphabet)))
        yield words.take(answers != wanted)


def _words(comparison: Comparison, rng: np.random.Generator) -> Iterator[WordBatch]:
    table, guide = comparison.table, Guide(comparison.table.transitions)
    for words in transition_cover(comparison):
        yield words
        # A transition shows only in the words that go on to each class.
        ends, places = np.unique(table.ends(words), return_inverse=True)
        trees = [breadth_first(table.transitions, end) for end in ends.tolist()]
        for wanted in np.unique(table.wanted[table.wanted != ANY])[:8]:
            nearest = (
                tree.path(tree.order[(table.wanted[tree.order] == wanted).argmax()])
                for tree in trees
            )
            yield words.followed_by(WordBatch.of(nearest).take(places))
    for length, rounds in _ROUNDS.items():
        count, length = _SYMBOLS_A_ROUND // length + 1, comparison.capped(length)
        for _ in range(rounds if length else 0):
            yield walked_words(comparison, guide, length, count, rng)
            yield pumped_words(comparison, guide, length, count, rng)
