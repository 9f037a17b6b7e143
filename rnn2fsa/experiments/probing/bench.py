"""Sentences with their questions, on which any number of encoders are probed."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain

import numpy as np

from rnn2fsa.arrays import Floats
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.probing.encoders import Encoder
from rnn2fsa.experiments.probing.probes import Exam, Probe, trained_probe
from rnn2fsa.experiments.probing.questions import ASKERS, LENGTH_BINS, Questions
from rnn2fsa.experiments.protocol import Run
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.text.sentences import Words
from rnn2fsa.experiments.text.vocabulary import is_real

_ROUNDS = (8, 4, 4)  # through the sentences of each part


class Bench:
    """The parts are for training, development and test, and share no sentence."""

    def __init__(self, parts: Sequence[Sequence[Words]], seed: int) -> None:
        self.parts: list[list[Words]] = []
        for part in parts:  # two sentences may have become one when their rare words did
            earlier = set(chain(*self.parts))
            self.parts.append([sentence for sentence in part if sentence not in earlier])
        self._seed = seed
        self.words = Alphabet(dict.fromkeys(chain.from_iterable(chain(*parts))))
        self.questions = cache(self._questions)

    @cached_property
    def permuted(self) -> "Bench":
        rng = np.random.default_rng(self._seed)
        return Bench(
            [[tuple(s[i] for i in rng.permutation(len(s))) for s in part] for part in self.parts],
            self._seed,
        )

    def _questions(self, task: str) -> list[Questions]:
        askable = np.array([*map(is_real, self.words)])
        rng = np.random.default_rng(self._seed)
        return [
            ASKERS[task](WordBatch.encode(self.words, part), askable, rounds, rng)
            for part, rounds in zip(self.parts, _ROUNDS, strict=True)
        ]


class Frozen:
    """An encoder's vectors for one bench."""

    def __init__(self, encoder: Encoder, bench: Bench) -> None:
        self.encoder, self.bench = encoder, bench
        self.sentences = [encoder.sentence_vectors(part) for part in bench.parts]

    @cached_property
    def words(self) -> Floats:
        return self.encoder.word_vectors(self.bench.words)

    def probed(self, task: str, trial: Trial, blind: bool = False) -> tuple[Probe, Run]:
        """A `blind` probe gets the words that it is asked about, and not the sentence."""
        words = np.zeros((0, 0), np.float32) if task == "length" else self.words
        exams = [
            Exam(questions, vectors, words)
            for questions, vectors in zip(self.bench.questions(task), self.sentences, strict=True)
        ]
        if blind:
            exams = [replace(exam, sentences=exam.sentences[:, :0]) for exam in exams]
        classes = len(LENGTH_BINS) if task == "length" else 2
        probe = trained_probe(exams, classes, trial)
        return probe, scored(probe, exams[2])


def scored(probe: Probe, test: Exam) -> Run:
    answers = test.questions.answers
    return {
        "accuracy": float(probe.correct(test).mean()),
        "baseline": float(np.bincount(answers).max() / len(answers)),
        "count": len(answers),
    }
