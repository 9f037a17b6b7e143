"""Hand jobs to workers, and keep each result as soon as it comes."""

from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from pathlib import Path

from rnn2fsa.errors import InputError
from rnn2fsa.files import check_writable, make_folder, write_atomically
from rnn2fsa.sweeps.jobs import RECORD, JobResult, SweepJob, keep_result, kept_result
from rnn2fsa.sweeps.performing import Written, described
from rnn2fsa.sweeps.workers import Workers

Progress = Callable[[int, int], None]  # jobs done, and jobs in all

_POLL_SECONDS = 1
_DIED = "Its worker died twice, perhaps for lack of memory. Run it alone, or with fewer --jobs."


def run_jobs(
    jobs: Mapping[Path, SweepJob], workers: Workers, progress: Progress
) -> dict[Path, JobResult]:
    """Each job has its folder. One whose worker dies is tried once more, after all the others."""
    done = {
        folder: JobResult(result, was_kept=True)
        for folder, job in jobs.items()
        if (result := kept_result(folder, job.key)) is not None
    }
    waiting = deque(folder for folder in jobs if folder not in done)
    running: dict[str, tuple[Path, Future[tuple[JobResult, Written]]]] = {}
    lost: set[Path] = set()
    while waiting or running:
        progress(len(done), len(jobs))
        present = workers.present()
        for worker, (folder, future) in list(running.items()):
            if worker in present and not future.done():
                continue
            del running[worker]
            if outcome := _collected(future, workers, folder, jobs[folder].key):
                done[folder] = outcome
            elif folder in lost:
                done[folder] = JobResult(error=_DIED)
            else:
                lost.add(folder)
                waiting.append(folder)
        for worker in [worker for worker in present if worker not in running][: len(waiting)]:
            folder = waiting.popleft()
            check_writable(make_folder(folder) / RECORD).unlink(missing_ok=True)
            try:
                running[worker] = folder, workers.start(worker, jobs[folder], folder)
            except InputError as error:
                done[folder] = JobResult(error=str(error))
        wait([future for _, future in running.values()], _POLL_SECONDS, FIRST_COMPLETED)
    for folder in jobs:
        if not any(folder.iterdir()):
            folder.rmdir()
    return done


def _collected(
    future: Future[tuple[JobResult, Written]], workers: Workers, folder: Path, key: str
) -> JobResult | None:
    """`None` if the worker died."""
    if not future.done():
        future.cancel()
        return None
    try:
        done, written = future.result()
    except workers.deaths:
        return None
    except Exception as error:  # as when the worker's disk is full
        return JobResult(error=described(error))
    for name, content in written.items():
        write_atomically(folder / name, content)
    if done.result is not None:
        keep_result(folder, key, done.result)
    return done
