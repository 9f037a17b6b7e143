"""Train each model on each data set, test it, and save it."""

import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from itertools import chain

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.experiments.entailment import generated
from rnn2fsa.experiments.entailment.corpus import LABELS, Pair, read_parts
from rnn2fsa.experiments.entailment.training import PRESETS, DataSet, trained
from rnn2fsa.experiments.protocol import Column, Plot, Progress, Results, Run, Setup, Table
from rnn2fsa.experiments.text.figures import accuracy_figures, share
from rnn2fsa.experiments.text.finding import DataFile, find_files, of_kind
from rnn2fsa.experiments.text.heat import heat_map
from rnn2fsa.experiments.text.sentences import Parts
from rnn2fsa.experiments.text.vectors import read_vectors
from rnn2fsa.files import check_writable
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.text import entailment
from rnn2fsa.networks.text.entailment_model import EntailmentModel

TASKS = ("snli", "sick")
MODELS = ("majority", *entailment.MODELS)

_COMMONEST_VECTORS = 10_000  # are kept too, for the user's own pairs
_DRAWN, _MOST_DRAWN_WORDS = ("attention", "word-by-word"), 100
_COLUMNS = (
    Column("model", "model"),
    Column("development", "development", "share"),
    Column("accuracy", "test", "share"),
    Column("interval", "95% interval", "interval"),
    *(Column(label, label, "share") for label in LABELS),
    Column("cpu_seconds", "CPU", "seconds"),
)


def is_one_job(setup: Setup) -> bool:
    """With no task named, it runs those that the data has."""
    return setup.tasks == TASKS


def run(setup: Setup, progress: Progress) -> Results:
    progress(0, 1, "data", "reading")
    preset, files = PRESETS[setup.preset], find_files(setup.data, setup.tasks)
    corpora = _corpora(files, setup)
    for task in corpora:
        for model in setup.models:
            check_writable(setup.folder / f"{task}-{model}.pt")
    runs: list[Run] = []
    tables, plots, notes = [], list[Plot](), []
    for task, (parts, note) in corpora.items():
        words = {w for p in chain(*vars(parts).values()) for w in p.premise + p.hypothesis}
        vectors = read_vectors(files, words, _COMMONEST_VECTORS)
        data = DataSet(parts, vectors, preset)
        for model in setup.models:
            show = partial(progress, len(runs), len(corpora) * len(setup.models), f"{task}-{model}")
            figures, saved = _one_run(task, model, data, setup, show)
            runs.append(figures)
            plots += (
                _heat_maps(saved, parts, f"{task}-{model}") if model in _DRAWN and saved else []
            )
        sizes = "{:,} training, {:,} development and {:,} test pairs. By class, on the test."
        sizes = sizes.format(*map(len, vars(parts).values()))
        tables.append(Table(task, _COLUMNS, runs[-len(setup.models) :], sizes))
        known = len(words & vectors.keys())
        notes.append(f"{note} {known:,} of {len(words):,} words have a pretrained vector.")
    if setup.data and not of_kind(files, "vectors"):
        notes.append("Pretrained vectors help a lot. Add a glove*.txt file with --data.")
    best = [max(table.rows, key=lambda run: run["development"]) for table in tables]
    summary = " ".join(
        f"On {run['task']}, {run['model']} gets {run['accuracy']:.1%} of {run['count']:,} test "
        f"pairs right, and the majority class {run['baseline']:.1%}."
        for run in best
    )
    return Results(summary=summary, runs=runs, tables=tables, plots=plots, notes=notes)


def _corpora(files: list[DataFile], setup: Setup) -> dict[str, tuple[Parts[Pair], str]]:
    """Of the tasks that the data has, each with a note."""
    if not setup.data:
        parts = generated.made_parts(PRESETS[setup.preset].made_pairs)
        return {"generated": (parts, generated.NOTE)}
    return {task: read_parts(found) for task in setup.tasks if (found := of_kind(files, task))}


def _one_run(
    task: str, model: str, data: DataSet, setup: Setup, show: Callable[[str], None]
) -> tuple[Run, EntailmentModel | None]:
    about: Run = {"task": task, "model": model, "preset": setup.preset, "seed": setup.seed}
    held_out, majority = (data.development, data.test), np.bincount(data.training.labels).argmax()
    if model == "majority":
        answers = [np.full_like(part.labels, majority) for part in held_out]
        return about | _figures(data, int(majority), *answers), None
    began, path = time.process_time(), setup.folder / f"{task}-{model}.pt"
    module = trained(model, data, PRESETS[setup.preset], setup, show)
    costs = {"checkpoint": path.name, "cpu_seconds": time.process_time() - began}
    save_checkpoint(
        path,
        module,
        architecture={"name": "entailment", **asdict(module.shape)},
        alphabet=data.vocabulary,
        outputs=LABELS,
        training=about,
    )
    answers = [part.answers(module, setup.device) for part in held_out]
    saved = EntailmentModel(module, data.vocabulary, LABELS, setup.device)
    return about | _figures(data, int(majority), *answers) | costs, saved


def _figures(data: DataSet, majority: int, development: Ints, test: Ints) -> Run:
    labels = data.test.labels
    right = test == labels
    return {
        **accuracy_figures(right),
        "baseline": share(labels == majority),
        "development": share(development == data.development.labels),
        **{name: share(right[labels == label]) for label, name in enumerate(LABELS)},
    }


def _heat_maps(model: EntailmentModel, parts: Parts[Pair], name: str) -> list[Plot]:
    """Of the first test pair of each class, whether or not the model is right."""
    plots = []
    firsts = {pair.label: pair for pair in reversed(parts.test)}
    for label, pair in sorted(firsts.items()):
        reply = model.reply(" ".join(pair.premise), " ".join(pair.hypothesis))
        caption = f"{name}, on the test's first case of {LABELS[label]}. It says {reply.answer}."
        if reply.attention and len(pair.premise) + len(pair.hypothesis) <= _MOST_DRAWN_WORDS:
            plots.append(heat_map(model, reply.attention, f"{name}-{LABELS[label]}", caption))
    return plots
