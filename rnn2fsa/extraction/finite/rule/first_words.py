"""The first known words, before there is any candidate."""

from contextlib import suppress

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import BudgetSpent, Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.finite.rule.judge import Judge
from rnn2fsa.extraction.words.rare_words import rare_words
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.search.short_words import ShortAnswers, numbered_words

_SHORT_WORDS_OF_A_KIND, _OTHER_WORDS_OF_A_KIND = 150, 200
_QUERIES_LEFT_A_SHORT_WORD = 300
_SHALLOW = 6  # all words of fewer symbols can miss most of a language
_RARE = 0.05
_MOST_USER_WORDS = 2000
_FEWEST_EXAMPLES, _TRUST_BESIDE_EXAMPLES = 50, 0.1


def gather_known_words(judge: Judge, short: ShortAnswers, own: WordBatch, meter: Meter) -> None:
    """Short words, the user's, and where those could miss a class, words found by hidden states."""
    model, rng = judge.model, judge.rng
    has_examples, seen = len(own) >= _FEWEST_EXAMPLES, _counts(short)
    is_shallow = short.length < _SHALLOW and not (has_examples and is_dense(short))
    if is_shallow and not is_dense(short) and len(model.classes) == 2:
        judge.rare_class = 1 - int(seen.argmax())
    judge.trust = _TRUST_BESIDE_EXAMPLES if has_examples and is_shallow else 1
    with suppress(BudgetSpent):
        affordable = int(min(_MOST_USER_WORDS, meter.affordable / 3))
        judge.learn_of(own.take(slice(affordable)), meter, _OTHER_WORDS_OF_A_KIND, is_users=True)
        learn_of_short_words(judge, short, meter)
        if isinstance(model, Stepper) and (is_shallow or np.sort(seen)[-2] < 2):
            words = rare_words(model, int(seen.argmax()), meter.part(shares.RARE_WORDS), rng)
            judge.learn_of(words, meter, _OTHER_WORDS_OF_A_KIND)


def learn_of_short_words(
    judge: Judge, short: ShortAnswers, meter: Meter, shortest: int = 0
) -> None:
    most = int(min(_SHORT_WORDS_OF_A_KIND, meter.affordable / _QUERIES_LEFT_A_SHORT_WORD + 2))
    for length, answers in list(enumerate(short.levels))[shortest:]:
        kinds = (np.flatnonzero(answers == label) for label in np.unique(answers))
        numbers = np.concatenate([judge.rng.permutation(kind)[:most] for kind in kinds])
        words = numbered_words(numbers, len(short.symbols), length).mapped(short.symbols)
        judge.learn_of(words, meter, most)


def is_dense(short: ShortAnswers) -> bool:
    """Whether two classes are common among the short words."""
    seen = _counts(short)
    return bool(np.sort(seen)[-2] > _RARE * seen.sum())


def _counts(short: ShortAnswers) -> Ints:
    return np.bincount(np.concatenate([[0], *short.levels[1:]]), minlength=2)
