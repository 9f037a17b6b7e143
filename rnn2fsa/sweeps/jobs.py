"""A job, and the record that it leaves in its folder once it is finished."""

import hashlib
import json
import pickle
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rnn2fsa.files import write_atomically
from rnn2fsa.sweeps.inputs import Input

FORMAT = 1
RECORD = "job.json"
VERSION = version("rnn2fsa")

Result = dict[str, Any]  # of values that JSON can hold
Locate = Callable[[str], str]  # from an input as it was typed to where the worker finds it


@dataclass(frozen=True)
class SweepJob:
    """A worker calls `function(folder, locate, **arguments)`, which may write in the folder."""

    function: Callable[..., Result]
    arguments: dict[str, Any]
    inputs: tuple[Input, ...] = ()

    @cached_property
    def key(self) -> str:
        """It changes with anything that can change the result."""
        digests = [each.digest for each in self.inputs]
        facts = VERSION, self.function.__name__, self.arguments, digests
        text = json.dumps(facts, sort_keys=True, default=lambda value: pickle.dumps(value).hex())
        return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class JobResult:
    """Either a result or an error."""

    result: Result | None = None
    error: str | None = None
    was_kept: bool = False  # from an earlier sweep


def kept_result(folder: Path, key: str) -> Result | None:
    """A record that is damaged, for another job, or short of its files counts as none."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        record = json.loads((folder / RECORD).read_bytes())
        is_whole = all((folder / name).is_file() for name in record["files"])
        if record["format"] == FORMAT and record["key"] == key and is_whole:
            return dict(record["result"])
    return None


def keep_result(folder: Path, key: str, result: Result) -> None:
    files = sorted(path.name for path in folder.glob("[!.]*") if path.is_file())
    record = {"format": FORMAT, "key": key, "files": files, "result": result}
    write_atomically(folder / RECORD, json.dumps(record))
