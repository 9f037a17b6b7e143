"""Work that is spread over as many cores as torch uses. No result depends on their number."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

import torch

Part = TypeVar("Part")
Found = TypeVar("Found")

_is_spread: ContextVar[bool] = ContextVar("is_spread", default=False)


def free_threads() -> int:
    """One, within work that is spread already."""
    return 1 if _is_spread.get() else torch.get_num_threads()


def spread(work: Callable[[Part], Found], parts: Iterable[Part]) -> list[Found]:
    """Like `map`. It gains only where the work releases the GIL, as compiled loops do."""
    waiting, found = deque(enumerate(parts)), dict[int, Found]()
    threads = min(free_threads(), len(waiting))
    if threads < 2:
        return [work(part) for _, part in waiting]

    def take_parts() -> None:
        _is_spread.set(True)
        try:
            while True:
                try:
                    index, part = waiting.popleft()
                except IndexError:
                    return
                found[index] = work(part)
        finally:
            waiting.clear()  # a failure ends the other threads' work too

    pool = _workers(os.getpid(), free_threads() - 1)
    jobs = [pool.submit(copy_context().run, take_parts) for _ in range(threads - 1)]
    try:
        copy_context().run(take_parts)
    finally:
        begun = [job for job in jobs if not job.cancel()]
        wait(begun)
    for job in begun:
        job.result()
    return [found[index] for index in range(len(found))]


@cache
def _workers(process: int, count: int) -> ThreadPoolExecutor:
    """Kept between calls. A forked process inherits no threads, and so needs its own."""
    return ThreadPoolExecutor(count)
