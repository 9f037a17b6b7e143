"""Extract from many models: a job for each, and the groups that share a rule."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rnn2fsa.automata.formats.json_format import from_dict
from rnn2fsa.automata.kinds import AnyAutomaton
from rnn2fsa.budget import Budget
from rnn2fsa.errors import InputError
from rnn2fsa.loading.options import ModelOptions
from rnn2fsa.sweeps.grouping import grouped
from rnn2fsa.sweeps.inputs import Input, code_input, file_input, split_code
from rnn2fsa.sweeps.jobs import JobResult, Locate, Result, SweepJob
from rnn2fsa.sweeps.performing import use_one_thread
from rnn2fsa.sweeps.running import Progress, run_jobs
from rnn2fsa.sweeps.workers import Workers

Row = dict[str, Any]

_FILE_OPTIONS = ("alphabet", "classes", "embedding")
_FILE_SETTINGS = ("words", "word_classes")
_BEST_FIGURES = ("states", "short_error", "long_error", "divergence", "agreement")


@dataclass(frozen=True)
class Group:
    number: int
    automaton: AnyAutomaton  # the smallest of its members'
    models: tuple[str, ...]


@dataclass(frozen=True)
class ModelSweep:
    rows: Sequence[Row]  # in the order given
    groups: Sequence[Group]
    skipped: int  # since an earlier sweep had finished them


def sweep_models(
    models: Sequence[Path],
    folder: Path,
    workers: Workers,
    progress: Progress,
    *,
    options: ModelOptions,
    budget: Budget,
    pick: str,
    **settings: Any,
) -> ModelSweep:
    """`settings` go to `extract`."""
    settings |= {name: settings.get(name) and str(settings[name]) for name in _FILE_SETTINGS}
    reading = options.given()
    shared = tuple(_shared_inputs(reading, settings))
    common = {"reading": reading, "limits": vars(budget), "pick": pick, "settings": settings}
    jobs: dict[Path, SweepJob] = {}
    places: dict[str, Path | JobResult] = {}
    for model in map(str, models):
        try:
            job = SweepJob(extract_row, {"model": model, **common}, (file_input(model), *shared))
            place = folder / f"{_slug(model)}-{job.key[:10]}"
            jobs[place], places[model] = job, place
        except InputError as error:
            places[model] = JobResult(error=str(error))
    done = run_jobs(jobs, workers, progress)
    rows = [
        _row(model, done[place], place) if isinstance(place, Path) else _row(model, place, None)
        for model, place in places.items()
    ]
    groups = _groups([row for row in rows if not row["error"]], bool(settings.get("ignore_empty")))
    return ModelSweep(rows, groups, sum(each.was_kept for each in done.values()))


def extract_row(
    folder: Path,
    locate: Locate,
    *,
    model: str,
    reading: dict[str, Any],
    limits: dict[str, Any],
    pick: str,
    settings: dict[str, Any],
) -> Result:
    """Runs on a worker. Only there is torch imported."""
    from rnn2fsa.extraction.kinds import kind_named
    from rnn2fsa.extraction.runs import FILE_NAME
    from rnn2fsa.workflows.extract import extract

    use_one_thread()
    files = {name: locate(reading[name]) for name in _FILE_OPTIONS if name in reading}
    files |= {name: locate(settings[name]) for name in _FILE_SETTINGS if settings[name]}
    if code := reading.get("code"):
        module, member = split_code(code)
        files["code"] = f"{locate(module)}{member}"
    (folder / FILE_NAME).unlink(missing_ok=True)  # going on from it would give another result
    arguments: dict[str, Any] = reading | settings | files
    result = extract(Path(locate(model)), budget=Budget(**limits), run=folder, **arguments)
    picked = result.pick(pick)
    kind = kind_named(result.kind)
    whole, fault = (
        kind.as_dict(result, picked),
        kind.findings(result, [picked], {}).rows[0].counterexample,
    )
    return {
        "kind": picked.automaton.kind,
        **whole["ladder"][[rung is picked for rung in result.ladder].index(True)],
        "effective_words": whole["evidence"].get("effective_words"),
        "reliable": whole.get("reliable"),
        "network_answer": fault and fault.network,
        **{f"best_{name}": value for name, value in whole["best"].items() if name in _BEST_FIGURES},
        **{name: value for name, value in whole["evidence"].items() if "baseline" in name},
        **{name: whole[name] for name in ("stopped", "queries", "seconds")},
        **{name: whole[name] for name in ("notes", "warnings", "assumptions", "automaton")},
    }


def _shared_inputs(reading: dict[str, Any], settings: dict[str, Any]) -> Iterator[Input]:
    yield from (file_input(settings[name]) for name in _FILE_SETTINGS if settings[name])
    for typed in (reading.get(name, "") for name in _FILE_OPTIONS):
        if len(typed) > 2 and os.path.exists(typed) and not os.path.isdir(typed):  # noqa: PTH110, PTH112
            yield file_input(typed)
    if "code" in reading:
        yield code_input(reading["code"])


def _slug(model: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", Path(model).stem)[:60].strip("-") or "model"


def _row(model: str, done: JobResult, folder: Path | None) -> Row:
    run = None if done.result is None else str(folder)
    return {"model": model, "group": None, **(done.result or {}), "run": run, "error": done.error}


def _groups(rows: Sequence[Row], ignore_empty: bool) -> list[Group]:
    """Each row gets its group's number, and keeps of its automaton only the alphabet."""
    automata = [from_dict(row.pop("automaton")) for row in rows]
    groups = []
    for number, members in enumerate(grouped(automata, ignore_empty), 1):
        for member in members:
            rows[member].update(group=number, alphabet=automata[member].alphabet)
        smallest = min((automata[member] for member in members), key=lambda each: each.size)
        groups.append(Group(number, smallest, tuple(rows[member]["model"] for member in members)))
    return groups
