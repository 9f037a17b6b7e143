"""Reading and writing files, with errors that a user can act on."""

import gzip
import os
import secrets
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from rnn2fsa.errors import InputError

PathLike = str | os.PathLike[str]

MAX_TEXT_CHARACTERS = 1 << 29

_protected: ContextVar[Sequence[PathLike]] = ContextVar("protected", default=())


def check_readable(path: PathLike) -> Path:
    """Refuse a path that is missing, a folder, closed to us, or an empty file."""
    path = Path(path)
    try:
        with path.open("rb") as file:
            empty = path.is_file() and not file.read(1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if empty:
        raise InputError(f"{path} is empty. Save or copy it again.")
    return path


def read_text(path: PathLike) -> str:
    """Read UTF-8 text, gzipped if the name ends in `.gz`. Every line ends in a bare newline."""
    path = check_readable(path)
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            text: str = file.read(MAX_TEXT_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}: {error}. Save or copy it again.") from None
    if len(text) > MAX_TEXT_CHARACTERS:
        raise InputError(f"{path} holds over {MAX_TEXT_CHARACTERS:,} characters. Give a part.")
    return text


def is_same_file(first: PathLike, second: PathLike) -> bool:
    """Through links and other spellings, whether or not the file exists yet."""
    try:
        return os.path.samefile(first, second)  # noqa: PTH121
    except OSError:
        return os.path.realpath(first) == os.path.realpath(second)


def refuse_overwriting(output: PathLike, *inputs: object) -> None:
    """An input that is no file's path, such as a regex or a model in memory, is passed over."""
    for each in inputs:
        if not isinstance(each, str | os.PathLike):
            continue
        if os.path.isfile(each) and is_same_file(each, output):  # noqa: PTH113
            raise InputError(f"{output} is also the input. Choose another name for the output.")


@contextmanager
def protecting(inputs: Sequence[PathLike]) -> Iterator[None]:
    """Within the block nothing replaces these files, not even an output whose name we chose."""
    token = _protected.set(list(filter(os.path.isfile, inputs)))
    try:
        yield
    finally:
        _protected.reset(token)


def check_writable(path: PathLike) -> Path:
    """Refuse an output that could not be written. Call this before the work starts."""
    path = Path(path)
    refuse_overwriting(path, *_protected.get())
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"Cannot write {path}: it is not a plain file. Name a file.")
        if path.exists() and not os.access(path, os.W_OK):
            raise InputError(f"Cannot write {path}: it is read-only. Choose another name.")
        tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
    except OSError as error:
        raise _unwritable(path, error) from None
    return path


def make_folder(path: PathLike) -> Path:
    path = Path(path)
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot make the folder {path}: {error.strerror}. Choose another."
        ) from None
    return path


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path, which takes the place of `path` only if the block succeeds."""
    target = Path(os.path.realpath(check_writable(path)))
    scratch = target.with_name(f".{secrets.token_hex(8)}{target.suffix}")
    try:
        yield scratch
        if target.exists():
            scratch.chmod(target.stat().st_mode)
        scratch.replace(target)
    except OSError as error:
        raise _unwritable(Path(path), error) from None
    finally:
        scratch.unlink(missing_ok=True)


def write_atomically(path: PathLike, content: str | bytes) -> None:
    with replacing(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


def _unwritable(path: Path, error: OSError) -> InputError:
    return InputError(
        f"Cannot write {path}: {error.strerror}. Choose a folder that exists and is writable."
    )
