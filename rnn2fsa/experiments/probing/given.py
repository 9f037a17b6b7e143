"""Encoders that come ready: pretrained word vectors, or the user's function."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import torch

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.spelling import quoted
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.probing.encoders import Encoder
from rnn2fsa.experiments.text.plain import UNKNOWN
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.loading.live.guard import summary
from rnn2fsa.loading.live.user_code import run_user_code
from rnn2fsa.loading.options import ModelOptions

_SENTENCES_A_CALL = 512
_MOST_NUMBERS = 16_384  # in one vector


class AveragedVectors(Encoder):
    def __init__(self, vectors: Mapping[str, Floats]) -> None:
        self._vectors = {UNKNOWN: np.zeros_like(next(iter(vectors.values()))), **vectors}

    def sentence_vectors(self, sentences: Sequence[Words]) -> Floats:
        return np.stack([np.mean([self._vectors[w] for w in s], axis=0) for s in sentences])

    def spelled(self, sentences: Sequence[Words]) -> Sequence[Words]:
        return [tuple(w if w in self._vectors else UNKNOWN for w in s) for s in sentences]


class Function(Encoder):
    """It gets a list of strings, with a space between words, and returns a vector for each."""

    def __init__(self, name: str) -> None:
        try:
            self._function: Callable[..., Any] = run_user_code(name, None, ModelOptions())[0]
        except InputError as error:
            cause = summary(error.__cause__) if error.__cause__ else "it is no function"
            raise InputError(
                f"Cannot run --model {name}: {cause}. Name a function from a list of sentences to "
                "their vectors, as in my_module:encode."
            ) from None
        self._name, self._width = name, 0

    def sentence_vectors(self, sentences: Sequence[Words]) -> Floats:
        texts = [" ".join(sentence) for sentence in sentences]
        firsts = range(0, len(texts), _SENTENCES_A_CALL)
        return np.concatenate([self._call(texts[i : i + _SENTENCES_A_CALL]) for i in firsts])

    def _call(self, texts: list[str]) -> Floats:
        try:
            with torch.no_grad():
                result = self._function(texts)
            result = result.detach().float().cpu().numpy() if torch.is_tensor(result) else result
            vectors = np.asarray(result, np.float32)
        except Exception as error:  # the user's code may raise anything
            raise InputError(
                f"{self._name} failed on sentences such as {quoted(texts[0])}: {summary(error)}. "
                "It gets a list of strings, and returns a vector of one size for each."
            ) from error
        self._width = self._width or (vectors.shape or (0,))[-1]
        fits = vectors.shape == (len(texts), self._width) and 0 < self._width <= _MOST_NUMBERS
        if not fits or not np.isfinite(vectors).all():
            raise InputError(
                f"{self._name} gave an array of shape {vectors.shape} for {len(texts)} sentences. "
                f"Return a row for each, always as long, of up to {_MOST_NUMBERS:,} finite numbers."
            )
        return vectors
