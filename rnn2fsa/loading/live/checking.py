"""Checking a fast copy of a model against the model's own forward pass."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import ModelFailure
from rnn2fsa.loading.inference.decisions import Decision
from rnn2fsa.loading.live.forwards import ForwardModel
from rnn2fsa.networks.protocol import Model

Logits = Callable[[WordBatch], Floats]

OTHER_OUTPUTS = "its outputs differ from ours on short words"

_SHORT_LENGTHS = (1, 2, 3, 5, 8, 13)
_LONG_LENGTHS = (50, 600, 2100)
_WORDS_OF_A_LENGTH = 8
_MOST_SYMBOLS_CHECKED = 60_000
_CLEAR_MARGIN = 0.01
_SATURATED = 12.0  # past this logit, single precision keeps two digits of a probability's distance
_ENDINGS: dict[str, Callable[[Tensor], Tensor]] = {
    "": lambda values: values,
    "sigmoid": torch.sigmoid,
    "softmax": lambda values: values.softmax(dim=1),
    "log-softmax": lambda values: values.log_softmax(dim=1),
    "tanh": torch.tanh,
    "sigmoid and softmax": lambda values: values.sigmoid().softmax(dim=1),
    "sigmoid and log-softmax": lambda values: values.sigmoid().log_softmax(dim=1),
}


class _Trial:
    """Some words, and what the model itself makes of them."""

    def __init__(self, own: ForwardModel, words: WordBatch, may_squash: bool = True) -> None:
        self.words = words
        rows = own.feeding.fed(words)
        self.outputs = self.logits = own.outputs(rows)
        self.scores = own.decided(self.outputs)
        if may_squash and (run := own.forward.call.run_to_logits):
            forward = replace(own.forward, call=replace(own.forward.call, run=run))
            self.logits = replace(own, forward=forward, decision=Decision(())).outputs(rows)
        self.is_squashed = not np.array_equal(self.logits, self.outputs, equal_nan=True)

    def close(self, logits: Floats, ending: str, tolerance: float) -> Bools:
        """Whether each word's outputs are ours, judged before the ending saturates them."""
        ours = _ENDINGS[ending](torch.tensor(logits)).numpy()
        # A sum errs by a share of its terms, however near to zero it comes.
        sizes = np.nan_to_num(np.abs(logits)).max(axis=1, keepdims=True)
        usual = max(np.quantile(sizes, 0.5, method="lower"), 1)
        rounding = tolerance / 5 * np.maximum(sizes, usual)
        floor = tolerance / 5 if ending else tolerance / 5 * usual
        close = np.isclose(ours, self.outputs, tolerance, floor, equal_nan=True)
        if self.is_squashed:
            close &= np.isclose(logits, self.logits, tolerance, rounding, equal_nan=True)
        elif ending not in ("", "log-softmax"):
            close &= np.abs(logits) < _SATURATED
        return np.asarray(close.all(axis=1) | _overflowed(logits) & _overflowed(self.logits))

    def changed_answers(self, scores: Floats, rounding: float) -> Bools:
        """Where the answers differ, and not because both are near a tie."""
        is_clear = np.maximum(_margins(scores), _margins(self.scores)) > _CLEAR_MARGIN * rounding
        is_clear &= ~(_overflowed(scores) & _overflowed(self.logits))
        return np.asarray(is_clear & (scores.argmax(axis=1) != self.scores.argmax(axis=1)))


