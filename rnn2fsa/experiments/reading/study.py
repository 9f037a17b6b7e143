"""Every model on every task that the data has, and the table of them."""

from collections.abc import Callable
from dataclasses import asdict
from functools import cache, partial
from itertools import groupby
from pathlib import Path

import numpy as np

from rnn2fsa.arrays import Bools
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.protocol import Column, Plot, Results, ResultTable, Run, Setup
from rnn2fsa.experiments.reading import baselines, data, stories
from rnn2fsa.experiments.reading.data import ReadingTask
from rnn2fsa.experiments.reading.training import PRESETS, EncodedTask
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.experiments.text.figures import accuracy_figures
from rnn2fsa.experiments.text.heat import heat_map
from rnn2fsa.networks.text.readers import Reader
from rnn2fsa.networks.text.reading_networks import READERS

TASKS = tuple(data.NAMES)
MODELS = (*baselines.BY_NAME, *READERS)

_USUAL = ("babi1", "babi2")  # the ones that can be generated, too
_SHOWN_WORDS, _MOST_SHOWN_WORDS = 35, 400  # in a heat map's two texts
_COLUMNS = (
    Column("task", "task"),
    Column("model", "model"),
    Column("count", "questions", "count"),
    Column("accuracy", "accuracy", "share"),
    Column("interval", "95% interval", "interval"),
    Column("baseline", "chance", "share"),
    Column("steps", "steps", "count"),
    Column("cpu_seconds", "CPU", "seconds"),
)


def _plan(setup: Setup) -> Plan:
    preset, files = PRESETS[setup.preset], data.find_tasks(setup.data)
    names, cases, notes = _task_names(setup, files), [], [] if files else [stories.NOTE]
    for name in names:
        if not (models := [m for m in setup.models if m != "triples" or name == "treebank"]):
            continue
        if files:
            task = data.read_task(name, files[name], preset.files)
        else:
            task = data.made_task(name, preset.made_questions)
        measure = partial(_measure, task, cache(partial(EncodedTask, task, preset)))
        cases += [Case(name, model, measure) for model in models]
        notes.append(task.note)
    if not cases:
        raise InputError("The model triples needs parses. Use --task treebank, with *.conllu.")
    if left := [name for name in files if name not in names and setup.tasks == TASKS]:
        notes.append(f"The data also has {len(left)} more of bAbI's tasks. Name them with --task.")
    return Plan(cases, partial(_report, notes))


def _measure(task: ReadingTask, encoded: Callable[[], EncodedTask], trial: Trial) -> Run:
    if trial.model in READERS:
        right, figures = _reader(encoded(), trial)
    else:
        right, figures = _baseline(trial.model, task, trial.setup.seed)
    chance = float(np.mean([1 / len(question.choices) for question in task.parts.test]))
    return {**accuracy_figures(right), "baseline": chance, **figures}


def _report(notes: list[str], runs: list[Run]) -> Results:
    by_task = groupby(runs, lambda run: run["task"])
    return Results(
        summary=" ".join(_verdict(list(group)) for _, group in by_task),
        runs=runs,
        tables=[ResultTable("Reading", _COLUMNS, runs, "On held-out questions.")],
        notes=notes,
    )


def _task_names(setup: Setup, files: dict[str, list[Path]]) -> list[str]:
    """With none named, those that the data has; of bAbI's, the usual ones if it has either."""
    have = [name for name in TASKS if name in (files if setup.data else _USUAL)]
    if setup.tasks != TASKS:
        for name in (name for name in setup.tasks if name not in have):
            raise InputError(
                f"There is no data for the task {name}. "
                f"Give --data with files named like {data.NAMES[name][1]}."
            )
        return list(setup.tasks)
    if not have:
        raise InputError(
            f"There are no questions or texts in {', '.join(map(str, setup.data))}. Give files "
            "named like qa1_*.txt, *.question, mc*.tsv, *.conllu, *.tokens or *.txt."
        )
    has_usual = any(name in _USUAL for name in have)
    return [n for n in have if n in _USUAL or not (has_usual and n.startswith("babi"))]


def _baseline(model: str, task: ReadingTask, seed: int) -> tuple[Bools, Run]:
    baseline, more = baselines.BY_NAME[model], {}
    if model.endswith("distance"):
        more["penalty"] = baselines.best_penalty(baseline, task.parts.development, seed)
    return baselines.outcomes(partial(baseline, **more), task.parts.test, seed), more


def _reader(encoded: EncodedTask, trial: Trial) -> tuple[Bools, Run]:
    network, fitted = encoded.train(trial)
    reader = Reader(network, encoded.vocabulary, encoded.task.answers)
    architecture = {"name": network.architecture, **asdict(network.shape)}
    trial.save(network, architecture, reader.alphabet, reader.classes)
    if trial.model in ("attentive", "impatient"):
        trial.found.plots += _heat_maps(reader, encoded.task, trial)
    figures = {"steps": fitted.history[-1].step, "development": fitted.best.score}
    return encoded.test.outcomes(network, trial.setup.seed), figures


def _heat_maps(reader: Reader, task: ReadingTask, trial: Trial) -> list[Plot]:
    """Of a test question that is chosen by its length alone."""
    shown = min(task.parts.test, key=lambda q: abs(len(q.passage + q.query) - _SHOWN_WORDS))
    if len(shown.passage + shown.query) > _MOST_SHOWN_WORDS:
        return []
    caption = (
        f"The {trial.model} reader on {trial.task}: {' '.join(shown.query)} "
        f"The right answer is {' '.join(shown.answer)}."
    )
    attention = reader.look(shown.query, shown.passage)
    assert attention
    return [heat_map(reader, attention, f"{trial.name}-attention", caption)]


def _verdict(runs: list[Run]) -> str:
    best = max(runs, key=lambda run: run["accuracy"])
    lead = "the best is " * (len(runs) > 1)
    return (
        f"On {best['task']}, {lead}{best['model']}: {best['accuracy']:.1%}, "
        f"where chance gets {best['baseline']:.1%}."
    )


STUDY = Study(
    tasks=TASKS,
    models=MODELS,
    plan=_plan,
    is_one_job=lambda setup: setup.tasks == TASKS,  # it runs those that the data has
)
