"""A probe: a small classifier on frozen vectors."""

from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Exam:
    """Questions, and the vectors of the sentences and words that they name."""

    questions: Questions
    sentences: Floats
    words: Floats

    def inputs(self, which: Ints | slice) -> Floats:
        about = self.sentences[self.questions.sentences[which]]
        return np.hstack([about, *(self.words[w] for w in self.questions.words[which].T)])


class Probe(nn.Module):
    """One hidden layer, on inputs that are standardised."""

    mean: Tensor
    spread: Tensor

    def __init__(self, sample: Floats, units: int, classes: int) -> None:
        super().__init__()
        spread = sample.std(axis=0)
        self.register_buffer("mean", torch.tensor(sample.mean(axis=0)))
        self.register_buffer("spread", torch.tensor(np.where(spread > 1e-5, spread, 1)))
        self.hidden, self.fc = nn.Linear(sample.shape[1], units), nn.Linear(units, classes)

    def forward(self, inputs: Floats) -> Tensor:
        standard = (torch.as_tensor(inputs, device=self.mean.device) - self.mean) / self.spread
        scores: Tensor = self.fc(self.hidden(standard).relu())
        return scores

    @torch.no_grad()
    def correct(self, exam: Exam) -> Bools:
        firsts = range(0, len(exam.questions), _AT_ONCE)
        said = [self(exam.inputs(slice(i, i + _AT_ONCE))).argmax(dim=1) for i in firsts]
        return np.asarray(torch.cat(said).cpu().numpy() == exam.questions.answers)

    @torch.no_grad()
    def first_layer(self, words: Floats) -> dict[str, Tensor]:
        """On a sentence's raw vector alone, with the words that are asked about fixed."""
        weight = (self.hidden.weight / self.spread).cpu()
        width = weight.shape[1] - words.size
        bias = self.hidden.bias.cpu() - weight @ self.mean.cpu()
        bias += weight[:, width:] @ torch.tensor(words.ravel())
        return {"weight": weight[:, :width], "bias": bias}


def trained_probe(exams: Sequence[Exam], classes: int, trial: Trial) -> Probe:
    """Trained on the first exam and chosen by the second."""
    training, development, preset = *exams[:2], PRESETS[trial.setup.preset]
    count = len(training.questions)
    with seeded(trial.setup.seed):
        probe = Probe(
            training.inputs(slice(0, None, count // _AT_ONCE | 1)), preset.probe_units, classes
        )

    def loss(rng: np.random.Generator, step: int) -> Tensor:
        which = rng.integers(count, size=_BATCH)
        answers = torch.as_tensor(training.questions.answers[which], device=trial.setup.device)
        return cross_entropy(probe(training.inputs(which)), answers.long())

    def score() -> float:
        return float(probe.correct(development).mean())

    train(trial, probe, loss, score, preset.probe_steps, _RATE, label="probing")
    return probe