class CopyCheck:
    """The strict test that any copy must pass, whether read from weights or cut from `forward`."""

    def __init__(self, own: ForwardModel, rounding: float = 1, *, brief: bool = False) -> None:
        """`rounding` is how many times more than usual the model's own arithmetic errs.

        A `brief` check is for layers that are already known to treat long words as short ones.
        """
        self.own, self._rounding = own, rounding
        self._long_lengths = _LONG_LENGTHS[: 1 if brief else None]
        self._rng = np.random.default_rng(0)
        self._long: dict[int, _Trial] = {}

    @np.errstate(invalid="ignore", over="ignore")
    def mismatch(self, copy: Model, decision: Decision, logits: Logits) -> str:
        """How the copy differs from the model, or "" if it passes.

        `logits` gives the copy's outputs before its last sigmoid or softmax, and its decision.
        """
        try:
            short = self._short
        except ModelFailure:
            return "it fails on long words"
        ours = logits(short.words)
        if ours.shape != short.outputs.shape:
            return OTHER_OUTPUTS
        scores = copy.scores(short.words)
        endings = (
            name for name in _ENDINGS if short.close(ours, name, 1e-4 * self._rounding).all()
        )
        ending = next(
            (name for name in endings if self._decide_alike(scores, ours, decision, name)), None
        )
        if ending is None or short.changed_answers(scores, self._rounding).any():
            return OTHER_OUTPUTS
        if kept := self._cut_length():
            return f"it keeps only {kept:,} symbols of a long word"
        try:
            for trial in self._long_trials():
                # Near a tipping point rounding grows, so one word may stray if its answer holds.
                strays = np.count_nonzero(
                    ~trial.close(logits(trial.words), ending, 5e-3 * self._rounding)
                )
                changed = trial.changed_answers(copy.scores(trial.words), self._rounding)
                if strays > 1 or changed.any():
                    return f"it differs from ours on words of {trial.words.lengths[0]:,} symbols"
        except ModelFailure:
            return "it fails on long words"
        return ""

    def _decide_alike(
        self, scores: Floats, logits: Floats, decision: Decision, ending: str
    ) -> bool:
        """Equal margins, or an ending that cannot move a word across the threshold."""
        own, theirs = self.own.decision, self._short.scores
        if _lead_alike(scores, theirs):
            return True
        if not own.on_threshold and ending.startswith(
            "sigmoid and"
        ):  # whose ties a copy must share
            return _lead_alike(scores, self.own.decided(torch.tensor(logits).sigmoid().numpy()))
        if not own.on_threshold:
            return ending.endswith("softmax")
        is_probability = ending == ("softmax" if self.own.width > 1 else "sigmoid")
        return is_probability and own.probabilities and not decision.probabilities

    def _cut_length(self) -> int | None:
        feeding, call = self.own.feeding, self.own.forward.call
        kept = call.cut_length(call.probe(1, self.own.forward.probe_length))
        if kept is None:
            return None
        longest = feeding.fed(WordBatch.of([np.zeros(min(kept, 1 << 20) + 1, int)])).lengths[0]
        return kept if longest > min(kept, 1 << 20) else None

    @cached_property
    def _short(self) -> _Trial:
        """Random words, runs of one symbol, and words that hold every symbol between them."""
        own, rng, symbols = self.own, self._rng, len(self.own.alphabet)
        lengths = np.repeat(_SHORT_LENGTHS, _WORDS_OF_A_LENGTH)
        words = [rng.integers(symbols, size=length) for length in lengths]
        words += [np.full(_SHORT_LENGTHS[-1], symbol) for symbol in range(min(symbols, 8))]
        every = rng.permutation(symbols)[:_MOST_SYMBOLS_CHECKED]
        words += [*np.resize(every, (len(every) // 3 + 1, 3))]
        words += [np.zeros(0, int)] * own.can_answer(())
        batch = WordBatch.of(sorted(words, key=len))
        if own.feeding.pad_to:
            batch = batch.take(own.feeding.fed(batch).lengths <= own.feeding.pad_to)
        return _Trial(own, batch)

    def _long_trials(self) -> Iterator[_Trial]:
        own = replace(self.own, forward=replace(self.own.forward, recurrent=True))
        room = own.feeding.pad_to - len(own.feeding.start_rows + own.feeding.end_rows)
        fitting = (room // 2, room - 1, room) if room > _SHORT_LENGTHS[-1] else ()
        for length in (*fitting, *(length for length in self._long_lengths if length > room)):
            if length not in self._long:
                words = WordBatch.of(self._long_words(length))
                self._long[length] = _Trial(own, words, self._short.is_squashed)
            yield self._long[length]

    def _long_words(self, length: int) -> Iterator[Ints]:
        """Random and pumped words, some of which begin or end with a word of each answer."""
        short, symbols = self._short, len(self.own.alphabet)
        for period in (length, length, length, length, 1, 1, 2, 3):
            yield np.resize(self._rng.integers(symbols, size=period), length)
        _, lasts = np.unique(short.scores.argmax(axis=1)[::-1], return_index=True)
        for index in lasts[:2].tolist():
            example = short.words[len(short.words) - 1 - index][:length]
            filler = self._rng.integers(symbols, size=length - len(example))
            yield from (np.concatenate([example, filler]), np.concatenate([filler, example]))


def _lead_alike(first: Floats, second: Floats) -> bool:
    return np.allclose(first - first[:, :1], second - second[:, :1], 1e-3, 1e-3, equal_nan=True)


def _overflowed(outputs: Floats) -> Bools:
    """Past that, infinities and NaN come in no fixed order, and no proof holds."""
    return np.asarray(~(np.abs(outputs) < 1e30).all(axis=1))


def _margins(scores: Floats) -> Floats:
    ranked = np.sort(scores, axis=1)
    return np.asarray(ranked[:, -1] - ranked[:, -2])
