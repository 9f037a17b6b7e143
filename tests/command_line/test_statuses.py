"""Status 0 means done and 1 means differs, and nothing else gives them."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

from rnn2fsa.cli import compare
from rnn2fsa.interrupts import uninterrupted

EQUAL = ("compare", "tomita3", "tomita3")


def program(*arguments, stdout=subprocess.PIPE, **variables):
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONUNBUFFERED"} | variables
    return subprocess.run(
        [sys.executable, "-m", "rnn2fsa", *arguments],
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        env=environment,
        cwd=Path(__file__).parents[2],
    )


@pytest.mark.parametrize(
    ("error", "status", "said"),
    [
        (KeyError("slip"), 70, "a fault in rnn2fsa"),
        (EOFError(), 70, "Traceback"),
        (SystemExit(0), 2, "sys.exit(0)"),
        (SystemExit(1), 2, "sys.exit(1)"),
        (MemoryError(), 2, "memory"),
        (OSError(errno.ENOSPC, "No space left"), 2, "No space left"),
        (click.FileError("a.txt"), 2, "a.txt"),
        (click.Abort(), 130, "Interrupted"),
        (KeyboardInterrupt(), 130, "Interrupted"),
    ],
)
def test_a_failure_has_its_own_status(error, status, said, cli, monkeypatch):
    def fail(**_):
        raise error

    monkeypatch.setattr(compare.command, "callback", fail)
    result = cli(*EQUAL)
    assert result.exit_code == status and said in result.stderr
    assert ("Traceback" in result.stderr) == (status == 70)


def test_sigterm_is_an_interrupt_that_can_be_put_off(cli, monkeypatch):
    def work(**_):
        with uninterrupted():
            signal.raise_signal(signal.SIGTERM)
            click.echo("saved")
        click.echo("went on")

    monkeypatch.setattr(compare.command, "callback", work)
    before, result = signal.getsignal(signal.SIGTERM), cli(*EQUAL)
    assert (result.exit_code, result.stdout) == (130, "saved\n")
    assert signal.getsignal(signal.SIGTERM) == before


@pytest.mark.parametrize("arguments", [EQUAL, (*EQUAL, "--json"), ("--version",)])
def test_a_closed_pipe_ends_quietly(arguments):
    reader, writer = os.pipe()
    os.close(reader)
    result = program(*arguments, stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, "")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_is_one_line():
    with Path("/dev/full").open("w") as full:
        result = program(*EQUAL, stdout=full)
    assert result.returncode == 2 and len(result.stderr.splitlines()) == 1


def test_redirected_output_is_utf8_in_any_locale():
    result = program("compare", "tomita1", "1+", PYTHONIOENCODING="ascii")
    assert result.returncode == 1 and "ε" in result.stdout
