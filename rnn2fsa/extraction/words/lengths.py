"""The lengths of the words that an extraction speaks of."""

from dataclasses import dataclass

from rnn2fsa.automata.batch import WordBatch


@dataclass(frozen=True)
class Lengths:
    shortest: int = 0
    longest: int | None = None

    def capped(self, length: int) -> int:
        return length if self.longest is None else min(length, self.longest)

    def kept(self, words: WordBatch) -> WordBatch:
        fits = words.lengths >= self.shortest
        if self.longest is not None:
            fits &= words.lengths <= self.longest
        return words if fits.all() else words.take(fits)
