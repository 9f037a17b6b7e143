"""What a language model brings to the trainer and the checkpoint.

The module is a `Classifier` of prefixes, whose classes are the symbols and then the end. It
reads one more row, the start of the word, or its bias alone would have to predict the first symbol.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.language_models import SteppedLanguageModel
from rnn2fsa.networks.recurrent.classifier import Classifier, Shape
from rnn2fsa.networks.recurrent.network import RecurrentNetwork
from rnn2fsa.networks.training.pacing import Pace

NAME = "language model"

_SYMBOLS_A_STEP = 3000
_BANDS = 3  # of lengths in a batch, each padded apart
_SYMBOLS_SCORED = 40_000
_FLOATS_AT_ONCE = 1 << 22
_UNLABELLED = -100  # what `cross_entropy` ignores


class Predicting:
    """The loss is the cross-entropy of the next symbol, in nats."""

    def __init__(
        self, module: Classifier, training: WordBatch, development: WordBatch, pace: Pace
    ) -> None:
        self._module, self._training = module, training
        scored = _by_length(development.take(next(development.chunks(_SYMBOLS_SCORED))))
        self._scored = scored.take(pace.to_check(scored))
        length = float(training.lengths.mean())
        self._count = max(
            pace.batch_size(int(min(_SYMBOLS_A_STEP / (length + 1), 512)), length), _BANDS
        )

    def loss(self, rng: np.random.Generator, step: int) -> Tensor:
        words = self._training.take(rng.integers(len(self._training), size=self._count))
        return self._mean_loss(_by_length(words))

    def score(self) -> float:
        return -float(self._mean_loss(self._scored))

    def _mean_loss(self, words: WordBatch) -> Tensor:
        """Of words in order of length."""
        symbols, end = len(words.symbols) + len(words), self._module.fc.out_features - 1
        losses = []
        for part in words.chunks(min(symbols // _BANDS, _FLOATS_AT_ONCE // end) + 1):
            some = words.take(part)
            targets = np.full((len(some), some.lengths[-1] + 1), _UNLABELLED)
            targets[np.arange(targets.shape[1]) < some.lengths[:, None]] = some.symbols
            rows = np.insert(np.maximum(targets[:, :-1], 0), 0, end, axis=1)
            scores = self._module(self._tensor(rows))[:, 1:].flatten(0, 1)
            targets[np.arange(len(some)), some.lengths] = end
            losses.append(cross_entropy(scores, self._tensor(targets.ravel()), reduction="sum"))
        return torch.stack(losses).sum() / symbols

    def _tensor(self, array: Ints) -> Tensor:
        return torch.as_tensor(array, dtype=torch.int64, device=self._module.fc.weight.device)


def _by_length(words: WordBatch) -> WordBatch:
    return words.take(np.argsort(words.lengths, kind="stable"))


def predicts(checkpoint: Any) -> bool:
    architecture = checkpoint.get("architecture")
    return isinstance(architecture, dict) and str(architecture.get("name")) == NAME


def build(settings: dict[str, Any], symbols: int, outputs: int) -> Classifier:
    if outputs != symbols + 1:
        raise InputError("The checkpoint lacks an output for each symbol and the end. Train again.")
    return Classifier(Shape(**settings), outputs, outputs)


def as_model(
    module: Classifier, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
) -> SteppedLanguageModel:
    *rows, boundary = range(len(outputs))
    weights = replace(module.weights(), symbol_rows=tuple(rows), start_rows=(boundary,))
    network = RecurrentNetwork(weights, alphabet, range(len(outputs)), device=device)
    return SteppedLanguageModel(network, rows, boundary)
