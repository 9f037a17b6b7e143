"""Choosing among the readings of a model by labelled words.

Labels may be the truth rather than the model's own answers, so the usual reading is kept unless
another reproduces all of them, or so many more that chance does not explain it.
"""

import math
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations, islice, permutations, product

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.inference.parts import natural
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.options import (
    Assumption,
    Change,
    ModelOptions,
    Undecided,
    as_arguments,
)

Reader = Callable[[ModelOptions], Reading]

_MOST_READINGS = 400
_MOST_WORDS = 5000
_SCREENING_WORDS = 32
_FINALISTS = 6
_GOOD_SHARE = 0.9
_SPARE_BITS = 4
_MOST_CLASSES_PERMUTED = 6


def changes(axes: Sequence[Sequence[Change]], fixed: Sequence[Change] = ({},)) -> Iterator[Change]:
    """One of `fixed` with one alternative from some axes, fewest changes first."""
    for count in range(len(axes) + 1):
        for chosen in combinations(axes, count):
            for parts in product(fixed, *chosen):
                yield {name: value for part in parts for name, value in part.items()}


def candidates(
    read: Reader, options: ModelOptions, only: set[str] | None = None
) -> Iterator[tuple[Change, Reading]]:
    """The usual reading, if there is one, and then those that change `only` these options."""

    def allowed(change: Change) -> bool:
        return bool(change) and (only is None or change.keys() <= only)

    with suppress(InputError):  # most searches end here, so the rest is not yet worked out
        yield {}, read(options)
    fixed: list[Change] = []
    pending: list[Change] = [{}]
    axes: list[Sequence[Change]] = []
    while pending and len(fixed) < _MOST_READINGS:
        change = pending.pop(0)
        try:
            reading = read(replace(options, **change))
        except Undecided as refusal:
            pending += [
                {**change, **more}
                for more in refusal.alternatives
                if allowed(more) and more.keys() - change
            ]
            continue
        except InputError:
            continue
        axes = axes if fixed else [item.alternatives for item in reading.assumptions]
        fixed.append(change)
    axes = [[c for c in axis if allowed(c) and not c.keys() & fixed[0].keys()] for axis in axes]
    for change in islice(changes([axis for axis in axes if axis], fixed), _MOST_READINGS):
        with suppress(InputError):
            if change:
                yield change, read(replace(options, **change))


def as_classes(reading: Reading, labels: Sequence[Output]) -> tuple[Output, ...]:
    """Labels as the model's classes, where they are those under another spelling."""
    classes = reading.model.classes
    table = {str(number): output for number, output in enumerate(classes)}
    table |= dict(zip(("False", "True"), classes, strict=False))
    if any(str(output).isdecimal() for output in classes):
        table = {}
    names = reading.decision.names or classes
    table |= {str(name): output for name, output in zip(names, classes, strict=True)}

    def spelled(label: Output) -> Output:
        if isinstance(label, bool) and str(label) not in table:
            return table.get(str(int(label)), label)
        return table.get(str(label), label)

    return tuple(map(spelled, labels))


def best_reading(
    read: Reader, options: ModelOptions, words: WordList
) -> tuple[Change, Reading, list[Assumption]]:
    """The reading to keep, how it differs from the usual one, and what the labels showed."""
    test, shown = _Test(words), []
    first = next(candidates(read, options), None)
    if first is None:
        return {}, read(options), []  # raises the refusal
    if not first[0] and not first[1].assumptions:  # the model describes itself
        return {}, first[1], []
    if named := _classes_from_labels(first[1], words, test):
        options = replace(options, **named)
        shown.append(Assumption(f"the classes are {as_arguments(named)[1]}, in order (--classes)"))
    usual = None if first[0] else read(options)
    right = test.right(usual, test.all) if usual else np.zeros(len(test.all), bool)
    if usual and right.all():
        return named, usual, shown

    best = _search(candidates(read, options), test, right) if test.bits else None
    if best and best.is_convincing(right, test.bits):
        text = f"{best.flags}, which reproduces {best.right.sum():,} of {len(right):,} labels"
        return {**named, **best.change}, best.reading, [*shown, Assumption(text)]
    text = f"the model itself gets {(~right).sum():,} of {len(right):,} labels wrong; "
    if best and best.right.all():
        text += f"{best.flags} would reproduce them all, but they are too few to go by"
    else:
        text += "if they are its own answers, this reading is wrong (see above, or use --from)"
    return named, usual or read(options), [*shown, Assumption(text)]


