"""What language models and probabilistic automata share: a distribution after every prefix.

A distribution has a column for each symbol, then `END` for the end of the word, then `UNUSED` for
outputs that no word holds, such as a start symbol or padding.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError

END, UNUSED = -2, -1

MAX_SAMPLED_LENGTH = 100_000
MAX_SAMPLED_WORDS = 10_000_000

_LONGEST_SAMPLE, _ENDLESS_SAMPLE = 1000, 20
_FLOATS_AT_ONCE = 1 << 21
_MOST_WORDS_AT_ONCE = 4096
_FRUITLESS_WORDS = 20_000

States = NDArray[Any]  # a row, or a number, for each word


class Generated(NamedTuple):
    words: WordBatch
    ended: Bools  # rather than cut
    predictions: Floats  # as `Predictor.along` orders them, if they were asked for


class Predictor(ABC):
    """Without `has_end`, words never end, and a word's probability is that of beginning so."""

    alphabet: Alphabet
    has_end: bool

    def probability(self, word: str | Iterable[str]) -> float:
        return math.exp(self.log_probability(word))

    def log_probability(self, word: str | Iterable[str]) -> float:
        """The natural logarithm, which does not underflow on a long word."""
        batch = WordBatch.encode(self.alphabet, [self.alphabet.word(word)])
        return float(self.logarithms(batch)[0][0])

    def next_symbols(self, prefix: str | Iterable[str] = ()) -> dict[str | None, float]:
        """Each symbol's probability after the prefix. `None` is the end of the word."""
        row = self.after(WordBatch.encode(self.alphabet, [self.alphabet.word(prefix)]))[0]
        return dict(zip([*self.alphabet, *[None] * self.has_end], row.tolist(), strict=False))

    def sample(
        self, count: int, *, min_length: int = 0, max_length: int | None = None, seed: int = 0
    ) -> list[Word]:
        """Draw words by their probabilities, among those within the lengths (up to 1,000).

        Where words never end, each has `max_length` symbols, 20 by default.
        """
        usual = min_length + _LONGEST_SAMPLE if self.has_end else max(min_length, _ENDLESS_SAMPLE)
        longest = usual if max_length is None else max_length
        if not (0 <= min_length <= longest <= MAX_SAMPLED_LENGTH and seed >= 0) or not (
            0 <= count <= MAX_SAMPLED_WORDS
        ):
            raise InputError(
                f"Cannot draw {count:,} words of {min_length:,} to {longest:,} symbols with the "
                f"seed {seed}. Ask for 0 to {MAX_SAMPLED_WORDS:,} words of 0 to "
                f"{MAX_SAMPLED_LENGTH:,} symbols, with a seed from 0."
            )
        rng, tried = np.random.default_rng(seed), 0
        words: list[Word] = []
        while len(words) < count:
            tries = min(max(count - len(words), tried), self.words_at_once)
            drawn, ended, _ = self.generate(tries, longest, rng)
            fits = (ended | (not self.has_end)) & (drawn.lengths >= min_length)
            words += drawn.take(fits).decode(self.alphabet)
            tried += tries
            if tried * max(longest // 50, 1) > _FRUITLESS_WORDS * (len(words) + 1):
                raise InputError(
                    f"Only {len(words):,} of {tried:,} generated words had {min_length:,} to "
                    f"{longest:,} symbols. Widen --min-length and --max-length."
                )
        return words[:count]

    @abstractmethod
    def begin(self, count: int) -> States: ...

    @abstractmethod
    def follow(self, states: States, symbols: Ints) -> States: ...

    @abstractmethod
    def predict(self, states: States) -> Floats:
        """(states, symbols + 2), in float64."""

    @property
    def words_at_once(self) -> int:
        return min(max(_FLOATS_AT_ONCE // len(self.alphabet), 1), _MOST_WORDS_AT_ONCE)

    def along(self, words: WordBatch) -> Floats:
        """After every prefix: word `i` after `n` symbols is in row `offsets[i] + i + n`."""
        starts = words.offsets[:-1] + np.arange(len(words))
        rows = np.empty((len(words.symbols) + len(words), len(self.alphabet) + 2))
        if not len(words):
            return rows
        states = self.begin(len(words))
        rows[starts] = self.predict(states[:1])
        for step, (going, symbols) in enumerate(words.by_step(), 1):
            states = self.follow(states[: len(going)], symbols)
            rows[starts[going] + step] = self.predict(states)
        return rows

    def after(self, words: WordBatch) -> Floats:
        """After each whole word."""
        return self.along(words).take(words.offsets[1:] + np.arange(len(words)), axis=0)

    def logarithms(self, words: WordBatch) -> tuple[Floats, Floats]:
        """For each word, the log of its probability, and of that of its least likely step."""
        totals, least = np.zeros(len(words)), np.zeros(len(words))
        for part in words.chunks(max(_FLOATS_AT_ONCE // len(self.alphabet), 1)):
            some = words.take(part)
            taken = np.insert(some.symbols, some.offsets[1:], END)
            chances = self.along(some)[np.arange(len(taken)), taken]
            with np.errstate(divide="ignore"):
                logs = np.log(np.where((taken == END) & (not self.has_end), 1, chances))
            starts = some.offsets[:-1] + np.arange(len(some))
            totals[part] = np.add.reduceat(logs, starts)
            least[part] = np.minimum.reduceat(logs, starts)
        return totals, least

    def generate(
        self, count: int, longest: int, rng: np.random.Generator, keep: bool = False
    ) -> Generated:
        """Unused outputs are never drawn. With `keep`, every prediction is returned."""
        width, going, states = len(self.alphabet), np.arange(count), self.begin(count)
        lengths, ended = np.zeros(count, np.int64), np.zeros(count, bool)
        steps: list[tuple[Ints, Ints, Floats]] = []
        for length in range(longest + 1):
            rows = self.predict(states)
            bounds = np.cumsum(rows[:, :UNUSED], axis=1)
            points = rng.random(len(going)) * bounds[:, -1]
            drawn = (bounds[:, :-1] <= points[:, None]).sum(axis=1)
            steps.append((going, drawn, rows[: len(rows) * keep].astype(np.float32)))
            lengths[going], ended[going] = length, drawn == width
            if length == longest or not (goes_on := drawn < width).any():
                break
            going, states = going[goes_on], self.follow(states[goes_on], drawn[goes_on])
        starts = np.cumsum(lengths + 1) - lengths - 1
        symbols = np.empty(lengths.sum() + count, np.int32)
        predictions = np.empty((len(symbols) * keep, width + 2), np.float32)
        for length, (going, drawn, rows) in enumerate(steps):
            symbols[starts[going] + length] = drawn
            predictions[starts[going[: len(rows)]] + length] = rows
        words = WordBatch.of_lengths(np.delete(symbols, starts + lengths), lengths)
        return Generated(words, ended, predictions)
