"""An extraction in the terminal: its progress, its rounds, and the summary that its kind gives."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from threading import Event, Thread
from typing import Any

from rich.progress import BarColumn, Progress, TextColumn

from rnn2fsa.budget import Meter
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.request import RoundReport, Status
from rnn2fsa.extraction.result import Result
from rnn2fsa.report.terminal.console import counted, standard_error, standard_output

LINE_SECONDS = 15

_BAR_SECONDS = 0.1


@contextmanager
def extraction_bar(meter: Meter) -> Iterator[Callable[[Status], None]]:
    """A bar at a terminal. Elsewhere a line now and then, so that a log shows signs of life."""
    console, is_done, best = standard_error(), Event(), "looking for the rule"
    columns = TextColumn("Extracting"), BarColumn(), TextColumn("{task.description}")

    def note(status: Status) -> None:
        nonlocal best
        error = f"{status.error:.4f} nats" if status.in_nats else f"{status.error:.1%} error"
        best = f"{counted(status.states, 'state')}, {error}"

    def show() -> None:
        while not is_done.wait(_BAR_SECONDS if console.is_terminal else LINE_SECONDS):
            bar.update(task, completed=meter.share_used, description=best)
            if not console.is_terminal:
                spent = f"{meter.seconds:,.0f} s and {meter.queries:,} queries"
                console.print(f"Extracting: {min(meter.share_used, 1):.0%} after {spent}; {best}")

    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task, shower = bar.add_task(best, total=1), Thread(target=show, daemon=True)
        shower.start()
        try:
            yield note
        finally:
            is_done.set()
            shower.join()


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
