"""A sweep over models as a page, on which each counterexample steps through its rule."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from rnn2fsa.automata.spelling import counted
from rnn2fsa.experiments.protocol import Column
from rnn2fsa.extraction.presenting import Replayed
from rnn2fsa.report.html.exhibits import exhibit, explorer
from rnn2fsa.report.html.experiment import write_experiment
from rnn2fsa.sweeps.model_tables import appearance, remarks, sweep_results
from rnn2fsa.sweeps.models import Group, ModelSweep, Row
from rnn2fsa.sweeps.tables import filled_table
from rnn2fsa.sweeps.timeline_plot import timelines_picture
from rnn2fsa.sweeps.timelines import timelines

_MOST_PLOTS = 12


def write_sweep_page(sweep: ModelSweep, path: Path) -> None:
    """It is read without the terminal, so it holds the warnings and assumptions too."""
    results = sweep_results(sweep, with_words=False)
    notes = [*results.notes, *(f"Warning: {text}" for text in remarks(sweep, "warnings"))]
    assumed = [{"text": text} for text in remarks(sweep, "assumptions")]
    tables = [*results.tables, filled_table("Assumed", [Column("text", "in reading")], assumed)]
    runs = timelines(sweep.rows)[:_MOST_PLOTS]
    broken = [row for row in sweep.rows if row.get("counterexample") is not None]
    write_experiment(
        path,
        f"Rules of {counted(len(sweep.rows), 'model')}",
        replace(results, notes=notes, tables=[table for table in tables if table.rows]),
        [(appearance(run), timelines_picture([run], "svg")) for run in runs],
        template="sweep",
        faults=[(row["model"], row["group"], _replayed(row, sweep)) for row in broken],
        rules=[(group, _explorer(group)) for group in sweep.groups],
    )


def _replayed(row: Row, sweep: ModelSweep) -> Replayed:
    rule, word = sweep.groups[row["group"] - 1].automaton, tuple(row["counterexample"])
    return Replayed.of(rule.alphabet, word, row["network_answer"], rule.run(word))


def _explorer(group: Group) -> dict[str, Any]:
    """Its models may answer one word differently, so a word brings the answer of its own row."""
    shown = exhibit(group.automaton, f"rule {group.number}", hide_dead=False, is_main=False)
    return explorer(group.automaton.alphabet, [shown])
