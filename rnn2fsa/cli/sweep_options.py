"""What `extract` and `experiment` share when they run many jobs."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from rnn2fsa.errors import InputError

if TYPE_CHECKING:
    from rnn2fsa.sweeps.running import Progress
    from rnn2fsa.sweeps.workers import Workers

_MOST_NUMBERS = 10_000


def worker_options(command: Callable[..., Any]) -> Callable[..., Any]:
    text = "For a sweep: send the jobs to this Dask cluster."
    command = click.option("--scheduler", metavar="ADDRESS", help=text)(command)
    text = "For a sweep: how many workers (default: one a core)."
    return click.option("--jobs", type=click.IntRange(1, 1024), metavar="N", help=text)(command)


def numbers_option(flag: str, least: int, most: int, text: str) -> Callable[..., Any]:
    """A flag that may repeat, each time with a number, a range or a list. It gives a tuple."""
    bounds = click.IntRange(least, most)

    def numbers(context: click.Context, option: click.Parameter, given: Sequence[str]) -> object:
        found: list[int] = []
        for part in (part for each in given for part in each.split(",")):
            ends: list[Any] = re.split(r"(?<=\d)\s*-", part, maxsplit=1)
            first, last = (bounds.convert(ends[end], option, context) for end in (0, -1))
            if not 0 <= last - first < _MOST_NUMBERS - len(found):
                bounds.fail(f"Give up to {_MOST_NUMBERS:,} numbers, as in 3, 1-5 or 1,2,4.")
            found += range(first, last + 1)
        return tuple(dict.fromkeys(found))

    return click.option(flag, multiple=True, callback=numbers, metavar="N", help=text)


@contextmanager
def sweeping(
    jobs: int | None, scheduler: str | None, device: str
) -> Iterator[tuple["Workers", "Progress"]]:
    from rnn2fsa.report.terminal.training import runs_bar
    from rnn2fsa.sweeps.workers import workers_for

    try:
        with closing(workers_for(jobs, scheduler, device)) as workers, runs_bar() as show:
            yield workers, lambda done, total: show(done, total, "jobs", "running")
    except KeyboardInterrupt:
        click.echo("What is finished was kept. The same command goes on from there.", err=True)
        raise


def conclude_sweep(rows: Sequence[dict[str, Any]], skipped: int, folder: Path) -> None:
    """After the table is written, so that a failure costs only its row."""
    from rnn2fsa.report.terminal.console import printable

    if skipped:
        place = printable(str(folder))
        click.echo(f"Skipped {skipped:,} of {len(rows):,}, already finished in {place}.", err=True)
    if errors := [row["error"] for row in rows if row["error"]]:
        raise InputError(f"{len(errors):,} of {len(rows):,} failed. The first: {errors[0]}")
