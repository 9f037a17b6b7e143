"""The sentences that encoders and probes are trained and tested on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.probing.presets import Preset
from rnn2fsa.experiments.text import english
from rnn2fsa.experiments.text.finding import DataFile, find_files, of_kind
from rnn2fsa.experiments.text.lexicon import Lexicon
from rnn2fsa.experiments.text.plain import read_running_text
from rnn2fsa.experiments.text.sentences import Splits, Words, part_of, words_of
from rnn2fsa.experiments.text.treebanks import read_treebank
from rnn2fsa.experiments.text.vectors import read_vectors
from rnn2fsa.experiments.text.vocabulary import Vocabulary

SHORTEST = 5

_FEWEST_SENTENCES = 10  # in each part
_MOST_PROBED = (50_000, 5000, 10_000)  # sentences of each part


@dataclass(frozen=True, kw_only=True)
class ProbingCorpus:
    files: Sequence[DataFile]
    sentences: Splits[Words]
    neighbours: Splits[tuple[int, int]]  # rows of `encoded`; the test part is empty
    vocabulary: Vocabulary
    vectors: dict[str, Floats]

    @cached_property
    def encoded(self) -> WordBatch:
        """The training sentences, and then those for development."""
        return self.vocabulary.encode(chain(self.sentences.training, self.sentences.development))

    @property
    def rows(self) -> list[Ints]:
        """Of the training and the development sentences in `encoded`, the latter shuffled."""
        training, development = np.split(
            np.arange(len(self.encoded)), [len(self.sentences.training)]
        )
        return [training, np.random.default_rng(0).permutation(development)]

    @property
    def probed(self) -> list[list[Words]]:
        """The sentences of each part that the probes get."""
        parts = zip(vars(self.sentences).values(), _MOST_PROBED, strict=True)
        return [evenly(part, most) for part, most in parts]


def evenly(sentences: Sequence[Words], most: int) -> list[Words]:
    """From all over the text, since its beginning is one book or one subject."""
    return list(sentences[:: math.ceil(len(sentences) / most) or 1])


def load_corpus(paths: Sequence[Path], preset: Preset) -> ProbingCorpus:
    """Running text, or else a treebank's sentences. A treebank also gives the word classes."""
    files = find_files(paths, ("text", "treebank"))
    parsed = [read_treebank(file.path) for file in of_kind(files, "treebank")]
    parsed = parsed if files else english.made_paragraphs(preset.made_sentences)
    paragraphs, unread = read_running_text(files, preset.text_words)
    paragraphs = paragraphs or [[*map(words_of, sentences)] for sentences in parsed]
    where = {
        sentence: part_of(sentence, development=0.05, test=0.12)
        for sentence in chain(*paragraphs)
        if SHORTEST <= len(sentence) <= preset.longest
    }
    sentences: Splits[Words] = Splits()
    for sentence, part in where.items():
        sentences[part].append(sentence)
    if min(map(len, vars(sentences).values())) < _FEWEST_SENTENCES:
        raise InputError(
            f"The text has {len(where):,} different sentences of {SHORTEST} to {preset.longest} "
            "words, too few to train, choose and test on. Give at least 500."
        )
    rows = {s: row for row, s in enumerate(chain(sentences.training, sentences.development))}
    neighbours: Splits[tuple[int, int]] = Splits()
    for first, second in chain.from_iterable(map(pairwise, paragraphs)):
        if first in rows and second in rows:
            is_training = where[first] == where[second] == "training"
            part = "training" if is_training else "development"
            neighbours[part].append((rows[first], rows[second]))
    lexicon = Lexicon([*chain(*parsed)], sentences.training)
    return ProbingCorpus(
        files=[f for f in of_kind(files, "text", "treebank", "vectors") if f not in unread],
        sentences=sentences,
        neighbours=neighbours,
        vocabulary=Vocabulary(sentences.training, lexicon, preset.words),
        vectors=read_vectors(files, set(chain(*where))),
    )


def random_sentences(alphabet: Alphabet, count: int, longest: int) -> Splits[Words]:
    """For a network that reads no text. Each has odds of its own, so that symbols go missing."""
    rng = np.random.default_rng(0)
    drawn = (
        alphabet.decode(rng.choice(len(alphabet), length, p=odds).tolist())
        for length, odds in zip(
            rng.integers(SHORTEST, longest + 1, count),
            rng.dirichlet(np.full(len(alphabet), 0.5), count),
            strict=True,
        )
    )
    parts: Splits[Words] = Splits()
    for sentence in dict.fromkeys(drawn):
        parts[part_of(sentence)].append(sentence)
    return parts
