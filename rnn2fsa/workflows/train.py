"""Train a classifier on a grammar or on labelled words."""

import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from functools import partial
from typing import cast

import numpy as np
import torch

from rnn2fsa.automata.machines import Output
from rnn2fsa.budget import Budget, Meter
from rnn2fsa.display import Displayed
from rnn2fsa.errors import InputError
from rnn2fsa.files import PathLike
from rnn2fsa.languages.grammar import GrammarLike, load_grammar
from rnn2fsa.networks.checkpoint import Architecture, save_checkpoint
from rnn2fsa.networks.memory import classifier as memory_classifier
from rnn2fsa.networks.memory.controllers import ControllerShape
from rnn2fsa.networks.memory.memories import MEMORIES
from rnn2fsa.networks.protocol import Model
from rnn2fsa.networks.recurrent import classifier
from rnn2fsa.networks.recurrent.classifier import Shape
from rnn2fsa.networks.traced import classifier as linear_classifier
from rnn2fsa.networks.traced.classifier import LinearShape
from rnn2fsa.networks.training.classifying import Classifying
from rnn2fsa.networks.training.examples import (
    HELD_OUT,
    Examples,
    Split,
    split_grammar,
    split_sample,
)
from rnn2fsa.networks.training.pacing import Pace, words_to_draw
from rnn2fsa.networks.training.trainer import Check, Schedule, Stop, fit, seeded
from rnn2fsa.workflows.labelled import SampleLike, is_sample, open_sample
from rnn2fsa.workflows.training_start import EMBEDDING, default_rate, started, unfinished_path

_CELLS = ("gru", "lstm", "tanh", "relu", *linear_classifier.CELLS, *MEMORIES)
_WORDS = 20_000
_CONTEXT_FREE_WORDS = 60_000  # more, since their prefixes have no labels
_SYMBOLS = 5_000_000
_MEMORY_WIDTH = 8
_GOOD_LOSS = 5e-4
_OPTIMISER = partial(torch.optim.Adam, betas=(0.9, 0.99), foreach=True)


@dataclass(frozen=True)
class ClassResult:
    label: Output
    right: int
    tested: int


@dataclass(frozen=True, kw_only=True)
class Trained(Displayed):
    """The figures are on words that played no part in training or in stopping."""

    network: Model
    by_class: tuple[ClassResult, ...]
    longest_trained: int
    longest_tested: int
    steps: int
    stop: Stop
    resumed_at: int
    seconds: float

    @property
    def tested(self) -> int:
        return sum(result.tested for result in self.by_class)

    @property
    def accuracy(self) -> float:
        """NaN if no word was left to test on."""
        return sum(result.right for result in self.by_class) / (self.tested or math.nan)

    @property
    def baseline(self) -> float:
        """The accuracy of always giving the commonest answer."""
        return max(result.tested for result in self.by_class) / (self.tested or math.nan)


