"""A trained entailment module on words, and the kind of checkpoint that holds one."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet, Word
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.machines import Output
from rnn2fsa.networks.batching import Padded
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.text.entailment import (
    EntailmentModule,
    EntailmentNetwork,
    EntailmentShape,
    entailment_module,
)
from rnn2fsa.networks.text.pairs import Attention, FixedText, PairModel
from rnn2fsa.networks.text.stepping import SteppedEntailment, shared_word_sets


class EntailmentModel(PairModel):
    fixed_name, free_name, attends_to_fixed = "premise", "hypothesis", True

    def __init__(
        self, module: EntailmentModule, alphabet: Alphabet, classes: tuple[Output, ...], device: str
    ) -> None:
        self.alphabet, self.classes = alphabet, classes
        self._module, self._device = module.to(device), device

    def pair_scores(self, fixed: Word, words: Alphabet, texts: WordBatch) -> Floats:
        rows = word_rows(self.alphabet, fixed + words)
        premises = WordBatch.of_rows(np.tile(rows[: len(fixed)], (len(texts), 1)))
        pairs = (Padded.of(p, self._device) for p in (premises, texts.mapped(rows[len(fixed) :])))
        scores: Floats = self._module(*pairs, one_premise=True)[0].cpu().numpy()
        return scores

    def fastest(self, teacher: FixedText) -> Model:
        module = self._module
        if not isinstance(module, EntailmentNetwork) or module.is_two_way or self._device != "cpu":
            return teacher
        rows = word_rows(self.alphabet, teacher.fixed + teacher.words)
        premise, rows = np.split(rows, [len(teacher.fixed)])
        is_shared = np.isin(rows, premise) & module.shape.matches
        sets = shared_word_sets(teacher.phrases, is_shared.tolist())
        return SteppedEntailment(teacher, module, premise, rows, sets) if sets else teacher

    def attention(self, fixed: Word, free: Word) -> Attention | None:
        pair = np.split(word_rows(self.alphabet, fixed + free), [len(fixed)])
        weights = self._module(*(Padded.of(WordBatch.of([p]), self._device) for p in pair))[1]
        if weights is None:
            return None
        rows = free if weights.shape[1] > 1 else ("(all)",)
        return Attention(rows, fixed, weights[0, -len(rows) :].cpu().numpy())


def word_rows(vocabulary: Alphabet, words: Iterable[str]) -> Ints:
    """Each unknown word has a number of its own, past the vocabulary's."""
    known, others = vocabulary.positions, dict[str, int]()
    rows = (
        known[w] if w in known else len(known) + others.setdefault(w, len(others)) for w in words
    )
    return np.fromiter(rows, np.int64)


def build(settings: dict[str, Any], symbols: int, outputs: int) -> EntailmentModule:
    return entailment_module(EntailmentShape(**settings), symbols, outputs)


as_model = EntailmentModel
