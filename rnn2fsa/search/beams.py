"""A search that hidden states guide: it extends words that go somewhere new, or nearly go wrong."""

from collections.abc import Callable
from typing import Protocol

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


class Choice(Protocol):
    """Which words a beam extends. It may remember those of earlier lengths."""

    def __call__(self, vectors: Floats, states: Ints, gaps: Floats, count: int) -> Ints: ...


def beam(
    comparison: Comparison,
    depth: int,
    rng: np.random.Generator,
    way: Callable[[int, np.random.Generator], Choice] | None = None,
) -> WrongWords:
    """Yields after each length, and ends with the first at which it meets wrong words."""
    network, table, meter = comparison.stepper, comparison.table, comparison.meter
    if network is None:
        return
    vectors, states = network.initial_states(1), np.zeros(1, np.int64)
    choose = (way or RareCells)(vectors.shape[1], rng)
    levels: list[tuple[Ints, Ints]] = []  # each kept word's parent and last symbol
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
        scores = network.read(vectors)
        if len(wrong := np.flatnonzero(comparison.misread(scores, states, length))):
            yield _spelled([*levels, (parents, symbols)], wrong[:16])
            return
        yield WordBatch.of([])
        count = max(steps // min(len(comparison.alphabet), 64), 2)
        kept = choose(vectors, states, margins(scores, table.wanted[states]), count)
        vectors, states = vectors[kept], states[kept]
        levels.append((parents[kept], symbols[kept]))


def _spelled(levels: list[tuple[Ints, Ints]], which: Ints) -> WordBatch:
    columns = []
    for parents, symbols in reversed(levels):
        columns.append(symbols[which])
        which = parents[which]
    return WordBatch.of_rows(np.column_stack(columns[::-1]).astype(np.int32))


class RareCells:
    """Random planes cut the hidden states into cells, whose visits are counted."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self._planes = rng.standard_normal((width, _HASH_BITS)).astype(np.float32)
        self._visits, self._rng = np.zeros(1 << _HASH_BITS, np.int32), rng

    def __call__(self, vectors: Floats, states: Ints, gaps: Floats, count: int) -> Ints:
        sides = np.tanh(vectors) @ self._planes > 0
        cells = (sides @ (1 << np.arange(_HASH_BITS)) + 7919 * states) % len(self._visits)
        visits = self._visits[cells] + self._rng.random(len(cells))
        kept = _most_promising(states, cells, gaps, visits, count)
        self._visits[cells[kept]] += 1
        return kept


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
