"""The rungs' divergences against length, on words generated for the report alone."""

from collections.abc import Sequence

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata import tables
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.spelling import counted
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.extraction.presenting import (
    MEASURING_SECONDS,
    Measured,
    length_chart,
    length_ranges,
)
from rnn2fsa.extraction.probabilistic.result import (
    ProbabilisticRung,
)
from rnn2fsa.networks.language_models import LanguageModel

_GENERATED_WORDS, _LONGEST_GENERATED = 1000, 100
_MOST_PROBABILITIES = 4_000_000
_NEVER = 1e-12  # stands for a probability of 0


def measure_divergences(
    rungs: Sequence[ProbabilisticRung], model: LanguageModel, rng: np.random.Generator
) -> Measured:
    meter, predictions = Meter(Budget(seconds=MEASURING_SECONDS)), []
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
    ranges = length_ranges(np.arange(len(truth)) - np.repeat(starts, words.lengths + 1))
    own = (truth * _logarithms(truth)).sum(axis=1)

    def curve(logarithms: Floats) -> list[float]:
        nats = np.maximum(own - (truth * logarithms).sum(axis=1), 0)
        return [float(nats[inside].mean()) for inside in ranges.values()]

    curves = [
        curve(
            _logarithms(rung.automaton._rows)[tables.paths(rung.automaton.transitions, 0, words)[0]]
        )
        for rung in rungs
    ]
    curves.append(curve(_logarithms(truth.mean(axis=0))))
    note = (
        f"Measured for this report after the prefixes of {counted(len(words), 'word')} that the "
        "network generated. The divergence from the network is in nats a symbol."
    )
    chart = length_chart(
        ranges, curves, baseline="one fixed distribution", unit="prefix", note=note
    )
    return Measured(words, chart)


def _logarithms(probabilities: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(probabilities, _NEVER)))
