"""The rule as the smallest automaton that fits the network's answers on a sample, found by z3."""

from typing import NamedTuple

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.learning.samples.smallest import smallest_automaton
from rnn2fsa.search.short_words import ShortAnswers, all_words, exhaustive_length

_SECONDS = 60  # where only queries are limited
_WORDS = 256  # of one length, and as many drawn words again


class Solution(NamedTuple):
    table: Table
    is_finished: bool
    note: str


def solved(request: Request, short: ShortAnswers, feed: Sample, meter: Meter) -> Solution | None:
    model, sample = request.model, _sample(request, short, feed)
    if not len(sample):
        return None
    found = smallest_automaton(
        model.alphabet,
        sample.words.decode(model.alphabet),
        [model.classes[label] for label in sample.labels],
        meter=meter.part(shares.SOLVER)
        if meter.budget.seconds
        else Meter(Budget(seconds=_SECONDS)),
        max_states=request.max_states,
        seed=request.seed,
    )
    verdict = f"z3 proved that {found.lower_bound} states are needed"
    if found.proved_minimal:
        verdict = "z3 proved that no smaller automaton does"
    share = f"{found.words - len(found.mistakes):,} of" if found.mistakes else "all"
    note = f"The rule fits the network on {share} {found.words:,} words; {verdict}."
    return Solution(
        Table.of(found.automaton.minimised(), model.classes), not found.out_of_time, note
    )


def _sample(request: Request, short: ShortAnswers, feed: Sample) -> Sample:
    """All the shortest words, and the user's first words or else the shortest drawn ones."""
    width = len(request.model.alphabet)
    longest = min(exhaustive_length(width, _WORDS), short.length)
    parts = [
        Sample.of(WordBatch.join(list(all_words(width, length))), short.levels[length])
        for length in range(request.ignore_empty, longest + 1)
    ]
    order = np.argsort(feed.is_long if request.words else feed.words.lengths, kind="stable")
    return Sample.join([*parts, feed.take(order[:_WORDS])])
