"""Choosing patterns on one sample, and measuring them on another."""

from contextlib import suppress

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent
from rnn2fsa.search.comparison import Comparison
from rnn2fsa.search.families.answered_words import Judged
from rnn2fsa.search.families.covering import Covering
from rnn2fsa.search.families.describing import described
from rnn2fsa.search.families.family import Family
from rnn2fsa.search.families.languages import PatternLanguages
from rnn2fsa.search.families.samples import Stage, drawn_words, judged, neighbours_of, sample_of

_MOST_KNOWN = 32
_MEASURED_WORDS = 102
_SAMPLE_LENGTH, _LONGEST_USUAL = 100, 300


def find_families(
    comparison: Comparison, known: WordBatch, rng: np.random.Generator
) -> tuple[Family, ...]:
    """Families of faults, the largest first. `known` are faults that were found before."""
    families: list[Family] = []
    with suppress(BudgetSpent):
        seeds = judged(comparison, _some_of(known))
        seeds = seeds.take(seeds.is_wrong & (seeds.words.lengths > 0))
        if not len(seeds.words):
            return ()
        longest = max(_SAMPLE_LENGTH, 2 * int(seeds.words.lengths.min()))
        if len(known) > _MOST_KNOWN:  # enough to say how long the faults usually are
            longest = max(longest, min(int(np.median(known.lengths)), _LONGEST_USUAL))
        languages = PatternLanguages(comparison.table, comparison.alphabet)
        sample = sample_of(comparison, longest, Stage(comparison.meter, "sample"), rng)
        sample = Judged.join([seeds, sample])
        covering = Covering(
            comparison, languages, sample, neighbours_of(comparison, sample, rng), rng
        )
        patterns = covering.run(Stage(comparison.meter, "choose"))
        fresh = sample_of(comparison, longest, Stage(comparison.meter, "measure"), rng)
        faults = fresh.take(fresh.is_wrong)
        for pattern in patterns:
            count = min(_MEASURED_WORDS, comparison.meter.affordable / (len(patterns) + 1))
            words = drawn_words(languages, pattern, int(count), rng)
            drawn = judged(comparison, WordBatch.of(dict.fromkeys(map(tuple, words))))
            families += filter(None, [described(comparison, languages, pattern, drawn, faults)])
    return tuple(sorted(families, key=lambda each: (-(each.share or 0), -each.precision_words)))


def _some_of(known: WordBatch) -> WordBatch:
    """The shortest are often quirks, so others are spread over the shorter half."""
    order, few = np.argsort(known.lengths, kind="stable"), _MOST_KNOWN // 4
    if len(order) <= _MOST_KNOWN:
        return known.take(order)
    spread = np.linspace(few, max(len(order) // 2, _MOST_KNOWN), _MOST_KNOWN - few).astype(int)
    return known.take(order[np.append(np.arange(few), spread)])
