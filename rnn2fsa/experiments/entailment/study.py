"""Train each model on each data set, test it, and save it."""

from dataclasses import asdict
from functools import partial
from itertools import chain

import numpy as np

from rnn2fsa.arrays import Ints
from rnn2fsa.experiments.entailment import generated
from rnn2fsa.experiments.entailment.corpus import LABELS, Pair, read_parts
from rnn2fsa.experiments.entailment.training import PRESETS, DataSet, trained
from rnn2fsa.experiments.protocol import Column, Plot, Results, ResultTable, Run, Setup
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.experiments.text.figures import accuracy_figures, share
from rnn2fsa.experiments.text.finding import DataFile, find_files, of_kind
from rnn2fsa.experiments.text.heat import heat_map
from rnn2fsa.experiments.text.sentences import Splits
from rnn2fsa.experiments.text.vectors import read_vectors
from rnn2fsa.networks.text import entailment
from rnn2fsa.networks.text.entailment_model import EntailmentModel

TASKS = ("snli", "sick")

_COMMONEST_VECTORS = 10_000  # are kept too, for the user's own pairs
_DRAWN, _MOST_DRAWN_WORDS = ("attention", "word-by-word"), 100
_SIZES = "{:,} training, {:,} development and {:,} test pairs. By class, on the test."
_COLUMNS = (
    Column("model", "model"),
    Column("development", "development", "share"),
    Column("accuracy", "test", "share"),
    Column("interval", "95% interval", "interval"),
    *(Column(label, label, "share") for label in LABELS),
    Column("cpu_seconds", "CPU", "seconds"),
)


def _plan(setup: Setup) -> Plan:
    files, cases, notes, sizes = find_files(setup.data, setup.tasks), [], [], {}
    for task, (parts, note) in _corpora(files, setup).items():
        words = {w for p in chain(*vars(parts).values()) for w in p.premise + p.hypothesis}
        vectors = read_vectors(files, words, _COMMONEST_VECTORS)
        measure = partial(_measure, parts, DataSet(parts, vectors, PRESETS[setup.preset]))
        cases += [Case(task, model, measure) for model in setup.models]
        sizes[task] = _SIZES.format(*map(len, vars(parts).values()))
        known = len(words & vectors.keys())
        notes.append(f"{note} {known:,} of {len(words):,} words have a pretrained vector.")
    if setup.data and not of_kind(files, "vectors"):
        notes.append("Pretrained vectors help a lot. Add a glove*.txt file with --data.")
    return Plan(cases, partial(_report, sizes, notes))


def _report(sizes: dict[str, str], notes: list[str], runs: list[Run]) -> Results:
    tables = [
        ResultTable(task, _COLUMNS, [run for run in runs if run["task"] == task], note)
        for task, note in sizes.items()
    ]
    best = [max(table.rows, key=lambda run: run["development"]) for table in tables]
    summary = " ".join(
        f"On {run['task']}, {run['model']} gets {run['accuracy']:.1%} of {run['count']:,} test "
        f"pairs right, and the majority class {run['baseline']:.1%}."
        for run in best
    )
    return Results(summary=summary, runs=runs, tables=tables, notes=notes)


def _corpora(files: list[DataFile], setup: Setup) -> dict[str, tuple[Splits[Pair], str]]:
    """Of the tasks that the data has, each with a note."""
    if not setup.data:
        parts = generated.made_parts(PRESETS[setup.preset].made_pairs)
        return {"generated": (parts, generated.NOTE)}
    return {task: read_parts(found) for task in setup.tasks if (found := of_kind(files, task))}


def _measure(parts: Splits[Pair], data: DataSet, trial: Trial) -> Run:
    held_out, majority = (data.development, data.test), np.bincount(data.training.labels).argmax()
    if trial.model == "majority":
        return _figures(data, int(majority), *(np.full_like(p.labels, majority) for p in held_out))
    module, device = trained(data, trial), trial.setup.device
    trial.save(module, {"name": "entailment", **asdict(module.shape)}, data.vocabulary, LABELS)
    if trial.model in _DRAWN:
        model = EntailmentModel(module, data.vocabulary, LABELS, device)
        trial.found.plots += _heat_maps(model, parts, trial.name)
    return _figures(data, int(majority), *(part.answers(module, device) for part in held_out))


def _figures(data: DataSet, majority: int, development: Ints, test: Ints) -> Run:
    labels = data.test.labels
    right = test == labels
    return {
        **accuracy_figures(right),
        "baseline": share(labels == majority),
        "development": share(development == data.development.labels),
        **{name: share(right[labels == label]) for label, name in enumerate(LABELS)},
    }


def _heat_maps(model: EntailmentModel, parts: Splits[Pair], name: str) -> list[Plot]:
    """Of the first test pair of each class, whether or not the model is right."""
    plots = []
    firsts = {pair.label: pair for pair in reversed(parts.test)}
    for label, pair in sorted(firsts.items()):
        reply = model.reply(" ".join(pair.premise), " ".join(pair.hypothesis))
        caption = f"{name}, on the test's first case of {LABELS[label]}. It says {reply.answer}."
        if reply.attention and len(pair.premise) + len(pair.hypothesis) <= _MOST_DRAWN_WORDS:
            plots.append(heat_map(model, reply.attention, f"{name}-{LABELS[label]}", caption))
    return plots


STUDY = Study(
    tasks=TASKS,
    models=("majority", *entailment.MODELS),
    plan=_plan,
    is_one_job=lambda setup: setup.tasks == TASKS,  # it runs those that the data has
)
