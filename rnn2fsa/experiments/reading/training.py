"""Training a reader on a task, and scoring it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Bools, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.experiments.reading.data import ReadingTask
from rnn2fsa.experiments.reading.questions import Question
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.experiments.text.layers import Batches
from rnn2fsa.experiments.text.vocabulary import commonest_words
from rnn2fsa.networks.text import reading_networks as networks
from rnn2fsa.networks.text.entities import BLANK, entities_of, is_entity
from rnn2fsa.networks.text.pointing import PointingNetwork
from rnn2fsa.networks.text.reading_networks import ReaderShape, ReadingNetwork
from rnn2fsa.networks.training.optimisers import MuonWithAdam
from rnn2fsa.networks.training.trainer import Fitted, seeded

_BATCH = 64
_TEXT_DROPOUT = 0.2  # bAbI's few words need none


@dataclass(frozen=True, kw_only=True)
class Preset:
    babi_size: int
    text_size: int
    rate: float
    babi_steps: int
    text_steps: int
    epochs: int  # at most, on text
    words: int  # that are known, beside markers; a task without entities keeps all
    files: int  # that are read for each part
    made_questions: int
    decay: float = 0.2  # of the weights, on text
    points: bool = True  # whether attention gives the answer, where that is an entity


PRESETS = {
    "smoke": Preset(
        babi_size=8, text_size=8, rate=1e-2, babi_steps=16, text_steps=16, epochs=2, words=100,
        files=300, made_questions=300,
    ),
    "quick": Preset(
        babi_size=32, text_size=32, rate=2e-2, babi_steps=1500, text_steps=400, epochs=5, words=300,
        files=10_000, made_questions=12_000,
    ),
    "standard": Preset(
        babi_size=64, text_size=32, rate=1e-2, babi_steps=2000, text_steps=5000, epochs=3,
        words=1000, files=50_000, made_questions=12_000,
    ),
    "paper": Preset(
        babi_size=256, text_size=256, rate=1e-3, babi_steps=30_000, text_steps=200_000, epochs=30,
        words=120_000, files=1_000_000, made_questions=12_000, decay=0, points=False,
    ),
}  # fmt: skip


class EncodedTask:
    """A task as the networks read it."""

    def __init__(self, task: ReadingTask, preset: Preset) -> None:
        self.task, self.preset = task, preset
        every = chain(*vars(task.parts).values())
        self.markers = max(len(entities_of(q.passage + q.query)) for q in every)
        ranked = commonest_words(w for q in task.parts.training for w in {*q.passage, *q.query})
        plain = [word for word in ranked if not is_entity(word)]
        common = [BLANK, *plain[: preset.words]] if self.markers else plain
        self.vocabulary = networks.vocabulary_of([*task.answers, *common], self.markers)
        self.training, self.development, self.test = (
            _Questions(part, self.vocabulary) for part in vars(task.parts).values()
        )

    def train(self, trial: Trial) -> tuple[ReadingNetwork, Fitted]:
        reader, setup = trial.model, trial.setup
        preset, is_babi, questions = self.preset, bool(self.task.answers), self.training
        size = preset.babi_size if is_babi else preset.text_size
        shape = ReaderShape(reader=reader, size=size, markers=self.markers, copies=self.task.copies)
        points = preset.points and self.markers > 0 and reader != "deep-lstm"
        kind = PointingNetwork if points else ReadingNetwork
        with seeded(setup.seed):
            network = kind(shape, len(self.vocabulary), 0 if is_babi else _TEXT_DROPOUT)
        batches = Batches(questions.lengths)

        def loss(rng: np.random.Generator, step: int) -> Tensor:
            which = batches.draw(rng, _BATCH)
            wanted = torch.as_tensor(questions.answers[which], device=setup.device)
            return cross_entropy(questions.scores(network, which, rng), wanted)

        def score() -> float:
            return float(self.development.outcomes(network, setup.seed).mean())

        most = min(preset.text_steps, -(-preset.epochs * len(questions.answers) // _BATCH))
        steps, decay = (preset.babi_steps, 0.0) if is_babi else (most, preset.decay)
        muon = partial(MuonWithAdam, tables=[network.embedding.weight])
        fitted = train(trial, network, loss, score, steps, preset.rate, muon, target=1, decay=decay)
        return network, fitted


class _Questions:
    def __init__(self, questions: Sequence[Question], vocabulary: Alphabet) -> None:
        self._examples = [
            networks.encoded(vocabulary, q.passage, q.query, q.choices) for q in questions
        ]
        # A held-out answer that training never had is no choice, and counts as missed.
        self.answers = np.array(
            [q.choices.index(q.answer) if q.answer in q.choices else -1 for q in questions]
        )
        self.lengths = np.array([len(q.passage) + len(q.query) for q in questions])

    def scores(self, network: ReadingNetwork, which: Ints, rng: np.random.Generator) -> Tensor:
        examples = [self._examples[index] for index in which]
        batch = networks.batched(examples, network.embedding.weight.device)
        return network.forward(networks.permuted(batch, network.shape.markers, rng))[0]

    @torch.no_grad()
    def outcomes(self, network: ReadingNetwork, seed: int) -> Bools:
        rng, order = np.random.default_rng(seed), np.argsort(self.lengths, kind="stable")
        right = np.empty(len(order), bool)
        for which in np.split(order, range(_BATCH, len(order), _BATCH)):
            given = self.scores(network, which, rng).argmax(dim=1).cpu().numpy()
            right[which] = given == self.answers[which]
        return right
