"""Labelled words for a classifier: to train on, to stop by and to test on. No word is in two."""

import hashlib
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Automaton, Mealy, Moore, Output
from rnn2fsa.errors import InputError
from rnn2fsa.languages.protocol import Grammar
from rnn2fsa.languages.sampling import balanced
from rnn2fsa.learning.samples.classes import class_codes, sorted_classes

MAX_TRAINED_LENGTH = 5000
MIN_WORDS = 10

HELD_OUT = 4000


@dataclass(frozen=True)
class Examples:
    words: WordBatch  # shortest first
    labels: Ints  # positions in the classes

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, which: Ints | slice) -> "Examples":
        return Examples(self.words.take(which), self.labels[which])


@dataclass(frozen=True, kw_only=True)
class Split:
    alphabet: Alphabet
    classes: list[Output]
    training: Examples
    development: Examples
    test: Examples
    prefix_labeller: Moore | None = None  # if given, training words' prefixes are trained on too
    is_mealy: bool = False

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((self.alphabet, self.classes)).encode())
        for part in (self.training, self.development):
            for array in (part.words.symbols, part.words.offsets, part.labels):
                digest.update(array.tobytes())
        return digest.hexdigest()


def split_grammar(
    grammar: Grammar, count: int, longest: int, rng: np.random.Generator, held_back: int = HELD_OUT
) -> Split:
    """Train on balanced words. Hold out new ones of up to twice the length, in equal classes.

    A sparse language such as 1* has no member of a training length that training leaves out.
    """
    _check_length(longest)
    words = balanced(grammar, count, range(longest + 1), rng)
    labels = grammar.answer(words)
    if len(set(labels)) < 2:
        raise InputError(
            f"{grammar.name} gives one answer to all words of up to {longest} symbols, so there "
            "is nothing to learn. Check it, or raise --max-length."
        )
    labeller = _prefix_labeller(grammar.automaton)
    drawn = balanced(grammar, held_back, range(2 * longest + 1), rng)
    fresh = _unseen(drawn, words, as_prefix=labeller is not None)
    fresh_labels = grammar.answer(fresh)
    classes = sorted_classes([*labels, *fresh_labels, *(labeller.outputs if labeller else ())])
    held_out = _examples(grammar.alphabet, fresh, class_codes(fresh_labels, classes))
    groups = _by_class(held_out, rng)
    if len(groups) == 2:
        groups = [group[: max(min(map(len, groups)), 2)] for group in groups]
    chosen = np.concatenate([np.arange(0), *groups])
    return Split(
        alphabet=grammar.alphabet,
        classes=classes,
        training=_examples(grammar.alphabet, words, class_codes(labels, classes)),
        development=held_out.take(np.sort(chosen[1::2])),
        test=held_out.take(np.sort(chosen[::2])),
        prefix_labeller=labeller,
        is_mealy=isinstance(grammar.automaton, Mealy),
    )


def split_sample(
    alphabet: Alphabet, words: Sequence[Word], labels: Sequence[Output], rng: np.random.Generator
) -> Split:
    """Hold out a tenth of each class to stop by, and a tenth to test on."""
    label_of = dict(zip(words, labels, strict=True))
    if len(label_of) < MIN_WORDS or len(set(labels)) < 2:
        raise InputError(
            f"The sample has too little to train on (words: {len(label_of)}, labels: "
            f"{len(set(labels))}). Give at least {MIN_WORDS} different words and 2 labels."
        )
    _check_length(max(map(len, words)))
    classes, distinct = sorted_classes(labels), sorted(label_of)
    examples = _examples(alphabet, distinct, class_codes(map(label_of.get, distinct), classes))
    order = np.concatenate(_by_class(examples, rng))
    places = np.arange(len(order)) % 10
    return Split(
        alphabet=alphabet,
        classes=classes,
        training=examples.take(np.sort(order[(places != 4) & (places != 9)])),
        development=examples.take(np.sort(order[places == 4])),
        test=examples.take(np.sort(order[places == 9])),
    )


def _prefix_labeller(machine: Automaton | None) -> Moore | None:
    """For a Mealy machine, a state is paired with the last output, which at first is `None`."""
    if not isinstance(machine, Mealy):
        return machine if isinstance(machine, Moore) else None

    def step(pair: tuple[int, Output], symbol: str) -> tuple[int, Output]:
        column = machine.alphabet.positions[symbol]
        return int(machine.transitions[pair[0], column]), machine.outputs[pair[0]][column]

    start: tuple[int, Output] = (machine.initial, None)
    return Moore.explore(machine.alphabet, start, step, lambda pair: pair[1])


def _unseen(drawn: list[Word], training: list[Word], *, as_prefix: bool) -> list[Word]:
    """In dictionary order, a word comes just before those that it is a prefix of."""
    known = sorted(set(training))

    def seen(word: Word) -> bool:
        after = known[min(bisect_left(known, word), len(known) - 1)]
        return (after[: len(word)] if as_prefix else after) == word

    return [word for word in sorted(set(drawn)) if not seen(word)]


def _examples(alphabet: Alphabet, words: Sequence[Word], labels: Ints) -> Examples:
    batch = WordBatch.encode(alphabet, words)
    return Examples(batch, labels).take(np.argsort(batch.lengths, kind="stable"))


def _by_class(examples: Examples, rng: np.random.Generator) -> list[Ints]:
    labels = examples.labels
    return [rng.permutation(np.flatnonzero(labels == code)) for code in np.unique(labels)]


def _check_length(longest: int) -> None:
    if not 1 <= longest <= MAX_TRAINED_LENGTH:
        raise InputError(
            f"Cannot train on words of {longest:,} symbols. Use 1 to {MAX_TRAINED_LENGTH:,}."
        )
