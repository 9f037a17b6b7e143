"""A rule for sentences: a small automaton, with few arrows, that fits the network's answers.

The ordinary rule is judged on all short words. Over classes of words, most of those are no
sentence, and what the network answers on them says little about it.
"""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction.finite.outputs import voted
from rnn2fsa.extraction.finite.polish import Polisher
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample

# The share of the sentences that each must put right.
_STATE_COST, _ARROW_COST = 0.007, 0.001

_SIZES = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32)
_PATIENCE = 3  # sizes that do not pay
_SYMBOLS_A_SIZE = 600_000  # in all the tries
_MOST_TRIES, _SWEEPS = 16, 3
_SHAKES, _SHAKEN = 6, 4  # rounds, and the sizes in each


def readable_rule(
    sample: Sample, width: int, most_states: float, meter: Meter, rng: np.random.Generator
) -> Table:
    """The work depends on the sample alone, unless the meter runs out."""

    def cost(table: Table) -> float:
        arrows = np.count_nonzero(table.transitions != np.arange(table.size)[:, None])
        return sample.error(sample.wrong(table)) + _STATE_COST * table.size + _ARROW_COST * arrows

    def keep(table: Table) -> None:
        tidy = _with_fewer_arrows(table, sample, meter)
        by_size[tidy.size] = min(by_size.get(tidy.size, tidy), tidy, key=cost)

    blank = Table(np.zeros((1, width), np.int32), np.zeros(1, np.int64), np.arange(width))
    last = voted(blank, sample)
    by_size, idle = {1: last}, 0
    with suppress(BudgetSpent):
        for size in _SIZES:
            if size > most_states or idle == _PATIENCE:
                break
            least = min(map(cost, by_size.values()))
            tries = _tries(last, size, sample, meter, rng)
            keep(last := min(tries, key=lambda table: sample.error(sample.wrong(table))))
            idle = 0 if min(map(cost, by_size.values())) < least else idle + 1
        for _ in range(_SHAKES):
            for start in sorted(by_size.values(), key=cost)[:_SHAKEN]:
                for table in _shaken(start, most_states, sample, meter, rng):
                    keep(table)
    return min(by_size.values(), key=cost)


def _tries(
    start: Table, size: int, sample: Sample, meter: Meter, rng: np.random.Generator
) -> Iterator[Table]:
    """In turn grown from `start`, and drawn with most transitions as loops."""
    count = np.clip(_SYMBOLS_A_SIZE // (len(sample.words.symbols) + 1), 2, _MOST_TRIES)
    for attempt in range(count):
        drawn = rng.integers(size, size=(size, len(start.groups)))
        rows = np.where(rng.random(drawn.shape) < 0.7, np.arange(size)[:, None], drawn)
        table = Table(rows.astype(np.int32), rng.choice(sample.labels, size), start.groups)
        polisher = Polisher(table if attempt % 2 else start, sample, rng)
        for _ in range(_SWEEPS):
            polisher.resize(size, meter)
            polisher.sweep(meter)
        yield polisher.table


def _shaken(
    table: Table, most_states: float, sample: Sample, meter: Meter, rng: np.random.Generator
) -> Iterator[Table]:
    """Add two states, and take away the least useful in turn, which may be old ones."""
    polisher = Polisher(table, sample, rng)
    for size in range(table.size + 2, max(table.size - 2, 1), -1):
        polisher.resize(size, meter)
        for _ in range(_SWEEPS):
            polisher.sweep(meter)
        if size <= min(table.size + 1, most_states):
            yield polisher.table


def _with_fewer_arrows(table: Table, sample: Sample, meter: Meter) -> Table:
    """Make a loop of every transition that hardly matters."""
    table = Table(table.transitions.copy(), table.labels, table.groups)
    error = sample.error(sample.wrong(table))
    for (state, symbol), target in np.ndenumerate(table.transitions.copy()):
        if target != state:
            meter.spend(0)
            table.transitions[state, symbol] = state
            if (looped := sample.error(sample.wrong(table))) > error + _ARROW_COST:
                table.transitions[state, symbol] = target
            else:
                error = looped
    return table.minimised()
