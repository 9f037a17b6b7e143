"""Finding words of a language that random words miss, such as e-mail addresses.

A farthest-first search always extends the word whose hidden state is least like any so far, and so
follows the few paths on which the network is still keeping track. The words with a rare answer that
it meets are often quirks. Edits then move each of them to a short one that the network is sure of.
"""

from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.sampling import edit_words
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.beams import margins

_MOST_VISITS, _VISITS_AT_ONCE, _WAITING = 1500, 32, 1024
_SYMBOLS_A_VISIT = 128
_FIRST_FINDS = 30  # early finds are more often the language itself
_CHAINS, _PROPOSALS, _GENERATIONS, _KEPT_ONE_IN = 24, 48, 24, 4
_SURE = 0.9  # of the widest margin
_COST_OF_A_SYMBOL, _NOISE = 0.07, 0.05


def rare_words(network: Stepper, usual: int, meter: Meter, rng: np.random.Generator) -> WordBatch:
    """Varied words on which the network does not give its usual answer."""
    found = _farthest_first(network, usual, meter.part(shares.FARTHEST_FIRST), rng)
    if not len(found):
        return found.words
    chains, kept = found.take(np.arange(_CHAINS) % len(found)), [found.take(slice(_FIRST_FINDS))]
    with suppress(BudgetSpent):
        for generation in range(1, _GENERATIONS + 1):
            chains = _edited(network, chains, meter, rng)
            kept += [chains] * (generation % _KEPT_ONE_IN == 0)
    return Sample.join([*kept, chains]).words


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
    """Each word gives way to an edit that is shorter, or that the network is surer of."""
    parents = np.arange(len(chains)).repeat(_PROPOSALS)
    meter.spend(len(parents))
    is_edited = np.arange(len(parents)) % _PROPOSALS > 0
    edits = is_edited * rng.integers(1, 4, len(parents))
    words = edit_words(chains.words.take(parents), edits, np.ones(len(network.alphabet)), rng)
    sureness = np.nan_to_num(margins(network.scores(words), chains.labels[parents]))
    merits = np.minimum(sureness / (_SURE * sureness.max() + 1e-30), 1)
    merits += _NOISE * rng.random(len(parents)) - _COST_OF_A_SYMBOL * words.lengths
    merits[is_edited & ((sureness <= 0) | (words.lengths == 0))] = -np.inf
    best = merits.reshape(len(chains), -1).argmax(axis=1) + _PROPOSALS * np.arange(len(chains))
    return Sample(words.take(best), chains.labels, chains.is_long)


def _squashed(states: Floats) -> Floats:
    return np.asarray(np.tanh(np.nan_to_num(states)))


def _squared_distances(some: Floats, others: Floats) -> Floats:
    products = some @ others.T
    return np.asarray((some**2).sum(axis=1)[:, None] - 2 * products + (others**2).sum(axis=1))
