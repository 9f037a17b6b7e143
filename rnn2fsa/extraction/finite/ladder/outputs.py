"""Fitting a table's outputs to labelled words, with its transitions as they are."""

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample


def voted(table: Table, sample: Sample, prior: float = 0.5) -> Table:
    """Give each state the class of the words that end in it. Its own counts as `prior` words."""
    if not len(sample):
        return table
    classes = int(max(table.labels.max(), sample.labels.max())) + 1
    pairs, which = np.unique(
        np.concatenate(
            [
                table.ends(sample.words).astype(np.int64) * classes + sample.labels,
                np.arange(table.size) * classes + table.labels,
            ]
        ),
        return_inverse=True,
    )
    own = np.full(table.size, prior * sample.weights.mean())
    votes = np.bincount(which, np.concatenate([sample.weights, own]))
    labels = np.empty_like(table.labels)
    states, winners = np.divmod(pairs[np.argsort(votes, kind="stable")], classes)
    labels[states] = winners  # the last, and so the greatest, stays
    return Table(table.transitions, labels, table.groups)


def rebalanced(table: Table, scores: Floats, sample: Sample) -> Table:
    """With two classes, move the threshold on the states' scores to where the error is least."""
    if scores.shape[1] != 2 or not len(sample):
        return table
    margins = np.nan_to_num(scores[:, 1] - scores[:, 0])
    at_ends = margins[table.ends(sample.words)]
    thresholds = np.abs(at_ends).mean() * np.array(
        [0, -0.1, 0.1, -0.2, 0.2, -0.35, 0.35, -0.5, 0.5]
    )
    errors = ((at_ends > thresholds[:, None]) != sample.labels) @ sample.weights
    errors[0] *= 0.97  # the network's own threshold stays unless another is clearly better
    labels = (margins > thresholds[errors.argmin()]).astype(np.int64)
    return Table(table.transitions, labels, table.groups)
