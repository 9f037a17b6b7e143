"""What the weights say about a reading.

A trained classifier is sure of nearly every word: its best score is well ahead of the next, and by
much the same margin each time. A misread one wavers, or gives one answer to everything.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.loading.evidence.candidates import ReadWith
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.options import Ambiguity, Assumption

_SHORT, _LONGER = range(1, 9), range(9, 17)
_WORDS_OF_A_LENGTH = 144
_SECONDS_AN_EFFORT = 1.5
# In logits, at the first percentile. Training has no reason to push them beyond the second.
_SURE_MARGIN, _EXPLODING_MARGIN = 3.0, 15.0
_MOST_SPREAD, _STEADY_SPREAD = 0.8, 0.25
_FEWEST_OTHER_ANSWERS, _VARIED_ANSWERS = 0.005, 0.08  # shares of the words
_NOTABLE_DIFFERENCE = 0.02
_LEAST_SCATTER = 0.01  # with less, the weights were set by hand
_OVERSHOOT = 10.0  # a median margin


@dataclass(frozen=True)
class Margins:
    low: float  # the first percentile
    median: float
    spread: float  # the standard deviation of their logarithms
    scatter: float  # the same, among words that get one answer
    other_answers: float  # the share of words that do not get the commonest answer
    answers: Ints

    @staticmethod
    def of(reading: Reading, lengths: range, seconds: float = math.inf) -> "Margins":
        """On random words of these lengths, which are the same for every reading.

        A large network gets fewer of them where only so many seconds are left.
        """
        count = reading.affordable(_WORDS_OF_A_LENGTH, sum(lengths))
        efforts = max(seconds / _SECONDS_AN_EFFORT, 1)
        words = reading.affordable(count * len(lengths), sum(lengths) / len(lengths) / efforts)
        each = np.repeat(lengths, words // len(lengths))
        symbols = np.random.default_rng(0).integers(len(reading.model.alphabet), size=each.sum())
        with np.errstate(all="ignore"):
            scores = reading.model.scores(WordBatch.of_lengths(symbols, each))
            second, best = np.partition(scores, -2, axis=1)[:, -2:].T
            margins = np.nan_to_num(best - second, posinf=0)
        answers, logs = scores.argmax(axis=1), np.log(margins + 1e-3)
        means = np.bincount(answers, logs) / np.maximum(np.bincount(answers), 1)
        return Margins(
            float(np.percentile(margins, 1)),
            float(np.median(margins)),
            float(logs.std()),
            float((logs - means[answers]).std()),
            1 - np.bincount(answers).max() / len(answers),
            answers,
        )

    @property
    def look_trained(self) -> bool:
        is_sure = _SURE_MARGIN < self.low < _EXPLODING_MARGIN and self.spread < _MOST_SPREAD
        return is_sure and self.other_answers > _FEWEST_OTHER_ANSWERS

    def rival(self, usual: "Margins") -> bool:
        """Whether they look trained and steady, and are of other answers, which vary."""
        differ = (self.answers != usual.answers).mean() > _NOTABLE_DIFFERENCE
        is_learned = self.look_trained and self.scatter > _LEAST_SCATTER
        is_steady = self.spread < max(usual.spread, _STEADY_SPREAD)
        return bool(is_learned and is_steady and self.other_answers > _VARIED_ANSWERS and differ)


def nonlinearity_by_weights(read: ReadWith, usual: Reading) -> Assumption | None:
    """The one nonlinearity under which the network looks trained, if there is just one."""
    assumed = usual.assumption("nonlinearity")
    if not assumed or not assumed.question or usual.decision.predicts:
        return None
    choices = [assumed.flags, *assumed.question.answers]
    trained = [choice for choice in choices if Margins.of(read(choice), _SHORT).look_trained]
    if len(trained) != 1:
        return None
    others = tuple(other for other in (assumed.flags, *assumed.alternatives) if other != trained[0])
    cell = trained[0]["nonlinearity"]
    text = f"the cell is {cell}, as only then is it sure of its answers (--nonlinearity)"
    return Assumption(text, others, trained[0])


def with_doubt_of_pooling(read: ReadWith, usual: Reading, seconds: float = math.inf) -> Reading:
    """Open the choice of pooling if the network looks better trained under another.

    That never settles it: a network that averages its states is often surest of its last one.
    """
    assumed = usual.assumption("pooling")
    if not assumed or assumed.question or usual.decision.predicts:
        return usual
    others = tuple({"pooling": pooling} for pooling in ("max", "mean"))
    if assumed.flags["pooling"] != "last" or not _seems_pooled(read, usual, seconds):
        return usual
    if seconds < math.inf and not _seems_pooled(read, usual, math.inf):  # few words may mislead
        return usual
    question = Ambiguity("how it pools its states, though its weights suggest that it does", others)
    doubted = replace(assumed, question=question)
    return replace(usual, assumptions=[doubted if a is assumed else a for a in usual.assumptions])


def _seems_pooled(read: ReadWith, usual: Reading, seconds: float) -> bool:
    """Its greatest states look trained, or its last one overshoots on longer words.

    A network that averages has to push its later states far, to outweigh the earlier ones.
    """
    margins = partial(Margins.of, seconds=seconds)
    short, longer = margins(usual, _SHORT), margins(usual, _LONGER)
    greatest = read({"pooling": "max"})
    if margins(greatest, _LONGER).rival(longer):
        return True
    # On short words the greatest state is often the last, and sure for that reason.
    if short.low < _SURE_MARGIN and margins(greatest, _SHORT).rival(short):
        return True
    top = usual.wiring.levels[-1].directions[0] if usual.wiring else None
    is_bounded = top is not None and top.gates > 1  # a ReLU's states grow anyway
    wavers = min(short.low, longer.low) < _SURE_MARGIN
    if not (is_bounded and wavers and longer.median > max(_OVERSHOOT, 2 * short.median)):
        return False
    return longer.median > 1.5 * margins(read({"pooling": "mean"}), _LONGER).median
