"""Rows as a table to show, or as CSV."""

from collections.abc import Mapping, Sequence
from typing import Any

from rnn2fsa.experiments.protocol import Column, ResultTable, Run
from rnn2fsa.languages.spreadsheets import csv_text


def filled_table(
    title: str, columns: Sequence[Column], rows: Sequence[Run], note: str = ""
) -> ResultTable:
    """Without the columns that no row has."""
    filled = (each for each in columns if any(row.get(each.key) is not None for row in rows))
    return ResultTable(title, tuple(filled), rows, note)


def rows_as_csv(columns: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    return csv_text(columns, (map(row.get, columns) for row in rows))
