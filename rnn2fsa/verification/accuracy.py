"""How often a model is right, by the length of the word."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.specification import ANY
from rnn2fsa.languages.sampling import balanced
from rnn2fsa.verification.problem import VerificationProblem

LENGTHS = (range(1, 11), range(11, 31), range(31, 101), range(101, 301))

_WORDS = 400  # for each range of lengths


@dataclass(frozen=True)
class Accuracy:
    shortest: int
    longest: int
    words: int
    accuracy: float
    baseline: float  # that of the best constant answer


def accuracy_by_length(problem: VerificationProblem, seed: int) -> Iterator[Accuracy]:
    """On members and near misses of the language. Ranges in which no word counts are left out."""
    rng = np.random.default_rng([seed, 3])
    for lengths in LENGTHS:
        lengths = range(lengths.start, problem.capped(lengths[-1]) + 1)
        if not lengths or problem.meter.exhausted:
            break
        words = balanced(problem.scope.against, _WORDS, lengths, rng)
        answers, wanted = problem.judge(WordBatch.encode(problem.alphabet, words))
        if count := int((wanted != ANY).sum()):
            right = int((answers == wanted)[wanted != ANY].sum())
            constant = int(np.bincount(wanted[wanted != ANY]).max())
            yield Accuracy(lengths[0], lengths[-1], count, right / count, constant / count)
