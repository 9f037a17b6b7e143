"""The one runner of experiments. It times, shows progress, saves, resumes and gathers results.

A `Study` plans `Case`s, usually one for each task and model. A case brings data, a model and a
metric, and does all its training and saving through its `Trial`.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from importlib.metadata import version
from itertools import count
from pathlib import Path
from typing import Any

from torch import nn

from rnn2fsa.automata.formats import json_format
from rnn2fsa.automata.machines import Automaton, Output
from rnn2fsa.experiments.folder import file_digest
from rnn2fsa.experiments.protocol import Drawing, Plot, Progress, Results, Run, Series, Setup
from rnn2fsa.files import make_folder, write_atomically
from rnn2fsa.networks.checkpoint import save_checkpoint
from rnn2fsa.networks.training.trainer import FUSED_ADAM, Fitted, Loss, Optimiser, Schedule, fit


@dataclass(frozen=True)
class Case:
    task: str
    model: str
    measure: Callable[["Trial"], Run | list[Run]]  # trains, tests, and returns the figures
    name: str = ""  # of its files; TASK-MODEL by default


@dataclass(frozen=True)
class Plan:
    cases: Sequence[Case]
    # From the figures of all cases. The runner adds their plots, drawings and notes.
    report: Callable[[list[Run]], Results]


@dataclass(frozen=True, kw_only=True)
class Study:
    """`STUDY` in a folder's `study.py`."""

    tasks: tuple[str, ...]
    models: tuple[str, ...]
    plan: Callable[[Setup], Plan]  # reads the data, and refuses what cannot be run
    reads_data: bool = True
    takes_own_models: bool = False  # paths and MODULE:NAME
    options: tuple[str, ...] = ()  # the optional fields of `Setup` that it heeds
    is_one_job: Callable[[Setup], bool] = lambda _: False  # or a sweep has a job for each task


