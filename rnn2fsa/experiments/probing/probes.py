"""A probe: a small classifier on frozen vectors."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Bools, Floats, Ints
from rnn2fsa.experiments.probing.presets import PRESETS
from rnn2fsa.experiments.probing.questions import Questions
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.networks.training.trainer import seeded

_BATCH, _RATE = 256, 8e-3
_AT_ONCE = 8192
_WIDEST_BLOCK = 1024  # a wider vector is whitened in parts
_SMALLEST_VARIANCE = 1e-3


@dataclass(frozen=True)
class Exam:
    """Questions, and the vectors of the sentences and words that they name."""

    questions: Questions
    sentences: Floats
    words: Floats

    def inputs(self, which: Ints | slice) -> Floats:
        about = self.sentences[self.questions.sentences[which]]
        return np.hstack([about, *(self.words[w] for w in self.questions.words[which].T)])


class Whitening:
    """An affine map that leaves a sample uncorrelated, and of variance 1.

    Without it a probe mostly sees a vector's few loud directions, and so underrates the encoder.
    """

    def __init__(self, sample: Floats) -> None:
        self.mean = sample.mean(axis=0)
        self._blocks = [_whitening_matrix(block) for block in _in_blocks(sample - self.mean)]

    def __call__(self, vectors: Floats) -> Floats:
        pairs = zip(_in_blocks(vectors - self.mean), self._blocks, strict=True)
        return np.hstack([block @ matrix for block, matrix in pairs])


def _in_blocks(vectors: Floats) -> list[Floats]:
    return np.hsplit(vectors, range(_WIDEST_BLOCK, vectors.shape[1], _WIDEST_BLOCK))


def _whitening_matrix(centred: Floats) -> Floats:
    count, width = centred.shape
    spread = centred.std(axis=0)
    spread[spread < 1e-5] = 1
    standard = centred / spread
    variances, directions = np.linalg.eigh(standard.T @ standard / count)
    # A small sample understates the smallest variances.
    floor = _SMALLEST_VARIANCE + (width / count) ** 2
    return np.asarray(directions / np.sqrt(variances + floor) / spread[:, None], np.float32)


class Probe(nn.Module):
    """One hidden layer, on vectors that are whitened as those of `training` are."""

    def __init__(self, training: Exam, units: int, classes: int) -> None:
        super().__init__()
        asked = training.questions.words[:: len(training.questions) // _AT_ONCE | 1]
        self._for_sentences = Whitening(training.sentences)
        self._for_words = Whitening(training.words[asked.ravel()]) if asked.size else np.asarray
        self.hidden = nn.Linear(training.inputs(slice(1)).shape[1], units)
        self.fc = nn.Linear(units, classes)

    def whitened(self, exam: Exam) -> Exam:
        sentences, words = self._for_sentences(exam.sentences), self._for_words(exam.words)
        return replace(exam, sentences=sentences, words=words)

    def forward(self, whitened: Floats) -> Tensor:
        inputs = torch.as_tensor(whitened, device=self.fc.weight.device)
        scores: Tensor = self.fc(self.hidden(inputs).relu())
        return scores

    @torch.no_grad()
    def correct(self, exam: Exam) -> Bools:
        exam, firsts = self.whitened(exam), range(0, len(exam.questions), _AT_ONCE)
        said = [self(exam.inputs(slice(i, i + _AT_ONCE))).argmax(dim=1) for i in firsts]
        return np.asarray(torch.cat(said).cpu().numpy() == exam.questions.answers)

    def first_layer(self, words: Floats) -> dict[str, Tensor]:
        """On a sentence's raw vector alone, with the words that are asked about fixed."""
        weight, bias = (part.detach().cpu().numpy() for part in self.hidden.parameters())
        mean = self._for_sentences.mean
        on_sentence, on_words = np.hsplit(weight, [len(mean)])
        matrix = self._for_sentences(mean + np.eye(len(mean), dtype=np.float32))
        on_sentence = on_sentence @ matrix.T
        bias = bias - on_sentence @ mean + on_words @ self._for_words(words).ravel()
        return {"weight": torch.tensor(on_sentence), "bias": torch.tensor(bias)}


def trained_probe(exams: Sequence[Exam], classes: int, trial: Trial) -> Probe:
    """Trained on the first exam and chosen by the second."""
    preset = PRESETS[trial.setup.preset]
    with seeded(trial.setup.seed):
        probe = Probe(exams[0], preset.probe_units, classes)
    training = probe.whitened(exams[0])

    def loss(rng: np.random.Generator, step: int) -> Tensor:
        which = training.questions.drawn(rng, _BATCH)
        answers = torch.as_tensor(training.questions.answers[which], device=trial.setup.device)
        return cross_entropy(probe(training.inputs(which)), answers.long())

    def score() -> float:
        return float(probe.correct(exams[1]).mean())

    train(trial, probe, loss, score, preset.probe_steps, _RATE, label="probing")
    return probe
