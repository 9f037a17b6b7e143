"""Each model on each task. `addition` and `program` are from Zaremba and Sutskever (2014)."""

import re
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.protocol import Column, Results, ResultTable, Run, Setup
from rnn2fsa.experiments.runner import Case, Plan, Study, Trial
from rnn2fsa.experiments.transduction.cell import run_cell
from rnn2fsa.experiments.transduction.pictures import convergence
from rnn2fsa.experiments.transduction.presets import PAPER, Preset, preset_for
from rnn2fsa.languages.transduction.grammar import TransductionGrammar
from rnn2fsa.languages.transduction.itg_syntax import NAMED, named_rules, read_rules
from rnn2fsa.languages.transduction.programs import Addition, ProgramTask
from rnn2fsa.languages.transduction.tasks import (
    REORDERINGS,
    ParallelCorpus,
    Reordering,
    TransductionTask,
    draw_corpus,
)
from rnn2fsa.networks.memory import controllers

TASKS = (*REORDERINGS, *NAMED, "addition", "program")
MODELS = controllers.MODELS

_COLUMNS = (
    Column("task", "task"),
    Column("model", "model"),
    Column("coarse", "coarse", "share"),
    Column("fine", "fine", "share"),
    Column("paper", "paper"),
    Column("baseline", "baseline"),
    Column("development_coarse", "development", "share"),
    Column("lengths", "longest"),
    Column("steps", "steps", "count"),
    Column("seconds", "time", "seconds"),
)
_NOTE = (
    "Coarse is the share of targets that are wholly right, and fine the mean share of a target "
    "that is right before the first error. Paper and baseline give both; the baseline always "
    "writes the commonest training target. Development is coarse at the training lengths. Longest "
    "gives the longest source in training and in the test."
)


def _plan(setup: Setup) -> Plan:
    if setup.layers and "lstm" not in setup.models:
        raise InputError("--layers is for the model lstm. Leave it out, or add --model lstm.")
    tasks = _tasks(setup)

    @lru_cache(1)
    def corpus_of(name: str) -> ParallelCorpus:
        preset = preset_for(setup.preset, name)
        sizes = {"training": preset.training, "development": preset.development}
        return draw_corpus(tasks[name], **sizes, test=preset.test, seed=setup.seed)

    def measure(trial: Trial) -> Run:
        return run_cell(corpus_of(trial.task), trial)

    return Plan([Case(name, model, measure) for name in tasks for model in setup.models], _report)


def _report(runs: list[Run]) -> Results:
    by_task = groupby(runs, lambda run: run["task"])
    return Results(
        summary=_summary(runs),
        runs=runs,
        tables=[ResultTable("On test sources", _COLUMNS, [_row(run) for run in runs], _NOTE)],
        plots=[convergence(task, list(group)) for task, group in by_task],
    )


def _tasks(setup: Setup) -> dict[str, TransductionTask]:
    """The user's grammars take the place of the tasks, unless some were asked for."""
    names = () if setup.data and setup.tasks == TASKS else setup.tasks
    tasks = {name: _named_task(name, preset_for(setup.preset, name)) for name in names}
    for path in setup.data:
        name = _name_of(path, {*TASKS, *tasks})
        tasks[name] = TransductionGrammar(read_rules(path), preset_for(setup.preset, name).lengths)
    return tasks


def _named_task(name: str, preset: Preset) -> TransductionTask:
    if name == "addition":
        return Addition(preset.sum_digits)
    if name == "program":
        return ProgramTask(preset.program_digits, preset.nesting)
    if name in NAMED:
        return TransductionGrammar(named_rules(name), preset.lengths)
    return Reordering(name, preset.symbols, preset.lengths)


def _name_of(path: Path, taken: set[str]) -> str:
    """It goes into the names of files, and must not pass for one of the paper's tasks."""
    name = re.sub(r"[^\w-]+", "-", path.stem.lower())[:60]
    while name in taken:
        name = f"own-{name}"
    return name


def _row(run: Run) -> Run:
    paper = PAPER.get(run["task"])
    return run | {
        "paper": paper and "{:.2f}/{:.2f}".format(*paper[MODELS.index(run["model"])]),
        "baseline": "{baseline_coarse:.2f}/{baseline_fine:.2f}".format_map(run),
        "lengths": "{longest_trained}, {longest_tested}".format_map(run),
    }


def _summary(runs: list[Run]) -> str:
    solved = [f"{run['task']} with {run['model']}" for run in runs if run["coarse"] >= 0.95]
    return f"At least 95% of the test targets are wholly right in {len(solved)} of {len(runs)} " + (
        f"runs: {', '.join(solved)}." if solved else "runs."
    )


STUDY = Study(
    tasks=TASKS,
    models=MODELS,
    plan=_plan,
    options=("layers", "beam"),
    is_one_job=lambda setup: bool(setup.data),  # the user's grammars take the place of the tasks
)
