"""What the covers of automata and of context-free grammars both give. Words are positions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any, NamedTuple

import numpy as np

Spelling = tuple[int, ...]


class Cut(NamedTuple):
    """A member of the language, cut where a transition or a part of a rule begins or ends."""

    before: Spelling
    after: Spelling


class Pump(NamedTuple):
    """`before + left * n + middle + right * n + after` is a member for every n."""

    before: Spelling
    left: Spelling
    middle: Spelling
    right: Spelling
    after: Spelling

    def words(self, longest: int) -> Iterator[Spelling]:
        room = longest - len(self.before + self.middle + self.after)
        for count in range(room // len(self.left + self.right) + 1):
            yield self.before + self.left * count + self.middle + self.right * count + self.after


@dataclass(frozen=True)
class Cover:
    words: list[Spelling]  # members or not, which go through every transition or rule
    cuts: list[Cut]
    pumps: list[Pump]


def some_of_each(
    factors: Sequence[Sequence[Any]], limit: int, rng: np.random.Generator
) -> Iterator[tuple[Any, ...]]:
    """Every way to take one item of each factor, or `limit` random ways if there are more."""
    if prod(map(len, factors)) <= limit:
        return product(*factors)
    columns = ([items[i] for i in rng.integers(len(items), size=limit)] for items in factors)
    return zip(*columns, strict=True)
