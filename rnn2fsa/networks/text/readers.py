"""A trained reader that answers typed questions, and the kind of checkpoint that holds one."""

from collections.abc import Sequence
from itertools import chain, groupby, pairwise
from typing import Any

import numpy as np
import torch

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import EMPTY_WORD, Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.errors import InputError
from rnn2fsa.networks.batching import Padded
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.text import entities
from rnn2fsa.networks.text.entities import entities_of, is_entity
from rnn2fsa.networks.text.pairs import Attention, FixedText, PairModel
from rnn2fsa.networks.text.reading_networks import (
    DELIMITER,
    FIRST_MARKER,
    IMPOSSIBLE,
    PADDING,
    Batch,
    ReaderShape,
    ReadingNetwork,
    batched,
    encoded,
)
from rnn2fsa.networks.text.stepping import SteppedReader

NO_ANSWER = EMPTY_WORD  # for a passage that holds no choice

_BEFORE_A_CHOICE = "|"


class Reader(PairModel):
    """It chooses among those typed after the question, or else its own answers, or the entities."""

    fixed_name, free_name, attends_to_fixed = "question", "passage", False

    def __init__(self, network: ReadingNetwork, vocabulary: Alphabet, answers: Word) -> None:
        self._network, self._shape, self._answers = network, network.shape, answers
        self._device = network.embedding.weight.device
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
        batch = self._batch(query, choices, words, texts)
        if must_occur:
            occurs = _first_places(texts, len(words)) < len(texts.symbols)
            possible = occurs[:, [words.positions[word] for (word,) in choices]]
            batch.choices[:, :-1][torch.as_tensor(~possible)] = PADDING
        scores = self._network.forward(batch)[0][:, :-1].cpu().numpy()
        return np.pad(scores, [(0, 0), (0, int(must_occur))], constant_values=IMPOSSIBLE / 2)

    def fastest(self, teacher: FixedText) -> Model:
        """A marker depends on the order of mentions, so only texts without entities are stepped."""
        words, is_deep = teacher.words, self._shape.reader == "deep-lstm"
        if not is_deep or entities_of(teacher.fixed + words) or self._device.type != "cpu":
            return teacher
        query, choices, must_occur = self._asked(teacher.fixed, words)
        batch = batched([encoded(self.alphabet, words, query, choices)], "cpu")
        opening, rows = np.append(batch.queries[0].numpy(), DELIMITER), batch.passages[0].numpy()
        needed = np.array([words.positions[word] for (word,) in choices]) if must_occur else None
        return SteppedReader(teacher, self._network, opening, rows, batch.choices[0], needed)

    def attention(self, fixed: Word, free: Word) -> Attention | None:
        return self.look(self._asked(fixed, free)[0], free)

    def look(self, query: Word, passage: Word) -> Attention | None:
        """The attention for a question that has no choices after it."""
        example, device = encoded(self.alphabet, passage, query, [()]), self._device
        if (weights := self._network.forward(batched([example], device))[1]) is None:
            return None
        words = query if self._shape.reader == "impatient" else ()
        rows = (*words, "(all)")[: weights.shape[1]]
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

    def _batch(self, query: Word, choices: list[Word], words: Alphabet, texts: WordBatch) -> Batch:
        """What `encoded` gives for each text, with an empty choice after the others."""
        every = Alphabet(dict.fromkeys([*query, *chain(*choices), *words]))
        texts = texts.mapped(np.array(every.encode(words)))
        rows = np.tile(encoded(self.alphabet, every, (), []).passage, (len(texts), 1))
        if named := list(every.encode(entities_of(every))):
            order = _first_places(texts, len(every))[:, named].argsort(axis=1, kind="stable")
            rows[:, named] = FIRST_MARKER + order.argsort(axis=1)
        table = torch.as_tensor(rows, dtype=torch.int64, device=self._device)
        passages, asked, offered = (
            Padded.of(each, self._device)
            for each in (texts, *(WordBatch.encode(every, x) for x in ([query], [*choices, ()])))
        )
        return Batch(
            table.gather(1, passages.words) * passages.within,
            table[:, asked.words[0]],
            table[:, offered.words] * offered.within,
        )


def _first_places(texts: WordBatch, words: int) -> Ints:
    """(texts, words): where in `texts.symbols` each first occurs, or else their length."""
    count = len(texts.symbols)
    places = np.full((len(texts), words), count)
    owners = np.repeat(np.arange(len(texts)), texts.lengths)
    np.minimum.at(places, (owners, texts.symbols), np.arange(count))
    return places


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
