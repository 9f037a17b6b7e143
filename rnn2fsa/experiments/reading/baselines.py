"""The models that learn nothing. Each scores a question's choices, and the greatest wins.

A choice of several words, as in MCTest, gets the mean of their scores.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from rnn2fsa.arrays import Bools
from rnn2fsa.experiments.reading.questions import Question
from rnn2fsa.experiments.reading.triples import match
from rnn2fsa.networks.text.entities import BLANK

Baseline = Callable[[Question], list[float]]

_PENALTIES = (8, 1, 2, 4, 16, 32)  # the published one first, to win a tie
_TUNING_QUESTIONS = 4000


def frequency(question: Question) -> list[float]:
    return _by_words(question, Counter(question.passage).__getitem__)


def exclusive(question: Question) -> list[float]:
    counts = Counter(word for word in question.passage if word not in question.query)
    return _by_words(question, counts.__getitem__)


def distance(question: Question, penalty: int) -> list[float]:
    """The question is laid over the passage, with its blank on a mention of the choice.

    Each of its words costs the distance to its nearest twin, or `penalty` if that is less. A
    question with no blank has it for its last word.
    """
    query = question.query
    blank = query.index(BLANK) if BLANK in query else len(query) - 1
    places = defaultdict(list)
    for place, word in enumerate(question.passage):
        places[word].append(place)
    mentions = np.arange(len(question.passage))
    saved = np.zeros(len(mentions))
    for place, word in enumerate(query):
        if place != blank and word in places:
            gaps = np.abs(np.subtract.outer(places[word], mentions + place - blank)).min(axis=0)
            saved += np.maximum(penalty - gaps, 0)
    return _by_words(question, lambda word: saved[places[word]].max() if word in places else -1)


def exclusive_distance(question: Question, penalty: int) -> list[float]:
    """Word distance among the choices that `exclusive` counts, and then its counts."""
    pairs = zip(distance(question, penalty), exclusive(question), strict=True)
    return [saved + n / (len(question.passage) + 1) if n else -np.inf for saved, n in pairs]


def triples(question: Question) -> list[float]:
    """The best match of a triple decides, and then the exclusive frequency."""
    best: Counter[str] = Counter()
    for asked in question.query_triples:
        for fact in question.passage_triples if asked.argument == BLANK else ():
            best[fact.argument] = max(best[fact.argument], match(asked, fact))
    ranks, counts = _by_words(question, best.__getitem__), exclusive(question)
    return [rank + n / (len(question.passage) + 1) for rank, n in zip(ranks, counts, strict=True)]


BY_NAME: dict[str, Callable[..., list[float]]] = {
    baseline.__name__.replace("_", "-"): baseline
    for baseline in (frequency, exclusive, distance, exclusive_distance, triples)
}


def best_penalty(
    baseline: Callable[..., list[float]], development: Sequence[Question], seed: int
) -> int:
    some = development[:: -(-len(development) // _TUNING_QUESTIONS)]
    return max(_PENALTIES, key=lambda n: outcomes(partial(baseline, penalty=n), some, seed).sum())


def outcomes(baseline: Baseline, questions: Sequence[Question], seed: int) -> Bools:
    """Whether it answers each rightly. A tie is broken at random."""
    rng, right = np.random.default_rng(seed), []
    for question in questions:
        scores = np.array(baseline(question))
        best = np.flatnonzero(scores == scores.max())
        right.append(question.choices[best[rng.integers(len(best))]] == question.answer)
    return np.array(right)


def _by_words(question: Question, score: Callable[[str], float]) -> list[float]:
    return [sum(map(score, choice)) / len(choice) for choice in question.choices]
