"""What the networks that step in a compiled kernel have in common."""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.budget import check_time_limit
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import Part, Stepper
from rnn2fsa.networks.threads import free_threads, spread

_PRODUCTS_WORTH_A_THREAD = 5_000_000
_FEW_CLASSES = 64
_LARGE, _PRODUCTS_AT_ONCE = 1 << 20, 1 << 31  # the products of a step, and of a call to the kernel


class CompiledStepper(Stepper):
    """Runs on as many cores as torch uses. A kernel checks no bounds, so this class does.

    The kernel's symbols are those of the alphabet, then the end markers, then the start markers.
    A large network goes a step at a time, so that a time limit can end a batch or a long word.
    """

    width: int
    products: int  # about how many a step takes
    words_at_once: int  # in the kernel
    end_markers: Ints

    @abstractmethod
    def advance_in_kernel(
        self, states: Floats, symbols: Ints, offsets: Ints, results: Floats, every_step: bool
    ) -> None: ...

    @abstractmethod
    def read_in_kernel(self, states: Floats, scores: Floats) -> None: ...

    @property
    def reads_cheaply(self) -> bool:
        return len(self.end_markers) <= 1 and len(self.classes) <= _FEW_CLASSES

    def spread(self, work: Callable[[Part], object], parts: Iterable[Part]) -> None:
        spread(work, parts)

    def step(self, states: Floats, symbols: Ints) -> Floats:
        words = self._checked(WordBatch.of_rows(symbols[:, None]))
        if self.products < _LARGE:
            return self._run(states, words)
        results = np.empty_like(self._rows(states, len(words)))
        count = max(_PRODUCTS_AT_ONCE // self.products, self.words_at_once)
        count *= free_threads()
        for first in range(0, len(words), count):
            check_time_limit()
            part = slice(first, first + count)
            results[part] = self._run(states[part], words.take(part))
        return results

    def advance(self, states: Floats, words: WordBatch) -> Floats:
        if self.products >= _LARGE:
            return super().advance(self._rows(states, len(words)), words)
        return self._run(states, self._checked(words))

    def trace(self, states: Floats, words: WordBatch) -> Floats:
        if self.products >= _LARGE:
            return super().trace(self._rows(states, len(words)), words)
        return self._run(states, self._checked(words), every_step=True)

    def read(self, states: Floats) -> Floats:
        if len(self.end_markers):
            endings = WordBatch.of_rows(np.tile(self.end_markers, (len(states), 1)))
            states = self._run(states, endings)
        scores = np.empty((len(states), len(self.classes)), np.float32)
        self.read_in_kernel(self._rows(states, len(states)), scores)
        return scores

    def _run(self, states: Floats, words: WordBatch, every_step: bool = False) -> Floats:
        """Each thread takes a range of words that hold about as many symbols."""
        states, symbols = self._rows(states, len(words)), len(words.symbols)
        results = np.empty((symbols if every_step else len(words), self.width), np.float32)

        def run(bounds: tuple[int, int]) -> None:
            first, last = bounds
            offsets, part = words.offsets[first : last + 1], slice(first, last)
            written = results if every_step else results[part]
            self.advance_in_kernel(states[part], words.symbols, offsets, written, every_step)

        worthwhile = symbols * self.products // _PRODUCTS_WORTH_A_THREAD
        threads = min(free_threads(), worthwhile, len(words) // self.words_at_once)
        if threads < 2:
            run((0, len(words)))
            return results
        cuts = np.searchsorted(words.offsets, np.arange(threads) * symbols // threads)
        spread(run, pairwise([*cuts, len(words)]))
        return results

    def _rows(self, states: Floats, count: int) -> Floats:
        if states.shape != (count, self.width):
            raise InputError(f"The states are {states.shape}. Give ({count}, {self.width}).")
        return np.require(states, np.float32, ["C", "W"])

    def _checked(self, words: WordBatch) -> WordBatch:
        if words.symbols.view(np.uint32).max(initial=0) >= len(self.alphabet):
            raise InputError(f"A symbol is out of range. Use 0 to {len(self.alphabet) - 1}.")
        return words
