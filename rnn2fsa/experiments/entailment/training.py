"""A data set as rows of a vocabulary, and one model's training on it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from rnn2fsa.arrays import Floats, Ints
from rnn2fsa.automata.alphabet import Alphabet
from rnn2fsa.automata.batch import WordBatch
from rnn2fsa.experiments.entailment.corpus import LABELS, Pair
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.experiments.text.plain import UNKNOWN
from rnn2fsa.experiments.text.sentences import Splits
from rnn2fsa.experiments.text.vocabulary import commonest_words
from rnn2fsa.networks.batching import Padded
from rnn2fsa.networks.text import entailment
from rnn2fsa.networks.text.entailment import EntailmentModule, EntailmentNetwork, EntailmentShape
from rnn2fsa.networks.text.entailment_model import word_rows
from rnn2fsa.networks.training.optimisers import MuonWithAdam
from rnn2fsa.networks.training.trainer import Optimiser, seeded

_FEWEST = 2  # times that training must have a word, for its vector to be learned
_OWN_WIDTH, _OWN_SPREAD = 50, 0.5  # of the random vectors, where there are no pretrained ones
_POOL = 40  # batches, whose pairs are sorted by length together
_FEWEST_BATCHES = 30  # in an epoch
_TESTED_AT_ONCE = 256
_LEXICAL_RATE = 0.08


@dataclass(frozen=True, kw_only=True)
class Preset:
    size: int
    batch: int  # at most; a small data set has smaller ones
    rate: float
    dropout: float
    epochs: int
    most_steps: int
    made_pairs: int  # without data
    is_plain: bool = False  # as published, with none of the aids for little data


PRESETS = {
    "smoke": Preset(
        size=16, batch=64, rate=3e-2, dropout=0, epochs=5, most_steps=120, made_pairs=2000
    ),
    "quick": Preset(
        size=64, batch=256, rate=1e-2, dropout=0.1, epochs=8, most_steps=700, made_pairs=4000
    ),
    "standard": Preset(
        size=96, batch=256, rate=7e-3, dropout=0.2, epochs=12, most_steps=1700, made_pairs=10_000
    ),
    "paper": Preset(
        size=100,
        batch=32,
        rate=1e-3,
        dropout=0.1,
        epochs=30,
        most_steps=500_000,
        made_pairs=20_000,
        is_plain=True,
    ),
}


class EncodedPairs:
    def __init__(self, pairs: list[Pair], vocabulary: Alphabet) -> None:
        texts = [text for pair in pairs for text in pair[:2]]
        lengths = np.fromiter(map(len, texts), np.int64)
        both = WordBatch.of_lengths(word_rows(vocabulary, chain.from_iterable(texts)), lengths)
        self.premises, self.hypotheses = (both.take(slice(side, None, 2)) for side in (0, 1))
        self.labels = np.array([pair.label for pair in pairs])

    def batches(self, which: Ints, size: int) -> list[Ints]:
        """Of about one length, so that little is padding."""
        order = np.lexsort([self.hypotheses.lengths[which], self.premises.lengths[which] // 5])
        return np.array_split(which[order], -(-len(which) // size))

    def scores(self, module: EntailmentModule, which: Ints, device: str) -> Tensor:
        sides = (Padded.of(side.take(which), device) for side in (self.premises, self.hypotheses))
        scores: Tensor = module(*sides)[0]
        return scores

    @torch.no_grad()
    def answers(self, module: EntailmentModule, device: str) -> Ints:
        answers = np.empty_like(self.labels)
        for which in self.batches(np.arange(len(answers)), _TESTED_AT_ONCE):
            answers[which] = self.scores(module, which, device).argmax(dim=1).cpu().numpy()
        return answers


class DataSet:
    """The vocabulary has the words whose vectors are learned, then the others that have one."""

    def __init__(self, parts: Splits[Pair], vectors: Mapping[str, Floats], preset: Preset) -> None:
        words = chain.from_iterable(pair.premise + pair.hypothesis for pair in parts.training)
        common = commonest_words(words, _FEWEST)
        learned = [UNKNOWN, *(word for word in common if not (preset.is_plain and word in vectors))]
        self.vocabulary = Alphabet(dict.fromkeys([*learned, *vectors]))
        self.learned = len(learned)
        width = len(next(iter(vectors.values()), range(_OWN_WIDTH)))
        spread = np.std(list(vectors.values())) if vectors else _OWN_SPREAD
        drawn = np.random.default_rng(0).normal(0, spread, (len(self.vocabulary), width))
        rows = [vectors.get(word, row) for word, row in zip(self.vocabulary, drawn, strict=True)]
        self.vectors = torch.tensor(np.array(rows, np.float32))
        self.training, self.development, self.test = (
            EncodedPairs(pairs, self.vocabulary) for pairs in vars(parts).values()
        )


def trained(data: DataSet, trial: Trial) -> EntailmentModule:
    model, setup, preset = trial.model, trial.setup, PRESETS[trial.setup.preset]
    shape = EntailmentShape(
        model=model,
        size=preset.size,
        embedding=data.vectors.shape[1],
        corrected=data.learned,
        matches=not preset.is_plain and model not in entailment.BASELINES,
    )
    with seeded(setup.seed):
        module = entailment.entailment_module(shape, len(data.vocabulary), len(LABELS))
        if isinstance(module, EntailmentNetwork) and module.is_stepwise and not preset.is_plain:
            module.start_aligned()
    optimiser: Optimiser = partial(torch.optim.Adagrad, initial_accumulator_value=1e-4)
    rate, pairs = _LEXICAL_RATE, data.training
    if isinstance(module, EntailmentNetwork):
        module.vectors.copy_(data.vectors)
        module.dropout, rate, optimiser = preset.dropout, preset.rate, torch.optim.Adam
        if not preset.is_plain:
            module.word_dropout = preset.dropout / 3
            optimiser = partial(MuonWithAdam, tables=[module.table])

    size = min(preset.batch, len(pairs.labels) // _FEWEST_BATCHES + 1)

    @lru_cache(1)
    def epoch(number: int) -> list[Ints]:
        rng, pool = np.random.default_rng([setup.seed, number]), _POOL * size
        order = rng.permutation(len(pairs.labels))
        pools = np.split(order, range(pool, len(order), pool))
        batches = [batch for which in pools for batch in pairs.batches(which, size)]
        return [batches[index] for index in rng.permutation(len(batches))]

    per_epoch = len(epoch(0))

    def loss(rng: np.random.Generator, step: int) -> Tensor:
        which = epoch(step // per_epoch)[step % per_epoch]
        labels = torch.as_tensor(pairs.labels[which], device=setup.device)
        return cross_entropy(pairs.scores(module, which, setup.device), labels)

    def score() -> float:
        answers = data.development.answers(module, setup.device)
        return float(np.mean(answers == data.development.labels))

    steps = min(preset.epochs * per_epoch, preset.most_steps)
    train(trial, module, loss, score, steps, rate, optimiser)
    return module
