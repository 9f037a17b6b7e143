"""The cells of an experiment's tables, as text."""

from typing import Any

from rnn2fsa.experiments.protocol import Column, ResultTable
from rnn2fsa.report.terminal.console import printable
from rnn2fsa.report.terminal.training import percent


def table_cells(table: ResultTable) -> list[list[str]]:
    return [[_cell(column, run.get(column.key)) for column in table.columns] for run in table.rows]


def _cell(column: Column, value: Any) -> str:
    if value is None:
        return "–"
    match column.kind:
        case "count":
            return f"{value:,}"
        case "share":
            return percent(value)
        case "seconds":
            return f"{value:.1f} s"
        case "number":
            return f"{value:.2f}"
        case "interval":
            return f"{100 * value[0]:.1f}–{value[1]:.1%}"
    return printable(value)
