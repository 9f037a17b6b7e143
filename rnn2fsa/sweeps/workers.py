"""Workers take one job each, so that the death of one touches no other job."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Collection
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, cast

import psutil
from joblib import cpu_count
from joblib.externals.loky import ProcessPoolExecutor

from rnn2fsa.errors import InputError
from rnn2fsa.sweeps.jobs import JobResult, SweepJob
from rnn2fsa.sweeps.performing import Written, perform

_ONE_THREAD = {f"{library}_NUM_THREADS": "1" for library in ("OMP", "MKL", "OPENBLAS")}
_WATCH_SECONDS = 0.2


class Workers(Protocol):
    deaths: tuple[type[BaseException], ...]  # what a future raises if its worker died

    def present(self) -> Collection[str]: ...

    def start(
        self, worker: str, job: SweepJob, folder: Path
    ) -> Future[tuple[JobResult, Written]]: ...

    def close(self) -> None: ...


def workers_for(jobs: int | None, scheduler: str | None, device: str = "cpu") -> Workers:
    if scheduler is None:
        return Processes(jobs or (cpu_count(only_physical_cores=True) if device == "cpu" else 1))
    if jobs is not None:
        raise InputError("A cluster has its own number of workers. Leave --jobs out.")
    from rnn2fsa.sweeps.cluster import Cluster

    return Cluster(scheduler)


class Processes:
    """One of joblib's pools for each worker: a death breaks a whole pool, as it does `Parallel`."""

    deaths: tuple[type[BaseException], ...] = (BrokenExecutor,)

    def __init__(self, count: int) -> None:
        self._names = list(map(str, range(count)))
        self._pools: dict[str, Executor] = {}
        warnings.filterwarnings("ignore", "A worker stopped while")  # joblib renews a large one

    def present(self) -> Collection[str]:
        return self._names

    def start(self, worker: str, job: SweepJob, folder: Path) -> Future[tuple[JobResult, Written]]:
        with suppress(KeyError, BrokenExecutor):
            return self._pools[worker].submit(perform, job, folder)
        self._pools[worker] = ProcessPoolExecutor(
            1, initializer=_serve, initargs=(os.getpid(),), env=_ONE_THREAD
        )
        return self._pools[worker].submit(perform, job, folder)

    def close(self) -> None:
        for pool in self._pools.values():
            cast(Any, pool).shutdown(kill_workers=True)


def _serve(sweep: int) -> None:
    """Ctrl-C is the sweep's to handle: a job that it cut short would pass for a finished one."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(sweep,), daemon=True).start()


def _end_with(sweep: int) -> None:
    """A sweep that gets SIGKILL cannot stop its workers, so they watch it."""
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(sweep)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_WATCH_SECONDS)
    os._exit(1)
