"""A search that hidden states guide: it extends words that go somewhere new, or nearly go wrong."""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton
from rnn2fsa.automata.specification import ANY
from rnn2fsa.search.comparison import Comparison, WrongWords
from rnn2fsa.search.equivalence import SearchTest

_STEPS_A_LEVEL = 4096
_HASH_BITS = 20


class BeamSearch(SearchTest):
    """One beam, with new random choices at each check. It tries nothing on a black box."""

    name = "beam"

    def __init__(self, *, depth: int = 48, seed: int = 0) -> None:
        self._depth, self._rng = depth, np.random.default_rng(seed)

    def _search(self, comparison: Comparison, hypothesis: Automaton) -> WrongWords:
        return beam(comparison, self._depth, self._rng)


def beam(comparison: Comparison, depth: int, rng: np.random.Generator) -> WrongWords:
    """Yields after each length, and ends with the first at which it meets wrong words."""
    network, table, meter = comparison.stepper, comparison.table, comparison.meter
    if network is None:
        return
    vectors, states = network.initial_states(1), np.zeros(1, np.int64)
    words = np.zeros((1, 0), np.int32)
    planes = rng.standard_normal((vectors.shape[1], _HASH_BITS)).astype(np.float32)
    visits = np.zeros(1 << _HASH_BITS, np.int32)
    for length in range(1, comparison.capped(depth) + 1):
        steps = int(min(_STEPS_A_LEVEL, comparison.symbols_at_once, meter.queries_left / 8 + 1))
        parents, symbols = np.nonzero(table.live[table.transitions[states]])
        tried = rng.choice(len(parents), min(steps, len(parents)), replace=False)
        if not len(tried):
            return
        meter.spend(len(tried))
        parents, symbols = parents[tried], symbols[tried]
        vectors = network.step(vectors[parents], symbols)
        states = table.transitions[states[parents], symbols]
        words = np.column_stack([words[parents], symbols.astype(np.int32)])
        scores = network.read(vectors)
        wrong = comparison.misread(scores, states, length)
        yield WordBatch.of_rows(words[wrong][:16])
        if wrong.any():
            return
        sides = np.tanh(vectors) @ planes > 0
        cells = (sides @ (1 << np.arange(_HASH_BITS)) + 7919 * states) % len(visits)
        gaps = margins(scores, table.wanted[states])
        count = max(steps // min(len(comparison.alphabet), 64), 2)
        kept = _most_promising(states, cells, gaps, visits[cells] + rng.random(len(cells)), count)
        visits[cells[kept]] += 1
        vectors, states, words = vectors[kept], states[kept], words[kept]


def _most_promising(states: Ints, cells: Ints, gaps: Floats, visits: Floats, count: int) -> Ints:
    """One word a cell: a third with the least margins, and the rest from the least visited."""
    order = np.argsort(gaps, kind="stable")
    order = order[np.sort(np.unique(cells[order], return_index=True)[1])]
    nearest, rest = np.split(order, [count // 3])
    newest = rest[np.argsort(visits[rest])]
    # The states take turns, or a dead state would fill the beam.
    by_state = np.argsort(states[newest], kind="stable")
    sorted_states, turns = states[newest][by_state], np.empty(len(newest), np.int64)
    turns[by_state] = np.arange(len(newest)) - np.searchsorted(sorted_states, sorted_states)
    return np.concatenate([nearest, newest[np.argsort(turns, kind="stable")]])[:count]


def margins(scores: Floats, wanted: Ints) -> Floats:
    """How far the wanted class leads. It is infinite where any class will do."""
    is_wanted = np.arange(scores.shape[1]) == wanted[:, None]
    own = np.where(is_wanted, scores, 0).sum(axis=1)
    return np.where(wanted == ANY, np.inf, own - np.where(is_wanted, -np.inf, scores).max(axis=1))
