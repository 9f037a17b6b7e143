"""Make each encoder, probe it at each size, and run the controls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.probing import given, reporting
from rnn2fsa.experiments.probing.bench import Bench, Frozen
from rnn2fsa.experiments.probing.corpus import load_corpus, random_sentences
from rnn2fsa.experiments.probing.encoders import (
    AutoEncoder,
    Cbow,
    Encoder,
    SkipThought,
    Trained,
    bleu,
)
from rnn2fsa.experiments.probing.networks import Network
from rnn2fsa.experiments.probing.probes import Probe
from rnn2fsa.experiments.probing.questions import ASKERS
from rnn2fsa.experiments.probing.states import probed_states
from rnn2fsa.experiments.probing.teachers import save_probe
from rnn2fsa.experiments.protocol import Drawing, Plot, Progress, Results, Run, Setup
from rnn2fsa.experiments.text.fitting import train
from rnn2fsa.files import check_writable
from rnn2fsa.loading.opening import open_model
from rnn2fsa.networks.protocol import Stepper
from rnn2fsa.networks.training.trainer import seeded

TASKS = (*ASKERS, "state")
MODELS = ("cbow", "glove", "autoencoder", "skip-thought")

_TRAINED: dict[str, type[Trained]] = {
    "cbow": Cbow,
    "autoencoder": AutoEncoder,
    "skip-thought": SkipThought,
}
_SHARE_OF_STEPS = {"cbow": 0.3, "autoencoder": 1, "skip-thought": 0.35}
_RECONSTRUCTED = 500


@dataclass(frozen=True, kw_only=True)
class Preset:
    sizes: tuple[int, ...]
    steps: int  # of the auto-encoder
    probe_steps: int
    longest: int
    words: int
    made_sentences: int  # without text


PRESETS = {
    "smoke": Preset(
        sizes=(8, 16), steps=30, probe_steps=40, longest=40, words=500, made_sentences=600,
    ),
    "quick": Preset(
        sizes=(32, 64, 128), steps=3500, probe_steps=1000, longest=40, words=4000,
        made_sentences=12_000,
    ),
    "paper": Preset(
        sizes=(100, 300, 500, 750, 1000), steps=150_000, probe_steps=20_000, longest=70,
        words=50_000, made_sentences=100_000,
    ),
}  # fmt: skip


@dataclass
class _Study:
    setup: Setup
    runs: list[Run] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    show: Callable[[str], None] = lambda stage: None

    def __post_init__(self) -> None:
        self.preset = preset = PRESETS[self.setup.preset]
        self.corpus = load_corpus(
            self.setup.data, preset.made_sentences, preset.longest, preset.words
        )

    @cached_property
    def own_bench(self) -> Bench:
        """The trained encoders share a vocabulary, and so their questions."""
        parts = vars(self.corpus.sentences).values()
        return Bench([self.corpus.vocabulary.spelled(part) for part in parts], self.setup.seed)

    def ready_encoder(self, model: str) -> Encoder | None:
        if model == "glove":
            if not self.corpus.vectors:
                self.notes.append("glove is left out: --data has no glove*.txt for these words.")
                return None
            return given.AveragedVectors(self.corpus.vectors)
        if ":" in model and not Path(model).exists():
            return given.Function(model)
        return Network(Path(model), self.corpus.vocabulary.lexicon)

    def probe_ready(self, model: str, encoder: Encoder) -> None:
        sentences = self.corpus.sentences
        parts = [encoder.spelled(part) for part in vars(sentences).values()]
        if isinstance(encoder, Network) and not all(map(encoder.reads, parts)):
            self.notes.append(f"{model} cannot read the text, so it got random words of its own.")
            count, longest = self.preset.made_sentences, self.preset.longest
            parts = [*vars(random_sentences(encoder.model.alphabet, count, longest)).values()]
        bench = Bench(parts, self.setup.seed)
        tasks = self._answerable(model, bench)
        if tasks:
            frozen = Frozen(encoder, bench)
            twin = encoder.untrained(self.setup.seed) if isinstance(encoder, Network) else None
            sweeps = {task: [self._probed(task, frozen)[1]] for task in tasks}
            self._add(model, sweeps, frozen, Frozen(twin, bench) if twin else None)
        if "state" in self.setup.tasks and isinstance(encoder, Network):
            if isinstance(encoder.model, Stepper):
                self._probe_states(model, Path(model), bench)
            else:
                self.notes.append(f"state is left out for {model}: it cannot be stepped.")

    def probe_trained(self, model: str) -> None:
        bench, kind = self.own_bench, _TRAINED[model]
        tasks = self._answerable(model, bench)
        has_states = "state" in self.setup.tasks and issubclass(kind, AutoEncoder)
        if not tasks and not has_states:
            return
        sweeps: dict[str, list[Run]] = {task: [] for task in tasks}
        for size in self.preset.sizes[0 if tasks else -1 :]:
            frozen = Frozen(encoder := self._built(model, size, trained=True), bench)
            about = {}
            if type(encoder) is AutoEncoder:
                wanted = bench.parts[2][:_RECONSTRUCTED]
                about["bleu"] = 100 * bleu(encoder.reconstructed(wanted), wanted)
            probes = {}
            for task in tasks:
                probes[task], figures = self._probed(task, frozen)
                sweeps[task].append(figures | about)
        if isinstance(encoder, AutoEncoder):
            if has_states and "length" not in probes:
                probes["length"] = self._probed("length", frozen)[0]
            for task, probe in probes.items():
                path = self.setup.folder / f"{task}-{model}.pt"
                asked = save_probe(path, task, probe, frozen)
                sweeps.get(task, [{}])[-1] |= {"checkpoint": path.name, "words": asked}
        if tasks:
            self._add(model, sweeps, frozen, Frozen(self._built(model, size, trained=False), bench))
        if has_states:
            self._probe_states(model, self.setup.folder / f"length-{model}.pt", bench)

    def _answerable(self, model: str, bench: Bench) -> list[str]:
        tasks = [task for task in self.setup.tasks if task in ASKERS]
        empty = [task for task in tasks if not all(bench.questions(task))]
        self.notes += [
            f"{task} is left out for {model}: too few different words." for task in empty
        ]
        return [task for task in tasks if task not in empty]

    def _built(self, model: str, size: int, trained: bool) -> Trained:
        with seeded(self.setup.seed):
            encoder = _TRAINED[model](self.corpus, size, self.setup.device).to(self.setup.device)
        if trained:
            steps = round(self.preset.steps * _SHARE_OF_STEPS[model])
            show = self._showing(f"size {size}")
            train(encoder, encoder.loss, encoder.score, steps, encoder.rate, self.setup, show)
        return encoder

    def _probed(self, task: str, frozen: Frozen, blind: bool = False) -> tuple[Probe, Run]:
        steps, show = self.preset.probe_steps, self._showing(f"{task} probe")
        probe, figures = frozen.probed(task, steps, self.setup, show, blind)
        return probe, {"size": frozen.sentences[0].shape[1], **figures}

    def _add(
        self, model: str, sweeps: dict[str, list[Run]], frozen: Frozen, untrained: Frozen | None
    ) -> None:
        """A run's own figures and its controls are those of the largest size."""
        permuted = Frozen(frozen.encoder, frozen.bench.permuted)
        for task, sweep in sweeps.items():
            run = {"task": task, "model": model, **sweep[-1], "sizes": sweep}
            for control, vectors in (("permuted", permuted), ("untrained", untrained)):
                if vectors and all(vectors.bench.questions(task)):
                    run[control] = self._probed(task, vectors)[1]["accuracy"]
            if task == "order":
                run["words_alone"] = self._probed(task, frozen, blind=True)[1]["accuracy"]
            self.runs.append(run)
        if isinstance(frozen.encoder, Cbow | given.AveragedVectors):
            self.plots.append(reporting.norm_plot(model, frozen))

    def _probe_states(self, model: str, path: Path, bench: Bench) -> None:
        steps = self.preset.probe_steps
        name = model if model in MODELS else f"{path.stem}-{self.setup.models.index(model) + 1}"
        run, plot, drawing = probed_states(
            name, open_model(path), bench.parts, steps, self.setup, self._showing("state probe")
        )
        if run["states"] == 1:
            self.notes.append(f"The automaton of {model} has one state, so that probe is trivial.")
        self.runs.append({"task": "state", "model": model, **run})
        self.plots.append(plot)
        self.drawings.append(drawing)

    def _showing(self, what: str) -> Callable[[str], None]:
        return lambda stage: self.show(f"{what}, {stage}")


