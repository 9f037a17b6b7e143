"""Running someone's own forward pass, whose layout of input and output is found by trial."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.loading.inference.decisions import Decision
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.inference.whole_words import BlackBox

_PAIRS_AT_ONCE = 1 << 22  # of positions, as attention holds them

# How to cut (words, outputs) from a result, and whether that takes a last step.
_CUTS: tuple[tuple[Callable[[Floats, int, int], Floats | None], bool], ...] = (
    (lambda y, n, t: y.reshape(n, -1) if _has_one_row_each(y, n) else None, False),
    (lambda y, n, t: y[:, -1] if y.shape[:2] in ((n, t), (n, t + 1)) else None, True),
    (lambda y, n, t: y[-1] if y.shape[:2] in ((t, n), (t + 1, n)) else None, True),
    (lambda y, n, t: y[-1:] if n == 1 and y.shape[:1] == (t,) else None, True),
)


@dataclass(frozen=True)
class Call:
    """One way to hand a (words, length) block of input rows to a model."""

    text: str
    run: Callable[[Ints], Floats]
    rows: int
    one_hot: bool
    batched: bool = True
    takes_empty: bool = True
    gives_probabilities: Callable[[Ints], bool | None] = lambda block: None
    padding_row: int = 0  # where the model does not say, the usual one

    def probe(self, count: int, length: int) -> Ints:
        """Words to try it on. They hold no padding, which a model may count to find lengths."""
        rows = np.arange(self.rows)
        if self.rows > 2 and not self.one_hot:
            rows = rows[rows != self.padding_row]
        block = np.random.default_rng(length).choice(rows, (count, length))
        block[0, 0] = rows[-1]
        return block


@dataclass(frozen=True)
class Forward:
    call: Call
    cut: Callable[[Floats, int, int], Floats | None]
    last_step: bool

    def __call__(self, block: Ints) -> Floats:
        """(words, outputs)"""
        count = max(_PAIRS_AT_ONCE // max(block.shape[1], 16) ** 2, 1) if self.call.batched else 1
        return np.concatenate(
            [self._run(block[i : i + count]) for i in range(0, len(block), count)]
        )

    def _run(self, block: Ints) -> Floats:
        result = self.call.run(block)
        outputs = self.cut(result, *block.shape)
        if outputs is None and len(block) == 1:  # squeeze() may have taken the batch away
            outputs = self.cut(np.stack([result] * 2), 2, block.shape[1])
            outputs = None if outputs is None else outputs[:1]
        if outputs is None or outputs.ndim > 2:
            raise ValueError(f"its result has the shape {result.shape}")
        return outputs.reshape(len(block), -1)

    def on_empty_word(self) -> Floats | None:
        try:
            outputs = self(np.zeros((1, 0), int))[0] if self.call.takes_empty else None
        except Exception:  # most models cannot take it
            return None
        return None if outputs is None or np.isnan(outputs).any() else outputs


def find_forward(calls: Iterable[Call], length: int | None, remedy: str) -> Forward:
    """The first call that treats words apart from one another, and reads more than their end."""
    forgetful, failures = None, []
    for call in calls:
        for cut, last_step in _CUTS:
            forward = Forward(call, cut, last_step)
            try:
                _check_layout(forward, length)
                if _reads_early_symbols(forward, length):
                    return forward
                forgetful = forgetful or (None if last_step else forward)
            except Exception as error:  # the user's code may raise anything
                failures.append((call, error))
    if forgetful:
        return forgetful
    call, cause = next((f for f in failures if isinstance(f[1], _Unsteady)), failures[0])
    raise InputError(f"it cannot be called on {call.text}: {summary(cause)}. {remedy}") from cause


class ForwardModel(BlackBox):
    """A model that answers by its own forward pass, in batches of one length."""

    def __init__(self, feeding: Feeding, decision: Decision, forward: Forward) -> None:
        super().__init__(feeding, decision)
        self.forward = forward
        self.floats_per_symbol += feeding.rows * forward.call.one_hot
        self.of_empty = forward.on_empty_word()
        self._marked = bool(feeding.start_rows or feeding.end_rows or feeding.pad_to)

    def can_answer(self, word: Word) -> bool:
        return bool(word) or self._marked or self.of_empty is not None

    def scores(self, words: WordBatch) -> Floats:
        scores = np.zeros((len(words), len(self.classes)), np.float32)
        asked = np.maximum(words.lengths, self.can_answer(())) > 0
        scores[asked] = super().scores(words.take(asked))
        return scores

    def outputs(self, rows: WordBatch) -> Floats:
        cuts = [0, *(np.flatnonzero(np.diff(rows.lengths)) + 1), len(rows)]
        parts = []
        for first, last in pairwise(cuts):
            block = rows.symbols[rows.offsets[first] : rows.offsets[last]]
            block = block.reshape(last - first, rows.lengths[first])
            try:
                parts.append(self.forward(block))
            except Exception as error:  # the user's code may raise anything
                raise InputError(
                    f"The model failed on {block.shape[1]:,} inputs: {summary(error)}. Wrap it so "
                    "that it answers for words of any length, as by cutting them."
                ) from error
        outputs = np.concatenate(parts, dtype=np.float32)
        if self.decision.probabilities:
            check_probabilities(outputs)
        return outputs


def look_like_probabilities(outputs: Floats) -> bool:
    return not ((outputs < 0) | (outputs > 1 + 1e-6)).any()


def check_probabilities(outputs: Floats) -> None:
    if not look_like_probabilities(outputs):
        raise InputError(
            f"The model gave scores from {outputs.min():g} to {outputs.max():g}, which are not "
            "probabilities. Give --scores logits, or return one score for each class."
        )


def summary(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:200].rstrip('.')}" if lines else repr(error)


class _Unsteady(ValueError):
    def __str__(self) -> str:
        return "it gave two answers for one word, as if it kept a state or drew random numbers"


def _has_one_row_each(result: Floats, count: int) -> bool:
    *leading, last = [size for size in result.shape if size != 1] or [1]
    return leading == [count] or (not leading and count in (1, last))


def _check_layout(forward: Forward, length: int | None) -> None:
    widths = set()
    for count, steps in ((3, 5), (2, 7), (4, 2)):
        block = forward.call.probe(count, length or steps)
        together = forward(block)
        if not np.allclose(together, forward(block), rtol=1e-5, atol=1e-6, equal_nan=True):
            raise _Unsteady
        alone = np.concatenate([forward(word[None]) for word in block[::-1]])[::-1]
        rounding = 1e-2 if together.dtype == np.float16 else 1e-4
        if together.shape != alone.shape or not np.allclose(together, alone, rounding, rounding):
            raise ValueError("a word's answer depends on the other words of its batch")
        widths.add(together.shape[1])
    if len(widths) > 1:
        raise ValueError("the number of its outputs changes with the input")


def _reads_early_symbols(forward: Forward, length: int | None) -> bool:
    """Fed in the wrong layout, a model reads each symbol as a word of its own."""
    block = forward.call.probe(12, length or 3)
    block[:, -1] = block[0, -1]
    outputs = [forward(word[None]) for word in block] + [forward(block[:1, -(length or 2) :])]
    return not np.allclose(outputs, outputs[0], rtol=0, atol=1e-6)
