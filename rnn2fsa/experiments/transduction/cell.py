"""One cell of the table: train one model on one task, save it and test it."""

from collections import Counter
from dataclasses import asdict, replace

import numpy as np
from torch import Tensor

from rnn2fsa.experiments.protocol import Run
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.transduction.pictures import memory_plots
from rnn2fsa.experiments.transduction.presets import Preset, preset_for
from rnn2fsa.languages.transduction.tasks import ParallelCorpus, coarse_and_fine
from rnn2fsa.networks.memory.controllers import ControllerShape, MemoryLSTM
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.memory.transducer import Transducer
from rnn2fsa.networks.training.trainer import Fitted, seeded
from rnn2fsa.networks.training.transducing import Transducing

_SOLVED_LOSS = 5e-3  # on development pairs; above it, a deque gets its second start


def run_cell(corpus: ParallelCorpus, trial: Trial) -> Run:
    model, setup, preset = trial.model, trial.setup, preset_for(trial.setup.preset, trial.task)
    shape = ControllerShape(
        model=model,
        embedding=preset.embedding,
        size=preset.size,
        width=preset.width,
        layers=(setup.layers or preset.layers) if model == "lstm" else 1,
    )
    network, fitted = _trained(shape, corpus, preset, trial)
    steps = fitted.history[-1].step
    if model == "deque" and fitted.best.score < -_SOLVED_LOSS:
        second = _trained(shape, corpus, preset, trial, as_stacks=True)
        steps += second[1].history[-1].step
        network, fitted = max((network, fitted), second, key=lambda each: each[1].best.score)
    trial.save(network, {"name": "transducer", **asdict(shape)}, corpus.sources, corpus.targets)
    trial.show("decoding")
    trial.found.plots += memory_plots(trial.name, network, corpus)
    return {
        **_figures(Transducer(network, corpus.sources, corpus.targets), corpus, setup.beam),
        "steps": steps,
        "stop": fitted.stop,
        "development_losses": [[check.step, -check.score] for check in fitted.history],
    }


def _trained(
    shape: ControllerShape,
    corpus: ParallelCorpus,
    preset: Preset,
    trial: Trial,
    *,
    as_stacks: bool = False,
) -> tuple[JointNetwork, Fitted]:
    with seeded(trial.setup.seed):
        network = JointNetwork(shape, len(corpus.sources), len(corpus.targets))
    if isinstance(network.controller, MemoryLSTM):
        network.controller.noise = preset.noise
        if as_stacks:
            network.controller.start_as_stacks()
    stages = [Transducing(network, _up_to(corpus, n), preset.batch) for n in preset.curriculum]

    def loss(rng: np.random.Generator, step: int) -> Tensor:
        return stages[step * len(stages) // preset.schedule.steps].loss(rng, step)

    return network, trial.fit(network, loss, stages[-1].score, preset.schedule, preset.optimiser)


def _up_to(corpus: ParallelCorpus, longest: float) -> ParallelCorpus:
    """A grammar with no such short source keeps them all."""
    short = [pair for pair in corpus.training if len(pair[0]) <= longest]
    return replace(corpus, training=short or corpus.training)


def _figures(transducer: Transducer, corpus: ParallelCorpus, beam: int) -> Run:
    """The baseline always writes the commonest training target."""
    sources, targets = zip(*corpus.test, strict=True)
    coarse, fine = coarse_and_fine(transducer.transduce_all(sources, beam=beam), targets)
    commonest = Counter(target for _, target in corpus.training).most_common(1)[0][0]
    baseline_coarse, baseline_fine = coarse_and_fine([commonest] * len(targets), targets)
    sources, targets = zip(*corpus.development, strict=True)
    development, _ = coarse_and_fine(transducer.transduce_all(sources, beam=beam), targets)
    return {
        "coarse": coarse,
        "fine": fine,
        "baseline_coarse": baseline_coarse,
        "baseline_fine": baseline_fine,
        "development_coarse": development,
        "tested": len(corpus.test),
        "longest_trained": max(len(source) for source, _ in corpus.training),
        "longest_tested": max(len(source) for source, _ in corpus.test),
    }
