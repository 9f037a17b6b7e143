"""Labelled words as evidence: which of them a reading reproduces, and how much that says."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.languages.word_files import WordList
from rnn2fsa.loading.evidence.candidates import ReadWith
from rnn2fsa.loading.inference.decisions import is_accepting
from rnn2fsa.loading.inference.parts import natural
from rnn2fsa.loading.inference.reading import Reading
from rnn2fsa.loading.options import NUMBERS, Assumption

_MOST_WORDS = 5000
_MOST_CLASSES_PERMUTED = 6
_MOST_OF_BASELINE_ERROR = 2 / 3


class Labels:
    """A sample of the words in random order, without the empty one, which few models know."""

    def __init__(self, words: WordList, reading: Reading) -> None:
        pairs = list(dict.fromkeys(zip(words.words, words.labels or (), strict=True)))
        order = np.random.default_rng(0).permutation(len(pairs))
        length = sum(map(len, words.words)) / max(len(words.words), 1)
        count = reading.affordable(_MOST_WORDS, length, effort=8)
        pairs = [pairs[index] for index in order if pairs[index][0]][:count]
        self.words, self.labels = [word for word, _ in pairs], [label for _, label in pairs]
        self.all = np.arange(len(pairs))
        self._commonest = max(Counter(self.labels).values(), default=0)
        self.bits = math.log2(math.comb(len(pairs), self._commonest))  # that luck would have to hit

    def reproduced(self, reading: Reading, which: Ints) -> Bools:
        labels = as_classes(reading, [self.labels[index] for index in which])
        pairs = zip(self.answers(reading, which), labels, strict=True)
        return np.array([answer == label for answer, label in pairs], bool)

    def answers(self, reading: Reading, which: Ints) -> list[object]:
        """A word with a symbol that the reading lacks, or NaN, gets what no label equals."""
        symbols, words = set(reading.model.alphabet), [self.words[index] for index in which]
        readable = WordBatch.encode(reading.model.alphabet, [*filter(symbols.issuperset, words)])
        codes = iter(reading.model.classify(readable).tolist())
        classes = dict(enumerate(reading.model.classes))
        return [
            classes.get(next(codes), ...) if symbols.issuperset(word) else ... for word in words
        ]

    def beats_a_constant(self, right: int) -> bool:
        """Whether so many right answers are clearly better than the commonest label's."""
        count = len(self.all)
        return count - right < _MOST_OF_BASELINE_ERROR * (count - self._commonest)


def beyond_chance(better: Bools, worse: Bools, deviations: float) -> bool:
    """A sign test on the words that only one of two readings gets right."""
    gained, lost = int((better & ~worse).sum()), int((worse & ~better).sum())
    return gained - lost > deviations * math.sqrt(gained + lost)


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


def classifier_by_labels(read: ReadWith, usual: Reading, labels: Labels) -> Assumption | None:
    """Labels show that outputs are classes if they are reproduced so, and not as next symbols."""
    assumed = usual.assumption("classes")
    if not assumed or not assumed.question:
        return None
    flags = {"classes": NUMBERS}
    named = class_names_by_labels(read(flags), labels)
    right = labels.reproduced(read(named.flags if named else flags), labels.all).sum()
    if labels.beats_a_constant(right) and right >= labels.reproduced(usual, labels.all).sum():
        return named or Assumption("a classifier, as the labels show (--classes)", flags=flags)
    return None


def class_names_by_labels(reading: Reading, labels: Labels) -> Assumption | None:
    """Labels such as `ham` and `spam` name the classes of a model that has no names.

    They are in sorted order, with `yes` after `no`, unless another order fits far better.
    """
    classes, names = reading.model.classes, set(labels.labels)
    is_unnamed = classes == tuple(range(len(classes))) and not reading.decision.names
    if not is_unnamed or len(names) != len(classes):
        return None
    if set(as_classes(reading, list(names))) == set(classes):
        return None
    is_polar = len(names) == 2 and any(map(is_accepting, names))
    ordered = sorted(names, key=lambda name: (is_polar and is_accepting(name), natural(str(name))))
    usual = best = tuple(ordered)
    if not is_polar and len(names) <= _MOST_CLASSES_PERMUTED:
        pairs = Counter(zip(labels.answers(reading, labels.all), labels.labels, strict=True))
        fits = {
            order: sum(pairs[pair] for pair in zip(classes, order, strict=True))
            for order in permutations(usual)
        }
        best = max(fits, key=fits.__getitem__)
        is_clear = fits[best] - fits[usual] > 3 * math.sqrt(len(labels.all))
        best = best if is_clear and labels.beats_a_constant(fits[best]) else usual
    others = dict.fromkeys([usual, usual[::-1]] if len(names) == 2 else [usual])
    how = "in sorted order" if best == usual else "in the order that fits the labels best"
    return Assumption(
        f"the classes are {','.join(map(str, best))}, {how} (--classes)",
        tuple({"classes": order} for order in others if order != best),
        {"classes": best},
    )
