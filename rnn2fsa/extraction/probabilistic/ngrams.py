"""The baseline: n-gram tables fitted to the same network.

A table holds contexts of any length, and the longest that matches predicts. Contexts are added
one at a time, each time the one that lowers the loss most, so a table is as a rule better than
one of fixed order with as many rows. Only the contexts in use count as states.
"""

import heapq
from dataclasses import dataclass
from itertools import count

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.predicting import UNUSED
from rnn2fsa.extraction.probabilistic.corpus import PrefixCorpus
from rnn2fsa.extraction.probabilistic.fitting import logarithms, smoothed


@dataclass(frozen=True)
class Curve:
    """By number of states: the figures of the best table that has no more."""

    divergence: Floats
    agreement: Floats


class _Context:
    """Its prefixes, in the fitted and in the held-out corpus, by the symbol before the context."""

    def __init__(self, corpora: list[PrefixCorpus], members: list[Ints], length: int) -> None:
        width = corpora[0].rows.shape[1] - 1
        self.corpora, self.members, self.length = corpora, members, length
        symbols = [
            c.last_symbols[which - length] for c, which in zip(corpora, members, strict=True)
        ]
        # Only the symbols that occur get a row. The first is -1, for the start of the word.
        present = np.unique(np.concatenate([[-1], *symbols]))
        self.before = [np.searchsorted(present, each) for each in symbols]
        self.fitted, self.held_out = (
            corpus.totals(before, len(present), which)
            for corpus, before, which in zip(corpora, self.before, members, strict=True)
        )
        pairs = self.before[1] * width + corpora[1].likeliest[members[1]]
        self.likeliest = np.bincount(pairs, minlength=len(present) * width).reshape(-1, width)

    def figures(self, prior: Floats) -> Floats:
        """Its states, its held-out loss and its agreements, for the prefixes that it keeps."""
        row = smoothed(self.fitted.sum(axis=0), prior)
        loss = -self.held_out.sum(axis=0) @ logarithms(row)
        return np.array([self.fitted.any(), loss, self.likeliest[:, row[:UNUSED].argmax()].sum()])

    def gains(self, prior: Floats) -> Floats:
        """Of giving each longer context a row of its own."""
        whole = self.fitted.sum(axis=0)
        parts = (self.fitted, np.maximum(whole - self.fitted, 0), whole)
        own, rest, both = ((p * logarithms(smoothed(p, prior))).sum(axis=-1) for p in parts)
        is_present = self.fitted.any(axis=1)
        # A lone longer context takes this one's place, and so costs no state.
        return np.where(is_present, own + rest - both if is_present.sum() > 1 else np.inf, -np.inf)

    def longer(self, symbol: int) -> "_Context":
        pairs = zip(self.members, self.before, strict=True)
        members = [which[before == symbol] for which, before in pairs]
        self.fitted[symbol] = self.held_out[symbol] = self.likeliest[symbol] = 0
        return _Context(self.corpora, members, self.length + (symbol > 0))


def ngram_curve(fitted: PrefixCorpus, held_out: PrefixCorpus, most_states: int) -> Curve:
    corpora = [fitted, held_out]
    root = _Context(corpora, [np.arange(len(corpus)) for corpus in corpora], 0)
    prior = root.fitted.sum(axis=0) / root.fitted.sum()
    losses, agreements = np.full(most_states + 1, np.inf), np.zeros(most_states + 1)
    queue: list[tuple[float, int, int, _Context]] = []
    figures, turns = root.figures(prior), count()

    def offer(context: _Context) -> None:
        gains = context.gains(prior)
        if gains.max() > 0:
            heapq.heappush(queue, (-gains.max(), next(turns), int(gains.argmax()), context))

    offer(root)
    while (states := int(figures[0])) <= most_states:
        if figures[1] < losses[states]:
            losses[states:], agreements[states:] = figures[1:]
        if not queue:
            break
        *_, symbol, context = heapq.heappop(queue)
        figures -= context.figures(prior)
        longer = context.longer(symbol)
        figures += context.figures(prior) + longer.figures(prior)
        offer(context)
        if symbol:  # nothing comes before the start of a word
            offer(longer)
    divergence = np.maximum(losses - held_out.entropy, 0) / len(held_out)
    return Curve(divergence, agreements / len(held_out))