def is_one_job(setup: Setup) -> bool:
    """The tasks share a trained encoder."""
    return True


def run(setup: Setup, progress: Progress) -> Results:
    for model in set(setup.models) & _TRAINED.keys():
        for task in ASKERS:
            check_writable(setup.folder / f"{task}-{model}.pt")
    progress(0, len(setup.models), "data", "reading")
    study = _Study(setup)
    ready = {model: study.ready_encoder(model) for model in setup.models if model not in _TRAINED}
    # The user's own come first, since only they can fail.
    for done, model in enumerate(sorted(setup.models, key=MODELS.__contains__)):
        study.show = partial(progress, done, len(setup.models), model)
        if model in _TRAINED:
            study.probe_trained(model)
        elif encoder := ready[model]:
            study.probe_ready(model, encoder)
    if not study.runs:
        cause = " ".join(study.notes) or "The task state needs a recurrent encoder."
        raise InputError(f"There is nothing to probe. {cause} Choose another --model or --task.")
    runs = sorted(study.runs, key=lambda run: TASKS.index(run["task"]))
    return Results(
        summary=reporting.summary(runs),
        runs=runs,
        tables=reporting.tables(runs),
        plots=[*reporting.size_plots(runs), *study.plots],
        drawings=study.drawings,
        notes=[*reporting.notes(study.corpus), *study.notes],
    )
