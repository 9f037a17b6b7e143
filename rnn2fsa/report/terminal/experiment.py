"""An experiment's results: in the terminal, as JSON, and as a page with pictures."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from rnn2fsa.automata.formats import write_automaton
from rnn2fsa.experiments.folder import FIGURES, ResultsFolder
from rnn2fsa.experiments.protocol import Results, Setup
from rnn2fsa.files import write_atomically
from rnn2fsa.report.html.experiment import write_experiment
from rnn2fsa.report.plots import plot_picture
from rnn2fsa.report.tables import table_cells
from rnn2fsa.report.terminal.console import printable

RESULTS_FORMAT = 1
PAGE = "index.html"


def results_dict(name: str, setup: Setup, results: Results) -> dict[str, object]:
    """A single run's figures stand at the top level. For several, its accuracy is their mean."""
    runs = results.runs
    top = dict(runs[0]) if len(runs) == 1 else {}
    for metric in ("accuracy", "baseline", "coarse", "fine"):
        if runs and all(run.get(metric) is not None for run in runs):
            top[metric] = sum(run[metric] for run in runs) / len(runs)
    notes = list(results.notes)
    about = {"experiment": name, "preset": setup.preset, "seed": setup.seed}
    return {"format": RESULTS_FORMAT, **about, **top, "notes": notes, "runs": list(runs)}


def results_lines(results: Results) -> list[str]:
    lines = []
    for table in results.tables:
        rows = [[column.heading for column in table.columns], *table_cells(table)]
        widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
        lines.append(printable(f"{table.title}. {table.note}".strip()))
        for row in rows:
            cells = (
                cell.ljust(width) if column.kind == "text" else cell.rjust(width)
                for cell, width, column in zip(row, widths, table.columns, strict=True)
            )
            lines.append(f"  {'  '.join(cells)}".rstrip())
        lines.append("")
    return [*lines, *map(printable, [*results.notes, results.summary])]


def write_results(name: str, setup: Setup, results: Results, reports: Sequence[Path] = ()) -> Path:
    """Returns the page to tell of."""
    folder = setup.output
    plots = {f"{plot.name}.svg": plot_picture(plot, "svg") for plot in results.plots}
    automata = {f"{d.name}.{end}": d.automaton for d in results.drawings for end in ("svg", "json")}
    for file in (*plots, *automata):
        folder.check_free(file)
    for file, picture in plots.items():
        folder.write(file, picture)
    for file, automaton in automata.items():
        with folder.writing(file) as path:
            write_automaton(automaton, path, hide_dead=file.endswith(".svg"))
    title = f"rnn2fsa experiment {name}, preset {setup.preset}, seed {setup.seed}"
    drawn = [(plot.caption, plots[f"{plot.name}.svg"]) for plot in results.plots]
    figures, undrawn = results_dict(name, setup, results), replace(results, plots=())
    return write_summary(folder, title, figures, undrawn, reports, drawn)


def write_summary(
    folder: ResultsFolder,
    title: str,
    figures: object,
    results: Results,
    reports: Sequence[Path],
    pictures: Sequence[tuple[str, bytes]] = (),
) -> Path:
    """The figures and the page, with a copy in each of `reports`. Returns the path to tell of."""
    folder.write(FIGURES, f"{json.dumps(figures, indent=1, allow_nan=False)}\n")
    with folder.writing(PAGE) as path:
        write_experiment(path, title, results, pictures)
    for report in reports:
        write_atomically(report, (folder.path / PAGE).read_bytes())
    return reports[0] if reports else folder.path / PAGE
