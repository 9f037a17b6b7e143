"""Models of two texts: a premise and a hypothesis, or a question and a passage.

With the first of them fixed, such a model classifies the other, and so is a teacher.
"""

import re
import unicodedata
from abc import abstractmethod
from dataclasses import dataclass
from itertools import chain
from typing import ClassVar

import numpy as np
import torch

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.automata.spelling import quoted
from rnn2fsa.errors import InputError
from rnn2fsa.networks.protocol import Model

MAX_FIXED_WORDS, MAX_FREE_WORDS, MAX_SYMBOL_WORDS = 200, 5000, 30

WORDS_AT_ONCE = 10_000

_WORD = re.compile(r"\w+(?=n't\b)|n't\b|'s\b|\w+|\S")


def split_text(text: str) -> Word:
    """Words in lower case, with punctuation, n't and 's apart."""
    plain = unicodedata.normalize("NFC", text).lower().replace("\u2019", "'")
    return tuple(_WORD.findall(plain))


def unknown_words(words: Word) -> str:
    return f"words that the model has not are read as unknown: {Alphabet(words).listing()}"


@dataclass(frozen=True)
class Attention:
    rows: Word  # what was being read at each look
    columns: Word  # the words that were looked at
    weights: Floats  # (rows, columns)


@dataclass(frozen=True)
class Reply:
    answer: Output
    probabilities: dict[Output, float]
    attention: Attention | None
    unknown: Word  # the words that the model has not


class PairModel(Model):
    """Its `alphabet` is its vocabulary. A subclass runs a trained module on words."""

    fixed_name: ClassVar[str]  # the model option that gives it: "premise" or "question"
    free_name: ClassVar[str]
    attends_to_fixed: ClassVar[bool]  # or else to the free text

    @abstractmethod
    def pair_scores(self, fixed: Word, words: Alphabet, texts: WordBatch) -> Floats:
        """(texts, choices): logits. The texts are spelled in `words`, and may be empty.

        A text's answer must depend neither on the other texts nor on words that it has not.
        """

    @abstractmethod
    def attention(self, fixed: Word, free: Word) -> Attention | None:
        """`None` for a model that has none. Neither text is empty."""

    def choices(self, fixed: Word, words: Alphabet) -> tuple[Output, ...]:
        """The answers that texts of these words can have."""
        return self.classes

    def fastest(self, teacher: "FixedText") -> Model:
        """The same teacher as a stepper, if the model reads its free text one way."""
        return teacher

    def split(self, text: str) -> Word:
        return split_text(text)

    def unknown(self, words: Word) -> Word:
        return tuple(word for word in dict.fromkeys(words) if word not in self.alphabet.positions)

    def scores(self, words: WordBatch) -> Floats:
        raise InputError(f"The model reads two texts. {self.remedy}")

    @property
    def remedy(self) -> str:
        return (
            f"Give --{self.fixed_name} TEXT. Except in `run`, also list the words that a "
            f"{self.free_name} may have, with --alphabet."
        )

    @torch.no_grad()
    def reply(self, fixed: str, free: str) -> Reply:
        """Answer for a premise and a hypothesis, or for a question and a passage."""
        first, second = self.fixed_words(fixed), self.free_words(free)
        words = Alphabet(dict.fromkeys(second or first))
        choices = self.choices(first, words)
        scores = self.pair_scores(first, words, WordBatch.encode(words, [second]))[0]
        shares = torch.as_tensor(scores).softmax(dim=0).tolist()
        return Reply(
            answer=choices[int(scores.argmax())],
            probabilities=dict(zip(choices, shares, strict=True)),
            attention=self.attention(first, second) if second else None,
            unknown=self.unknown(first + second),
        )

    def fixed_words(self, text: str) -> Word:
        if not 0 < len(words := self.split(text)) <= MAX_FIXED_WORDS:
            raise InputError(
                f"The {self.fixed_name} has {len(words):,} words. Give 1 to {MAX_FIXED_WORDS}."
            )
        return words

    def free_words(self, text: str) -> Word:
        words = () if text.strip() == EMPTY_WORD else self.split(text)
        if len(words) > MAX_FREE_WORDS:
            raise InputError(
                f"The {self.free_name} has {len(words):,} words. Give at most {MAX_FREE_WORDS:,}."
            )
        return words


class FixedText(Model):
    """A `PairModel` as a classifier of its free text. A symbol is a word, or several."""

    def __init__(self, model: PairModel, text: str, alphabet: Alphabet) -> None:
        self._model, self.fixed, self.alphabet = model, model.fixed_words(text), alphabet
        phrases = [model.split(symbol) for symbol in alphabet]
        for symbol, phrase in zip(alphabet, phrases, strict=True):
            if not 0 < len(phrase) <= MAX_SYMBOL_WORDS:
                raise InputError(
                    f"The symbol {quoted(symbol)} has {len(phrase):,} words. "
                    f"Give 1 to {MAX_SYMBOL_WORDS} in each."
                )
        self.words = Alphabet(dict.fromkeys(chain(*phrases)))
        self.phrases = WordBatch.encode(self.words, phrases)
        self.classes = model.choices(self.fixed, self.words)
        if len(self.classes) < 2:
            raise InputError("None of the listed words can be an answer. List some that can.")
        self.unknown = model.unknown((*self.fixed, *self.words))

    def spelled(self, words: WordBatch) -> WordBatch:
        """Each as a text, in positions of `self.words`."""
        phrases = self.phrases.take(words.symbols)
        return WordBatch(phrases.symbols, phrases.offsets[words.offsets])

    @torch.no_grad()
    def scores(self, words: WordBatch) -> Floats:
        texts = self.spelled(words)
        order = np.argsort(texts.lengths, kind="stable")
        parts = np.cumsum(texts.lengths[order] + len(self.fixed)) // WORDS_AT_ONCE
        scores = np.empty((len(texts), len(self.classes)), np.float32)
        for which in filter(len, np.split(order, np.flatnonzero(np.diff(parts)) + 1)):
            scores[which] = self._model.pair_scores(self.fixed, self.words, texts.take(which))
        return scores
