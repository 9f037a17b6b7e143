"""Make each encoder, probe it at each size, and run the controls."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from torch import Tensor

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.probing import given, reporting
from rnn2fsa.experiments.probing.bench import Bench, Frozen
from rnn2fsa.experiments.probing.bleu import bleu
from rnn2fsa.experiments.probing.corpus import ProbingCorpus, evenly, load_corpus, random_sentences
from rnn2fsa.experiments.probing.encoders import Cbow, Encoder, TrainedEncoder
from rnn2fsa.experiments.probing.networks import Network
from rnn2fsa.experiments.probing.presets import PRESETS
from rnn2fsa.experiments.probing.probes import Probe
from rnn2fsa.experiments.probing.questions import ASKERS
from rnn2fsa.experiments.probing.recurrent import AutoEncoder, RecurrentEncoder, SkipThought
from rnn2fsa.experiments.probing.states import probed_states
from rnn2fsa.experiments.probing.teachers import save_probe
from rnn2fsa.experiments.protocol import Results, Run, Setup
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.loading.opening import open_model
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.training.trainer import seeded

TASKS = (*ASKERS, "state")
MODELS = ("autoencoder", "skip-thought", "cbow", "glove")

_TRAINED: dict[str, type[TrainedEncoder]] = {
    "cbow": Cbow,
    "autoencoder": AutoEncoder,
    "skip-thought": SkipThought,
}
_SHARE_OF_STEPS = {"cbow": 0.35, "autoencoder": 1, "skip-thought": 0.6}
_RECONSTRUCTED = 1000


def _plan(setup: Setup) -> Plan:
    """A case is an encoder with all its tasks."""
    preset, cases, notes = PRESETS[setup.preset], [], []
    corpus = load_corpus(setup.data, preset)

    @cache
    def own_bench() -> Bench:
        """The trained encoders share a vocabulary, and so their questions."""
        return Bench([*map(corpus.vocabulary.spelled, corpus.probed)], setup.seed)

    # The user's own come first, since only they can fail.
    for model in sorted(setup.models, key=MODELS.__contains__):
        if model == "glove" and not corpus.vectors:
            notes.append("glove is left out: --data has no glove*.txt for these words.")
            continue
        if model in _TRAINED:
            measure = partial(_probe_trained, corpus, own_bench)
            for task in ASKERS:
                setup.output.check_free(f"{task}-{model}.pt")
        else:
            measure = partial(_probe_ready, corpus, _ready_encoder(model, corpus))
        name = model if model in MODELS else f"own{setup.models.index(model) + 1}"
        cases.append(Case(", ".join(setup.tasks), model, measure, name))
    return Plan(cases, partial(_report, corpus, notes))


def _report(corpus: ProbingCorpus, notes: list[str], runs: list[Run]) -> Results:
    if not runs:
        cause = " ".join(notes) or (
            "The task state needs an encoder that can be stepped, and the others enough "
            "different words."
        )
        raise InputError(f"There is nothing to probe. {cause} Choose another --model or --task.")
    runs = sorted(runs, key=lambda run: TASKS.index(run["task"]))
    return Results(
        summary=reporting.summary(runs),
        runs=runs,
        tables=reporting.tables(runs),
        plots=list(reporting.size_plots(runs)),
        notes=[*reporting.notes(corpus), *notes],
    )


def _ready_encoder(model: str, corpus: ProbingCorpus) -> Encoder:
    if model == "glove":
        return given.AveragedVectors(corpus.vectors)
    if ":" in model and not Path(model).exists():
        return given.Function(model)
    return Network(Path(model), corpus.vocabulary.lexicon)


def _probe_ready(corpus: ProbingCorpus, encoder: Encoder, trial: Trial) -> list[Run]:
    setup, preset, notes = trial.setup, PRESETS[trial.setup.preset], trial.found.notes
    parts = [encoder.spelled(part) for part in corpus.probed]
    if isinstance(encoder, Network) and not all(map(encoder.reads, parts)):
        notes.append(f"{trial.model} cannot read the text, so it got random words of its own.")
        drawn = random_sentences(encoder.model.alphabet, preset.made_sentences, preset.longest)
        parts = [*vars(drawn).values()]
    bench, runs = Bench(parts, setup.seed), []
    if tasks := _answerable(bench, trial):
        frozen = Frozen(encoder, bench)
        by_size = {task: [_probed(task, frozen, trial)[1]] for task in tasks}
        twin = encoder.untrained(setup.seed) if isinstance(encoder, Network) else None
        runs = _with_controls(by_size, frozen, twin, trial)
    if "state" in setup.tasks and isinstance(encoder, Network):
        if not isinstance(encoder.model, Stepper):
            notes.append(f"state is left out for {trial.model}: it cannot be stepped.")
            return runs
        path = Path(trial.model)
        name = f"{path.stem}-{setup.models.index(trial.model) + 1}"
        runs.append(probed_states(name, open_model(path), bench.parts, trial))
    return runs


def _probe_trained(
    corpus: ProbingCorpus, own_bench: Callable[[], Bench], trial: Trial
) -> list[Run]:
    preset, bench, kind = PRESETS[trial.setup.preset], own_bench(), _TRAINED[trial.model]
    tasks = _answerable(bench, trial)
    has_states = "state" in trial.setup.tasks and issubclass(kind, RecurrentEncoder)
    if not tasks and not has_states:
        return []

    def untrained(size: int) -> TrainedEncoder:
        with seeded(trial.setup.seed):
            return kind(corpus, size, trial.setup.device).to(trial.setup.device)

    by_size: dict[str, list[Run]] = {task: [] for task in tasks}
    for size in preset.sizes[0 if tasks else -1 :]:
        _train(encoder := untrained(size), f"size {size}", trial)
        frozen, probes, about = Frozen(encoder, bench), {}, {}
        if isinstance(encoder, AutoEncoder):
            wanted = evenly(bench.parts[2], _RECONSTRUCTED)
            about["bleu"] = 100 * bleu(encoder.reconstructed(wanted), wanted)
        for task in tasks:
            probes[task], figures = _probed(task, frozen, trial)
            by_size[task].append(figures | about)
    if has_states and "length" not in probes:
        probes["length"] = _probed("length", frozen, trial)[0]
    teachers = {}
    for task, probe in probes.items() if isinstance(encoder, RecurrentEncoder) else ():
        teachers[task], saved = save_probe(trial, task, probe, frozen)
        by_size.get(task, [{}])[-1] |= saved
    runs = _with_controls(by_size, frozen, untrained(size), trial) if tasks else []
    if has_states:
        teacher = teachers["length"]
        runs.append(probed_states(trial.model, teacher, bench.parts, trial))
    return runs


def _train(encoder: TrainedEncoder, label: str, trial: Trial) -> None:
    steps = round(PRESETS[trial.setup.preset].steps * _SHARE_OF_STEPS[trial.model])

    def loss(rng: np.random.Generator, step: int) -> Tensor:
        return encoder.loss(rng, step / steps)

    train(trial, encoder, loss, encoder.score, steps, encoder.rate, encoder.optimiser, label=label)


def _answerable(bench: Bench, trial: Trial) -> list[str]:
    tasks = [task for task in trial.setup.tasks if task in ASKERS]
    empty = [task for task in tasks if not all(bench.questions(task))]
    for task in empty:
        trial.found.notes.append(f"{task} is left out for {trial.model}: too few different words.")
    return [task for task in tasks if task not in empty]


def _probed(task: str, frozen: Frozen, trial: Trial, blind: bool = False) -> tuple[Probe, Run]:
    probe, figures = frozen.probed(task, trial, blind)
    return probe, {"size": frozen.sentences[0].shape[1], **figures}


def _with_controls(
    by_size: dict[str, list[Run]], frozen: Frozen, untrained: Encoder | None, trial: Trial
) -> list[Run]:
    """A run's own figures and its controls are those of the largest size."""
    controls = {"permuted": Frozen(frozen.encoder, frozen.bench.permuted)}
    if untrained:
        controls["untrained"] = Frozen(untrained, frozen.bench)
    runs = []
    for task, sizes in by_size.items():
        runs.append(run := {"task": task, **sizes[-1], "sizes": sizes})
        for control, vectors in controls.items():
            if all(vectors.bench.questions(task)):
                run[control] = _probed(task, vectors, trial)[1]["accuracy"]
        if task == "order":
            run["words_alone"] = _probed(task, frozen, trial, blind=True)[1]["accuracy"]
    if isinstance(frozen.encoder, Cbow | given.AveragedVectors):
        trial.found.plots.append(reporting.norm_plot(trial.model, frozen))
    return runs


STUDY = Study(
    tasks=TASKS,
    models=MODELS,
    plan=_plan,
    takes_own_models=True,
    options=("keep_sentences",),
    is_one_job=lambda _: True,  # the tasks share a trained encoder
)