class _Test:
    """The labelled words, shortest first, without the empty one: few models are trained on it."""

    def __init__(self, words: WordList) -> None:
        pairs = [pair for pair in zip(words.words, words.labels or (), strict=True) if pair[0]]
        pairs = sorted(pairs[:: len(pairs) // _MOST_WORDS + 1], key=lambda pair: len(pair[0]))
        self._words, self._labels = [word for word, _ in pairs], [label for _, label in pairs]
        self.all = np.arange(len(pairs))
        commonest = max(Counter(self._labels).values(), default=0)
        self.bits = math.log2(math.comb(len(pairs), commonest))  # that a lucky guess must match

    def right(self, reading: Reading, which: Ints) -> Bools:
        labels = as_classes(reading, [self._labels[index] for index in which])
        return np.array(
            [a == b for a, b in zip(self._answers(reading, which), labels, strict=True)], bool
        )

    def answers_and_labels(self, reading: Reading) -> Iterator[tuple[object, Output]]:
        return zip(self._answers(reading, self.all), self._labels, strict=True)

    def _answers(self, reading: Reading, which: Ints) -> list[object]:
        """A word with a symbol that the reading lacks gets an answer that no label equals."""
        symbols, words = set(reading.model.alphabet), [self._words[index] for index in which]
        answers = iter(reading.model.answer(list(filter(symbols.issuperset, words))))
        return [next(answers) if symbols.issuperset(word) else ... for word in words]


@dataclass(frozen=True)
class _Trial:
    rank: int  # how many readings had been tried
    change: Change
    reading: Reading
    right: Bools

    @property
    def flags(self) -> str:
        return shlex.join(as_arguments(self.change))

    def is_convincing(self, usual: Bools, bits: float) -> bool:
        gained, lost = int((self.right & ~usual).sum()), int((usual & ~self.right).sum())
        if self.right.all():
            return bits >= math.log2(self.rank) + _SPARE_BITS and (gained > 1 or len(usual) >= 100)
        beyond_chance = gained - lost > 4 * math.sqrt(gained + lost)
        # A reading that nearly always gives the commonest label explains few of the bits.
        unexplained = math.log2(math.comb(len(usual), int(self.right.sum())))
        return bool(self.right.mean() >= _GOOD_SHARE and beyond_chance and unexplained < bits / 2)


def _search(readings: Iterable[tuple[Change, Reading]], test: _Test, usual: Bools) -> _Trial | None:
    """Screen each reading on a few words, half of which the usual one gets wrong."""
    screen = np.concatenate([_spread(test.all[usual]), _spread(test.all[~usual])])
    screened: list[_Trial] = []
    tested: list[_Trial] = []
    for rank, (change, reading) in enumerate((pair for pair in readings if pair[0]), 1):
        trial = _Trial(rank, change, reading, test.right(reading, screen))
        if trial.right.all() and len(tested) < _FINALISTS:
            tested.append(replace(trial, right=test.right(reading, test.all)))
            if tested[-1].right.all():
                return tested[-1]
        elif trial.right.mean() >= 0.75:
            screened = sorted([*screened, trial], key=lambda t: -t.right.sum())[:_FINALISTS]
    tested += [replace(trial, right=test.right(trial.reading, test.all)) for trial in screened]
    return max(tested, key=lambda trial: trial.right.sum(), default=None)


def _classes_from_labels(reading: Reading, words: WordList, test: _Test) -> Change:
    """Labels such as `ham` and `spam` name the classes of a model that has no names."""
    classes, labels = reading.model.classes, set(words.labels or ())
    is_unnamed = classes == tuple(range(len(classes))) and not reading.decision.names
    if not (is_unnamed and len(labels) == len(classes)):
        return {}
    if set(as_classes(reading, list(labels))) == set(classes):
        return {}
    ordered = sorted(labels, key=lambda label: natural(str(label)))
    if len(ordered) > _MOST_CLASSES_PERMUTED:
        return {"classes": ordered}
    pairs = Counter(test.answers_and_labels(reading))
    orders = permutations(ordered)
    return {
        "classes": max(orders, key=lambda o: sum(pairs[p] for p in zip(classes, o, strict=True)))
    }


def _spread(indices: Ints) -> Ints:
    """A few from the shorter half of some words."""
    shorter = indices[: max(len(indices) // 2, _SCREENING_WORDS)]
    return shorter[:: max(len(shorter) // _SCREENING_WORDS, 1)][:_SCREENING_WORDS]
