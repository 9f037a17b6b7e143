"""What the networks that step in a compiled kernel have in common."""

from abc import abstractmethod
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import Stepper

_PRODUCTS_WORTH_A_THREAD = 20_000_000


class CompiledStepper(Stepper):
    """Runs on as many cores as torch uses. A kernel checks no bounds, so this class does.

    The kernel's symbols are those of the alphabet, then the end markers, then the start markers.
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

    def step(self, states: Floats, symbols: Ints) -> Floats:
        return self.advance(states, WordBatch.of_rows(symbols[:, None]))

    def advance(self, states: Floats, words: WordBatch) -> Floats:
        return self._run(states, self._checked(words))

    def trace(self, states: Floats, words: WordBatch) -> Floats:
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

        def run(first: int, last: int) -> None:
            offsets, part = words.offsets[first : last + 1], slice(first, last)
            written = results if every_step else results[part]
            self.advance_in_kernel(states[part], words.symbols, offsets, written, every_step)

        worthwhile = symbols * self.products // _PRODUCTS_WORTH_A_THREAD
        threads = min(torch.get_num_threads(), worthwhile, len(words) // self.words_at_once)
        if threads < 2:
            run(0, len(words))
            return results
        cuts = np.searchsorted(words.offsets, np.arange(threads) * symbols // threads)
        with ThreadPoolExecutor(threads) as pool:
            for job in [pool.submit(run, *pair) for pair in pairwise([*cuts, len(words)])]:
                job.result()
        return results

    def _rows(self, states: Floats, count: int) -> Floats:
        if states.shape != (count, self.width):
            raise InputError(f"The states are {states.shape}. Give ({count}, {self.width}).")
        return np.require(states, np.float32, ["C", "W"])

    def _checked(self, words: WordBatch) -> WordBatch:
        if words.symbols.view(np.uint32).max(initial=0) >= len(self.alphabet):
            raise InputError(f"A symbol is out of range. Use 0 to {len(self.alphabet) - 1}.")
        return words
