"""A task draws pairs, and a corpus keeps its training, development and test sources apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from random import Random
from typing import Protocol

from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.errors import InputError

Pair = tuple[Word, Word]

MIN_SOURCES = 10

_PATIENCE = 20_000  # draws in a row that bring nothing


class TransductionTask(Protocol):
    @property
    def sources(self) -> Alphabet: ...

    @property
    def targets(self) -> Alphabet: ...

    def draw(self, rng: Random, *, for_test: bool) -> Pair | None:
        """None if this try came to nothing."""


@dataclass(frozen=True)
class SourceLengths:
    """Of the training sources. Test sources are longer, up to twice as long."""

    shortest: int
    longest: int

    def of(self, for_test: bool) -> range:
        if for_test:
            return range(self.longest + 1, 2 * self.longest + 1)
        return range(self.shortest, self.longest + 1)


def longest_target(source_length: int) -> int:
    """Where a target that has not ended is cut."""
    return 4 * source_length + 32


def swap_pairs(word: Word) -> Word:
    return tuple(word[place ^ 1] for place in range(len(word)))


REORDERINGS: dict[str, Callable[[Word], Word]] = {
    "copy": lambda word: word,
    "reversal": lambda word: word[::-1],
    "bigram": swap_pairs,
}


class Reordering:
    """Uniform words of uniform length, over the symbols 0, 1, 2, ..."""

    def __init__(self, name: str, symbols: int, lengths: SourceLengths) -> None:
        self.sources = self.targets = Alphabet(map(str, range(symbols)))
        self._reorder = REORDERINGS[name]
        unit = 2 if name == "bigram" else 1
        self._lengths = [[n for n in lengths.of(test) if n % unit == 0] for test in (False, True)]

    def draw(self, rng: Random, *, for_test: bool) -> Pair:
        word = tuple(rng.choices(self.sources, k=rng.choice(self._lengths[for_test])))
        return word, self._reorder(word)


@dataclass(frozen=True, kw_only=True)
class ParallelCorpus:
    sources: Alphabet
    targets: Alphabet
    training: Sequence[Pair]
    development: Sequence[Pair]  # drawn as the training pairs are
    test: Sequence[Pair]


def draw_corpus(
    task: TransductionTask, *, training: int, development: int, test: int, seed: int
) -> ParallelCorpus:
    """No source is in two parts. A task with few sources gives fewer pairs than were asked for."""
    rng = Random(seed)
    tested = _drawn(task, rng, test, set(), for_test=True)
    drawn = _drawn(task, rng, training, {source for source, _ in tested}, for_test=False)
    distinct = dict(drawn)
    if min(len(distinct), len(tested)) < MIN_SOURCES:
        raise InputError(
            f"The grammar gave {len(distinct)} different sources of the training lengths, and "
            f"{len(tested)} longer ones to test on. It needs {MIN_SOURCES} of each: add "
            "recursive rules, or change their weights."
        )
    # The last to appear are the rarest, so the few shortest words stay in training.
    held = dict(islice(reversed(distinct.items()), min(development, len(distinct) // 10)))
    return ParallelCorpus(
        sources=task.sources,
        targets=task.targets,
        training=[pair for pair in drawn if pair[0] not in held],
        development=list(held.items()),
        test=tested,
    )


def _drawn(
    task: TransductionTask, rng: Random, count: int, taken: set[Word], *, for_test: bool
) -> list[Pair]:
    """Training pairs may repeat, and test pairs do not."""
    pairs: list[Pair] = []
    misses = 0
    while len(pairs) < count and misses < _PATIENCE:
        pair = task.draw(rng, for_test=for_test)
        misses += 1
        if pair and pair[0] not in taken:
            pairs.append(pair)
            misses = 0
            if for_test:
                taken.add(pair[0])
    return pairs


def coarse_and_fine(written: Sequence[Word], targets: Sequence[Word]) -> tuple[float, float]:
    """The share of targets that are wholly right, and the mean share right before the first error.

    The end counts as a target's last symbol.
    """
    shares = []
    for word, target in zip(written, targets, strict=True):
        pairs = zip((*word, None), (*target, None), strict=False)
        right = next((place for place, (a, b) in enumerate(pairs) if a != b), len(target) + 1)
        shares.append(right / (len(target) + 1))
    return shares.count(1) / len(shares), sum(shares) / len(shares)
