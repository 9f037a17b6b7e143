"""Grefenstette et al. 2015, "Learning to Transduce with Unbounded Memory".

`addition` and `program` are from Zaremba and Sutskever 2014, "Learning to Execute". `quick` departs
from the papers in its sizes and in its optimiser.
"""

import re
from functools import partial
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.experiments.protocol import Column, Plot, Progress, Results, Run, Setup, Table
from rnn2fsa.experiments.transduction.cell import run_cell
from rnn2fsa.experiments.transduction.pictures import convergence, memory_plots
from rnn2fsa.experiments.transduction.presets import PAPER, Preset, preset_for
from rnn2fsa.files import check_writable
from rnn2fsa.languages.transduction.grammar import TransductionGrammar
from rnn2fsa.languages.transduction.itg_syntax import NAMED, named_rules, read_rules
from rnn2fsa.languages.transduction.programs import Addition, Program
from rnn2fsa.languages.transduction.tasks import REORDERINGS, Reordering, Task, draw_corpus
from rnn2fsa.networks.memory import controllers

TASKS = (*REORDERINGS, *NAMED, "addition", "program")
MODELS = controllers.MODELS
READS_DATA = True
OPTIONS = ("layers", "beam")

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


def is_one_job(setup: Setup) -> bool:
    """The user's grammars take the place of the tasks."""
    return bool(setup.data)


def run(setup: Setup, progress: Progress) -> Results:
    if setup.layers and "lstm" not in setup.models:
        raise InputError("--layers is for the model lstm. Leave it out, or add --model lstm.")
    tasks = _tasks(setup)
    for name in tasks:
        for model in setup.models:
            check_writable(setup.folder / f"{name}-{model}.pt")
    runs: list[Run] = []
    plots: list[Plot] = []
    total = len(tasks) * len(setup.models)
    for name, task in tasks.items():
        progress(len(runs), total, name, "drawing pairs")
        preset = preset_for(setup.preset, name)
        sizes = {part: getattr(preset, part) for part in ("training", "development", "test")}
        corpus, cells = draw_corpus(task, **sizes, seed=setup.seed), {}
        for model in setup.models:
            show = partial(progress, len(runs), total, f"{name}-{model}")
            cells[model] = run_cell(name, model, corpus, preset, setup, show)
            runs.append(cells[model].run)
        plots.append(convergence(name, {model: cell.history for model, cell in cells.items()}))
        for model, cell in cells.items():
            plots += memory_plots(f"{name}-{model}", cell.network, corpus)
    table = Table("On test sources", _COLUMNS, [_row(run) for run in runs], _NOTE)
    return Results(summary=_summary(runs), runs=runs, tables=[table], plots=plots)


def _tasks(setup: Setup) -> dict[str, Task]:
    """The user's grammars take the place of the tasks, unless some were asked for."""
    names = () if setup.data and setup.tasks == TASKS else setup.tasks
    tasks = {name: _named_task(name, preset_for(setup.preset, name)) for name in names}
    for path in setup.data:
        name = _name_of(path, {*TASKS, *tasks})
        tasks[name] = TransductionGrammar(read_rules(path), preset_for(setup.preset, name).lengths)
    return tasks


def _named_task(name: str, preset: Preset) -> Task:
    if name == "addition":
        return Addition(preset.sum_digits)
    if name == "program":
        return Program(preset.program_digits, preset.nesting)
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
