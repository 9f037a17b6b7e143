"""A trained reader that answers typed questions, and the kind of checkpoint that holds one."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from torch import Tensor

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.text import entities
from rnn2fsa.networks.text.entities import entities_of, is_entity
from rnn2fsa.networks.text.pairs import Attention, PairModel
from rnn2fsa.networks.text.reading_networks import (
    FIRST_MARKER,
    IMPOSSIBLE,
    ReaderShape,
    ReadingNetwork,
    batched,
    encoded,
)

NO_ANSWER = EMPTY_WORD  # for a passage that holds no choice

_BEFORE_A_CHOICE = "|"


class Reader(PairModel):
    """It chooses among those typed after the question, or else its own answers, or the entities."""

    fixed_name, free_name, attends_to_fixed = "question", "passage", False

    def __init__(self, network: ReadingNetwork, vocabulary: Alphabet, answers: Word) -> None:
        self._network, self._shape, self._answers = network, network.shape, answers
        self.alphabet, self.classes = vocabulary, (*answers, NO_ANSWER)

    def split(self, text: str) -> Word:
        """A sentence's first word is a name if it is one elsewhere, or is no known word.

        But it is none before a name that also stands without it, as in "Yesterday Bob left".
        """
        if not self._shape.markers:
            return entities.lower_words(text)
        words, known = entities.cased_words(text), self.alphabet.positions
        alone = {word for before, word in pairwise(words) if before.islower() and word.istitle()}
        openers = {before for before, word in pairwise(words) if word in alone}
        names = {word for word in words if word.lower() not in known} - openers
        names |= entities.capitalised_inside([words])
        spans = entities.entity_spans(words, names.__contains__)
        return tuple(word for word, _ in spans)

    def unknown(self, words: Word) -> Word:
        return tuple(
            w for w in super().unknown(words) if w != _BEFORE_A_CHOICE and not is_entity(w)
        )

    def choices(self, fixed: Word, words: Alphabet) -> tuple[Output, ...]:
        if (count := len(entities_of([*words, *fixed]))) > self._shape.markers:
            raise InputError(
                f"The texts have {count:,} entities, and the model tells {self._shape.markers:,} "
                "apart. Give fewer."
            )
        _, choices, must_occur = self._asked(fixed, words)
        return (*map(" ".join, choices), *[NO_ANSWER] * must_occur)

    def pair_scores(self, fixed: Word, words: Alphabet, texts: WordBatch) -> Floats:
        query, choices, must_occur = self._asked(fixed, words)
        passages = texts.decode(words)
        possible = [[c if not must_occur or c[0] in p else () for c in choices] for p in passages]
        scores = self._read(query, passages, possible)[0][:, : len(choices)].cpu().numpy()
        return np.pad(scores, [(0, 0), (0, int(must_occur))], constant_values=IMPOSSIBLE / 2)

    def attention(self, fixed: Word, free: Word) -> Attention | None:
        return self.look(self._asked(fixed, free)[0], free)

    def look(self, query: Word, passage: Word) -> Attention | None:
        """The attention for a question that has no choices after it."""
        if (weights := self._read(query, [passage], [[]])[1]) is None:
            return None
        rows = query if self._shape.reader == "impatient" else ("(all)",)
        return Attention(rows, passage, weights[0].detach().cpu().numpy())

    def _asked(self, fixed: Word, words: Sequence[str]) -> tuple[Word, list[Word], bool]:
        """The question itself, its choices, and whether a passage must have them."""
        runs = groupby(fixed, _BEFORE_A_CHOICE.__eq__)
        parts = [tuple(run) for is_mark, run in runs if not is_mark]
        has_own_choices = bool(self._answers or self._shape.markers)
        if fixed[0] == _BEFORE_A_CHOICE or not (len(parts) > 1 or has_own_choices):
            raise InputError(
                'Give the question and then its choices, as in "Who won? | the cat | the dog".'
            )
        if len(parts) > 1:
            return parts[0], list(dict.fromkeys(parts[1:])), False
        if self._shape.markers and entities.BLANK not in fixed:
            raise InputError("The question has no blank. Put ___ where the entity is missing.")
        own = [each for each in self._answers if each in words or not self._shape.copies]
        return parts[0], [(each,) for each in own or entities_of(words)], self._shape.copies

    def _read(
        self, query: Word, passages: Sequence[Word], choices: Sequence[Sequence[Word]]
    ) -> tuple[Tensor, Tensor | None]:
        pairs = zip(passages, choices, strict=True)
        examples = [encoded(self.alphabet, passage, query, [*own, ()]) for passage, own in pairs]
        return self._network.forward(batched(examples, self._network.embedding.weight.device))


def build(settings: dict[str, Any], symbols: int, outputs: int) -> ReadingNetwork:
    shape = ReaderShape(**settings)
    if symbols < FIRST_MARKER + shape.markers:
        raise ValueError("the vocabulary lacks markers")
    return ReadingNetwork(shape, symbols)


def as_model(
    module: ReadingNetwork, alphabet: Alphabet, outputs: tuple[Output, ...], device: str
) -> Reader:
    answers = tuple(str(output) for output in outputs if output != NO_ANSWER)
    return Reader(module.to(device), alphabet, answers)
