"""One cell of the table: train one model on one task, save it and test it."""

import hashlib
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path

from rnn2fsa.experiments.protocol import Run, Setup
from rnn2fsa.experiments.transduction.presets import Preset
from rnn2fsa.files import check_writable
from rnn2fsa.languages.transduction.tasks import Corpus, coarse_and_fine
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.memory.controllers import ControllerShape, MemoryLSTM
from rnn2fsa.networks.memory.joint import JointNetwork
from rnn2fsa.networks.memory.transducer import Transducer
from rnn2fsa.networks.training.trainer import Check, Fitted, fit, seeded
from rnn2fsa.networks.training.transducing import Transducing

_SOLVED_LOSS = 5e-3  # on development pairs; above it, a deque gets its second start


@dataclass(frozen=True)
class Cell:
    run: Run
    network: JointNetwork
    history: tuple[Check, ...]


def run_cell(
    task: str, model: str, corpus: Corpus, preset: Preset, setup: Setup, show: Callable[[str], None]
) -> Cell:
    began = time.perf_counter()
    path = setup.folder / f"{task}-{model}.pt"
    unfinished = [check_writable(f"{path}{start}.unfinished") for start in ("", ".stacks")]
    shape = ControllerShape(
        model=model,
        embedding=preset.embedding,
        size=preset.size,
        width=preset.width,
        layers=(setup.layers or preset.layers) if model == "lstm" else 1,
    )
    network, fitted = _trained(shape, corpus, preset, setup, unfinished[0], show)
    steps = fitted.history[-1].step
    if model == "deque" and fitted.best.score < -_SOLVED_LOSS:
        second = _trained(shape, corpus, preset, setup, unfinished[1], show, as_stacks=True)
        steps += second[1].history[-1].step
        network, fitted = max((network, fitted), second, key=lambda each: each[1].best.score)
    save_checkpoint(
        path,
        network,
        architecture={"name": "transducer", **asdict(shape)},
        alphabet=corpus.sources,
        outputs=corpus.targets,
        training={"task": task, "seed": setup.seed, "steps": fitted.best.step},
    )
    for each in unfinished:
        each.unlink(missing_ok=True)
    show("decoding")
    transducer = Transducer(network, corpus.sources, corpus.targets)
    run = {
        "task": task,
        "model": model,
        **_figures(transducer, corpus, setup.beam),
        "steps": steps,
        "stop": fitted.stop,
        "seconds": time.perf_counter() - began,
        "checkpoint": path.name,
    }
    return Cell(run, network, fitted.history)


def _trained(
    shape: ControllerShape,
    corpus: Corpus,
    preset: Preset,
    setup: Setup,
    unfinished: Path,
    show: Callable[[str], None],
    *,
    as_stacks: bool = False,
) -> tuple[JointNetwork, Fitted]:
    with seeded(setup.seed):
        network = JointNetwork(shape, len(corpus.sources), len(corpus.targets)).to(setup.device)
    if isinstance(network.controller, MemoryLSTM):
        network.controller.noise = preset.noise
        if as_stacks:
            network.controller.start_as_stacks()
    lessons = Transducing(network, corpus, preset.batch)
    return network, fit(
        network,
        lessons.loss,
        lessons.score,
        preset.schedule,
        seed=setup.seed,
        optimiser=preset.optimiser,
        resume=unfinished,
        data_id=hashlib.sha256(repr(corpus.development).encode()).hexdigest(),
        progress=lambda check: show(f"step {check.step:,}, loss {check.loss:.4f}"),
    )


def _figures(transducer: Transducer, corpus: Corpus, beam: int) -> Run:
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
