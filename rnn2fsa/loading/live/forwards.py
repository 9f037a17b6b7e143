"""Running someone's own forward pass, whose layout of input and output is found by trial."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
from torch import Tensor, nn

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError, ModelFailure
from rnn2fsa.loading.inference.decisions import Decision, decide
from rnn2fsa.loading.inference.feeding import Feeding
from rnn2fsa.loading.inference.whole_words import BlackBox
from rnn2fsa.loading.live.guard import HoldsUserCode, running_user_code
from rnn2fsa.loading.options import ModelOptions

_PAIRS_AT_ONCE = 1 << 22  # of positions, as attention holds them
_SYMBOLS_AT_ONCE = 1 << 15
_PROBE_SHAPES = (((3, 5), (2, 7), (4, 2)), ((3, 2), (2, 3)))  # the second for very few positions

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
    run_to_logits: Callable[[Ints], Floats] | None = None  # without its last sigmoid or softmax
    cut_length: Callable[[Ints], int | None] = lambda block: None  # where it cuts longer inputs
    batch_size: int | None = None  # where it takes no other
    module: nn.Module | None = None  # where it is one, with a `run` from tensor to tensor
    result: Callable[[Tensor], Tensor] | None = None
    logits: Callable[[Tensor], Tensor] | None = None

    def probe(self, count: int, length: int) -> Ints:
        """Words to try it on. They hold no padding, which a model may count to find lengths."""
        rows = np.arange(self.rows)
        if self.rows > 2 and not self.one_hot:
            rows = rows[rows != self.padding_row]
        block = np.random.default_rng(length).choice(rows, (count, length))
        block[0, 0] = rows[-1]
        return block


@dataclass(frozen=True)
class Forward(HoldsUserCode):
    call: Call
    cut: Callable[[Floats, int, int], Floats | None]
    last_step: bool
    probe_length: int  # of inputs that it is known to take
    recurrent: bool = False  # once it is known that its memory grows only with the length

    def __call__(self, block: Ints) -> Floats:
        """(words, outputs)"""
        length = max(block.shape[1], 16)
        count = _SYMBOLS_AT_ONCE // length if self.recurrent else _PAIRS_AT_ONCE // length**2
        count = self.call.batch_size or max(count, 1) if self.call.batched else 1
        with running_user_code():
            parts = [self._run(block[i : i + count]) for i in range(0, len(block), count)]
        return np.concatenate(parts)

    def _run(self, block: Ints) -> Floats:
        count = len(block)
        block = np.resize(block, (self.call.batch_size or count, block.shape[1]))
        result = self.call.run(block)
        outputs = self.cut(result, *block.shape)
        if outputs is None and len(block) == 1:  # squeeze() may have taken the batch away
            outputs = self.cut(np.stack([result] * 2), 2, block.shape[1])
            outputs = None if outputs is None else outputs[:1]
        if outputs is None or outputs.ndim > 2:
            raise ValueError(f"its result has the shape {result.shape}")
        return outputs.reshape(len(block), -1)[:count]

    def takes(self, length: int) -> bool:
        try:
            self(self.call.probe(1, length))
        except ModelFailure:
            return False
        return True

    def on_empty_word(self) -> Floats | None:
        try:
            outputs = self(np.zeros((1, 0), int))[0] if self.call.takes_empty else None
        except ModelFailure:  # most models cannot take it
            return None
        return None if outputs is None or np.isnan(outputs).any() else outputs


def find_forward(calls: Iterable[Call], length: int | None, remedy: str) -> Forward:
    """The first call that treats words apart from one another, and reads more than their end."""
    forgetful, failures = None, []
    calls = list(calls)
    for shapes in _PROBE_SHAPES[: 1 if length else 2]:
        for call, (cut, last_step) in product(calls, _CUTS):
            forward = Forward(call, cut, last_step, length or shapes[1][1])
            try:
                _check_layout(forward, [(count, length or steps) for count, steps in shapes])
                if _reads_early_symbols(forward, length):
                    return forward
                forgetful = forgetful or (None if last_step else forward)
            except ValueError as error:
                failures.append((call, error))
        if forgetful:
            return forgetful
        if any(isinstance(error, _Unsteady) for _, error in failures):
            break
    call, cause = next((f for f in failures if isinstance(f[1], _Unsteady)), failures[0])
    raise InputError(f"it cannot be called on {call.text}: {cause}. {remedy}") from cause


@dataclass(eq=False, repr=False)
class ForwardModel(BlackBox):
    """A model that answers by its own forward pass, in batches of one length."""

    feeding: Feeding
    decision: Decision
    forward: Forward
    width: int  # how many outputs it has
    gives_probabilities: bool

    def __post_init__(self) -> None:
        super().__init__(self.feeding, self.decision)
        self.floats_per_symbol += self.feeding.rows * self.forward.call.one_hot
        self._takes_empty = self.forward.on_empty_word() is not None

    def answering(self, alphabet: Alphabet, options: ModelOptions) -> "ForwardModel":
        """The same code, with other names for its symbols or another decision."""
        decision, _ = decide(self.width, self.gives_probabilities, options, {})
        return replace(self, feeding=replace(self.feeding, alphabet=alphabet), decision=decision)

    def can_answer(self, word: Word) -> bool:
        feeding = self.feeding
        is_fed = word or feeding.start_rows or feeding.end_rows or feeding.pad_to
        return bool(is_fed) or self._takes_empty

    def recomputed(self, words: Sequence[Word]) -> list[Output]:
        return self.settled(words, self.scores)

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
            except ModelFailure as error:
                raise ModelFailure(self._failure(block, error)) from error.__cause__
        outputs = np.concatenate(parts, dtype=np.float32)
        if self.decision.probabilities:
            check_probabilities(outputs)
        return outputs

    def _failure(self, block: Ints, error: ModelFailure) -> str:
        """Learned positions, for one, make a model fail on every word past some length."""
        marks = len(self.feeding.start_rows + self.feeding.end_rows)
        length = block.shape[1]
        failed = f"The model failed on a word of {length - marks:,} symbols: {error}."

        shortest, takes = self.forward.probe_length, self.forward.takes
        if length <= shortest or takes(length):
            return f"{failed} Make it answer for every word."
        taken = bisect_left(range(shortest, length), True, key=lambda steps: not takes(steps))
        longest = shortest + taken - 1 - marks
        return f"{failed} It takes up to {longest:,} symbols, so give --max-length {longest}."


def look_like_probabilities(outputs: Floats) -> bool:
    return not ((outputs < 0) | (outputs > 1 + 1e-6)).any()


def check_probabilities(outputs: Floats) -> None:
    if not look_like_probabilities(outputs):
        raise ModelFailure(
            f"The model gave scores from {outputs.min():g} to {outputs.max():g}, which are not "
            "probabilities. Give --scores logits, or return one score for each class."
        )


class _Unsteady(ValueError):
    def __str__(self) -> str:
        return "it gave two answers for one word, as if it kept a state or drew random numbers"


def _has_one_row_each(result: Floats, count: int) -> bool:
    *leading, last = [size for size in result.shape if size != 1] or [1]
    return leading == [count] or (not leading and count in (1, last))


def _check_layout(forward: Forward, shapes: list[tuple[int, int]]) -> None:
    widths = set()
    for shape in shapes:
        block = forward.call.probe(*shape)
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
