"""The workers of a Dask cluster. A job's files go there with it, and its results come back."""

import logging
import time
import warnings
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from rnn2fsa.errors import InputError
from rnn2fsa.sweeps.jobs import VERSION, JobResult, SweepJob
from rnn2fsa.sweeps.performing import Written, packed, perform_packed

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError(
                "--scheduler needs Dask, which is an extra. Run: pip install 'rnn2fsa[dask]'"
            ) from None
        self.deaths: tuple[type[BaseException], ...] = (distributed.KilledWorker, CancelledError)
        self._address, self._checked = address, set[str]()
        warnings.filterwarnings("ignore", "Sending large graph")
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        if not address.strip():
            raise InputError("--scheduler is empty. Give the address that `dask scheduler` prints.")
        with self._talking():
            self._client: Any = distributed.Client(
                address, timeout=CONNECT_SECONDS, set_as_default=False
            )

    def present(self) -> Collection[str]:
        """Waits for one, since a cluster may still be starting, or replacing a dead worker."""
        deadline = time.monotonic() + WORKERLESS_SECONDS
        with self._talking():
            while not (workers := list(self._client.nthreads())) and time.monotonic() < deadline:
                time.sleep(0.2)
        if not workers:
            raise InputError(
                f"The cluster at {self._address} has had no worker for {WORKERLESS_SECONDS} s. "
                "Start one with `dask worker`, and run this again."
            )
        self._check([worker for worker in workers if worker not in self._checked])
        return workers

    def start(self, worker: str, job: SweepJob, folder: Path) -> Future[tuple[JobResult, Written]]:
        """Tied to its worker: Dask would hand a job that kills one to three more."""
        parcel, executor = packed(job), self._client.get_executor(workers=[worker], pure=False)
        with self._talking():
            future: Future[tuple[JobResult, Written]] = executor.submit(perform_packed, parcel)
        return future

    def close(self) -> None:
        with suppress(OSError):
            self._client.close()

    def _check(self, workers: list[str]) -> None:
        self._checked.update(workers)
        with self._talking():
            run = self._client.run
            found = run(version, "rnn2fsa", workers=workers, on_error="return") if workers else {}
        for worker, theirs in found.items():
            if theirs != VERSION and isinstance(theirs, str | ImportError):
                has = f"rnn2fsa {theirs}" if isinstance(theirs, str) else "no rnn2fsa"
                raise InputError(
                    f"The worker {worker} has {has}. Install version {VERSION} there, from the "
                    "same checkout or wheel as here."
                )

    @contextmanager
    def _talking(self) -> Iterator[None]:
        try:
            yield
        except Exception:  # Dask has no one error for a bad address or a lost connection
            raise InputError(
                f"No Dask scheduler answers at {self._address}. Check that `dask scheduler` runs "
                "and prints that address, and run this again."
            ) from None
