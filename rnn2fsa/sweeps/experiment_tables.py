"""An experiment's sweep as tables: each run, and the means over the seeds."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from rnn2fsa.experiments.folder import ResultsFolder
from rnn2fsa.experiments.protocol import Column, Results, ResultTable, Run
from rnn2fsa.report.terminal.console import counted
from rnn2fsa.report.terminal.experiment import RESULTS_FORMAT, write_summary
from rnn2fsa.sweeps.experiments import ExperimentSweep
from rnn2fsa.sweeps.tables import filled_table, rows_as_csv

SPREADSHEET = "results.csv"

_METRICS = ("accuracy", "exact", "coarse", "fine")
_BASELINES = ("baseline", "baseline_coarse", "baseline_fine")


def write_sweep(sweep: ExperimentSweep, folder: ResultsFolder, reports: Sequence[Path]) -> Path:
    """Returns the page to tell of."""
    cells = [(key, value) for row in sweep.rows for key, value in row.items()]
    nested = {key for key, value in cells if isinstance(value, list | dict)} | {"folder", "error"}
    names = ["task", "model", *sweep.settings, *(key for key, _ in cells if key not in nested)]
    columns = [*dict.fromkeys(names), "folder", "error"]
    folder.write(SPREADSHEET, rows_as_csv(columns, sweep.rows))
    title = f"rnn2fsa experiment {sweep.name}"
    return write_summary(folder, title, sweep_dict(sweep), sweep_results(sweep), reports)


def sweep_dict(sweep: ExperimentSweep) -> dict[str, object]:
    """With one task, model and setting, its means stand at the top level too."""
    means = _means(sweep)
    return {
        "format": RESULTS_FORMAT,
        "experiment": sweep.name,
        **(means[0] if len(means) == 1 else {}),
        "notes": list(sweep.notes),
        "means": means,
        "runs": list(sweep.rows),
        "skipped": sweep.skipped,
    }


def sweep_results(sweep: ExperimentSweep) -> Results:
    rows, means = sweep.rows, _means(sweep)
    failed = [row for row in rows if row["error"]]
    labels = [Column(key, key) for key in _labels(sweep)]
    details = [Column(key, key) for key in ("language", "network", "seed")]
    figures = [Column(key, key.replace("_", " "), "share") for key in (*_METRICS, *_BASELINES)]
    spreads = []
    for column in figures:
        spreads += [column, Column(f"{column.key}_sd", "sd", "share")][
            : 1 + (column.key in _METRICS)
        ]
    note = "Sd is the standard deviation between the seeds."
    tables = [
        _table("Each run", [*labels, *details, *figures, Column("error", "failure")], rows),
        _table("Means", [*labels, Column("seeds", "seeds", "count"), *spreads], means, note),
    ]
    ending = f", and {len(failed):,} failed." if failed else "."
    return Results(
        summary=f"{counted(len(rows) - len(failed), 'run')} finished{ending}",
        runs=rows,
        tables=[table for table in tables if table.rows],
        notes=sweep.notes,
    )


def _table(
    title: str, columns: Sequence[Column], rows: Sequence[Run], note: str = ""
) -> ResultTable:
    texts = [column.key for column in columns if column.kind == "text"]
    rows = [row | {key: str(row[key]) for key in texts if row.get(key) is not None} for row in rows]
    return filled_table(title, columns, rows, note)


def _labels(sweep: ExperimentSweep) -> list[str]:
    return ["task", "model", *(name for name in sweep.settings if name != "seed")]


def _means(sweep: ExperimentSweep) -> list[Run]:
    """A seed's runs of one task are averaged first."""
    labels = _labels(sweep)
    cells: dict[tuple[Any, ...], dict[int, list[Run]]] = {}
    for row in (row for row in sweep.rows if not row["error"]):
        cells.setdefault(tuple(map(row.get, labels)), {}).setdefault(row["seed"], []).append(row)
    means = []
    for values, seeds in cells.items():
        mean: Run = {**dict(zip(labels, values, strict=True)), "seeds": len(seeds)}
        for key in (*_METRICS, *_BASELINES):
            found = (
                [run[key] for run in runs if run.get(key) is not None] for runs in seeds.values()
            )
            if figures := [fmean(each) for each in found if each]:
                mean[key] = fmean(figures)
                mean[f"{key}_sd"] = stdev(figures) if len(figures) > 1 else None
        means.append(mean)
    return means
