"""From scores to answers. Scores that hold NaN give none, though `argmax` would name a class."""

import math

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.budget import Meter
from rnn2fsa.errors import ModelFailure

NO_ANSWER = -1
# Finite weights do not overflow within so few symbols, so NaN there means a broken model.
TOO_SHORT_TO_OVERFLOW = 16

_SYMBOLS_SHOWN = 60


def answers_of(scores: Floats) -> Ints:
    """The position of each row's first greatest score, or `NO_ANSWER`."""
    answers = np.asarray(scores.argmax(axis=1))
    if (is_nan := np.isnan(scores)).any():
        answers[is_nan.any(axis=1)] = NO_ANSWER
    return answers


def overflow_note(meter: Meter) -> str:
    """A clause for a result, if any word was left out of it."""
    if math.isinf(length := meter.shortest_unanswered):
        return ""
    return f"words that the model scores as NaN were left out, the shortest of length {length:,}"


class NoAnswer(ModelFailure):
    """The model's scores for a word hold NaN."""

    @staticmethod
    def to(word: Word, alphabet: Alphabet) -> "NoAnswer":
        text = alphabet.format(word[:_SYMBOLS_SHOWN]) + "..." * (len(word) > _SYMBOLS_SHOWN)
        remedy = "Check it for a division by zero or the logarithm of a negative number."
        if not word:
            remedy = "Leave that word out, as with --ignore-empty."
        elif len(word) > TOO_SHORT_TO_OVERFLOW:
            remedy = f"Its state may have overflowed in {len(word):,} symbols. Use shorter words."
        return NoAnswer(f"The model scores the word {text} as NaN, which is no answer. {remedy}")
