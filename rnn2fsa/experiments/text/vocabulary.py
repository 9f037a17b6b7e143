"""The words that a network knows. Any other becomes its part of speech."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.text.lexicon import CLASSES, PENN_TAGS, Lexicon, tag_for
from rnn2fsa.experiments.text.plain import UNKNOWN
from rnn2fsa.experiments.text.sentences import Words

TAGS = tuple(dict.fromkeys([*map(tag_for, CLASSES), *PENN_TAGS]))

_FEWEST = 3


class Vocabulary:
    """The tags, the commonest words of the training text, and those that have a vector."""

    def __init__(
        self,
        text: Sequence[Words],
        lexicon: Lexicon,
        most: int,
        vectors: Mapping[str, Floats] | None = None,
    ) -> None:
        self.lexicon, self.vectors = lexicon, vectors or {}
        common = commonest_words(chain.from_iterable(text), _FEWEST)[:most]
        words = [word for word in [*TAGS, *common, *self.vectors] if len(word.split()) == 1]
        self.words = Alphabet(dict.fromkeys(words))
        self.position = cache(self._position)
        self.counts = np.bincount(self.encode(text).symbols, minlength=len(self.words))

    def encode(self, sentences: Iterable[Words]) -> WordBatch:
        return WordBatch.of([*map(self.position, words)] for words in sentences)

    def spelled(self, sentences: Iterable[Words]) -> list[Words]:
        """As the network reads them."""
        return self.encode(sentences).decode(self.words)

    def _position(self, word: str) -> int:
        known = self.words.positions
        return known[word if word in known else tag_for(self.lexicon[word])]


def commonest_words(words: Iterable[str], fewest: int = 1) -> list[str]:
    """Ties are in alphabetical order, since that of first occurrence would spell out the text."""
    counts = Counter(words)
    return sorted((w for w in counts if counts[w] >= fewest), key=lambda w: (-counts[w], w))


def is_real(word: str) -> bool:
    return word not in TAGS and word != UNKNOWN
