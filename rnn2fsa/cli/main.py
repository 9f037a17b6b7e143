"""The entry point. A command's module imports what is heavy inside the command."""

import importlib
import io
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from rnn2fsa.cli.statuses import exit_statuses
from rnn2fsa.interrupts import terminating_as_interrupt

# In the order of the help page. Each is the `command` of the module of that name.
COMMANDS = (
    "demo",
    "extract",
    "verify",
    "check",
    "repair",
    "inspect",
    "run",
    "train",
    "learn",
    "sample",
    "compare",
    "convert",
    "experiment",
)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"rnn2fsa.cli.{cmd_name}").command
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with exit_statuses():
            _write_any_symbol()
            ctx.meta["arguments"] = tuple(args)
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with exit_statuses(), terminating_as_interrupt(), _showing_notices():
            return super().invoke(ctx)


class _Notices(logging.Handler):
    """Prints each message once. `sys.stderr` is looked up late, as a progress bar replaces it."""

    def __init__(self) -> None:
        super().__init__()
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self._shown:
            self._shown.add(message)
            with suppress(OSError):
                click.echo(message, sys.stderr)


@contextmanager
def _showing_notices() -> Iterator[None]:
    logger, notices = logging.getLogger("rnn2fsa"), _Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(notices)
    try:
        yield
    finally:
        logger.removeHandler(notices)


def _write_any_symbol() -> None:
    """A file or pipe gets UTF-8, which is what we read. A terminal gets escapes where it must."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="rnn2fsa")
def main() -> None:
    """Show what a recurrent network has learned, as a small automaton."""
