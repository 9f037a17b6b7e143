"""The rungs' errors against word length, on words drawn for the report alone."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.spelling import counted
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.extraction.finite.result import Extraction, Fault, Rung
from rnn2fsa.extraction.presenting import (
    MEASURING_SECONDS,
    Measured,
    length_chart,
    length_ranges,
)
from rnn2fsa.extraction.table import Table
from rnn2fsa.extraction.words.samples import Sample
from rnn2fsa.extraction.words.sources import AroundLanguage, AroundWords, Source
from rnn2fsa.learning.queries import Queries
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.protocol import ACCEPTOR

_WORDS, _REPLAYED = 6000, 5


def measure_errors(
    result: Extraction,
    rungs: Sequence[Rung],
    opened: OpenedModel,
    rng: np.random.Generator,
    around: Table,
    where: str = "",
) -> Measured:
    """`around` is the rule's language, and `where` says how far it was followed."""
    source, origin = _source(result, opened, rng, around, where)
    sample = Sample.drawn(
        source, Queries(opened.model, Meter(Budget(seconds=MEASURING_SECONDS))), _WORDS
    )
    is_balanced = result.evidence.error == "balanced"
    sample = replace(sample, is_long=np.zeros(len(sample), bool), is_balanced=is_balanced)
    wrong = [rung.classify(sample.words) != sample.labels for rung in rungs]
    faults = {
        number: _replayed(rung, sample.words.take(mistakes), opened)
        for number, (rung, mistakes) in enumerate(zip(rungs, wrong, strict=True))
        if rung.counterexample is None and mistakes.any()
    }
    ranges = length_ranges(sample.words.lengths)
    parts = [(sample.take(inside), inside) for inside in ranges.values()]
    curves = [[part.error(mistakes[inside]) for part, inside in parts] for mistakes in wrong]
    curves.append([_constant_error(part) for part, _ in parts])
    note = (
        f"Measured for this report on {counted(len(sample), 'word')} {origin}. An error is the "
        f"{'mean over the classes' if is_balanced else 'share of words wrong'}."
    )
    if is_balanced and any(part.has_rare_class for part, _ in parts):
        note += " Where a class is rare or absent it counts for less, so a constant errs less."
    chart = length_chart(
        ranges, curves, baseline="the best constant answer", unit="word", note=note
    )
    return Measured(sample.words, chart, faults)


def _source(
    result: Extraction, opened: OpenedModel, rng: np.random.Generator, around: Table, where: str
) -> tuple[Source, str]:
    model, shortest = opened.model, int(result.evidence.ignores_empty)
    if opened.words is not None:
        own = WordBatch.encode(model.alphabet, opened.words.words)
        held_out = AroundWords.three(own, len(model.alphabet), shortest, rng.spawn(3))[2]
        return held_out, "in and around those given, from the share that is kept for figures"
    origin = f"in and around the rule's language{where}"
    return AroundLanguage(around, model.classes == ACCEPTOR, shortest, rng), origin


def _constant_error(sample: Sample) -> float:
    return sample.error(sample.labels != np.bincount(sample.labels, sample.weights).argmax())


def _replayed(rung: Rung, suspects: WordBatch, opened: OpenedModel) -> list[Fault]:
    shortest = suspects.take(np.argsort(suspects.lengths, kind="stable")[:_REPLAYED])
    words = list(dict.fromkeys(shortest.decode(opened.model.alphabet)))
    rows = zip(words, opened.model.replay_all(words), rung.automaton.answer(words), strict=True)
    return [Fault(word, network, own) for word, network, own in rows if network != own]
