"""What a worker does with a job, with or without the caller's disk."""

import json
import pickle
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from rnn2fsa.errors import InputError, Rnn2fsaError
from rnn2fsa.sweeps.jobs import JobResult, SweepJob

MAX_SENT_BYTES = 1 << 30

Written = dict[str, bytes]  # the files that the caller still has to put in the job's folder

_ONE_AT_A_TIME = threading.Lock()  # torch's seed belongs to the whole process


def perform(
    job: SweepJob, folder: Path, moved: Mapping[str, str] | None = None
) -> tuple[JobResult, Written]:
    """`moved` says where the inputs are, if not where they were typed."""
    moved = moved or {}
    try:
        with redirect_stdout(sys.stderr):  # the user's code may print
            result = job.function(folder, lambda typed: moved.get(typed, typed), **job.arguments)
        text = json.dumps({"result": result}, allow_nan=False)
    except (Exception, SystemExit) as error:
        message = str(error) if isinstance(error, Rnn2fsaError) else described(error)
        text = json.dumps({"error": message})
    for typed, place in moved.items():
        text = text.replace(json.dumps(place)[1:-1], json.dumps(typed)[1:-1])
    return JobResult(**json.loads(text)), {}


def use_one_thread() -> None:
    """So that a result is the same on any worker, and workers do not compete for cores."""
    import torch

    torch.set_num_threads(1)


def described(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"


def packed(job: SweepJob) -> bytes:
    paths = [each.folder / name for each in job.inputs for name in each.files]
    try:
        if sum(path.stat().st_size for path in paths) > MAX_SENT_BYTES:
            raise InputError(
                f"Its files hold over {MAX_SENT_BYTES >> 30} GiB, which is the most that is sent "
                "to a cluster. Name fewer, or leave --scheduler out."
            )
        contents = [[(each.folder / n).read_bytes() for n in each.files] for each in job.inputs]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}. Run again.") from None
    return pickle.dumps((job, contents))


def perform_packed(parcel: bytes) -> tuple[JobResult, Written]:
    job, contents = pickle.loads(parcel)
    with _ONE_AT_A_TIME, _scratch() as root:
        moved = {}
        for index, (each, files) in enumerate(zip(job.inputs, contents, strict=True)):
            copy = root / f"input{index}" / each.folder.name
            copy.mkdir(parents=True)
            for name, content in zip(each.files, files, strict=True):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
            if each.entry is None:
                sys.path.insert(0, str(copy))
            else:
                moved[each.typed] = str(copy / each.entry)
        (folder := root / "results").mkdir()
        done, _ = perform(job, folder, moved)
        written = filter(Path.is_file, folder.iterdir())
        return done, {path.name: path.read_bytes() for path in written if done.result}


@contextmanager
def _scratch() -> Iterator[Path]:
    """A cluster's worker outlives the sweep, so it must forget the code that a job brought."""
    with TemporaryDirectory(prefix="rnn2fsa-") as name:
        root, known = Path(name).resolve(), set(sys.modules)
        try:
            yield root
        finally:
            sys.path[:] = [entry for entry in sys.path if not entry.startswith(str(root))]
            for module in set(sys.modules) - known:
                if str(root) in repr(getattr(sys.modules[module], "__spec__", None)):
                    del sys.modules[module]
