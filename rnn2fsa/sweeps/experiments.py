"""An experiment over several seeds and settings: a job for each task, model and combination."""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from rnn2fsa.errors import InputError
from rnn2fsa.experiments import catalogue
from rnn2fsa.experiments.protocol import Run, Setup
from rnn2fsa.sweeps.inputs import Input, code_input, data_input, file_input, split_code
from rnn2fsa.sweeps.jobs import JobResult, Locate, Result, SweepJob
from rnn2fsa.sweeps.performing import use_one_thread
from rnn2fsa.sweeps.running import Progress, run_jobs
from rnn2fsa.sweeps.workers import Workers

MAX_COMBINATIONS = 10_000


@dataclass(frozen=True)
class ExperimentSweep:
    name: str
    settings: tuple[str, ...]  # the preset, the seed, and any other that was given
    rows: Sequence[Run]
    notes: Sequence[str]
    skipped: int  # rows that an earlier sweep had finished


def sweep_experiment(
    name: str,
    setup: Setup,
    choices: Mapping[str, Sequence[Any]],
    workers: Workers,
    progress: Progress,
) -> ExperimentSweep:
    """`choices` has the values to try for some of the setup's fields."""
    if prod(map(len, choices.values())) > MAX_COMBINATIONS:
        raise InputError(f"That is over {MAX_COMBINATIONS:,} seeds and settings. Give fewer.")
    data = tuple(data_input(str(path), setup.folder) for path in setup.data)
    known = catalogue.study_named(name).models
    own = {model: _own_model(model) for model in setup.models if model not in known}
    jobs: dict[Path, SweepJob] = {}
    labels: dict[Path, Run] = {}
    for part, chosen in _parts(name, setup, choices):
        (model,), task = part.models, part.tasks[0] if len(part.tasks) == 1 else None
        stem = f"own{setup.models.index(model) + 1}" if model in own else model
        numbers = (f"{key}{value}" for key, value in chosen.items() if isinstance(value, int))
        words = [task, stem, part.preset, *numbers]
        folder = setup.folder / "-".join(filter(None, words))
        labels[folder] = {"task": task, "model": model, **chosen}
        found = own.get(model, ())
        if not isinstance(found, InputError):
            fields = asdict(part) | {"data": list(map(str, part.data)), "folder": None}
            jobs[folder] = SweepJob(
                experiment_rows, {"name": name, "fields": fields}, (*data, *found)
            )
    done = run_jobs(jobs, workers, progress)
    rows, notes, skipped = [], [], 0
    for folder, label in labels.items():
        each = done.get(folder) or JobResult(error=str(own[label["model"]]))
        result = each.result or {"runs": [{}], "notes": []}
        ending = {"folder": each.result and folder.name, "error": each.error}
        rows += [label | run | {"model": label["model"]} | ending for run in result["runs"]]
        notes += result["notes"]
        skipped += each.was_kept * len(result["runs"])
    return ExperimentSweep(name, tuple(choices), rows, list(dict.fromkeys(notes)), skipped)


def experiment_rows(folder: Path, locate: Locate, *, name: str, fields: dict[str, Any]) -> Result:
    """Runs on a worker, and fills the folder as a single `experiment` would."""
    from rnn2fsa.experiments.runner import run_study
    from rnn2fsa.report.terminal.experiment import write_results

    use_one_thread()
    (model,), study = fields["models"], catalogue.study_named(name)
    module, member = split_code(model)
    if model not in study.models:
        model = locate(model) if locate(model) != model else f"{locate(module)}{member}"
    data = tuple(Path(locate(path)) for path in fields["data"])
    setup = replace(Setup(**fields), folder=folder, data=data, models=(model,))
    results = run_study(study, setup)
    write_results(name, setup, results)
    return {"runs": list(results.runs), "notes": list(results.notes)}


def _parts(
    name: str, setup: Setup, choices: Mapping[str, Sequence[Any]]
) -> Iterator[tuple[Setup, dict[str, Any]]]:
    is_one_job = catalogue.study_named(name).is_one_job
    task_sets = [setup.tasks] if is_one_job(setup) else [(task,) for task in setup.tasks]
    names = sorted(choices, key=lambda setting: setting == "seed")
    for tasks, model, *values in product(task_sets, setup.models, *map(choices.__getitem__, names)):
        chosen = dict(zip(names, values, strict=True))
        if setup.layers and model != "lstm" and "lstm" in setup.models:  # only it has layers
            chosen["layers"] = None
        yield replace(setup, tasks=tasks, models=(model,), **chosen), chosen


def _own_model(model: str) -> tuple[Input] | InputError:
    is_code = ":" in model and not os.path.exists(model)  # noqa: PTH110
    try:
        return (code_input(model) if is_code else file_input(model),)
    except InputError as error:
        return error
