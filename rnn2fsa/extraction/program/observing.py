"""What the network does on each shape of source: its moves, and where each symbol goes.

A shape is a word of classes. Several sources of that shape are run, and their moves averaged.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Word
from rnn2fsa.budget import Meter
from rnn2fsa.extraction.program.automaton import Pattern
from rnn2fsa.extraction.program.result import LengthCount, is_worse_at_odd
from rnn2fsa.extraction.program.symbols import SymbolRoles
from rnn2fsa.extraction.program.workspace import MAX_DELAY
from rnn2fsa.networks.memory.transducer import Transducer

LONGEST_SHAPE = 16

_SOURCES_A_SHAPE, _SHAPES_A_LENGTH = 16, 16
_SWAPS = 64  # of one symbol, to see when the pushed values change
_USUAL = 0.7  # of a shape's sources, which must agree on the target's length and on each symbol
_CARRIED = 0.5  # of the greatest effect that an input has on a pushed value

Shape = tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Observation:
    shape: Shape
    pattern: Pattern
    regularity: float  # the share of its sources whose whole target has that pattern
    pushes: Floats  # (steps, ends), with the top first
    pops: Floats
    examples: dict[Word, Word]  # sources, and the targets that the network wrote


def _without_irregular_odd_lengths(observations: list[Observation]) -> list[Observation]:
    """A network that was trained on even lengths has no program for the odd ones."""
    regular = {len(each.shape): round(_SOURCES_A_SHAPE * each.regularity) for each in observations}
    lengths = range(1, max(regular, default=0) + 1)
    if is_worse_at_odd([LengthCount(n, _SOURCES_A_SHAPE, regular.get(n, 0)) for n in lengths]):
        return [each for each in observations if len(each.shape) % 2 == 0]
    return observations


class Observer:
    def __init__(self, model: Transducer, roles: SymbolRoles, rng: Random, meter: Meter) -> None:
        self._model, self._rng, self._meter = model, rng, meter
        self._translations = dict(zip(model.alphabet, roles.translations, strict=True))
        pairs = zip(model.alphabet, roles.classes, strict=True)
        self._classes = {symbol: number for symbol, number in pairs if number is not None}
        self._members: dict[int, list[str]] = {}
        for symbol, number in self._classes.items():
            self._members.setdefault(number, []).append(symbol)

    def observe(self, own: Sequence[Word], longest: int) -> list[Observation]:
        """The shapes whose targets have one pattern: of the user's sources, or random ones."""
        shapes = [tuple(self._classes[symbol] for symbol in word) for word in own] or [
            tuple(self._rng.choices(list(self._members), k=length))
            for length in range(1, longest + 1)
            for _ in range(_SHAPES_A_LENGTH)
        ]
        found = []
        for _, alike in groupby(sorted(dict.fromkeys(shapes), key=len), len):
            chosen = list(alike)[:_SHAPES_A_LENGTH]
            sources = [self._source(shape) for shape in chosen for _ in range(_SOURCES_A_SHAPE)]
            self._meter.spend(len(sources))
            targets = self._model.transduce_all(sources)
            for at, shape in enumerate(chosen):
                part = slice(at * _SOURCES_A_SHAPE, (at + 1) * _SOURCES_A_SHAPE)
                found.append(self._observation(shape, sources[part], targets[part]))
        observations = list(filter(None, found))
        return observations if own else _without_irregular_odd_lengths(observations)

    def delays(self, shape: Shape) -> list[int]:
        """How many steps after an input the pushed value changes with it."""
        length = len(shape)
        old = [self._source(shape) for _ in range(_SWAPS)]
        places = np.arange(len(old)) % length
        new = [
            (*word[:at], *self._source(shape[at : at + 1]), *word[at + 1 :])
            for word, at in zip(old, places.tolist(), strict=True)
        ]
        self._meter.spend(2 * len(old))
        before, after = (self._model.moves(each, [()] * len(old)) for each in (old, new))
        change = (before.pushes[..., None] * (before.values - after.values) ** 2).sum(axis=(2, 3))
        change = np.pad(change, ((0, MAX_DELAY), (0, 0)))
        words = np.arange(len(old))
        effects = [change[places + 1 + delay, words].mean() for delay in range(MAX_DELAY + 1)]
        return [delay for delay, each in enumerate(effects) if each >= _CARRIED * max(effects)]

    def _source(self, shape: Shape) -> Word:
        return tuple(self._rng.choice(self._members[number]) for number in shape)

    def _observation(
        self, shape: Shape, sources: list[Word], targets: list[Word]
    ) -> Observation | None:
        length = Counter(map(len, targets)).most_common(1)[0][0]
        kept = [at for at, target in enumerate(targets) if len(target) == length]
        if len(kept) < _USUAL * len(targets):
            return None
        sources, targets = [sources[at] for at in kept], [targets[at] for at in kept]
        carried = np.array(
            [[self._translations[each] for each in word] for word in sources], object
        )
        pattern, fits = list[int | str](), np.ones(len(kept), bool)
        for column in np.array(targets, object).T:
            commonest = Counter[str](column).most_common(1)[0][0]
            matches = np.column_stack([carried == column[:, None], column == commonest])
            best = int(matches.sum(axis=0).argmax())
            if matches[:, best].mean() < _USUAL:
                return None
            pattern.append(best if best < len(shape) else commonest)
            fits &= matches[:, best]
        moves = self._model.moves(sources, targets)
        pushes, pops = moves.pushes.mean(axis=1), moves.pops.mean(axis=1)
        regularity = float(fits.sum() / _SOURCES_A_SHAPE)
        examples = dict(zip(sources, targets, strict=True))
        return Observation(shape, tuple(pattern), regularity, pushes, pops, examples)
