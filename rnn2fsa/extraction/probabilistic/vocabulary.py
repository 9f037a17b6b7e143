"""Classes of words, found from a language model's own predictions.

Two words belong together if the network expects them after the same prefixes. A word's profile is
its probability after each of some prefixes, and k-means under the Kullback-Leibler divergence
groups the profiles into many classes, which are then merged. Both steps keep as much as they can of
what a prefix says about the next word, and the classes come out much like parts of speech.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.extraction.probabilistic.fitting import logarithms

CLASSES = 20

_GROUPED_WORDS = 2000  # the commonest; each of the others then joins the nearest class
_FIRST_CLASSES, _ROUNDS = 64, 6
_NAMED_SHARE = 0.1  # of the commonest word's frequency, for the second to be in a class's name
_SMOOTHING = 0.01


@dataclass(frozen=True, eq=False)
class ClassedVocabulary:
    words: Alphabet
    members: Mapping[str, Sequence[str]]  # of each class by its name, commonest first

    @staticmethod
    def found(words: Alphabet, chances: Floats, rng: np.random.Generator) -> "ClassedVocabulary":
        """`chances` is (prefixes, words)."""
        frequencies = chances.sum(axis=0)
        order = np.argsort(-frequencies, kind="stable")
        profiles = np.ascontiguousarray(chances[:, order[:_GROUPED_WORDS]].T)
        totals = _k_means(profiles, _seeds(profiles, rng))
        totals = _k_means(profiles, _merged(totals))
        classes = (_logarithms(totals) @ chances).argmax(axis=0)[order]
        members: dict[str, Sequence[str]] = {}
        for number in dict.fromkeys(classes.tolist()):
            rows = order[classes == number]
            listed, first = words.decode(rows.tolist()), frequencies[rows[:2]]
            name = "/".join(listed[: (first >= _NAMED_SHARE * first[0]).sum()])
            members[f"{name}/{number}" if name in members else name] = listed
        return ClassedVocabulary(words, members)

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
        columns = np.append(self.class_of, [count, count + 1])
        return np.asarray(np.eye(count + 2, dtype=np.float32)[columns])


def _seeds(profiles: Floats, rng: np.random.Generator) -> Floats:
    """Each is a word that fits the earlier ones badly."""
    own = (profiles * _logarithms(profiles)).sum(axis=1)
    seeds, fits = [profiles.sum(axis=0)], np.full(len(profiles), -np.inf)
    while len(seeds) < _FIRST_CLASSES:
        fits = np.maximum(fits, profiles @ _logarithms(seeds[-1]))
        misfits = np.maximum(own - fits, 1e-30)
        seeds.append(profiles[rng.choice(len(profiles), p=misfits / misfits.sum())])
    return np.array(seeds)


def _k_means(profiles: Floats, totals: Floats) -> Floats:
    """`totals` has the sum of each class's profiles."""
    for _ in range(_ROUNDS):
        classes = (profiles @ _logarithms(totals).T).argmax(axis=1)
        totals = (np.unique(classes)[:, None] == classes).astype(np.float32) @ profiles
    return totals


def _merged(totals: Floats) -> Floats:
    """Join the two classes whose difference says least about the prefix, until few are left."""

    def fit(rows: Floats) -> Floats:
        return np.asarray((rows * _logarithms(rows)).sum(axis=-1))

    def losses_of(number: int) -> Floats:
        losses = fits[number] + fits - fit(totals[number] + totals)
        return np.where(is_left & (np.arange(len(totals)) != number), losses, np.inf)

    totals, fits, is_left = totals.copy(), fit(totals), np.ones(len(totals), bool)
    losses = np.array([losses_of(number) for number in range(len(totals))])
    while is_left.sum() > CLASSES:
        kept, gone = divmod(int(losses.argmin()), len(totals))
        totals[kept] += totals[gone]
        fits[kept], is_left[gone] = fit(totals[kept]), False
        losses[gone] = losses[:, gone] = np.inf
        losses[kept] = losses[:, kept] = losses_of(kept)
    return np.asarray(totals[is_left])


def _logarithms(profiles: Floats) -> Floats:
    shares = profiles / np.maximum(profiles.sum(axis=-1, keepdims=True), 1e-30)
    return logarithms((1 - _SMOOTHING) * shares + _SMOOTHING / profiles.shape[-1])
