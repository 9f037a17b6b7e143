"""The rungs' errors against word length, on words drawn for the report alone."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.pushdown import Pushdown
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.probabilistic.result import ProbabilisticRung
from rnn2fsa.extraction.result import Extraction, Fault, Rung, StackRung
from rnn2fsa.extraction.samples import Sample
from rnn2fsa.extraction.sources import AroundLanguage, AroundWords, Source
from rnn2fsa.extraction.table import Table
from rnn2fsa.learning.queries import Queries
from rnn2fsa.loading.opening import OpenedModel
from rnn2fsa.networks.language_models import LanguageModel
from rnn2fsa.networks.protocol import ACCEPTOR
from rnn2fsa.report.html.walks import state_paths
from rnn2fsa.report.terminal.console import counted

_SECONDS = 2
_WORDS, _GENERATED_WORDS, _LONGEST_GENERATED = 6000, 1000, 100
_MOST_PROBABILITIES = 4_000_000
_RANGES, _FEWEST_IN_RANGE = 10, 40
_DEEPER, _MOST_CUT_STATES = 2, 3000
_REPLAYED = 5
_NEVER = 1e-12  # stands for a probability of 0


@dataclass(frozen=True)
class Measured:
    words: WordBatch
    chart: dict[str, Any] | None
    # By rung, where the extraction itself had found no counterexample.
    faults: dict[int, list[Fault]] = field(default_factory=dict)


def measure_errors(
    result: Extraction, rungs: Sequence[Rung], opened: OpenedModel, rng: np.random.Generator
) -> Measured:
    source, origin = _source(result, opened, rng)
    sample = Sample.drawn(source, Queries(opened.model, Meter(Budget(seconds=_SECONDS))), _WORDS)
    is_balanced = result.evidence.error == "balanced"
    sample = replace(sample, is_long=np.zeros(len(sample), bool), is_balanced=is_balanced)
    wrong = [_wrong(rung, sample) for rung in rungs]
    faults = {
        number: _replayed(rung, sample.words.take(mistakes), opened)
        for number, (rung, mistakes) in enumerate(zip(rungs, wrong, strict=True))
        if rung.counterexample is None and mistakes.any()
    }
    ranges = _ranges(sample.words.lengths)
    parts = [(sample.take(inside), inside) for inside in ranges.values()]
    curves = [[part.error(mistakes[inside]) for part, inside in parts] for mistakes in wrong]
    curves.append([_constant_error(part) for part, _ in parts])
    note = (
        f"Measured for this report on {counted(len(sample), 'word')} {origin}. An error is the "
        f"{'mean over the classes' if is_balanced else 'share of words wrong'}."
    )
    if is_balanced and any(part.has_rare_class for part, _ in parts):
        note += " Where a class is rare or absent it counts for less, so a constant errs less."
    chart = _chart(ranges, curves, baseline="the best constant answer", unit="word", note=note)
    return Measured(sample.words, chart, faults)


def measure_divergences(
    rungs: Sequence[ProbabilisticRung], model: LanguageModel, rng: np.random.Generator
) -> Measured:
    meter, predictions = Meter(Budget(seconds=_SECONDS)), []
    batches: list[WordBatch] = []
    count, total, room = 4, 0, _MOST_PROBABILITIES // len(model.alphabet)
    while not batches or (total < _GENERATED_WORDS and room > 0 and not meter.exhausted):
        words, _, rows = model.generate(count, _LONGEST_GENERATED, rng, keep=True)
        batches.append(words)
        predictions.append(rows)
        total, room = total + count, room - len(rows)
        count = min(total // 2 + 1, _GENERATED_WORDS - total)
    words, truth = WordBatch.join(batches), np.concatenate(predictions)
    starts = words.offsets[:-1] + np.arange(len(words))
    ranges = _ranges(np.arange(len(truth)) - np.repeat(starts, words.lengths + 1))
    own = (truth * _logarithms(truth)).sum(axis=1)

    def curve(logarithms: Floats) -> list[float]:
        nats = np.maximum(own - (truth * logarithms).sum(axis=1), 0)
        return [float(nats[inside].mean()) for inside in ranges.values()]

    curves = [
        curve(_logarithms(rung.automaton._rows)[state_paths(rung.automaton, words)])
        for rung in rungs
    ]
    curves.append(curve(_logarithms(truth.mean(axis=0))))
    note = (
        f"Measured for this report after the prefixes of {counted(len(words), 'word')} that the "
        "network generated. The divergence from the network is in nats a symbol."
    )
    chart = _chart(ranges, curves, baseline="one fixed distribution", unit="prefix", note=note)
    return Measured(words, chart)


def _source(
    result: Extraction, opened: OpenedModel, rng: np.random.Generator
) -> tuple[Source, str]:
    model, shortest = opened.model, int(result.evidence.ignores_empty)
    if opened.words is not None:
        own = WordBatch.encode(model.alphabet, opened.words.words)
        held_out = AroundWords.three(own, len(model.alphabet), shortest, rng.spawn(3))[2]
        return held_out, "in and around those given, from the share that is kept for figures"
    table, origin = result.rule._table, "in and around the rule's language"
    if isinstance(result.rule, StackRung) and result.nesting:
        table, depth = _cut(result.rule.automaton, result.nesting.depth + _DEEPER)
        origin += f", cut at depth {depth}"
    return AroundLanguage(table, model.classes == ACCEPTOR, shortest, rng), origin


def _cut(rule: Pushdown, deepest: int) -> tuple[Table, int]:
    """The rule up to the greatest depth at which it stays small."""
    dfa, reached = rule.to_dfa(0), 0
    with suppress(InputError):
        for depth in range(1, deepest + 1):
            dfa, reached = rule.to_dfa(depth, max_states=_MOST_CUT_STATES), depth
    return Table.of(dfa, ACCEPTOR), reached


def _wrong(rung: Rung, sample: Sample) -> Bools:
    if isinstance(rung, StackRung):
        return np.asarray(rung.automaton.contains(sample.words) != sample.labels)
    return sample.wrong(rung._table)


def _constant_error(sample: Sample) -> float:
    return sample.error(sample.labels != np.bincount(sample.labels, sample.weights).argmax())


def _replayed(rung: Rung, suspects: WordBatch, opened: OpenedModel) -> list[Fault]:
    shortest = suspects.take(np.argsort(suspects.lengths, kind="stable")[:_REPLAYED])
    words = list(dict.fromkeys(shortest.decode(opened.model.alphabet)))
    rows = zip(words, opened.model.replay_all(words), rung.automaton.answer(words), strict=True)
    return [Fault(word, network, own) for word, network, own in rows if network != own]


def _ranges(lengths: Ints) -> dict[str, Bools]:
    """Ranges of lengths that grow geometrically, each with enough words for a figure."""
    if len(lengths) < _FEWEST_IN_RANGE:
        return {}
    bounds = [int(lengths.min())]
    steps = np.geomspace(bounds[0] + 2, lengths.max() + 2, _RANGES + 1).round() - 1
    for bound in map(int, steps[1:-1]):
        inside = (lengths >= bounds[-1]) & (lengths < bound)
        if min(inside.sum(), (lengths >= bound).sum()) >= _FEWEST_IN_RANGE:
            bounds.append(bound)
    ranges = {}
    for low, high in pairwise([*bounds, int(lengths.max()) + 1]):
        name = f"{low:,}" + f"–{high - 1:,}" * (high - 1 > low)
        ranges[name] = (lengths >= low) & (lengths < high)
    return ranges


def _chart(
    ranges: dict[str, Bools], curves: list[list[float]], **texts: str
) -> dict[str, Any] | None:
    """The last curve is the baseline's."""
    counts = [int(inside.sum()) for inside in ranges.values()]
    return {"ranges": list(ranges), "counts": counts, "curves": curves, **texts} if ranges else None


def _logarithms(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(probabilities, _NEVER)))
