"""Fitting a table's outputs to labelled words, with its transitions as they are."""

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata import tables
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.prefixes import Prefixes

_THRESHOLDS = np.array([0, -0.1, 0.1, -0.2, 0.2, -0.35, 0.35, -0.5, 0.5])  # of the mean margin


def voted(
    table: Table, sample: Prefixes, prior: float = 0.5, scores: Floats | None = None
) -> Table:
    """Give each state the class of the prefixes that end in it. Its own counts as `prior` of them.

    With two classes, the states' `scores` first give them their own, at the best threshold.
    """
    states, _ = tables.paths(table.transitions, 0, table.in_columns(sample.words))
    labels = table.labels
    if scores is not None and scores.shape[1] == 2:
        labels = _at_best_threshold(np.nan_to_num(scores[:, 1] - scores[:, 0]), states, sample)
    return Table(table.transitions, elected(labels, states, sample, prior), table.groups)


def elected(own: Ints, states: Ints, sample: Prefixes, prior: float = 0.5) -> Ints:
    """`states` has the state of each prefix."""
    classes = int(max(own.max(), sample.labels.max(initial=0))) + 1
    ballots, own_ballots = states * np.int64(classes) + sample.labels, own.astype(np.int64)
    own_ballots += np.arange(len(own)) * classes
    if len(own) * classes <= len(ballots):
        pairs = np.arange(len(own) * classes)
    else:  # most pairs of a state and a class get no vote
        pairs, which = np.unique(np.append(own_ballots, ballots), return_inverse=True)
        own_ballots, ballots = which[: len(own)], which[len(own) :]
    votes = np.bincount(ballots, sample.weights, len(pairs)).astype(np.float64)
    votes[own_ballots] += prior * sample.mean_weight
    labels = np.empty(len(own), np.int64)
    voters, winners = np.divmod(pairs[np.argsort(votes, kind="stable")], classes)
    labels[voters] = winners  # the last, and so the greatest, stays
    return labels


def _at_best_threshold(margins: Floats, states: Ints, sample: Prefixes) -> Ints:
    votes = np.bincount(2 * states + sample.labels, sample.weights, 2 * len(margins))
    against, in_favour = votes[::2], votes[1::2]
    mean_margin = (np.abs(margins) * (against + in_favour)).sum() / (votes.sum() + 1e-30)
    accepts = margins > mean_margin * _THRESHOLDS[:, None]
    errors = np.where(accepts, against, in_favour).sum(axis=1)
    errors[0] *= 0.97  # the network's own threshold stays unless another is clearly better
    return np.asarray(accepts[errors.argmin()], np.int64)