@dataclass
class CaseRecord:
    """All that a finished case leaves. Its record in the hidden folder has the same fields."""

    runs: list[Run] = field(default_factory=list)
    plots: list[Plot] = field(default_factory=list)
    drawings: list[Drawing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: dict[str, str | None] = field(default_factory=dict)  # each name's digest


class Trial:
    """One case at work. It may add to the plots, drawings and notes of `found`."""

    def __init__(self, case: Case, setup: Setup, key: str, show: Callable[[str], None]) -> None:
        self.task, self.model, self.name = case.task, case.model, _name_of(case)
        self.setup, self.show, self.found = setup, show, CaseRecord()
        self.about: Run = {"task": self.task, "model": self.model}
        self.about |= {"preset": setup.preset, "seed": setup.seed}
        self._key, self._trainings = key, count(1)
        # What lies here survives an interruption, and goes once the case is finished.
        self.workspace = setup.output.hidden / f"{self.name}-{key[:16]}"

    def fit(
        self,
        module: nn.Module,
        loss: Loss,
        score: Callable[[], float],
        schedule: Schedule,
        optimiser: Optimiser = FUSED_ADAM,
        label: str = "training",
    ) -> Fitted:
        """After an interruption a call goes on where it was, and a finished one is not redone."""
        return fit(
            module.to(self.setup.device),
            loss,
            score,
            schedule,
            seed=self.setup.seed,
            optimiser=optimiser,
            resume=make_folder(self.workspace) / f"{next(self._trainings)}.unfinished",
            data_id=self._key,
            progress=lambda check: self.show(f"{label}, step {check.step:,} of {schedule.steps:,}"),
        )

    def save(
        self,
        module: nn.Module,
        architecture: Mapping[str, object],
        alphabet: Iterable[str],
        outputs: Iterable[Output],
        name: str = "",
        is_mealy: bool = False,
    ) -> Path:
        """As a checkpoint, by default under the case's name."""
        with self.writing(name := f"{name or self.name}.pt") as path:
            save_checkpoint(
                path,
                module,
                architecture=architecture,
                alphabet=alphabet,
                outputs=outputs,
                training=self.about,
                is_mealy=is_mealy,
            )
        return self.setup.folder / name

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield the path at which to write the folder's file `name`."""
        with self.setup.output.writing(name) as scratch:
            yield scratch
        self.found.files[name] = self.setup.output.digest_of_own(name)


def run_study(study: Study, setup: Setup, progress: Progress = lambda *_: None) -> Results:
    progress(0, 1, "data", "reading")
    plan, settings = study.plan(setup), _settings_digest(setup)
    for case in plan.cases:
        setup.output.check_free(f"{_name_of(case)}.pt")
    found = []
    for done, case in enumerate(plan.cases):
        key = _digest(settings, case.task, case.model)
        trial = Trial(case, setup, key, partial(progress, done, len(plan.cases), _name_of(case)))
        record = setup.output.hidden / f"{trial.name}.json"
        # The user's own model may have changed in ways that we cannot see.
        findings = _recalled(record, key, setup) if case.model in study.models else None
        found.append(findings or _measured(case, trial, record, key))
    results = plan.report([run for each in found for run in each.runs])
    return replace(
        results,
        plots=[*results.plots, *(plot for each in found for plot in each.plots)],
        drawings=[*results.drawings, *(drawing for each in found for drawing in each.drawings)],
        notes=[*results.notes, *(note for each in found for note in each.notes)],
    )


def _name_of(case: Case) -> str:
    return case.name or f"{case.task}-{case.model}"


def _measured(case: Case, trial: Trial, record: Path, key: str) -> CaseRecord:
    trial.show("starting")
    began, began_cpu = time.perf_counter(), time.process_time()
    figures, found = case.measure(trial), trial.found
    added: Run = {"seconds": time.perf_counter() - began}
    added["cpu_seconds"] = time.process_time() - began_cpu
    if f"{trial.name}.pt" in found.files:
        added["checkpoint"] = f"{trial.name}.pt"
    runs = figures if isinstance(figures, list) else [figures]
    found.runs = [trial.about | added | run for run in runs]
    make_folder(record.parent)
    write_atomically(record, json.dumps({"key": key, **vars(found)}, default=_as_json))
    shutil.rmtree(trial.workspace, ignore_errors=True)
    return found


def _as_json(value: Any) -> object:
    if isinstance(value, Automaton):
        return json_format.to_dict(value)
    return vars(value) if isinstance(value, Plot | Series | Drawing) else list(value)


def _recalled(record: Path, key: str, setup: Setup) -> CaseRecord | None:
    """A record that is damaged, for other settings, or short of its files counts as none."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        kept = json.loads(record.read_bytes())
        files = {name: setup.output.digest_of_own(name) for name in kept["files"]}
        if kept.pop("key") == key and files == kept["files"]:
            for plot in kept["plots"]:
                plot["series"] = [Series(**series) for series in plot["series"]]
            for drawing in kept["drawings"]:
                drawing["automaton"] = json_format.from_dict(drawing["automaton"])
            kept["plots"] = [Plot(**plot) for plot in kept["plots"]]
            kept["drawings"] = [Drawing(**drawing) for drawing in kept["drawings"]]
            return CaseRecord(**kept)
    return None


def _settings_digest(setup: Setup) -> str:
    """It changes with the settings, the data and the studies' code, but not with their places."""
    settings = asdict(replace(setup, tasks=(), models=(), data=(), folder=Path()))
    code = sorted(Path(__file__).parent.rglob("*.py"))
    data = [file for path in setup.data for file in _data_files(path, setup)]
    files = [(file.name, file_digest(file)) for file in (*code, *data)]
    return _digest(version("rnn2fsa"), settings, files)


def _data_files(path: Path, setup: Setup) -> Iterator[Path]:
    """A file counts with those that share its stem, such as MCTest's answers."""
    root = path if path.is_dir() else path.parent
    stem = path.name.removesuffix(".gz").rpartition(".")[0] or path.name
    inside = path.rglob("*") if path.is_dir() else root.iterdir()
    for file in sorted(inside):
        is_hidden = any(part.startswith(".") for part in file.relative_to(root).parts)
        is_data = not is_hidden if path.is_dir() else file.name.startswith(stem)
        is_readable = is_data and file.is_file() and os.access(file, os.R_OK)
        if is_readable and not setup.output.is_output(file):
            yield file


def _digest(*values: object) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()
