"""A language model over a large vocabulary, seen through classes of its words.

The network reads real words, and the automaton reads their classes. The network's distributions are
summed by class. So the figures include all that is lost by taking the words of a class as alike.
"""

import numpy as np

from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.automata.predicting import END
from rnn2fsa.budget import Meter
from rnn2fsa.extraction import shares
from rnn2fsa.extraction.probabilistic.corpus import PrefixCorpus, Stock, Supply, usable_words
from rnn2fsa.extraction.probabilistic.result import ProbabilisticExtraction
from rnn2fsa.extraction.probabilistic.sentences import Sentences
from rnn2fsa.extraction.probabilistic.vocabulary import ClassedVocabulary
from rnn2fsa.extraction.request import Request
from rnn2fsa.extraction.stopping import until_stopped
from rnn2fsa.networks.language_models import LanguageModel

MOST_PLAIN_SYMBOLS = 1000
LONGEST_SENTENCE = 40

_FLOATS_A_STEP, _FLOATS_FOR_CLASSES = 3_200_000, 30_000_000
_SENTENCES_FOR_CLASSES, _LONGEST_FOR_CLASSES = 64, 20
_MOST_PREFIXES = 1_000_000


def is_word_level(request: Request) -> bool:
    """A run goes on as it began."""
    if isinstance(earlier := request.earlier, ProbabilisticExtraction):
        return bool(earlier.word_classes)
    return len(request.model.alphabet) > MOST_PLAIN_SYMBOLS


class WordLevel:
    """Reads all its sentences at the start, since each prefix costs a pass over the vocabulary."""

    def __init__(self, request: Request, model: LanguageModel, meter: Meter) -> None:
        self._request, self._model, self._own = request, model, usable_words(request.words)
        self._rng = np.random.default_rng([request.seed, request.earlier_runs, 1])
        self._sentences = Sentences(model, self._rng)
        self._longest = min(request.max_length or LONGEST_SENTENCE, LONGEST_SENTENCE)
        with until_stopped(meter):  # a large network is laid out for its first answer
            model.odds(model.begin(1))
        self.vocabulary = self._vocabulary(meter.part(shares.WORD_CLASSES))
        parts: list[WordBatch | None] = [None] * 3
        if self._own is not None:
            parts = [*Supply.divided(self._own, request.seed)]
        meter = meter.part(shares.SENTENCES, of_queries=shares.SENTENCE_QUERIES)
        choosing, self.held_out, feed = (
            self._read(part, meter.part(share))
            for part, share in zip(parts, (*shares.HELD_OUT_SENTENCES, 1), strict=True)
        )
        stocks = [
            Stock(PrefixCorpus(corpus.words.mapped(self.vocabulary.class_of), corpus.rows))
            for corpus in (feed, choosing, self.held_out)
        ]
        self.supply = Supply(self.vocabulary.names, model.has_end, self._own is None, *stocks)

    def _vocabulary(self, meter: Meter) -> ClassedVocabulary:
        words, earlier = self._model.alphabet, self._request.earlier
        if isinstance(earlier, ProbabilisticExtraction):
            return ClassedVocabulary(words, earlier.word_classes)
        count = min(
            _FLOATS_FOR_CLASSES // len(words) // _LONGEST_FOR_CLASSES + 1, _SENTENCES_FOR_CLASSES
        )
        longest, corpus = min(self._longest, _LONGEST_FOR_CLASSES), None
        own = None if self._own is None else Supply.divided(self._own, self._request.seed)[2]
        with until_stopped(meter):
            corpus = self._sentences.read(own, count, longest, np.asarray, meter)
        chances = corpus.rows[:, :END] if corpus else np.ones((1, len(words)), np.float32)
        return ClassedVocabulary.found(words, chances, self._rng)

    def _read(self, own: WordBatch | None, meter: Meter) -> PrefixCorpus:
        """Sentences of real words, with distributions over classes."""
        count = int(np.clip(_FLOATS_A_STEP // len(self._model.alphabet), 16, 256))
        parts = [
            PrefixCorpus(
                WordBatch.of([]), np.zeros((0, len(self.vocabulary.names) + 2), np.float32)
            )
        ]
        with until_stopped(meter):
            while part := self._sentences.read(
                own, count, self._longest, self.vocabulary.summed, meter
            ):
                parts.append(part)
                own = None if own is None else own.take(slice(len(part.words), None))
                if sum(map(len, parts)) > _MOST_PREFIXES:
                    break
        return PrefixCorpus.join(parts)
