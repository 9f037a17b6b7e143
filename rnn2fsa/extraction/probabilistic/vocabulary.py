"""Classes of words, found from a language model's own predictions.

Two words belong together if the network expects them after the same prefixes. A word's profile is
its probability after each of some prefixes, and k-means under the Kullback-Leibler divergence
groups the profiles (Dhillon, Mallela and Kumar 2003). That keeps as much as it can of what a prefix
says about the next word, and gives classes much like parts of speech.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.extraction.probabilistic.fitting import logarithms

CLASSES = 16

_GROUPED_WORDS = 2000  # the commonest; each of the others then joins the nearest class
_TRIES, _ROUNDS = 4, 12
_SMOOTHING = 0.01


@dataclass(frozen=True, eq=False)
class Vocabulary:
    words: Alphabet
    members: Mapping[str, Sequence[str]]  # of each class by its name, commonest first

    @staticmethod
    def found(words: Alphabet, chances: Floats, rng: np.random.Generator) -> "Vocabulary":
        """`chances` is (prefixes, words)."""
        order = np.argsort(-chances.sum(axis=0), kind="stable")
        profiles = np.ascontiguousarray(chances[:, order[:_GROUPED_WORDS]].T)
        tries = [_centres(profiles, rng) for _ in range(_TRIES)]
        centres = max(tries, key=lambda centres: (profiles @ centres.T).max(axis=1).sum())
        classes = (centres @ chances).argmax(axis=0)[order]
        members: dict[str, Sequence[str]] = {}
        for number in dict.fromkeys(classes.tolist()):
            listed = words.decode(order[classes == number].tolist())
            name = "/".join(listed[:2])
            members[f"{name}/{number}" if name in members else name] = listed
        return Vocabulary(words, members)

    @cached_property
    def names(self) -> Alphabet:
        return Alphabet(self.members)

    @cached_property
    def class_of(self) -> Ints:
        classes, rows = np.zeros(len(self.words), np.int32), self.words.positions
        for number, members in enumerate(self.members.values()):
            classes[[rows[word] for word in members]] = number
        return classes

    def summed(self, odds: Floats) -> Floats:
        """From a column for each word to one for each class. The last two columns stay."""
        return np.asarray(odds @ self._membership)

    @cached_property
    def _membership(self) -> Floats:
        count = len(self.members)
        return np.eye(count + 2, dtype=np.float32)[np.append(self.class_of, [count, count + 1])]


def _centres(profiles: Floats, rng: np.random.Generator) -> Floats:
    """The logarithms of the classes' profiles. Each new one starts at a word that fits badly."""
    own = (profiles * _logarithms(profiles)).sum(axis=1, dtype=np.float64)
    centres = _logarithms(profiles.sum(axis=0, keepdims=True))
    for _ in range(CLASSES - 1):
        misfits = np.maximum(own - (profiles @ centres.T).max(axis=1), 1e-30)
        word = rng.choice(len(profiles), p=misfits / misfits.sum())
        centres = np.vstack([centres, _logarithms(profiles[[word]])])
    for _ in range(_ROUNDS):
        classes = (profiles @ centres.T).argmax(axis=1)
        centres = _logarithms(np.eye(CLASSES, dtype=np.float32)[classes].T @ profiles)
    return centres


def _logarithms(profiles: Floats) -> Floats:
    shares = profiles / np.maximum(profiles.sum(axis=1, keepdims=True), 1e-30)
    return logarithms((1 - _SMOOTHING) * shares + _SMOOTHING / profiles.shape[1])
