"""What the probes are asked about each sentence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.batch import WordBatch

LENGTH_BINS = ("5-8", "9-12", "13-16", "17-20", "21-25", "26-29", "30-33", "34+")

_BIN_STARTS = (9, 13, 17, 21, 26, 30, 34)


@dataclass(frozen=True)
class Questions:
    sentences: Ints  # (n,): which each is about
    words: Ints  # (n, 0 to 2)
    answers: Ints
    together: int = 1  # so many in a row balance one another

    def __len__(self) -> int:
        return len(self.answers)

    def drawn(self, rng: np.random.Generator, count: int) -> Ints:
        """Balanced groups stay whole, so that much of the noise in their gradients cancels."""
        groups = rng.integers(len(self) // self.together, size=(count // self.together, 1))
        return np.ravel(groups * self.together + np.arange(self.together))


# From sentences, the words that may be asked about, and how often to go through the sentences.
Asker = Callable[[WordBatch, Bools, int, np.random.Generator], Questions]


def length_bins(lengths: Ints) -> Ints:
    return np.searchsorted(_BIN_STARTS, lengths, side="right")


def length(
    sentences: WordBatch, askable: Bools, rounds: int, rng: np.random.Generator
) -> Questions:
    """The bins are the study's, which real text fills about evenly."""
    every = np.arange(len(sentences))
    return Questions(every, np.zeros((len(every), 0), np.int64), length_bins(sentences.lengths))


def content(
    sentences: WordBatch, askable: Bools, rounds: int, rng: np.random.Generator
) -> Questions:
    """Two sentences each give a word that the other lacks, and both are asked about both.

    So every word and every sentence has as many yeses as noes, and neither tells the answer.
    """
    held = [set(words[askable[words]].tolist()) for words in sentences]
    rows = []
    for _ in range(rounds):
        order, draws = rng.permutation(len(held)).tolist(), rng.random(len(held)).tolist()
        for a, b in zip(order[::2], order[1::2], strict=False):
            only_a, only_b = sorted(held[a] - held[b]), sorted(held[b] - held[a])
            if only_a and only_b:
                x, y = only_a[int(draws[a] * len(only_a))], only_b[int(draws[b] * len(only_b))]
                rows += [(a, x, 1), (a, y, 0), (b, y, 1), (b, x, 0)]
    return _questions(rows, words=1, together=4)


def order(sentences: WordBatch, askable: Bools, rounds: int, rng: np.random.Generator) -> Questions:
    """Whether one word first occurs before another does. Each pair is asked both ways round."""
    rows = []
    for index, sentence in enumerate(sentences):
        words = list(dict.fromkeys(sentence[askable[sentence]].tolist()))
        for first, second in np.sort(rng.integers(len(words) or 1, size=(rounds, 2))).tolist():
            if first < second:
                x, y = words[first], words[second]
                rows += [(index, x, y, 1), (index, y, x, 0)]
    return _questions(rows, words=2, together=2)


ASKERS: dict[str, Asker] = {"length": length, "content": content, "order": order}


def _questions(rows: Sequence[tuple[int, ...]], words: int, together: int) -> Questions:
    table = np.array(rows, np.int64).reshape(-1, words + 2)
    return Questions(table[:, 0], table[:, 1:-1], table[:, -1], together)
