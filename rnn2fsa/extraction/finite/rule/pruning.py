"""Sending edges of a candidate to the dead state. This asks the network nothing."""

from dataclasses import replace

import numpy as np

from rnn2fsa.arrays import Bools, Floats
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.finite.rule.criterion import size_of
from rnn2fsa.extraction.finite.rule.judge import Candidate, Judge
from rnn2fsa.extraction.table import Table

_SUPPORT_AGAINST_BLAME = 3
_LIGHT_EDGES_TRIED = 8


def pruned(candidate: Candidate, judge: Judge) -> list[Table]:
    """Without the edges that no known word supports; without the one that errs most as well; and
    without a branch that too few words take to pay for its states, if there is one."""
    table, known = candidate.table.with_dead_state(), judge.known
    dead, (words, labels, _) = table.size - 1, known.answers

    def without(edges: Bools) -> Table:
        is_cut = edges[np.arange(table.size)[:, None], table.transitions]
        return replace(table, transitions=np.where(is_cut, dead, table.transitions)).regrouped()

    def hoped_cost(smaller: Table) -> float:
        return judge.cost(
            replace(candidate, table=smaller, size=size_of(smaller, judge.symbol_order))
        )

    is_support = (table.classify(words) == labels) & (labels != table.labels[dead])
    support = _by_edge(table, words, known.weights * is_support)
    is_claimed = table.classify(candidate.own.words) != table.labels[dead]
    blame = _by_edge(table, candidate.own.words, candidate.blame * is_claimed)
    traffic = _by_edge(table, candidate.own.words, is_claimed / max(len(is_claimed), 1))
    harm = np.where(support > 0, blame / (traffic + 0.01) - _SUPPORT_AGAINST_BLAME * support, -9)
    found = [without(support == 0), without((support == 0) | (harm == harm.max()))]
    lightest = np.unique(support[support > 0])[:_LIGHT_EDGES_TRIED]
    lighter = min((without(support == each) for each in lightest), key=hoped_cost, default=None)
    return found + ([lighter] if lighter and hoped_cost(lighter) < judge.cost(candidate) else [])


def _by_edge(table: Table, words: WordBatch, weights: Floats) -> Floats:
    """(states, states): the weight of the words that take each edge."""
    states, starts = tables.paths(table.transitions, 0, table.in_columns(words))
    sources, targets = np.delete(states, starts + words.lengths), np.delete(states, starts)
    owners, cells = np.repeat(np.arange(len(words)), words.lengths), table.size**2
    owners, edges = np.divmod(np.unique(owners * cells + sources * table.size + targets), cells)
    return (
        np.bincount(edges, weights[owners], cells)
        .astype(np.float64)
        .reshape(table.size, table.size)
    )
