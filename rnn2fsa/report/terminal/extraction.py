"""An extraction in the terminal: its progress, its rounds, and the summary that its kind gives."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any

from rich.progress import BarColumn, Progress, TextColumn

from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.request import RoundReport, Status
from rnn2fsa.extraction.result import Result
from rnn2fsa.report.terminal.console import counted, standard_error, standard_output


@contextmanager
def extraction_bar() -> Iterator[Callable[[Status], None]]:
    console = standard_error()
    columns = TextColumn("Extracting"), BarColumn(), TextColumn("{task.description}")
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task("trying short words", total=1)

        def show(status: Status) -> None:
            error = f"{status.error:.4f} nats" if status.in_nats else f"{status.error:.1%} error"
            text = f"{counted(status.states, 'state')}, {error}"
            bar.update(task, completed=status.share_used, description=text)

        yield show


def round_printer() -> Callable[[RoundReport], None]:
    console, numbers = standard_error(), count(1)

    def show(report: RoundReport) -> None:
        found = "no counterexample"
        if report.counterexample is not None:
            found = f"the counterexample {report.alphabet.format(report.counterexample)}"
        size = counted(report.states, "state")
        console.print(f"Round {next(numbers)}: {size}; {report.test} found {found}")

    return show


def print_extraction(result: Result[Any]) -> None:
    console = standard_output()
    for title, *lines in kind_named(result.kind).summary(result):
        console.print(title, style="bold")
        for line in lines:
            console.print(f"  {line}")
        console.print()
