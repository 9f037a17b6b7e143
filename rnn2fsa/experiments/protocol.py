"""What an experiment is asked for, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from rnn2fsa.automata.machines import Automaton
from rnn2fsa.experiments.folder import ResultsFolder

Run = dict[str, Any]  # one task and model: its figures, as values that JSON can hold
Progress = Callable[[int, int, str, str], None]  # runs done, runs in all, this run, its stage


@dataclass(frozen=True, kw_only=True)
class Setup:
    preset: str
    tasks: tuple[str, ...] = ()
    models: tuple[str, ...] = ()
    data: tuple[Path, ...] = ()  # files and folders
    folder: Path  # for checkpoints and results
    seed: int = 0
    device: str = "cpu"
    layers: int | None = None  # from here on, only for a study that lists them in its `options`
    beam: int = 1
    keep_sentences: bool = False

    @cached_property
    def output(self) -> ResultsFolder:
        return ResultsFolder(self.folder)


@dataclass(frozen=True)
class Column:
    key: str
    heading: str
    kind: Literal["text", "count", "share", "seconds", "number", "interval"] = "text"


@dataclass(frozen=True)
class ResultTable:
    title: str
    columns: tuple[Column, ...]
    rows: Sequence[Run]  # a missing value or `None` shows as a dash
    note: str = ""


@dataclass(frozen=True)
class Drawing:
    name: str  # of its file
    caption: str
    automaton: Automaton


@dataclass(frozen=True)
class Series:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    is_control: bool = False  # drawn dashed


@dataclass(frozen=True, kw_only=True)
class Plot:
    name: str  # of its file
    caption: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    # Shades and heat have a row a series, with y from 0 to 1. Heat names its rows, from the top.
    kind: Literal["lines", "points", "shades", "heat"] = "lines"
    x_names: Sequence[str] = ()  # of x = 0, 1, 2, ...


@dataclass(frozen=True, kw_only=True)
class Results:
    summary: str
    runs: Sequence[Run]
    tables: Sequence[ResultTable]
    drawings: Sequence[Drawing] = ()
    plots: Sequence[Plot] = ()
    notes: Sequence[str] = ()  # on the data and on what was left out
