"""How a command ends. Only the command itself gives the statuses 0 and 1, by click's `exit`."""

import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from rnn2fsa.errors import Rnn2fsaError

REFUSED = 2
OUR_FAULT = 70
INTERRUPTED = 130
PIPE_CLOSED = 141  # as a shell reports SIGPIPE


@contextmanager
def exit_statuses() -> Iterator[None]:
    """Give every failure a status of its own. Python and click would give most of them 1."""
    try:
        yield
    except click.exceptions.Exit:
        raise
    except BaseException as error:
        status, message = _explained(error)
        with suppress(OSError, KeyboardInterrupt):
            if isinstance(error, click.ClickException):
                error.show()
            elif message:
                click.echo(message, err=True)
        _drop_unwritable_output()
        raise click.exceptions.Exit(status) from error


def _explained(error: BaseException) -> tuple[int, str | None]:
    match error:
        case click.ClickException():
            return REFUSED, None
        case KeyboardInterrupt() | click.Abort():
            return INTERRUPTED, "Interrupted."
        case BrokenPipeError():
            return PIPE_CLOSED, None
        case Rnn2fsaError():
            return _refusal(str(error))
        case OSError(errno=int()):
            place = f": {error.filename}" if error.filename else ""
            return _refusal(f"{error.strerror}{place}. The work or its output is incomplete.")
        case MemoryError():
            return _refusal("There is not enough memory. Give a smaller input or lower limits.")
        case SystemExit():
            return _refusal(f"Your code called sys.exit({error.code!r}). Return an answer instead.")
    trace = _printable("".join(traceback.format_exception(error)))
    return OUR_FAULT, f"{trace}This is a fault in rnn2fsa. Please report it, with the lines above."


def _refusal(message: str) -> tuple[int, str]:
    return REFUSED, f"Error: {_printable(message)}"


def _printable(text: str) -> str:
    from rnn2fsa.automata.spelling import printable

    return "\n".join(map(printable, text.split("\n")))


def _drop_unwritable_output() -> None:
    """Python would try it again as it exits, and then complain and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
