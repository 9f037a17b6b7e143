"""Checking a reading of the weights against the model's own forward pass."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.inference.whole_words import WholeWordNetwork
from rnn2fsa.loading.live.forwards import (
    ForwardModel,
)
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.recurrent.torch_cells import TorchCells

_SHORT_LENGTHS = (1, 2, 3, 5, 8, 13)
_LONG_LENGTHS = (50, 600)
_WORDS_OF_A_LENGTH = 8
_MOST_SYMBOLS_CHECKED = 60_000
_ENDINGS: dict[str, Callable[[torch.Tensor], torch.Tensor]] = {
    "": lambda values: values,
    "sigmoid": torch.sigmoid,
    "softmax": lambda values: values.softmax(dim=1),
    "log-softmax": lambda values: values.log_softmax(dim=1),
}


class OwnOutputs:
    """The model's own outputs on short words, which hold every symbol, and on long ones."""

    def __init__(self, own: ForwardModel) -> None:
        self._own = own
        rng, symbols = np.random.default_rng(0), len(own.alphabet)
        lengths = np.repeat(_SHORT_LENGTHS, _WORDS_OF_A_LENGTH)
        every = np.resize(rng.permutation(symbols)[:_MOST_SYMBOLS_CHECKED], (symbols // 3 + 1, 3))
        short = [*(rng.integers(symbols, size=n) for n in lengths), *every[:_MOST_SYMBOLS_CHECKED]]
        short += [np.zeros(0, int)] * own.can_answer(())
        self._short = WordBatch.of(sorted(short, key=len))
        lengths = np.repeat(_LONG_LENGTHS, _WORDS_OF_A_LENGTH)
        self._long = WordBatch.of(rng.integers(symbols, size=n) for n in lengths)
        if own.feeding.pad_to:
            marks = len(own.feeding.start_rows + own.feeding.end_rows)
            self._short = self._short.take(self._short.lengths + marks <= own.feeding.pad_to)

    @cached_property
    def _of_short(self) -> Floats:
        return self._own.outputs(self._own.feeding.fed(self._short))

    def fit(self, reading: Reading) -> bool:
        ours = torch.tensor(_outputs(reading, self._short))
        if ours.shape != self._of_short.shape:
            return False
        for name, ending in _ENDINGS.items():
            if np.allclose(ending(ours), self._of_short, rtol=1e-4, atol=2e-5):
                return self._same_threshold(reading, name) and self._fit_long(reading, ending)
        return False

    def _same_threshold(self, reading: Reading, ending: str) -> bool:
        """Whether both decide alike, where the threshold is on a probability."""
        own, ours = self._own.decision, reading.decision
        if not own.on_threshold:
            return True
        if own.probabilities == ours.probabilities:
            return ending in ("", "log-softmax")
        return own.probabilities and ending == (
            "softmax" if self._of_short[0, 1:].size else "sigmoid"
        )

    def _fit_long(self, reading: Reading, ending: Callable[[torch.Tensor], torch.Tensor]) -> bool:
        """Rounding grows along a word, but a model that cuts long words is further off."""
        try:
            theirs = self._own.outputs(self._own.feeding.fed(self._long))
        except InputError:
            return bool(self._own.feeding.pad_to)
        ours = ending(torch.tensor(_outputs(reading, self._long))).numpy()
        close = np.isclose(ours, theirs, rtol=1e-3, atol=1e-3, equal_nan=True).all(axis=1)
        return bool(close.reshape(len(_LONG_LENGTHS), -1).mean(axis=1).min() >= 0.75)


def _outputs(reading: Reading, words: WordBatch) -> Floats:
    """A reading's outputs before the decision."""
    model = reading.model
    if isinstance(model, WholeWordNetwork):
        return model.outputs(model.feeding.fed(words))
    assert isinstance(model, RecurrentNetwork)
    head = tuple(dense for dense in model.weights.head if dense is not reading.decision.fold)
    return TorchCells(replace(model.weights, head=head)).scores(words)
