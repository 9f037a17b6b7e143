"""Many words in two arrays, which is how they pass between the fast parts."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from typing import overload

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word

_WORDS_DECODED_AT_ONCE = 4096


@dataclass(frozen=True, eq=False)
class WordBatch:
    """Word `i` is `symbols[offsets[i]:offsets[i + 1]]`, as positions in an alphabet."""

    symbols: Ints  # int32
    offsets: Ints  # int64, from 0

    @staticmethod
    def of_lengths(symbols: Ints, lengths: Ints) -> "WordBatch":
        return WordBatch(np.ascontiguousarray(symbols, np.int32), _offsets(lengths))

    @staticmethod
    def of(words: Iterable[Sequence[int] | Ints]) -> "WordBatch":
        words = list(words)
        lengths = np.fromiter(map(len, words), np.int64, len(words))
        return WordBatch.of_lengths(np.fromiter(chain.from_iterable(words), np.int32), lengths)

    @staticmethod
    def of_rows(rows: Ints) -> "WordBatch":
        """The rows of a (words, length) array."""
        return WordBatch.of_lengths(rows.ravel(), np.full(len(rows), rows.shape[1]))

    @staticmethod
    def encode(alphabet: Alphabet, words: Iterable[Iterable[str]]) -> "WordBatch":
        if isinstance(words, PackedWords) and words.alphabet == alphabet:
            return WordBatch(words.symbols.astype(np.int32), words.offsets)
        return WordBatch.of(alphabet.encode(word) for word in words)

    @staticmethod
    def join(batches: Sequence["WordBatch"]) -> "WordBatch":
        """The words of all the batches, in order."""
        none = np.zeros(0, np.int32)
        return WordBatch.of_lengths(
            np.concatenate([none, *(batch.symbols for batch in batches)]),
            np.concatenate([none, *(batch.lengths for batch in batches)]),
        )

    @cached_property
    def lengths(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> Ints:
        return self.symbols[self.offsets[index] : self.offsets[index + 1]]

    def __iter__(self) -> Iterator[Ints]:
        return (self[index] for index in range(len(self)))

    def decode(self, alphabet: Alphabet) -> list[Word]:
        return [alphabet.decode(word.tolist()) for word in self]

    def take(self, which: Ints | Bools | slice) -> "WordBatch":
        if isinstance(which, slice) and which.step is None:
            first, last, _ = which.indices(len(self))
            offsets = self.offsets[first : max(first, last) + 1]
            return WordBatch(self.symbols[offsets[0] : offsets[-1]], offsets - offsets[0])
        return self.spans(self.offsets[:-1][which], self.lengths[which])

    def spans(self, starts: Ints, lengths: Ints) -> "WordBatch":
        """New words cut from `symbols`."""
        offsets = _offsets(lengths)
        shifts = (starts - offsets[:-1]).repeat(lengths)
        return WordBatch(self.symbols[shifts + np.arange(len(shifts))], offsets)

    def mapped(self, replacements: Ints) -> "WordBatch":
        """Each symbol replaced by `replacements[symbol]`."""
        return WordBatch(replacements.astype(np.int32)[self.symbols], self.offsets)

    def chunks(self, symbols: int) -> Iterator[slice]:
        """Ranges of words that hold about that many symbols, where a word counts one more."""
        weights = self.offsets + np.arange(len(self.offsets))
        first = 0
        while first < len(self):
            last = min(int(np.searchsorted(weights, weights[first] + symbols)), len(self))
            yield slice(first, last)
            first = last

    def followed_by(self, suffixes: "WordBatch") -> "WordBatch":
        """Each word with the suffix of the same index."""
        order = np.arange(2 * len(self)).reshape(2, -1).T.ravel()
        pairs = WordBatch.join([self, suffixes]).take(order)
        return WordBatch(pairs.symbols, pairs.offsets[::2].copy())

    def by_step(self) -> Iterator[tuple[Ints, Ints]]:
        """For each step: the words that are still going, longest first, and their symbols."""
        order = np.argsort(-self.lengths, kind="stable")
        starts = self.offsets[order]
        going = len(self) - np.cumsum(np.bincount(self.lengths))[:-1]
        for step, count in enumerate(going.tolist()):
            yield order[:count], self.symbols[starts[:count] + step]


def _offsets(lengths: Ints) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


class PackedWords(Sequence[Word]):
    """Reads like a tuple of words, but keeps a byte or two for each symbol."""

    def __init__(self, alphabet: Alphabet, symbols: Ints, lengths: Ints) -> None:
        self.alphabet, self.symbols = alphabet, symbols
        self.offsets = np.append(0, np.cumsum(lengths, dtype=np.int64))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Word, ...]: ...
    def __getitem__(self, index: int | slice) -> Word | tuple[Word, ...]:
        if isinstance(index, slice):
            return tuple(self[row] for row in range(len(self))[index])
        row = range(len(self))[index]
        return self.alphabet.decode(self.symbols[slice(*self.offsets[row : row + 2])].tolist())

    def __iter__(self) -> Iterator[Word]:
        names = np.array(self.alphabet, object)
        for first in range(0, len(self), _WORDS_DECODED_AT_ONCE):
            ends = self.offsets[first : first + _WORDS_DECODED_AT_ONCE + 1]
            symbols = tuple(names[self.symbols[ends[0] : ends[-1]]].tolist())
            yield from (symbols[a:b] for a, b in pairwise((ends - ends[0]).tolist()))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | PackedWords) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __add__(self, other: Iterable[Word]) -> tuple[Word, ...]:
        return (*self, *other)

    def __repr__(self) -> str:
        return f"<{len(self):,} words over {self.alphabet.listing()}>"
