"""Finding words of a language that random words miss, such as e-mail addresses.

A farthest-first search always extends the word whose hidden state is least like any so far, and so
follows the few paths on which the network is still keeping track. The words with a rare answer that
it meets are often quirks. Edits then move each of them to where the network is sure.
"""

from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.beams import margins

_MOST_VISITS, _VISITS_AT_ONCE, _WAITING = 1500, 32, 1024
_SYMBOLS_A_VISIT = 128
_CHAINS, _PROPOSALS, _GENERATIONS = 128, 24, 24
_SURE = 0.8  # of the widest margin
_USUAL_LENGTH = 24


def scouted(network: Stepper, usual: int, meter: Meter, rng: np.random.Generator) -> Sample:
    """Varied words on which the network does not give its usual answer."""
    found = _farthest_first(network, usual, meter.part(0.5), rng)
    if not len(found):
        return found
    # Early and short finds are more often the language itself.
    shares = np.cumsum(1 / (np.arange(len(found)) + 3) / (found.words.lengths + 1))
    chosen = np.searchsorted(shares, np.arange(_CHAINS) / _CHAINS * shares[-1])
    generations = [found.take(chosen)]
    with suppress(BudgetSpent):
        for _ in range(_GENERATIONS):
            generations.append(_edited(network, generations[-1], meter, rng))
    return Sample.join(generations[len(generations) // 2 :])


def _farthest_first(network: Stepper, usual: int, meter: Meter, rng: np.random.Generator) -> Sample:
    width = len(network.alphabet)
    states, words = network.initial_states(1), WordBatch.of([[]])
    visited, found = _squashed(states), []
    waiting, waiting_words, gaps = states[:0], WordBatch.of([]), np.zeros(0, np.float32)
    with suppress(BudgetSpent):
        while len(visited) < _MOST_VISITS and len(states):
            some = rng.permutation(width)[:_SYMBOLS_A_VISIT]
            parents, symbols = np.arange(len(states)).repeat(len(some)), np.tile(some, len(states))
            meter.spend(len(parents))
            states = network.step(states[parents], symbols)
            words = words.take(parents).followed_by(WordBatch.of_rows(symbols[:, None]))
            labels = network.read(states).argmax(axis=1)
            rare = np.flatnonzero(labels != usual)
            rare = rare[np.unique(parents[rare], return_index=True)[1]]
            found.append(Sample(words.take(rare), labels[rare], np.zeros(len(rare), bool)))

            gaps = np.append(gaps, _squared_distances(_squashed(states), visited).min(axis=1))
            kept = np.argsort(-gaps, kind="stable")[:_WAITING]
            waiting, gaps = np.vstack([waiting, states])[kept], gaps[kept]
            waiting_words = WordBatch.join([waiting_words, words]).take(kept)
            chosen = _farthest(
                _squashed(waiting), gaps, min(len(visited) // 8 + 1, _VISITS_AT_ONCE)
            )
            states, words = waiting[chosen], waiting_words.take(chosen)
            visited = np.vstack([visited, _squashed(states)])
    return Sample.join(found)


def _farthest(points: Floats, gaps: Floats, count: int) -> Ints:
    """Choose points one by one, and narrow `gaps` by each."""
    chosen: list[int] = []
    while len(chosen) < count and gaps.max() > 1e-4:
        chosen.append(int(gaps.argmax()))
        np.minimum(gaps, ((points - points[chosen[-1]]) ** 2).sum(axis=1), out=gaps)
    return np.array(chosen, np.int64)


def _edited(network: Stepper, chains: Sample, meter: Meter, rng: np.random.Generator) -> Sample:
    """Each word gives way to an edit that the network is sure of, or else surer of."""
    parents = np.arange(len(chains)).repeat(_PROPOSALS)
    meter.spend(len(parents))
    is_edited = np.arange(len(parents)) % _PROPOSALS > 0
    odds = np.ones(len(network.alphabet))
    edits = is_edited * rng.integers(1, 3, len(parents))
    words = edit_words(chains.words.take(parents), edits, odds, rng)
    scores = network.read(network.advance(network.initial_states(len(words)), words))
    sureness = np.nan_to_num(margins(scores, chains.labels[parents]))
    cap = _SURE * sureness.max()
    merits = np.minimum(sureness, cap) + 0.02 * cap * (
        rng.random(len(parents)) - np.maximum(words.lengths - _USUAL_LENGTH, 0)
    )
    merits[is_edited & ((sureness <= 0) | (words.lengths == 0))] = -np.inf
    best = merits.reshape(len(chains), -1).argmax(axis=1) + _PROPOSALS * np.arange(len(chains))
    return Sample(words.take(best), chains.labels, chains.is_long)


def _squashed(states: Floats) -> Floats:
    return np.asarray(np.tanh(np.nan_to_num(states)))


def _squared_distances(some: Floats, others: Floats) -> Floats:
    products = some @ others.T
    return np.asarray((some**2).sum(axis=1)[:, None] - 2 * products + (others**2).sum(axis=1))
