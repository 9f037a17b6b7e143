"""An experiment's folder, in which nothing is ever lost.

A hidden folder keeps the digest of each file that an experiment wrote. Only such a file may give
way to a new one, and it then moves to `earlier/1`, `earlier/2` and so on.
"""

import hashlib
import json
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.files import check_writable, make_folder, write_atomically

FIGURES = "results.json"

_HIDDEN, _EARLIER = ".experiment", "earlier"


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.hidden = path, path / _HIDDEN
        self.moved_to: Path | None = None  # where this command put earlier results

    def check_free(self, name: str) -> None:
        """Refuse a name that a file of the user's has. Call this before the work starts."""
        if check_writable(self.path / name).exists() and not self.digest_of_own(name):
            raise InputError(
                f"{self.path / name} would be replaced, and it is not as an experiment wrote it. "
                "Move it, or choose another folder with -o."
            )

    def digest_of_own(self, name: str) -> str | None:
        """`None` unless the file is there, and as an experiment wrote it."""
        with suppress(OSError):
            digest = file_digest(self.path / name)
            if digest == self._digest_path(name).read_text("ascii", "replace"):
                return digest
        return None

    def is_output(self, path: Path) -> bool:
        """Whether a file that lies among the data is really a result."""
        path, here = path.resolve(), self.path.resolve()
        is_own = path.parent == here and self._digest_path(path.name).exists()
        return is_own or path.is_relative_to(here / _EARLIER)

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield a scratch path, which becomes the file `name` if the block succeeds."""
        target = self.path / name
        scratch = make_folder(self.hidden) / f"{secrets.token_hex(8)}{target.suffix}"
        try:
            yield scratch
            self.check_free(name)
            digest = file_digest(scratch)
            if self.digest_of_own(name) not in (None, digest):
                target.rename(self._place_for_earlier() / name)
            make_folder(self._digests)
            write_atomically(self._digest_path(name), digest)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)

    def write(self, name: str, content: str | bytes) -> None:
        with self.writing(name) as scratch:
            write_atomically(scratch, content)

    def _digest_path(self, name: str) -> Path:
        return self._digests / f"{name}.sha256"

    def _place_for_earlier(self) -> Path:
        if self.moved_to is None:
            places = (self.path / _EARLIER / str(number) for number in count(1))
            self.moved_to = make_folder(next(place for place in places if not place.exists()))
        return self.moved_to

    @cached_property
    def _digests(self) -> Path:
        """Results without digests, from version 0.1 or from a cluster, get them here."""
        digests = self.hidden / "digests"
        if not digests.exists() and self._holds_results():
            for file in self.path.iterdir():
                if file.suffix in (".json", ".html", ".csv", ".svg", ".pt") and file.is_file():
                    write_atomically(
                        make_folder(digests) / f"{file.name}.sha256", file_digest(file)
                    )
        return digests

    def _holds_results(self) -> bool:
        with suppress(OSError, ValueError, TypeError, RecursionError):
            keys = set(json.loads((self.path / FIGURES).read_bytes()))
            return keys >= {"format", "experiment", "notes", "runs"}
        return False
