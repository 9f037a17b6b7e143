"""A run's folder, which keeps the whole ladder and what is needed to go on.

It holds one file, so that it changes atomically: `extraction.npz`, with a JSON header.
"""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout

from rnn2fsa import clock
from rnn2fsa.errors import InputError
from rnn2fsa.extraction.kind import Header
from rnn2fsa.extraction.kinds import kind_named
from rnn2fsa.extraction.result import Result
from rnn2fsa.files import PathLike, check_writable, make_folder, replacing

FORMAT = 2
FILE_NAME = "extraction.npz"
LOCK_NAME = ".lock"
MAX_BYTES = 1 << 31

TOO_SHORT = "This run was too short to judge the stored ladder, which stays as it was."
_LEAST_EVIDENCE = 0.2  # beside the stored ladder's, for a result to take its place
_SECONDS_BETWEEN_SAVES, _SAVING_SHARE = 2, 0.03
_SETTINGS = {
    "model": "another model",
    "words": "other --words",
    "kind": "another --kind",
    "ignore_empty": "another setting of --ignore-empty",
    "max_length": "another --max-length",
}
_TOTALS, _TEXTS = ("stopped", "queries", "seconds"), ("notes", "warnings", "assumptions")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, OSError, TypeError, ValueError)


def load_extraction(folder: PathLike) -> Result[Any]:
    """Open the result that `extract(run=folder)` kept."""
    return _read(Path(folder))[0]


@contextmanager
def run_folder(folder: PathLike, **settings: object) -> Iterator["RunFolder"]:
    """Refuses at once a folder that cannot be written, is in use, or has other settings."""
    folder = make_folder(folder)
    path = check_writable(folder / FILE_NAME)
    try:
        lock = FileLock(folder / LOCK_NAME).acquire(blocking=False)
    except Timeout:
        raise InputError(
            f"Another extraction is using {folder}. Wait for it, or choose a new folder."
        ) from None
    with lock:
        yield RunFolder(path, settings)


class RunFolder:
    def __init__(self, path: Path, settings: dict[str, object]) -> None:
        self._path, self._settings = path, settings
        self._due = clock.now() + _SECONDS_BETWEEN_SAVES
        self.earlier: Result[Any] | None = None
        self.earlier_runs = 0
        if path.exists():
            self.earlier, header = _read(path.parent)
            self.earlier_runs = header["runs"]
            for name, other in _SETTINGS.items():
                if header["settings"].get(name) != settings[name]:
                    raise InputError(
                        f"{path.parent} holds a run with {other}. Choose a new folder."
                    )

    def save_if_due(self, so_far: Callable[[], Result[Any]]) -> None:
        if (began := clock.now()) >= self._due:
            self.saved(so_far())
            pause = (clock.now() - began) / _SAVING_SHARE
            self._due = clock.now() + max(pause, _SECONDS_BETWEEN_SAVES)

    def is_better_than(self, result: Result[Any]) -> bool:
        """Whether what the folder held must stay, since this run was too short to judge it."""
        if (earlier := self.earlier) is None:
            return False
        fell_back = earlier.kind == self._settings["kind"] != result.kind
        return fell_back or result.measured_on < _LEAST_EVIDENCE * earlier.measured_on

    def saved(self, result: Result[Any]) -> Result[Any]:
        """Keep the result, with the queries and seconds of all the folder's runs."""
        if self.is_better_than(result):
            return replace(result, warnings=(*result.warnings, TOO_SHORT))
        if earlier := self.earlier:
            queries, seconds = result.queries + earlier.queries, result.seconds + earlier.seconds
            result = replace(result, queries=queries, seconds=seconds)
        header, arrays = kind_named(result.kind).pack(result)
        header |= {
            "format": FORMAT,
            "kind": result.kind,
            "settings": self._settings,
            "runs": self.earlier_runs + 1,
            "result": {name: vars(result)[name] for name in _TOTALS},
            "texts": {name: vars(result)[name] for name in _TEXTS},
        }
        encoded = np.frombuffer(json.dumps(header).encode(), np.uint8)
        with replacing(self._path) as scratch:
            np.savez(scratch, allow_pickle=False, header=encoded, **arrays)
        return result


def digest(*arrays: Any) -> str:
    return hashlib.sha256(
        b"".join(np.asarray(each, "<i8").tobytes() for each in arrays)
    ).hexdigest()


def _read(folder: Path) -> tuple[Result[Any], Header]:
    path = folder / FILE_NAME
    if not path.is_file():
        raise InputError(f"{folder} holds no run. Make one with `extract --run`.")
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
                raise ValueError
        with np.load(path, allow_pickle=False) as arrays:
            header = json.loads(arrays["header"].tobytes())
            if header["format"] <= FORMAT:
                # Format 1 named the kind of the other rungs, where the rule had a stack.
                kind = kind_named(header.get("stack", header)["kind"])
                own = {name: header["result"][name] for name in _TOTALS}
                own |= {name: tuple(header["texts"][name]) for name in _TEXTS}
                header |= {"settings": dict(header["settings"]), "runs": int(header["runs"])}
                return replace(kind.unpack(header, arrays), **own), header
    except _DAMAGE:
        raise InputError(f"{path} is damaged. Remove it, and run `extract --run` again.") from None
    raise InputError(
        f"{path} has format {header['format']}, and this version reads up to {FORMAT}. "
        "Upgrade rnn2fsa."
    )
