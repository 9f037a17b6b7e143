"""Finding held-out sentences in training text, where they may be cut and spelled otherwise.

One set may have a rare word where another has its tag, so all rare words and tags count as one.
Punctuation is left out, since each source has its own ways with quotes and dashes.
"""

from collections.abc import Collection, Sequence
from functools import cache
from itertools import chain

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.text.lexicon import PENN_TAGS
from rnn2fsa.experiments.text.sentences import Words

_RUN = 8  # words
_FEWEST_COMMON = 6  # among them, or a list of names would be like any other
_RARE, _PUNCTUATION = 0, -1
_HASH_BASE = 1_000_003


def overlapping(text: Sequence[Words], held: Collection[Words]) -> set[Words]:
    """The sentences that have a held-out one's words, its first eight, or eight in a row."""
    with_tags = [words for words in text if not PENN_TAGS.keys().isdisjoint(words)]
    common = set(chain(*with_tags or text)) - PENN_TAGS.keys()
    numbers = {word: number for number, word in enumerate(sorted(common), 1)}

    @cache
    def number_of(word: str) -> int:
        return numbers.get(word, _RARE) if any(map(str.isalnum, word)) else _PUNCTUATION

    def numbered(sentences: Collection[Words]) -> WordBatch:
        batch = WordBatch.of([*map(number_of, words)] for words in sentences)
        kept = batch.symbols != _PUNCTUATION
        return WordBatch(batch.symbols[kept], np.append(0, kept.cumsum())[batch.offsets])

    ours, theirs = numbered(text), numbered(held)
    hashes, owners = _runs(ours)
    found = set(owners[np.isin(hashes, _runs(theirs)[0])].tolist())
    openings = {words[:_RUN].tobytes() for words in theirs if _says_enough(words)}
    found.update(i for i, words in enumerate(ours) if words[:_RUN].tobytes() in openings)
    return {text[index] for index in found}


def _says_enough(words: Ints) -> bool:
    """A short one that is mostly tags stands for too many sentences."""
    return len(words) >= _RUN or int(np.count_nonzero(words)) >= min(len(words), _RUN // 2) > 0


def _runs(sentences: WordBatch) -> tuple[Ints, Ints]:
    """A hash of each run of mostly common words, and the position of its sentence."""
    owners = np.repeat(np.arange(len(sentences)), sentences.lengths)
    count = max(len(owners) - _RUN + 1, 0)
    hashes, common = np.zeros((2, count), np.int64)
    for place in range(_RUN):
        words = sentences.symbols[place : place + count]
        hashes = hashes * _HASH_BASE + words
        common += words != _RARE
    kept = (common >= _FEWEST_COMMON) & (owners[:count] == owners[_RUN - 1 :])
    return hashes[kept], owners[:count][kept]
