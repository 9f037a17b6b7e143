"""Every model on every task that the data has, and the table of them."""

import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import numpy as np

from rnn2fsa.arrays import Bools
from rnn2fsa.errors import InputError
from rnn2fsa.experiments.protocol import Column, Plot, Progress, Results, Run, Setup, Table
from rnn2fsa.experiments.reading import baselines, data, stories
from rnn2fsa.experiments.reading.data import Task
from rnn2fsa.experiments.reading.training import PRESETS, Lessons
from rnn2fsa.experiments.text.figures import accuracy_figures
from rnn2fsa.experiments.text.heat import heat_map
from rnn2fsa.files import check_writable
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.text.readers import Reader
from rnn2fsa.networks.text.reading_networks import READERS

TASKS = tuple(data.NAMES)
MODELS = ("frequency", "exclusive", "distance", "triples", *READERS)
READS_DATA = True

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


def is_one_job(setup: Setup) -> bool:
    """With no task named, it runs those that the data has."""
    return setup.tasks == TASKS


def run(setup: Setup, progress: Progress) -> Results:
    preset, files = PRESETS[setup.preset], data.find_tasks(setup.data)
    plan = {name: _models(name, setup) for name in _task_names(setup, files)}
    if not (total := sum(map(len, plan.values()))):
        raise InputError("The model triples needs parses. Use --task treebank, with *.conllu.")
    tasks = {}
    for name in filter(plan.get, plan):
        progress(0, total, name, "reading")
        for model in set(plan[name]) & set(READERS):
            check_writable(setup.folder / f"{name}-{model}.pt")
        if files:
            tasks[name] = data.read_task(name, files[name], preset.files)
        else:
            tasks[name] = data.made_task(name, preset.made_questions)
    runs: list[Run] = []
    plots: list[Plot] = []
    for name, task in tasks.items():
        lessons = Lessons(task, preset) if set(plan[name]) & set(READERS) else None
        for model in plan[name]:
            show = partial(progress, len(runs), total, f"{name}-{model}")
            show("starting")
            about = {"task": name, "model": model, "preset": setup.preset, "seed": setup.seed}
            began = time.process_time()
            if lessons and model in READERS:
                right, more, reader = _reader(lessons, about, setup, show)
                plots += _heat_maps(reader, task, about)
            else:
                right, more = _baseline(model, task, setup.seed)
            runs.append(
                about
                | accuracy_figures(right)
                | {"baseline": float(np.mean([1 / len(q.choices) for q in task.parts.test]))}
                | {**more, "cpu_seconds": time.process_time() - began}
            )
    notes = [task.note for task in tasks.values()]
    if left := [name for name in files if name not in plan and setup.tasks == TASKS]:
        notes.append(f"The data also has {len(left)} more of bAbI's tasks. Name them with --task.")
    return Results(
        summary=" ".join(_verdict([r for r in runs if r["task"] == name]) for name in tasks),
        runs=runs,
        tables=[Table("Reading", _COLUMNS, runs, "On held-out questions.")],
        plots=plots,
        notes=notes if files else [stories.NOTE, *notes],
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


def _models(task: str, setup: Setup) -> list[str]:
    return [model for model in setup.models if model != "triples" or task == "treebank"]


def _baseline(model: str, task: Task, seed: int) -> tuple[Bools, Run]:
    more = {}
    if model == "distance":
        more["penalty"] = baselines.best_penalty(task.parts.development, seed)
    baseline = partial(baselines.BY_NAME[model], **more)
    return baselines.outcomes(baseline, task.parts.test, seed), more


def _reader(
    lessons: Lessons, about: Run, setup: Setup, show: Callable[[str], None]
) -> tuple[Bools, Run, Reader]:
    network, fitted = lessons.train(about["model"], setup, show)
    reader = Reader(network, lessons.vocabulary, lessons.task.answers)
    path = setup.folder / "{task}-{model}.pt".format(**about)
    save_checkpoint(
        path,
        network,
        architecture={"name": "reader", **asdict(network.shape)},
        alphabet=reader.alphabet,
        outputs=reader.classes,
        training=about,
    )
    more = {"steps": fitted.history[-1].step, "development": fitted.best.score}
    return lessons.test.outcomes(network, setup.seed), more | {"checkpoint": path.name}, reader


def _heat_maps(reader: Reader, task: Task, about: Run) -> list[Plot]:
    """Of a test question that is chosen by its length alone."""
    shown = min(task.parts.test, key=lambda q: abs(len(q.passage + q.query) - _SHOWN_WORDS))
    is_drawable = len(shown.passage + shown.query) <= _MOST_SHOWN_WORDS
    if about["model"] not in ("attentive", "impatient") or not is_drawable:
        return []
    caption = (
        f"The {about['model']} reader on {about['task']}: {' '.join(shown.query)} "
        f"The right answer is {' '.join(shown.answer)}."
    )
    attention = reader.look(shown.query, shown.passage)
    assert attention
    return [heat_map(reader, attention, "{task}-{model}-attention".format(**about), caption)]


def _verdict(runs: list[Run]) -> str:
    best = max(runs, key=lambda run: run["accuracy"])
    lead = "the best is " * (len(runs) > 1)
    return (
        f"On {best['task']}, {lead}{best['model']}: {best['accuracy']:.1%}, "
        f"where chance gets {best['baseline']:.1%}."
    )
