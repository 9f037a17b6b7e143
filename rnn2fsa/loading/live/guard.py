"""What surrounds the user's code whenever we run it, copy it or send it to another process."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any, Self

import cloudpickle

from rnn2fsa.errors import ModelFailure

_STDOUT, _STDERR = 1, 2
_ONE_AT_A_TIME = threading.RLock()  # the streams belong to the whole process


@contextmanager
def running_user_code() -> Iterator[None]:
    """What it prints goes to standard error, and any way in which it fails is a `ModelFailure`."""
    with _ONE_AT_A_TIME, _printing_to_stderr():
        try:
            yield
        except ModelFailure:
            raise
        except SystemExit as error:
            raise ModelFailure(f"it called sys.exit({error.code!r})") from error
        except Exception as error:
            raise ModelFailure(summary(error)) from error


@contextmanager
def _printing_to_stderr() -> Iterator[None]:
    """The descriptor too, since a C library or a child process writes there."""
    stream = sys.__stdout__
    if stream is None or sys.__stderr__ is None:  # a process without a console
        yield
        return
    stream.flush()
    saved = os.dup(_STDOUT)
    try:
        os.dup2(_STDERR, _STDOUT)
        with redirect_stdout(sys.stderr):
            yield
    finally:
        stream.flush()
        os.dup2(saved, _STDOUT)
        os.close(saved)


def summary(error: BaseException) -> str:
    lines = str(error).strip().splitlines()
    return f"{type(error).__name__}: {lines[0][:200].rstrip('.')}" if lines else repr(error)


class HoldsUserCode:
    """Its copies share that code. Its pickles carry what another process could not import."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __getstate__(self) -> bytes:
        pickled: bytes = cloudpickle.dumps(vars(self))
        return pickled

    def __setstate__(self, state: bytes) -> None:
        with running_user_code():  # which may import the user's file
            vars(self).update(cloudpickle.loads(state))
