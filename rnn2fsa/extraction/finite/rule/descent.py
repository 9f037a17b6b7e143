"""Candidates from local search: revisions and prunings that lower the cost."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite.rule.criterion import OWN_FLOOR
from rnn2fsa.extraction.finite.rule.faults import known_faults, own_faults
from rnn2fsa.extraction.finite.rule.judge import Candidate, Judge
from rnn2fsa.extraction.finite.rule.pruning import pruned
from rnn2fsa.extraction.finite.rule.revision import Revision
from rnn2fsa.extraction.table import Table

_PATIENCE, _REVOTE, _FRESH_STARTS = 14, 8, 2
_DETOURS, _WORST_DETOUR = 3, 5
_MOST_REVISED_STATES = 50
_NEGLIGIBLE = 0.05  # of an error's floor


def revised(judge: Judge, meter: Meter) -> Iterator[Table]:
    """Local search from the cheapest candidate. If that ends in a dirty one, again from nothing."""
    with suppress(BudgetSpent):
        if start := judge.cheapest(most_states=_MOST_REVISED_STATES):
            yield from _descent(start, judge, meter.part(shares.FIRST_DESCENT))
        for _ in range(_FRESH_STARTS):
            if _is_clean(judge):
                return
            nothing = judge.examine(Table.constant(0, len(judge.model.alphabet)), meter)
            yield from _descent(nothing, judge, meter)


def _descent(best: Candidate, judge: Judge, meter: Meter) -> Iterator[Table]:
    """Mend one fault at a time. It may take a short detour, to gain a branch of the language."""
    current, detours, idle = best, 0, 0
    with suppress(BudgetSpent):
        while idle < _PATIENCE:
            tables = pruned(best, judge) if idle == 0 else []
            if fault := _some_fault(current, judge, only_own=detours > 0):
                tables.append(Revision(current.table, judge, meter).mended(*fault))
            if fault and idle % _REVOTE == 1:
                tables.insert(0, Revision(best.table, judge, meter).revoted())
            rivals = [judge.examine(table, meter) for table in tables]
            winner = min([best, *rivals], key=judge.cost)
            if winner is not best:
                best, current, detours, idle = winner, winner, 0, 0
                yield best.table
                continue
            if not fault:
                return
            mended = rivals[-1]
            is_promising = (
                detours < _DETOURS
                and judge.known.error(mended.table) < judge.known.error(best.table) - OWN_FLOOR
                and judge.cost(mended) < judge.cost(best) + _WORST_DETOUR
            )
            current, detours = (mended, detours + 1) if is_promising else (best, 0)
            idle += 1


def _some_fault(candidate: Candidate, judge: Judge, only_own: bool) -> tuple[Ints, int] | None:
    """Of the kind that adds more to the cost, most often. `None` if neither adds anything."""
    errors = np.array([candidate.own_error, judge.known.error(candidate.table)])
    gains = errors / (errors + np.array([OWN_FLOOR, judge.known_floor]))
    if gains.max() < _NEGLIGIBLE:
        return None
    is_own = judge.rng.random() * gains.sum() < gains[0] or (only_own and gains[0] > 0)
    answers, weights = own_faults(candidate) if is_own else known_faults(candidate.table, judge)
    index = judge.rng.choice(len(weights), p=(weights + 1e-30) / (weights + 1e-30).sum())
    return answers.words[index], int(answers.labels[index])


def _is_clean(judge: Judge) -> bool:
    """Whether the cheapest candidate leaves little to gain."""
    best = judge.cheapest()
    return (
        best is not None
        and best.own_error < OWN_FLOOR / 4
        and judge.known.error(best.table) < 2 * judge.known_floor
    )
