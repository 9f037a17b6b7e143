"""One cell of the table: train one model on one task, save it and test it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace

from rnn2fsa.experiments.protocol import Run
from rnn2fsa.experiments.runner import Trial
from rnn2fsa.experiments.transduction.pictures import memory_plots
from rnn2fsa.experiments.transduction.presets import Preset, Stage, preset_for
from rnn2fsa.languages.transduction.tasks import Pair, ParallelCorpus, coarse_and_fine
from rnn2fsa.networks.memory.controllers import ControllerShape, MemoryLSTM
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.memory.transducer import Transducer
from rnn2fsa.networks.training.trainer import Fitted, seeded
from rnn2fsa.networks.training.transducing import Transducing

_SOLVED_LOSS = 5e-3  # on development pairs; short of it and of its target, a deque starts again


def run_cell(corpus: ParallelCorpus, trial: Trial) -> Run:
    model, setup, preset = trial.model, trial.setup, preset_for(trial.setup.preset, trial.task)
    shape = ControllerShape(
        model=model,
        embedding=preset.embedding,
        size=preset.size,
        width=preset.width,
        layers=(setup.layers or preset.layers) if model == "lstm" else 1,
    )
    first, *later = preset.stages
    network = _untrained(shape, corpus, preset, setup.seed)
    fits, discarded = [_fit(network, corpus, preset, first, trial)], 0
    if model == "deque" and fits[0].best.score < min(-_SOLVED_LOSS, first.schedule.target):
        stacks = _untrained(shape, corpus, preset, setup.seed, as_stacks=True)
        other = _fit(stacks, corpus, preset, first, trial)
        if other.best.score > fits[0].best.score:
            network, fits[0], other = stacks, other, fits[0]
        discarded = other.history[-1].step
    fits += [_fit(network, corpus, preset, stage, trial) for stage in later]
    trial.save(network, {"name": "transducer", **asdict(shape)}, corpus.sources, corpus.targets)
    trial.show("decoding")
    trial.found.plots += memory_plots(trial.name, network, corpus)
    return {
        **_figures(Transducer(network, corpus.sources, corpus.targets), corpus, setup.beam),
        "steps": discarded + sum(fitted.history[-1].step for fitted in fits),
        "stop": fits[-1].stop,
        "development_losses": _development_losses(fits),
    }


def _untrained(
    shape: ControllerShape,
    corpus: ParallelCorpus,
    preset: Preset,
    seed: int,
    *,
    as_stacks: bool = False,
) -> JointNetwork:
    with seeded(seed):
        network = JointNetwork(shape, len(corpus.sources), len(corpus.targets))
        if preset.favours_memory:
            network.set_sides_apart()
    if isinstance(network.controller, MemoryLSTM):
        network.controller.noise = preset.noise
        if as_stacks:
            network.controller.start_as_stacks()
        if preset.favours_memory:
            network.controller.start_forgetful()
            if as_stacks or shape.model == "stack":
                network.controller.start_shallow()
    return network


def _fit(
    network: JointNetwork, corpus: ParallelCorpus, preset: Preset, stage: Stage, trial: Trial
) -> Fitted:
    training = _up_to(corpus.training, stage.longest)
    part = replace(corpus, training=training, development=_up_to(corpus.development, stage.longest))
    objective = Transducing(network, part, preset.batch)
    label = f"sources up to {max(len(source) for source, _ in training)}"
    return trial.fit(
        network, objective.loss, objective.score, stage.schedule, preset.optimiser, label
    )


def _up_to(pairs: Sequence[Pair], longest: float) -> Sequence[Pair]:
    """A grammar with no such short source keeps them all."""
    return [pair for pair in pairs if len(pair[0]) <= longest] or pairs


def _development_losses(fits: Sequence[Fitted]) -> list[list[float]]:
    """Each check's step and loss, with the steps counted on through the stages."""
    losses: list[list[float]] = []
    for fitted in fits:
        before = losses[-1][0] if losses else 0
        losses += [[before + check.step, -check.score] for check in fitted.history]
    return losses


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