def train(
    source: GrammarLike | SampleLike,
    *,
    output: PathLike | None = None,
    alphabet: Iterable[str] | None = None,
    cell: str = "gru",
    size: int = 32,
    layers: int = 1,
    max_length: int | None = None,
    steps: int = 5000,
    rate: float | None = None,
    budget: Budget | None = None,
    seed: int = 0,
    device: str = "cpu",
    progress: Callable[[Check], None] | None = None,
) -> Trained:
    """Train until the loss on held-out words is small or stalls, or `steps` or `budget` run out.

    `cell` is "gru", "lstm", "tanh" or "relu" for an Elman network, "mingru" or "ssm" for a linear
    recurrence, either of those with "-negative", or "stack", "queue" or "deque" for an LSTM with
    that memory. `max_length` is that of the words drawn from a grammar, 30 by default. With
    `output`, the network is saved there, and an interrupted run goes on from `output.unfinished`.
    """
    kind, name, shape = _architecture(cell, size, layers)
    rate = default_rate(cell, size * layers) if rate is None else rate
    meter, unfinished = started(budget, steps, rate, seed, device), unfinished_path(source, output)
    split = _split(source, alphabet, max_length, np.random.default_rng(seed), meter)
    with seeded(seed):
        module = kind.build(asdict(shape), len(split.alphabet), len(split.classes)).to(device)
    pace = Pace(module, meter)
    task, test = (
        Classifying(module, split, shape.size, pace),
        split.test.take(pace.to_test(split.test.words)),
    )
    schedule = Schedule(
        steps=steps,
        rate=rate,
        final_rate=rate / 10,
        # Decay makes a network find the states rather than memorise short words.
        decay=0.3,
        decay_fades_below=0.12,
        check_every=50,
        patience=30,
        target=-_GOOD_LOSS,
        seconds=pace.seconds_to_train(),
    )
    fitted = fit(
        task,
        task.loss,
        task.score,
        schedule,
        seed=seed,
        optimiser=_OPTIMISER,
        resume=unfinished,
        data_id=split.fingerprint(),
        progress=progress,
    )
    network = kind.as_model(module, split.alphabet, tuple(split.classes), device)
    network.is_mealy = split.is_mealy
    trained = Trained(
        network=network,
        by_class=_tested(network, test),
        longest_trained=int(split.training.words.lengths.max()),
        longest_tested=int(test.words.lengths.max(initial=0)),
        steps=fitted.history[-1].step,
        stop=fitted.stop,
        resumed_at=fitted.resumed_at,
        seconds=meter.seconds,
    )
    if output is not None and unfinished is not None:
        save_checkpoint(
            output,
            module,
            architecture={"name": name, **asdict(shape)},
            alphabet=split.alphabet,
            outputs=split.classes,
            training={"seed": seed, "steps": fitted.best.step, "longest": trained.longest_trained},
            is_mealy=split.is_mealy,
        )
        unfinished.unlink(missing_ok=True)
    return trained


def _architecture(
    cell: str, size: int, layers: int
) -> tuple[Architecture, str, Shape | LinearShape | ControllerShape]:
    """What builds the network, its name in a checkpoint, and its settings."""
    if cell not in _CELLS:
        raise InputError(f"There is no cell {cell!r}. Use {', '.join(_CELLS)}.")
    if cell in linear_classifier.CELLS:
        return (
            linear_classifier,
            linear_classifier.NAME,
            LinearShape(cell=cell, size=size, layers=layers),
        )
    if cell not in MEMORIES:
        return (
            classifier,
            "classifier",
            Shape(cell=cell, size=size, layers=layers, embedding=EMBEDDING),
        )
    if layers != 1:
        raise InputError(f"The controller of a {cell} has one layer. Leave --layers out.")
    shape = ControllerShape(model=cell, embedding=EMBEDDING, size=size, width=_MEMORY_WIDTH)
    return memory_classifier, "memory classifier", shape


def _split(
    source: GrammarLike | SampleLike,
    alphabet: Iterable[str] | None,
    max_length: int | None,
    rng: np.random.Generator,
    meter: Meter,
) -> Split:
    if not is_sample(source):
        longest = 30 if max_length is None else max_length
        grammar = load_grammar(cast(GrammarLike, source), alphabet=alphabet)
        count = _CONTEXT_FREE_WORDS if grammar.automaton is None else _WORDS
        count = min(count, _SYMBOLS // max(longest, 1))
        return split_grammar(
            grammar, words_to_draw(count, meter), longest, rng, words_to_draw(HELD_OUT, meter)
        )
    if max_length is not None:
        raise InputError("--max-length is for words drawn from a grammar. Leave it out.")
    listed, labels = open_sample(cast(SampleLike, source), alphabet)
    return split_sample(listed.alphabet, listed.words, labels, rng)


def _tested(network: Model, test: Examples) -> tuple[ClassResult, ...]:
    right = network.classify(test.words) == test.labels
    return tuple(
        ClassResult(label, int(right[test.labels == code].sum()), int((test.labels == code).sum()))
        for code, label in enumerate(network.classes)
    )
