"""The words on which a candidate is wrong, weighted by how much each would teach."""

from typing import NamedTuple

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.extraction.finite.rule.judge import Candidate, Judge
from rnn2fsa.extraction.finite.rule.known_words import Answers
from rnn2fsa.extraction.table import Table


class WeightedFaults(NamedTuple):
    answers: Answers
    weights: Floats

    def heaviest(self) -> WordBatch:
        return self.answers.words.take(np.argsort(-self.weights, kind="stable")[:1])


def own_faults(candidate: Candidate) -> WeightedFaults:
    wrong = np.flatnonzero(candidate.blame)
    lengths = candidate.own.words.lengths[wrong]
    return WeightedFaults(candidate.own.take(wrong), candidate.blame[wrong] / (lengths + 1) ** 2)


def known_faults(table: Table, judge: Judge) -> WeightedFaults:
    known = judge.known
    wrong = np.flatnonzero(table.classify(known.answers.words) != known.answers.labels)
    sureness = known.sureness(known.answers.margins[wrong])
    return WeightedFaults(known.answers.take(wrong), known.weights[wrong] * sureness**5)
