"""Networks that predict the next symbol, and the acceptors that a threshold makes of them."""

import math
from collections.abc import Iterable

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.predicting import END, UNUSED, Predictor, States
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import ACCEPTOR, Model, Stepper

END_CLASS = "<end>"

_CLEAR_MARGIN = 30.0
_TIE_BREAK = 1e-30  # lets a probability that equals the threshold accept


class LanguageModel(Model, Predictor):
    """As a classifier, it answers with its likeliest next symbol.

    The scores of `network` are the raw outputs: logits, unless `are_probabilities`.
    """

    def __init__(
        self,
        network: Model,
        symbol_outputs: Iterable[int],
        end_output: int | None,
        *,
        are_probabilities: bool = False,
        reference: "LanguageModel | None" = None,
    ) -> None:
        self.reference: LanguageModel | None = reference
        self.network, self.has_end = network, end_output is not None
        self.alphabet = network.alphabet
        self.classes = (*self.alphabet, *[END_CLASS] * self.has_end)
        self._used = np.array([*symbol_outputs, *[end_output] * self.has_end])
        self._unused = np.setdiff1d(np.arange(len(network.classes)), self._used)
        self._are_probabilities = are_probabilities

    @property
    def kind(self) -> str:
        return "probabilistic"

    def scores(self, words: WordBatch) -> Floats:
        return self.after(words)[:, : len(self.classes)].astype(np.float32)

    def can_answer(self, word: Word) -> bool:
        return self.network.can_answer(word)

    def acceptor(self, threshold: float) -> Model:
        """Accept the words in which each symbol, and the end, has at least this probability."""
        return _Thresholded(self, threshold)

    def odds(self, states: States) -> Floats:
        """Like `predict`, but faster over a large vocabulary: in float32, and up to a factor."""
        return self.predict(states).astype(np.float32)

    def _distributions(self, outputs: Floats) -> Floats:
        weights = outputs.astype(np.float64)
        with np.errstate(invalid="ignore"):
            if not self._are_probabilities:
                weights = np.exp(weights - weights.max(axis=1, keepdims=True))
        totals = weights.sum(axis=1, keepdims=True)
        if not np.isfinite(totals).all():
            raise InputError(
                "The model's outputs overflowed to NaN or infinity. "
                "Check how it is read with `rnn2fsa inspect`."
            )
        # A model that cannot take the empty word gives zeros for it.
        weights = np.where(totals > 0, weights, 1)
        weights /= np.where(totals > 0, totals, weights.shape[1])
        rows = np.zeros((len(weights), len(self.alphabet) + 2))
        rows[:, : len(self._used)] = weights[:, self._used]
        rows[:, UNUSED] = weights[:, self._unused].sum(axis=1)
        return rows

    # A black box's state is the prefix itself.
    def begin(self, count: int) -> States:
        return np.zeros((count, 0), np.int32)

    def follow(self, states: States, symbols: Ints) -> States:
        return np.column_stack([states, symbols])

    def predict(self, states: States) -> Floats:
        return self.after(WordBatch.of_rows(states))

    def after(self, words: WordBatch) -> Floats:
        return self._distributions(self.network.scores(words))


class SteppedLanguageModel(LanguageModel, Stepper):
    network: Stepper

    @property
    def initial_state(self) -> Floats:
        return self.network.initial_state

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.network.step(states, symbols)

    def advance(self, states: Floats, words: WordBatch) -> Floats:
        return self.network.advance(states, words)

    def read(self, states: Floats) -> Floats:
        return self.predict(states)[:, : len(self.classes)].astype(np.float32)

    def acceptor(self, threshold: float) -> Model:
        return _SteppedThresholded(self, threshold)

    def begin(self, count: int) -> States:
        return self.initial_states(count)

    def follow(self, states: States, symbols: Ints) -> States:
        return self.step(states, symbols)

    def predict(self, states: States) -> Floats:
        return self._distributions(self.network.read(states))

    def odds(self, states: States) -> Floats:
        outputs = self.network.read(states)
        if self._are_probabilities or not np.isfinite(most := outputs.max(axis=1)).all():
            return self._distributions(outputs).astype(np.float32)
        outputs = np.exp(outputs - most[:, None])
        columns = np.append(self._used, [0] * (len(self.alphabet) + 2 - len(self._used)))
        odds = outputs.take(columns, axis=1)
        odds[:, len(self._used) :] = 0
        odds[:, UNUSED] = outputs[:, self._unused].sum(axis=1)
        return np.asarray(odds)


class _Thresholded(Model):
    classes = ACCEPTOR

    def __init__(self, model: LanguageModel, threshold: float) -> None:
        self.alphabet, self._model, self._threshold = model.alphabet, model, threshold
        if model.reference is not None and model.reference.can_answer(()):
            self.reference = model.reference.acceptor(threshold)

    def scores(self, words: WordBatch) -> Floats:
        return self._scores(self._model.logarithms(words)[1])

    def _scores(self, least_logs: Floats) -> Floats:
        margins = np.maximum(least_logs - math.log(self._threshold), -_CLEAR_MARGIN) + _TIE_BREAK
        return np.column_stack([np.zeros(len(margins)), margins]).astype(np.float32)


class _SteppedThresholded(Stepper, _Thresholded):
    """A state is the network's and a 1, or all zeros once a symbol was too unlikely."""

    _model: SteppedLanguageModel

    @property
    def initial_state(self) -> Floats:
        return np.append(self._model.initial_state, np.float32(1))

    def step(self, states: Floats, symbols: Ints) -> Floats:
        alive, after = np.flatnonzero(states[:, -1] > 0.5), np.zeros_like(states)
        chances = self._model.predict(states[alive, :-1])[np.arange(len(alive)), symbols[alive]]
        alive = alive[chances >= self._threshold]
        after[alive, :-1], after[alive, -1] = (
            self._model.step(states[alive, :-1], symbols[alive]),
            1,
        )
        return after

    def read(self, states: Floats) -> Floats:
        chances = (states[:, -1] > 0.5).astype(np.float64)
        if self._model.has_end:
            chances[chances > 0] = self._model.predict(states[chances > 0, :-1])[:, END]
        with np.errstate(divide="ignore"):
            return self._scores(np.log(chances))
